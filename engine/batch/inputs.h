#pragma once
#include "codegen/passes/batch/shape.h"
#include "engine/batch/frames.h"

namespace verilane::batch {

/// Lays out the inputs of one segment that come from the host, as runtime/batch_launch.h describes.
class InputPacker {
 public:
  InputPacker(const Graph& graph, const KernelShape& shape, const Segment& segment);

  [[nodiscard]] uint32_t shared_words() const { return shared_offsets_.back(); }
  [[nodiscard]] uint32_t lane_words() const { return lane_offsets_.back(); }
  /// If not, one cycle of the shared inputs serves the whole segment.
  [[nodiscard]] bool shared_inputs_change() const;

  void pack_keys(unsigned long long* keys) const;
  /// `offset` counts cycles from the segment's start.
  void pack_shared(uint64_t offset, size_t cycles, uint32_t* words) const;
  void pack_lanes(const Frames& frame, uint64_t offset, size_t cycles, uint32_t* rows) const;

 private:
  const Graph& graph_;
  const KernelShape& shape_;
  const Segment& segment_;
  std::vector<uint32_t> shared_offsets_;
  std::vector<uint32_t> lane_offsets_;
};

}  // namespace verilane::batch
