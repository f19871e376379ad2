#include "workflows/run/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "sim/results/result_writers.h"
#include "sim/stimulus/build_stimulus.h"
#include "sim/stimulus/stimulus_files.h"
#include "support/stopwatch.h"
#include "support/text.h"
#include "workflows/coverage/graph_counters.h"
#include "workflows/faults/sites.h"
#include "workflows/run/dump.h"
#include "workflows/run/lane_files.h"
#include "workflows/run/messages.h"
#include "workflows/run/replay.h"
#include "workflows/tune/tune.h"

namespace verilane {
namespace {

std::string ending_of(const fs::path& path) { return to_lower(path.extension().string()); }

std::unique_ptr<TraceSink> open_rows(const fs::path& path, const ResultLayout& layout) {
  const std::string ending = ending_of(path);
  if (ending == ".npy" || ending == ".vcd" || ending == ".fst")
    throw input_error("bad-option", "--out", fmt::format("results cannot be written as {}", ending),
                      "name a .csv or .npz file, or use --vcd or --fst for a waveform");
  return names_npz(path) ? make_npz_writer(path, layout) : make_csv_writer(path, layout);
}

uint64_t count_statements(const Design& design, Statement::Kind kind) {
  return std::ranges::count(design.netlist().statements, kind, &Statement::kind);
}

bool is_display(const Statement& statement) {
  return statement.kind == Statement::Kind::OldPrint ||
         (statement.kind == Statement::Kind::Print && parse_message(statement.text).task.empty());
}

/// Refuses now what would otherwise fail only after the run.
void check_options(const Setup& setup, const RunOptions& options) {
  if (options.vcd_window && !options.has_waveform())
    throw input_error("conflicting-options", "", "--vcd-window needs --vcd or --fst");
  if (options.max_failures && setup.shard)
    throw input_error("conflicting-options", "", "--max-failures and --shard exclude each other",
                      "a shard cannot know how many lanes before its own have failed");
  if (setup.backend && is_reference(*setup.backend) &&
      (!options.dumps.empty() || options.coverage.is_wanted() || !options.fault.empty()))
    throw input_error("own-backends-only", "",
                      fmt::format("{} cannot do --dump, --coverage or --fault", backend_name(*setup.backend)),
                      "leave out --backend");
  options.coverage.check();
  for (const fs::path& path : {options.vcd, options.fst, options.saved_stimulus})
    if (!path.empty() && !fs::is_other(path)) const OutputFile trial(path);
}

void warn_of_lost_assertions(const Design& design, Monitor& monitor) {
  if (count_statements(design, Statement::Kind::Assert) != 0) return;
  for (const SourceFile& file : design.files_read()) {
    const std::string text = file.readmem_name.empty() ? read_file(file.path) : "";
    if (std::ranges::none_of(std::array{"assert(", "assert (", "assert property"},
                             [&](const char* word) { return text.find(word) != std::string::npos; }))
      continue;
    monitor.note({Severity::Warning, "no-assertions", "",
                  fmt::format("0 assertions are active, though '{}' has some", file.path.filename().string()),
                  "",
                  "look for a macro that removes them; -USYNTHESIS undefines that one, and reads "
                  "translate_off regions"});
    return;
  }
}

/// Hands each effect to whatever asked for it.
class RunSink final : public TraceSink {
 public:
  RunSink(TraceSink& rows, const Messages& prints, const Dumps& dumps, Monitor& monitor)
      : rows_(rows), prints_(prints), dumps_(dumps), monitor_(monitor) {}

  void write(const RowBlock& block) override {
    rows_.write(block);
    if (judge != nullptr && judge->last_lane()) last_dumped_ = *judge->last_lane();
  }
  void log(const RowBlock& row) override { monitor_.display(prints_.printed(row.words, row.first_cycle)); }
  void count(const Toggles& more) override { toggles.add(more); }
  void dump(uint64_t lane, const Memory& memory, std::span<const std::byte> elements) override {
    if (lane <= last_dumped_) dumps_.write(lane, memory, elements);
  }

  Toggles toggles;
  const Judge* judge = nullptr;  ///< Lanes past its limit on failures are not dumped.

