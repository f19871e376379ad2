#include "workflows/check/compare.h"

#include <algorithm>
#include <bit>

#include "sim/results/row_visitor.h"
#include "workflows/check/row_stream.h"
#include "workflows/model/simulator.h"

namespace verilane {
namespace {

/// Rough costs in seconds, from a Zen 3 core.
struct Cost {
  double node = 0;       ///< In each cycle.
  double cycle = 0;      ///< Making a row of stimulus, and comparing one of results.
  double lane = 0;       ///< Starting one; Icarus starts a process.
  double lane_node = 0;  ///< Likewise, for each node.
};

constexpr Cost kInterpreter = {40e-9, 1e-6, 1e-6, 40e-9};
constexpr Cost kIcarus = {40e-9, 10e-6, 20e-3, 10e-6};
constexpr Cost kVerilator = {0.3e-9, 1e-6, 1e-3, 1e-9};

constexpr uint64_t kLeastCycles = 16;
constexpr uint64_t kMostRanges = 8;

uint64_t within(double wanted, uint64_t least, uint64_t most) {
  return static_cast<uint64_t>(
      std::min(std::max(wanted, static_cast<double>(least)), static_cast<double>(most)));
}

/// The first and last lanes come first: mistakes with partly filled vectors show there.
std::vector<LaneRange> spread(const Stimulus& stimulus, uint64_t lanes) {
  if (lanes > stimulus.lanes / 2) return {{stimulus.first_lane, stimulus.lanes}};
  const uint64_t places = std::min(kMostRanges, stimulus.lanes);
  std::vector<LaneRange> ranges;
  for (uint64_t i = 0; i < places; ++i) {
    const bool is_last = i + 1 == places;
    const uint64_t turn = is_last ? 1 : i == 0 ? 0 : i + 1;
    const uint64_t count = lanes / places + (turn < lanes % places ? 1 : 0);
    const uint64_t offset = is_last ? stimulus.lanes - count : i * (stimulus.lanes / places);
    if (count > 0) ranges.push_back({stimulus.first_lane + offset, count});
  }
  return ranges;
}

}  // namespace

uint64_t Sample::lanes() const {
  uint64_t total = 0;
  for (const LaneRange& range : ranges) total += range.count;
  return total;
}

bool Sample::has(uint64_t lane, uint64_t cycle) const {
  return cycle < cycles && std::ranges::any_of(ranges, [&](const LaneRange& range) {
           return lane - range.first < range.count;
         });
}

Sample choose_sample(BackendKind backend, const Graph& netlist, const Stimulus& stimulus, double seconds) {
  if (isa_of(backend)) return {spread(stimulus, stimulus.lanes), stimulus.cycles()};
  const Cost& cost = backend == BackendKind::Interp   ? kInterpreter
                     : backend == BackendKind::Icarus ? kIcarus
                                                      : kVerilator;
  const auto nodes = static_cast<double>(netlist.nodes.size());
  const double per_cycle = cost.cycle + nodes * cost.node;
  const uint64_t least_lanes = std::min<uint64_t>(stimulus.lanes, 2);
  const uint64_t cycles =
      within(seconds / per_cycle / static_cast<double>(least_lanes), kLeastCycles, stimulus.cycles());
  const double per_lane = cost.lane + nodes * cost.lane_node + static_cast<double>(cycles) * per_cycle;
  return {spread(stimulus, within(seconds / per_lane, least_lanes, stimulus.lanes)), cycles};
}

namespace {

struct Runner {
  Runner(Contender& who, const Stimulus& stimulus, const Progress& progress)
      : contender(who), stream([&who, &stimulus, &progress](TraceSink& sink) {
          for (const auto& [first, count] : who.sample.ranges)
            who.stats.append(who.backend->run(restrict_stimulus(stimulus, first, count, who.sample.cycles),
                                              sink, progress));
        }) {}

  void look_ahead() {
    try {
      head = stream.peek();
    } catch (const Error& error) {
      if (!contender.optional) throw;
      contender.dropped = error.diagnostic();
      head = nullptr;
    }
  }

