#include "workflows/check/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "sim/results/row_visitor.h"
#include "sim/stimulus/build_stimulus.h"
#include "sim/stimulus/stimulus.h"
#include "workflows/check/compare.h"
#include "workflows/model/simulator.h"

namespace verilane {
namespace {

// Where the source gives x and we give 0, a reference may rightly differ from us.

constexpr size_t kMostNotes = 5;

void visit_rows(const Model& model, const Setup& setup, const Stimulus& lane, RowVisitor::Visit visit) {
  RowVisitor sink(model.results(), std::move(visit));
  Monitor silent;
  simulate(choose_backend(model, lane, setup.engine).kind, model, lane, setup.engine, sink, silent);
}

/// A read that feeds a register counts before the edge, and one that feeds an output where that is sampled.
std::vector<Diagnostic> out_of_range(const Model& model, const Setup& setup, const Stimulus& lane) {
  const Graph& netlist = model.design().netlist();
  if (netlist.hazards.empty()) return {};
  std::vector<uint64_t> first(netlist.hazards.size(), UINT64_MAX);
  for (const SamplePoint sample : std::set{SamplePoint::BeforeEdge, setup.model.sample}) {
    const Model probed(model.design(), {.clocks = setup.model.clocks, .sample = sample, .hazards = true});
    visit_rows(probed, setup, recorded_from(lane, 0), [&](const Row& row) {
      const std::span<const uint64_t> flags = row.words.last(first.size());
      for (size_t i = 0; i < first.size(); ++i)
        if (flags[i] != 0) first[i] = std::min(first[i], row.cycle);
    });
  }
  std::multimap<uint64_t, const Hazard*> by_cycle;
  for (size_t i = 0; i < first.size(); ++i)
    if (first[i] != UINT64_MAX) by_cycle.emplace(first[i], &netlist.hazards[i]);
  std::vector<Diagnostic> notes;
  std::set<std::pair<Location, std::string>> seen;
  for (const auto& [cycle, hazard] : by_cycle)
    if (notes.size() < kMostNotes && seen.emplace(hazard->location, hazard->what).second)
      notes.push_back(
          {Severity::Note, "undefined-read", netlist.locations[hazard->location],
           fmt::format("{} in cycle {}, which gives 0 here and x in Verilog", hazard->what, cycle)});
  return notes;
}

/// The graph with ones for the undefined bits of its first `count` registers and memories.
Graph starting_at_ones(Graph graph, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (i < graph.registers.size()) {
      graph.registers[i].initial = graph.registers[i].initial | graph.registers[i].undefined;
      continue;
    }
    Memory& memory = graph.memories[i - graph.registers.size()];
    for (size_t word = 0; word < memory.depth; ++word)
      if (memory.undefined.bit(word)) memory.initial.insert(word * memory.width, Bits::ones(memory.width));
  }
  return graph;
}

/// Finds, by bisection, state whose start at 0 rather than at ones decides the differing value.
std::optional<Diagnostic> uninitialised(const Model& model, const Setup& setup, const Stimulus& lane,
                                        const Mismatch& mismatch) {
  const Graph& graph = model.cycle_graph();
  const size_t signal =
      std::ranges::find(graph.outputs, mismatch.signal, &Signal::name) - graph.outputs.begin();
  const auto value_with = [&](size_t count) {
    std::optional<Bits> value;
    visit_rows(model.with_graph(starting_at_ones(graph, count)), setup, recorded_from(lane, mismatch.cycle),
               [&](const Row& row) { value = mismatch.signal.empty() ? Bits(1) : row.value(signal); });
    return value;
  };
  const size_t total = graph.registers.size() + graph.memories.size();
  const std::optional<Bits> ours = value_with(0);
  if (value_with(total) == ours) return std::nullopt;
  size_t same = 0;
  for (size_t differs = total; same + 1 < differs;) {
    const size_t middle = (same + differs) / 2;
    (value_with(middle) == ours ? same : differs) = middle;
  }
  const auto note = [&](const auto& state) {
    return Diagnostic{
        Severity::Note,
        "uninitialised-read",
        graph.locations[state.location],
        fmt::format("the result depends on '{}' as it starts, which is 0 here and x in Verilog", state.name),
        "",
        "give it an initial value or a reset"};
  };
  return same < graph.registers.size() ? note(graph.registers[same])
                                       : note(graph.memories[same - graph.registers.size()]);
}

/// Notes on what could explain a mismatch: out-of-range reads in its lane up to its cycle, and a register or
/// memory with no initial value on which the differing signal depends.
std::vector<Diagnostic> undefined_reads(const Model& model, const Setup& setup, const Stimulus& stimulus,
                                        const Mismatch& mismatch) {
  const Stimulus lane = restrict_stimulus(stimulus, mismatch.lane, 1, mismatch.cycle + 1);
  std::vector<Diagnostic> notes = out_of_range(model, setup, lane);
  if (const std::optional<Diagnostic> note = uninitialised(model, setup, lane, mismatch))
    notes.push_back(*note);
  return notes;
}

Error nothing_compared(const std::string& why, const std::string& help) {
  return input_error("nothing-compared", "", "nothing was compared: " + why, help);
}

Diagnostic skip_note(BackendKind kind, const Diagnostic& cause) {
  return {Severity::Note, "backend-skipped", "",
          fmt::format("{} is left out: {}", backend_name(kind), cause.message),
          cause.detail.substr(0, cause.detail.find('\n'))};
}

std::vector<Contender> enlist(const Model& model, const Stimulus& stimulus, const Setup& setup,
                              const CheckOptions& options) {
  const bool named = !options.backends.empty();
  const double seconds = options.full ? INFINITY : static_cast<double>(options.budget_seconds);
  std::vector<Contender> contenders;
  for (const BackendKind kind : kBackendKinds) {
    if (named ? std::ranges::count(options.backends, kind) == 0
              : why_unusable(kind, setup.engine).has_value())
      continue;
    Contender& contender = contenders.emplace_back(
        Contender{.kind = kind,
                  .sample = choose_sample(kind, model.design().netlist(), stimulus, seconds),
                  .optional = !named && is_reference(kind)});
    try {
      contender.backend = make_backend(kind, model, setup.engine);
    } catch (const Error& error) {
      if (!contender.optional) throw;
      contender.dropped = error.diagnostic();
    }
  }
  if (contenders.size() < 2) throw nothing_compared("there is only one back end", "name two with --backends");
  return contenders;
}

class Checker {
 public:
  Checker(const Model& model, const Stimulus& stimulus, Monitor& monitor)
      : model_(model), stimulus_(stimulus), monitor_(monitor) {}

