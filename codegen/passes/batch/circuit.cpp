#include "codegen/passes/batch/circuit.h"

#include <algorithm>
#include <bit>
#include <span>

#include "codegen/passes/batch/selects.h"
#include "codegen/passes/gates/slice.h"
#include "codegen/passes/word/rewrite.h"

namespace verilane::batch {
namespace {

/// Finds the lanes in which a memory read can matter. A read has no enable of its own, but its value
/// usually passes only through multiplexers, which ignore it in most cycles.
class ReadEnables {
 public:
  ReadEnables(const Graph& graph, Gates& gates, Slicer& slicer);

  /// Where this is 0, the read may give anything. It depends on no memory read, so all can use it at once.
  Wire of(NodeId read);

 private:
  Wire matters(NodeId id, std::unordered_map<NodeId, Wire>& known);

  const Graph& graph_;
  Gates& gates_;
  Slicer& slicer_;
  std::vector<bool> is_root_;
  std::vector<bool> reads_memory_;
  std::vector<std::vector<NodeId>> readers_;
};

ReadEnables::ReadEnables(const Graph& graph, Gates& gates, Slicer& slicer)
    : graph_(graph),
      gates_(gates),
      slicer_(slicer),
      is_root_(graph.nodes.size()),
      reads_memory_(graph.nodes.size()),
      readers_(graph.nodes.size()) {
  for_each_root(graph, [&](NodeId root) { is_root_[index_of(root)] = true; });
  for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
    reads_memory_[i] = graph.nodes[i].op == Op::MemRead;
    for (const NodeId operand : graph.nodes[i].operands) {
      if (!reads_memory_[index_of(operand)]) continue;
      reads_memory_[i] = true;
      readers_[index_of(operand)].push_back(NodeId{i});
    }
  }
}

Wire ReadEnables::of(NodeId read) {
  std::unordered_map<NodeId, Wire> known;
  return matters(read, known);
}

Wire ReadEnables::matters(NodeId id, std::unordered_map<NodeId, Wire>& known) {
  // Each node followed costs gates in every cycle.
  constexpr size_t kMostNodes = 128;
  if (const auto found = known.find(id); found != known.end()) return found->second;
  if (is_root_[index_of(id)] || known.size() >= kMostNodes) return kHigh;
  known[id] = kHigh;
  Wire any = kLow;
  for (const NodeId reader : readers_[index_of(id)]) {
    const Node& node = graph_[reader];
    Wire seen = matters(reader, known);
    if (node.op == Op::Mux && !reads_memory_[index_of(node.operands[0])] &&
        node.operands[1] != node.operands[2])
      seen = gates_.both(seen, slicer_(node.operands[0])[0].invert_if(node.operands[2] == id));
    any = gates_.either(any, seen);
    if (any == kHigh) break;
  }
  return known[id] = any;
}

using Kind = InputShape::Kind;

Wires part_of(const Wires& wires, size_t first, size_t most) {
  const std::span<const Wire> rest = std::span(wires).subspan(first);
  return {rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(std::min(most, rest.size()))};
}

/// Whether an operation is faster a lane at a time, transposes included, than as rows of adders.
bool faster_as_words(Op op, const Wires& a, const Wires& b, const Target& target) {
  const auto varying = [](const Wires& wires) { return wires.size() - std::ranges::count(wires, kLow); };
  const size_t width = a.size();
  const size_t adders =
      std::min(op == Op::Mul ? varying(a) * varying(b) : width * varying(a), width * width / 2);
  // Words over 64 bits are divided a bit at a time, so they serve only to bound a kernel's size.
  if (op != Op::Mul && width > 64) return adders > 50'000;
  // The adders that cost as much as 32 bits do as words. Measured with AVX2 on Zen 3, where a 32-bit multiply
  // takes 0.68 us as gates and 0.36 as words, and a division 0.86 and 0.90; scaled for the others.
  const size_t multiply = target.logic == Logic::Lut3 ? 450 : 260;
  const size_t divide = multiply * (target.isa == Isa::Avx512 ? 4 : 2);
  return adders > (op == Op::Mul ? multiply : divide) * words32(width);
}

class CircuitBuilder {
 public:
  /// `source` is the graph before its shape was applied, and decides the memories' layout.
  CircuitBuilder(const Graph& source, const RunShape& run, const KernelShape& kernel, const Target& target)
      : graph_(apply_shape(source, kernel)),
        run_(run),
        kernel_(kernel),
        target_(target),
        memories_(source, run.starts_by_lane, target.frame_lanes()),
        shared_offsets_(input_offsets(source, kernel, Kind::Shared)),
        lane_offsets_(input_offsets(source, kernel, Kind::PerLane)) {}

