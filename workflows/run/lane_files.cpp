#include "workflows/run/lane_files.h"

#include <fmt/core.h>

#include <map>

#include "sim/formats/csv_text.h"
#include "sim/results/row_visitor.h"
#include "support/file_blocks.h"

namespace verilane {
namespace {

/// Those that the user asked for, without their images.
std::vector<MemoryLoad> named_loads(const Stimulus& stimulus) {
  std::vector<MemoryLoad> loads;
  for (const MemoryLoad& load : stimulus.loads)
    if (owner_of_rail(load.memory) == load.memory) loads.push_back({load.memory, {}, load.file_names});
  return loads;
}

const std::string& image_of(const MemoryLoad& load, uint64_t lane) {
  return load.file_names[load.file_names.size() == 1 ? 0 : lane];
}

class SummaryWriter final : public LaneListener {
 public:
  SummaryWriter(const fs::path& path, const Stimulus& stimulus, std::vector<Signal> signals)
      : file_(path), loads_(named_loads(stimulus)), signals_(std::move(signals)) {
    std::string header = "lane,verdict,cycle,reason,where";
    for (const MemoryLoad& load : loads_) header += ',' + name_cell(load.memory);
    for (const Signal& signal : signals_) header += ',' + name_cell(signal.name);
    file_.write(header + '\n');
  }

  void lane_ended(const Verdicts& verdicts, const LaneEnd& end, const RowBlock& row) override {
    const auto [cause, is_new] = causes_.try_emplace({end.verdict, end.ending});
    if (is_new) cause->second = name_cell(verdicts.reason(end)) + ',' + name_cell(verdicts.where(end));
    std::string line =
        fmt::format("{},{},{},{}", end.lane, verdict_name(end.verdict), end.cycle, cause->second);
    for (const MemoryLoad& load : loads_) line += ',' + name_cell(image_of(load, end.lane));
    size_t word = 0;
    for (const Signal& signal : signals_) {
      line += ',' + value_text(row, word, signal);
      word += words_for(signal.width);
    }
    file_.write(line + '\n');
  }

  void finish(const Verdicts& /*verdicts*/) override { file_.commit(); }

 private:
  OutputFile file_;
  std::vector<MemoryLoad> loads_;
  std::vector<Signal> signals_;
  std::map<std::pair<Verdict, std::optional<size_t>>, std::string>
      causes_;  ///< The cells `reason` and `where`.
};

/// The totals come first in the file, so the cases wait in another.
class JunitWriter final : public LaneListener {
 public:
  JunitWriter(const fs::path& path, const Stimulus& stimulus, const std::string& design_name)
      : file_(path), loads_(named_loads(stimulus)), top_(design_name), suite_(escape_markup(design_name)) {}

  void lane_ended(const Verdicts& verdicts, const LaneEnd& end, const RowBlock& /*row*/) override {
    std::string name = fmt::format("lane {}", end.lane);
    for (const MemoryLoad& load : loads_)
      if (load.file_names.size() > 1) name += ": " + image_of(load, end.lane);
    cases_.write(fmt::format(R"(    <testcase classname="{}" name="{}")", suite_, escape_markup(name)));
    const std::string where = verdicts.where(end);
    const std::string message = fmt::format("{}{}{} in cycle {}", verdicts.reason(end),
                                            where.empty() ? "" : " at ", where, end.cycle);
    cases_.write(
        end.verdict == Verdict::Passed
            ? "/>\n"
            : junit_problem(end.verdict == Verdict::Discarded ? "skipped" : "failure", message, end.message));
  }

  void finish(const Verdicts& verdicts) override {
    cases_.commit();
    file_.write(junit_head(top_, verdicts));
    read_blocks(scratch_ / "cases", 0, fs::file_size(scratch_ / "cases"),
                [&](std::string_view block) { file_.write(block); });
    file_.write(kJunitTail);
    file_.commit();
  }

 private:
  OutputFile file_;
  std::vector<MemoryLoad> loads_;
  std::string top_;
  std::string suite_;
  TempDir scratch_;
  OutputFile cases_{scratch_ / "cases"};
};

}  // namespace

std::unique_ptr<LaneListener> make_summary_writer(const fs::path& path, const Stimulus& stimulus,
                                                  std::vector<Signal> signals) {
  return std::make_unique<SummaryWriter>(path, stimulus, std::move(signals));
}

std::unique_ptr<LaneListener> make_junit_writer(const fs::path& path, const Stimulus& stimulus,
                                                const std::string& design_name) {
  return std::make_unique<JunitWriter>(path, stimulus, design_name);
}

}  // namespace verilane
