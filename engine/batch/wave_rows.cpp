#include "engine/batch/wave_rows.h"

#include <bit>
#include <cstring>

#include "codegen/passes/batch/shape.h"

namespace verilane::batch {
namespace {

/// Lets `field` read past the last row.
constexpr size_t kSlackWords = 2;

uint64_t field(const uint32_t* words, uint64_t offset, uint32_t bits) {
  unsigned __int128 window = 0;
  std::memcpy(&window, words + offset / 32, 12);
  return static_cast<uint64_t>(window >> offset % 32) & low_mask(bits);
}

}  // namespace

WaveRows::WaveRows(const Job& job, const Frames& wave, uint32_t cycle_bits, size_t memory_limit)
    : job_(job), wave_(wave), cycle_bits_(cycle_bits), spool_(memory_limit) {
  for (const Signal& result : job.results()) result_bits_ += result.width;
  packed_words_ = words32(result_bits_);
}

void WaveRows::add_trace(uint64_t first_cycle, size_t cycles, const uint32_t* trace, unsigned threads) {
  const size_t lane_words = cycles * packed_words_;
  packed_.resize(wave_.lanes() * lane_words);
  parallel_for(wave_.count, threads, [&](size_t index) {
    constexpr size_t kTile = 16;  // A cache line of each lane's words.
    const Frames frame = wave_.part(index);
    const uint32_t* rows = trace + index * lane_words * frame.lanes_each;
    for (size_t first = 0; first < lane_words; first += kTile) {
      for (uint32_t place = 0; place < frame.lanes_each; ++place) {
        const uint64_t lane = frame.first_lane + place % frame.groups() * 32 + place / frame.groups();
        if (!frame.runs(lane)) continue;
        uint32_t* words = packed_.data() + (lane - wave_.lanes_begin) * lane_words;
        for (size_t i = first; i < std::min(first + kTile, lane_words); ++i)
          words[i] = rows[i * frame.lanes_each + place];
      }
    }
  });
  blocks_.push_back({first_cycle, cycles, spool_.append(std::as_bytes(std::span(packed_)))});
}

void WaveRows::add_toggles(const uint32_t* planes) {
  toggles_.rises.resize(result_bits_);
  toggles_.ending_high.resize(result_bits_);
  for (uint32_t bit = 0; bit < result_bits_; ++bit) {
    for (uint32_t group = 0; group < wave_.groups(); ++group)
      toggles_.ending_high[bit] += std::popcount(*planes++);
    for (uint32_t group = 0; group < wave_.groups(); ++group) toggles_.rises[bit] += *planes++;
  }
}

void WaveRows::write() {
  if (!toggles_.rises.empty()) job_.sink.toggle_counter()->add(toggles_);
  if (blocks_.empty()) {
    for (const auto& [frame, planes] : ends_) write_frame(frame);
  } else {
    for (uint32_t frame = 0; frame < wave_.count; ++frame) write_frame(frame);
  }
}

void WaveRows::write_frame(uint32_t index) {
  const Frames frame = wave_.part(index);
  const auto ends = ends_.find(index);
  const LastRows wanted = job_.stimulus.last_rows;
  for (uint64_t lane = frame.lanes_begin; lane < frame.lanes_end; ++lane) {
    const uint64_t place = lane - frame.first_lane;
    const auto end_bit = [&](size_t plane) -> uint32_t {
      return ends->second[plane * frame.groups() + place / 32] >> place % 32 & 1;
    };
    const bool stopped = ends != ends_.end() && end_bit(0) != 0;
    uint64_t last_cycle = stopped ? 0 : job_.stimulus.cycles() - 1;
    for (uint32_t bit = 0; bit < cycle_bits_ && stopped; ++bit)
      last_cycle |= uint64_t{end_bit(1 + bit)} << bit;

    bool has_last_row = false;
    for (const Block& block : blocks_) {
      if (block.first_cycle > last_cycle) break;
      const size_t cycles = std::min<uint64_t>(block.cycles, last_cycle + 1 - block.first_cycle);
      packed_.resize(cycles * packed_words_ + kSlackWords);
      spool_.read(block.offset + (lane - wave_.lanes_begin) * block.cycles * packed_words_ * 4,
                  std::as_writable_bytes(std::span(packed_).first(cycles * packed_words_)));
      write_rows(lane, block.first_cycle, cycles);
      has_last_row = block.first_cycle + cycles > last_cycle;
    }
    if (has_last_row || wanted == LastRows::None || (wanted == LastRows::Stopped && !stopped)) continue;
    packed_.assign(packed_words_ + kSlackWords, 0);
    for (uint32_t bit = 0; bit < result_bits_; ++bit)
      packed_[bit / 32] |= end_bit(1 + cycle_bits_ + bit) << bit % 32;
    write_rows(lane, last_cycle, 1);
  }
}

void WaveRows::write_rows(uint64_t lane, uint64_t first_cycle, size_t cycles) {
  rows_.clear();
  for (size_t cycle = 0; cycle < cycles; ++cycle) {
    uint64_t offset = cycle * packed_words_ * 32;
    for (const Signal& result : job_.results()) {
      for (uint32_t bit = 0; bit < result.width; bit += 64)
        rows_.push_back(field(packed_.data(), offset + bit, result.width - bit));
      offset += result.width;
    }
  }
  job_.sink.write({lane, first_cycle, cycles, rows_});
}

}  // namespace verilane::batch
