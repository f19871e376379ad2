// Stands in for cpu.cpp where the build could not read the design.
#include "apps/syllables/built_in.h"
#include "support/diagnostic.h"

namespace verilane::syllables {

bool has_built_in() { return false; }

Solution run_built_in(const Problem& /*problem*/, Isa /*isa*/, const EngineOptions& /*options*/) {
  throw internal_error("the built-in design was reached in a build without it");
}

}  // namespace verilane::syllables
