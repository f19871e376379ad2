#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace verilane {

struct ElfSegment {
  uint64_t load_address = 0;  ///< Physical: where `bytes` are stored before the program starts.
  std::string_view bytes;
  uint64_t zeros_address = 0;  ///< Of the part that the file leaves out, such as .bss.
  uint64_t zeros = 0;
};

struct ElfProgram {
  bool big_endian = false;
  std::vector<ElfSegment> segments;
};

[[nodiscard]] bool is_elf(std::string_view bytes);

/// The loadable segments of a 32- or 64-bit file, without its own headers. Throws `bad-image` at `where`.
[[nodiscard]] ElfProgram parse_elf(std::string_view bytes, const std::string& where);

}  // namespace verilane
