#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "codegen/passes/batch/word_plan.h"

namespace verilane::words {
namespace {

constexpr Value kUnplaced = UINT32_MAX;

/// Orders the code depth first from its effects, which keeps few values alive. A field takes its next value
/// as soon as nothing more reads the old one, so that both need only one register.
class WordOrder {
 public:
  WordOrder(std::vector<Instruction> code, size_t fields)
      : old_(std::move(code)), placed_(old_.size(), kUnplaced), readers_(fields), waiting_(fields) {}

  std::vector<Instruction> run() {
    count_readers();
    for (Value i = 0; i < old_.size(); ++i) {
      if (!has_effect(old_[i].kind)) continue;
      if (old_[i].kind == Kind::Commit) {
        commit(old_[i]);
      } else {
        // A write must follow all reads, and a later write's address may be one.
        if (old_[i].kind == Kind::Write) place_reads();
        place(i);
      }
    }
    return std::move(code_);
  }

 private:
  void count_readers() {
    std::vector<bool> is_needed(old_.size());
    for (Value i = old_.size(); i-- > 0;) {
      if (!is_needed[i] && !has_effect(old_[i].kind)) continue;
      if (old_[i].kind == Kind::Read) reads_.push_back(i);
      if (old_[i].kind == Kind::Part) parts_[old_[i].operands[0]].push_back(i);
      for (const Value operand : old_[i].operands) {
        is_needed[operand] = true;
        if (old_[operand].kind == Kind::State) ++readers_[old_[operand].n];
      }
    }
  }

  void place_reads() {
    for (const Value read : std::exchange(reads_, {})) place(read);
  }

  Value place(Value old) {
    if (placed_[old] != kUnplaced) return placed_[old];
    Instruction instruction = old_[old];
    for (Value& operand : instruction.operands) operand = place(operand);
    if (placed_[old] != kUnplaced) return placed_[old];  // A Part, which came with its whole.
    placed_[old] = code_.size();
    code_.push_back(instruction);
    if (is_wide(instruction.kind))
      for (const Value part : parts_[old]) place(part);
    release(instruction.operands);
    return placed_[old];
  }

  void commit(Instruction instruction) {
    Value& next = instruction.operands[0] = place(instruction.operands[0]);
    // Registers may swap their values, so one that is passed on is copied out first.
    if (const Value source = next; code_[source].kind == Kind::State) {
      next = code_.size();
      code_.push_back({Kind::Or, instruction.is_mask, {source, source}});
      release({source});
    }
    (readers_[instruction.n] == 0 ? code_ : waiting_[instruction.n]).push_back(std::move(instruction));
  }

  void release(const std::vector<Value>& operands) {
    for (const Value operand : operands) {
      const uint32_t field = code_[operand].n;
      if (code_[operand].kind == Kind::State && --readers_[field] == 0)
        std::ranges::move(std::exchange(waiting_[field], {}), std::back_inserter(code_));
    }
  }

