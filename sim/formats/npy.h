// NumPy's array file: a short header, written as a Python dictionary, then the elements.
#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/formats/zip.h"

namespace verilane {

/// An array of integers; a bool counts as an unsigned byte.
struct NpyArray {
  std::vector<uint64_t> shape;
  size_t item_bytes = 1;
  bool is_signed = false;
  bool big_endian = false;
  bool fortran_order = false;
  std::string_view data;  ///< Exactly as long as the shape says.
};

/// Throws `bad-npy` for a damaged file, and `bad-dtype` for other elements than integers.
[[nodiscard]] NpyArray parse_npy(std::string_view bytes, const std::string& where);

/// What comes before the elements of a little-endian, unsigned array in C order.
[[nodiscard]] std::string npy_header(size_t item_bytes, std::span<const uint64_t> shape);

/// As Python prints it: `(3,)` or `(2, 3)`.
[[nodiscard]] std::string shape_text(std::span<const uint64_t> shape);

/// An array of unsigned integers in an archive. `fill` gives the items' bytes.
[[nodiscard]] ZipSource npy_member(std::string name, size_t item_bytes, const std::vector<uint64_t>& shape,
                                   Fill fill);

}  // namespace verilane
