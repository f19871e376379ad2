#include "codegen/passes/gates/slice.h"

#include <algorithm>
#include <span>
#include <utility>

#include "support/diagnostic.h"

namespace verilane {
namespace {

using Combine = Wire (Gates::*)(Wire, Wire);

Wires zip(Gates& gates, Combine combine, Wires a, const Wires& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] = (gates.*combine)(a[i], b[i]);
  return a;
}

/// A balanced tree, so that decoders of one word share their halves.
Wire reduce(Gates& gates, Combine combine, std::span<const Wire> wires) {
  if (wires.size() <= 1) return wires.empty() ? kLow : wires[0];
  const Wire low = reduce(gates, combine, wires.first(wires.size() / 2));
  return (gates.*combine)(low, reduce(gates, combine, wires.subspan(wires.size() / 2)));
}

Wires choose(Gates& gates, Wire select, Wires if_one, const Wires& if_zero) {
  for (size_t i = 0; i < if_one.size(); ++i) if_one[i] = gates.choose(select, if_one[i], if_zero[i]);
  return if_one;
}

/// Drops the copies of the sign that extend a value, and says whether its top bit now weighs negatively.
bool drop_sign_extension(Wires& wires) {
  const size_t width = wires.size();
  while (wires.size() > 1 && wires.back() == wires[wires.size() - 2]) wires.pop_back();
  return wires.size() < width && wires.back() != kLow;
}

/// Sums the partial products column by column. A negative one is inverted, and a constant makes up the
/// difference (Baugh and Wooley, 1973), so a signed product costs no more than an unsigned one.
Wires multiply(Gates& gates, Wires a, Wires b) {
  Wires product(a.size());
  const bool a_signed = drop_sign_extension(a);
  const bool b_signed = drop_sign_extension(b);
  const auto for_each_term = [&](size_t column, auto visit) {
    for (size_t i = column < b.size() ? 0 : column - b.size() + 1; i < a.size() && i <= column; ++i) {
      const size_t j = column - i;
      if (a[i] != kLow && b[j] != kLow)
        visit(a[i], b[j], (a_signed && i + 1 == a.size()) != (b_signed && j + 1 == b.size()));
    }
  };
  int64_t correction = 0;  // In units of this column's weight.
  Wires carries;
  for (size_t column = 0; column < product.size(); ++column, correction >>= 1) {
    Wires terms = std::exchange(carries, {});
    for_each_term(column, [&](Wire x, Wire y, bool negative) {
      terms.push_back(gates.both(x, y).invert_if(negative));
      correction -= negative ? 1 : 0;
    });
    if ((correction & 1) != 0) terms.push_back(kHigh);
    product[column] = terms.empty() ? kLow : terms[0];
    for (size_t i = 1; i < terms.size(); i += 2)
      carries.push_back(
          gates.full_add(terms[i], i + 1 < terms.size() ? terms[i + 1] : kLow, product[column]));
  }
  return product;
}

/// Restoring division. The remainder grows a bit a step, which halves the subtractors.
Wires divide(Gates& gates, Op op, const Wires& a, const Wires& b) {
  Wires too_large(b.size() + 1);  // Element i: b >= 2^i.
  for (size_t i = b.size(); i-- > 0;) too_large[i] = gates.either(too_large[i + 1], b[i]);
  Wires quotient(a.size());
  Wires rest;
  for (size_t i = a.size(); i-- > 0;) {
    rest.insert(rest.begin(), a[i]);
    Wire fits = kHigh;
    const Wires difference = add_wires(gates, rest, inverted(b), fits);
    quotient[i] = gates.both(fits, ~too_large[rest.size()]);
    rest = choose(gates, quotient[i], difference, rest);
  }
  return zip(gates, &Gates::both, op == Op::Div ? quotient : rest, Wires(a.size(), too_large[0]));
}

/// How one index bit picks between two values: with a multiplexer, or as `low ^ (bit & difference)`.
enum class Expansion { Shannon, Davio };

/// Shifts by the largest steps first, keeping only the bits that the remaining steps can reach.
Wires shift_down(Gates& gates, Wires a, std::span<const Wire> index, uint64_t stride, size_t width,
                 Expansion expansion) {
  const bool davio = expansion == Expansion::Davio;
  if (davio) a.resize(stride << index.size());
  for (size_t j = 0; j < index.size() && davio; ++j)
    for (size_t i = 0; i < a.size(); ++i)
      if ((i / stride >> j & 1) != 0) a[i] = gates.differ(a[i], a[i - (stride << j)]);
  for (size_t j = index.size(); j-- > 0;) {
    const uint64_t shift = stride << j;
    Wires shifted(std::min<uint64_t>(a.size(), shift - stride + width));
    for (size_t i = 0; i < shifted.size(); ++i) {
      if (i % stride >= width) continue;
      const Wire high = i + shift < a.size() ? a[i + shift] : kLow;
      shifted[i] =
          davio ? gates.differ(a[i], gates.both(index[j], high)) : gates.choose(index[j], high, a[i]);
    }
    a = std::move(shifted);
  }
  a.resize(width);
  return a;
}

/// In a table of constants the differences are free, which saves a gate in three unless the table is sparse.
Expansion cheaper_expansion(const Wires& a, size_t index_bits, uint64_t stride, size_t width) {
  if (width > stride || std::ranges::any_of(a, [](Wire wire) { return wire.gate() != 0; }))
    return Expansion::Shannon;
  const auto cost = [&](Expansion expansion) {
    Gates trial;
    Wires index(index_bits);
    std::ranges::generate(index, [&] { return trial.input(); });
    std::ignore = shift_down(trial, a, index, stride, width, expansion);
    return trial.size();
  };
  return 5 * cost(Expansion::Davio) < 4 * cost(Expansion::Shannon) ? Expansion::Davio : Expansion::Shannon;
}

Wires window(Gates& gates, const Wires& a, const Wires& index, uint64_t stride, size_t width) {
  size_t useful = 0;
  while (useful < index.size() && stride << useful < a.size()) ++useful;
  const Wires found = shift_down(gates, a, std::span(index).first(useful), stride, width,
                                 cheaper_expansion(a, useful, stride, width));
  const Wire past_end = reduce(gates, &Gates::either, std::span(index).subspan(useful));
  return zip(gates, &Gates::both, found, Wires(width, ~past_end));
}

Wires reversed(Wires wires) {
  std::ranges::reverse(wires);
  return wires;
}

Wires slice_node(Gates& gates, const Node& node, const std::vector<const Wires*>& operands) {
  const Wires& a = *operands[0];
  const Wires& b = *operands[operands.size() > 1 ? 1 : 0];
  Wire carry = node.op == Op::Add ? kLow : kHigh;
  switch (node.op) {
    case Op::Not: return inverted(a);
    case Op::And: return zip(gates, &Gates::both, a, b);
    case Op::Or: return zip(gates, &Gates::either, a, b);
    case Op::Xor: return zip(gates, &Gates::differ, a, b);
    case Op::Add: return add_wires(gates, a, b, carry);
    case Op::Sub: return add_wires(gates, a, inverted(b), carry);
    case Op::Mul: return multiply(gates, a, b);
    case Op::Div:
    case Op::Rem: return divide(gates, node.op, a, b);
    case Op::Eq: return {~reduce(gates, &Gates::either, zip(gates, &Gates::differ, a, b))};
    case Op::Less: std::ignore = add_wires(gates, a, inverted(b), carry); return {~carry};
    case Op::ReduceOr: return {reduce(gates, &Gates::either, a)};
    case Op::ReduceXor: return {reduce(gates, &Gates::differ, a)};
    case Op::Mux: return choose(gates, a[0], b, *operands[2]);
    case Op::Shl: return reversed(window(gates, reversed(a), b, 1, node.width));
    case Op::Window: return window(gates, a, b, node.param, node.width);
    case Op::Extract: return {a.begin() + node.param, a.begin() + node.param + node.width};
    case Op::Repeat: return Wires(node.width, a[0]);
    default: {
      Wires all;
      for (const Wires* part : operands) all.insert(all.end(), part->begin(), part->end());
      return all;
    }
  }
}

}  // namespace

