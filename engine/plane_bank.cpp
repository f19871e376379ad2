// The state of batch kernels: planes of the registers' bits, and rows of the memories' words.
#include <algorithm>
#include <cstring>

#include "engine/plane_start.h"

namespace verilane {
namespace batch {
namespace {

/// 32 bits of up to 128 lanes: a vector for each plane, or for each lane of a group.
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

/// A tile's part of a plane, which in a word kernel's frame is a single group.
void copy_groups(void* to, const void* from, size_t plane_bytes) {
  plane_bytes == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, sizeof(Groups));
}

void copy_elements(std::byte* to, size_t to_pitch, const std::byte* from, size_t from_pitch, size_t size,
                   size_t count) {
  if (to_pitch == size && from_pitch == size) return void(std::memcpy(to, from, count * size));
  for (size_t i = 0; i < count; ++i) copy_short(to + i * to_pitch, from + i * from_pitch, size);
}

class PlaneBank final : public Bank {
 public:
  struct Facts {
    const Graph& graph;
    PlaneStart start;
    uint64_t planes;
    bool keeps_all_state;
    bool lanes_differ;  ///< In their registers' first values.
    unsigned helpers;
  };

  PlaneBank(std::shared_ptr<const Facts> facts, std::unique_ptr<Machine> machine, const Frames& most);

  void resume() override;
  void read(const RegisterPart& part, LaneRange lanes, LaneTarget target) override;
  void read(const MemoryPart& part, LaneRange lanes, LaneTarget target) override;
  void write(const RegisterPart& part, LaneSource source) override;
  void write(const MemoryPart& part, LaneSource source) override;
  bool is_shared(const MemoryPart& part) override;

 private:
  void set_initial_state() override;
  void write_planes(Buffer buffer, const Frames& frames);
  /// Calls `visit` with each column of the memory, each of its pages, and the part's addresses in that.
  void each_page(
      const MemoryPart& part,
      const std::function<void(size_t column, uint32_t page, uint32_t first, uint32_t end)>& visit) const;
  [[nodiscard]] size_t plane_offset(uint64_t frame, uint64_t plane) const;
  [[nodiscard]] size_t row_offset(uint64_t frame, const MemoryColumn& column, uint64_t address) const;
  [[nodiscard]] uint32_t own_pages(uint64_t frame, size_t column);
  void set_own_pages(uint64_t frame, size_t column, uint32_t pages);
  /// `source` starts at the column's bits of address `first`, and its words are `word_bytes` apart.
  void write_rows(uint64_t frame, const MemoryColumn& column, uint32_t first, uint32_t end, LaneSource source,
                  size_t word_bytes);
  void upload_images(size_t offset, size_t bytes);

