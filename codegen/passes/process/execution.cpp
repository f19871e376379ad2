// One path is followed at a time. A branch or an Exit is a departure for the end of some construct, where
// Slots joins the paths again; an `if` with its `else if`s is one such construct, as a `case` is.
#include "codegen/passes/process/execution.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/ir/program/evaluate.h"
#include "codegen/ir/program/points.h"
#include "codegen/passes/process/accesses.h"
#include "codegen/passes/process/messages.h"
#include "codegen/passes/process/operators.h"
#include "codegen/passes/process/prover.h"

namespace verilane::process {
namespace {

using program::Code;
using program::Instruction;
using program::Routine;
using program::Value;

constexpr uint64_t kMostPasses = 1'000'000;              ///< Of a nest of loops and recursions.
constexpr uint64_t kMostOpenPasses = uint64_t{1} << 16;  ///< Of a loop whose end depends on signals.
constexpr size_t kDeepestCalls = 1024;
constexpr size_t kMostNodes = size_t{1} << 24;
constexpr uint64_t kFirstPasses = 8;
constexpr int64_t kProofSteps = 1'000'000;

std::string_view what_it_does(Code code) {
  if (code >= Code::RealMath && code <= Code::FloatOfReal) return "arithmetic on reals that are not constant";
  if (code >= Code::Random && code <= Code::Draw) return "a random number";
  if (code >= Code::Open && code <= Code::ReadImage) return "reading or opening a file after time 0";
  if (code >= Code::DumpFile) return "dumping waveforms after time 0";
  if (code >= Code::Spawn && code <= Code::DisableFork) return "a `fork`";
  if (code == Code::Disable) return "disabling another process";
  if (code == Code::Postpone) return "$monitor";
  if (code == Code::SetTimeFormat) return "$timeformat after time 0";
  return "a queue, or a dynamic or associative array,";
}

class Execution {
 public:
  Execution(Setting& setting, const Process& process)
      : setting_(setting),
        program_(setting.program),
        draft_(setting.draft),
        process_(process),
        slots_(setting),
        messages_(setting),
        accesses_(setting, process, slots_, activation_, [this] { return path_from(0); }) {}

  Activation run() {
    const Routine& routine = *process_.routine;
    if (routine.kind == Routine::Kind::Always && process_.head == nullptr) refuse_timing(routine.location);
    Call call = begin_call(routine);
    constructs_.emplace_back();
    const bool arrives = run(call, 0, routine.code.size());
    locate(routine.location);
    end_call(call);
    close(arrives);
    accesses_.finish();
    return std::move(activation_);
  }

 private:
  struct Call {
    const Routine& routine;
    std::vector<NodeId> values;  ///< None stands for a time, which only a message can take.
    std::unordered_map<VariableId, Place> locals;
    std::vector<SlotId> slots;
  };
  /// An If, Block or Loop that the path is inside. The first is the process.
  struct Construct {
    const Instruction* opener = nullptr;
    NodeId guard = NodeId::None;    ///< The condition of the branch that is being followed.
    NodeId skipped = NodeId::None;  ///< Whether a path has gone another way before getting here.
    std::vector<Departure> departures;
    bool was_left = false;    ///< In this pass of a loop.
    bool is_counted = false;  ///< In this pass, the loop's own test was constant.
  };

  [[noreturn]] void refuse_timing(Location location) const {
    throw input_error("timing-control", setting_.where(location != 0 ? location : process_.routine->location),
                      "a design's process can wait only for signals, once, at the head of an `always`",
                      "make clocks and resets inputs, or run the source as a test bench with `verilane sim`");
  }
  [[noreturn]] void refuse_size(Location location, const std::string& message) const {
    throw input_error("too-large", setting_.where(location), message,
                      "give each loop a constant bound, and each recursion an end");
  }

  void locate(Location location) {
    accesses_.location = location != 0 ? location : process_.routine->location;
    draft_.set_location(accesses_.location);
  }
  NodeId value(const Call& call, Value id) const {
    if (call.values[index_of(id)] == NodeId::None)
      setting_.refuse(accesses_.location, "a value that is computed from the time");
    return call.values[index_of(id)];
  }

