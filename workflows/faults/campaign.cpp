// A lane is compared with the golden run for as long as that lasted, and its registers in the last of those
// cycles. Then its memories are read out, a word a cycle. A lane that has not met `--until` by then runs on,
// to tell a late end from a hang.
#include "workflows/faults/campaign.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/ir/graph/builder.h"
#include "codegen/passes/word/rewrite.h"
#include "engine/initial_state.h"
#include "sim/results/row_visitor.h"
#include "sim/stimulus/stimulus.h"

namespace verilane {

void append_element(ByteBuffer& elements, const Bits& value) {
  const auto bytes = std::as_bytes(value.words()).first(element_bytes(value.width()));
  elements.insert(elements.end(), bytes.begin(), bytes.end());
}

GoldenRun run_golden(const Model& model, const FaultRig& rig, Stimulus stimulus, const Setup& setup,
                     Monitor& monitor) {
  // No site has the number that is all ones, so this folds the faults' logic away.
  const size_t own_inputs = rig.graph.inputs.size() - FaultRig::kChoiceInputs;
  Graph graph =
      rewrite(rig.graph, Simplify::Yes, [&](Simplifier& builder, NodeId old, const std::vector<NodeId>&) {
        const Node& node = rig.graph[old];
        return node.op == Op::Input && node.param >= own_inputs ? builder.constant(Bits::ones(node.width))
                                                                : NodeId::None;
      });
  graph.inputs.resize(own_inputs);
  for (const size_t memory : rig.written_memories) graph.memories[memory].is_dumped = true;
  graph.outputs.emplace_back(Signal(graph.outputs[FaultRig::Until])).effect = Effect::Stop;
  const Model golden = model.with_graph(sweep(graph));

  GoldenRun run;
  run.changed = run.state = Bits(graph.outputs[FaultRig::State].width);
  for (uint32_t bit = 0; const Register& reg : rig.graph.registers) {
    if (bit + reg.width > run.state.width()) break;
    run.state.insert(bit, initial_register(reg, stimulus, stimulus.first_lane));
    bit += reg.width;
  }
  ByteBuffer observed;
  ByteBuffer alarms;
  const auto each_row = [&](const Row& row) {
    ++run.cycles;
    append_element(observed, row.value(FaultRig::Observed));
    append_element(alarms, row.value(FaultRig::Alarms));
    run.met_until = row.word(FaultRig::Until) != 0;
    const Bits before = std::exchange(run.state, row.value(FaultRig::State));
    run.changed = run.changed | (before ^ run.state);
  };
  class GoldenSink final : public RowVisitor {
   public:
    using RowVisitor::RowVisitor;
    void dump(uint64_t /*lane*/, const Memory& memory, std::span<const std::byte> elements) override {
      Bits& contents = memories.emplace_back(memory.initial);
      for (size_t word = 0; word < memory.depth; ++word)
        contents.insert(word * memory.width, element_value(elements.data(), word, memory.width));
    }
    std::vector<Bits> memories;
  } sink(golden.results(), each_row);
  stimulus = recorded_from(std::move(stimulus), 0);
  EngineOptions options = setup.engine;
  options.form = KernelForm::Auto;  // What suits the many lanes need not suit this one.
  run.stats =
      simulate(choose_backend(golden, stimulus, options).kind, golden, stimulus, options, sink, monitor)
          .stats;

  run.observed =
      make_array_column(graph.outputs[FaultRig::Observed].width, 1, run.cycles, std::move(observed));
  run.alarms = make_array_column(graph.outputs[FaultRig::Alarms].width, 1, run.cycles, std::move(alarms));
  run.memories = std::move(sink.memories);
  return run;
}

bool GoldenRun::never_activates(const BitFault& stuck, const FaultRig& rig) const {
  const std::optional<uint32_t> first = rig.state_bits[stuck.site];
  return first && !changed.bit(*first + stuck.bit) && state.bit(*first + stuck.bit) == (stuck.setting != 0);
}

namespace {

// The bits of a lane's row.
constexpr uint64_t kDetected = 1;
constexpr uint64_t kFinished = 2;
constexpr uint64_t kCorrupted = 4;
constexpr uint64_t kLatent = 8;
constexpr uint64_t kGaveUp = 16;

/// One lane's values, given to every lane.
class SharedLane final : public Column {
 public:
  SharedLane(Segment segment, size_t input, uint32_t width, uint64_t lane)
      : segment_(std::move(segment)), input_(input), width_(width), lane_(lane) {}

