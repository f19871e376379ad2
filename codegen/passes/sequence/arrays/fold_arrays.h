// Takes the arrays out of a bench, and gives them back as loops over their copies.
#pragma once
#include "codegen/passes/sequence/sequence.h"

namespace verilane::program {

/// A *stand-in* is a routine of the program that has the waits, loads and stores by which the rest of the
/// bench knows a part of the arrays. That part's own code, which only a sequence can hold, runs as the
/// stand-in begins.
struct FoldedArrays {
  struct Part {
    RoutineId stand_in = RoutineId::None;
    uint32_t code = 0;
    uint64_t work = 0;
  };
  Program program;            ///< The source's routines and variables keep their numbers.
  std::vector<Routine> code;  ///< Its Calls are of earlier ones in this list.
  std::vector<Part> parts;
  /// Each edge flips this bit with a nonblocking store. The code `commit` must run when that lands.
  VariableId tick = VariableId::None;
  uint32_t commit = 0;
};

/// Gives nothing if there is no array that can be folded, or none that gains by it. Needs a large stack.
[[nodiscard]] std::optional<FoldedArrays> fold_arrays(const Program& program, const Wishes& wishes,
                                                      std::vector<Diagnostic>& remarks);

}  // namespace verilane::program