  // Paths.

  NodeId path_from(size_t first) {
    NodeId path = draft_.bit(true);
    for (const Construct& construct : std::span(constructs_).subspan(first)) {
      if (construct.skipped != NodeId::None) path = draft_.both(path, draft_.invert(construct.skipped));
      if (construct.guard != NodeId::None) path = draft_.both(path, construct.guard);
    }
    return path;
  }

  NodeId or_else(NodeId earlier, NodeId condition) {
    return earlier == NodeId::None ? condition : draft_.either(earlier, condition);
  }

  void depart(Construct& target, NodeId condition) {
    const NodeId earlier = target.departures.empty() ? NodeId::None : target.departures.back().so_far;
    target.departures.push_back({slots_.mark(), condition, or_else(earlier, condition)});
  }

  /// Leaves the innermost construct that `is_target` accepts. Returns false if there is none.
  bool leave(const auto& is_target) {
    for (size_t i = constructs_.size(); i-- > 0;) {
      constructs_[i].was_left = true;
      if (!is_target(constructs_[i].opener)) continue;
      depart(constructs_[i], path_from(i + 1));
      constructs_[i].skipped = constructs_[i].departures.back().so_far;
      return true;
    }
    return false;
  }

  /// This and each `run` return whether any path arrives at the end.
  bool close(bool arrives) {
    const Construct construct = std::move(constructs_.back());
    constructs_.pop_back();
    if (construct.opener != nullptr) locate(construct.opener->location);
    slots_.join(construct.departures, arrives);
    return arrives || !construct.departures.empty();
  }

  // Structure.

  size_t end_of(const Routine& routine, size_t opener) {
    const std::vector<uint32_t>& ends = setting_.ends_of(routine);
    return routine.code[ends[opener]].code == Code::Else ? ends[ends[opener]] : ends[opener];
  }

  bool run(Call& call, size_t begin, size_t end) {
    for (size_t at = begin; at < end; ++at) {
      const Instruction& instruction = call.routine.code[at];
      if (is_place(instruction.code)) continue;
      locate(instruction.location);
      if (instruction.code < Code::If || instruction.code > Code::Loop) {
        if (!step(call, instruction, call.values[at])) return false;
        continue;
      }
      const size_t last = end_of(call.routine, at);
      constructs_.push_back({&instruction});
      const bool arrives = instruction.code == Code::If      ? run_branches(call, at)
                           : instruction.code == Code::Block ? run(call, at + 1, last)
                                                             : run_loop(call, at + 1, last);
      if (!close(arrives)) return false;
      at = last;
    }
    return true;
  }

  /// The If with which these instructions end, or else `end`.
  size_t last_if(const Routine& routine, size_t begin, size_t end) {
    for (size_t at = begin; at < end; ++at) {
      const Code code = routine.code[at].code;
      if (code < Code::If || code > Code::Loop) continue;
      const size_t opener = std::exchange(at, end_of(routine, at));
      if (code == Code::If && at + 1 == end) return opener;
    }
    return end;
  }

  bool run_branches(Call& call, size_t at) {
    const std::vector<Instruction>& code = call.routine.code;
    const size_t own = constructs_.size() - 1;
    for (;;) {
      const size_t middle = setting_.ends_of(call.routine)[at];
      const size_t end = end_of(call.routine, at);
      const NodeId condition = value(call, code[at].operands[0]);
      if (draft_.literal(condition) != nullptr) {
        const bool can_exit =
            code[at + 1].code == Code::Exit || (middle < end && code[middle + 1].code == Code::Exit);
        constructs_[own - 1].is_counted |= can_exit;
        if (draft_.is_ones(condition)) return run(call, at + 1, middle);
      } else {
        const size_t time = slots_.mark();
        constructs_[own].guard = condition;
        if (run(call, at + 1, middle)) depart(constructs_[own], condition);
        constructs_[own].guard = NodeId::None;
        constructs_[own].skipped = or_else(constructs_[own].skipped, condition);
        slots_.undo_to(time);
      }
      if (middle == end) return true;
      at = last_if(call.routine, middle + 1, end);
      if (!run(call, middle + 1, at)) return false;
      if (at == end) return true;
    }
  }

