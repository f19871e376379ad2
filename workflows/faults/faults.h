#pragma once
#include <map>
#include <numeric>

#include "workflows/faults/campaign.h"
#include "workflows/sim/plan.h"

namespace verilane {

inline constexpr std::array kFaultOutcomeNames = {"masked", "latent", "detected", "corrupted", "hung"};
using OutcomeCounts = std::array<uint64_t, kFaultOutcomeNames.size()>;

struct FaultOptions {
  FaultModel model = FaultModel::Stuck;
  std::vector<std::string> sites;  ///< Patterns; empty for `*`.
  FurtherSites further;
  std::optional<CycleRange> at;      ///< When upsets strike; by default, in any cycle of the golden run.
  std::optional<uint64_t> samples;   ///< How many faults to draw; empty for all.
  std::vector<std::string> observe;  ///< Patterns; empty for all outputs that are no alarm.
  std::vector<std::string> alarms;
  fs::path summary;  ///< A CSV file with a row a fault.
};

struct FaultResult {
  Effort effort;
  FaultModel model = FaultModel::Stuck;
  uint64_t population = 0;  ///< The faults that were drawn from.
  std::vector<FaultSite> sites;
  std::vector<BitFault> faults;
  std::vector<FaultOutcome> outcomes;  ///< Of each fault.
  OutcomeCounts totals{};
  std::map<std::string, OutcomeCounts> by_site;
  std::map<std::string, OutcomeCounts> by_module;  ///< By instance path, from the top module's name.
  std::string first_harmful;  ///< The first fault that corrupted or hung, or that a bench missed, if any.
  uint64_t simulated = 0;     ///< The lanes that the faults took: equivalent ones share one.

  /// The faults that show: those that are detected, corrupt what is observed, or hang.
  [[nodiscard]] uint64_t covered() const {
    return std::accumulate(totals.begin() + static_cast<size_t>(FaultOutcome::Detected), totals.end(),
                           uint64_t{0});
  }
  [[nodiscard]] std::string name_of(size_t fault) const {
    return fault_name(sites[faults[fault].site], faults[fault], model);
  }
};

/// Runs one stimulus with one fault a lane, and classifies each against a run with none.
[[nodiscard]] FaultResult inject_faults(const Design& design, const Setup& setup, const FaultOptions& options,
                                        Monitor& monitor);

/// Runs a bench with one fault a lane, all with the same random numbers. A fault is detected if the bench
/// fails, and masked if it passes. Times stand for cycles.
[[nodiscard]] FaultResult inject_faults(Testbench bench, SimOptions job, const FaultOptions& options,
                                        Monitor& monitor);

}  // namespace verilane
