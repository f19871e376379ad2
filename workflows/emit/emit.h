#pragma once
#include "workflows/model/simulator.h"

namespace verilane {

struct EmitOptions {
  Isa isa = Isa::Portable;
  std::string prefix;  ///< Of the files and of all that they declare; empty for `TOP_TARGET`.
};

/// A kernel for a user's own program. docs/embedding.md describes its interface.
struct EmittedKernel {
  std::string header_name;
  std::string header;
  std::string source_name;
  std::string source;
};

/// Needs neither the target's processor nor its compiler. The stimulus may be empty; it gives memories their
/// images, and shows which inputs rest together, but its other values are no part of the result.
[[nodiscard]] EmittedKernel emit(const Design& design, const Setup& setup, const EmitOptions& options,
                                 Monitor& monitor);

}  // namespace verilane
