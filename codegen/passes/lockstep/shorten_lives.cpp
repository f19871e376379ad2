#include "codegen/passes/lockstep/shorten_lives.h"

#include <algorithm>
#include <map>

namespace verilane::lockstep {
namespace {

class Reordering {
 public:
  explicit Reordering(const std::vector<Instruction>& code)
      : code_(code), uses_(code.size()), moved_(code.size(), kNowhere) {
    for (const Instruction& instruction : code)
      for (const Value operand : instruction.operands) ++uses_[operand];
  }

  std::vector<Instruction> run() {
    for (Value first = 0, end = 0; first < code_.size(); first = end + 1) {
      for (end = first; end < code_.size() && code_[end].kind < Kind::Invoke;) ++end;
      reorder(first, end);
      if (end < code_.size()) place(end);
    }
    return std::move(made_);
  }

 private:
  static constexpr Value kNowhere = UINT32_MAX;
  using Slot = std::pair<bool, uint32_t>;

  static Slot slot_of(const Instruction& access) { return {access.is_mask, access.n}; }

  /// The first position at which the value can be had. A Commit takes along the blend that only it uses.
  [[nodiscard]] Value earliest(Value value, int depth) const {
    constexpr int kDeepestBlend = 3;
    const Instruction& made = code_[value];
    if (value < first_ || made.kind == Kind::Const) return first_;
    if (made.kind == Kind::State) return after_commit_.at(value);
    const bool is_blend = (made.kind >= Kind::Not && made.kind <= Kind::Xor) || made.kind == Kind::Select;
    if (!is_blend || depth >= kDeepestBlend || (uses_[value] > 1 && made.kind != Kind::Not)) return value + 1;
    Value position = first_;
    for (const Value operand : made.operands) position = std::max(position, earliest(operand, depth + 1));
    return position;
  }

  void reorder(Value first, Value end) {
    first_ = first;
    after_commit_.clear();
    earlier_reads_.clear();
    std::map<Slot, std::vector<Value>> reads;
    std::map<Slot, Value> last_commits;
    std::multimap<Value, Value> commits;  // By the instruction that each goes before.
    for (Value at = first; at < end; ++at) {
      if (code_[at].kind != Kind::State && code_[at].kind != Kind::Commit) continue;
      const Slot slot = slot_of(code_[at]);
      const Value free_from = last_commits.contains(slot) ? last_commits[slot] + 1 : first;
      if (code_[at].kind == Kind::State) {
        after_commit_[at] = free_from;
        reads[slot].push_back(at);
        continue;
      }
      commits.emplace(std::max(free_from, earliest(code_[at].operands[0], 0)), at);
      earlier_reads_[at] = std::move(reads[slot]);
      reads[slot].clear();
      last_commits[slot] = at;
    }
    auto commit = commits.begin();
    for (Value at = first; at < end; ++at) {
      for (; commit != commits.end() && commit->first <= at; ++commit) place(commit->second);
      if (code_[at].kind != Kind::State) place(at);
    }
    for (Value at = first; at < end; ++at) place(at);
  }

  void place(Value value) {
    if (moved_[value] != kNowhere) return;
    Instruction instruction = code_[value];
    for (Value& operand : instruction.operands) {
      place(operand);
      operand = moved_[operand];
    }
    if (instruction.kind == Kind::Commit)
      for (const Value read : earlier_reads_.at(value)) place(read);
    moved_[value] = made_.size();
    made_.push_back(std::move(instruction));
  }

  const std::vector<Instruction>& code_;
  std::vector<uint32_t> uses_;
  std::vector<Value> moved_;
  std::vector<Instruction> made_;

  // For the stretch at hand.
  Value first_ = 0;
  std::map<Value, Value> after_commit_;  ///< For each State, where its slot comes to hold that value.
  std::map<Value, std::vector<Value>> earlier_reads_;  ///< For each Commit, the States of what it replaces.
};

}  // namespace

void shorten_lives(Function& function) { function.code = Reordering(function.code).run(); }

}  // namespace verilane::lockstep
