// Belady's rule: when registers run out, evict the value whose next use is furthest. A C++ compiler does no
// better on straight-line code, and takes a hundred times as long.
#include <algorithm>
#include <numeric>
#include <utility>

#include "codegen/passes/batch/plan.h"

namespace verilane::batch {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

/// The table that gives the same function once operand `order[i]` has become operand i.
uint8_t reorder_table(uint8_t table, const std::array<uint32_t, 3>& order) {
  std::array<uint8_t, 3> operands{};
  for (size_t i = 0; i < 3; ++i) operands[order[i]] = Lut::kOperandTables[i];
  return apply_table(table, operands[0], operands[1], operands[2]);
}

/// Hands out the slots after the state planes. The one freed last is reused first, since it is still cached.
class SlotPool {
 public:
  explicit SlotPool(uint32_t planes) : count_(planes) {}
  uint32_t take() {
    if (free_.empty()) return count_++;
    const uint32_t slot = free_.back();
    free_.pop_back();
    return slot;
  }
  void release(uint32_t slot) { free_.push_back(slot); }
  [[nodiscard]] uint32_t count() const { return count_; }

 private:
  uint32_t count_;
  std::vector<uint32_t> free_;
};

void number_slots_by_first_use(Plan& plan) {
  std::vector<uint32_t> numbers(plan.slots, kNone);
  plan.slots = 0;
  plan.for_each_slot([&](uint32_t& slot) {
    if (numbers[slot] == kNone) numbers[slot] = plan.slots++;
    slot = numbers[slot];
  });
}

class Allocator {
 public:
  Allocator(const TaskGraph& graph, const std::vector<uint32_t>& order, const Target& target)
      : graph_(graph),
        order_(order),
        target_(target),
        values_(graph.producer.size()),
        registers_(target.isa == Isa::Avx512 ? 32 : 15, kNone),
        pool_(graph.planes) {
    for (uint32_t time = order.size(); time-- > 0;)
      for (const uint32_t value : graph.tasks[order[time]].operands) values_[value].uses.push_back(time);
    for (uint32_t plane = 0; plane < graph.planes; ++plane) values_[plane].slot = plane;
  }

  Plan run() {
    while (now_ < order_.size()) {
      if (task(now_).kind == Task::Kind::Call) {
        call();
      } else {
        straight_line();
      }
    }
    Plan plan{.phases = {std::move(pieces_)},
              .slots = pool_.count(),
              .state_slots = std::vector<uint32_t>(graph_.planes)};
    std::iota(plan.state_slots.begin(), plan.state_slots.end(), 0);
    number_slots_by_first_use(plan);
    return plan;
  }

 private:
  struct Value {
    std::vector<uint32_t> uses;  ///< Those still to come, the next last.
    uint32_t reg = kNone;
    uint32_t slot = kNone;
  };

  [[nodiscard]] const Task& task(uint32_t time) const { return graph_.tasks[order_[time]]; }

  /// The time of the value's next use after this task; kNone if that is not in this piece.
  [[nodiscard]] uint32_t next_use(uint32_t value, size_t skipped = 0) const {
    const std::vector<uint32_t>& uses = values_[value].uses;
    const uint32_t time = uses.size() > skipped ? uses[uses.size() - 1 - skipped] : kNone;
    return time < piece_end_ ? time : kNone;
  }

  void begin_task() {
    for (const uint32_t value : task(now_).operands) values_[value].uses.pop_back();
  }

  /// Frees what the value no longer needs.
  void retire(uint32_t value) {
    Value& known = values_[value];
    if (known.reg != kNone && next_use(value) == kNone) evict(value);
    if (known.uses.empty()) leave_slot(known);
  }

  void leave_slot(Value& value) {
    if (value.slot != kNone && value.slot >= graph_.planes) pool_.release(value.slot);
    value.slot = kNone;
  }

  void evict(uint32_t value) {
    Value& known = values_[value];
    if (known.slot == kNone && !known.uses.empty()) {
      known.slot = pool_.take();
      code_.push_back(Instruction::copy({known.slot, true}, {known.reg}));
    }
    registers_[std::exchange(known.reg, kNone)] = kNone;
  }

  /// A free register. The present task's operands keep theirs.
  uint32_t take_register() {
    const auto free = std::ranges::find(registers_, kNone);
    if (free != registers_.end()) return free - registers_.begin();
    const auto furthest = std::ranges::max_element(registers_, {}, [&](uint32_t value) -> uint64_t {
      if (std::ranges::count(task(now_).operands, value) != 0) return 0;
      // A value that is already in a slot leaves without a store.
      return uint64_t{next_use(value) - now_} * (values_[value].slot != kNone ? 2 : 1);
    });
    evict(*furthest);
    return furthest - registers_.begin();
  }

  void bind(uint32_t value, uint32_t reg) {
    values_[value].reg = reg;
    registers_[reg] = value;
  }

  Place in_register(uint32_t value) {
    if (values_[value].reg == kNone) {
      const uint32_t reg = take_register();
      code_.push_back(Instruction::copy({reg}, {values_[value].slot, true}));
      bind(value, reg);
    }
    return {values_[value].reg};
  }

  [[nodiscard]] Place anywhere(uint32_t value) const {
    return values_[value].reg != kNone ? Place{values_[value].reg} : Place{values_[value].slot, true};
  }

  /// Whether a value in a slot is read often enough soon that a load of its own pays.
  [[nodiscard]] bool is_busy(uint32_t value) const {
    constexpr uint32_t kSoon = 24;
    return next_use(value, 1) - now_ < kSoon;
  }

  /// The best operand to read from its slot has the largest score.
  [[nodiscard]] uint32_t slot_score(uint32_t value) const {
    return values_[value].reg != kNone ? 0 : next_use(value);
  }

