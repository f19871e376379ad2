#include "codegen/ir/kernel/target.h"

namespace verilane {

// Measured on a stream of one-bit counters. Byte-aligned banks stay in the first-level cache, and were as
// fast as vector-aligned ones on Sapphire Rapids and a fifth faster on Zen 3. Unrolling past 128 gained
// nothing. A GPU's thirteenth tally plane halves the launches of a long run, which saved 3% on an H200.
Target Target::of(Isa isa) {
  switch (isa) {
    case Isa::Avx2: return {.isa = isa, .vector_bits = 256};
    case Isa::Avx512: return {.isa = isa, .logic = Logic::Lut3, .vector_bits = 512};
    case Isa::Cuda: return {.isa = isa, .logic = Logic::Lut3, .tally_planes = 13, .bank_alignment = 128};
    default: return {};
  }
}

std::string_view isa_name(Isa isa) {
  constexpr std::array kNames = {"portable", "avx2", "avx512", "cuda"};
  return kNames.at(static_cast<size_t>(isa));
}

}  // namespace verilane
