#include "api/run.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/build_stimulus.h"
#include "sim/record_window.h"
#include "sim/result_writers.h"
#include "support/text.h"

namespace verilane {
namespace {

class NoRows final : public TraceSink {
  void write(const RowBlock& /*block*/) override {}
};

std::unique_ptr<TraceSink> open_rows(const fs::path& path, const ResultLayout& layout) {
  const std::string ending = to_lower(path.extension().string());
  if (ending == ".npy" || ending == ".vcd")
    throw input_error("bad-option", "--out", fmt::format("results cannot be written as {}", ending),
                      "name a .csv or .npz file, or use --vcd for a waveform");
  return ending == ".npz" ? make_npz_writer(path, layout) : make_csv_writer(path, layout);
}

/// A waveform is a run of its own, so that the other lanes need not compute every internal signal.
class Waveform {
 public:
  Waveform(const Design& design, const ModelOptions& options, const fs::path& path)
      : model_(design, watching_all(options)) {
    std::vector<WaveSignal> signals;
    for (const Signal& signal : model_.results())
      signals.push_back(
          {signal, std::ranges::count(design.netlist().inputs, signal.name, &Signal::name) != 0});
    sink_ = make_vcd_writer(path, design.netlist().name, signals, model_.clocking());
  }

  void write(const Setup& setup, const Stimulus& lane, Monitor& monitor) {
    simulate(settle_backend(setup, model_, lane, monitor), model_, lane, setup.engine, *sink_, monitor);
    sink_->finish();
  }

 private:
  static ModelOptions watching_all(ModelOptions options) {
    options.watches = {"*"};
    return options;
  }

  Model model_;
  std::unique_ptr<TraceSink> sink_;
};

}  // namespace

RunResult run(const Design& design, const Setup& setup, const RunFiles& files, Monitor& monitor) {
  for (const Statement& statement : design.netlist().statements)
    if (statement.kind == Statement::Kind::Assert || statement.kind == Statement::Kind::Assume)
      throw input_error("assertion", design.netlist().locations[statement.location],
                        "assertions are not supported",
                        "pass --frontend-arg=--ignore-assertions to drop them");
  const Model model(design, setup.model);
  const Stimulus stimulus = build_stimulus(setup.stimulus, model.stimulus_target());
  std::optional<Waveform> waveform;
  if (!files.vcd.empty()) waveform.emplace(design, setup.model, files.vcd);
  const ResultLayout layout{model.results(), stimulus.lanes > 1 || setup.stimulus.lane, stimulus.first_lane,
                            stimulus.lanes};
  const std::unique_ptr<TraceSink> rows =
      setup.stimulus.record ? open_rows(files.rows, layout) : std::make_unique<NoRows>();

  RunResult result{simulate(settle_backend(setup, model, stimulus, monitor), model, stimulus, setup.engine,
                            *rows, monitor)};
  rows->finish();
  if (!model.stop().empty()) result.timed_out = stimulus.lanes - result.effort.stats.lanes_finished;

  if (waveform) {
    if (stimulus.lanes > 1)
      monitor.note({Severity::Note, "first-lane-only", "--vcd",
                    fmt::format("the waveform shows lane {}", stimulus.first_lane), "",
                    "choose another with --lane"});
    const Stimulus lane = restrict_stimulus(stimulus, stimulus.first_lane, 1, stimulus.cycles());
    waveform->write(setup, recorded_from(lane, setup.stimulus.record_from.value_or(0)), monitor);
  }
  return result;
}

}  // namespace verilane
