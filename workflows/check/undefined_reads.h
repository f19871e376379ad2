// Where the source gives x and we give 0, a reference may rightly differ from us.
#pragma once
#include "workflows/check/compare.h"
#include "workflows/model/simulator.h"

namespace verilane {

/// Notes on what could explain a mismatch: out-of-range reads in its lane up to its cycle, and a register or
/// memory with no initial value on which the differing signal depends.
[[nodiscard]] std::vector<Diagnostic> undefined_reads(const Model& model, const Setup& setup,
                                                      const Stimulus& stimulus, const Mismatch& mismatch);

}  // namespace verilane