  [[nodiscard]] bool per_lane() const override { return false; }
  const std::byte* read(uint64_t /*lane*/, uint64_t first_row, size_t count,
                        ByteBuffer& buffer) const override {
    return read_drive(segment_, input_, width_, lane_, first_row, count, buffer);
  }

 private:
  Segment segment_;
  size_t input_;
  uint32_t width_;
  uint64_t lane_;
};

/// Makes what differs by lane, in the stimulus and in the starting state, that of its one lane.
void share_lane(Stimulus& stimulus, Graph& graph) {
  const uint64_t lane = std::exchange(stimulus.first_lane, 0);
  for (Segment& segment : stimulus.segments) {
    const Segment original = segment;
    for (size_t i = 0; i < segment.drives.size(); ++i)
      if (!std::holds_alternative<Held>(segment.drives[i]))
        segment.drives[i] = Rows{std::make_shared<SharedLane>(original, i, graph.inputs[i].width, lane)};
  }
  for (MemoryLoad& load : stimulus.loads)
    if (load.images.size() > 1) load = {load.memory, {load.images[lane]}, {load.file_names[lane]}};
  if (!stimulus.init_seed) return;
  const StateValues start = initial_state(graph, stimulus, lane);
  for (size_t i = 0; i < graph.registers.size(); ++i) graph.registers[i].initial = start.registers[i];
  for (size_t i = 0; i < graph.memories.size(); ++i) graph.memories[i].initial = start.memories[i];
  stimulus.init_seed.reset();
}

/// Inputs that differ by lane are costly to feed, so the fault is given in cycle 0 alone, and registers keep
/// it.
Graph keeping_choice(Graph graph) {
  const size_t first_input = graph.inputs.size() - FaultRig::kChoiceInputs;
  const size_t first_register = graph.registers.size();
  Builder builder(graph);
  for (size_t i = first_input; i < graph.inputs.size(); ++i) {
    const uint32_t width = graph.inputs[i].width;
    graph.registers.push_back({graph.inputs[i].name, width, 1, Bits(width), Bits(width), builder.input(i)});
  }
  return rewrite(graph, Simplify::No, [&](Simplifier& rebuilt, NodeId old, const std::vector<NodeId>&) {
    const Node& node = graph[old];
    if (node.op != Op::Input || node.param < first_input) return NodeId::None;
    return rebuilt.binary(Op::Or, rebuilt.input(node.param),
                          rebuilt.state(first_register + node.param - first_input));
  });
}

template <class Value>
ColumnPtr tabulate(uint32_t width, uint64_t lanes, uint64_t rows, Value value) {
  ByteBuffer elements;
  for (uint64_t i = 0; i < lanes * rows; ++i) append_element(elements, value(i));
  return make_array_column(width, lanes, rows, std::move(elements));
}

class CampaignBuilder {
 public:
  CampaignBuilder(Campaign& campaign, const FaultRig& rig, const GoldenRun& golden)
      : graph_(campaign.graph),
        stimulus_(campaign.stimulus),
        rig_(rig),
        golden_(golden),
        builder_(graph_),
        active_end_(stimulus_.cycles()),
        scan_end_(golden.cycles) {
    for (const size_t memory : rig.written_memories)
      scan_end_ = std::max(scan_end_, golden.cycles + graph_.memories[memory].depth);
    if (scan_end_ > active_end_) {
      Segment& rest = stimulus_.segments.emplace_back(Segment{active_end_, scan_end_ - active_end_});
      for (size_t i = 0; i + FaultRig::kChoiceInputs < graph_.inputs.size(); ++i)
        rest.drives.emplace_back(Held{Bits(graph_.inputs[i].width)});
    }
    for (const uint64_t cycle : {uint64_t{1}, golden.cycles - 1, golden.cycles, scan_end_})
      split_at(stimulus_, cycle);
    for (Segment& segment : stimulus_.segments) segment.recorded = false;
  }

