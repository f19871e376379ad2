#include "engine/results.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace verilane {
namespace {

/// Lets `take_bits` read past the last row.
constexpr size_t kSlackWords = 2;

uint64_t take_bits(const uint32_t* words, uint64_t offset, uint32_t bits) {
  unsigned __int128 window = 0;
  std::memcpy(&window, words + offset / 32, 12);
  return static_cast<uint64_t>(window >> offset % 32) & low_mask(bits);
}

/// Appends the fields of a kernel's row, each in whole 64-bit words.
void unpack(const uint32_t* row, std::span<const RowLayout::Field> fields, std::vector<uint64_t>& words) {
  for (const auto [first_bit, width] : fields)
    for (uint32_t bit = 0; bit < width; bit += 64)
      words.push_back(take_bits(row, first_bit + bit, width - bit));
}

/// Turns a frame's rows into the words of each of its lanes.
void order_by_lane(const Frames frame, const uint32_t* rows, size_t lane_words, uint32_t* words) {
  constexpr size_t kTile = 16;  // A cache line of each lane's words.
  for (size_t first = 0; first < lane_words; first += kTile) {
    const size_t end = std::min(first + kTile, lane_words);
    for (uint64_t lane = frame.lanes_begin; lane < frame.lanes_end; ++lane) {
      const uint32_t* from = rows + vl::position(lane - frame.first_lane, 32, frame.lanes_each);
      uint32_t* to = words + (lane - frame.lanes_begin) * lane_words;
      for (size_t i = first; i < end; ++i) to[i] = from[i * frame.lanes_each];
    }
  }
}

}  // namespace

WaveResults::WaveResults(const Job& job, const RowLayout& layout, const Capacity& capacity)
    : job_(job),
      last_layout_(layout),
      threads_(capacity.helpers),
      spool_(std::max<uint64_t>(16 << 20, 2 * capacity.transfer_bytes)) {}

void WaveResults::add(const LaunchRows& trace, const RowLayout& layout, bool is_recorded) {
  const Frames& wave = trace.frames;
  const size_t lane_words = trace.cycles * words32(layout.traced_bits);
  const uint64_t offset = spool_.append(4 * wave.lanes() * lane_words, [&](std::byte* bytes) {
    auto* const words = reinterpret_cast<uint32_t*>(bytes);
    if (wave.lanes_each == 1) return void(std::copy_n(trace.words, lane_words, words));
    constexpr uint64_t kLeastWordsOfTask = 1 << 16;
    const uint64_t frames = ceil_div(kLeastWordsOfTask, lane_words * wave.lanes_each + 1);
    parallel_for(ceil_div(wave.count, frames), threads_, [&](size_t task) {
      for (uint64_t i = task * frames; i < std::min((task + 1) * frames, wave.count); ++i) {
        const Frames frame = wave.part(i);
        order_by_lane(frame, trace.words + i * lane_words * frame.lanes_each, lane_words,
                      words + (frame.lanes_begin - wave.lanes_begin) * lane_words);
      }
    });
  });
  blocks_.push_back({trace.first_cycle, trace.cycles, &layout, is_recorded, offset});
}

void WaveResults::end_wave(Ends ends) {
  if (!blocks_.empty() || !ends.listed.empty())
    waves_.push_back({std::exchange(blocks_, {}), std::move(ends)});
}

void WaveResults::write() {
  for (const Wave& wave : std::exchange(waves_, {})) {
    const Ends& ends = wave.ends;
    for (size_t index = 0, entry = 0; index < ends.frames.count; ++index) {
      const bool is_listed = entry < ends.listed.size() && ends.listed[entry] == index;
      if (!is_listed && wave.blocks.empty()) continue;
      const Frames frame = ends.frames.part(index);
      for (uint64_t lane = frame.lanes_begin; lane < frame.lanes_end; ++lane)
        write_lane(wave, lane, is_listed ? std::optional(ends.of(entry, lane)) : std::nullopt);
      entry += is_listed ? 1 : 0;
    }
  }
  spool_.clear();
  if (!toggles_.rises.empty()) job_.sink.count(std::exchange(toggles_, {}));
}

