// What `initial_state` gives, laid out for batch kernels.
#pragma once
#include "codegen/passes/batch/circuit.h"
#include "engine/batch/frames.h"
#include "engine/batch/machine.h"

namespace verilane::batch {

/// The state planes of one frame. They depend on the frame only under `--init random`.
void fill_start(const Graph& graph, const StatePlanes& state, const Stimulus& stimulus, const Frames& frame,
                uint32_t* planes);

/// The memories as a run starts.
class MemoryStart {
 public:
  MemoryStart(const Graph& graph, const MemoryLayout& layout, const Stimulus& stimulus);

  /// What all lanes share.
  [[nodiscard]] const ByteBuffer& images() const { return images_; }
  /// For each column, the pages in which lanes differ from the start.
  [[nodiscard]] const std::vector<uint32_t>& own_pages() const { return own_pages_; }
  /// Fills those pages in one frame, whose memories start at that offset.
  void write_own_pages(Machine& machine, const Frames& frame, size_t offset) const;

 private:
  /// The rows of one frame for the addresses from `first` up to `end`.
  void fill_rows(const MemoryColumn& column, uint32_t first, uint32_t end, const Frames& frame,
                 std::byte* rows) const;

  const Graph& graph_;
  const MemoryLayout& layout_;
  const Stimulus& stimulus_;
  ByteBuffer images_;
  std::vector<uint32_t> own_pages_;
};

}  // namespace verilane::batch
