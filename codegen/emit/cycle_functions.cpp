#include "codegen/emit/cycle_functions.h"

namespace verilane {
namespace {

// g++ -O2 takes about a millisecond a statement up to this length, and then grows faster than linearly.
constexpr size_t kLongestFunction = 2000;
constexpr size_t kPartLength = 250;
constexpr std::string_view kCycleParameters =
    "u64* state, u64* fixed, u64* scratch, Registers& r, const vl::Inputs& in, u64* row";

}  // namespace

Code& CycleFunctions::next_statement() {
  end_statement();
  return statements_.emplace_back().code;
}

void CycleFunctions::end_statement() {
  if (!statements_.empty()) statements_.back().locals = places_.take_spelled_locals();
}

void CycleFunctions::write(Code& code) {
  end_statement();
  if (statements_.size() > kLongestFunction) return write_parts(code);
  code.add("");
  code.line("static VL_INLINE void cycle({}) {{", kCycleParameters);
  for (const Statement& statement : statements_) code.append(statement.code);
  code.add("}");
}

std::map<NodeId, CycleFunctions::Carried> CycleFunctions::carried_locals() const {
  std::map<NodeId, size_t> defining_part;
  std::map<NodeId, Carried> carried;
  for (size_t i = 0; i < statements_.size(); ++i) {
    for (const NodeId local : statements_[i].locals) {
      const size_t part = defining_part.emplace(local, i / kPartLength).first->second;
      if (part != i / kPartLength) carried.emplace(local, Carried{carried.size(), std::nullopt});
    }
  }
  return carried;
}

void CycleFunctions::write_parts(Code& code) const {
  std::map<NodeId, Carried> carried = carried_locals();
  const size_t parts = ceil_div(statements_.size(), kPartLength);
  for (size_t part = 0; part < parts; ++part) {
    code.add("");
    code.line("static VL_OUTLINE void part{}({}, u64* carried) {{", part, kCycleParameters);
    for (size_t i = part * kPartLength; i < std::min(statements_.size(), (part + 1) * kPartLength); ++i) {
      Code stores;
      for (const NodeId local : statements_[i].locals) {
        const auto found = carried.find(local);
        if (found == carried.end()) continue;
        auto& [slot, last_part] = found->second;
        if (!last_part) {  // The first statement to name a local defines it.
          stores.line("carried[{}] = {};", slot, local_name(local));
        } else if (last_part != part) {
          code.line("const u64 {} = carried[{}];", local_name(local), slot);
        }
        last_part = part;
      }
      code.append(statements_[i].code);
      code.append(stores);
    }
    code.add("}");
  }
  code.add("");
  code.line("static VL_INLINE void cycle({}) {{", kCycleParameters);
  code.line("u64 carried[{}];", std::max<size_t>(carried.size(), 1));
  for (size_t part = 0; part < parts; ++part)
    code.line("part{}(state, fixed, scratch, r, in, row, carried);", part);
  code.add("}");
}

}  // namespace verilane
