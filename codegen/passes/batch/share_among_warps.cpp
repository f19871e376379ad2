// A block's warps share one frame, and meet at a barrier after each phase. Tasks are placed from the end of
// the cycle backwards: one whose earliest readers are all in one piece joins them, so its value stays in a
// register; any other goes a phase earlier. Nothing is computed twice, since fetching instructions is what
// limits a large kernel.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "codegen/passes/batch/plan.h"

namespace verilane::batch {
namespace {

/// Phases are counted back from the last, which holds the commits and the calls with an effect.
struct Seat {
  uint32_t phase = 0;
  uint32_t warp = 0;
  bool operator==(const Seat&) const = default;
};

uint32_t choose_warps(const TaskGraph& graph, const Target& target) {
  if (target.warps != 0) return target.warps;
  // Small frames fill a multiprocessor by sharing it, with no barriers to pay. For PicoRV32 on an H200, 4, 8
  // and 16 warps gave 15.9, 16.2 and 12.1 G lane-cycles a second.
  constexpr uint32_t kWantedWarps = 8;
  const uint64_t frame_bytes = (graph.planes + graph.logic.luts.size() / 8 + 64) * kGpuSlotBytes;
  const uint64_t resident = std::max<uint64_t>(target.shared_bytes / frame_bytes, 1);
  return ceil_div(kWantedWarps, resident);
}

class Seating {
 public:
  Seating(const TaskGraph& graph, const std::vector<uint32_t>& order, uint32_t warps)
      : graph_(graph), order_(order), warps_(warps), seats_(graph.tasks.size()), levels_(graph.tasks.size()) {
    for (const uint32_t index : order) {
      for (const uint32_t value : graph.tasks[index].operands) {
        const uint32_t producer = graph.producer[value];
        if (producer != kNoTask)
          levels_[index] = std::max(levels_[index], levels_[producer] + (is_slow(producer) ? 1 : 0));
      }
    }
  }

  std::vector<Seat> run() {
    // Slow calls that do not depend on each other should share a phase. Each round moves them to that of
    // the earliest, which the round before has shown.
    constexpr int kRounds = 4;
    for (int round = 0; round < kRounds; ++round) {
      const std::map<uint32_t, uint32_t> before = phase_of_level_;
      phases_.clear();
      memory_warps_.clear();
      for (const uint32_t index : order_)
        if (has_effect(index)) seat(index, effect_seat(index));
      for (auto index = order_.rbegin(); index != order_.rend(); ++index)
        if (!has_effect(*index)) seat(*index, find_seat(*index));
      if (phase_of_level_ == before) break;
    }
    return std::move(seats_);
  }

 private:
  struct Loads {
    std::vector<uint32_t> of_warp;
    uint32_t open_warp = 0;
    uint32_t open_until = 0;  ///< The load at which another warp takes over.
  };

  [[nodiscard]] const Call<uint32_t>* call_of(uint32_t index) const {
    const Task& task = graph_.tasks[index];
    return task.kind == Task::Kind::Call ? &graph_.calls[task.index] : nullptr;
  }
  [[nodiscard]] bool has_effect(uint32_t index) const {
    return call_of(index) != nullptr && batch::has_effect(call_of(index)->kind);
  }
  [[nodiscard]] bool is_slow(uint32_t index) const {
    return call_of(index) != nullptr && !makes_stimulus(call_of(index)->kind);
  }

  Loads& loads(uint32_t phase) {
    if (phase >= phases_.size()) phases_.resize(phase + 1, {std::vector<uint32_t>(warps_)});
    return phases_[phase];
  }

  uint32_t idlest_warp(uint32_t phase) {
    const std::vector<uint32_t>& of_warp = loads(phase).of_warp;
    return std::ranges::min_element(of_warp) - of_warp.begin();
  }

  /// Neighbours in the order share operands, so a warp takes a run of them.
  uint32_t open_warp(uint32_t phase) {
    constexpr uint32_t kRun = 400;
    Loads& known = loads(phase);
    if (known.of_warp[known.open_warp] >= known.open_until) {
      known.open_warp = idlest_warp(phase);
      known.open_until = known.of_warp[known.open_warp] + kRun;
    }
    return known.open_warp;
  }

  void seat(uint32_t index, Seat seat) {
    seats_[index] = seat;
    loads(seat.phase).of_warp[seat.warp] += call_of(index) != nullptr ? cost_of(*call_of(index)) : 1;
  }

