// Finds the routines of a bench that make up its arrays, as far as nothing else can tell how they are run.
#pragma once
#include "codegen/passes/sequence/survey.h"
#include "support/diagnostic.h"

namespace verilane::program {

/// Actors that are plain hardware. The rest of the bench only gives them values and reads theirs.
struct ArrayRegion {
  /// Clocked processes, in order. Those of a *domain* always wake together.
  std::vector<std::vector<uint32_t>> domains;
  std::vector<uint32_t> logic;
  std::vector<uint32_t>
      clearers;  ///< Initial blocks that only give its registers the zeros that they have anyway.
  Extents inputs;
  Extents outputs;
  /// The line that has the most copies, or else the first with a loop.
  Location location = 0;
  uint32_t copies = 0;
};

/// Spelled out, fewer operations than this compile quickly and run no slower.
inline constexpr uint64_t kLeastFoldedWork = 600;

/// A quick test that most benches fail.
[[nodiscard]] bool may_have_arrays(const Program& program);

/// Needs a survey that has kept the copies. Its domains are empty if there is nothing to fold.
[[nodiscard]] ArrayRegion find_array_region(const Survey& survey, const Wishes& wishes,
                                            std::vector<Diagnostic>& remarks);

[[nodiscard]] Diagnostic not_folded(const Program& program, Location location, uint32_t copies,
                                    std::string_view reason);

}  // namespace verilane::program
