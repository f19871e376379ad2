#include "codegen/ir/kernel/gates.h"

#include <map>

#include "support/diagnostic.h"

namespace verilane {

namespace {

void check_room_for_gate(size_t gates) {
  constexpr size_t kMaxGates = size_t{1} << 22;
  if (gates >= kMaxGates)
    throw input_error("too-large", "",
                      "a kernel would have more than " + std::to_string(kMaxGates) + " gates",
                      "use --kernels array, or --backend interp");
}

}  // namespace

Wire Gates::input() {
  check_room_for_gate(size());
  gates_.push_back({Gate::Kind::Input, {input_count_++}});
  return {static_cast<uint32_t>(gates_.size() - 1) * 2};
}

Wire Gates::add(Gate::Kind kind, Wire a, Wire b) {
  check_room_for_gate(size());
  // The operands are in order, so the opposite order is free to mean Xor.
  const uint64_t key =
      kind == Gate::Kind::And ? uint64_t{a.code} << 32 | b.code : uint64_t{b.code} << 32 | a.code;
  const auto [entry, is_new] = known_.emplace(key, gates_.size());
  if (is_new) gates_.push_back({kind, a, b, location_});
  return {entry->second * 2};
}

Wire Gates::both(Wire a, Wire b) {
  if (b < a) std::swap(a, b);
  if (a == kLow || a == ~b) return kLow;
  if (a == kHigh || a == b) return b;
  if (const Gate inner = gates_[b.gate()]; inner.kind == Gate::Kind::And) {
    if (inner.a == ~a || inner.b == ~a) return b.inverted() ? a : kLow;
    if (inner.a == a) return b.inverted() ? both(a, ~inner.b) : b;
    if (inner.b == a) return b.inverted() ? both(a, ~inner.a) : b;
  }
  return add(Gate::Kind::And, a, b);
}

Wire Gates::differ(Wire a, Wire b) {
  const bool inverted = a.inverted() != b.inverted();
  a = a.invert_if(a.inverted());
  b = b.invert_if(b.inverted());
  if (b < a) std::swap(a, b);
  if (a == b) return kLow.invert_if(inverted);
  if (a == kLow) return b.invert_if(inverted);
  if (const Gate& inner = gates_[b.gate()]; inner.kind == Gate::Kind::Xor && (inner.a == a || inner.b == a))
    return (inner.a == a ? inner.b : inner.a).invert_if(inverted);
  return add(Gate::Kind::Xor, a, b).invert_if(inverted);
}

Wire Gates::choose(Wire select, Wire if_one, Wire if_zero) {
  if (if_one == if_zero) return if_one;
  if (if_one == ~if_zero) return differ(select, if_zero);
  // One polarity only, so that a multiplexer and its inverse are shared.
  if (if_zero.inverted()) return ~choose(select, ~if_one, ~if_zero);
  const Wire taken = both(select, if_one);
  return either(taken, both(~select, if_zero));
}

Wire Gates::full_add(Wire a, Wire b, Wire& sum) {
  const Wire half = differ(a, b);
  const Wire generated = both(a, b);
  const Wire carry = either(generated, both(half, sum));
  sum = differ(half, sum);
  return carry;
}

bool Gates::never(Wire wire) const {
  constexpr size_t kMostInputs = 16;
  std::map<uint32_t, uint64_t> cone;
  std::vector<uint32_t> inputs;
  for (std::vector<uint32_t> pending = {wire.gate()}; !pending.empty();) {
    const uint32_t gate = pending.back();
    pending.pop_back();
    if (!cone.emplace(gate, 0).second) continue;
    if (gates_[gate].kind == Gate::Kind::Input) inputs.push_back(gate);
    if (gates_[gate].is_logic())
      pending.insert(pending.end(), {gates_[gate].a.gate(), gates_[gate].b.gate()});
  }
  if (inputs.size() > kMostInputs) return false;

  const auto value = [&](Wire w) { return w.inverted() ? ~cone[w.gate()] : cone[w.gate()]; };
  for (uint64_t first = 0; first < uint64_t{1} << inputs.size(); first += 64) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      uint64_t word = 0;
      for (uint64_t lane = 0; lane < 64; ++lane) word |= ((first + lane) >> i & 1) << lane;
      cone[inputs[i]] = word;
    }
    for (auto& [index, word] : cone) {
      const Gate& gate = gates_[index];
      if (gate.is_logic())
        word = gate.kind == Gate::Kind::And ? value(gate.a) & value(gate.b) : value(gate.a) ^ value(gate.b);
    }
    if (value(wire) != 0) return false;
  }
  return true;
}

uint64_t apply_table(uint8_t table, uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if ((table >> row & 1) != 0)
      result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  return result;
}

std::vector<bool> LutNetwork::inputs_read() const {
  std::vector<bool> read(inputs + luts.size());
  for (const Lut& lut : luts)
    for (size_t i = 0; i < lut.size; ++i) read[lut.operands[i]] = true;
  for (const uint32_t output : outputs) read[output] = true;
  read.resize(inputs);
  return read;
}

std::vector<uint64_t> LutNetwork::simulate(std::vector<uint64_t> input_values) const {
  std::vector<uint64_t> values = std::move(input_values);
  for (const Lut& lut : luts) {
    const auto operand = [&](size_t i) { return i < lut.size ? values[lut.operands[i]] : 0; };
    values.push_back(apply_table(lut.table, operand(0), operand(1), operand(2)));
  }
  std::vector<uint64_t> results;
  results.reserve(outputs.size());
  for (const uint32_t output : outputs) results.push_back(values[output]);
  return results;
}

}  // namespace verilane
