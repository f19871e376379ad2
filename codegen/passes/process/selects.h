// Reading and writing at positions that are known only at run time.
#pragma once
#include <span>

#include "codegen/passes/process/draft.h"

namespace verilane::process {

/// The `width` bits from `offset + index * stride` up, within whatever the step is taken from.
struct Step {
  NodeId index = NodeId::None;  ///< None if only the offset counts.
  bool is_signed = false;
  int64_t offset = 0;
  int64_t stride = 0;
  uint32_t width = 0;
};

/// Bits outside `value` read as 0.
[[nodiscard]] NodeId select(Draft& draft, NodeId value, const Step& step);

/// Whether some bit of a step with an index lies outside the `width` bits that it is taken from.
[[nodiscard]] NodeId misses(Draft& draft, uint32_t width, const Step& step);

/// The step's position in words of `word` bits, which must divide its offset and stride. One that is
/// negative comes out as at least `depth`.
[[nodiscard]] NodeId word_address(Draft& draft, const Step& step, uint32_t word, uint32_t depth);

/// New bits from `first` up. They land where the mask is 1, which is one bit for all or a bit for each.
struct Patch {
  int64_t first = 0;
  NodeId data = NodeId::None;
  NodeId mask = NodeId::None;
};

/// What storing `data` through `steps` does to the `width` bits that they start from. Patches lie inside
/// those bits, in no order, and do not overlap.
[[nodiscard]] std::vector<Patch> patches_of(Draft& draft, uint32_t width, std::span<const Step> steps,
                                            NodeId data, bool is_array);

/// One patch over all `width` bits, with a mask bit for each.
[[nodiscard]] Patch as_one_patch(Draft& draft, uint32_t width, std::vector<Patch> patches);

}  // namespace verilane::process
