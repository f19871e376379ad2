#include "tests/recording.h"

#include <fmt/core.h>

#include "support/diagnostic.h"

namespace verilane {

Recording::Recording(std::vector<Signal> outputs) : outputs_(std::move(outputs)), offsets_{0} {
  for (const Signal& output : outputs_) offsets_.push_back(offsets_.back() + words_for(output.width));
}

void Recording::write(const RowBlock& block) {
  if (block.cycles == 0) return;
  Lane& lane = lanes_.try_emplace(block.lane, Lane{{block.first_cycle, block.first_cycle}}).first->second;
  if (block.first_cycle != lane.cycles.end)
    throw internal_error(fmt::format("lane {} went on at cycle {} instead of {}", block.lane,
                                     block.first_cycle, lane.cycles.end));
  lane.cycles.end += block.cycles;
  const size_t count = block.cycles * offsets_.back();
  if (!block.unknown.empty()) {
    lane.unknown.resize(lane.words.size());
    lane.unknown.insert(lane.unknown.end(), block.unknown.data(), block.unknown.data() + count);
  }
  lane.words.insert(lane.words.end(), block.words.data(), block.words.data() + count);
  if (!lane.unknown.empty()) lane.unknown.resize(lane.words.size());
}

std::vector<uint64_t> Recording::lanes() const {
  std::vector<uint64_t> numbers;
  numbers.reserve(lanes_.size());
  for (const auto& [number, lane] : lanes_) numbers.push_back(number);
  return numbers;
}

Recording::Cycles Recording::cycles(uint64_t lane) const {
  const auto found = lanes_.find(lane);
  return found == lanes_.end() ? Cycles{} : found->second.cycles;
}

RowBlock Recording::rows(uint64_t lane) const {
  const auto found = lanes_.find(lane);
  if (found == lanes_.end()) return {.lane = lane};
  const auto& [cycles, words, unknown] = found->second;
  return {lane, cycles.first, cycles.end - cycles.first, words, unknown};
}

Bits Recording::value(uint64_t lane, uint64_t cycle, size_t output) const {
  return field(&Lane::words, lane, cycle, output);
}

Bits Recording::unknown(uint64_t lane, uint64_t cycle, size_t output) const {
  return field(&Lane::unknown, lane, cycle, output);
}

Bits Recording::field(std::vector<uint64_t> Lane::*part, uint64_t lane, uint64_t cycle, size_t output) const {
  const auto [first, end] = cycles(lane);
  if (cycle < first || cycle >= end)
    throw internal_error(fmt::format("no row was recorded for lane {}, cycle {}", lane, cycle));
  const std::span<const uint64_t> words = lanes_.at(lane).*part;
  const uint32_t width = outputs_.at(output).width;
  if (words.empty()) return Bits(width);
  return Bits::from_words(width, words.subspan((cycle - first) * offsets_.back() + offsets_[output]));
}

}  // namespace verilane