  std::shared_ptr<const Facts> facts_;
  const Graph& graph_ = facts_->graph;
  const MemoryLayout& layout_ = facts_->start.layout();
  const uint64_t planes_ = facts_->planes;
  std::vector<uint64_t> first_plane_ = {1};  ///< Of each register.
  ByteBuffer images_;                        ///< A copy of the machine's, if the host may change them.
  const uint32_t* start_ = nullptr;
};

PlaneBank::PlaneBank(std::shared_ptr<const Facts> facts, std::unique_ptr<Machine> machine, const Frames& most)
    : Bank(std::move(machine)), facts_(std::move(facts)) {
  const PlaneStart& start = facts_->start;
  frames_ = most;
  for (const Register& reg : graph_.registers) first_plane_.push_back(first_plane_.back() + reg.width);
  launch_.state_pitch = plane_offset(1, 0) / 4;
  launch_.state = machine_->reserve<uint32_t>(Buffer::State, most.count * launch_.state_pitch);
  launch_.images = machine_->make<char>(Buffer::Images, layout_.image_bytes, [&](char* to) {
    std::memcpy(to, start.images().data(), layout_.image_bytes);
  });
  launch_.memories = machine_->reserve<char>(Buffer::Memories, most.count * layout_.frame_bytes);
  launch_.memory_bytes = layout_.frame_bytes;
  launch_.freezes = facts_->keeps_all_state ? 1 : 0;
  if (facts_->keeps_all_state) {
    images_ = start.images();
    return;
  }
  launch_.start_pages =
      machine_->make<uint32_t>(Buffer::StartPages, layout_.columns.size(),
                               [&](uint32_t* to) { std::ranges::copy(start.own_pages(), to); });
  launch_.start_pitch = facts_->lanes_differ ? launch_.state_pitch : 0;
  start_ = machine_->reserve<uint32_t>(Buffer::Start,
                                       launch_.state_pitch + (most.count - 1) * launch_.start_pitch);
  if (!facts_->lanes_differ) write_planes(Buffer::Start, most.part(0));
}

/// Unless the host may look at the state before that, the first launch sets it. That spares most of the
/// copying.
void PlaneBank::set_initial_state() {
  const bool has_own_pages = std::ranges::any_of(facts_->start.own_pages(), std::identity());
  for (uint64_t frame = 0; frame < frames_.count && has_own_pages; ++frame)
    facts_->start.write_own_pages(*machine_, frames_.part(frame), frame * layout_.frame_bytes);
  launch_.start = start_;
  if (!facts_->keeps_all_state) return facts_->lanes_differ ? write_planes(Buffer::Start, frames_) : void();
  write_planes(Buffer::State, frames_);
  for (uint64_t frame = 0; frame < frames_.count; ++frame)
    for (size_t i = 0; i < layout_.columns.size(); ++i) set_own_pages(frame, i, facts_->start.own_pages()[i]);
  resume();
}

void PlaneBank::write_planes(Buffer buffer, const Frames& frames) {
  constexpr uint64_t kFramesAtOnce = 512;
  for (uint64_t first = 0; first < frames.count; first += kFramesAtOnce) {
    const Frames part = frames.part(first, kFramesAtOnce);
    machine_->write(buffer, plane_offset(first, 0), plane_offset(part.count, 0), [&](std::byte* bytes) {
      parallel_for(part.count, facts_->helpers, [&](size_t i) {
        facts_->start.fill_planes(part.part(i), reinterpret_cast<uint32_t*>(bytes + plane_offset(i, 0)));
      });
    });
  }
}

void PlaneBank::resume() {
  for (uint64_t frame = 0; frame < frames_.count; ++frame)
    machine_->write(Buffer::State, plane_offset(frame, 0), frames_.lanes_each / 8, [&](std::byte* plane) {
      const Bits running = Bits::ones(frames_.part(frame).lanes()).resized(frames_.lanes_each);
      std::memcpy(plane, running.words().data(), frames_.lanes_each / 8);
    });
}

void PlaneBank::read(const RegisterPart& part, LaneRange lanes, LaneTarget target) {
  const size_t size = element_bytes(part.width);
  const size_t plane_bytes = frames_.lanes_each / 8;
  each_frame(lanes, [&](uint64_t index, const Frames& frame) {
    const std::byte* planes = machine_->read(
        Buffer::State, plane_offset(index, first_plane_[part.reg] + part.first), part.width * plane_bytes);
    for (uint64_t base = frame.lanes_begin - (frame.lanes_begin - frame.first_lane) % kTileLanes;
         base < frame.lanes_end; base += kTileLanes) {
      for (uint32_t bit = 0; bit < 8 * size; bit += 32) {
        Tile tile{};
        for (uint32_t i = 0; i < 32 && bit + i < part.width; ++i)
          copy_groups(&tile[i], planes + (bit + i) * plane_bytes + (base - frame.first_lane) / 8,
                      plane_bytes);
        transpose(tile);
        for (uint64_t lane = std::max(base, frame.lanes_begin);
             lane < std::min(base + kTileLanes, frame.lanes_end); ++lane) {
          const uint32_t word = tile[lane % 32][(lane - base) / 32];
          copy_short(target[lane - lanes.first] + bit / 8, &word, size);
        }
      }
    }
  });
}

void PlaneBank::write(const RegisterPart& part, LaneSource source) {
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
          copy_groups(planes + (bit + i) * plane_bytes + base / 8, &tile[i], plane_bytes);
      }
    }
  };
  for (uint64_t frame = 0; frame < frames_.count; ++frame)
    machine_->write(Buffer::State, plane_offset(frame, first_plane_[part.reg] + part.first),
                    part.width * plane_bytes, [&](std::byte* planes) { fill(frames_.part(frame), planes); });
}

void PlaneBank::read(const MemoryPart& part, LaneRange lanes, LaneTarget target) {
  constexpr uint32_t kRowsAtOnce = 64;  // So that they stay in the cache while each lane takes its elements.
  const uint32_t width = graph_.memories[part.memory].width;
  const size_t word_bytes = element_bytes(width);
  const ByteBuffer& images = facts_->keeps_all_state ? images_ : facts_->start.images();
  each_frame(lanes, [&](uint64_t index, const Frames& frame) {
    // Columns leave out the top of a wide word's element.
    for (uint64_t lane = frame.lanes_begin; lane < frame.lanes_end && width > 32; ++lane)
      std::memset(target[lane - lanes.first], 0, part.words * word_bytes);
    each_page(part, [&](size_t i, uint32_t page, uint32_t first, uint32_t end) {
      const MemoryColumn& column = layout_.columns[i];
      const size_t size = column.element_bytes;
      const bool is_own = (own_pages(index, i) >> page & 1) != 0;
      const size_t row_bytes = is_own ? frame.lanes_each * size : size;
      const std::byte* rows = is_own ? machine_->read(Buffer::Memories, row_offset(index, column, first),
                                                      (end - first) * row_bytes)
                                     : &images[column.image_offset + first * size];
      for (uint32_t address = first; address < end; address += kRowsAtOnce, rows += kRowsAtOnce * row_bytes) {
        for (uint64_t lane = frame.lanes_begin; lane < frame.lanes_end; ++lane) {
          const std::byte* from =
              rows + (is_own ? vl::position(lane - frame.first_lane, 8 * size, frame.lanes_each) * size : 0);
          std::byte* to =
              target[lane - lanes.first] + (address - part.first) * word_bytes + column.first_bit / 8;
          copy_elements(to, word_bytes, from, row_bytes, size, std::min(kRowsAtOnce, end - address));
        }
      }
    });
  });
}

