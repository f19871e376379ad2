#include "codegen/passes/lockstep/sweep.h"

#include <utility>

namespace verilane::lockstep {
namespace {

class Sweeper {
 public:
  Sweeper(Plan& plan, const std::vector<Homes::Slot>& slots)
      : plan_(plan),
        slots_(slots),
        commits_(slots.size()),
        is_slot_live_(slots.size()),
        functions_(plan.functions.size()) {}

  void run() {
    // Callers come later, so this finds which functions can run at all.
    for (uint32_t function = functions_.size(); function-- > 0;)
      if (function + 2 >= functions_.size() || !functions_[function].invokers.empty()) survey(function);
    while (!pending_.empty()) {
      const auto [function, at] = pending_.back();
      pending_.pop_back();
      follow(function, at);
    }
    number_slots();
    std::vector<Function> kept;
    for (uint32_t function = 0; function < functions_.size(); ++function) {
      functions_[function].number = kept.size();
      if (functions_[function].is_live || function + 2 >= functions_.size()) kept.push_back(swept(function));
    }
    plan_.functions = std::move(kept);
  }

 private:
  using Position = std::pair<uint32_t, Value>;
  static constexpr Value kOutermost = UINT32_MAX;
  struct About {
    std::vector<bool> is_live_at;
    std::vector<Value> needs;  ///< The If or Loop around an instruction.
    std::vector<Value> ends;   ///< Of an If or a Loop.
    std::vector<Position> invokers;
    bool is_live = false;
    uint32_t number = 0;
  };

  void survey(uint32_t function) {
    const std::vector<Instruction>& code = plan_.functions[function].code;
    About& about = functions_[function];
    about.is_live_at.resize(code.size());
    about.ends.resize(code.size(), kOutermost);
    std::vector<Value> open = {kOutermost};
    for (Value at = 0; at < code.size(); ++at) {
      const Kind kind = code[at].kind;
      about.needs.push_back(kind == Kind::Const ? kOutermost : open.back());
      if (kind == Kind::If || kind == Kind::Loop) open.push_back(at);
      if (kind == Kind::End || kind == Kind::Until) {
        about.ends[open.back()] = at;
        open.pop_back();
      }
      if (kind == Kind::Commit) commits_[code[at].n].emplace_back(function, at);
      if (kind == Kind::Invoke) functions_[code[at].n].invokers.emplace_back(function, at);
      if (kind == Kind::Write || (kind == Kind::Call && static_cast<vl::Call>(code[at].n) >= vl::Call::Given))
        pending_.emplace_back(function, at);
    }
  }

  void follow(uint32_t function, Value at) {
    About& about = functions_[function];
    if (at == kOutermost || about.is_live_at[at]) return;
    about.is_live_at[at] = true;
    const Instruction& instruction = plan_.functions[function].code[at];
    for (const Value operand : instruction.operands) pending_.emplace_back(function, operand);
    pending_.insert(pending_.end(), {{function, about.needs[at]}, {function, about.ends[at]}});
    if (!std::exchange(about.is_live, true))
      pending_.insert(pending_.end(), about.invokers.begin(), about.invokers.end());
    if (instruction.kind != Kind::State || is_slot_live_[instruction.n]) return;
    is_slot_live_[instruction.n] = true;
    pending_.insert(pending_.end(), commits_[instruction.n].begin(), commits_[instruction.n].end());
  }

  void number_slots() {
    numbers_.resize(slots_.size());
    for (const bool is_kept : {true, false}) {
      plan_.kept_words = plan_.word_slots;
      plan_.kept_masks = plan_.mask_slots;
      for (size_t slot = 0; slot < slots_.size(); ++slot)
        if (is_slot_live_[slot] && slots_[slot].is_kept == is_kept)
          numbers_[slot] = slots_[slot].bits == 1 ? plan_.mask_slots++ : plan_.word_slots++;
    }
  }

  [[nodiscard]] Function swept(uint32_t function) const {
    const Function& old = plan_.functions[function];
    Function made{old.name};
    std::vector<Value> moved;
    for (Value at = 0; at < old.code.size(); ++at) {
      moved.push_back(made.code.size());
      if (!functions_[function].is_live_at[at]) continue;
      Instruction& instruction = made.code.emplace_back(old.code[at]);
      for (Value& operand : instruction.operands) operand = moved[operand];
      if (instruction.kind == Kind::State || instruction.kind == Kind::Commit)
        instruction.n = numbers_[instruction.n];
      if (instruction.kind == Kind::Invoke) instruction.n = functions_[instruction.n].number;
    }
    return made;
  }

  Plan& plan_;
  const std::vector<Homes::Slot>& slots_;
  std::vector<std::vector<Position>> commits_;
  std::vector<bool> is_slot_live_;
  std::vector<About> functions_;
  std::vector<Position> pending_;
  std::vector<uint32_t> numbers_;
};

}  // namespace

void sweep(Plan& plan, const std::vector<Homes::Slot>& slots) { Sweeper(plan, slots).run(); }

}  // namespace verilane::lockstep
