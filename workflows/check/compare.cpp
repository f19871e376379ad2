#include "workflows/check/compare.h"

#include <algorithm>
#include <bit>

#include "sim/results/row_visitor.h"
#include "workflows/check/row_stream.h"
#include "workflows/model/simulator.h"

namespace verilane {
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
    mismatch.values.push_back({runner->contender.kind, value_text(*runner->head, start, signals[0].width)});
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
    runner->contender.known_bits += bits - unknown;
    all_unknown += unknown;
  }
  // With only an x to set against it, a back end's bit was not checked either.
  for (Runner* runner : runners)
    if (runners.size() == 2 && runner->head->unknown.empty()) runner->contender.known_bits -= all_unknown;
}

}  // namespace

std::optional<Mismatch> compare(std::span<Contender* const> contenders, std::span<const Signal> signals,
                                const Stimulus& stimulus, const Progress& progress) {
  const size_t words = row_words(signals);
  uint64_t bits = 0;
  for (const Signal& signal : signals) bits += signal.width;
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