  Circuit run(const StatePlanes& state) {
    running_ = gates_.input();
    for (const Register& reg : graph_.registers) {
      Wires& wires = registers_.emplace_back();
      for (uint32_t bit = 0; bit < reg.width; ++bit) wires.push_back(kLow.invert_if(reg.initial.bit(bit)));
    }
    for (const RegisterBit& plane : state.bits) registers_[plane.reg][plane.bit] = gates_.input();

    circuit_.next.push_back(running_);
    for (const RegisterBit& plane : state.bits)
      circuit_.next.push_back(slicer_(graph_.registers[plane.reg].next)[plane.bit]);
    add_outputs();
    for (uint32_t memory = 0; memory < graph_.memories.size(); ++memory) add_writes(memory);
    std::ranges::stable_partition(circuit_.calls,
                                  [](const Call<Wire>& call) { return !has_effect(call.kind); });
    return std::move(circuit_);
  }

 private:
  std::optional<Wires> boundary(NodeId id) {
    const Node& node = graph_[id];
    switch (node.op) {
      case Op::State: return registers_[node.param];
      case Op::Input: return input(node);
      case Op::MemRead: return read(id);
      case Op::Mux: return selects_.slice(id);
      case Op::Mul: return arithmetic(node, CallKind::Multiply);
      case Op::Div: return arithmetic(node, CallKind::Divide);
      case Op::Rem: return arithmetic(node, CallKind::Remainder);
      default: return std::nullopt;
    }
  }

  /// Appends the call's results to `wires`.
  void add_call(Call<Wire> call, uint32_t results, Wires& wires) {
    for (uint32_t i = 0; i < results; ++i) call.results.push_back(gates_.input());
    wires.insert(wires.end(), call.results.begin(), call.results.end());
    circuit_.calls.push_back(std::move(call));
  }

  Wires input(const Node& node) {
    const uint32_t index = node.param % kernel_.inputs.size();
    const InputShape& shape = kernel_.inputs[index];
    // Short calls, so that a GPU's warps can share a wide input.
    const uint32_t step = shape.kind == Kind::Random && target_.isa == Isa::Cuda ? 8 : 32;
    Wires wires;
    for (uint32_t bit = 0; bit < node.width; bit += step) {
      Call<Wire> call{CallKind::Noise, index, bit};
      if (shape.kind == Kind::LaneBits) call = {CallKind::LaneNumber, 0, shape.first_bit + bit};
      if (shape.kind == Kind::Shared) call = {CallKind::SharedInput, shared_offsets_[index] + bit / 32};
      if (shape.kind == Kind::PerLane) call = {CallKind::LaneInput, lane_offsets_[index] + bit / 32};
      add_call(std::move(call), std::min(step, node.width - bit), wires);
    }
    return wires;
  }

  std::optional<Wires> arithmetic(const Node& node, CallKind kind) {
    const Wires& a = slicer_(node.operands[0]);
    const Wires& b = slicer_(node.operands[1]);
    if (!faster_as_words(node.op, a, b, target_)) return std::nullopt;
    Wires wires;
    add_call({kind, 0, 0, {a, b}, {}, node.location}, node.width, wires);
    return wires;
  }

  /// The bits of an address that a memory decodes, and whether it lies inside.
  std::pair<Wires, Wire> decode(const Memory& memory, NodeId address) {
    const Wires& wires = slicer_(address);
    Wire below = kHigh;
    if (wires.size() >= static_cast<size_t>(std::bit_width(memory.depth))) {
      below = kLow;
      for (size_t i = 0; i < wires.size(); ++i)
        below = i < 32 && (memory.depth >> i & 1) != 0 ? gates_.either(below, ~wires[i])
                                                       : gates_.both(below, ~wires[i]);
    }
    return {part_of(wires, 0, std::max<size_t>(std::bit_width(memory.depth - 1), 1)), below};
  }

  Wires read(NodeId id) {
    const Node& node = graph_[id];
    const auto [address, inside] = decode(graph_.memories[node.param], node.operands[0]);
    const Wire enable = gates_.both(gates_.both(running_, inside), enables_.of(id));
    Wires wires;
    for (uint32_t column = memories_.first_column[node.param]; wires.size() < node.width; ++column)
      add_call({CallKind::Read, column, 0, {{enable}, address}, {}, node.location},
               memories_.columns[column].bits, wires);
    return wires;
  }

