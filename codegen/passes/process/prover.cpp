#include "codegen/passes/process/prover.h"

#include <algorithm>

namespace verilane::process {

bool Prover::never_holds(NodeId condition) { return bit(condition, 0) == kFalse && steps_ > 0; }

size_t Prover::ChoiceHash::operator()(const Choice& choice) const {
  constexpr size_t kOdd = 0x9e3779b97f4a7c15;
  return (choice.level * kOdd + choice.low) * kOdd + choice.high;
}

Prover::Diagram Prover::make(const Choice& choice) {
  if (choice.low == choice.high) return choice.low;
  const auto [entry, is_new] = unique_.try_emplace(choice, choices_.size());
  if (is_new) choices_.push_back(choice);
  return entry->second;
}

Prover::Diagram Prover::choose(Diagram test, Diagram if_true, Diagram if_false) {
  if (test == kTrue || if_true == if_false) return if_true;
  if (test == kFalse) return if_false;
  if (if_true == kTrue && if_false == kFalse) return test;
  const Choice key = {test, if_false, if_true};
  if (const auto known = chosen_.find(key); known != chosen_.end()) return known->second;
  if (--steps_ <= 0) return kFalse;
  const uint64_t level = std::min({choices_[test].level, choices_[if_true].level, choices_[if_false].level});
  const auto side = [&](Diagram Choice::*which) {
    const auto of = [&](Diagram a) { return choices_[a].level == level ? choices_[a].*which : a; };
    return choose(of(test), of(if_true), of(if_false));
  };
  return chosen_[key] = make({level, side(&Choice::low), side(&Choice::high)});
}

/// Bits of equal weight stand together, which keeps sums and comparisons small.
Prover::Diagram Prover::free_bit(uint32_t offset) {
  return make({uint64_t{offset} << 32 | (UINT32_MAX - choices_.size()), kFalse, kTrue});
}

Prover::Diagram Prover::bit(NodeId id, uint32_t offset) {
  if (const Bits* value = logic_.literal(id)) return value->bit(offset) ? kTrue : kFalse;
  const uint64_t key = index_of(id) << 32 | offset;
  if (const auto known = bits_.find(key); known != bits_.end()) return known->second;
  return --steps_ <= 0 ? kFalse : bits_[key] = work_out(id, offset);
}

Prover::Diagram Prover::work_out(NodeId id, uint32_t offset) {
  constexpr uint32_t kShortWord = 12;
  const Node& node = logic_.graph()[id];
  if (const std::optional<Tap> tap = draft_ != nullptr ? draft_->tap_of(id) : std::nullopt) {
    const auto [entry, is_new] = wire_bits_.try_emplace({tap->wire, tap->first + offset, 1});
    return is_new ? entry->second = free_bit(offset) : entry->second;
  }
  if (!works_per_copy(node.op)) return free_bit(offset);
  const NodeId a = node.operands[0];
  const NodeId b = node.operands.back();
  if (node.op == Op::Extract) return bit(a, node.param + offset);
  if (node.op == Op::Repeat) return bit(a, 0);
  if (node.op == Op::Concat) {
    const Wiring::Cut part = logic_.cuts_of(id, offset, 1)[0];
    return bit(part.node, part.offset);
  }
  const Bits* amount = logic_.literal(b);
  const bool is_free = node.width == 1 || (node.width <= kShortWord && amount == nullptr);
  if (index_of(id) < first_exact_ && node.width >= narrowest_free_ && is_free) return free_bit(offset);
  const uint64_t distance = amount != nullptr ? std::min<uint64_t>(amount->saturated(), UINT32_MAX) : 0;
  switch (node.op) {
    case Op::Not: return negate(bit(a, offset));
    case Op::And:
    case Op::Or:
    case Op::Xor: {
      const auto [x, y] = std::pair{bit(a, offset), bit(b, offset)};
      return node.op == Op::And  ? choose(x, y, kFalse)
             : node.op == Op::Or ? choose(x, kTrue, y)
                                 : differ(x, y);
    }
    case Op::Mux: {
      const std::array parts = {bit(a, 0), bit(node.operands[1], offset), bit(b, offset)};
      return choose(parts[0], parts[1], parts[2]);
    }
    case Op::Add:
    case Op::Sub: return add(id, offset);
    case Op::Eq:
    case Op::Less:
    case Op::ReduceOr:
    case Op::ReduceXor: return reduce(node);
    case Op::Shl:
      if (amount == nullptr) break;
      return distance > offset ? kFalse : bit(a, offset - distance);
    case Op::Window:
      if (amount == nullptr) break;
      return distance * node.param + offset < logic_.width(a) ? bit(a, distance * node.param + offset)
                                                              : kFalse;
    case Op::Div:
      if (amount == nullptr || amount->count_ones() != 1) break;
      offset += amount->significant_bits() - 1;
      return offset < node.width ? bit(a, offset) : kFalse;
    case Op::Rem:
      if (amount != nullptr && offset >= amount->significant_bits()) return kFalse;
      break;
    default: break;
  }
  return free_bit(offset);
}

/// From the top bit down, so that each step adds to the root of the diagram.
Prover::Diagram Prover::reduce(const Node& node) {
  Diagram equal = kTrue;
  Diagram result = kFalse;
  for (uint32_t i = logic_.width(node.operands[0]); i-- > 0 && steps_ > 0;) {
    const auto [a, b] = std::pair{bit(node.operands[0], i), bit(node.operands.back(), i)};
    if (node.op == Op::ReduceOr) result = choose(a, kTrue, result);
    if (node.op == Op::ReduceXor) result = differ(a, result);
    if (node.op == Op::Less) result = choose(equal, choose(a, kFalse, b), result);
    equal = choose(differ(a, b), kFalse, equal);
  }
  return node.op == Op::Eq ? equal : result;
}

Prover::Diagram Prover::add(NodeId id, uint32_t offset) {
  const Node& node = logic_.graph()[id];
  const auto operands = [&](size_t i) {
    return std::pair{bit(node.operands[0], i), bit(node.operands[1], i)};
  };
  std::vector<Diagram>& carries = carries_.try_emplace(id, 1, kFalse).first->second;
  while (carries.size() <= offset) {
    const auto [a, b] = operands(carries.size() - 1);
    const Diagram carry = carries.back();
    carries.push_back(node.op == Op::Add ? choose(differ(a, b), carry, a) : choose(differ(a, b), b, carry));
  }
  const auto [a, b] = operands(offset);
  return differ(differ(a, b), carries[offset]);
}

}  // namespace verilane::process
