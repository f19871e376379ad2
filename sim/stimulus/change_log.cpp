#include "sim/stimulus/change_log.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace verilane {
namespace {

/// Copies the first element over the rest, doubling the stretch each time.
void repeat_first(std::byte* elements, size_t size, size_t count) {
  for (size_t done = 1; done < count; done *= 2)
    std::memcpy(elements + done * size, elements, std::min(done, count - done) * size);
}

struct Changes {
  std::vector<size_t> lane_starts;
  std::vector<uint64_t> rows;
  ByteBuffer values;
};

class ChangeColumn final : public PhaseColumn {
 public:
  ChangeColumn(uint32_t width, uint64_t lanes, Changes changes, KeptValue kept)
      : PhaseColumn(width, lanes), changes_(std::move(changes)), kept_(std::move(kept)) {}

  const std::byte* read(uint64_t lane, uint64_t first_row, size_t count, ByteBuffer& buffer) const override {
    const size_t size = element_bytes(width());
    const auto [first, last] = changes_of(lane);
    buffer.resize(count * size);
    for (size_t done = 0, next = change_after(lane, first_row); done < count; ++next) {
      const size_t until = next == last ? count : std::min<uint64_t>(changes_.rows[next] - first_row, count);
      std::byte* run = &buffer[done * size];
      if (next == first)
        std::memcpy(run, kept_.column->value(lane, kept_.row).words().data(), size);
      else
        std::memcpy(run, &changes_.values[(next - 1) * size], size);
      repeat_first(run, size, until - done);
      done = until;
    }
    return buffer.data();
  }

  [[nodiscard]] uint64_t next_change(uint64_t lane, uint64_t row, uint64_t end) const override {
    const auto [first, last] = changes_of(lane);
    size_t next = change_after(lane, row);
    // A lane's first entry may only repeat the value that was kept.
    if (next == first && next != last && value(lane, row) == value(lane, changes_.rows[next])) ++next;
    return next == last ? end : std::min(changes_.rows[next], end);
  }

 private:
  [[nodiscard]] std::pair<size_t, size_t> changes_of(uint64_t lane) const {
    const size_t own = changes_.lane_starts.size() > 2 ? lane : 0;
    return {changes_.lane_starts[own], changes_.lane_starts[own + 1]};
  }

  [[nodiscard]] size_t change_after(uint64_t lane, uint64_t row) const {
    const auto [first, last] = changes_of(lane);
    const uint64_t* rows = changes_.rows.data();
    return std::upper_bound(rows + first, rows + last, row) - rows;
  }

  Changes changes_;
  KeptValue kept_;
};

ColumnPtr written_out(const PhaseColumn& column, uint64_t rows) {
  const size_t lane_bytes = rows * element_bytes(column.width());
  ByteBuffer elements(column.lanes() * lane_bytes);
  ByteBuffer buffer;
  for (uint64_t lane = 0; lane < column.lanes(); ++lane)
    std::copy_n(column.read(lane, 0, rows, buffer), lane_bytes, elements.data() + lane * lane_bytes);
  return make_array_column(column.width(), column.lanes(), rows, std::move(elements));
}

}  // namespace

void ChangeLog::set(uint64_t lane, uint64_t row, std::span<const uint64_t> words) {
  const size_t count = rows_.size();
  // The value goes after the last entry, and stays only if it is a change.
  const size_t room = words_for(width_) * sizeof(uint64_t);
  if (count * size_ + room > values_.size()) values_.resize(2 * (count * size_ + room));
  std::byte* value = &values_[count * size_];
  for (size_t i = 0; i < words_for(width_); ++i) {
    const uint64_t word = i < words.size() ? words[i] : 0;
    std::memcpy(value + i * sizeof word, &word, sizeof word);
  }
  if (lane >= latest_.size()) latest_.resize(lane + 1, kNone);
  if (latest_[lane] != kNone && std::memcmp(value, &values_[latest_[lane] * size_], size_) == 0) return;
  latest_[lane] = count;
  rows_.push_back(row);
  if (latest_.size() == 1) return;
  lanes_.resize(count);
  lanes_.push_back(lane);
}

std::vector<size_t> ChangeLog::group_by_lane(uint64_t lanes) {
  std::vector<size_t> starts(lanes + 1);
  if (lanes_.empty()) starts[1] = rows_.size();
  for (const uint64_t lane : lanes_) ++starts[lane + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (std::ranges::is_sorted(lanes_)) return starts;

  std::vector<size_t> places = starts;
  std::vector<uint64_t> rows(rows_.size());
  ByteBuffer values(rows_.size() * size_);
  for (size_t i = 0; i < rows_.size(); ++i) {
    const size_t place = places[lanes_[i]]++;
    rows[place] = rows_[i];
    std::memcpy(&values[place * size_], &values_[i * size_], size_);
  }
  rows_ = std::move(rows);
  values_ = std::move(values);
  return starts;
}

ColumnPtr ChangeLog::finish(uint64_t lanes, uint64_t rows, const KeptValue& kept) && {
  const size_t bytes = rows_.size() * (size_ + sizeof(uint64_t));
  std::vector<size_t> starts = group_by_lane(lanes);
  const bool keeps = rows_.empty() || rows_[0] != 0;
  if (lanes == 1 && keeps) lanes = kept.column->lanes();
  const ColumnPtr column = std::make_shared<ChangeColumn>(
      width_, lanes, Changes{std::move(starts), std::move(rows_), std::move(values_)}, kept);
  // An input that changes in most rows is smaller as a plain array, which is also read in place.
  return rows <= bytes / size_ / lanes ? written_out(*column, rows) : column;
}

}  // namespace verilane
