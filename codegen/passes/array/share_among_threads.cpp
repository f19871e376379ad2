// One block of a GPU runs all the cycles of a lane, so its time is that of the longest path through a cycle.
// Steps that do not depend on each other therefore run side by side, on different warps.
#include <algorithm>
#include <set>

#include "codegen/passes/array/array_kernel.h"

namespace verilane {
namespace {

using Kind = Home::Kind;
using Method = step::Compute::Method;

constexpr uint32_t kWarp = 32;
/// With more threads, each would have under 120 registers.
constexpr uint32_t kMostSharing = 512;

/// A value in memory.
using Place = std::pair<Kind, uint64_t>;

struct Access {
  std::set<Place> reads;
  std::set<Place> writes;
};

class ThreadSharer {
 public:
  ThreadSharer(ArrayPlan& plan, std::vector<Step> steps) : plan_(plan), steps_(std::move(steps)) {
    std::erase_if(steps_, [](const Step& step) { return std::holds_alternative<step::Barrier>(step); });
  }

  std::vector<Step> run(bool is_one_function) {
    const bool is_alone = plan_.launch.cycle_blocks == 1;
    if (is_one_function && is_alone) keep_in_threads();
    find_phases();
    is_alone ? give_warps(is_one_function) : give_all_threads();
    const bool needs_last_barrier = !overlaps_next_cycle();
    std::vector<Step> steps;
    for (std::vector<Step>& phase : phases_) {
      std::ranges::move(phase, std::back_inserter(steps));
      if (&phase != &phases_.back() || needs_last_barrier) steps.emplace_back(step::Barrier{});
    }
    return steps;
  }

 private:
  /// Whether it has a value that stays in its threads.
  [[nodiscard]] bool is_tied(const Step& step) const {
    bool found = false;
    const VisitNode look = [&](NodeId id) { found |= plan_.home(id).kind == Kind::Thread; };
    for_each_node(step, graph_, look, look);
    return found;
  }

  /// How many threads could share it.
  [[nodiscard]] uint64_t items_of(const Step& step) const {
    if (const auto* loop = std::get_if<PlaneLoop>(&step)) return ceil_div(loop->copies, 32);
    if (const auto* shift = std::get_if<step::Shift>(&step))
      return ceil_div(graph_[shift->node].copies, 32) * (is_tied(step) ? 1 : graph_[shift->node].width);
    if (const auto* pick = std::get_if<step::Pick>(&step))
      return words_for(graph_[pick->node].copies) * graph_[pick->node].width;
    if (const auto* move = std::get_if<step::Move>(&step)) return words_for(graph_[move->value].width);
    if (const auto* write = std::get_if<step::WriteMemory>(&step))
      return words_for(graph_.memories[write->memory].width);
    const auto* compute = std::get_if<step::Compute>(&step);
    return compute != nullptr ? verilane::items_of(*compute, graph_) : 0;
  }

  /// A thread keeps its vector of an array in registers, if only sliced logic reads it.
  void keep_in_threads() {
    constexpr uint32_t kMostPlanes = 64;
    std::set<NodeId> in_memory;
    const VisitNode keep = [&](NodeId id) { in_memory.insert(id); };
    for (const Step& step : steps_) {
      if (std::holds_alternative<PlaneLoop>(step)) continue;
      for_each_node(step, graph_, keep, std::holds_alternative<step::Shift>(step) ? [](NodeId) {} : keep);
    }
    uint32_t planes = 0;
    const VisitNode take = [&](NodeId id) {
      const Node& node = graph_[id];
      if (in_memory.contains(id) || node.copies > 32 * kMostSharing || planes + node.width > kMostPlanes)
        return;
      plan_.homes[index_of(id)] = {Kind::Thread};
      planes += node.width;
    };
    for (const Step& step : steps_)
      for_each_node(
          step, graph_, [](NodeId) {}, take);
  }

  [[nodiscard]] Access access_of(const Step& step) const {
    Access access;
    const auto note = [](std::set<Place>& places, const Home& home) {
      if (home.kind == Kind::State || home.kind == Kind::Scratch || home.kind == Kind::Row)
        places.emplace(home.kind, home.index);
    };
    if (const auto* move = std::get_if<step::Move>(&step)) {
      note(access.reads, move->from);
      note(access.writes, move->to);
      return access;
    }
    for_each_node(
        step, graph_, [&](NodeId id) { note(access.reads, plan_.home(id)); },
        [&](NodeId id) {
          note(access.writes, plan_.home(id));
          if (graph_[id].op == Op::MemRead)
            access.reads.emplace(Kind::State, plan_.layout.memories[graph_[id].param]);
        });
    if (const auto* write = std::get_if<step::WriteMemory>(&step))
      access.writes.emplace(Kind::State, plan_.layout.memories[write->memory]);
    if (const auto* loop = std::get_if<PlaneLoop>(&step))
      for (const uint32_t reg : loop->registers)
        access.writes.emplace(Kind::State, plan_.layout.registers[reg]);
    return access;
  }

