#include "sim/stimulus/stimulus_files.h"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>

#include "sim/formats/memory_image.h"
#include "sim/formats/phase_readers.h"
#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/marked_bits.h"
#include "support/text.h"

namespace verilane {
namespace {

/// Only a comma after `.npy` separates, so that paths may hold commas too.
std::vector<NamedFile> array_files(std::string_view option) {
  constexpr std::string_view kBetween = ".npy,";
  const std::string where = fmt::format("--stimulus {}", option);
  const std::string lower = to_lower(option);
  std::vector<NamedFile> files;
  for (size_t at = 0; at < option.size();) {
    const size_t comma = std::min(lower.find(kBetween, at), option.size()) + kBetween.size() - 1;
    const std::string_view item = option.substr(at, comma - at);
    const size_t equals = item.find('=');
    if (equals == std::string_view::npos)
      throw input_error("bad-option", where, fmt::format("'{}' is given to no input", item),
                        "write --stimulus PORT=FILE.npy[,PORT=FILE.npy...]");
    files.push_back({std::string(item.substr(equals + 1)), std::string(trim(item.substr(0, equals)))});
    at = comma + 1;
  }
  return files;
}

bool is_file_pattern(std::string_view path) {
  std::error_code ignored;
  return path.find_first_of("*?[") != std::string::npos && !fs::exists(path, ignored);
}

ImagePlace place_of(std::string_view option, const StimulusTarget& target) {
  const std::string where = fmt::format("--load {}", option);
  const std::string_view name = option.substr(0, option.find('='));
  const size_t at = name.rfind('@');
  if (at == std::string_view::npos || std::ranges::count(target.memories, name, &Memory::name) != 0)
    return {&require_memory(target, name, where)};
  return {&require_memory(target, name.substr(0, at), where),
          parse_value(name.substr(at + 1), 64, where, "address").low_word()};
}

}  // namespace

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

const Memory& require_memory(const StimulusTarget& target, std::string_view name, std::string_view where) {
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
  throw input_error("unknown-memory", std::string(where), fmt::format("the design has no memory '{}'", name),
                    help);
}

std::vector<NamedFile> phase_files(std::string_view option) {
  const std::string lower = to_lower(option);
  if (lower.ends_with(".npy")) return array_files(option);
  const size_t ending = lower.rfind(".vcd:");
  if (ending == std::string::npos || lower.ends_with(".npz") || lower.ends_with(".vcd"))
    return {{std::string(option)}};
  const size_t colon = lower.find(':', ending);
  return {{std::string(option.substr(0, colon)), std::string(option.substr(colon + 1))}};
}

std::vector<NamedFile> load_files(std::string_view option) {
  const size_t equals = option.find('=');
  if (equals == std::string_view::npos)
    throw input_error("bad-option", fmt::format("--load {}", option), "a memory and a file are needed",
                      "write --load MEMORY=FILE");
  const std::string path(option.substr(equals + 1));
  if (!is_file_pattern(path)) return {{path}};
  std::vector<NamedFile> files;
  for (const std::string& name : files_matching(path, fmt::format("--load {}", option)))
    files.push_back({name});
  return files;
}

Phase read_phase(std::string_view option, const StimulusTarget& target, const PhaseStart& start,
                 const StimulusOptions& options) {
  const std::vector<NamedFile> files = phase_files(option);
  const std::string lower = to_lower(files[0].path);
  if (lower.ends_with(".vcd")) return read_vcd_phase(files[0].path, files[0].part, target, start, options);
  if (!lower.ends_with(".npy") && !lower.ends_with(".npz")) return read_csv_phase(option, target, start);

  StimulusTarget numbers = target;  // An array has no x or z.
  for (Signal& input : numbers.inputs) input = {input.name, input.own_width(), input.is_signed};
  std::vector<PortFile> arrays;
  for (const auto& [path, port] : lower.ends_with(".npy") ? files : std::vector<NamedFile>())
    arrays.push_back({require_input(target, port, fmt::format("--stimulus {}", option)), path});
  Phase phase = arrays.empty() ? read_npz_phase(option, numbers) : read_npy_phase(arrays, numbers);
  for (size_t i = 0; i < phase.columns.size(); ++i)
    if (phase.columns[i] && target.inputs[i].is_marked)
      phase.columns[i] = make_wider_column(phase.columns[i], target.inputs[i].width);
  return phase;
}

LoadedFiles read_load(std::string_view option, const StimulusTarget& target, const StimulusOptions& options) {
  std::vector<std::string> names;
  for (const NamedFile& file : load_files(option)) names.push_back(file.path);
  const size_t equals = option.find('=');
  const ImagePlace place = place_of(option, target);
  const Memory& memory = *place.memory;
  const auto file_of = [](std::string_view load) {
    std::error_code ignored;
    return fs::weakly_canonical(load.substr(load.find('=') + 1), ignored);
  };
  std::vector<ImagePlace> others;
  for (const std::string& other : options.loads)
    if (other != option && file_of(other) == file_of(option)) others.push_back(place_of(other, target));
  LoadedFiles files = {
      {{memory.name, read_images(names, place, others, ImageMarks::None, options.warn), names}},
      is_file_pattern(option.substr(equals + 1))};
  for (const auto& [suffix, marks] :
       {std::pair(kKnownSuffix, ImageMarks::Known), {kFloatingSuffix, ImageMarks::Floating}}) {
    if (!target.has_four_states) break;
    std::vector<Image> images = read_images(names, place, others, marks, [](const Diagnostic&) {});
    const std::string rail = memory.name + std::string(suffix);
    if (std::ranges::count(target.memories, rail, &Memory::name) != 0) {
      files.loads.push_back({rail, std::move(images), names});
      continue;
    }
    for (size_t i = 0; i < images.size(); ++i)
      for (const ImagePiece& piece : images[i])
        if (marks == ImageMarks::Known ? !piece.words.is_ones() : !piece.words.is_zero())
          throw input_error(
              "bad-image", names[i],
              fmt::format("--load cannot put {0} in '{1}', to which the design itself gives no {0}",
                          marks == ImageMarks::Known ? "x or z" : "z", memory.name),
              "load it with $readmemh");
  }
  return files;
}

std::vector<fs::path> stimulus_files(const StimulusOptions& options) {
  std::vector<fs::path> paths;
  for (const std::string& option : options.phases)
    for (const NamedFile& file : phase_files(option)) paths.emplace_back(file.path);
  for (const std::string& option : options.loads)
    for (const NamedFile& file : load_files(option)) paths.emplace_back(file.path);
  return paths;
}

}  // namespace verilane