const Wires& Slicer::operator()(NodeId id) {
  if (const auto known = sliced_.find(id); known != sliced_.end()) return known->second;
  const Node& node = graph_[id];
  if (node.op == Op::Const && node.copies == 1) {
    Wires wires(node.width);
    for (uint32_t i = 0; i < node.width; ++i) wires[i] = kLow.invert_if(graph_.constant(id)->bit(i));
    return sliced_[id] = std::move(wires);
  }
  if (std::optional<Wires> outside = boundary_(id)) return sliced_[id] = std::move(*outside);
  if (!works_per_copy(node.op)) throw internal_error("cannot slice " + std::string(op_name(node.op)));
  std::vector<const Wires*> operands;
  operands.reserve(node.operands.size());
  for (const NodeId operand : node.operands) operands.push_back(&(*this)(operand));
  gates_.set_location(node.location);
  return sliced_[id] = slice_node(gates_, node, operands);
}

std::optional<Wire> constant_plane(const Graph& graph, NodeId id, uint32_t bit) {
  const Bits* value = graph.constant(id);
  if (value == nullptr) return std::nullopt;
  for (size_t at = bit; at < value->width(); at += graph[id].width)
    if (value->bit(at) != value->bit(bit)) return std::nullopt;
  return kLow.invert_if(value->bit(bit));
}

Wires add_wires(Gates& gates, const Wires& a, const Wires& b, Wire& carry) {
  Wires sum(a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    sum[i] = carry;
    carry = gates.full_add(a[i], b[i], sum[i]);
  }
  return sum;
}

Wires inverted(Wires wires) {
  for (Wire& wire : wires) wire = ~wire;
  return wires;
}

}  // namespace verilane
