#include <bit>
#include <set>
#include <tuple>

#include "codegen/passes/array/array_kernel.h"

namespace verilane {
namespace {

using CopyMap = std::vector<uint32_t>;

/// Shifts are chosen for this many copies at a time, so a shifted load strays no further from its plane.
constexpr size_t kGroupCopies = 512;
static_assert(kGroupCopies + 64 <= 64 * kGuardWords);

/// Consecutive copies that need the same shifts.
struct ShiftRun {
  size_t first = 0;
  size_t end = 0;
  std::set<int64_t> shifts;
};

int64_t shift_of(const CopyMap& map, size_t k) { return int64_t{map[k]} - static_cast<int64_t>(k); }

std::vector<ShiftRun> find_runs(const CopyMap& map) {
  std::vector<ShiftRun> runs;
  for (size_t first = 0; first < map.size(); first += kGroupCopies) {
    ShiftRun run{first, std::min(first + kGroupCopies, map.size())};
    for (size_t k = first; k < run.end; ++k)
      if (map[k] != kNoCopy) run.shifts.insert(shift_of(map, k));
    if (!runs.empty() && runs.back().shifts == run.shifts) {
      runs.back().end = run.end;
    } else {
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

/// The tables of `vl::gather`.
struct Moves {
  std::vector<uint64_t> starts = {0};
  std::vector<uint64_t> words;
};

/// Copies of one source word move together if they travel alike: the same way, and fanning out the same.
Moves find_moves(const CopyMap& map) {
  Moves moves;
  for (size_t first = 0; first < map.size(); first += 64) {
    std::map<uint32_t, uint64_t> targets;
    for (size_t k = first; k < std::min(first + 64, map.size()); ++k)
      if (map[k] != kNoCopy) targets[map[k]] |= uint64_t{1} << k % 64;
    std::map<std::tuple<uint32_t, int64_t, uint64_t>, size_t> alike;
    for (const auto& [source, copies] : targets) {
      const int lowest = std::countr_zero(copies);
      const auto [entry, is_new] = alike.emplace(
          std::tuple(source / 64, int64_t{source} - lowest, copies >> lowest), moves.words.size());
      if (is_new) moves.words.insert(moves.words.end(), {source, 0, copies});
      moves.words[entry->second + 1] |= uint64_t{1} << (source - moves.words[entry->second]);
    }
    moves.starts.push_back(moves.words.size());
  }
  return moves;
}

/// A shift of one vector and a move take about the same five instructions, but only shifts make code.
bool shifts_pay(const std::vector<ShiftRun>& runs, const Moves& moves, uint32_t vector_bits) {
  constexpr size_t kMostTerms = 48;
  size_t terms = 0;
  size_t vector_shifts = 0;
  for (const ShiftRun& run : runs) {
    terms += run.shifts.size();
    vector_shifts += run.shifts.size() * ceil_div(run.end - run.first, vector_bits);
  }
  return terms <= kMostTerms && vector_shifts <= moves.words.size() / 3;
}

step::Shift::Term term_of(const CopyMap& map, const ShiftRun& run, int64_t shift, const AddTable& add_table) {
  Bits takers(run.end - run.first);
  for (size_t k = run.first; k < run.end; ++k)
    takers.set_bit(k - run.first, map[k] != kNoCopy && shift_of(map, k) == shift);
  if (takers.is_ones()) return {shift};
  return {shift, add_table(true, to_storage(takers.resized(round_up(takers.width(), kGroupCopies)), 1))};
}

}  // namespace

Step choose_gather(const Graph& graph, NodeId id, const Target& target, const AddTable& add_table) {
  const CopyMap& map = graph.copy_maps[graph[id].param];
  const std::vector<ShiftRun> runs = find_runs(map);
  Moves moves = find_moves(map);
  if (!shifts_pay(runs, moves, target.vector_bits))
    return step::Pick{id, add_table(false, std::move(moves.starts)), add_table(true, std::move(moves.words))};
  step::Shift result{id};
  for (const ShiftRun& run : runs) {
    step::Shift::Range& range = result.ranges.emplace_back(step::Shift::Range{run.first, run.end});
    for (const int64_t shift : run.shifts) range.terms.push_back(term_of(map, run, shift, add_table));
  }
  return result;
}

}  // namespace verilane
