#pragma once
#include <set>

#include "codegen/frontend/elaborate.h"

namespace verilane::frontend {

struct FreshElaboration {
  Elaboration result;
  std::set<fs::path> watched;  ///< The result holds for as long as these keep their fingerprints.
};

/// Elaboration without the cache. Recurses as deep as the design's logic.
[[nodiscard]] FreshElaboration read_design(const fs::path& yosys_program, const DesignSources& sources);

}  // namespace verilane::frontend
