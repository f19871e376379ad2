#include "codegen/passes/target.h"

namespace verilane {

Target Target::of(Isa isa) {
  switch (isa) {
    case Isa::Avx2: return {.isa = isa, .vector_bits = 256};
    case Isa::Avx512: return {.isa = isa, .logic = Logic::Lut3, .vector_bits = 512};
    case Isa::Cuda: return {.isa = isa, .logic = Logic::Lut3, .bank_alignment = 128};
    default: return {};
  }
}

std::string_view isa_name(Isa isa) {
  constexpr std::array kNames = {"portable", "avx2", "avx512", "cuda"};
  return kNames.at(static_cast<size_t>(isa));
}

}  // namespace verilane
