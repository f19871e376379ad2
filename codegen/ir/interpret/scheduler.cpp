#include "codegen/ir/interpret/scheduler.h"

#include <utility>

namespace verilane::program::interpret {
namespace {

/// Makes room in a full vector. Leaving it half empty keeps the cost of a push constant.
bool drop_if_full(auto& entries, const auto& is_stale) {
  if (entries.size() < entries.capacity()) return false;
  std::erase_if(entries, is_stale);
  entries.reserve(std::max<size_t>(2 * entries.size(), 8));
  return true;
}

void adopt(Process* parent, Process& child) {
  child.parent = parent;
  if (parent == nullptr) return;
  child.place_in_parent = parent->children.size();
  parent->children.push_back(&child);
}

}  // namespace

void enlist(std::vector<Waiter>& waiters, Process& process) {
  drop_if_full(waiters, [](const Waiter& waiter) { return waiter.is_stale(); });
  waiters.push_back({&process, process.epoch});
}

uint64_t Scheduler::bytes() const {
  return spawned_alive_ * sizeof(Process) + delayed_bytes_ + regions_[0].stores.bytes() +
         regions_[1].stores.bytes();
}

Process& Scheduler::create(RoutineId routine, bool is_reactive) {
  if (ended_.empty()) ended_.push_back(&processes_.emplace_back());
  Process& process = *ended_.back();
  ended_.pop_back();
  process.root = process.routine = routine;
  process.is_alive = true;
  process.is_reactive = is_reactive;
  return process;
}

Process& Scheduler::spawn(Process& parent, RoutineId routine, bool is_detached) {
  Process& child = create(routine, parent.is_reactive);
  child.root = parent.root;
  child.birth = ++births_;
  ++spawned_alive_;
  if (!is_detached) {
    adopt(&parent, child);
    child.child_number = ++parent.children_spawned;
    ++parent.children_alive;
  }
  wake(child);
  return child;
}

Process* Scheduler::find(uint64_t birth) {
  const auto found = std::ranges::find(processes_, birth, &Process::birth);
  return birth == 0 || found == processes_.end() ? nullptr : &*found;
}

void Scheduler::end(Process& process) {
  if (Process* const parent = process.parent) {
    parent->children.back()->place_in_parent = process.place_in_parent;
    parent->children[process.place_in_parent] = parent->children.back();
    parent->children.pop_back();
    if (process.child_number > 0) --parent->children_alive;
    if (parent->join_left > 0 && process.child_number > parent->join_above) {
      if (--parent->join_left == 0) wake(*parent);
    }
  }
  for (Process* const child : process.children) {
    child->child_number = 0;
    adopt(process.parent, *child);
  }
  if (process.birth > 0) --spawned_alive_;
  process = {.epoch = process.epoch + 1};
  ended_.push_back(&process);
}

void Scheduler::end_descendants(Process& process) {
  while (!process.children.empty()) end(*process.children.back());
}

void Scheduler::wake_all(std::vector<Waiter>& waiters, bool is_time_out) {
  for (const Waiter& waiter : waiters) {
    if (waiter.is_stale()) continue;
    wake(*waiter.process);
    waiter.process->was_timed_out = is_time_out;
  }
  waiters.clear();
}

void Scheduler::wake_after(Process& process, uint64_t ticks) {
  if (ticks == 0) return enlist(regions(process.is_reactive).inactive, process);
  if (now_ + ticks < now_) return;  // That time never comes.
  if (drop_if_full(timers_, [](const Timer& timer) { return timer.waiter.is_stale(); }))
    std::make_heap(timers_.begin(), timers_.end());
  timers_.push_back({now_ + ticks, {&process, process.epoch}});
  std::push_heap(timers_.begin(), timers_.end());
}

void Scheduler::take_round(bool is_reactive, std::vector<Waiter>& round) {
  round.clear();
  round.swap(regions(is_reactive).ready);
  const auto order = [](const Waiter& waiter) {
    return std::pair(waiter.process->root, waiter.process->birth);
  };
  if (!std::ranges::is_sorted(round, {}, order)) std::ranges::sort(round, {}, order);
}

void Scheduler::drop_timer() {
  std::pop_heap(timers_.begin(), timers_.end());
  timers_.pop_back();
}

std::optional<uint64_t> Scheduler::next_time() {
  while (!timers_.empty() && timers_.front().waiter.is_stale()) drop_timer();
  std::optional<uint64_t> time;
  if (!delayed_stores_.empty()) time = delayed_stores_.begin()->first.first;
  if (!timers_.empty() && (!time || timers_.front().time < *time)) time = timers_.front().time;
  return time;
}

void Scheduler::advance_to(uint64_t time) {
  now_ = time;
  for (; !timers_.empty() && timers_.front().time <= time; drop_timer()) {
    const Waiter& waiter = timers_.front().waiter;
    if (waiter.is_stale()) continue;
    wake(*waiter.process);
    waiter.process->was_timed_out = true;
  }
  while (!delayed_stores_.empty() && delayed_stores_.begin()->first.first <= time) {
    auto due = delayed_stores_.extract(delayed_stores_.begin());
    delayed_bytes_ -= due.mapped().bytes();
    regions(due.key().second).stores = std::move(due.mapped());
  }
}

}  // namespace verilane::program::interpret
