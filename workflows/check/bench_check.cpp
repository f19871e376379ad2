#include "workflows/check/bench_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/interrupt.h"
#include "support/text.h"
#include "workflows/sim/backends.h"
#include "workflows/sim/reference.h"

namespace verilane {
namespace {

struct Transcript {
  SimEnd end;
  std::string text;
};

/// A reference tells neither times nor places as we do, and may go on after a failure or stop within its
/// step.
std::optional<BenchCheckResult::Difference> compare(const Testbench& bench,
                                                    const std::array<BackendKind, 2>& kinds,
                                                    const std::array<const Transcript*, 2>& sides) {
  const bool is_loose = is_reference(kinds[0]) || is_reference(kinds[1]);
  const auto differ = [&](std::string what, const auto& describe) {
    return BenchCheckResult::Difference{sides[0]->end.lane,
                                        std::move(what),
                                        {{kinds[0], describe(*sides[0])}, {kinds[1], describe(*sides[1])}}};
  };
  const auto [first, second] = std::ranges::mismatch(sides[0]->text, sides[1]->text);
  const int ended = (first == sides[0]->text.end() ? 1 : 0) + (second == sides[1]->text.end() ? 1 : 0);
  if (ended < (is_loose && sides[0]->end.verdict == Verdict::Failed ? 1 : 2)) {
    const size_t line = std::count(sides[0]->text.begin(), first, '\n');
    return differ(fmt::format("line {} of the text", line + 1), [&](const Transcript& side) {
      const std::vector<std::string_view> lines = split(side.text, '\n');
      return line + 1 < lines.size() || !lines[line].empty() ? std::string(lines[line]) : "(no more)";
    });
  }
  const auto verdict = [&](const Transcript& side) {
    const SimEnd& end = side.end;
    return is_loose ? std::string(verdict_name(end.verdict))
                    : fmt::format("{}: {}, at {} {}", verdict_name(end.verdict), end.cause(),
                                  bench.time_text(end.time), end.message);
  };
  return verdict(*sides[0]) == verdict(*sides[1]) ? std::nullopt
                                                  : std::optional(differ("the verdict", verdict));
}

class BenchCheck {
 public:
  BenchCheck(const Testbench& bench, SimOptions job, const CheckOptions& options, Monitor& monitor)
      : bench_(bench), job_(std::move(job)), options_(options), monitor_(monitor) {
    job_.logs = logs_.path();
    job_.keep_logs = true;
    job_.is_part = true;
  }

  BenchCheckResult run() {
    std::vector<BackendKind> kinds = options_.backends;
    for (const BackendKind kind : kBackendKinds)
      if (options_.backends.empty() && !why_unusable(kind, job_.engine)) kinds.push_back(kind);
    std::ranges::stable_partition(kinds, [](BackendKind kind) { return !is_reference(kind); });
    for (const BackendKind kind : kinds) {
      BenchCheckResult::Entrant& entrant = result_.entrants.emplace_back(kind);
      try {
        enter(entrant);
      } catch (const Enough&) {
        monitor_.end_run();
      } catch (const Error& error) {
        if (!options_.backends.empty() || !is_reference(kind)) throw;
        entrant.skipped = error.diagnostic().message;
      }
      if (result_.difference) return std::move(result_);
    }
    if (std::ranges::count_if(result_.entrants, [](const auto& entrant) { return entrant.lanes != 0; }) < 2)
      throw input_error(
          "nothing-compared", "",
          "no two back ends could be compared" +
              (result_.entrants.back().skipped.empty() ? "" : ": " + result_.entrants.back().skipped));
    return std::move(result_);
  }

 private:
  struct Enough : std::exception {};

  void enter(BenchCheckResult::Entrant& entrant) {
    job_.backend = entrant.kind;
    const SimPlan plan(bench_, job_);
    const bool is_first = first_.empty();
    if (is_first) first_kind_ = entrant.kind;
    const auto stop_if_random = [&] {
      const std::string cause = is_reference(entrant.kind)
                                    ? other_randomness(plan, entrant.kind, plan.lanes().first + entrant.lanes)
                                    : "";
      if (cause.empty()) return;
      entrant.skipped = fmt::format("{} draws other numbers there, so a comparison{} would mean nothing",
                                    cause, entrant.lanes == 0 ? "" : " of further lanes");
      throw Enough();
    };
    stop_if_random();
    Effort effort;
    std::optional<Stopwatch> watch;  // From its first lane, which leaves out the compile.
    const auto take = [&](const LaneResult& lane) {
      Transcript transcript{lane.end, read_file(*lane.log / kOutputLog)};
      if (is_first) {
        held_bytes_ += sizeof transcript + transcript.text.size();
        first_.push_back(std::move(transcript));
      } else {
        result_.difference =
            compare(bench_, {first_kind_, entrant.kind}, {&first_[entrant.lanes], &transcript});
      }
      if (++entrant.lanes == plan.lanes().count) return;
      if (!watch) watch.emplace();
      const bool is_late = watch->seconds() > static_cast<double>(options_.budget_seconds) ||
                           (is_first && held_bytes_ > kMostHeldBytes);
      if (result_.difference || (is_late && !options_.full) || (!is_first && entrant.lanes == first_.size()))
        throw Enough();
      stop_if_random();
    };
    result_.effort.lanes = plan.lanes().count;
    run_bench(plan, {nullptr, take, end_if_interrupted}, monitor_, nullptr,
              is_first ? result_.effort : effort);
  }

  static constexpr uint64_t kMostHeldBytes = 1 << 28;

  const Testbench& bench_;
  SimOptions job_;
  const CheckOptions& options_;
  Monitor& monitor_;
  TempDir logs_;
  BenchCheckResult result_;
  BackendKind first_kind_ = BackendKind::Interp;
  std::vector<Transcript> first_;
  uint64_t held_bytes_ = 0;
};

}  // namespace

BenchCheckResult check_bench(const Testbench& bench, SimOptions job, const CheckOptions& options,
                             Monitor& monitor) {
  return BenchCheck(bench, std::move(job), options, monitor).run();
}

}  // namespace verilane
