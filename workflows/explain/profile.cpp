#include "workflows/explain/profile.h"

#include <sstream>

#include "support/text.h"

namespace verilane {
namespace {

/// The netlist is flat, so a line's module is found in the text: the last that begins at or above it.
class ModuleIndex {
 public:
  explicit ModuleIndex(const Design& design) : has_source_(design.sources().has_value()) {}

  std::string module_of(const std::string& place) {
    const auto [file, line] = file_and_line(place);
    const auto [entry, is_new] = files_.try_emplace(file);
    if (is_new && has_source_ && fs::is_regular_file(file)) entry->second = find_modules(read_file(file));
    const auto next = entry->second.upper_bound(line);
    return next == entry->second.begin() ? file : std::prev(next)->second;
  }

 private:
  using ByLine = std::map<uint64_t, std::string>;

  static std::string without_comments(std::string text) {
    for (size_t at = 0; (at = text.find('/', at)) != std::string::npos; ++at) {
      if (text[at + 1] != '/' && text[at + 1] != '*') continue;
      const size_t end = std::min(text.find(text[at + 1] == '/' ? "\n" : "*/", at + 2), text.size());
      for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
      if (end < text.size() && text[end] == '*') text.replace(end, 2, "  ");
    }
    return text;
  }

  static ByLine find_modules(const std::string& source) {
    ByLine modules;
    const std::string text = without_comments(source);
    uint64_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      std::istringstream words{std::string(line)};
      for (std::string word; words >> word;) {
        if (word != "module" && word != "interface" && word != "package") continue;
        if (words >> word && (word == "automatic" || word == "static")) words >> word;
        modules[number] = word.substr(0, word.find_first_of("#(;"));
      }
    }
    return modules;
  }

  bool has_source_;
  std::map<std::string, ByLine> files_;
};

std::vector<HotSpot> hottest_first(const OperationCounts& counts) {
  double total = 0;
  for (const auto& [place, count] : counts) total += count;
  std::vector<HotSpot> spots;
  for (const auto& [place, count] : counts) spots.push_back({place, count / total});
  std::ranges::stable_sort(spots, std::greater{}, &HotSpot::share);
  return spots;
}

void count_hot_spots(const Design& design, Profile& profile) {
  OperationCounts by_line;
  for (const KernelAccount& kernel : profile.explanation.kernels)
    for (const auto& [place, count] : kernel.profile.operations)
      by_line[place] += count * static_cast<double>(kernel.cycles);
  ModuleIndex index(design);
  OperationCounts by_module;
  for (const auto& [place, count] : by_line) by_module[place.empty() ? "" : index.module_of(place)] += count;
  profile.modules = hottest_first(by_module);
  profile.lines = hottest_first(by_line);
}

/// A stage that ran several times is listed once, with the sum.
std::vector<StageTime> stages_of(const Explanation& explanation) {
  std::vector<StageTime> stages;
  const auto add = [&](const StageTime& time) {
    const auto known = std::ranges::find(stages, time.stage, &StageTime::stage);
    if (known == stages.end()) return stages.push_back(time);
    known->seconds += time.seconds;
  };
  for (const PassLog::Entry& entry : explanation.passes) add({entry.pass, entry.seconds});
  for (const KernelAccount& kernel : explanation.kernels) std::ranges::for_each(kernel.profile.stages, add);
  return stages;
}

}  // namespace

Profile profile(const Design& design, const Setup& setup, Monitor& monitor) {
  const TempDir empty;
  Profile result{explain(design, setup, Cache(empty.path()))};
  count_hot_spots(design, result);

  const Model model(design, setup.model);
  NoRows rows;
  result.run = simulate(backend_of(result.explanation.isa), model, explained_stimulus(model, setup.stimulus),
                        result.explanation.engine, rows, monitor)
                   .stats;
  result.stages = stages_of(result.explanation);
  result.stages.push_back({"build", result.run.compile_seconds - result.run.generate_seconds});
  return result;
}

}  // namespace verilane
