#include "engine/stepping/bank.h"

#include <cstring>

#include "engine/batch/start.h"

namespace verilane::batch {
namespace {

/// 32 bits of 128 lanes, which is the smallest frame: a vector for each plane, or for each lane of a group.
using Groups = uint32_t __attribute__((vector_size(16)));
using Tile = std::array<Groups, 32>;
constexpr uint32_t kTileLanes = 128;

/// Warren, "Hacker's Delight", 7-3.
void transpose(Tile& tile) {
  uint32_t mask = 0x0000ffff;
  for (unsigned shift = 16; shift != 0; shift /= 2, mask ^= mask << shift) {
    for (unsigned i = 0; i < 32; i = (i + shift + 1) & ~shift) {
      const Groups change = (tile[i] >> shift ^ tile[i + shift]) & mask;
      tile[i] ^= change << shift;
      tile[i + shift] ^= change;
    }
  }
}

/// A copy of 1, 2 or 4 bytes, which is too short to be worth a call.
void copy_short(void* to, const void* from, size_t bytes) {
  bytes == 1 ? std::memcpy(to, from, 1) : bytes == 2 ? std::memcpy(to, from, 2) : std::memcpy(to, from, 4);
}

}  // namespace

Bank::Bank(const Graph& graph, const Stimulus& start, const Frames& frames, std::unique_ptr<Machine> machine)
    : graph_(graph),
      frames_(frames),
      layout_(graph, std::vector(graph.memories.size(), true), frames.lanes_each),
      machine_(std::move(machine)),
      first_plane_{1} {
  for (const Register& reg : graph.registers) first_plane_.push_back(first_plane_.back() + reg.width);
  const MemoryStart memories(graph, layout_, start);
  images_ = memories.images();
  launch_.state = machine_->reserve<uint32_t>(Buffer::State, plane_offset(frames.count, 0) / 4);
  launch_.images = machine_->reserve<char>(Buffer::Images, images_.size());
  launch_.memories = machine_->reserve<char>(Buffer::Memories, frames.count * layout_.frame_bytes);
  launch_.memory_bytes = layout_.frame_bytes;
  launch_.last_cycle = UINT64_MAX;
  if (!images_.empty()) upload_images(0, images_.size());

  const StatePlanes planes = StatePlanes::all_of(graph);
  for (uint64_t frame = 0; frame < frames.count; ++frame) {
    machine_->write(Buffer::State, plane_offset(frame, 0), plane_offset(1, 0), [&](std::byte* bytes) {
      fill_start(graph, planes, start, frames.part(frame), reinterpret_cast<uint32_t*>(bytes));
    });
    for (size_t i = 0; i < layout_.columns.size(); ++i) set_own_pages(frame, i, memories.own_pages()[i]);
    memories.write_own_pages(*machine_, frames.part(frame), frame * layout_.frame_bytes);
  }
  revive();
}

vl::Launch Bank::launch_for(uint64_t first, uint64_t count) const {
  const Frames part = frames_.part(first, count);
  vl::Launch launch = launch_;
  launch.first_lane = part.first_lane;
  launch.lanes_begin = part.lanes_begin;
  launch.lanes_end = part.lanes_end;
  launch.frames = part.count;
  launch.state += plane_offset(first, 0) / 4;
  launch.memories += first * layout_.frame_bytes;
  return launch;
}

void Bank::revive() {
  for (uint64_t frame = 0; frame < frames_.count; ++frame)
    machine_->write(Buffer::State, plane_offset(frame, 0), frames_.lanes_each / 8, [&](std::byte* plane) {
      const Bits running = Bits::ones(frames_.part(frame).lanes()).resized(frames_.lanes_each);
      std::memcpy(plane, running.words().data(), frames_.lanes_each / 8);
    });
}

void Bank::read(const RegisterPart& part, LaneRange lanes, LaneTarget target) {
  const size_t size = element_bytes(part.width);
  const size_t plane_bytes = frames_.lanes_each / 8;
  each_frame(lanes, [&](uint64_t index, const Frames& frame) {
    const std::byte* planes = machine_->read(
        Buffer::State, plane_offset(index, first_plane_[part.reg] + part.first), part.width * plane_bytes);
    for (uint64_t base = frame.lanes_begin / kTileLanes * kTileLanes; base < frame.lanes_end;
         base += kTileLanes) {
      for (uint32_t bit = 0; bit < 8 * size; bit += 32) {
        Tile tile{};
        for (uint32_t i = 0; i < 32 && bit + i < part.width; ++i)
          std::memcpy(&tile[i], planes + (bit + i) * plane_bytes + (base - frame.first_lane) / 8,
                      sizeof(Groups));
        transpose(tile);
        for (uint64_t lane = std::max(base, frame.lanes_begin);
             lane < std::min(base + kTileLanes, frame.lanes_end); ++lane) {
          const uint32_t word = tile[lane % 32][lane % kTileLanes / 32];
          copy_short(target[lane - lanes.first] + bit / 8, &word, size);
        }
      }
    }
  });
}

void Bank::write(const RegisterPart& part, LaneSource source) {
  const size_t size = element_bytes(part.width);
  const size_t plane_bytes = frames_.lanes_each / 8;
  const auto fill = [&](const Frames& frame, std::byte* planes) {
    if (source.pitch == 0) {
      const Bits value = element_value(source.data, 0, part.width);
      for (uint32_t i = 0; i < part.width; ++i)
        std::memset(planes + i * plane_bytes, value.bit(i) ? 0xff : 0, plane_bytes);
      return;
    }
    for (uint32_t base = 0; base < frame.lanes_each; base += kTileLanes) {
      for (uint32_t bit = 0; bit < part.width; bit += 32) {
        Tile tile{};
        for (uint32_t i = 0; i < kTileLanes && base + i < frame.lanes(); ++i) {
          uint32_t word = 0;
          copy_short(&word, source[frame.first_lane + base + i] + bit / 8, size);
          tile[i % 32][i / 32] = word;
        }
        transpose(tile);
        for (uint32_t i = 0; i < 32 && bit + i < part.width; ++i)
          std::memcpy(planes + (bit + i) * plane_bytes + base / 8, &tile[i], sizeof(Groups));
      }
    }
  };
  for (uint64_t frame = 0; frame < frames_.count; ++frame)
    machine_->write(Buffer::State, plane_offset(frame, first_plane_[part.reg] + part.first),
                    part.width * plane_bytes, [&](std::byte* planes) { fill(frames_.part(frame), planes); });
}

void Bank::read(const MemoryPart& part, LaneRange lanes, LaneTarget target) {
  const size_t word_bytes = element_bytes(graph_.memories[part.memory].width);
  each_frame(lanes, [&](uint64_t index, const Frames& frame) {
    // Columns leave out the top of a word's element.
    for (uint64_t lane = frame.lanes_begin; lane < frame.lanes_end; ++lane)
      std::memset(target[lane - lanes.first], 0, part.words * word_bytes);
    each_page(part, [&](size_t i, uint32_t page, uint32_t first, uint32_t end) {
      const MemoryColumn& column = layout_.columns[i];
      const size_t size = column.element_bytes;
      const bool is_own = (own_pages(index, i) >> page & 1) != 0;
      const size_t row_bytes = is_own ? frame.lanes_each * size : size;
      const std::byte* rows = is_own ? machine_->read(Buffer::Memories, row_offset(index, column, first),
                                                      (end - first) * row_bytes)
                                     : &images_[column.image_offset + first * size];
      for (uint64_t lane = frame.lanes_begin; lane < frame.lanes_end; ++lane) {
        const std::byte* from =
            rows + (is_own ? vl::position(lane - frame.first_lane, 8 * size, frame.lanes_each) * size : 0);
        std::byte* to = target[lane - lanes.first] + (first - part.first) * word_bytes + column.first_bit / 8;
        for (size_t word = 0; word < end - first; ++word)
          copy_short(to + word * word_bytes, from + word * row_bytes, size);
      }
    });
  });
}

void Bank::write(const MemoryPart& part, LaneSource source) {
  const size_t word_bytes = element_bytes(graph_.memories[part.memory].width);
  const bool is_uniform = source.pitch == 0;
  each_page(part, [&](size_t i, uint32_t page, uint32_t first, uint32_t end) {
    const MemoryColumn& column = layout_.columns[i];
    const size_t size = column.element_bytes;
    const LaneSource from = source + ((first - part.first) * word_bytes + column.first_bit / 8);
    const uint32_t page_first = page << column.page_shift;
    const uint32_t page_end = std::min<uint64_t>(uint64_t{page + 1} << column.page_shift, column.depth);
    const bool is_whole = first == page_first && end == page_end;
    if (is_uniform) {
      for (size_t word = 0; word < end - first; ++word)
        copy_short(&images_[column.image_offset + (first + word) * size], from.data + word * word_bytes,
                   size);
      upload_images(column.image_offset + first * size, (end - first) * size);
    }
    for (uint64_t frame = 0; frame < frames_.count; ++frame) {
      const uint32_t pages = own_pages(frame, i);
      const bool is_own = (pages >> page & 1) != 0;
      if (is_uniform && (is_whole || !is_own)) {
        if (is_own) set_own_pages(frame, i, pages & ~(1U << page));
        continue;
      }
      if (!is_own && !is_whole)
        write_rows(frame, column, page_first, page_end, {&images_[column.image_offset + page_first * size]},
                   size);
      write_rows(frame, column, first, end, from, word_bytes);
      set_own_pages(frame, i, pages | 1U << page);
    }
  });
}

bool Bank::is_shared(const MemoryPart& part) {
  bool shared = true;
  each_page(part, [&](size_t column, uint32_t page, uint32_t, uint32_t) {
    for (uint64_t frame = 0; frame < frames_.count && shared; ++frame)
      shared = (own_pages(frame, column) >> page & 1) == 0;
  });
  return shared;
}

void Bank::each_frame(LaneRange lanes, const std::function<void(uint64_t, const Frames&)>& visit) const {
  Frames wanted = frames_;
  wanted.lanes_begin = std::max(frames_.lanes_begin, lanes.first);
  wanted.lanes_end = std::min(frames_.lanes_end, lanes.first + lanes.count);
  if (wanted.lanes_begin >= wanted.lanes_end) return;
  for (uint64_t i = (wanted.lanes_begin - wanted.first_lane) / wanted.lanes_each;
       wanted.first_lane + i * wanted.lanes_each < wanted.lanes_end; ++i)
    visit(i, wanted.part(i));
}

void Bank::each_page(const MemoryPart& part,
                     const std::function<void(size_t, uint32_t, uint32_t, uint32_t)>& visit) const {
  const uint64_t part_end = uint64_t{part.first} + part.words;
  for (size_t i = layout_.first_column[part.memory];
       i < layout_.columns.size() && layout_.columns[i].memory == part.memory; ++i) {
    const uint32_t shift = layout_.columns[i].page_shift;
    for (uint64_t page = part.first >> shift; page << shift < part_end; ++page)
      visit(i, page, std::max<uint64_t>(page << shift, part.first), std::min((page + 1) << shift, part_end));
  }
}

size_t Bank::plane_offset(uint64_t frame, uint64_t plane) const {
  return (frame * first_plane_.back() + plane) * (frames_.lanes_each / 8);
}

size_t Bank::row_offset(uint64_t frame, const MemoryColumn& column, uint64_t address) const {
  return frame * layout_.frame_bytes + column.rows_offset +
         address * frames_.lanes_each * column.element_bytes;
}

uint32_t Bank::own_pages(uint64_t frame, size_t column) {
  return *reinterpret_cast<const uint32_t*>(
      machine_->read(Buffer::Memories, frame * layout_.frame_bytes + 4 * column, 4));
}

void Bank::set_own_pages(uint64_t frame, size_t column, uint32_t pages) {
  machine_->write(Buffer::Memories, frame * layout_.frame_bytes + 4 * column, 4,
                  [&](std::byte* word) { std::memcpy(word, &pages, 4); });
}

void Bank::write_rows(uint64_t frame, const MemoryColumn& column, uint32_t first, uint32_t end,
                      LaneSource source, size_t word_bytes) {
  const Frames lanes = frames_.part(frame);
  const size_t size = column.element_bytes;
  const size_t row_bytes = lanes.lanes_each * size;
  machine_->write(Buffer::Memories, row_offset(frame, column, first), (end - first) * row_bytes,
                  [&](std::byte* rows) {
                    for (uint32_t lane = 0; lane < lanes.lanes_each; ++lane) {
                      const std::byte* from =
                          source[std::min(lanes.first_lane + lane, lanes.lanes_end - 1)];  // Padding too.
                      std::byte* to = rows + vl::position(lane, 8 * size, lanes.lanes_each) * size;
                      for (size_t word = 0; word < end - first; ++word)
                        copy_short(to + word * row_bytes, from + word * word_bytes, size);
                    }
                  });
}

void Bank::upload_images(size_t offset, size_t bytes) {
  machine_->write(Buffer::Images, offset, bytes,
                  [&](std::byte* to) { std::memcpy(to, &images_[offset], bytes); });
}

}  // namespace verilane::batch
