#include "api/simulator.h"

namespace verilane {
namespace {

// Each group generates its kernels anew, so there are few.
constexpr uint64_t kFirstGroup = 4096;
constexpr uint64_t kGroupGrowth = 8;

}  // namespace

void add(RunStats& total, const RunStats& part) {
  total.compile_seconds += part.compile_seconds;
  total.compute_seconds += part.compute_seconds;
  total.pipeline_seconds += part.pipeline_seconds;
  total.lanes_finished += part.lanes_finished;
  total.lane_cycles += part.lane_cycles;
}

BackendKind settle_backend(const Setup& setup, const Model& model, const Stimulus& stimulus,
                           Monitor& monitor) {
  if (setup.backend) return *setup.backend;
  const BackendChoice choice = choose_backend(model, stimulus, setup.engine);
  if (choice.note) monitor.note(*choice.note);
  return choice.kind;
}

Effort simulate(BackendKind backend, const Model& model, const Stimulus& stimulus,
                const EngineOptions& options, TraceSink& sink, Monitor& monitor,
                const std::function<bool()>& enough) {
  const std::unique_ptr<Backend> simulator = make_backend(backend, model, options);
  const Progress progress = monitor.begin_run(
      backend_name(backend), static_cast<double>(stimulus.lanes) * static_cast<double>(stimulus.cycles()));
  Effort effort{backend, 0, stimulus.cycles()};
  for (uint64_t group = enough ? kFirstGroup : stimulus.lanes;
       effort.lanes < stimulus.lanes && !(enough && enough()); group *= kGroupGrowth) {
    const uint64_t lanes = std::min(group, stimulus.lanes - effort.lanes);
    const Stimulus part =
        restrict_stimulus(stimulus, stimulus.first_lane + effort.lanes, lanes, stimulus.cycles());
    add(effort.stats, simulator->run(part, sink, progress));
    effort.lanes += lanes;
  }
  monitor.end_run();
  return effort;
}

}  // namespace verilane
