#include "sim/stimulus_files.h"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>

#include "sim/formats/memory_image.h"
#include "sim/formats/phase_readers.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

/// Only a comma after `.npy` separates, so that paths may hold commas too.
std::vector<PortFile> port_files(std::string_view option, const StimulusTarget& target) {
  constexpr std::string_view kBetween = ".npy,";
  const std::string where = fmt::format("--stimulus {}", option);
  const std::string lower = to_lower(option);
  std::vector<PortFile> files;
  for (size_t at = 0; at < option.size();) {
    const size_t comma = std::min(lower.find(kBetween, at), option.size()) + kBetween.size() - 1;
    const std::string_view item = option.substr(at, comma - at);
    const size_t equals = item.find('=');
    if (equals == std::string_view::npos)
      throw input_error("bad-option", where, fmt::format("'{}' is given to no input", item),
                        "write --stimulus PORT=FILE.npy[,PORT=FILE.npy...]");
    files.push_back({require_input(target, trim(item.substr(0, equals)), where), item.substr(equals + 1)});
    at = comma + 1;
  }
  return files;
}

const Memory& require_memory(const StimulusTarget& target, std::string_view name, const std::string& where) {
  std::vector<std::string> names;
  for (const Memory& memory : target.memories) {
    if (memory.name == name) return memory;
    names.push_back(memory.name);
  }
  std::string help = suggest(name, names);
  if (help.empty() && !names.empty()) {
    const auto nested = std::ranges::find_if(
        names, [&](const std::string& full) { return full.ends_with(fmt::format(".{}", name)); });
    help = fmt::format("give its path below the top module, such as '{}'",
                       nested != names.end() ? *nested : names.front());
  }
  throw input_error("unknown-memory", where, fmt::format("the design has no memory '{}'", name), help);
}

std::vector<std::string> files_matching(const std::string& pattern, const std::string& where) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOSORT | GLOB_TILDE, nullptr, &found);
  std::vector<std::string> names(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (names.empty())
    throw input_error("unreadable-file", where, fmt::format("no file matches '{}'", pattern));
  std::ranges::sort(names);  // By bytes, so that lanes do not depend on the locale.
  return names;
}

}  // namespace

Phase read_phase(std::string_view option, const StimulusTarget& target, const PhaseStart& start) {
  const std::string lower = to_lower(option);
  if (lower.ends_with(".npy")) return read_npy_phase(port_files(option, target), target);
  if (lower.ends_with(".npz")) return read_npz_phase(option, target);
  if (lower.ends_with(".vcd")) return read_vcd_phase(option, "", target, start);
  if (const size_t ending = lower.rfind(".vcd:"); ending != std::string::npos) {
    const size_t colon = lower.find(':', ending);
    return read_vcd_phase(option.substr(0, colon), option.substr(colon + 1), target, start);
  }
  return read_csv_phase(option, target, start);
}

LoadedFiles read_load(std::string_view option, const StimulusTarget& target) {
  const std::string where = fmt::format("--load {}", option);
  const size_t equals = option.find('=');
  if (equals == std::string_view::npos)
    throw input_error("bad-option", where, "a memory and a file are needed", "write --load MEMORY=FILE");
  const Memory& memory = require_memory(target, option.substr(0, equals), where);
  const std::string path(option.substr(equals + 1));
  std::error_code ignored;
  const bool is_pattern = path.find_first_of("*?[") != std::string::npos && !fs::exists(path, ignored);
  std::vector<std::string> names = is_pattern ? files_matching(path, where) : std::vector{path};
  return {{memory.name, read_images(names, memory), std::move(names)}, is_pattern};
}

}  // namespace verilane
