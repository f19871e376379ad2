#include "workflows/check/undefined_reads.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/results/row_visitor.h"
#include "sim/stimulus/record_window.h"

namespace verilane {
namespace {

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
    visit_rows(model.with_graph(starting_at_ones(graph, count), model.has_stop()), setup,
               recorded_from(lane, mismatch.cycle),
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

}  // namespace

std::vector<Diagnostic> undefined_reads(const Model& model, const Setup& setup, const Stimulus& stimulus,
                                        const Mismatch& mismatch) {
  const Stimulus lane = restrict_stimulus(stimulus, mismatch.lane, 1, mismatch.cycle + 1);
  std::vector<Diagnostic> notes = out_of_range(model, setup, lane);
  if (const std::optional<Diagnostic> note = uninitialised(model, setup, lane, mismatch))
    notes.push_back(*note);
  return notes;
}

}  // namespace verilane
