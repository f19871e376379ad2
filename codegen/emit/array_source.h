#pragma once
#include "codegen/passes/array/array_kernel.h"

namespace verilane {

/// How a stream kernel's threads are laid out on a GPU.
struct StreamGeometry {
  uint32_t lanes = 0;
  uint32_t tallies = 0;
  uint32_t unroll = 1;         ///< Chunks are multiples of this.
  uint32_t longest_chunk = 0;  ///< Tallies would overflow in a longer one.
  uint32_t columns = 1;        ///< Vectors of lanes in a block.
  uint32_t rows = 1;           ///< Chunks in a block.
  uint32_t tiles = 1;          ///< Blocks side by side, to cover all lanes.
  uint32_t shared_bytes = 0;
};

/// A self-contained kernel that runs one stimulus, and what its caller must know. The entry points are in
/// runtime/cycles_*.h and runtime/stream_*.h.
struct ArrayKernel {
  std::string source;
  std::vector<uint32_t> columns;  ///< The inputs that it reads, in the order in which it takes them.
  size_t row_words = 0;
  size_t fixed_words = 0;
  size_t scratch_words = 0;
  size_t widest_step = 0;  ///< In 32-bit words: how many GPU threads can share a step.
  bool changes_state = true;
  std::optional<uint32_t> warm_up;  ///< Set if cycles may be split into chunks.
  std::vector<uint32_t> counters;   ///< The registers that chunks must sum.
  std::optional<StreamGeometry> stream;
};

/// The same plan gives the same bytes.
[[nodiscard]] ArrayKernel emit_array_kernel(const ArrayPlan& plan, const Target& target);

}  // namespace verilane