  void add_writes(uint32_t index) {
    const Memory& memory = graph_.memories[index];
    for (auto port = memory.writes.begin(); port != memory.writes.end();) {
      // Neighbouring ports with one address, such as those of a word's bytes, become one.
      const NodeId address = port->address;
      Wires data(memory.width);
      Wires mask(memory.width);
      for (; port != memory.writes.end() && slicer_(port->address) == slicer_(address); ++port) {
        const Wires& more_data = slicer_(port->data);
        const Wires& more_mask = slicer_(port->mask);
        for (size_t i = 0; i < memory.width; ++i) {
          data[i] = mask[i] == kLow ? more_data[i] : gates_.choose(more_mask[i], more_data[i], data[i]);
          mask[i] = gates_.either(mask[i], more_mask[i]);
        }
      }
      const auto [decoded, inside] = decode(memory, address);
      for (uint32_t bit = 0; bit < memory.width; bit += 32)
        add_write(memories_.first_column[index] + bit / 32, inside, decoded, part_of(data, bit, 32),
                  part_of(mask, bit, 32));
    }
  }

  void add_write(uint32_t column, Wire inside, const Wires& address, const Wires& data, Wires mask) {
    Wires bytes;
    bool by_bytes = true;
    Wire any = kLow;
    for (size_t i = 0; i < mask.size(); ++i) {
      if (i % 8 == 0) bytes.push_back(mask[i]);
      by_bytes &= mask[i] == bytes.back();
      if (i == 0 || mask[i] != mask[i - 1]) any = gates_.either(any, mask[i]);
    }
    if (by_bytes) mask = std::ranges::count(bytes, bytes[0]) == std::ssize(bytes) ? Wires() : bytes;
    const Wire enable = gates_.both(gates_.both(running_, inside), any);
    if (enable == kLow) return;
    circuit_.calls.push_back({CallKind::Write,
                              column,
                              0,
                              {{enable}, address, data, mask},
                              {},
                              graph_.memories[memories_.columns[column].memory].location});
  }

  /// Appends the outputs with that effect, side by side.
  Wires with(Effect effect, Wires wires = {}) {
    for (const Signal& output : graph_.outputs_with(effect))
      std::ranges::copy(slicer_(output.value), std::back_inserter(wires));
    return wires;
  }

  void add_outputs() {
    const Wires traced = with(Effect::Log, with(Effect::None));
    for (uint32_t bit = 0; bit < traced.size(); bit += 32)
      circuit_.calls.push_back({CallKind::Record, bit / 32, 0, {part_of(traced, bit, 32)}});
    const Wires counted = with(Effect::Count);
    for (uint32_t bit = 0; bit < counted.size(); bit += 32) {
      Wires part = part_of(counted, bit, 32);
      part.resize(round_up(part.size(), 4), kLow);
      uint32_t varying = 0;
      for (uint32_t i = 0; i < part.size(); ++i)
        varying |= part[i] == kLow || part[i] == kHigh ? 0 : 1 << i / 4;
      circuit_.calls.push_back({CallKind::Count, varying, bit, {{running_}, part}});
    }
    const Wire stop = graph_.has(Effect::Stop) ? with(Effect::Stop)[0] : kLow;
    circuit_.next[0] = gates_.both(running_, ~stop);
    if (graph_.has(Effect::Stop) || run_.keeps_last_rows)
      circuit_.calls.push_back(
          {CallKind::Finish,
           0,
           0,
           {{running_, stop}, run_.keeps_last_rows ? with(Effect::AtStop, traced) : Wires()}});
  }

  const Graph graph_;
  const RunShape& run_;
  const KernelShape& kernel_;
  const Target& target_;
  const MemoryLayout memories_;
  const std::vector<uint32_t> shared_offsets_;
  const std::vector<uint32_t> lane_offsets_;
  Circuit circuit_;
  Gates& gates_ = circuit_.gates;
  Slicer slicer_{graph_, gates_, [this](NodeId id) { return boundary(id); }};
  SelectTrees selects_{graph_, gates_, slicer_, target_.logic};
  ReadEnables enables_{graph_, gates_, slicer_};
  Wire running_;
  std::vector<Wires> registers_;
};

}  // namespace

Graph apply_shape(Graph graph, const KernelShape& kernel) {
  const size_t count = graph.inputs.size();
  for (const InputShape& input : kernel.inputs)
    graph.inputs.push_back({"", input.kind == Kind::Random ? input.random.raw_width() : 1});
  if (!kernel.has_results)
    std::erase_if(graph.outputs, [](const Signal& output) { return output.effect == Effect::None; });
  return simplify(
      rewrite(graph, Simplify::No, [&](Simplifier& builder, NodeId old, const std::vector<NodeId>&) {
        const Node& node = graph[old];
        if (node.op != Op::Input) return NodeId::None;
        const InputShape& input = kernel.inputs[node.param];
        if (input.kind == Kind::Constant) return builder.constant(input.value);
        return input.kind == Kind::Random ? input.random.apply(builder, builder.input(count + node.param))
                                          : NodeId::None;
      }));
}

Circuit slice_circuit(const Graph& graph, const RunShape& run, const KernelShape& kernel,
                      const StatePlanes& state, const Target& target) {
  return CircuitBuilder(graph, run, kernel, target).run(state);
}

}  // namespace verilane::batch
