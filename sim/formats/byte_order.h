// Integer fields of binary files.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>

namespace verilane {

/// All of `bytes`, at most 8, as one number.
[[nodiscard]] inline uint64_t load_integer(std::string_view bytes, bool big_endian = false) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i)
    value = value << 8 | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  return value;
}

inline void append_little_endian(std::string& bytes, uint64_t value, size_t size) {
  for (size_t i = 0; i < size; ++i) bytes += static_cast<char>(value >> 8 * i);
}

}  // namespace verilane
