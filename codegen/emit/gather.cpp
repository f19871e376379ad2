#include "codegen/emit/gather.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

namespace verilane {
namespace {

using LaneMap = std::vector<uint32_t>;

/// Shifts are chosen for this many lanes at a time, so a shifted load strays no further from its plane.
constexpr size_t kGroupLanes = 512;
static_assert(kGroupLanes + 64 <= 64 * kGuardWords);

/// Consecutive lanes that need the same shifts.
struct Run {
  size_t first = 0;
  size_t end = 0;
  std::set<int64_t> shifts;
};

int64_t shift_of(const LaneMap& map, size_t k) { return int64_t{map[k]} - static_cast<int64_t>(k); }

std::vector<Run> find_runs(const LaneMap& map) {
  std::vector<Run> runs;
  for (size_t first = 0; first < map.size(); first += kGroupLanes) {
    Run run{first, std::min(first + kGroupLanes, map.size())};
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

/// Lanes of one source word move together if they travel alike: the same way, and fanning out the same.
Moves find_moves(const LaneMap& map) {
  Moves moves;
  for (size_t first = 0; first < map.size(); first += 64) {
    std::map<uint32_t, uint64_t> targets;
    for (size_t k = first; k < std::min(first + 64, map.size()); ++k)
      if (map[k] != kNoCopy) targets[map[k]] |= uint64_t{1} << k % 64;
    std::map<std::tuple<uint32_t, int64_t, uint64_t>, size_t> alike;
    for (const auto& [source, lanes] : targets) {
      const int lowest = std::countr_zero(lanes);
      const auto [entry, is_new] = alike.emplace(
          std::tuple(source / 64, int64_t{source} - lowest, lanes >> lowest), moves.words.size());
      if (is_new) moves.words.insert(moves.words.end(), {source, 0, lanes});
      moves.words[entry->second + 1] |= uint64_t{1} << (source - moves.words[entry->second]);
    }
    moves.starts.push_back(moves.words.size());
  }
  return moves;
}

/// A shift of one vector and a move take about the same five instructions, but only shifts make code.
bool shifts_pay(const std::vector<Run>& runs, const Moves& moves, uint32_t vector_bits) {
  constexpr size_t kMostTerms = 48;
  size_t terms = 0;
  size_t vector_shifts = 0;
  for (const Run& run : runs) {
    terms += run.shifts.size();
    vector_shifts += run.shifts.size() * ceil_div(run.end - run.first, vector_bits);
  }
  return terms <= kMostTerms && vector_shifts <= moves.words.size() / 3;
}

/// One shift's lanes of vector `at` of the plane `from`.
std::string shifted_term(const LaneMap& map, const Run& run, int64_t shift, Places& places) {
  Bits lanes(run.end - run.first);
  for (size_t k = run.first; k < run.end; ++k)
    lanes.set_bit(k - run.first, map[k] != kNoCopy && shift_of(map, k) == shift);
  std::string term = fmt::format("vl::shifted<{}>(from, at)", shift);
  if (lanes.is_ones()) return term;
  const std::vector<uint64_t> mask = to_storage(lanes.resized(round_up(lanes.width(), kGroupLanes)), 1);
  return fmt::format("({} & vl::vectors<vl::Plane>({})[i])", term, places.table("u64", mask));
}

}  // namespace

void write_gather(Code& code, NodeId id, Places& places, const Target& target) {
  const Graph& graph = places.graph();
  const Node& node = graph[id];
  const LaneMap& map = graph.copy_maps[node.param];
  const std::string to = places.words(id);
  const std::string from = places.words(node.operands[0]);
  const size_t pitch = plane_pitch(node.copies);
  const size_t source_pitch = plane_pitch(graph[node.operands[0]].copies);
  const std::vector<Run> runs = find_runs(map);
  const Moves moves = find_moves(map);
  if (!shifts_pay(runs, moves, target.vector_bits))
    return code.add(fmt::format("VL_EACH(i, {}) vl::gather<{}, {}, {}>({}, {}, {}, {}, i);",
                                words_for(node.copies), node.width, pitch, source_pitch, to, from,
                                places.table("u32", moves.starts), places.table("u64", moves.words)),
                    graph.locations[node.location]);

  const size_t plane_bits = target.isa == Isa::Cuda ? 32 : target.vector_bits;
  for (const Run& run : runs) {
    std::vector<std::string> terms;
    for (const int64_t shift : run.shifts) terms.push_back(shifted_term(map, run, shift, places));
    if (terms.empty()) terms.emplace_back("vl::fill<vl::Plane>(0)");
    code.add(fmt::format("VL_EACH(i, {}) for (unsigned bit = 0; bit < {}; ++bit) {{",
                         ceil_div(run.end - run.first, plane_bits), node.width),
             graph.locations[node.location]);
    code.line("const u64* from = {} + bit * {};", from, source_pitch);
    code.line("const unsigned at = {} + i;", run.first / plane_bits);
    code.line("vl::vectors<vl::Plane>({} + bit * {})[at] = {};", to, pitch, fmt::join(terms, " | "));
    code.add("}");
  }
}

}  // namespace verilane