  /// Writes to one column stay on one warp, and so in order.
  Seat effect_seat(uint32_t index) {
    const Call<uint32_t>& call = *call_of(index);
    if (call.kind != CallKind::Write) return {0, idlest_warp(0)};
    return {0, memory_warps_.emplace(call.index, idlest_warp(0)).first->second};
  }

  Seat find_seat(uint32_t index) {
    const Task& task = graph_.tasks[index];
    if (task.kind == Task::Kind::Commit) return {0, open_warp(0)};
    Seat earliest;
    bool is_first = true;
    bool can_join = task.kind == Task::Kind::Lut;
    for (const uint32_t value : graph_.results_of(task)) {
      for (const uint32_t reader : graph_.readers[value]) {
        const Seat seat = seats_[reader];
        if (is_first || seat.phase > earliest.phase) can_join = task.kind == Task::Kind::Lut;
        if (is_first || seat.phase > earliest.phase) earliest = seat;
        if (seat.phase == earliest.phase) can_join &= seat == earliest && call_of(reader) == nullptr;
        is_first = false;
      }
    }
    const size_t fullest = std::max<size_t>(2 * graph_.tasks.size() / warps_, 64);
    if (can_join && loads(earliest.phase).of_warp[earliest.warp] < fullest) return earliest;
    uint32_t phase = earliest.phase + 1;
    if (task.kind == Task::Kind::Lut) return {phase, open_warp(phase)};
    if (is_slow(index))
      phase = phase_of_level_[levels_[index]] = std::max(phase_of_level_[levels_[index]], phase);
    return {phase, idlest_warp(phase)};
  }

  const TaskGraph& graph_;
  const std::vector<uint32_t>& order_;
  uint32_t warps_;
  std::vector<Seat> seats_;
  std::vector<uint32_t> levels_;  ///< For each task, the most slow calls on a path to it.
  std::map<uint32_t, uint32_t> phase_of_level_;
  std::map<uint32_t, uint32_t> memory_warps_;
  std::vector<Loads> phases_;
};

/// Turns seated tasks into pieces. Registers are as many as the values; ptxas allocates the real ones.
class PieceWriter {
 public:
  PieceWriter(const TaskGraph& graph, std::vector<Seat> seats, uint32_t warps)
      : graph_(graph),
        seats_(std::move(seats)),
        warps_(warps),
        slots_(graph.producer.size()),
        piece_of_(graph.tasks.size()),
        done_(graph.tasks.size()),
        slot_count_(graph.planes) {
    std::iota(slots_.begin(), slots_.begin() + graph.planes, 0);
  }

  Plan run(const std::vector<uint32_t>& order) {
    const uint32_t phases = seats_.empty() ? 1 : std::ranges::max(seats_, {}, &Seat::phase).phase + 1;
    std::vector<std::vector<uint32_t>> by_seat(size_t{phases} * warps_);
    for (const uint32_t index : order)
      by_seat[seats_[index].phase * warps_ + seats_[index].warp].push_back(index);

    Plan plan{.warps = warps_, .state_slots = {slots_.begin(), slots_.begin() + graph_.planes}};
    for (uint32_t phase = phases; phase-- > 0;) {
      Phase& pieces = plan.phases.emplace_back();
      for (uint32_t warp = 0; warp < warps_; ++warp)
        write_warp(pieces, {phase, warp}, by_seat[phase * warps_ + warp]);
    }
    plan.slots = slot_count_;
    return plan;
  }

 private:
  static constexpr uint32_t kBarrier = kNoTask;

  /// The calls come first. A commit waits behind a barrier if another warp may still read the old value.
  void write_warp(Phase& pieces, Seat seat, const std::vector<uint32_t>& tasks) {
    constexpr size_t kLongestPiece = 1500;  // ptxas takes time that grows faster than a function's length.
    std::vector<uint32_t> logic;
    std::vector<uint32_t> late = {kBarrier};
    for (const uint32_t index : tasks)
      if (graph_.tasks[index].kind == Task::Kind::Call) pieces.push_back({seat.warp, write_call(index)});
    for (const uint32_t index : tasks) {
      if (graph_.tasks[index].kind == Task::Kind::Call) continue;
      const bool waits =
          graph_.tasks[index].kind == Task::Kind::Commit && must_wait(graph_.tasks[index].index, seat);
      (waits ? late : logic).push_back(index);
      done_[index] = !waits;
    }
    if (seat.phase == 0) logic.insert(logic.end(), late.begin(), late.end());
    for (size_t i = 0; i < logic.size(); ++i)
      if (logic[i] != kBarrier) piece_of_[logic[i]] = pieces_made_ + 1 + i / kLongestPiece;
    saved_.clear();
    for (size_t first = 0; first < logic.size(); first += kLongestPiece) {
      ++pieces_made_;
      registers_.clear();
      for (size_t i = first; i < std::min(first + kLongestPiece, logic.size()); ++i)
        logic[i] == kBarrier ? write_barrier(late) : write_task(logic[i]);
      pieces.push_back({seat.warp, std::exchange(code_, {})});
    }
  }

