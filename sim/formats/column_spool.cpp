#include "sim/formats/column_spool.h"

#include <cstring>
#include <numeric>
#include <utility>

#include "support/bits.h"

namespace verilane {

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

void ColumnSpool::read(size_t column, uint64_t first_row, uint64_t rows, const Consumer& consume) {
  const size_t size = sizes_[column];
  for (uint64_t row = first_row, end = first_row + rows; row < end;) {
    const size_t within = row % chunk_rows_;
    const size_t count = std::min<uint64_t>(end - row, chunk_rows_ - within);
    consume(part_of(row / chunk_rows_, column).substr(within * size, count * size));
    row += count;
  }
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

}  // namespace verilane
