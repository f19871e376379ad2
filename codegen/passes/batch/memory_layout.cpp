#include "codegen/passes/batch/memory_layout.h"

#include <algorithm>
#include <bit>

#include "codegen/ir/graph/graph.h"

namespace verilane::batch {

MemoryLayout::MemoryLayout(const Graph& graph, const std::vector<bool>& starts_by_lane,
                           uint32_t frame_lanes) {
  constexpr uint32_t kShortestPage = 6;
  constexpr uint64_t kAlignment = 128;
  for (uint32_t i = 0; i < graph.memories.size(); ++i) {
    const Memory& memory = graph.memories[i];
    first_column.push_back(columns.size());
    const uint32_t page_shift = std::max<uint32_t>(std::bit_width((memory.depth - 1) / 32), kShortestPage);
    for (uint32_t bit = 0; bit < memory.width; bit += 32) {
      const uint32_t bits = std::min(32U, memory.width - bit);
      columns.push_back({i, bit, bits, static_cast<uint32_t>(element_bytes(bits)), memory.depth, page_shift});
    }
  }
  frame_bytes = round_up(4 * columns.size(), kAlignment);
  for (MemoryColumn& column : columns) {
    // A gather loads four bytes, whatever the element's size.
    const auto room = [&](uint64_t elements) {
      return round_up(elements * column.element_bytes + 3, kAlignment);
    };
    column.image_offset = image_bytes;
    column.rows_offset = frame_bytes;
    image_bytes += room(column.depth);
    if (starts_by_lane[column.memory] || !graph.memories[column.memory].writes.empty())
      frame_bytes += room(uint64_t{column.depth} * frame_lanes);
  }
}

std::vector<bool> small_memories(const Graph& graph, const std::vector<std::string>& kept) {
  // As gates, a port costs an instruction for each bit stored, or a fifth of one in a ROM. As words it
  // costs about as much as 500 instructions for each column.
  constexpr uint64_t kDeepestRam = 16;
  constexpr uint64_t kMostRamBits = 256;
  constexpr uint64_t kMostRomBits = 4096;
  std::vector<bool> chosen;
  for (const Memory& memory : graph.memories) {
    const uint64_t column_bits = uint64_t{memory.depth} * std::min(memory.width, 32U);
    const bool small = memory.writes.empty() ? column_bits <= kMostRomBits
                                             : memory.depth <= kDeepestRam || column_bits <= kMostRamBits;
    chosen.push_back(small && std::ranges::count(kept, memory.name) == 0);
  }
  return chosen;
}

}  // namespace verilane::batch
