#include "codegen/ir/kernel/words.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace verilane::words {
namespace {

struct Signature {
  std::string_view name;
  /// A letter for each operand: a word, a mask, the instruction's own type, or a wide result.
  std::string_view operands;
};

constexpr std::array<Signature, 32> kSignatures = {
    {{"const", ""},      {"state", ""},     {"noise", ""},    {"lane_number", ""}, {"shared_input", ""},
     {"lane_input", ""}, {"not", "="},      {"and", "=="},    {"or", "=="},        {"xor", "=="},
     {"add", "ww"},      {"sub", "ww"},     {"mul", "ww"},    {"mul_high", "ww"},  {"left", "ww"},
     {"right", "ww"},    {"select", "mww"}, {"equal", "ww"},  {"less", "ww"},      {"overlap", "ww"},
     {"lookup", "w"},    {"read", "w"},     {"multiply", ""}, {"divide", ""},      {"remainder", ""},
     {"part", "r"},      {"write", "mwww"}, {"record", "w"},  {"count", "w"},      {"finish", "m"},
     {"keep", "w"},      {"commit", "="}}};

class WordVerifier {
 public:
  explicit WordVerifier(const Plan& plan) : plan_(plan), is_committed_(plan.fields.size()) {}

  std::optional<std::string> run() {
    if (plan_.slots.size() != plan_.code.size() || plan_.function_ends.empty() ||
        plan_.function_ends.back() != plan_.code.size())
      return "the plan is incomplete";
    for (const Field& field : plan_.fields) {
      if (field.slot >= holders(field.is_mask).size() || field.first_plane + field.bits > plan_.planes)
        return "a field is out of bounds";
      holders(field.is_mask)[field.slot] = kField;
    }
    for (Value i = 0; const uint32_t end : plan_.function_ends)
      for (first_ = i; i < end; ++i) {
        const char* defect = check_branches(i, end);
        if (defect == nullptr) defect = check(i);
        if (defect != nullptr) return fmt::format("%{} {}", i, defect);
      }
    if (next_branch_ != plan_.branches.size()) return "a branch is out of order";
    return std::nullopt;
  }

 private:
  static constexpr Value kField = UINT32_MAX;

  std::vector<Value>& holders(bool is_mask) { return is_mask ? masks_ : words_; }

  const char* check_branches(Value at, uint32_t function_end) {
    for (; !open_.empty() && open_.back()->end == at; open_.pop_back()) {
      std::fill(is_gone_.begin() + open_.back()->first, is_gone_.begin() + at, true);
      for (const Branch* branch : open_)
        for (const Value result : branch->results) is_gone_[result] = false;
    }
    for (; next_branch_ < plan_.branches.size() && plan_.branches[next_branch_].first == at; ++next_branch_) {
      const Branch& branch = plan_.branches[next_branch_];
      if (branch.end <= at || branch.end > (open_.empty() ? function_end : open_.back()->end) ||
          std::ranges::any_of(branch.results, [&](Value value) { return value < at || value >= branch.end; }))
        return "starts a branch that is out of bounds";
      if (branch.test >= at || !plan_.code[branch.test].is_mask || !is_at_hand(branch.test))
        return "starts a branch with no mask to test";
      open_.push_back(&branch);
    }
    return nullptr;
  }

  const char* check(Value at) {
    const Instruction& instruction = plan_.code[at];
    std::string types(kSignatures.at(static_cast<size_t>(instruction.kind)).operands);
    if (is_wide(instruction.kind)) types.assign(2 * size_t{words32(instruction.bits)}, 'w');
    if (instruction.kind == Kind::Write && instruction.operands.size() == 3) types.pop_back();
    if (types.size() != instruction.operands.size()) return "has the wrong number of operands";
    if (instruction.n >= bound_of(instruction)) return "is out of bounds";
    for (size_t i = 0; i < types.size(); ++i) {
      if (instruction.operands[i] >= at) return "reads a value that does not come before it";
      const Instruction& source = plan_.code[instruction.operands[i]];
      if (has_effect(source.kind) || is_wide(source.kind) != (types[i] == 'r') ||
          source.is_mask != (types[i] == '=' ? instruction.is_mask : types[i] == 'm'))
        return "has an operand of the wrong type";
      if (!is_at_hand(instruction.operands[i])) return "reads a value that is gone";
    }
    if (instruction.kind == Kind::Commit) is_committed_[instruction.n] = true;
    if (const std::optional<uint32_t> slot = plan_.slots[at]) {
      std::vector<Value>& slots = holders(instruction.is_mask);
      if (*slot >= slots.size() || slots[*slot] == kField) return "has no slot of its own";
      slots[*slot] = at;
    }
    return nullptr;
  }

