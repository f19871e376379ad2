#pragma once
#include <string_view>

#include "codegen/ir/kernel/gates.h"

namespace verilane {

enum class Isa { Portable, Avx2, Avx512, Cuda };

/// What a kernel is made for, and its tuning.
struct Target {
  Isa isa = Isa::Portable;
  Logic logic = Logic::TwoInput;
  uint32_t vector_bits = 128;
  uint32_t unroll = 128;          ///< The most cycles in a stream kernel's body; a power of two.
  uint32_t tally_planes = 12;     ///< Tallies reach their counters before 2^this cycles have passed.
  uint32_t bank_alignment = 8;    ///< In bits: one bank for each offset below it.
  uint32_t shared_bytes = 49152;  ///< CUDA only: the shared memory that a block may use.
  uint32_t block_threads = 512;   ///< CUDA only: the most in a stream kernel's block.
  uint32_t warps = 0;             ///< CUDA only: those that share a batch frame; 0 to go by its size.

  /// The lanes that a plane kernel runs together: a vector, or 32 for each thread of a warp.
  [[nodiscard]] uint32_t frame_lanes() const { return isa == Isa::Cuda ? 1024 : vector_bits; }

  [[nodiscard]] static Target of(Isa isa);
};

[[nodiscard]] std::string_view isa_name(Isa isa);

}  // namespace verilane