  const std::vector<Instruction> old_;
  std::vector<Instruction> code_;
  std::vector<Value> placed_;
  std::vector<uint32_t> readers_;                  ///< For each field, those still to come.
  std::vector<std::vector<Instruction>> waiting_;  ///< For each field, its commit if that must wait for them.
  std::vector<Value> reads_;
  std::map<Value, std::vector<Value>> parts_;
};

/// Leaves out the fields that the code does not touch.
void keep_fields(Plan& plan) {
  std::vector<Field> kept;
  std::vector<uint32_t> numbers(plan.fields.size(), kUnplaced);
  for (Instruction& instruction : plan.code) {
    if (instruction.kind != Kind::State && instruction.kind != Kind::Commit) continue;
    uint32_t& number = numbers[instruction.n];
    if (number == kUnplaced) {
      number = kept.size();
      Field& field = kept.emplace_back(plan.fields[instruction.n]);
      field.slot = (field.is_mask ? plan.mask_slots : plan.word_slots)++;
    }
    instruction.n = number;
    kept[number].changes |= instruction.kind == Kind::Commit;
  }
  plan.fields = std::move(kept);
}

/// Compilers take time that grows faster than a function's length. A GPU loses most by a cut, since its
/// registers can hold a whole design.
size_t longest_part(const Plan& plan) {
  return plan.target.isa == Isa::Cuda ? 2000 : plan.together == 1 ? 1000 : 300;
}

void cut_into_functions(Plan& plan) {
  const size_t longest_whole = plan.target.isa == Isa::Cuda ? 12'000 : 2 * longest_part(plan);
  std::vector<bool> is_inside(plan.code.size());
  for (const Branch& branch : plan.branches)
    std::fill(is_inside.begin() + branch.first + 1, is_inside.begin() + branch.end, true);
  size_t total = 0;
  for (uint32_t i = 0, length = 0; i < plan.code.size(); ++i) {
    if (plan.code[i].kind <= Kind::State) continue;
    if (length >= longest_part(plan) && plan.code[i].kind != Kind::Part && !is_inside[i]) {
      plan.function_ends.push_back(i);
      length = 0;
    }
    ++length;
    ++total;
  }
  if (total <= longest_whole) plan.function_ends.clear();
  plan.function_ends.push_back(plan.code.size());
}

/// For each value, the last instruction that reads it or starts a branch on it.
std::vector<uint32_t> last_readers(const Plan& plan) {
  std::vector<uint32_t> last(plan.code.size());
  for (uint32_t i = 0; i < plan.code.size(); ++i)
    for (const Value operand : plan.code[i].operands) last[operand] = i;
  for (const Branch& branch : plan.branches) last[branch.test] = std::max(last[branch.test], branch.first);
  return last;
}

void list_results(Plan& plan, const std::vector<uint32_t>& last_reader) {
  std::vector<bool> is_result(plan.code.size());
  for (Branch& branch : plan.branches) {
    for (Value i = branch.first; i < branch.end; ++i) {
      if (is_result[i] || last_reader[i] < branch.end) continue;
      is_result[i] = true;
      branch.results.push_back(i);
    }
  }
}

/// A slot is free again after the last function that reads it.
void give_slots(Plan& plan, const std::vector<uint32_t>& last_reader) {
  plan.slots.resize(plan.code.size());
  std::vector<std::vector<Value>> expiring(plan.function_ends.size());
  std::array<std::vector<uint32_t>, 2> unused;
  for (size_t function = 0, i = 0; function < plan.function_ends.size(); ++function) {
    for (; i < plan.function_ends[function]; ++i) {
      const Instruction& instruction = plan.code[i];
      if (instruction.kind <= Kind::State || last_reader[i] < plan.function_ends[function]) continue;
      std::vector<uint32_t>& slots = unused.at(instruction.is_mask ? 1 : 0);
      if (slots.empty()) slots.push_back((instruction.is_mask ? plan.mask_slots : plan.word_slots)++);
      plan.slots[i] = slots.back();
      slots.pop_back();
      expiring[std::ranges::upper_bound(plan.function_ends, last_reader[i]) - plan.function_ends.begin()]
          .push_back(i);
    }
    for (const Value value : expiring[function])
      unused.at(plan.code[value].is_mask ? 1 : 0).push_back(*plan.slots[value]);
  }
}

/// A predicate saves an instruction, but a GPU has only seven, so they go to tests that are soon used up.
void choose_predicates(Plan& plan, const std::vector<uint32_t>& last_reader) {
  constexpr size_t kMostAlive = 4;
  constexpr size_t kLongestLife = 12;
  std::vector<size_t> ends;
  for (size_t i = 0; i < plan.code.size(); ++i) {
    std::erase_if(ends, [&](size_t end) { return end <= i; });
    plan.code[i].is_predicate = is_test(plan.code[i], plan.code) && !plan.slots[i] &&
                                last_reader[i] - i <= kLongestLife && ends.size() < kMostAlive;
    if (plan.code[i].is_predicate) ends.push_back(last_reader[i]);
  }
}

}  // namespace

void schedule(Plan& plan) {
  plan.code = WordOrder(std::move(plan.code), plan.fields.size()).run();
  keep_fields(plan);
  // On an H200 branches cost PicoRV32 and VexRiscv more, in overlap between instructions, than they saved.
  if (plan.target.isa != Isa::Cuda) add_branches(plan, longest_part(plan));
  cut_into_functions(plan);
  const std::vector<uint32_t> last_reader = last_readers(plan);
  list_results(plan, last_reader);
  give_slots(plan, last_reader);
  if (plan.target.isa == Isa::Cuda) choose_predicates(plan, last_reader);
}

}  // namespace verilane::words
