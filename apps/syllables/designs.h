// The designs that the program elaborates at run time.
#pragma once
#include "workflows/model/model.h"

namespace verilane::syllables {

/// Elaborates this program's copy of rtl/syllables.v with that many lanes.
[[nodiscard]] Model direct_model(uint32_t alphabet_size, const Cache& cache);
/// Likewise rtl/syllables_ntt.v.
[[nodiscard]] Model ntt_model(uint32_t alphabet_size, const Cache& cache);

}  // namespace verilane::syllables