  void choose_faults(std::span<const std::optional<BitFault>> faults) {
    stimulus_.lanes = faults.size();
    for (size_t part = 0; part < FaultRig::kChoiceInputs; ++part) {
      const uint32_t width = graph_.inputs[graph_.inputs.size() - FaultRig::kChoiceInputs + part].width;
      const ColumnPtr column = tabulate(width, faults.size(), 1, [&](size_t lane) {
        return faults[lane] ? Bits(width, rig_.choice_of(*faults[lane]).at(part)) : Bits::ones(width);
      });
      for (Segment& segment : stimulus_.segments) segment.drives.emplace_back(Held{Bits(width)});
      stimulus_.segments[0].drives.back() = Rows{column};
    }
  }

  void classify(bool has_alarms, std::optional<uint64_t> patience) {
    const uint64_t end = golden_.cycles;
    const NodeId active = during(0, active_end_, Bits(1, 1));
    const NodeId comparing = during(0, end, Bits(1, 1));
    const NodeId last = during(end - 1, end, Bits(1, 1));
    const NodeId until = golden_.met_until ? output(FaultRig::Until) : last;
    const NodeId strays =
        either(both(comparing, differs(output(FaultRig::Observed), during(0, end, golden_.observed))),
               differs(until, last));
    const NodeId new_alarms = both(output(FaultRig::Alarms), builder_.invert(during(0, end, golden_.alarms)));
    const NodeId remains = either(
        both(last, differs(output(FaultRig::State), during(end - 1, end, golden_.state))), memories_differ());

    const size_t design_registers = graph_.registers.size();
    const NodeId finished = remember("$finished", both(active, until));
    const NodeId live = both(active, builder_.invert(builder_.state(design_registers)));
    const NodeId corrupted = remember("$corrupted", both(live, strays));
    const NodeId detected = both(live, builder_.unary(Op::ReduceOr, new_alarms));
    const NodeId latent = remember("$latent", remains);
    // Once a lane is corrupted, only an alarm or a hang can still change its outcome.
    const bool waits = has_alarms || golden_.met_until;
    const NodeId settled = waits ? finished : builder_.constant(1, 1);
    const NodeId scanned = during(scan_end_, UINT64_MAX, Bits(1, 1));
    const NodeId stop = either(detected, either(both(corrupted, settled), both(finished, scanned)));
    const NodeId ends = golden_.met_until ? finished : builder_.constant(1, 1);
    const auto is_last = [&](uint64_t cycle) { return Bits(1, cycle + 1 == patience && cycle + 1 < end); };
    const NodeId tires = patience ? during(0, end, tabulate(1, 1, end, is_last)) : builder_.constant(1, 0);
    const NodeId gives_up = both(tires, builder_.invert(stop));
    graph_.outputs = {{"$outcome", 5, false, builder_.concat({detected, ends, corrupted, latent, gives_up})},
                      {"$stop", 1, false, either(stop, tires), Effect::Stop}};
    freeze(design_registers, active, live);
  }

 private:
  [[nodiscard]] NodeId output(size_t index) const { return graph_.outputs[index].value; }
  NodeId both(NodeId a, NodeId b) { return builder_.binary(Op::And, a, b); }
  NodeId either(NodeId a, NodeId b) { return builder_.binary(Op::Or, a, b); }
  NodeId differs(NodeId a, NodeId b) { return builder_.invert(builder_.binary(Op::Eq, a, b)); }

