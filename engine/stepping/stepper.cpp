#include "engine/stepping/stepper.h"

#include <cstring>

#include "support/stopwatch.h"

namespace verilane {

void store_element(std::byte* element, const Bits& value) {
  std::memcpy(element, value.words().data(), element_bytes(value.width()));
}

void run_in_slices(const StepCall& call, uint64_t shortest, uint64_t longest,
                   const std::function<bool(uint64_t, uint64_t)>& slice) {
  constexpr double kSliceSeconds = 0.05;
  constexpr double kMostGrowth = 64;
  uint64_t cycles = shortest;
  for (uint64_t done = 0; done < call.segment.cycles;) {
    cycles = std::min({cycles, longest, call.segment.cycles - done});
    const Stopwatch watch;
    const bool goes_on = slice(done, cycles);
    done += cycles;
    if (!goes_on || done == call.segment.cycles) return;
    const double growth = std::min(kSliceSeconds / watch.seconds(), kMostGrowth);
    cycles = std::max(shortest, static_cast<uint64_t>(static_cast<double>(cycles) * growth));
    call.checkpoint(done);
  }
}

}  // namespace verilane
