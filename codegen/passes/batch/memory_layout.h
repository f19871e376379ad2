#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane::batch {

/// Up to 32 bits of every word of a memory. All lanes read one image of it, until a lane writes to one of
/// its pages: then that page is copied into the frame's own rows, a row holding one address of every lane.
struct MemoryColumn {
  uint32_t memory = 0;
  uint32_t first_bit = 0;
  uint32_t bits = 0;
  uint32_t element_bytes = 0;  ///< 1, 2 or 4.
  uint32_t depth = 0;
  uint32_t page_shift = 0;    ///< There are at most 32 pages, so one word says which are the frame's own.
  uint64_t image_offset = 0;  ///< In bytes.
  uint64_t rows_offset = 0;   ///< In bytes, from the start of a frame's memories.

  [[nodiscard]] uint32_t pages() const { return ceil_div(depth, uint64_t{1} << page_shift); }
};

/// A frame's memories start with a word for each column, which marks its own pages.
struct MemoryLayout {
  MemoryLayout(const Graph& graph, const std::vector<bool>& starts_by_lane, uint32_t frame_lanes);

  std::vector<MemoryColumn> columns;
  std::vector<uint32_t> first_column;  ///< For each memory.
  uint64_t image_bytes = 0;
  uint64_t frame_bytes = 0;
};

/// Chooses the memories that are faster as gates. Those named in `kept` stay, since a run may fill them.
[[nodiscard]] std::vector<bool> small_memories(const Graph& graph, const std::vector<std::string>& kept);

}  // namespace verilane::batch
