#include "codegen/ir/kernel/lockstep.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace verilane::lockstep {
namespace {

const char* defect_of(const Plan& plan, size_t function, const Instruction& instruction) {
  const std::vector<Instruction>& code = plan.functions[function].code;
  const auto is_mask = [&](size_t i) { return code[instruction.operands.at(i)].is_mask; };
  switch (instruction.kind) {
    case Kind::Commit:
      if (is_mask(0) != instruction.is_mask) return "has an operand of the wrong type";
      [[fallthrough]];
    case Kind::State:
      return instruction.n < (instruction.is_mask ? plan.mask_slots : plan.word_slots) ? nullptr
                                                                                       : "has no slot";
    case Kind::Invoke:
      if (instruction.n >= function) return "invokes a later function";
      [[fallthrough]];
    case Kind::Select:
    case Kind::Write:
    case Kind::Any:
    case Kind::Call:
    case Kind::If:
    case Kind::Until:
      for (size_t i = 0; i < instruction.operands.size(); ++i)
        if (is_mask(i) != (i == 0)) return "has an operand of the wrong type";
      return nullptr;
    case Kind::Part:
      return instruction.n < code[instruction.operands.at(0)].bits ? nullptr : "is no part of its call";
    default: return nullptr;
  }
}

}  // namespace

uint32_t Plan::warps() const {
  constexpr uint32_t kRegistersOfLane = 2048;  // Over all its warps.
  constexpr uint32_t kOtherRegisters = 60;
  return std::clamp(kRegistersOfLane / (word_slots * 3 / 2 + kOtherRegisters) / 4 * 4, 8U, 24U);
}

uint64_t Plan::instructions() const {
  uint64_t count = 0;
  for (const Function& function : functions)
    for (const Instruction& instruction : function.code) count += instruction.kind == Kind::Const ? 0 : 1;
  return count;
}

bool is_uniform(std::span<const Instruction> code, Value word) {
  constexpr int kDeepest = 7;  // Enough for an address, and it keeps the search short.
  const auto test = [&](const auto& self, Value value, int depth) -> bool {
    const Instruction& made = code[value];
    if (made.kind == Kind::Const || made.kind == Kind::Loop) return true;
    const bool is_shared_read = made.kind == Kind::Read && static_cast<Space>(made.n) == Space::Heap;
    return depth < kDeepest &&
           (is_shared_read || made.kind == Kind::Add || made.kind == Kind::Mul ||
            (made.kind == Kind::Left && code[made.operands[1]].kind == Kind::Const &&
             code[made.operands[1]].n < 32)) &&
           std::ranges::all_of(made.operands, [&](Value operand) { return self(self, operand, depth + 1); });
  };
  return test(test, word, 0);
}

std::string_view call_name(vl::Call call) {
  // clang-format off
  constexpr auto kNames = std::to_array<std::string_view>({
      "Size", "Header", "Find", "FindKey", "NextKey", "Compare", "BitsOfString",
      "Divide", "Power", "RealMath", "RealCompare", "RealOfBits", "BitsOfReal", "RealOfFloat", "FloatOfReal", "Uniform",
      "Given", "End", "Tally", "Ask", "NewPage", "Assign", "PutHeader", "Reserve", "Open", "Insert", "Erase", "Resize", "OpenKey", "EraseKey", "Sort",
      "StringOfBits", "Join", "Substring", "ChangeCase"});
  // clang-format on
  static_assert(kNames.size() == static_cast<size_t>(vl::Call::ChangeCase) + 1);
  return kNames.at(static_cast<size_t>(call));
}

std::optional<std::string> find_defect(const Plan& plan) {
  for (size_t function = 0; function < plan.functions.size(); ++function) {
    const auto& [name, code] = plan.functions[function];
    std::vector<bool> is_gone(code.size());
    std::vector<size_t> open;
    for (size_t at = 0; at < code.size(); ++at) {
      const Kind kind = code[at].kind;
      for (const Value operand : code[at].operands)
        if (operand >= at || (is_gone[operand] && code[operand].kind != Kind::Const))
          return fmt::format("%{} of {} reads a value that is not at hand", at, name);
      if (const char* defect = defect_of(plan, function, code[at]))
        return fmt::format("%{} of {} {}", at, name, defect);
      if (kind == Kind::If || kind == Kind::Loop) open.push_back(at);
      if (kind != Kind::End && kind != Kind::Until) continue;
      if (open.empty() ||
          (code[open.back()].kind == Kind::If || code[open.back()].n != 0) != (kind == Kind::End))
        return fmt::format("%{} of {} ends nothing", at, name);
      std::fill(is_gone.begin() + static_cast<ptrdiff_t>(open.back()),
                is_gone.begin() + static_cast<ptrdiff_t>(at), true);
      open.pop_back();
    }
    if (!open.empty()) return fmt::format("{} does not end", name);
  }
  return std::nullopt;
}

}  // namespace verilane::lockstep
