// An array's header holds its shape, which is known only when the longest lane has ended. So rows are
// spooled, and the archive is written at the end.
#include <algorithm>
#include <cstring>

#include "sim/formats/column_spool.h"
#include "sim/formats/npy.h"
#include "sim/formats/zip.h"
#include "sim/results/result_writers.h"
#include "sim/stimulus/stimulus.h"

namespace verilane {
namespace {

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
        zip_(path),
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
    if (layout_.by_lane) write_count("lane", layout_.first_lane, layout_.lanes);
    write_count("cycle", first_cycle_, cycles_);
    for (size_t i = 0; i < layout_.signals.size(); ++i) write_signal(i);
    if (layout_.by_lane) {
      begin_array(free_name("rows"), sizeof(uint64_t), {layout_.lanes});
      lane_lengths_.read(0, 0, layout_.lanes, to_zip_);
    }
    zip_.commit();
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

  void begin_array(const std::string& name, size_t item_bytes, const std::vector<uint64_t>& shape) {
    zip_.begin_member(name + ".npy");
    zip_.write(npy_header(item_bytes, shape));
  }

  void write_count(const std::string& name, uint64_t first, uint64_t count) {
    begin_array(free_name(name), sizeof(uint64_t), {count});
    for (uint64_t number = first; number < first + count; ++number)
      zip_.write({reinterpret_cast<const char*>(&number), sizeof number});
  }

  void write_signal(size_t index) {
    const Signal& signal = layout_.signals[index];
    const size_t size = element_bytes(signal.width);
    std::vector<uint64_t> shape;
    if (layout_.by_lane) shape.push_back(layout_.lanes);
    shape.push_back(cycles_);
    if (size > sizeof(uint64_t)) shape.push_back(words_for(signal.width));
    begin_array(signal.name, std::min(size, sizeof(uint64_t)), shape);

    uint64_t row = 0;
    lane_lengths_.read(0, 0, layout_.lanes, [&](std::string_view lengths) {
      for (uint64_t rows = 0; !lengths.empty(); lengths.remove_prefix(sizeof rows), row += rows) {
        std::memcpy(&rows, lengths.data(), sizeof rows);
        values_.read(index, row, rows, to_zip_);
        zip_.write_zeros((cycles_ - rows) * size);
      }
    });
  }

  ResultLayout layout_;
  ZipWriter zip_;
  const ColumnSpool::Consumer to_zip_ = [this](std::string_view bytes) { zip_.write(bytes); };
  ColumnSpool values_;
  ColumnSpool lane_lengths_;
  uint64_t lanes_ended_ = 0;
  uint64_t lane_rows_ = 0;  ///< Of the lane after those.
  uint64_t first_cycle_ = 0;
  uint64_t cycles_ = 0;  ///< The rows of the longest lane.
};

}  // namespace

std::unique_ptr<TraceSink> make_npz_writer(const fs::path& path, const ResultLayout& layout) {
  return std::make_unique<NpzWriter>(path, layout);
}

}  // namespace verilane