  void count_pass(Location location) {
    if (++passes_ > kMostPasses)
      refuse_size(location, fmt::format("a nest of loops or calls takes more than {} steps", kMostPasses));
    if (draft_.graph().nodes.size() > kMostNodes)
      refuse_size(location, fmt::format("the unrolled design has more than {} operations", kMostNodes));
  }

  /// It ends when no path is left, or when the prover shows that none of those left can be taken.
  bool run_loop(Call& call, size_t begin, size_t end) {
    const Location location = accesses_.location;
    const size_t first_node = draft_.graph().nodes.size();
    if (repeats_++ == 0) passes_ = 0;
    std::optional<Prover> prover;
    Prover rough(draft_, first_node, kProofSteps);
    rough.skip_older_tests();
    for (uint64_t pass = 1, open_passes = 0; run(call, begin, end); ++pass) {
      count_pass(location);
      const bool was_left = std::exchange(constructs_.back().was_left, false);
      const bool is_counted = std::exchange(constructs_.back().is_counted, false);
      // A counted loop will most likely end by itself, and proofs take time.
      if (!was_left || (is_counted && pass % 1024 != 0)) continue;
      // So may one that a count and a signal both end. Its first passes get only short proofs.
      if (open_passes <= kFirstPasses)
        prover.emplace(draft_, first_node, open_passes < kFirstPasses ? kProofSteps / 200 : kProofSteps);
      const NodeId goes_on = path_from(0);
      if (prover->never_holds(goes_on) || (prover->has_given_up() && rough.never_holds(goes_on))) break;
      if (++open_passes > kMostOpenPasses) refuse_size(location, "this loop has no bound that can be shown");
    }
    --repeats_;
    return false;
  }

  // Calls.

  Call begin_call(const Routine& routine) {
    Call call = {routine, std::vector(routine.code.size(), NodeId::None)};
    for (const VariableId local : routine.locals) {
      if (program_[local].lifetime == program::Lifetime::Reference) continue;
      const uint32_t width = draft_[wire_of(local)].width;
      setting_.check_width(width, program_[local].location);
      call.slots.push_back(slots_.add({.width = width, .variable = local}));
      call.locals[local] = {local, call.slots.back(), 0, width};
    }
    calls_.push_back(&routine);
    return call;
  }

  void end_call(const Call& call) {
    for (const SlotId slot : call.slots) slots_.drop(slot);
    calls_.pop_back();
  }

  bool run_call(const Call& caller, const Instruction& instruction, NodeId& result) {
    const Routine& routine = program_.routines[instruction.n];
    const bool recurs = std::ranges::count(calls_, &routine) != 0;
    if (recurs) {
      if (calls_.size() > kDeepestCalls)
        refuse_size(accesses_.location, fmt::format("calls nest more than {} deep", kDeepestCalls));
      if (repeats_ == 0) passes_ = 0;
      count_pass(accesses_.location);
      if (!call_prover_) call_prover_.emplace(draft_, 0, kProofSteps);
      if (call_prover_->never_holds(path_from(0))) {
        if (routine.result != VariableId::None) result = draft_.zeros(draft_[wire_of(routine.result)].width);
        return true;
      }
    }
    Call call = begin_call(routine);
    for (size_t i = 0; i < routine.parameters; ++i) {
      const VariableId parameter = routine.locals[i];
      if (program_[parameter].lifetime == program::Lifetime::Reference) {
        call.locals[parameter] = place(caller, instruction.operands[i]);
      } else {
        slots_.write(call.locals[parameter].slot, 0, {value(caller, instruction.operands[i])});
      }
    }
    repeats_ += recurs ? 1 : 0;
    const bool arrives = run(call, 0, routine.code.size());
    repeats_ -= recurs ? 1 : 0;
    if (routine.result != VariableId::None) result = accesses_.load(call.locals[routine.result], false);
    end_call(call);
    return arrives;
  }

  // Single instructions.

