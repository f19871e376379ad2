#include "workflows/model/simulator.h"

#include "native/cpu.h"

namespace verilane {
namespace {

// Each group generates its kernels anew, so there are few.
constexpr uint64_t kFirstGroup = 4096;
constexpr uint64_t kGroupGrowth = 8;

class WatchedSink final : public TraceSink {
 public:
  explicit WatchedSink(TraceSink& sink) : sink_(sink) {}
  void write(const RowBlock& block) override {
    has_rows_ = true;
    sink_.write(block);
  }
  void log(const RowBlock& row) override {
    has_rows_ = true;
    sink_.log(row);
  }
  void count(const Toggles& toggles) override {
    has_rows_ = true;
    sink_.count(toggles);
  }
  void dump(uint64_t lane, const Memory& memory, std::span<const std::byte> elements) override {
    sink_.dump(lane, memory, elements);
  }
  [[nodiscard]] bool has_rows() const { return has_rows_; }

 private:
  TraceSink& sink_;
  bool has_rows_ = false;
};

Effort simulate_on(BackendKind backend, const Model& model, const Stimulus& stimulus,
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
    effort.stats.append(simulator->run(part, sink, progress));
    effort.lanes += lanes;
  }
  monitor.end_run();
  return effort;
}

}  // namespace

Stimulus own_lanes(const Setup& setup, const Stimulus& full) {
  if (!setup.shard) return full;
  if (setup.stimulus.lane)
    throw input_error("conflicting-options", "", "--lane and --shard exclude each other");
  return restrict_stimulus(full, setup.shard->first_of(full.lanes), setup.shard->share_of(full.lanes),
                           full.cycles());
}

SettledBackend settle_backend(const Setup& setup, const Model& model, const Stimulus& stimulus,
                              Monitor& monitor) {
  if (setup.backend) return *setup.backend;
  const BackendChoice choice = choose_backend(model, stimulus, setup.engine);
  if (choice.note) monitor.note(*choice.note);
  return {choice.kind, true};
}

Effort simulate(SettledBackend backend, const Model& model, const Stimulus& stimulus,
                const EngineOptions& options, TraceSink& sink, Monitor& monitor,
                const std::function<bool()>& enough) {
  WatchedSink watched(sink);
  try {
    return simulate_on(backend.kind, model, stimulus, options, watched, monitor, enough);
  } catch (const Error& error) {
    if (!backend.is_auto || backend.kind != BackendKind::Cuda || error.fault() != Fault::Environment ||
        watched.has_rows())
      throw;
    monitor.note(cpu_instead(error));
  }
  return simulate_on(backend_of(native::best_isa()), model, stimulus, options, sink, monitor, enough);
}

}  // namespace verilane
