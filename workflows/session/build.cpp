#include "workflows/session/build.h"

#include <fmt/core.h>
#include <unistd.h>

#include <map>
#include <set>
#include <utility>

#include "codegen/passes/word/lower_clocks.h"
#include "codegen/passes/word/rewrite.h"
#include "codegen/pipeline.h"
#include "engine/costs.h"
#include "engine/stepper.h"
#include "engine/tuning.h"
#include "workflows/model/signals.h"

namespace verilane {
namespace {

/// Leaves the settled probes as the nets, and the others as the outputs.
void attach_probes(Graph& netlist, std::span<const Probe> probes) {
  std::map<std::string_view, const Signal*> named;
  for (const auto* signals : {&netlist.inputs, &netlist.outputs, &netlist.nets})
    for (const Signal& signal : *signals) named.emplace(signal.name, &signal);
  Builder builder(netlist);
  std::vector<Signal> outputs;
  std::vector<Signal> nets;
  for (const auto& [kind, text] : probes) {
    const NodeId value = kind == Probe::Kind::Condition
                             ? condition_node(builder, parse_condition(netlist, text, "until"))
                             : signal_node(builder, *named.at(text));
    (kind == Probe::Kind::Settled ? nets : outputs).push_back({text, builder.width(value), false, value});
  }
  netlist.outputs = std::move(outputs);
  netlist.nets = std::move(nets);
}

void remember_broken(Graph& graph, std::span<const Ending> checks) {
  Builder builder(graph);
  std::vector<NodeId> bits;
  for (const Ending& check : checks) {
    NodeId& fires = bits.emplace_back(builder.constant(1, 0));
    for (const size_t statement : check.statements)
      fires = builder.binary(Op::Or, fires, graph.statements[statement].fires);
  }
  const auto width = static_cast<uint32_t>(bits.size());
  graph.registers.push_back({std::string(kBrokenRegister), width, 1, Bits(width), Bits(width)});
  const NodeId next = builder.binary(Op::Or, builder.state(graph.registers.size() - 1), builder.concat(bits));
  graph.registers.back().next = next;
}

/// State is followed through the passes by name.
void make_names_unique(Graph& graph) {
  std::set<std::string> taken;
  for (Memory& memory : graph.memories)
    while (!taken.insert(memory.name).second) memory.name += '\'';
  for (Register& reg : graph.registers)
    while (!taken.insert(reg.name).second) reg.name += '\'';
}

}  // namespace

Graph lower_with_probes(Graph netlist, const Clocking& clocking, std::span<const Probe> probes,
                        std::span<const Ending> checks) {
  attach_probes(netlist, probes);
  return PassLog().run("lower-clocks", [&] {
    Graph graph = lower_clocks(netlist, clocking, KeepNets::Yes);
    const std::vector<Signal> sampled = std::exchange(graph.outputs, {});
    const std::vector<Signal> settled = std::exchange(graph.nets, {});
    std::array next = {sampled.begin(), settled.begin()};
    for (const Probe& probe : probes)
      graph.outputs.push_back(*next.at(probe.kind == Probe::Kind::Settled ? 1 : 0)++);
    if (!checks.empty()) remember_broken(graph, checks);
    graph.statements.clear();
    make_names_unique(graph);
    return rewrite(graph, Simplify::No);
  });
}

namespace {

/// Unlike a run's, all of a session's lanes exist at once. Batch kernels share memories until they are
/// written.
void require_room(const Graph& graph, uint64_t lanes, KernelForm form) {
  double bits = 1;
  for (const Register& reg : graph.registers) bits += form != KernelForm::Array ? reg.width : 64 + reg.width;
  for (const Memory& memory : graph.memories)
    bits += form != KernelForm::Array ? 0 : static_cast<double>(round_up(memory.width, 64) * memory.depth);
  const double gibibytes = bits / 8 * static_cast<double>(lanes) / (1 << 30);
  if (gibibytes > static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / (1 << 30))
    throw input_error(
        "too-many-lanes", "",
        fmt::format("the state of {} lanes takes {:.0f} GiB, which is more than this machine has", lanes,
                    gibibytes),
        "use fewer at a time; verilane run takes lanes in waves");
}

double cycles_to_repay_words(const Graph& graph, const Target& target, JobSize size) {
  constexpr double kSecondsToBuild = 0.02;
  constexpr double kSecondsToMoveBit = 1e-9;
  double bits = 0;
  for (const Register& reg : graph.registers) bits += reg.width;
  for (const Memory& memory : graph.memories) bits += static_cast<double>(memory.initial.width());
  size.cycles = 1 << 20;
  const double saved = estimate(graph, KernelForm::Planes, target, size).run_seconds -
                       estimate(graph, KernelForm::Words, target, size).run_seconds;
  const double cost = kSecondsToBuild + kSecondsToMoveBit * bits * static_cast<double>(size.lanes);
  return saved > 0 && std::isfinite(saved) ? cost / saved * static_cast<double>(size.cycles) : HUGE_VAL;
}

}  // namespace

Build::Build(const Graph& netlist, const Clocking& clocking, const Needs& needs, const Stimulus& start,
             BackendKind backend, const EngineOptions& options) {
  const Graph lowered = lower_with_probes(netlist, clocking, needs.probes, find_checks(netlist));
  const Graph source = add_input_registers(lowered);
  first_input_variable_ = lowered.registers.size();
  inputs_clock_registers_ = std::ranges::any_of(
      lowered.registers, [](const Register& reg) { return reg.name.starts_with("$level"); });

  if (const std::optional<Isa> isa = isa_of(backend)) {
    PassLog log;
    KernelForm form = options.form;
    const Target target = Target::of(*isa);
    if (form <= KernelForm::Array)
      graph_ = to_array_graph(lowered, needs.written_roms, log, Unobserved::Keep);
    if (form == KernelForm::Auto) {
      const JobSize size = JobSize::endless(start.lanes, 1);
      form = best_of(std::array{estimate(graph_, KernelForm::Array, target, size),
                                estimate(lowered, KernelForm::Planes, target, size)})
                 .form;
    }
    if (form == KernelForm::Batch) form = KernelForm::Planes;
    if (form != KernelForm::Array)
      graph_ = to_batch_graph(lowered, needs.written_roms, log, Unobserved::Keep);
    // A word kernel transposes all state in each call, and on a GPU the host reaches its small frames slowly.
    if (form == KernelForm::Planes && options.form != KernelForm::Planes && *isa != Isa::Cuda) {
      words_pay_from_ = cycles_to_repay_words(graph_, target, {start.lanes, 1, options.threads});
      if (needs.takes_words && std::isfinite(words_pay_from_)) form = KernelForm::Words;
    }
    graph_ = add_input_registers(std::move(graph_));
    require_room(source, start.lanes, form);

    stepper_ = std::make_unique<Stepper>(
        graph_, form, start, make_processor(isa, with_tuning(options, {netlist, *isa, form})), options.cache);
    long_run_ = form == KernelForm::Array
                    ? options.specialise_from
                    : std::max<uint64_t>(16 * options.specialise_from / ceil_div(start.lanes, 512), 64);
  } else {
    graph_ = source;
    require_room(source, start.lanes, KernelForm::Array);
    stepper_ = std::make_unique<Stepper>(graph_, KernelForm::Array, start, make_processor(isa, options),
                                         options.cache);
  }
  state_.emplace(source, graph_, needs.written_roms, *stepper_, start.lanes);
}

}  // namespace verilane