  [[nodiscard]] uint64_t bound_of(const Instruction& instruction) const {
    switch (instruction.kind) {
      case Kind::State:
      case Kind::Commit: return plan_.fields.size();
      case Kind::Lookup: return plan_.tables.size();
      case Kind::Read:
      case Kind::Write: return plan_.columns.size();
      case Kind::LaneInput: return plan_.lane_words;
      case Kind::Record: return plan_.trace_words;
      case Kind::Count: return plan_.counted_bits;
      default: return UINT64_MAX;
    }
  }

  bool is_at_hand(Value value) {
    const Instruction& source = plan_.code[value];
    if (source.kind == Kind::State) return !is_committed_[source.n];
    if (source.kind == Kind::Const) return true;
    if (is_gone_[value] || value >= first_) return !is_gone_[value];
    return plan_.slots[value] && holders(source.is_mask)[*plan_.slots[value]] == value;
  }

  const Plan& plan_;
  std::vector<bool> is_committed_;
  std::vector<Value> words_ = std::vector<Value>(plan_.word_slots, kField - 1);  ///< What each slot holds.
  std::vector<Value> masks_ = std::vector<Value>(plan_.mask_slots, kField - 1);
  Value first_ = 0;  ///< Of the function that is being checked.
  size_t next_branch_ = 0;
  std::vector<const Branch*> open_;
  std::vector<bool> is_gone_ = std::vector<bool>(plan_.code.size());  ///< With the branch that computed it.
};

}  // namespace

bool is_test(const Instruction& instruction, std::span<const Instruction> code) {
  const Kind kind = instruction.kind;
  return (kind >= Kind::Equal && kind <= Kind::Overlap) ||
         (kind >= Kind::Not && kind <= Kind::Xor &&
          std::ranges::all_of(instruction.operands,
                              [&](Value operand) { return code[operand].is_predicate; }));
}

uint32_t cost_of(const Instruction& instruction) {
  const uint32_t words = words32(instruction.bits);
  switch (instruction.kind) {
    case Kind::Const:
    case Kind::State: return 0;
    case Kind::Lookup: return 4;
    case Kind::Read:
    case Kind::Write: return 20;
    case Kind::Noise: return 40;
    case Kind::Count: return 8 * instruction.bits;
    default: return is_wide(instruction.kind) ? (words <= 2 ? 300 : 2000 * words * words) : 1;
  }
}

std::optional<std::string> find_defect(const Plan& plan) { return WordVerifier(plan).run(); }

std::string to_text(const Plan& plan) {
  std::string text = fmt::format("word kernel for {} planes {} slots {} {}\n", isa_name(plan.target.isa),
                                 plan.planes, plan.word_slots, plan.mask_slots);
  for (const Field& field : plan.fields)
    text += fmt::format("field {} planes {} from {} slot {}\n", field.is_mask ? "mask" : "word", field.bits,
                        field.first_plane, field.slot);
  for (const Table& table : plan.tables) text += fmt::format("table {:x}\n", fmt::join(table.elements, " "));
  auto branch = plan.branches.begin();
  for (Value i = 0; const uint32_t end : plan.function_ends) {
    for (text += "cycle\n"; i < end; ++i) {
      for (; branch != plan.branches.end() && branch->first == i; ++branch)
        text +=
            fmt::format("  if {}%{} until %{}\n", branch->if_set ? "" : "not ", branch->test, branch->end);
      const auto& [kind, is_mask, operands, n, m, bits, location, is_predicate] = plan.code[i];
      text += has_effect(kind) ? "  "
                               : fmt::format("  %{} = {}", i,
                                             is_predicate ? "predicate "
                                             : is_mask    ? "mask "
                                                          : "");
      text += kSignatures.at(static_cast<size_t>(kind)).name;
      for (const Value operand : operands) text += fmt::format(" %{}", operand);
      if (kind < Kind::Not || kind >= Kind::Lookup) text += fmt::format(" {}", n);
      if (bits != 0) text += fmt::format(" bits {} from {}", bits, m);
      text += plan.slots[i] ? fmt::format(" in slot {}\n", *plan.slots[i]) : "\n";
    }
  }
  return text;
}

}  // namespace verilane::words
