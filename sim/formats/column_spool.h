#pragma once
#include <functional>
#include <span>
#include <vector>

#include "support/scratch_file.h"

namespace verilane {

/// Takes a table row by row and gives it back column by column, in bounded memory. Rows gather in a chunk,
/// laid out by column; full chunks go to a scratch file.
class ColumnSpool {
 public:
  using Consumer = std::function<void(std::string_view)>;

  /// `sizes` are the bytes of one cell of each column.
  ColumnSpool(fs::path folder, std::vector<size_t> sizes);

  /// In `words`, each cell takes whole words, of which its low bytes are kept.
  void append(std::span<const uint64_t> words, size_t rows);

  /// Passes on those cells of a column, in pieces. Reading in order is fastest.
  void read(size_t column, uint64_t first_row, uint64_t rows, const Consumer& consume);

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

}  // namespace verilane