  /// Each step goes into the first phase that can have it.
  void find_phases() {
    std::map<Place, size_t> readable;  // From which phase on.
    std::map<Place, size_t> writable;
    std::map<NodeId, size_t> defined;
    size_t first_open = 0;
    for (Step& step : steps_) {
      // The steps within a `when` keep their own barriers, and it has a phase to itself.
      const bool is_fence = std::holds_alternative<step::When>(step);
      const Access access = access_of(step);
      size_t phase = is_fence ? phases_.size() : first_open;
      for (const Place& place : access.reads) phase = std::max(phase, readable[place]);
      for (const Place& place : access.writes) phase = std::max(phase, writable[place]);
      for_each_node(
          step, graph_, [&](NodeId id) { phase = std::max(phase, defined[id]); },
          [&](NodeId id) { defined[id] = phase; });
      for (const Place& place : access.reads) writable[place] = std::max(writable[place], phase + 1);
      for (const Place& place : access.writes) readable[place] = writable[place] = phase + 1;
      if (is_fence) first_open = phase + 1;
      phases_.resize(std::max({phases_.size(), phase + 1, first_open + 1}));
      phases_[phase].push_back(std::move(step));
    }
  }

  /// The first warp is left to the word-level logic. Then come the arrays that stay in their threads, each
  /// size with warps of its own while there are enough, and then the warps for all other steps.
  void give_warps(bool has_teams) {
    constexpr uint64_t kMostLeftToFirstWarp = 4;
    constexpr uint64_t kUsualThreads = 256;
    std::map<uint64_t, uint64_t, std::greater<>> tied_firsts;  // By items.
    for (const std::vector<Step>& phase : phases_)
      for (const Step& step : phase)
        if (is_tied(step)) tied_firsts[items_of(step)] = kWarp;
    std::vector<uint32_t> ends = {kWarp};
    for (auto& [items, first] : tied_firsts) {
      if (ends.back() + items > kWarp + kMostSharing) continue;
      first = ends.back();
      ends.push_back(first + round_up(items, kWarp));
    }

    uint64_t widest_loop = 0;
    uint64_t widest_phase = 0;
    for (std::vector<Step>& phase : phases_) {
      uint64_t taken = 0;
      for (Step& step : phase) {
        const bool is_loop = std::holds_alternative<PlaneLoop>(step);
        step.first_thread = is_tied(step) ? tied_firsts[items_of(step)] : 0;
        if (is_tied(step) || (!is_loop && items_of(step) <= kMostLeftToFirstWarp)) continue;
        step.first_thread = ends.back() + taken;
        taken += round_up(items_of(step), kWarp);
        if (is_loop) widest_loop = std::max(widest_loop, round_up(items_of(step), kWarp));
      }
      widest_phase = std::max(widest_phase, taken);
    }
    plan_.launch.threads = std::min<uint64_t>(
        ends.back() + std::min(widest_phase, std::max(widest_loop, kUsualThreads)), kWarp + kMostSharing);
    for (std::vector<Step>& phase : phases_)
      for (Step& step : phase) step.first_thread = step.first_thread.value_or(0) % plan_.launch.threads;
    if (ends.back() != plan_.launch.threads) ends.push_back(plan_.launch.threads);
    plan_.team_ends = has_teams ? ends : std::vector{ends.back()};
  }

  /// Where blocks share out the cycles, an idle warp would only take another block's room.
  void give_all_threads() {
    constexpr uint64_t kMostThreads = 256;
    uint64_t widest = 1;
    for (std::vector<Step>& phase : phases_) {
      for (Step& step : phase) {
        widest = std::max(widest, items_of(step));
        step.first_thread = 0;
      }
    }
    plan_.launch.threads = std::min(round_up(widest, kWarp), kMostThreads);
    plan_.team_ends = {static_cast<uint32_t>(plan_.launch.threads)};
  }

  /// Whether the last phase only computes words, from values that the first leaves alone.
  [[nodiscard]] bool overlaps_next_cycle() const {
    std::set<Place> overwritten;
    for (const Step& step : phases_.front()) overwritten.merge(access_of(step).writes);
    return !plan_.row.has_stop && std::ranges::all_of(phases_.back(), [&](const Step& step) {
      const Access access = access_of(step);
      const auto* move = std::get_if<step::Move>(&step);
      const bool is_leaders_output = move != nullptr && move->to.kind == Kind::Row && items_of(step) == 1;
      return (access.writes.empty() || is_leaders_output) &&
             std::ranges::none_of(access.reads,
                                  [&](const Place& place) { return overwritten.contains(place); });
    });
  }

  ArrayPlan& plan_;
  const Graph& graph_ = plan_.graph;
  std::vector<Step> steps_;
  std::vector<std::vector<Step>> phases_{1};
};

}  // namespace

std::vector<Step> share_among_threads(ArrayPlan& plan, std::vector<Step> steps, bool is_one_function) {
  return ThreadSharer(plan, std::move(steps)).run(is_one_function);
}

}  // namespace verilane