 private:
  TraceSink& rows_;
  const Messages& prints_;
  const Dumps& dumps_;
  Monitor& monitor_;
  std::atomic<uint64_t> last_dumped_ = UINT64_MAX;
};

class Run {
 public:
  Run(const Design& design, const Setup& setup, const RunOptions& options, Monitor& monitor)
      : design_(design), setup_(setup), options_(options), monitor_(monitor) {
    const bool has_signals = !netlist_.inputs.empty() || !netlist_.outputs.empty() || !netlist_.nets.empty();
    if (!has_signals && (options.has_waveform() || options.coverage.is_wanted()))
      throw input_error("bad-option",
                        !options.vcd.empty()  ? "--vcd"
                        : options.fst.empty() ? "--coverage"
                                              : "--fst",
                        fmt::format("'{}' has no signals to show", netlist_.name));

    const Stimulus full = build_stimulus(setup.stimulus, stimulus_target(design, setup.model));
    all_lanes_ = {full.first_lane, full.lanes};
    by_lane_ = full.lanes > 1 || setup.stimulus.lane;
    stimulus_ = own_lanes(setup, full);
    if (options.vcd_window && options.vcd_window->first >= stimulus_.cycles())
      throw input_error("bad-option", "--vcd-window",
                        fmt::format("the run's last cycle is {}", stimulus_.cycles() - 1));
  }

  RunResult perform() {
    const Dumps dumps(netlist_, options_.dumps, options_.max_failures.has_value());
    std::vector<fs::path> inputs = stimulus_files(setup_.stimulus);
    for (const SourceFile& file : design_.files_read()) inputs.push_back(file.path);
    for (const fs::path& input : inputs) dumps.protect(input, all_lanes_.first, all_lanes_.count);
    const bool is_ours = !setup_.backend || !is_reference(*setup_.backend);
    const bool shows_prints = is_ours && stimulus_.lanes == 1;
    ModelOptions model_options = setup_.model;
    model_options.counts_toggles = kinds_.has(CoverKind::Toggle);
    const Alteration add_effects = [&](Graph& graph) {
      if (shows_prints) prints_.attach(graph, Effect::Log);
      failures_.attach(graph, Effect::AtStop);
      counters_.attach(graph);
      dumps.attach(graph);
    };
    const Model model(design_, model_options, is_ours ? add_effects : nullptr);

    RunResult result = judge_lanes(model, dumps);
    dumps.keep(stimulus_.first_lane, result.effort.lanes);
    if (stimulus_.lanes > 0) replay_one_lane(result, model);
    if (!shows_prints && stimulus_.lanes > 0 && std::ranges::any_of(netlist_.statements, is_display))
      monitor_.note(
          {Severity::Note, "display-ignored", "",
           "$display and $write print only when one lane runs, on one of verilane's own back ends"});
    return result;
  }

