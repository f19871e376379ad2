#include "support/memory.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/diagnostic.h"
#include "support/files.h"
#include "support/text.h"

namespace verilane {
namespace {

std::string text_if_present(const fs::path& path) {
  return access(path.c_str(), R_OK) == 0 ? read_file(path) : "";
}

/// A container or a batch job is bound by its own group's limit, and by each above it.
uint64_t control_group_limit() {
  uint64_t least = UINT64_MAX;
  const std::string groups = text_if_present("/proc/self/cgroup");
  for (const std::string_view line : split(groups, '\n')) {
    if (!line.starts_with("0::/")) continue;
    for (fs::path group = line.substr(4);; group = group.parent_path()) {
      const std::string limit = text_if_present("/sys/fs/cgroup" / group / "memory.max");
      least = std::min(least, parse_decimal(trim(limit)).value_or(UINT64_MAX));
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace

std::string format_size(double bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB"};
  size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.1f} {}", bytes, kUnits[unit]);
}

uint64_t size_setting(const char* variable, uint64_t otherwise) {
  const char* value = std::getenv(variable);
  return value == nullptr || trim(value).empty() ? otherwise : parse_size(value, variable);
}

uint64_t parse_size(std::string_view size, const std::string& where) {
  const std::string text = to_lower(trim(size));
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<uint64_t> count = parse_decimal(text.substr(0, digits));
  const std::string_view unit = trim(std::string_view(text).substr(digits));
  int shift = 0;
  for (const std::string letter : {"k", "m", "g", "t"}) {
    shift += 10;
    if (count && (unit == letter || unit == letter + "b" || unit == letter + "ib"))
      return std::min(*count, UINT64_MAX >> shift) << shift;
  }
  throw input_error("bad-option", where, fmt::format("'{}' is not a size", size),
                    "write a whole number and a unit, as in 500M or 20G");
}

uint64_t address_space_allowed() {
  rlimit all{};
  rlimit writable{};
  getrlimit(RLIMIT_AS, &all);
  getrlimit(RLIMIT_DATA, &writable);
  return std::min(all.rlim_cur, writable.rlim_cur);
}

uint64_t memory_allowed() {
  static const uint64_t of_machine =
      std::min<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), control_group_limit());
  return std::min({of_machine, address_space_allowed(), size_setting("VERILANE_MEMORY", UINT64_MAX)});
}

}  // namespace verilane
