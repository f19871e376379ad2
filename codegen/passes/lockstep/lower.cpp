#include "codegen/passes/lockstep/lower.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/passes/lockstep/function.h"
#include "codegen/passes/lockstep/shorten_lives.h"
#include "codegen/passes/lockstep/sweep.h"
#include "codegen/passes/sequence/unfold.h"

namespace verilane::lockstep {

using Op = program::Code;

const Linker::Callee& Linker::callee(program::RoutineId id) {
  if (!callees.contains(id)) {
    Callee made = FunctionLowering(*this, id).run();
    callees[id] = std::move(made);
  }
  return callees[id];
}

FunctionLowering::FunctionLowering(Linker& linker, program::RoutineId id)
    : linker_(linker),
      id_(id),
      closers_(find_closers(routine_)),
      uses_(closers_.size()),
      values_(closers_.size()) {
  for (const Step& step : routine_.code)
    for (const Old operand : step.operands) ++uses_[index_of(operand)];
}

Linker::Callee FunctionLowering::run() {
  const auto& [name, is_harmless] = linker_.sequence.functions[index_of(id_)];
  Touches all = touches_of(0, routine_.code.size());
  lanes_ =
      linker_.plan.has_vectors() ? b_.add({Kind::Active, true, {}, is_harmless ? 1U : 0U}) : b_.mask(true);
  condition_ = b_.mask(true);
  cache_.enter(is_harmless ? b_.mask(true) : lanes_);
  walk(0, routine_.code.size());
  cache_.leave();
  for (const Linker::Callee* callee : all.callees) {
    all.read.insert(callee->read.begin(), callee->read.end());
    all.written.insert(callee->written.begin(), callee->written.end());
  }
  linker_.plan.functions.push_back({name, b_.code()});
  return {static_cast<uint32_t>(linker_.plan.functions.size() - 1), std::move(all.read),
          std::move(all.written)};
}

bool FunctionLowering::Touches::writes(uint32_t owner) const {
  return written.contains(owner) ||
         std::ranges::any_of(callees, [&](const auto* callee) { return callee->written.contains(owner); });
}

bool FunctionLowering::Touches::needs_in_slot(uint32_t owner) const {
  return writes(owner) ||
         std::ranges::any_of(callees, [&](const auto* callee) { return callee->read.contains(owner); });
}

uint32_t FunctionLowering::exit_slot(uint32_t target) {
  if (!exit_slots_.contains(target)) exit_slots_[target] = homes_.new_slot(1);
  return exit_slots_[target];
}

FunctionLowering::Touches FunctionLowering::touches_of(uint32_t first, uint32_t end) {
  Touches touches;
  for (uint32_t at = first; at < end; ++at) {
    const Step& step = routine_.code[at];
    const Op code = step.code;
    touches.work += does_work(code) ? words32(std::max(step.type.number, 1U)) : 0;
    touches.needs_branch |= needs_branch(code);
    if (code == Op::Call) touches.callees.push_back(&linker_.callee(static_cast<program::RoutineId>(step.n)));
    if (code >= Op::Load && code <= Op::Resize) {
      // Loading a list shares it, which its header must note.
      const bool writes = code >= Op::Store || (code == Op::Load && step.type.is_aggregate());
      (writes ? touches.written : touches.read)
          .insert(index_of(program::root_of(routine_, step.operands[0])));
    }
    if (code != Op::Exit) continue;
    const uint32_t target = index_of(step.operands[0]);
    touches.written.insert(homes_.slots[exit_slot(target)].owner);
    if (target < first) touches.exits.insert(target);
  }
  return touches;
}

void FunctionLowering::walk(uint32_t first, uint32_t end) {
  const size_t conditions = cache_.conditions.size();
  for (uint32_t at = first; at < end && b_.constant(condition_) != 0U; ++at) {
    const Step& step = routine_.code[at];
    b_.set_location(location_ = step.location);
    if (step.code == Op::If) {
      at = branch(at);
    } else if (step.code == Op::Block) {
      if (exit_slots_.contains(at)) cache_.store(exit_slots_[at], b_.mask(false), b_.mask(true));
      under(b_.mask(true), [&] { walk(at + 1, closers_[at]); });
      without_leavers(touches_of(at, closers_[at]));
      at = closers_[at];
    } else if (step.code == Op::Loop) {
      is_counted(step) ? counted_loop(at) : loop(at);
      at = closers_[at];
    } else if (step.code == Op::Exit) {
      cache_.store(exit_slots_[index_of(step.operands[0])], b_.mask(true), condition_);
      condition_ = b_.mask(false);
    } else if (step.code == Op::Call) {
      invoke(step);
    } else if (!is_place(step.code)) {
      values_[at] = step.code >= Op::Load && step.code <= Op::Resize ? access(at) : compute(step);
    }
  }
  cache_.conditions.resize(conditions);
}

void FunctionLowering::under(Value condition, const std::function<void()>& write) {
  const Value before = condition_;
  condition_ = cache_.conditions.emplace_back(b_.both(before, condition));
  if (b_.constant(condition_) != 0U) write();
  cache_.conditions.pop_back();
  condition_ = before;
}

void FunctionLowering::without_leavers(const Touches& touches) {
  for (const uint32_t target : touches.exits)
    condition_ =
        cache_.conditions.emplace_back(b_.both(condition_, b_.invert(cache_.whole(exit_slots_[target]))));
}

/// Returns the index of its End.
uint32_t FunctionLowering::branch(uint32_t at) {
  const uint32_t middle = closers_[at];
  const uint32_t end = routine_.code[middle].code == Op::Else ? closers_[middle] : middle;
  const Value test = b_.mask_of((*this)[routine_.code[at].operands[0]]);
  arm(at + 1, middle, test);
  if (middle != end) arm(middle + 1, end, b_.invert(test));
  without_leavers(touches_of(at, end));
  return end;
}

void FunctionLowering::arm(uint32_t first, uint32_t end, Value condition) {
  // A branch saves less where it is taken for any of many lanes.
  const uint64_t most_work = linker_.plan.lanes == 1 ? 12 : 60;
  const Touches touches = touches_of(first, end);
  under(condition, [&] {
    if (b_.constant(condition) || (!touches.needs_branch && touches.work <= most_work))
      return walk(first, end);
    in_branch(touches, [&] { walk(first, end); });
  });
}

void FunctionLowering::in_branch(const Touches& touches, const std::function<void()>& write) {
  cache_.flush([&](uint32_t owner) { return touches.needs_in_slot(owner); });
  const Value lanes = active();
  b_.add({Kind::If, false, {lanes}});
  in_region(lanes, write);
  b_.add({Kind::End});
  cache_.drop([&](uint32_t owner) { return touches.writes(owner); });
}

void FunctionLowering::in_region(Value lanes, const std::function<void()>& write) {
  const Value first = b_.code().size();
  const Value lanes_before = std::exchange(lanes_, linker_.plan.has_vectors() ? lanes : b_.mask(true));
  const Value condition_before = std::exchange(condition_, b_.mask(true));
  cache_.enter(lanes_);
  write();
  cache_.leave();
  b_.forget_from(first);
  lanes_ = lanes_before;
  condition_ = condition_before;
}

void FunctionLowering::loop(uint32_t at) {
  const Touches touches = touches_of(at, closers_[at]);
  const uint32_t looping = homes_.new_slot(1);
  in_branch(touches, [&] {
    cache_.drop([&](uint32_t owner) { return touches.writes(owner); });
    cache_.commit(looping, lanes_);
    ++writes_;
    const Value first = b_.add({Kind::Loop});
    Value again = 0;
    in_region(cache_.fetch(looping), [&] {
      if (exit_slots_.contains(at)) cache_.store(exit_slots_[at], b_.mask(false), b_.mask(true));
      walk(at + 1, closers_[at]);
      again = b_.both(active(), b_.add({Kind::Active, true, {}, 1}));
      cache_.commit(looping, again);
    });
    b_.add({Kind::Until, false, {again}});
    b_.forget_from(first);
  });
  without_leavers(touches);
}

void FunctionLowering::counted_loop(uint32_t at) {
  const Step& step = routine_.code[at];
  const Touches touches = touches_of(at, closers_[at]);
  const auto write = [&] {
    cache_.flush([&](uint32_t owner) { return touches.needs_in_slot(owner); });
    cache_.drop([&](uint32_t owner) { return touches.writes(owner); });
    ++writes_;
    const Value pass =
        b_.add({Kind::Loop, false, {}, static_cast<uint32_t>(step.n), static_cast<uint32_t>(step.m)},
               low_mask(std::bit_width(static_cast<uint64_t>(step.n))));
    values_[at] = as_rope(pass);
    in_region(lanes_, [&] { walk(at + 1, closers_[at]); });
    b_.add({Kind::End});
    b_.forget_from(pass);
    cache_.drop([&](uint32_t owner) { return touches.writes(owner); });
  };
  b_.constant(condition_) ? write() : in_branch(touches, write);
}

void FunctionLowering::invoke(const Step& step) {
  const Touches touches{.callees = {&linker_.callee(static_cast<program::RoutineId>(step.n))}};
  const auto write = [&] {
    cache_.flush([&](uint32_t owner) { return touches.needs_in_slot(owner); });
    b_.add({Kind::Invoke, false, {lanes_}, touches.callees[0]->function});
    cache_.drop([&](uint32_t owner) { return touches.writes(owner); });
    ++writes_;
  };
  b_.constant(condition_) ? write() : in_branch(touches, write);
}

std::vector<Value> FunctionLowering::call(vl::Call what, std::vector<Value> operands, uint32_t results) {
  operands.insert(operands.begin(), active());
  const Value made =
      b_.add({Kind::Call, false, std::move(operands), static_cast<uint32_t>(what), 0, results});
  std::vector<Value> parts;
  for (uint32_t i = 0; i < results; ++i) parts.push_back(b_.add({Kind::Part, false, {made}, i}));
  return parts;
}

std::vector<Value> FunctionLowering::act(vl::Call what, std::vector<Value> operands, uint32_t results) {
  operands.insert(operands.begin(), b_.word(location_));
  ++writes_;
  return call(what, std::move(operands), results);
}

Plan lower(const program::Sequence& sequence, Isa isa, uint32_t lanes) {
  Plan plan{.isa = isa, .lanes = lanes, .questions = sequence.questions, .remarks = sequence.remarks};
  Linker linker(sequence, plan);
  const uint32_t start = linker.callee(sequence.start).function;
  const uint32_t step = linker.callee(sequence.step).function;
  for (const auto& [name, function] : {std::pair("start", start), {"step", step}})
    plan.functions.push_back({name, {{Kind::Active, true}, {Kind::Invoke, false, {0}, function}}});
  sweep(plan, linker.homes.slots);
  if (isa != Isa::Cuda)  // There the slots are registers themselves.
    for (Function& function : plan.functions) shorten_lives(function);
  return plan;
}

}  // namespace verilane::lockstep