  /// A sample that ends before recording starts would have no rows, so those are compared first, apart and
  /// from cycle 0. The others then run the job just as it was given.
  std::optional<Mismatch> run(std::vector<Contender>& contenders) {
    std::vector<Contender*> early;
    std::vector<Contender*> late;
    for (Contender& contender : contenders)
      if (!contender.dropped)
        (contender.sample.cycles <= first_recorded_cycle(stimulus_) ? early : late).push_back(&contender);
    if (auto mismatch = early.empty() ? std::nullopt : run_early(early, late)) return mismatch;
    return run_group(late, stimulus_);
  }

 private:
  /// The fastest of the others joins them, on the least sample that holds all of theirs.
  std::optional<Mismatch> run_early(std::vector<Contender*> early, const std::vector<Contender*>& late) {
    Sample widest;
    for (const Contender* contender : early) {
      widest.cycles = std::max(widest.cycles, contender->sample.cycles);
      if (contender->sample.lanes() > widest.lanes()) widest.ranges = contender->sample.ranges;
    }
    if (late.empty()) return run_group(early, recorded_from(stimulus_, 0));
    const auto fast = std::find_if(late.rbegin(), late.rend(),
                                   [](const Contender* c) { return isa_of(c->kind).has_value(); });
    Contender& guest = *(fast != late.rend() ? *fast : late.front());
    early.push_back(&guest);
    std::swap(guest.sample, widest);
    std::optional<Mismatch> mismatch = run_group(early, recorded_from(stimulus_, 0));
    if (late.size() > 1) std::swap(guest.sample, widest);
    return mismatch;
  }

  std::optional<Mismatch> run_group(const std::vector<Contender*>& group, const Stimulus& stimulus) {
    if (group.size() < 2) return std::nullopt;
    double lane_cycles = 0;
    for (const Contender* contender : group)
      lane_cycles +=
          static_cast<double>(contender->sample.lanes()) * static_cast<double>(contender->sample.cycles);
    std::optional<Mismatch> mismatch =
        compare(group, model_.results(), stimulus, monitor_.begin_run("check", lane_cycles));
    monitor_.end_run();
    return mismatch;
  }

  const Model& model_;
  const Stimulus& stimulus_;
  Monitor& monitor_;
};

}  // namespace

CheckResult check(const Design& design, const Setup& setup, const CheckOptions& options, Monitor& monitor) {
  const Model model(design, setup.model);
  Stimulus stimulus = build_stimulus(setup.stimulus, model.stimulus_target());
  if (options.last_rows_only) {
    stimulus = recorded_from(stimulus, stimulus.cycles() - 1);
    stimulus.last_rows = LastRows::Stopped;
  }
  if (model.results().empty())
    throw nothing_compared("the design has no outputs", "name signals with --watch");

  CheckResult result{.contenders = enlist(model, stimulus, setup, options)};
  result.mismatch = Checker(model, stimulus, monitor).run(result.contenders);
  result.effort = {result.contenders[0].kind, stimulus.lanes, stimulus.cycles(), result.contenders[0].stats};
  for (const Contender& contender : result.contenders)
    if (contender.dropped) monitor.note(skip_note(contender.kind, *contender.dropped));

  if (!result.mismatch) {
    if (std::ranges::none_of(result.contenders, &Contender::known_bits))
      throw nothing_compared("no recorded bit was known on two back ends",
                             "reset the design, or record earlier cycles");
  } else if (!design.has_four_states() &&
             std::ranges::any_of(result.mismatch->values, is_reference, &Mismatch::Value::backend)) {
    result.explanations = undefined_reads(model, setup, stimulus, *result.mismatch);
  }
  return result;
}

}  // namespace verilane
