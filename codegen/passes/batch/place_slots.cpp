#include <algorithm>

#include "codegen/passes/batch/plan.h"

namespace verilane::batch {

void place_slots(Plan& plan, const Target& target) {
  std::vector<uint32_t> uses(plan.slots);
  std::vector<uint32_t> order;
  plan.for_each_slot([&](uint32_t slot) {
    if (uses[slot]++ == 0) order.push_back(slot);
  });
  if (target.isa == Isa::Cuda)
    std::ranges::stable_sort(order, std::greater{}, [&](uint32_t slot) { return uses[slot]; });
  std::vector<uint32_t> renumbered(plan.slots);
  for (uint32_t i = 0; i < order.size(); ++i) renumbered[order[i]] = i;
  plan.for_each_slot([&](uint32_t& slot) { slot = renumbered[slot]; });
  plan.slots = order.size();
}

}  // namespace verilane::batch
