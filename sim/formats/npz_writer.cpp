// An array's header holds its shape, which is known only when the longest lane has ended. So rows are
// spooled, and the archive is written at the end.
#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "sim/formats/npy.h"
#include "sim/formats/zip.h"
#include "sim/results/result_writers.h"
#include "sim/stimulus/stimulus.h"
#include "support/bits.h"
#include "support/spool.h"

namespace verilane {
namespace {

/// Takes a table row by row and gives it back column by column, in bounded memory. Rows gather in a chunk,
/// laid out by column; full chunks go to a scratch file.
class ColumnSpool {
 public:
  /// `sizes` are the bytes of one cell of each column.
  ColumnSpool(fs::path folder, std::vector<size_t> sizes);

  /// In `words`, each cell takes whole words, of which its low bytes are kept.
  void append(std::span<const uint64_t> words, size_t rows);

  /// Gives a column's bytes in order.
  [[nodiscard]] Fill reader(size_t column);

 private:
  [[nodiscard]] std::string_view part_of(uint64_t chunk, size_t column);

  ScratchFile file_;
  std::vector<size_t> sizes_;
  std::vector<size_t> offsets_;  ///< Of each column within a chunk.
  size_t chunk_rows_ = 0;
  uint64_t rows_ = 0;
  std::string chunk_;
  std::string part_;                   ///< The part of a spilled chunk that was read last,
  uint64_t part_offset_ = UINT64_MAX;  ///< and its place in the file.
};

ColumnSpool::ColumnSpool(fs::path folder, std::vector<size_t> sizes)
    : file_(std::move(folder)), sizes_(std::move(sizes)) {
  constexpr size_t kChunkBytes = size_t{1} << 22;
  const size_t row_bytes = std::reduce(sizes_.begin(), sizes_.end());
  chunk_rows_ = ceil_div(kChunkBytes, std::max<size_t>(row_bytes, 1));
  for (size_t offset = 0; const size_t size : sizes_) {
    offsets_.push_back(offset);
    offset += size * chunk_rows_;
  }
  chunk_.resize(row_bytes * chunk_rows_);
}

void ColumnSpool::append(std::span<const uint64_t> words, size_t rows) {
  const uint64_t* cell = words.data();
  for (size_t row = rows_ % chunk_rows_; rows > 0; --rows, ++rows_) {
    for (size_t column = 0; column < sizes_.size(); ++column) {
      const size_t size = sizes_[column];
      std::memcpy(&chunk_[offsets_[column] + row * size], cell, size);
      cell += ceil_div(size, sizeof *cell);
    }
    if (++row < chunk_rows_) continue;
    file_.append(std::as_bytes(std::span(chunk_)));
    row = 0;
  }
}

Fill ColumnSpool::reader(size_t column) {
  return [this, column, part_bytes = sizes_[column] * chunk_rows_,
          at = uint64_t{0}](std::span<char> out) mutable {
    for (size_t count = 0; !out.empty(); out = out.subspan(count), at += count)
      count = part_of(at / part_bytes, column)
                  .substr(0, part_bytes)
                  .copy(out.data(), out.size(), at % part_bytes);
  };
}

std::string_view ColumnSpool::part_of(uint64_t chunk, size_t column) {
  if (chunk == rows_ / chunk_rows_) return std::string_view(chunk_).substr(offsets_[column]);
  const uint64_t offset = chunk * chunk_.size() + offsets_[column];
  if (offset != part_offset_) {
    part_.resize(sizes_[column] * chunk_rows_);
    file_.read(offset, std::as_writable_bytes(std::span(part_)));
    part_offset_ = offset;
  }
  return part_;
}

/// Beside the result, which must fit there anyway; the temporary folder is often kept in memory.
fs::path spool_folder(const fs::path& path) {
  return fs::is_other(path) ? temp_folder() : fs::absolute(path).parent_path();
}

std::vector<size_t> element_sizes(std::span<const Signal> signals) {
  std::vector<size_t> sizes;
  for (const Signal& signal : signals) sizes.push_back(element_bytes(signal.width));
  return sizes;
}

class NpzWriter final : public TraceSink {
 public:
  NpzWriter(const fs::path& path, ResultLayout layout)
      : layout_(std::move(layout)),
        file_(path),
        values_(spool_folder(path), element_sizes(layout_.signals)),
        lane_lengths_(spool_folder(path), {sizeof(uint64_t)}) {}

  void write(const RowBlock& block) override {
    if (block.cycles == 0) return;
    end_lanes_before(block.lane - layout_.first_lane);
    if (lane_rows_ == 0) first_cycle_ = block.first_cycle;
    values_.append(block.words, block.cycles);
    lane_rows_ += block.cycles;
    cycles_ = std::max(cycles_, lane_rows_);
  }

