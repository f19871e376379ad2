#include "verilator_model/harness.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/diagnostic.h"
#include "support/stopwatch.h"
#include "verilator_model/source_links.h"
#include "verilator_model/wrapper.h"

namespace verilane {
namespace {

// Short lanes share a process. These bound the files that wait on disk meanwhile.
constexpr uint64_t kBatchLanes = 256;
constexpr uint64_t kBatchCycles = uint64_t{1} << 20;

/// Marks the enables of inout ports as unknown, which a reference with two states cannot.
class UnknownEnables final : public TraceSink {
 public:
  UnknownEnables(const ReferenceDesign& design, TraceSink& sink) : sink_(sink) {
    for (const Signal& signal : observed_signals(design)) {
      const Bits bits = is_inout_enable(design, signal.name) ? Bits::ones(signal.width) : Bits(signal.width);
      row_.insert(row_.end(), bits.words().begin(), bits.words().end());
    }
  }

  void write(const RowBlock& block) override {
    std::vector<uint64_t> unknown;
    while (unknown.size() < block.words.size()) unknown.insert(unknown.end(), row_.begin(), row_.end());
    sink_.write({block.lane, block.first_cycle, block.cycles, block.words, unknown});
  }

 private:
  TraceSink& sink_;
  std::vector<uint64_t> row_;
};

}  // namespace

HarnessBackend::HarnessBackend(std::string name, RowFormat format, ReferenceDesign design, Cache cache)
    : name_(std::move(name)), format_(format), design_(std::move(design)), cache_(std::move(cache)) {}

RunStats HarnessBackend::run(const Stimulus& stimulus, TraceSink& sink, const Progress& progress) {
  if (stimulus.init_seed)
    throw input_error("reference-random-init", "",
                      fmt::format("{} cannot start from the state that --init random makes", name_),
                      "leave out --init random, or choose another back end");
  RunStats stats;
  const Stopwatch compiling;
  if (program_.empty()) program_ = obtain_program();
  stats.compile_seconds = compiling.seconds();

  const Stopwatch running;
  const size_t words = row_words(observed_signals(design_));
  UnknownEnables masking(design_, sink);
  TraceSink& rows = format_ == RowFormat::TwoState && !design_.inouts.empty() ? masking : sink;
  const uint64_t batch = std::clamp<uint64_t>(kBatchCycles / (stimulus.cycles() + 1), 1, kBatchLanes);
  for (uint64_t done = 0; done < stimulus.lanes; done += batch) {
    const TempDir scratch;
    const fs::path folder = link_memory_files(design_.files_read, scratch.path());
    std::vector<HarnessJob> jobs;
    for (size_t number = 0; number < std::min(batch, stimulus.lanes - done); ++number) {
      jobs.push_back({folder, number, stimulus.first_lane + done + number});
      write_job(jobs.back(), design_, stimulus);
    }
    stats.compute_seconds += simulate(program_, jobs);
    for (const HarnessJob& job : jobs) {
      const JobEnd end = read_job_end(job).value();
      if (!end.failures.empty()) design_.on_assertion(job.lane, end.cycles - 1, end.failures);
      read_job_rows(job, stimulus, end.cycles, words, format_, rows);
      stats.lane_cycles += end.cycles;
      stats.lanes_finished += end.stopped ? 1 : 0;
      if (progress) progress(end.cycles);
    }
  }
  stats.pipeline_seconds = running.seconds();
  return stats;
}

void HarnessBackend::translate(Command command) const {
  verilane::translate(name_, design_.sources, std::move(command));
}

std::string HarnessBackend::run_harness(std::vector<std::string> arguments, const HarnessJob& last) const {
  for (const std::string& plusarg : design_.sources.plusargs) arguments.push_back('+' + plusarg);
  const ProcessResult result = run_process({.arguments = std::move(arguments), .directory = last.folder});
  check_survived(name_, result, last.folder);
  if (result.status == 0 && read_job_end(last)) return result.output;
  throw environment_error(
      "reference-stopped",
      fmt::format("{} ended before the stimulus did, with status {}", name_, result.status),
      "choose another back end", last_of(result.output));
}

}  // namespace verilane
