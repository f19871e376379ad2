#include "api/simulator.h"

namespace verilane {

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
                const EngineOptions& options, TraceSink& sink, Monitor& monitor) {
  const std::unique_ptr<Backend> simulator = make_backend(backend, model, options);
  const Progress progress = monitor.begin_run(
      backend_name(backend), static_cast<double>(stimulus.lanes) * static_cast<double>(stimulus.cycles()));
  const RunStats stats = simulator->run(stimulus, sink, progress);
  monitor.end_run();
  return {backend, stimulus.lanes, stimulus.cycles(), stats};
}

}  // namespace verilane
