// Where the program's designs come from: the build, or Yosys at run time.
#pragma once
#include "api/model.h"

namespace verilane::syllables {

/// The file that holds rtl/syllables.v, folded, in the folder of its prebuilt kernels.
inline constexpr const char* kBuiltInGraph = "syllables.graph";

/// `../lib/syllables` from this executable, if the build could fill it.
[[nodiscard]] std::optional<fs::path> built_in_folder();

/// Elaborates this program's copy of rtl/syllables.v with that many lanes.
[[nodiscard]] Model direct_model(uint32_t alphabet_size, const Cache& cache);
/// Likewise rtl/syllables_ntt.v.
[[nodiscard]] Model ntt_model(uint32_t alphabet_size, const Cache& cache);

}  // namespace verilane::syllables
