#include "codegen/passes/batch/live_state.h"

#include <algorithm>

namespace verilane::batch {
namespace {

/// A shape that covers the cycles of every kernel.
KernelShape general_shape(const Graph& graph, const RunShape& run) {
  KernelShape shape = KernelShape::general(graph);
  for (size_t i = 0; i < shape.inputs.size(); ++i) {
    const InputShape& first = run.kernels[0].inputs[i];
    const auto agrees = [&](const KernelShape& kernel) {
      return kernel.inputs[i].kind == InputShape::Kind::Constant && kernel.inputs[i].value == first.value;
    };
    if (std::ranges::all_of(run.kernels, agrees)) shape.inputs[i] = first;
  }
  return shape;
}

/// State planes are the first gates after the constant.
uint32_t gate_of_plane(size_t plane) { return plane + 1; }

/// Ternary simulation to a fixed point. All state is taken to keep its first value until logic shows that it
/// may not, so each gate changes at most once, from that value to "varies".
class Constants {
 public:
  /// `start` has each plane's first value, or nothing if lanes differ in it.
  Constants(const Circuit& circuit, const std::vector<std::optional<bool>>& start)
      : gates_(circuit.gates), values_(gates_.size()), readers_(gates_.size()) {
    values_[0] = false;
    for (size_t plane = 0; plane < start.size(); ++plane) values_[gate_of_plane(plane)] = start[plane];
    for (uint32_t i = 0; i < gates_.size(); ++i) {
      if (!gates_[i].is_logic()) continue;
      values_[i] = evaluate(gates_[i]);
      for (const Wire operand : {gates_[i].a, gates_[i].b})
        if (values_[i] && values_[operand.gate()]) readers_[operand.gate()].push_back(i);
    }
    std::vector<uint32_t> pending;
    for (size_t plane = 0; plane < start.size(); ++plane) {
      readers_[circuit.next[plane].gate()].push_back(gate_of_plane(plane));
      pending.push_back(gate_of_plane(plane));
    }
    while (!pending.empty()) {
      const uint32_t i = pending.back();
      pending.pop_back();
      if (!values_[i] ||
          values_[i] == (gates_[i].is_logic() ? evaluate(gates_[i]) : value(circuit.next[gates_[i].a.code])))
        continue;
      values_[i].reset();
      pending.insert(pending.end(), readers_[i].begin(), readers_[i].end());
    }
  }

  [[nodiscard]] bool varies(uint32_t gate) const { return !values_[gate]; }

 private:
  [[nodiscard]] std::optional<bool> value(Wire wire) const {
    const std::optional<bool> plain = values_[wire.gate()];
    return plain ? std::optional(*plain != wire.inverted()) : std::nullopt;
  }

  [[nodiscard]] std::optional<bool> evaluate(const Gate& gate) const {
    const std::optional<bool> a = value(gate.a);
    const std::optional<bool> b = value(gate.b);
    if (gate.kind == Gate::Kind::And && (a == false || b == false)) return false;
    if (!a || !b) return std::nullopt;
    return gate.kind == Gate::Kind::And || *a != *b;
  }

  const Gates& gates_;
  std::vector<std::optional<bool>> values_;
  std::vector<std::vector<uint32_t>> readers_;
};

/// Marks the varying gates that calls with an effect depend on, in any cycle.
std::vector<bool> find_observed(const Circuit& circuit, const Constants& constants) {
  std::vector<const Call<Wire>*> producer(circuit.gates.size());
  Wires pending = {circuit.next[0]};
  const auto need_operands = [&](const Call<Wire>& call) {
    for (const Wires& group : call.operands) pending.insert(pending.end(), group.begin(), group.end());
  };
  for (const Call<Wire>& call : circuit.calls) {
    if (has_effect(call.kind)) need_operands(call);
    for (const Wire result : call.results) producer[result.gate()] = &call;
  }
  std::vector<bool> observed(circuit.gates.size());
  while (!pending.empty()) {
    const uint32_t i = pending.back().gate();
    pending.pop_back();
    if (observed[i] || !constants.varies(i)) continue;
    observed[i] = true;
    const Gate& gate = circuit.gates[i];
    if (gate.is_logic()) {
      pending.insert(pending.end(), {gate.a, gate.b});
    } else if (producer[i] != nullptr) {
      need_operands(*producer[i]);
    } else {
      pending.push_back(circuit.next[gate.a.code]);
    }
  }
  return observed;
}

}  // namespace

StatePlanes find_live_state(const Graph& graph, const RunShape& run, const Target& target) {
  const StatePlanes all = StatePlanes::all_of(graph);
  const Circuit circuit = slice_circuit(graph, run, general_shape(graph, run), all, target);
  std::vector<std::optional<bool>> start = {std::nullopt};
  for (const auto& [index, bit] : all.bits) {
    const Register& reg = graph.registers[index];
    start.push_back(run.random_start && reg.undefined.bit(bit) ? std::nullopt
                                                               : std::optional(reg.initial.bit(bit)));
  }
  const std::vector<bool> observed = find_observed(circuit, Constants(circuit, start));
  StatePlanes live;
  for (size_t i = 0; i < all.bits.size(); ++i)
    if (observed[gate_of_plane(i + 1)]) live.bits.push_back(all.bits[i]);
  return live;
}

}  // namespace verilane::batch