void WaveResults::write(const LaunchRows& trace, const RowLayout& layout, bool is_recorded) {
  const Frames& frame = trace.frames;
  const uint32_t* words = trace.words;
  if (frame.lanes_each > 1) {
    words += vl::position(frame.lanes_begin - frame.first_lane, 32, frame.lanes_each);
    packed_.resize(trace.cycles * words32(layout.traced_bits) + kSlackWords);
    for (size_t i = 0; i + kSlackWords < packed_.size(); ++i) packed_[i] = words[i * frame.lanes_each];
    words = packed_.data();
  }
  write_rows(frame.lanes_begin, {trace.first_cycle, trace.cycles, &layout, is_recorded}, words, {});
}

void WaveResults::write_lane(const Wave& wave, uint64_t lane, const std::optional<Ends::View>& end) {
  const std::optional<uint64_t> stop = end ? end->stop() : std::nullopt;
  const uint64_t last_cycle = stop ? *stop : job_.stimulus.cycles() - 1;
  const LastRows wanted = job_.stimulus.last_rows;
  const bool has_last_row = end && (wanted == LastRows::All || (wanted == LastRows::Stopped && stop));
  const bool adds_last_row = has_last_row && !is_recorded(last_cycle);
  at_stop_.clear();
  if (adds_last_row || (has_last_row && stop && !last_layout_.at_stop.empty())) {
    last_row_.assign(words32(last_layout_.kept_bits) + kSlackWords, 0);
    for (uint32_t bit = 0; bit < last_layout_.kept_bits; ++bit)
      last_row_[bit / 32] |= end->output_bit(bit) << bit % 32;
    if (stop) unpack(last_row_.data(), last_layout_.at_stop, at_stop_);
  }

  for (Block block : wave.blocks) {
    if (block.first_cycle > last_cycle) break;
    const size_t row_words = words32(block.layout->traced_bits);
    const uint64_t offset =
        block.offset + (lane - wave.ends.frames.lanes_begin) * block.cycles * row_words * 4;
    block.cycles = std::min<uint64_t>(block.cycles, last_cycle + 1 - block.first_cycle);
    packed_.resize(block.cycles * row_words + kSlackWords);
    spool_.read(offset, std::as_writable_bytes(std::span(packed_).first(block.cycles * row_words)));
    write_rows(
        lane, block, packed_.data(),
        std::span(at_stop_).first(block.first_cycle + block.cycles > last_cycle ? at_stop_.size() : 0));
  }
  if (!adds_last_row) return;
  rows_.clear();
  unpack(last_row_.data(), last_layout_.results, rows_);
  job_.sink.write({lane, last_cycle, 1, rows_, {}, at_stop_});
}

void WaveResults::write_rows(uint64_t lane, const Block& block, const uint32_t* words,
                             std::span<const uint64_t> at_stop) {
  const RowLayout& layout = *block.layout;
  const size_t row_words = words32(layout.traced_bits);
  for (size_t cycle = 0; cycle < block.cycles && !layout.logged.empty(); ++cycle) {
    const auto [first_bit, width] = layout.logged[0];
    uint64_t any = 0;
    for (uint32_t bit = 0; bit < width; bit += 64)
      any |= take_bits(words + cycle * row_words, first_bit + bit, width - bit);
    if (any == 0) continue;
    rows_.clear();
    unpack(words + cycle * row_words, layout.logged, rows_);
    job_.sink.log({lane, block.first_cycle + cycle, 1, rows_});
  }
  if (!block.is_recorded) return;
  rows_.clear();
  for (size_t cycle = 0; cycle < block.cycles; ++cycle)
    unpack(words + cycle * row_words, layout.results, rows_);
  job_.sink.write({lane, block.first_cycle, block.cycles, rows_, {}, at_stop});
}

bool WaveResults::is_recorded(uint64_t cycle) const {
  return std::prev(std::ranges::upper_bound(job_.stimulus.segments, cycle, {}, &Segment::first_cycle))
      ->recorded;
}

}  // namespace verilane