void PlaneBank::write(const MemoryPart& part, LaneSource source) {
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

bool PlaneBank::is_shared(const MemoryPart& part) {
  bool shared = true;
  each_page(part, [&](size_t column, uint32_t page, uint32_t, uint32_t) {
    for (uint64_t frame = 0; frame < frames_.count && shared; ++frame)
      shared = (own_pages(frame, column) >> page & 1) == 0;
  });
  return shared;
}

void PlaneBank::each_page(const MemoryPart& part,
                          const std::function<void(size_t, uint32_t, uint32_t, uint32_t)>& visit) const {
  const uint64_t part_end = uint64_t{part.first} + part.words;
  for (size_t i = layout_.first_column[part.memory];
       i < layout_.columns.size() && layout_.columns[i].memory == part.memory; ++i) {
    const uint32_t shift = layout_.columns[i].page_shift;
    for (uint64_t page = part.first >> shift; page << shift < part_end; ++page)
      visit(i, page, std::max<uint64_t>(page << shift, part.first), std::min((page + 1) << shift, part_end));
  }
}

size_t PlaneBank::plane_offset(uint64_t frame, uint64_t plane) const {
  return (frame * planes_ + plane) * (frames_.lanes_each / 8);
}

size_t PlaneBank::row_offset(uint64_t frame, const MemoryColumn& column, uint64_t address) const {
  return frame * layout_.frame_bytes + column.rows_offset +
         address * frames_.lanes_each * column.element_bytes;
}

uint32_t PlaneBank::own_pages(uint64_t frame, size_t column) {
  return *reinterpret_cast<const uint32_t*>(
      machine_->read(Buffer::Memories, frame * layout_.frame_bytes + 4 * column, 4));
}

void PlaneBank::set_own_pages(uint64_t frame, size_t column, uint32_t pages) {
  machine_->write(Buffer::Memories, frame * layout_.frame_bytes + 4 * column, 4,
                  [&](std::byte* word) { std::memcpy(word, &pages, 4); });
}

void PlaneBank::write_rows(uint64_t frame, const MemoryColumn& column, uint32_t first, uint32_t end,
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

void PlaneBank::upload_images(size_t offset, size_t bytes) {
  machine_->write(Buffer::Images, offset, bytes,
                  [&](std::byte* to) { std::memcpy(to, &images_[offset], bytes); });
}

}  // namespace
}  // namespace batch

BankMaker plane_banks(const Graph& graph, const Stimulus& stimulus, const KernelSet& kernels,
                      uint32_t frame_lanes, unsigned helpers) {
  using batch::PlaneBank;
  const auto facts =
      std::make_shared<const PlaneBank::Facts>(PlaneBank::Facts{graph,
                                                                {graph, stimulus, kernels, frame_lanes},
                                                                kernels.state.count(),
                                                                kernels.shape.keeps_all_state,
                                                                stimulus.init_seed.has_value(),
                                                                helpers});
  return {2 * facts->planes * frame_lanes / 8 + facts->start.layout().frame_bytes,
          [facts, frame_lanes](std::unique_ptr<Machine> machine, uint64_t most_frames) {
            return std::make_unique<PlaneBank>(facts, std::move(machine),
                                               Frames{.count = most_frames, .lanes_each = frame_lanes});
          }};
}

std::pair<std::vector<uint64_t>, ByteBuffer> frame_start(const Graph& graph, const Stimulus& stimulus,
                                                         const KernelSet& kernels, uint32_t frame_lanes) {
  const batch::PlaneStart start(graph, stimulus, kernels, frame_lanes);
  std::vector<uint32_t> planes(size_t{kernels.state.count()} * frame_lanes / 32);
  start.fill_planes({.count = 1, .lanes_each = frame_lanes}, planes.data());
  std::vector<uint64_t> words(ceil_div(planes.size(), 2));
  std::memcpy(words.data(), planes.data(), 4 * planes.size());
  return {words, start.images()};
}

}  // namespace verilane
