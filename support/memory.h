// Amounts of memory and of disk space.
#pragma once
#include <cstdint>
#include <string>

namespace verilane {

/// Such as "1.5 GiB".
[[nodiscard]] std::string format_size(double bytes);
/// The bytes in `500M` or `20G`. Throws the input error `bad-option`, at `where`.
[[nodiscard]] uint64_t parse_size(std::string_view size, const std::string& where);
/// Likewise, from an environment variable.
[[nodiscard]] uint64_t size_setting(const char* variable, uint64_t otherwise);

/// What `ulimit -v` and `ulimit -d` allow. They count memory that is reserved and never touched.
[[nodiscard]] uint64_t address_space_allowed();
/// The least of that, the machine's memory, the control group's limit and `$VERILANE_MEMORY`.
[[nodiscard]] uint64_t memory_allowed();

}  // namespace verilane