 private:
  RunResult judge_lanes(const Model& model, const Dumps& dumps) {
    const ResultLayout layout{Judge::shown_signals(model), by_lane_, stimulus_.first_lane, stimulus_.lanes};
    const std::unique_ptr<TraceSink> rows =
        setup_.stimulus.record ? open_rows(options_.rows, layout) : std::make_unique<NoRows>();
    std::vector<std::unique_ptr<LaneListener>> files;
    if (!options_.summary.empty())
      files.push_back(make_summary_writer(options_.summary, stimulus_, layout.signals));
    if (!options_.junit.empty()) files.push_back(make_junit_writer(options_.junit, stimulus_, netlist_.name));

    Judge judge(model, stimulus_, *rows);
    for (const auto& file : files) judge.listen(*file);
    if (!failures_.empty()) judge.explain_by(failures_);
    judge.limit_failures(options_.max_failures.value_or(UINT64_MAX));
    Stimulus stimulus = stimulus_;
    stimulus.last_rows = judge.rows_needed();
    stimulus.finds_witnesses = options_.coverage.needs_witnesses(setup_.shard.has_value());
    std::function<bool()> enough;
    if (options_.max_failures) enough = [&] { return judge.last_lane().has_value(); };

    const SettledBackend backend = settle_backend(setup_, model, stimulus, monitor_);
    const double prepare_seconds = since_start_.seconds();
    if (options_.tune) tune(backend.kind, model, stimulus, setup_.engine, monitor_);
    RunSink sink(judge, prints_, dumps, monitor_);
    sink.judge = &judge;
    RunResult result{.effort = simulate(backend, model, stimulus, setup_.engine, sink, monitor_, enough),
                     .prepare_seconds = prepare_seconds,
                     .top = netlist_.name,
                     .assertions = count_statements(design_, Statement::Kind::Assert),
                     .assumptions = count_statements(design_, Statement::Kind::Assume)};
    const uint64_t lanes_run = result.effort.lanes;
    if (const std::optional<uint64_t> last = judge.last_lane())
      result.effort.lanes = *last - stimulus.first_lane + 1;
    result.cut_short = result.effort.lanes < stimulus.lanes;
    result.verdicts = judge.conclude(result.effort.lanes);
    rows->finish();
    if (result.cut_short && !options_.coverage.is_wanted()) return result;

    // Counts are sums over whole frames, so those of lanes past the limit on failures cannot be taken out
    // again.
    if (result.effort.lanes < lanes_run) {
      NoRows none;
      RunSink recount(none, prints_, dumps, monitor_);
      simulate(backend, model,
               restrict_stimulus(stimulus, stimulus.first_lane, result.effort.lanes, stimulus.cycles()),
               setup_.engine, recount, monitor_);
      sink.toggles = std::move(recount.toggles);
    }
    result.coverage = counters_.coverage(std::move(sink.toggles));
    result.coverage.apply(options_.coverage);
    return result;
  }

  void replay_one_lane(const RunResult& result, const Model& model) {
    const std::vector<EndGroup>& groups = result.verdicts.groups;
    const auto failing = std::ranges::find_if(
        groups, [](const EndGroup& group) { return group.earliest.verdict != Verdict::Discarded; });
    const LaneEnd shown =
        failing != groups.end() ? failing->earliest : LaneEnd{stimulus_.first_lane, stimulus_.cycles() - 1};
    const Stimulus lane = restrict_stimulus(stimulus_, shown.lane, 1, shown.cycle + 1);
    if (stimulus_.lanes > 1 && (options_.has_waveform() || !options_.saved_stimulus.empty()))
      monitor_.note({Severity::Note, "one-lane-shown", "",
                     fmt::format("--vcd, --fst and --save-stimulus show lane {}", shown.lane), "",
                     "choose another with --lane"});
    if (options_.has_waveform())
      write_waveform(design_, setup_, lane,
                     options_.vcd_window.value_or(CycleRange{setup_.stimulus.record_from.value_or(0)}),
                     open_waveforms(options_.vcd, options_.fst), monitor_);
    if (!options_.saved_stimulus.empty())
      save_stimulus(lane, model.stimulus_target().inputs, options_.saved_stimulus);
  }

  Stopwatch since_start_;
  const Design& design_;
  const Graph& netlist_ = design_.netlist();
  const Setup& setup_;
  const RunOptions& options_;
  Monitor& monitor_;
  Stimulus stimulus_;
  LaneRange all_lanes_;   ///< Those of the other shards too.
  bool by_lane_ = false;  ///< As in the full run, whatever this shard has of it.
  Messages prints_ = Messages::prints(netlist_);
  Messages failures_ = Messages::failures(netlist_);
  const CoverKinds kinds_ = options_.coverage.kinds_for(program::Reading::Run);
  GraphCounters counters_{design_, kinds_};
};

}  // namespace

bool names_npz(const fs::path& path) { return ending_of(path) == ".npz"; }

RunResult run(const Design& design, const Setup& setup, const RunOptions& options, Monitor& monitor) {
  check_options(setup, options);
  warn_of_lost_assertions(design, monitor);
  Setup judged = setup;
  judged.model.verdicts = true;
  const Design subject = options.fault.empty() ? design : with_fault(design, options.fault, judged);
  return Run(subject, judged, options, monitor).perform();
}

}  // namespace verilane