  /// An instruction that leaves its operands alone, and may read the last from a slot.
  void plain_lookup(const Lut& lut, Instruction& instruction) {
    std::array<uint32_t, 3> operands = lut.operands;
    // AND-NOT alone has its operands in a fixed order, unless the target has every table.
    const uint8_t swapped = reorder_table(lut.table, {1, 0, 2});
    if (lut.size == 2 && (swapped == lut.table || target_.logic == Logic::Lut3) &&
        slot_score(operands[0]) > slot_score(operands[1])) {
      std::swap(operands[0], operands[1]);
      instruction.table = swapped;
    }
    for (size_t i = 0; i < lut.size; ++i)
      instruction.operands[i] =
          i + 1 < lut.size || is_busy(operands[i]) ? in_register(operands[i]) : anywhere(operands[i]);
    for (const uint32_t value : task(now_).operands)
      if (values_[value].reg != kNone && next_use(value) == kNone) evict(value);
    instruction.target = {take_register()};
  }

  /// VPTERNLOG overwrites its first operand, and may read its third from a slot.
  void ternary_lookup(const Lut& lut, Instruction& instruction) {
    constexpr uint32_t kSoon = 8;
    std::array<uint32_t, 3> order = {0, 1, 2};
    const auto value = [&](size_t i) { return lut.operands[order[i]]; };
    std::ranges::sort(order, {}, [&](uint32_t i) { return slot_score(lut.operands[i]); });
    const auto overwrite_score = [&](uint32_t candidate) -> uint64_t {
      const bool resident = values_[candidate].reg != kNone;
      return resident && next_use(candidate) == kNone ? UINT64_MAX : resident ? 0 : next_use(candidate);
    };
    if (overwrite_score(value(1)) > overwrite_score(value(0))) std::swap(order[0], order[1]);
    if (overwrite_score(value(2)) == UINT64_MAX) std::swap(order[0], order[2]);
    instruction.table = reorder_table(lut.table, order);

    if (next_use(value(0)) - now_ < kSoon) in_register(value(0));
    instruction.operands[1] = in_register(value(1));
    instruction.operands[2] = is_busy(value(2)) ? in_register(value(2)) : anywhere(value(2));
    const Place first = anywhere(value(0));
    if (!first.is_slot && next_use(value(0)) == kNone) {
      evict(value(0));
      instruction.target = first;
    } else {
      instruction.target = {take_register()};
      code_.push_back(Instruction::copy(instruction.target, first));
    }
    instruction.operands[0] = instruction.target;
  }

  void lookup() {
    const Lut& lut = graph_.logic.luts[task(now_).index];
    Instruction instruction{
        .kind = Instruction::Kind::Lut, .size = lut.size, .table = lut.table, .location = lut.location};
    // Mapping can find two operands to be one value; the task lists it once.
    if (lut.size == 3 && task(now_).operands.size() < 3) {
      for (size_t i = 0; i < 3; ++i) instruction.operands[i] = in_register(lut.operands[i]);
      instruction.target = {take_register()};
      code_.push_back(
          Instruction::copy(instruction.target, std::exchange(instruction.operands[0], instruction.target)));
    } else if (lut.size == 3) {
      ternary_lookup(lut, instruction);
    } else {
      plain_lookup(lut, instruction);
    }
    code_.push_back(instruction);
    bind(graph_.value_of(task(now_)), instruction.target.index);
    for (const uint32_t value : task(now_).operands) retire(value);
    retire(graph_.value_of(task(now_)));
  }

  void commit() {
    const uint32_t plane = task(now_).index;
    const uint32_t next = task(now_).operands[0];
    const Place source = in_register(next);
    Value& old = values_[plane];
    if (!old.uses.empty()) in_register(plane);
    old.slot = kNone;
    code_.push_back(Instruction::copy({plane, true}, source));
    // The new value can be found there from now on, unless it is itself a plane that may be overwritten.
    if (next >= graph_.planes && values_[next].slot == kNone) values_[next].slot = plane;
    retire(plane);
    retire(next);
  }

  void straight_line() {
    // A C++ compiler takes time that grows faster than a function's length. An assembler does not mind.
    const uint32_t longest = target_.isa == Isa::Portable ? 200 : 4000;
    for (piece_end_ = now_; piece_end_ < order_.size() && piece_end_ - now_ < longest;) {
      if (task(piece_end_).kind == Task::Kind::Call) break;
      ++piece_end_;
    }
    for (; now_ < piece_end_; ++now_) {
      begin_task();
      task(now_).kind == Task::Kind::Lut ? lookup() : commit();
    }
    pieces_.push_back({0, std::exchange(code_, {})});
  }

  void call() {
    const Call<uint32_t>& source = graph_.calls[task(now_).index];
    begin_task();
    pieces_.push_back(
        {0, source.converted([&](uint32_t value) { return values_[value].slot; },
                             [&](uint32_t value) { return values_[value].slot = pool_.take(); })});
    for (const uint32_t value : task(now_).operands) retire(value);
    for (const uint32_t value : source.results) retire(value);
    ++now_;
  }

  const TaskGraph& graph_;
  const std::vector<uint32_t>& order_;
  const Target& target_;
  std::vector<Value> values_;
  std::vector<uint32_t> registers_;  ///< The value in each. With 16, the last is left to hold all ones.
  SlotPool pool_;
  std::vector<Instruction> code_;
  Phase pieces_;
  uint32_t now_ = 0;
  uint32_t piece_end_ = 0;
};

}  // namespace

Plan allocate_registers(const TaskGraph& graph, const std::vector<uint32_t>& order, const Target& target) {
  return Allocator(graph, order, target).run();
}

}  // namespace verilane::batch