  /// Every warp reads plane 0 between cycles.
  [[nodiscard]] bool must_wait(uint32_t plane, Seat seat) const {
    return plane == 0 || std::ranges::any_of(graph_.readers[plane], [&](uint32_t reader) {
             return seats_[reader].phase == 0 && (seats_[reader] != seat || !done_[reader]);
           });
  }

  uint32_t new_slot(uint32_t value) { return slots_[value] = slot_count_++; }

  Call<uint32_t> write_call(uint32_t index) {
    done_[index] = true;
    return graph_.calls[graph_.tasks[index].index].converted([&](uint32_t value) { return slots_[value]; },
                                                             [&](uint32_t value) { return new_slot(value); });
  }

  Place new_register(uint32_t value) { return {registers_.emplace(value, registers_.size()).first->second}; }

  Place in_register(uint32_t value) {
    if (const auto known = registers_.find(value); known != registers_.end()) return {known->second};
    const auto saved = saved_.find(value);
    code_.push_back(Instruction::copy(new_register(value),
                                      {saved != saved_.end() ? saved->second : slots_[value], true}));
    return code_.back().target;
  }

  /// Past the barrier the state is being overwritten, so a plane that moves to another is fetched first.
  void write_barrier(const std::vector<uint32_t>& late) {
    for (const uint32_t commit : late) {
      if (commit == kBarrier || graph_.tasks[commit].operands[0] >= graph_.planes) continue;
      const uint32_t plane = graph_.tasks[commit].operands[0];
      const Place value = in_register(plane);
      if (piece_of_[commit] != pieces_made_ && !saved_.contains(plane))
        code_.push_back(Instruction::copy({saved_[plane] = slot_count_++, true}, value));
    }
    code_.push_back({.kind = Instruction::Kind::Barrier, .size = 0});
  }

  void write_task(uint32_t index) {
    const Task& task = graph_.tasks[index];
    if (task.kind == Task::Kind::Commit)
      return code_.push_back(Instruction::copy({task.index, true}, in_register(task.operands[0])));
    const Lut& lut = graph_.logic.luts[task.index];
    const uint32_t value = graph_.value_of(task);
    Instruction instruction{
        .kind = Instruction::Kind::Lut, .size = lut.size, .table = lut.table, .location = lut.location};
    for (size_t i = 0; i < lut.size; ++i) instruction.operands[i] = in_register(lut.operands[i]);
    instruction.target = new_register(value);
    code_.push_back(instruction);
    if (std::ranges::any_of(graph_.readers[value],
                            [&](uint32_t reader) { return piece_of_[reader] != pieces_made_; }))
      code_.push_back(Instruction::copy({new_slot(value), true}, instruction.target));
  }

  const TaskGraph& graph_;
  std::vector<Seat> seats_;
  uint32_t warps_;
  std::vector<uint32_t> slots_;     ///< For each value.
  std::vector<uint32_t> piece_of_;  ///< For each task, from 1; 0 until its warp is written.
  std::vector<bool> done_;          ///< For each task: whether it is known to run before the barrier.
  uint32_t slot_count_;
  uint32_t pieces_made_ = 0;
  std::unordered_map<uint32_t, uint32_t> registers_;
  std::unordered_map<uint32_t, uint32_t> saved_;  ///< This warp's copies of old state planes.
  std::vector<Instruction> code_;
};

}  // namespace

Plan share_among_warps(const TaskGraph& graph, const std::vector<uint32_t>& order, const Target& target) {
  const uint32_t warps = choose_warps(graph, target);
  return PieceWriter(graph, Seating(graph, order, warps).run(), warps).run(order);
}

}  // namespace verilane::batch