  Place place(const Call& call, Value id) {
    const Instruction& instruction = call.routine[id];
    if (instruction.type.is_aggregate() || instruction.code >= Code::Element)
      setting_.refuse(accesses_.location, what_it_does(Code::Element));
    if (instruction.code == Code::Variable) {
      const auto variable = static_cast<VariableId>(instruction.n);
      if (program_[variable].lifetime != program::Lifetime::Static) return call.locals.at(variable);
      return {variable, SlotId::None, 0, draft_[wire_of(variable)].width};
    }
    Place result = place(call, instruction.operands[0]);
    const NodeId index = instruction.code == Code::Part ? NodeId::None : value(call, instruction.operands[1]);
    result.take(draft_, {index, instruction.code == Code::SignedIndex, instruction.n, instruction.m,
                         instruction.type.number});
    return result;
  }

  NodeId load(const Call& call, const Instruction& instruction) {
    const Place from = place(call, instruction.operands[0]);
    if (!instruction.type.is_bits() && from.slot == SlotId::None &&
        setting_.usage(from.variable).writers == 0)
      return messages_.text(setting_.surroundings.starting_text(from.variable));
    return accesses_.load(from, instruction.code == Code::Sampled);
  }

  /// An event also notes when it was triggered. Nothing can use that here, since it takes the time to do so.
  [[nodiscard]] bool triggers_event(const Routine& routine, const Instruction& instruction) const {
    const Instruction* next = &instruction + 1;
    if (&instruction == &routine.code.back() || (next->code != Code::Store && next->code != Code::StoreLater))
      return false;
    const program::ShapeId shape = program_[extent_of(routine, next->operands[0]).variable].shape;
    return shape != program::ShapeId::None && program_[shape].kind == program::Shape::Kind::Event;
  }

  NodeId compute(const Call& call, const Instruction& instruction) {
    const Code code = instruction.code;
    bool has_strings = !instruction.type.is_bits();
    operands_.clear();
    for (const Value operand : instruction.operands) {
      operands_.push_back(call.values[index_of(operand)]);
      has_strings |= !call.routine[operand].type.is_bits();
    }
    if (instruction.type.is_aggregate()) setting_.refuse(accesses_.location, what_it_does(Code::Make));
    if (has_strings) return messages_.lower(instruction, operands_);
    setting_.check_width(instruction.type.number, accesses_.location);
    if (code == Code::Const) return draft_.constant(program_.constants[instruction.n].value);
    if (code == Code::Default) return draft_.zeros(instruction.type.number);
    if (code == Code::Concat && triggers_event(call.routine, instruction))
      std::ranges::replace(operands_, NodeId::None, draft_.zeros(64));
    if (std::ranges::count(operands_, NodeId::None) != 0) {
      const bool converts = code == Code::RealOfBits || code == Code::Extend ||
                            (code == Code::Extract && instruction.n == 0 && instruction.type.number >= 32);
      if (converts) return NodeId::None;
      setting_.refuse(accesses_.location, "a value that is computed from the time");
    }
    if (code == Code::Div || code == Code::Rem || code == Code::SignedDiv || code == Code::SignedRem)
      accesses_.add_hazard("division by zero", draft_.equals(operands_[1], 0));
    const NodeId result = can_evaluate(code) ? lower_operator(draft_, instruction, operands_) : NodeId::None;
    if (result == NodeId::None) setting_.refuse(accesses_.location, what_it_does(code));
    return result;
  }

  void add_marks(const Call& call, const Instruction& mark) {
    const NodeId is_reached = draft_.both(path_from(0), value(call, mark.operands[0]));
    for (uint64_t index = 0; const Point& point : points_of(mark, program_, call.routine.scope)) {
      const NodeId is_chosen =
          mark.operands.size() > 1 ? draft_.equals(value(call, mark.operands[1]), index++) : draft_.bit(true);
      if (!point.name.empty() && !draft_.is_zero(is_chosen))
        activation_.statements.push_back({.kind = Statement::Kind::Mark,
                                          .text = point_text(point),
                                          .fires = draft_.both(is_reached, is_chosen),
                                          .location = mark.location});
    }
  }