  void finish() override {
    end_lanes_before(layout_.lanes);
    std::vector<ZipSource> arrays;
    if (layout_.by_lane) arrays.push_back(counting("lane", layout_.first_lane, layout_.lanes));
    arrays.push_back(counting("cycle", first_cycle_, cycles_));
    for (size_t i = 0; i < layout_.signals.size(); ++i) arrays.push_back(signal_array(i));
    if (layout_.by_lane)
      arrays.push_back(
          npy_member(free_name("rows") + ".npy", sizeof(uint64_t), {layout_.lanes}, lane_lengths_.reader(0)));
    write_zip(std::move(arrays), file_);
  }

 private:
  void end_lanes_before(uint64_t lane) {
    for (; lanes_ended_ < lane; ++lanes_ended_) {
      lane_lengths_.append({&lane_rows_, 1}, 1);
      lane_rows_ = 0;
    }
  }

  /// A signal keeps its name, and our own array of that name gives way.
  [[nodiscard]] std::string free_name(std::string name) const {
    while (std::ranges::count(layout_.signals, name, &Signal::name) > 0) name.insert(0, 1, '_');
    return name;
  }

  [[nodiscard]] ZipSource counting(const std::string& name, uint64_t first, uint64_t count) const {
    return npy_member(free_name(name) + ".npy", sizeof(uint64_t), {count},
                      [at = 8 * first](std::span<char> out) mutable {
                        for (char& byte : out) {
                          byte = static_cast<char>(at / 8 >> at % 8 * 8);
                          ++at;
                        }
                      });
  }

  ZipSource signal_array(size_t index) {
    const Signal& signal = layout_.signals[index];
    const size_t size = element_bytes(signal.width);
    std::vector<uint64_t> shape;
    if (layout_.by_lane) shape.push_back(layout_.lanes);
    shape.push_back(cycles_);
    if (size > sizeof(uint64_t)) shape.push_back(words_for(signal.width));
    const auto lane_bytes = [size, lengths = lane_lengths_.reader(0)] {
      uint64_t rows = 0;
      lengths({reinterpret_cast<char*>(&rows), sizeof rows});
      return rows * size;
    };
    return npy_member(signal.name + ".npy", std::min(size, sizeof(uint64_t)), shape,
                      padded(cycles_ * size, lane_bytes, values_.reader(index)));
  }

  ResultLayout layout_;
  OutputFile file_;
  ColumnSpool values_;
  ColumnSpool lane_lengths_;
  uint64_t lanes_ended_ = 0;
  uint64_t lane_rows_ = 0;  ///< Of the lane after those.
  uint64_t first_cycle_ = 0;
  uint64_t cycles_ = 0;  ///< The rows of the longest lane.
};

/// Gives a marked signal three arrays.
class MarkedNpzWriter final : public TraceSink {
 public:
  MarkedNpzWriter(const fs::path& path, const ResultLayout& layout)
      : signals_(layout.signals), writer_(path, split(layout)) {}

  void write(const RowBlock& block) override {
    std::vector<uint64_t> words;
    for (size_t at = 0; at < block.words.size();) {
      for (const Signal& signal : signals_) {
        const Bits value = Bits::from_words(signal.width, block.words.subspan(at));
        at += words_for(signal.width);
        const auto third = [&](uint64_t i) {
          return value.extract(i * signal.own_width(), signal.own_width());
        };
        const auto add = [&](const Bits& part) {
          words.insert(words.end(), part.words().begin(), part.words().end());
        };
        add(third(0));
        if (!signal.is_marked) continue;
        add(third(1) & ~third(2));
        add(third(2));
      }
    }
    writer_.write({block.lane, block.first_cycle, block.cycles, words});
  }
  void finish() override { writer_.finish(); }

 private:
  static ResultLayout split(ResultLayout layout) {
    for (const Signal& signal : std::exchange(layout.signals, {})) {
      layout.signals.push_back({signal.name, signal.own_width(), signal.is_signed});
      if (!signal.is_marked) continue;
      for (const char* ending : {"__x", "__z"})
        layout.signals.push_back({signal.name + ending, signal.own_width()});
    }
    return layout;
  }

  std::vector<Signal> signals_;
  NpzWriter writer_;
};

}  // namespace

std::unique_ptr<TraceSink> make_npz_writer(const fs::path& path, const ResultLayout& layout) {
  if (std::ranges::any_of(layout.signals, &Signal::is_marked))
    return std::make_unique<MarkedNpzWriter>(path, layout);
  return std::make_unique<NpzWriter>(path, layout);
}

}  // namespace verilane