  [[nodiscard]] std::pair<uint64_t, uint64_t> position() const {
    return head != nullptr ? std::pair(head->lane, head->first_cycle) : std::pair(UINT64_MAX, UINT64_MAX);
  }
  [[nodiscard]] uint64_t unknown(size_t word) const {
    return head->unknown.empty() ? 0 : head->unknown[word];
  }

  Contender& contender;
  RowStream stream;
  const RowBlock* head = nullptr;
};

/// The first of `count` words in which any runner differs from the first; `count` if there is none.
size_t first_difference(std::span<Runner* const> runners, size_t count) {
  const auto base = std::ranges::find_if(runners, [](const Runner* r) { return r->head->unknown.empty(); });
  const std::span<const uint64_t> expected = (*base)->head->words;
  for (const Runner* runner : runners)
    for (size_t i = 0; i < count && runner != *base; ++i)
      if (((runner->head->words[i] ^ expected[i]) & ~runner->unknown(i)) != 0) count = i;
  return count;
}

Mismatch differing_value(std::span<Runner* const> runners, std::span<const Signal> signals, size_t word) {
  const size_t row = word / row_words(signals);
  size_t start = row * row_words(signals);
  for (; start + words_for(signals[0].width) <= word; signals = signals.subspan(1))
    start += words_for(signals[0].width);
  Mismatch mismatch{runners[0]->head->lane, runners[0]->head->first_cycle + row, signals[0].name};
  for (const Runner* runner : runners)
    mismatch.values.push_back({runner->contender.kind, value_text(*runner->head, start, signals[0])});
  return mismatch;
}

Mismatch differing_end(std::span<Runner* const> runners, std::pair<uint64_t, uint64_t> position) {
  Mismatch mismatch{position.first, position.second};
  for (const Runner* runner : runners)
    mismatch.values.push_back({runner->contender.kind, runner->position() == position ? "running" : "ended"});
  return mismatch;
}

void count_rows(std::span<Runner* const> runners, size_t rows, size_t words, uint64_t bits) {
  uint64_t all_unknown = 0;
  for (Runner* runner : runners) {
    uint64_t unknown = 0;
    for (size_t i = 0; i < words && !runner->head->unknown.empty(); ++i)
      unknown += std::popcount(runner->unknown(i));
    runner->contender.rows += rows;
    runner->contender.unknown_bits += unknown;
    runner->contender.known_bits += bits - std::min(bits, unknown);
    all_unknown += unknown;
  }
  // With only an x to set against it, a back end's bit was not checked either.
  for (Runner* runner : runners)
    if (runners.size() == 2 && runner->head->unknown.empty())
      runner->contender.known_bits -= std::min(bits, all_unknown);
}

}  // namespace

std::optional<Mismatch> compare(std::span<Contender* const> contenders, std::span<const Signal> signals,
                                const Stimulus& stimulus, const Progress& progress) {
  const size_t words = row_words(signals);
  uint64_t bits = 0;
  for (const Signal& signal : signals) bits += signal.own_width();
  std::deque<Runner> runners;
  for (Contender* contender : contenders) runners.emplace_back(*contender, stimulus, progress);

  for (std::vector<Runner*> due;; due.clear()) {
    for (Runner& runner : runners) runner.look_ahead();
    const Runner& first = *std::ranges::min_element(runners, {}, &Runner::position);
    if (first.head == nullptr) return std::nullopt;
    const auto position = first.position();
    for (Runner& runner : runners)
      if (!runner.contender.dropped && runner.contender.sample.has(position.first, position.second))
        due.push_back(&runner);

    size_t rows = first.head->cycles;
    for (const Runner* runner : due) {
      if (runner->position() != position) return differing_end(due, position);
      rows = std::min(rows, runner->head->cycles);
    }
    if (due.size() > 1) {
      const size_t equal = first_difference(due, rows * words);
      count_rows(due, equal / words, equal / words * words, equal / words * bits);
      if (equal < rows * words) return differing_value(due, signals, equal);
    }
    for (Runner* runner : due) runner->stream.skip(rows);
  }
}

}  // namespace verilane
