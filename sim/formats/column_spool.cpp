#include "sim/formats/column_spool.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <numeric>
#include <utility>

#include "support/bits.h"
#include "support/diagnostic.h"

namespace verilane {

ColumnSpool::ColumnSpool(fs::path folder, std::vector<size_t> sizes)
    : folder_(std::move(folder)), sizes_(std::move(sizes)) {
  constexpr size_t kChunkBytes = size_t{1} << 22;
  const size_t row_bytes = std::reduce(sizes_.begin(), sizes_.end());
  chunk_rows_ = ceil_div(kChunkBytes, std::max<size_t>(row_bytes, 1));
  for (size_t offset = 0; const size_t size : sizes_) {
    offsets_.push_back(offset);
    offset += size * chunk_rows_;
  }
  chunk_.resize(row_bytes * chunk_rows_);
}

ColumnSpool::~ColumnSpool() {
  if (file_ != nullptr) std::fclose(file_);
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
    spill();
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
    const ssize_t count = pread(fileno(file_), part_.data(), part_.size(), static_cast<off_t>(offset));
    if (std::cmp_not_equal(count, part_.size())) fail();
    part_offset_ = offset;
  }
  return part_;
}

void ColumnSpool::spill() {
  if (file_ == nullptr) {
    const TempDir scratch(folder_);  // Takes the name with it; the open file stays.
    file_ = std::fopen((scratch / "spool").c_str(), "w+be");
  }
  if (file_ == nullptr || std::fwrite(chunk_.data(), 1, chunk_.size(), file_) != chunk_.size() ||
      std::fflush(file_) != 0)
    fail();
}

void ColumnSpool::fail() const {
  throw environment_error("unwritable-file", fmt::format("cannot keep results in '{}': {}", folder_.string(),
                                                         std::strerror(errno)));
}

}  // namespace verilane
