#pragma once
#include "sim/stimulus/stimulus_options.h"
#include "workflows/model/backends.h"
#include "workflows/model/monitor.h"
#include "workflows/model/shard.h"

namespace verilane {

/// Both ends included.
struct CycleRange {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;
};

/// What every workflow is told besides its design.
struct Setup {
  ModelOptions model;
  StimulusOptions stimulus;
  std::optional<BackendKind> backend;  ///< Empty for `auto`.
  EngineOptions engine;
  std::optional<Shard> shard;  ///< For `run`, `compare_designs` and `inject_faults`.
};

/// What a workflow ran, and how long that took.
struct Effort {
  BackendKind backend = BackendKind::Interp;
  uint64_t lanes = 0;
  uint64_t cycles = 0;
  RunStats stats;
};

class NoRows final : public TraceSink {
  void write(const RowBlock& /*block*/) override {}
};

struct SettledBackend {
  BackendKind kind = BackendKind::Interp;
  bool is_auto = false;  ///< The CPU may then take over from a GPU that fails.

  SettledBackend(BackendKind named, bool by_auto = false) : kind(named), is_auto(by_auto) {}
};

/// The lanes of the full run that are the setup's shard's, which may be none.
[[nodiscard]] Stimulus own_lanes(const Setup& setup, const Stimulus& full);

/// The back end that the setup names, or else the one that `auto` picks, whose note goes to the monitor.
[[nodiscard]] SettledBackend settle_backend(const Setup& setup, const Model& model, const Stimulus& stimulus,
                                            Monitor& monitor);

/// One run on one back end. The sink is not finished. With `enough`, lanes run in growing groups, and none
/// starts once it gives true.
Effort simulate(SettledBackend backend, const Model& model, const Stimulus& stimulus,
                const EngineOptions& options, TraceSink& sink, Monitor& monitor,
                const std::function<bool()>& enough = {});

}  // namespace verilane
