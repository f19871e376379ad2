#include "workflows/equiv/equiv.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/passes/instrument/miter.h"
#include "codegen/passes/word/rewrite.h"
#include "sim/results/row_visitor.h"
#include "sim/stimulus/build_stimulus.h"
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/value_text.h"
#include "support/text.h"

namespace verilane {
namespace {

/// The second design's ports in the order of the first's.
std::vector<Signal> pair_ports(const std::vector<Signal>& first, const std::vector<Signal>& second,
                               std::string_view kind, const std::string& help) {
  const auto twin_of = [&](const Signal& port, const std::vector<Signal>& others, std::string_view owner) {
    const auto twin = std::ranges::find(others, port.name, &Signal::name);
    if (twin == others.end())
      throw input_error("port-mismatch", "",
                        fmt::format("only the {} design has the {} '{}'", owner, kind, port.name), help);
    if (twin->width != port.width)
      throw input_error("port-mismatch", "",
                        fmt::format("the {} '{}' has {} bits in the {} design and {} in the other", kind,
                                    port.name, port.own_width(), owner, twin->own_width()),
                        help);
    return *twin;
  };
  std::vector<Signal> paired;
  paired.reserve(first.size());
  for (const Signal& port : first) paired.push_back(twin_of(port, second, "first"));
  for (const Signal& port : second) twin_of(port, first, "second");
  return paired;
}

void drop_ignored(Graph& first, Graph& second, std::span<const std::string> patterns) {
  for (const std::string& pattern : patterns) {
    const auto matches = [&](const Signal& output) { return matches_pattern(pattern, output.name); };
    if (std::ranges::none_of(first.outputs, matches) && std::ranges::none_of(second.outputs, matches))
      throw input_error("unknown-signal", "--ignore", fmt::format("no output matches {}", excerpt(pattern)));
  }
  for (Graph* graph : {&first, &second})
    std::erase_if(graph->outputs, [&](const Signal& output) {
      return std::ranges::any_of(
          patterns, [&](const std::string& pattern) { return matches_pattern(pattern, output.name); });
    });
}

/// A design without a clock may be set against a pipelined one, so the clock can be a port of just one.
ModelOptions clocked_like(const Model& other, const Design& design, ModelOptions options) {
  if (!options.clocks.empty()) return options;
  for (const DrivenClock& clock : other.clocking().clocks)
    if (std::ranges::count(design.netlist().inputs, clock.name, &Signal::name) != 0)
      options.clocks.push_back(clock.name);
  return options;
}

/// Both designs take each image, so they need the same memory.
void load_both(Stimulus& stimulus, const Graph& first, const Graph& second) {
  for (MemoryLoad load : std::vector(stimulus.loads)) {
    const auto shape = [&](const Graph& netlist) {
      const auto memory = std::ranges::find(netlist.memories, load.memory, &Memory::name);
      return memory == netlist.memories.end() ? std::tuple(0U, 0U, int64_t{0})
                                              : std::tuple(memory->width, memory->depth, memory->first_index);
    };
    if (shape(first) != shape(second))
      throw input_error("unknown-memory", "--load",
                        fmt::format("the second design has no memory like '{}'", load.memory));
    load.memory.insert(0, kSecondPrefix);
    stimulus.loads.push_back(std::move(load));
  }
}

/// Comparing takes the place of recording.
Stimulus comparing_from(const Stimulus& stimulus, uint64_t first) {
  Stimulus result = recorded_from(stimulus, first);
  for (Segment& segment : result.segments) {
    segment.drives.emplace_back(Held{Bits(1, segment.recorded ? 1 : 0)});
    segment.recorded = false;
  }
  result.last_rows = LastRows::Stopped;
  return result;
}

bool has_state(const Graph& graph) {
  return !graph.registers.empty() ||
         std::ranges::any_of(graph.memories, [](const Memory& memory) { return !memory.writes.empty(); });
}

bool covers_every_input(const StimulusOptions& options, const Stimulus& stimulus) {
  return options.exhaustive && !options.lane && stimulus.loads.empty() &&
         std::ranges::all_of(stimulus.segments.back().drives,
                             [](const Drive& drive) { return std::holds_alternative<LaneBits>(drive); });
}

/// The search keeps no outputs, which is faster, so the one lane is run again for them.
void fill_in(Counterexample& found, const Model& miter, const Stimulus& stimulus, uint32_t latency,
             const EngineOptions& options) {
  const Stimulus lane = restrict_stimulus(stimulus, found.lane, 1, found.cycle + 1);
  const std::vector<Signal> outputs = miter.results();
  RowVisitor sink(outputs, [&](const Row& row) {
    for (size_t i = 0; i < outputs.size(); ++i)
      (i % 2 == 0 ? found.first : found.second)
          .push_back({outputs[i / 2 * 2].name, value_text(row.value(i), outputs[i])});
  });
  Monitor silent;
  simulate(choose_backend(miter, lane, options).kind, miter, lane, options, sink, silent);
  if (found.first.empty())
    throw internal_error("a difference did not repeat; 'verilane check' may show where");

  const uint64_t cycle = found.cycle - latency;
  const Segment segment = restrict_stimulus(lane, found.lane, 1, cycle + 1).segments.back();
  const std::vector<Signal>& inputs = miter.cycle_graph().inputs;
  ByteBuffer buffer;
  for (size_t i = 0; i + 1 < inputs.size(); ++i) {
    const std::byte* element =
        read_drive(segment, i, inputs[i].width, found.lane, segment.cycles - 1, 1, buffer);
    found.inputs.push_back(
        {inputs[i].name, value_text(element_value(element, 0, inputs[i].width), inputs[i])});
  }
}

}  // namespace

EquivResult compare_designs(const Design& first, const Design& second, const Setup& setup,
                            const EquivOptions& options, Monitor& monitor) {
  const Model second_alone(second, setup.model);
  const Model model(first, clocked_like(second_alone, first, setup.model));
  Graph ours = model.cycle_graph();
  Graph theirs =
      (second_alone.clocking().clocks.empty() ? Model(second, clocked_like(model, second, setup.model))
                                              : second_alone)
          .cycle_graph();
  pair_ports(ours.inputs, theirs.inputs, "input", "wrap one design so that the inputs match");
  drop_ignored(ours, theirs, options.ignored);
  theirs.outputs = pair_ports(ours.outputs, theirs.outputs, "output", "leave it out with --ignore");
  if (ours.outputs.empty())
    throw input_error("nothing-compared", "", "nothing was compared: there are no outputs");

  Stimulus given = own_lanes(setup, build_stimulus(setup.stimulus, model.stimulus_target()));
  if (setup.stimulus.exhaustive && !setup.stimulus.cycles) given.segments.back().cycles += options.latency;
  load_both(given, first.netlist(), second.netlist());
  const uint64_t first_compared = setup.stimulus.record_from.value_or(0) + options.latency;
  if (first_compared >= given.cycles())
    throw input_error("nothing-compared", "--latency", "nothing was compared: the run ends too soon",
                      "raise --cycles");
  const Stimulus stimulus = comparing_from(given, first_compared);

  Graph graph = make_miter(ours, theirs, options.latency);
  const Model miter = model.with_graph(sweep(graph));
  graph.outputs = {graph.outputs.back()};
  const Model search = model.with_graph(sweep(graph));

  EquivResult result{.is_whole = !setup.shard || setup.shard->count == 1};
  RowVisitor sink({}, [&](const Row& row) {
    if (!result.counterexample) result.counterexample = {row.lane, row.cycle};
  });
  result.effort = simulate(settle_backend(setup, search, stimulus, monitor), search, stimulus, setup.engine,
                           sink, monitor, [&] { return result.counterexample.has_value(); });
  // An input that is driven as a clock does not take every value.
  result.conclusive = model.clocking().clocks.empty() && second_alone.clocking().clocks.empty() &&
                      covers_every_input(setup.stimulus, given) && !has_state(search.cycle_graph());
  if (!result.counterexample) {
    result.vectors = stimulus.lanes * (stimulus.cycles() - first_compared);
    return result;
  }
  Counterexample& found = *result.counterexample;
  fill_in(found, miter, stimulus, options.latency, setup.engine);
  // How many later lanes ran too is an accident of their grouping.
  result.effort.lanes = stimulus.lanes;
  result.effort.stats.lane_cycles = (found.lane - stimulus.first_lane) * stimulus.cycles() + found.cycle + 1;
  return result;
}

}  // namespace verilane
