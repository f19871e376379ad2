#pragma once
#include "codegen/ir/graph/graph.h"
#include "codegen/passes/sequence/arrays/region.h"

namespace verilane::program {

/// A region as a folded graph, whose inputs and outputs are the region's.
///
/// Each variable that takes nonblocking stores is two registers. The edges of its domain update the *pending*
/// one, and the commit copies that to the one that is read. So several edges before a commit act as they do
/// in the source.
struct RegionGraph {
  using Updates = std::vector<std::pair<uint32_t, NodeId>>;  ///< Registers, with their new values.
  struct Domain {
    Updates at_edge;
    Updates at_commit;
    /// One edge and its commit together, without the pending registers; and what brings those up to date
    /// again. Both are empty unless each pending register has been folded just as its twin has.
    Updates in_place;
    Updates catch_up;
  };
  Graph graph;
  std::vector<Domain> domains;
  uint64_t spelled_work = 0;  ///< The operations on words that it took before folding.
};

inline constexpr size_t kMostDomains = 16;

/// Throws an input error, whose message says why, if the region is no plain hardware after all. Needs a large
/// stack.
[[nodiscard]] RegionGraph fold_region(const Survey& survey, const ArrayRegion& region);

}  // namespace verilane::program