  void add_statement(const Call& call, const Instruction& instruction) {
    if (is_mark(instruction)) return add_marks(call, instruction);
    program::Saying effect = {&instruction, call.routine.scope};
    NodeId fires = path_from(0);
    NodeId message = NodeId::None;
    if (instruction.code == Code::Check) {
      const NodeId holds = value(call, instruction.operands[0]);
      const bool is_cover = static_cast<program::CheckKind>(instruction.n) == program::CheckKind::Cover;
      fires = draft_.both(fires, is_cover ? holds : draft_.invert(holds));
    } else if (instruction.code != Code::Finish) {
      message = value(call, instruction.operands.back());
    }
    if (instruction.code == Code::Print) {
      const Bits* descriptor = draft_.literal(value(call, instruction.operands[0]));
      effect.descriptor = descriptor != nullptr ? descriptor->low_word() : 0;
    }
    messages_.describe(effect, message, fires, activation_.statements);
  }

  /// Returns whether the path goes on.
  bool step(Call& call, const Instruction& instruction, NodeId& result) {
    switch (instruction.code) {
      case Code::Load:
      case Code::Sampled: result = load(call, instruction); return true;
      case Code::Declare: {
        const Place& local = call.locals.at(static_cast<VariableId>(instruction.n));
        slots_.write(local.slot, 0, {draft_.zeros(local.width)});
        return true;
      }
      case Code::Store:
      case Code::StoreLater:
        if (instruction.operands.size() > 2) refuse_timing(instruction.location);
        accesses_.store(place(call, instruction.operands[0]), value(call, instruction.operands[1]),
                        instruction.code == Code::Store);
        return true;
      case Code::Exit:
        return !leave(
            [&](const Instruction* opener) { return opener == &call.routine[instruction.operands[0]]; });
      case Code::Disable:
        if (leave([&](const Instruction* opener) {
              return opener != nullptr && opener->code == Code::Block && opener->n == instruction.n;
            }))
          return false;
        break;
      case Code::Call: return run_call(call, instruction, result);
      case Code::Rises:
      case Code::Falls:
      case Code::Changes:
      case Code::After:
      case Code::Now: return true;
      case Code::Wait:
        if (&instruction != process_.head) refuse_timing(instruction.location);
        result = draft_.bit(false);
        // To come back to the head, as `iff` and `forever` do, is to end this activation.
        return !std::exchange(has_waited_, true) ||
               !leave([](const Instruction* opener) { return opener == nullptr; });
      case Code::AwaitObserved: refuse_timing(instruction.location);
      case Code::Print:
      case Code::Report:
      case Code::Check:
      case Code::Finish: add_statement(call, instruction); return true;
      case Code::Postpone: {
        const Process later = {&program_.routines[instruction.n]};
        const NodeId is_reached = path_from(0);
        Activation done = execute(setting_, later);
        if (!done.writes.empty() || !done.ports.empty()) break;
        for (const auto& [array, tally] : done.tallies)
          activation_.tallies[array].spans_words |= tally.spans_words;
        activation_.postponed.emplace_back(is_reached, std::move(done.statements));
        return true;
      }
      case Code::File:
        if (static_cast<program::FileAction>(instruction.n) != program::FileAction::Flush) break;
        result = draft_.zeros(32);
        return true;
      default:
        if (instruction.code > Code::Sort && instruction.code != Code::Draw &&
            instruction.code != Code::HasPlusarg && instruction.code != Code::ScanPlusarg)
          break;
        result = compute(call, instruction);
        return true;
    }
    setting_.refuse(accesses_.location, what_it_does(instruction.code));
  }

  Setting& setting_;
  const program::Program& program_;
  Draft& draft_;
  const Process& process_;
  Activation activation_;
  Slots slots_;
  Messages messages_;
  Accesses accesses_;
  std::vector<Construct> constructs_;
  std::vector<const Routine*> calls_;
  std::vector<NodeId> operands_;
  std::optional<Prover> call_prover_;
  uint32_t repeats_ = 0;  ///< The loops and recursions that the path is inside.
  uint64_t passes_ = 0;
  bool has_waited_ = false;
};

}  // namespace

Activation execute(Setting& setting, const Process& process) { return Execution(setting, process).run(); }

}  // namespace verilane::process