  /// A new input, which is 0 outside those cycles. They begin and end with segments.
  NodeId add_input(uint64_t first, uint64_t end, uint32_t width,
                   const std::function<Drive(uint64_t offset)>& drive) {
    graph_.inputs.push_back({"$golden" + std::to_string(graph_.inputs.size()), width});
    for (Segment& segment : stimulus_.segments) {
      const bool inside = segment.first_cycle >= first && segment.first_cycle < end;
      segment.drives.push_back(inside ? drive(segment.first_cycle - first) : Held{Bits(width)});
    }
    return builder_.input(graph_.inputs.size() - 1);
  }
  NodeId during(uint64_t first, uint64_t end, const Bits& value) {
    return add_input(first, end, value.width(), [&](uint64_t) { return Held{value}; });
  }
  NodeId during(uint64_t first, uint64_t end, const ColumnPtr& column) {
    return add_input(first, end, column->width(), [&](uint64_t offset) { return Rows{column, offset}; });
  }

  /// Whether the event has happened in this cycle or before.
  NodeId remember(std::string name, NodeId event) {
    graph_.registers.push_back({std::move(name), 1, 1, Bits(1), Bits(1)});
    return graph_.registers.back().next = either(builder_.state(graph_.registers.size() - 1), event);
  }

  NodeId memories_differ() {
    NodeId any = builder_.constant(1, 0);
    const uint64_t first = golden_.cycles;
    const uint64_t rows = scan_end_ - first;
    if (rows == 0) return any;
    const uint32_t bits = std::bit_width(rows);
    const NodeId address =
        during(first, scan_end_, tabulate(bits, 1, rows, [&](uint64_t i) { return Bits(bits, i); }));
    for (size_t k = 0; k < golden_.memories.size(); ++k) {
      const size_t memory = rig_.written_memories[k];
      const uint32_t width = graph_.memories[memory].width;
      const ColumnPtr words =
          tabulate(width, 1, rows, [&](uint64_t i) { return golden_.memories[k].extract(i * width, width); });
      any = either(any, differs(builder_.mem_read(memory, address), during(first, scan_end_, words)));
    }
    return both(during(first, scan_end_, Bits(1, 1)), any);
  }

  /// A lane that has ended leaves its memories alone. Holding the registers too lets a kernel for the last
  /// cycles drop the design's logic.
  void freeze(size_t registers, NodeId active, NodeId live) {
    for (size_t i = 0; i < registers && scan_end_ > active_end_; ++i)
      graph_.registers[i].next = builder_.mux(active, graph_.registers[i].next, builder_.state(i));
    for (Memory& memory : graph_.memories)
      for (WritePort& port : memory.writes)
        port.mask = builder_.mux(live, port.mask, builder_.constant(memory.width, 0));
  }

  Graph& graph_;
  Stimulus& stimulus_;
  const FaultRig& rig_;
  const GoldenRun& golden_;
  Builder builder_;
  uint64_t active_end_;  ///< The user's count of cycles.
  uint64_t scan_end_;
};

}  // namespace

Campaign::Campaign(const FaultRig& rig, const GoldenRun& golden, const Stimulus& golden_stimulus,
                   std::span<const std::optional<BitFault>> faults, bool has_alarms,
                   std::optional<uint64_t> patience)
    : graph(keeping_choice(rig.graph)), stimulus(golden_stimulus) {
  share_lane(stimulus, graph);
  CampaignBuilder builder(*this, rig, golden);
  builder.choose_faults(faults);
  builder.classify(has_alarms, patience);
  stimulus.last_rows = LastRows::All;
  graph = PassLog().run("classify-faults", [&] { return sweep(graph); });
}

std::optional<FaultOutcome> Campaign::outcome_of(uint64_t row) {
  if ((row & kGaveUp) != 0) return std::nullopt;
  if ((row & kDetected) != 0) return FaultOutcome::Detected;
  if ((row & kFinished) == 0) return FaultOutcome::Hung;
  if ((row & kCorrupted) != 0) return FaultOutcome::Corrupted;
  return (row & kLatent) != 0 ? FaultOutcome::Latent : FaultOutcome::Masked;
}

}  // namespace verilane
