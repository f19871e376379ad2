#include "workflows/run/judge.h"

#include <algorithm>

#include "sim/stimulus/stimulus.h"

namespace verilane {

std::string Verdicts::reason(const LaneEnd& end) const {
  if (end.ending) return endings[*end.ending].name;
  return end.verdict == Verdict::TimedOut ? "timed out" : "";
}

Judge::Judge(const Model& model, const Stimulus& stimulus, TraceSink& rows)
    : rows_(rows),
      first_recorded_(first_recorded_cycle(stimulus)),
      last_cycle_(stimulus.cycles() - 1),
      has_until_(!model.stop().empty()),
      shown_words_(row_words(shown_signals(model))),
      verdicts_{.endings = model.endings(), .groups = std::vector<EndGroup>(model.endings().size() + 1)} {}

std::vector<Signal> Judge::shown_signals(const Model& model) {
  std::vector<Signal> signals = model.results();
  if (!model.endings().empty()) signals.pop_back();
  return signals;
}

LastRows Judge::rows_needed() const {
  if (has_until_ || !listeners_.empty() || !std::ranges::all_of(verdicts_.endings, &Ending::stops))
    return LastRows::All;
  return verdicts_.endings.empty() ? LastRows::None : LastRows::Stopped;
}

RowBlock Judge::without_endings(const RowBlock& block) {
  if (verdicts_.endings.empty()) return block;
  const auto shorten = [&](std::span<const uint64_t> rows, std::vector<uint64_t>& kept) {
    kept.clear();
    for (const size_t stride = rows.size() / block.cycles; !rows.empty(); rows = rows.subspan(stride))
      kept.insert(kept.end(), rows.data(), rows.data() + shown_words_);
    return std::span(kept);
  };
  return {block.lane, block.first_cycle, block.cycles, shorten(block.words, words_),
          shorten(block.unknown, unknown_)};
}

std::optional<LaneEnd> Judge::end_in(const RowBlock& block) const {
  const uint64_t cycle = block.first_cycle + block.cycles - 1;
  const std::vector<Ending>& endings = verdicts_.endings;
  const std::span<const uint64_t> bits = block.words.last(words_for(endings.size()));
  for (size_t i = 0; i < endings.size(); ++i)
    if ((bits[i / 64] >> i % 64 & 1) != 0 && (endings[i].stops || cycle == last_cycle_))
      return LaneEnd{block.lane, cycle, endings[i].verdict, i};
  if (cycle != last_cycle_) return std::nullopt;
  return LaneEnd{block.lane, cycle, has_until_ ? Verdict::TimedOut : Verdict::Passed};
}

bool Judge::is_shown(const LaneEnd& end) const {
  const EndGroup& group = verdicts_.groups[end.ending.value_or(verdicts_.endings.size())];
  return !listeners_.empty() || group.lanes == 0 || end.cycle < group.earliest.cycle ||
         (end.verdict != Verdict::Discarded && verdicts_.failures.size() < Verdicts::kMostListed);
}

void Judge::add(const LaneEnd& end) {
  if (end.verdict == Verdict::Passed) return;
  ++verdicts_.counts.at(static_cast<size_t>(end.verdict));
  EndGroup& group = verdicts_.groups[end.ending.value_or(verdicts_.endings.size())];
  if (group.lanes++ == 0 || end.cycle < group.earliest.cycle) group.earliest = end;
  if (end.verdict == Verdict::Discarded) return;
  if (verdicts_.failures.size() < Verdicts::kMostListed) verdicts_.failures.push_back(end);
  if (verdicts_.failing() == most_failures_) last_lane_ = end.lane;
}

void Judge::write(const RowBlock& block) {
  if (last_lane_ || block.cycles == 0) return;
  const RowBlock shown = without_endings(block);
  if (block.first_cycle >= first_recorded_) rows_.write(shown);
  std::optional<LaneEnd> end = end_in(block);
  if (!end) return;
  if (failures_ != nullptr && end->ending && is_shown(*end))
    end->message = failures_->of(verdicts_.endings[*end->ending], block.at_stop, end->cycle);
  add(*end);
  const RowBlock last_row = {block.lane, end->cycle, 1, shown.words.last(shown_words_),
                             shown.unknown.last(std::min(shown_words_, shown.unknown.size()))};
  for (LaneListener* listener : listeners_) listener->lane_ended(verdicts_, *end, last_row);
}

Verdicts Judge::conclude(uint64_t lanes) {
  verdicts_.counts.at(static_cast<size_t>(Verdict::Passed)) =
      lanes - verdicts_.failing() - verdicts_.count(Verdict::Discarded);
  std::erase_if(verdicts_.groups, [](const EndGroup& group) { return group.lanes == 0; });
  for (LaneListener* listener : listeners_) listener->finish(verdicts_);
  return std::move(verdicts_);
}

}  // namespace verilane
