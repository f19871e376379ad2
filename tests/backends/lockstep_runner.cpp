#include "tests/backends/lockstep_runner.h"

#include "runtime/lockstep/calls.h"

namespace verilane::testing {
namespace {

using lockstep::Instruction;
using lockstep::Kind;

constexpr uint32_t kMostLanes = 4;
/// A mask is 0 or 1 in each.
using Lanes = std::array<uint32_t, kMostLanes>;

uint32_t compute(const Instruction& instruction, uint32_t a, uint32_t b, uint32_t c) {
  switch (instruction.kind) {
    case Kind::Const: return instruction.n;
    case Kind::Not: return instruction.is_mask ? a ^ 1 : ~a;
    case Kind::And: return a & b;
    case Kind::Or: return a | b;
    case Kind::Xor: return a ^ b;
    case Kind::Add: return a + b;
    case Kind::Sub: return a - b;
    case Kind::Mul: return a * b;
    case Kind::MulHigh: return uint64_t{a} * b >> 32;
    case Kind::Left: return b < 32 ? a << b : 0;
    case Kind::Right: return b < 32 ? a >> b : 0;
    case Kind::Select: return a != 0 ? b : c;
    case Kind::Equal: return a == b ? 1 : 0;
    case Kind::Less: return a < b ? 1 : 0;
    default: return (a & b) != 0 ? 1 : 0;
  }
}

class Group {
 public:
  Group(const lockstep::Plan& plan, const vl::Job& job) : plan_(plan), job_(job) {}

  void run() {
    for (uint32_t step = 0; step < job_.steps; ++step) {
      Lanes fresh{};
      for (uint32_t lane = 0; lane < job_.places; ++lane)
        fresh.at(lane) = live(lane) == 0 && seat(lane) ? 1 : 0;
      if (any(fresh)) invoke(plan_.functions.size() - 2, fresh);
      if (!any(all_live())) return;
      for (uint32_t lane = 0; lane < job_.places; ++lane) scramble(lane);
      invoke(plan_.functions.size() - 1, all_live());
    }
  }

 private:
  static bool any(const Lanes& lanes) { return lanes != Lanes{}; }
  [[nodiscard]] uint32_t& slot(bool is_mask, uint32_t number, uint32_t lane) const {
    return job_.state[((is_mask ? plan_.word_slots : 0) + number) * plan_.lanes + lane];
  }
  [[nodiscard]] uint32_t& live(uint32_t lane) const { return slot(true, plan_.mask_slots, lane); }
  [[nodiscard]] Lanes all_live() const {
    Lanes lanes{};
    for (uint32_t lane = 0; lane < plan_.lanes; ++lane) lanes.at(lane) = live(lane);
    return lanes;
  }
  [[nodiscard]] vl::Heap heap(uint32_t lane) const {
    return {job_, job_.heap, job_.first_arena + lane * job_.arena_words};
  }
  [[nodiscard]] uint32_t& word(const Instruction& instruction, uint32_t address, uint32_t lane) const {
    if (static_cast<lockstep::Space>(instruction.n) == lockstep::Space::Heap) return job_.heap[address];
    if (address >= plan_.rows) throw internal_error("a row is out of bounds");
    return job_.rows[address * plan_.lanes + lane];
  }

  /// The slots that need not last are filled with noise, which nothing may depend on.
  void scramble(uint32_t lane) {
    for (uint32_t i = plan_.kept_words; i < plan_.word_slots; ++i) slot(false, i, lane) = noise_.next();
    for (uint32_t i = plan_.kept_masks; i < plan_.mask_slots; ++i) slot(true, i, lane) = noise_.next() % 2;
  }

  bool seat(uint32_t lane) {
    if (job_.counters->taken == job_.ticket_count) return false;
    heap(lane).begin(job_.tickets[job_.counters->taken++], plan_.roots);
    for (uint32_t row = 0; row < plan_.rows; ++row) job_.rows[row * plan_.lanes + lane] = 0;
    for (uint32_t i = 0; i < plan_.kept_words; ++i) slot(false, i, lane) = 0;
    for (uint32_t i = 0; i < plan_.kept_masks; ++i) slot(true, i, lane) = 0;
    scramble(lane);
    live(lane) = 1;
    return true;
  }

