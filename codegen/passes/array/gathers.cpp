#include <set>

#include "codegen/passes/array/array_kernel.h"
#include "codegen/passes/array/moves.h"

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

/// A GPU's warp that straddles two runs takes them in turn, and waits for the loads of each.
std::optional<ShiftRun> as_one_run(const std::vector<ShiftRun>& runs) {
  constexpr size_t kMostCopies = 16384;  // Beyond this, threads have loads enough to overlap.
  ShiftRun all{0, runs.back().end};
  size_t most_shifts = 0;
  for (const ShiftRun& run : runs) {
    all.shifts.insert(run.shifts.begin(), run.shifts.end());
    most_shifts = std::max(most_shifts, run.shifts.size());
  }
  return all.end <= kMostCopies && all.shifts.size() <= 2 * most_shifts ? std::optional(all) : std::nullopt;
}

/// Adds moves that do nothing, if few make all words alike. Returns how many each then has, or 0.
uint32_t pad(Moves& moves) {
  constexpr uint64_t kMostPadded = 4;
  uint64_t pitch = 3;
  for (size_t i = 1; i < moves.starts.size(); ++i)
    pitch = std::max(pitch, moves.starts[i] - moves.starts[i - 1]);
  if (pitch > 3 * kMostPadded) return 0;
  Moves padded;
  for (size_t i = 1; i < moves.starts.size(); ++i) {
    padded.words.insert(padded.words.end(), moves.words.data() + moves.starts[i - 1],
                        moves.words.data() + moves.starts[i]);
    padded.words.resize(padded.starts.emplace_back(i * pitch));
  }
  moves = std::move(padded);
  return pitch / 3;
}

}  // namespace

Step choose_gather(const Graph& graph, NodeId id, const Target& target, const AddTable& add_table) {
  const CopyMap& map = graph.copy_maps[graph[id].param];
  const std::vector<ShiftRun> runs = find_runs(map);
  Moves moves = find_moves(map, 64);
  const bool gpu = target.isa == Isa::Cuda;
  if (!shifts_pay(runs, moves, target.vector_bits)) {
    const uint32_t moves_each = gpu ? pad(moves) : 0;
    return step::Pick{id, add_table(false, std::move(moves.starts)), add_table(true, std::move(moves.words)),
                      moves_each};
  }
  const std::optional<ShiftRun> joined = gpu ? as_one_run(runs) : std::nullopt;
  step::Shift result{id};
  for (const ShiftRun& run : joined ? std::vector{*joined} : runs) {
    step::Shift::Range& range = result.ranges.emplace_back(step::Shift::Range{run.first, run.end});
    for (const int64_t shift : run.shifts) {
      step::Shift::Term& term = range.terms.emplace_back(term_of(map, run, shift, add_table));
      const int64_t beyond = static_cast<int64_t>(run.end) + shift - graph[graph[id].operands[0]].copies;
      term.strays = joined && std::max(-shift, beyond) > int64_t{kGroupCopies};
    }
  }
  return result;
}

}  // namespace verilane
