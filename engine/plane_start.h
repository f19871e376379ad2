// What `initial_state` gives, laid out for batch kernels.
#pragma once
#include "codegen/ir/kernel/batch.h"
#include "engine/bank.h"

namespace verilane::batch {

class PlaneStart {
 public:
  PlaneStart(const Graph& graph, const Stimulus& stimulus, const KernelSet& kernels, uint32_t frame_lanes);

  [[nodiscard]] const MemoryLayout& layout() const { return layout_; }
  /// The memories as all lanes share them.
  [[nodiscard]] const ByteBuffer& images() const { return images_; }
  /// For each column, the pages in which lanes differ from the start.
  [[nodiscard]] const std::vector<uint32_t>& own_pages() const { return own_pages_; }

  /// The state planes of one frame. They depend on the frame only under `--init random`.
  void fill_planes(const Frames& frame, uint32_t* planes) const;
  /// Fills the own pages of one frame, whose memories start at that offset.
  void write_own_pages(Machine& machine, const Frames& frame, size_t offset) const;

 private:
  /// The rows of one frame for the addresses from `first` up to `end`.
  void fill_rows(const MemoryColumn& column, uint32_t first, uint32_t end, const Frames& frame,
                 std::byte* rows) const;

  const Graph& graph_;
  const Stimulus& stimulus_;
  StatePlanes state_;
  MemoryLayout layout_;
  ByteBuffer images_;
  std::vector<uint32_t> own_pages_;
};

}  // namespace verilane::batch
