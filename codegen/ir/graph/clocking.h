#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace verilane {

/// A one-bit input that we pulse in cycles 0, period, 2 * period and so on.
struct DrivenClock {
  std::string name;
  uint32_t period = 1;
};

enum class SamplePoint { AfterEdge, BeforeEdge };

/// A cycle: apply the inputs and settle; raise the clocks and settle; lower them and settle.
/// The outputs are sampled just after the rise, or just before it.
struct Clocking {
  std::vector<DrivenClock> clocks;
  SamplePoint sample = SamplePoint::AfterEdge;
};

}  // namespace verilane
