#include "engine/plane_start.h"

#include <bit>
#include <cstring>

#include "runtime/kernel.h"
#include "runtime/noise.h"
#include "sim/stimulus/random.h"

namespace verilane::batch {
namespace {

uint32_t element_of(const Bits& words, const Memory& memory, const MemoryColumn& column, uint64_t word) {
  return words.extract(word * memory.width + column.first_bit, column.bits).low_word();
}

uint32_t end_of(const ImagePiece& piece, const Memory& memory) {
  return piece.first_word + piece.words.width() / memory.width;
}

/// Calls `visit` with the address and element of each word that an image sets from `first` up to `end`.
template <class Visit>
void each_loaded(const Image& image, const Memory& memory, const MemoryColumn& column, uint32_t first,
                 uint32_t end, Visit visit) {
  for (const ImagePiece& piece : image)
    for (uint32_t address = std::max(first, piece.first_word); address < std::min(end, end_of(piece, memory));
         ++address)
      visit(address, element_of(piece.words, memory, column, address - piece.first_word));
}

}  // namespace

void PlaneStart::fill_planes(const Frames& frame, uint32_t* planes) const {
  for (const auto& [index, bit] : state_.bits) {
    const Register& reg = graph_.registers[index];
    planes += frame.groups();
    std::fill_n(planes, frame.groups(), reg.initial.bit(bit) ? ~0U : 0);
    if (!stimulus_.init_seed || !reg.undefined.bit(bit)) continue;
    const Origin origin = reg.all_origins()[0];  // Only folding makes several.
    const uint64_t key = initial_key(*stimulus_.init_seed, origin.name);
    for (uint32_t group = 0; group < frame.groups(); ++group)
      planes[group] = vl::Noise<uint32_t>(key, origin.word, frame.first_lane / 32 + group).plane(bit);
  }
}

PlaneStart::PlaneStart(const Graph& graph, const Stimulus& stimulus, const KernelSet& kernels,
                       uint32_t frame_lanes)
    : graph_(graph),
      stimulus_(stimulus),
      state_(kernels.state),
      layout_(graph, kernels.shape.starts_by_lane, frame_lanes),
      images_(layout_.image_bytes) {
  for (const MemoryColumn& column : layout_.columns) {
    const Memory& memory = graph.memories[column.memory];
    uint32_t& pages = own_pages_.emplace_back();
    const auto set = [&](uint64_t address, uint32_t value) {
      std::memcpy(&images_[column.image_offset + address * column.element_bytes], &value,
                  column.element_bytes);
    };
    for (uint32_t address = 0; address < memory.depth; ++address) {
      set(address, element_of(memory.initial, memory, column, address));
      if (stimulus.init_seed && memory.undefined.bit(address)) pages |= 1U << (address >> column.page_shift);
    }
    for (const MemoryLoad& load : stimulus.loads) {
      if (load.memory != memory.name) continue;
      if (load.images.size() == 1) each_loaded(load.images[0], memory, column, 0, memory.depth, set);
      for (size_t lane = stimulus.first_lane;
           lane < stimulus.first_lane + stimulus.lanes && load.images.size() > 1; ++lane)
        for (const ImagePiece& piece : load.images[lane])
          for (uint32_t page = piece.first_word >> column.page_shift;
               uint64_t{page} << column.page_shift < end_of(piece, memory); ++page)
            pages |= 1U << page;
    }
  }
}

void PlaneStart::write_own_pages(Machine& machine, const Frames& frame, size_t offset) const {
  for (size_t i = 0; i < layout_.columns.size(); ++i) {
    const MemoryColumn& column = layout_.columns[i];
    const size_t row_bytes = size_t{frame.lanes_each} * column.element_bytes;
    for (uint32_t pages = own_pages_[i]; pages != 0; pages &= pages - 1) {
      const uint32_t first = std::countr_zero(pages) << column.page_shift;
      const uint32_t end = std::min(first + (1U << column.page_shift), column.depth);
      machine.write(Buffer::Memories, offset + column.rows_offset + first * row_bytes,
                    (end - first) * row_bytes,
                    [&](std::byte* rows) { fill_rows(column, first, end, frame, rows); });
    }
  }
}

void PlaneStart::fill_rows(const MemoryColumn& column, uint32_t first, uint32_t end, const Frames& frame,
                           std::byte* rows) const {
  const Memory& memory = graph_.memories[column.memory];
  const auto set = [&](uint64_t address, uint32_t lane, uint32_t value) {
    const uint64_t element =
        (address - first) * frame.lanes_each + vl::position(lane, 8 * column.element_bytes, frame.lanes_each);
    std::memcpy(rows + element * column.element_bytes, &value, column.element_bytes);
  };
  for (uint32_t address = first; address < end; ++address) {
    const bool is_random = stimulus_.init_seed && memory.undefined.bit(address);
    const uint64_t key = is_random ? initial_key(*stimulus_.init_seed, memory.name) : 0;
    const uint32_t initial = element_of(memory.initial, memory, column, address);
    for (uint32_t group = 0; group < frame.groups(); ++group) {
      const vl::Noise<uint32_t> noise(key, address, frame.first_lane / 32 + group);
      std::array<uint32_t, 32> values{};
      values.fill(initial);
      for (uint32_t bit = 0; bit < column.bits && is_random; ++bit)
        for (uint32_t i = 0, plane = noise.plane(column.first_bit + bit); i < 32; ++i)
          values[i] |= (plane >> i & 1) << bit;
      for (uint32_t i = 0; i < 32; ++i) set(address, 32 * group + i, values[i]);
    }
  }
  for (const MemoryLoad& load : stimulus_.loads)
    for (uint64_t lane = frame.lanes_begin; lane < frame.lanes_end && load.memory == memory.name; ++lane)
      each_loaded(load.images[load.images.size() == 1 ? 0 : lane], memory, column, first, end,
                  [&](uint32_t address, uint32_t value) { set(address, lane - frame.first_lane, value); });
}

}  // namespace verilane::batch