  std::vector<uint32_t> call(const Instruction& instruction, const std::vector<Lanes>& values,
                             uint32_t lane) {
    std::vector<uint32_t> in;
    std::vector<uint32_t> out(instruction.bits + 1);
    for (const lockstep::Value operand : instruction.operands) in.push_back(values[operand].at(lane));
    if (in[0] != 0 && perform(static_cast<vl::Call>(instruction.n), heap(lane), &in[1], out.data()))
      live(lane) = 0;
    return out;
  }

  void invoke(size_t function, const Lanes& active) {
    const std::vector<Instruction>& code = plan_.functions[function].code;
    std::vector<Lanes> values(code.size());
    std::map<size_t, std::array<std::vector<uint32_t>, kMostLanes>> results;
    for (size_t at = 0; at < code.size(); ++at)
      if (code[at].kind == Kind::Const) values[at].fill(code[at].n);
    for (size_t at = 0; at < code.size(); ++at) {
      const Instruction& instruction = code[at];
      std::array<Lanes, 3> in{};
      for (size_t i = 0; i < std::min<size_t>(instruction.operands.size(), 3); ++i)
        std::copy_n(values[instruction.operands[i]].begin(), plan_.lanes, in.at(i).begin());
      if (instruction.kind == Kind::Invoke) invoke(instruction.n, in[0]);
      if (instruction.kind == Kind::Loop) values[at].fill(0);
      if (instruction.kind == Kind::End) at = after_pass(code, at, values);
      if (instruction.kind == Kind::If ? !any(in[0]) : instruction.kind == Kind::Until && any(in[0]))
        at = partner(code, at);
      for (uint32_t lane = 0; lane < plan_.lanes && instruction.kind < Kind::Invoke; ++lane) {
        const auto [a, b, c] = std::array{in[0].at(lane), in[1].at(lane), in[2].at(lane)};
        uint32_t& value = values[at].at(lane);
        switch (instruction.kind) {
          case Kind::State: value = slot(instruction.is_mask, instruction.n, lane); break;
          case Kind::Commit: slot(instruction.is_mask, instruction.n, lane) = a; break;
          case Kind::LaneNumber: value = heap(lane).base; break;
          case Kind::Read: value = b != 0 ? word(instruction, a, lane) : 0; break;
          case Kind::Write: a != 0 ? void(word(instruction, b, lane) = c) : void(); break;
          case Kind::Active: value = instruction.n == 0 ? active.at(lane) : live(lane); break;
          case Kind::Any: value = any(in[0]) ? 1 : 0; break;
          case Kind::Call: results[at].at(lane) = call(instruction, values, lane); break;
          case Kind::Part: value = results[instruction.operands[0]].at(lane)[instruction.n]; break;
          default: value = compute(instruction, a, b, c);
        }
      }
    }
  }

  /// Goes back if the End is that of a counted loop with passes left.
  static size_t after_pass(const std::vector<Instruction>& code, size_t end, std::vector<Lanes>& values) {
    const size_t opener = partner(code, end);
    if (code[opener].kind != Kind::Loop) return end;
    values[opener].fill(values[opener][0] + 1);
    return values[opener][0] < code[opener].n ? opener : end;
  }

  /// The End of an If, or what an End or Until closes.
  static size_t partner(const std::vector<Instruction>& code, size_t at) {
    const size_t step = code[at].kind == Kind::If ? 1 : SIZE_MAX;
    for (int depth = 0;; at += step) {
      const Kind kind = code[at].kind;
      depth += kind == Kind::If || kind == Kind::Loop ? 1 : kind == Kind::End || kind == Kind::Until ? -1 : 0;
      if (depth == 0) return at;
    }
  }

  const lockstep::Plan& plan_;
  const vl::Job& job_;
  vl::RandomStream noise_;
};

}  // namespace

LockstepInterpreter::LockstepInterpreter(const lockstep::Plan& plan) : HostProcessor(1) {
  if (plan.lanes > kMostLanes) throw internal_error("too many lanes to interpret");
  add_kernel({nullptr,
              [&plan](const vl::Launch* launch) {
                Group(plan, *static_cast<const vl::Job*>(launch->columns)).run();
              },
              nullptr});
}

}  // namespace verilane::testing
