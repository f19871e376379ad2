// A `case` with many labels compares one word with each. Up to 32 labels that lie close together are instead
// the bits of a constant, which one shift looks into.
#include <algorithm>
#include <map>

#include "codegen/passes/batch/word_plan.h"

namespace verilane::words {
namespace {

class SetTests {
 public:
  explicit SetTests(const std::vector<Instruction>& code) : old_(code) {
    for (Value i = code.size(); i-- > 0;) {
      if (readers_[i] == 0 && !has_effect(code[i].kind)) continue;
      for (const Value operand : code[i].operands)
        is_inner_[operand] = ++readers_[operand] == 1 && joins(code[i]) && code[operand].kind == code[i].kind;
    }
  }

  std::vector<Instruction> run() {
    for (Value i = 0; i < old_.size(); ++i) {
      location_ = old_[i].location;
      std::optional<Value> value;
      if (joins(old_[i]) && readers_[i] != 0 && !is_inner_[i]) value = with_sets(i);
      Instruction same = old_[i];
      for (Value& operand : same.operands) operand = new_[operand];
      new_.push_back(value ? *value : add(std::move(same)));
    }
    return std::move(code_);
  }

 private:
  /// A leaf of a tree of Ors that is set, or of Ands that is clear, if a word has one value.
  struct Label {
    uint32_t number = 0;
    Value leaf = 0;
    uint32_t cost = 0;  ///< The instructions that go with it.
  };

  static bool joins(const Instruction& instruction) {
    return instruction.is_mask && (instruction.kind == Kind::And || instruction.kind == Kind::Or);
  }

  Value add(Instruction instruction) {
    instruction.location = location_;
    code_.push_back(std::move(instruction));
    return code_.size() - 1;
  }
  Value word(uint32_t number) { return add({.n = number}); }

  [[nodiscard]] std::vector<Value> leaves_of(Value root) const {
    std::vector<Value> leaves;
    for (std::vector<Value> open = {root}; !open.empty();) {
      const Value next = open.back();
      open.pop_back();
      next == root || is_inner_[next]
          ? void(open.insert(open.end(), old_[next].operands.rbegin(), old_[next].operands.rend()))
          : leaves.push_back(next);
    }
    return leaves;
  }

  /// By the word that they test.
  [[nodiscard]] std::map<Value, std::vector<Label>> labels_among(const std::vector<Value>& leaves,
                                                                 Kind join) const {
    std::map<Value, std::vector<Label>> labels;
    for (const Value leaf : leaves) {
      if ((old_[leaf].kind == Kind::Not) != (join == Kind::And)) continue;
      const Value test = join == Kind::And ? old_[leaf].operands[0] : leaf;
      const std::vector<Value>& operands = old_[test].operands;
      if (old_[test].kind == Kind::Equal && old_[operands[1]].kind == Kind::Const)
        labels[operands[0]].push_back(
            {old_[operands[1]].n, leaf, readers_[leaf] + readers_[test] == 2 ? 2U : 1U});
    }
    return labels;
  }

  /// The tree from `root`, unless no set would shorten it.
  std::optional<Value> with_sets(Value root) {
    constexpr uint32_t kCostOfSet = 5;
    const Kind join = old_[root].kind;
    std::vector<Value> leaves = leaves_of(root);
    std::optional<Value> found;
    std::vector<Value> taken;
    for (auto& [tested, labels] : labels_among(leaves, join)) {
      std::ranges::sort(labels, {}, &Label::number);
      for (auto first = labels.begin(), end = first; first != labels.end(); first = end) {
        const uint32_t least = first->number < 32 ? 0 : first->number;
        uint32_t members = 0;
        uint32_t cost = 0;
        for (; end != labels.end() && end->number - least < 32; ++end) {
          members |= 1U << (end->number - least);
          cost += end->cost;
        }
        if (cost <= kCostOfSet) continue;
        for (const Label& label : std::span(first, end)) taken.push_back(label.leaf);
        const Value place = least == 0 ? new_[tested] : add({Kind::Sub, false, {new_[tested], word(least)}});
        const Value bit = add({Kind::Right, false, {word(members), place}});
        found = found ? add({Kind::Or, false, {*found, bit}}) : bit;
      }
    }
    if (!found) return std::nullopt;
    Value result = add({Kind::Overlap, true, {*found, word(1)}});
    if (join == Kind::And) result = add({Kind::Not, true, {result}});
    std::ranges::sort(taken);
    for (const Value leaf : leaves)
      if (!std::ranges::binary_search(taken, leaf)) result = add({join, true, {result, new_[leaf]}});
    return result;
  }

  const std::vector<Instruction>& old_;
  std::vector<uint32_t> readers_ = std::vector<uint32_t>(old_.size());
  std::vector<bool> is_inner_ = std::vector<bool>(old_.size());  ///< Part of its one reader's tree.
  std::vector<Instruction> code_;
  std::vector<Value> new_;
  Location location_ = 0;
};

}  // namespace

std::vector<Instruction> test_as_sets(const std::vector<Instruction>& code) { return SetTests(code).run(); }

}  // namespace verilane::words
