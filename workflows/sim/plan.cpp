#include "workflows/sim/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/random.h"
#include "sim/stimulus/random.h"
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/stimulus_files.h"
#include "sim/stimulus/value_text.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr std::string_view kSeedMark = "{seed}";

/// Every step can be undone, so no two of a test's first 2^31 lanes get the same number.
uint32_t own_seed(uint64_t seed, uint64_t index) {
  constexpr uint32_t kMask = 0x7fff'ffff;
  uint32_t x = (vl::RandomStream{seed}.next() + static_cast<uint32_t>(index)) & kMask;
  for (const uint32_t odd : {0x7feb'352dU, 0x846c'a68bU}) x = (x ^ x >> 15) * odd & kMask;
  return x ^ x >> 16;
}

}  // namespace

SimPlan::SimPlan(const Testbench& testbench, const SimOptions& given)
    : bench(testbench), options(given), seeds_(given.seeds.value_or(1)) {
  if (!options.tests.empty() && !options.map.empty())
    throw input_error("conflicting-options", "", "--tests excludes --map");
  if (options.lane && options.shard)
    throw input_error("conflicting-options", "", "--lane and --shard exclude each other");
  if (options.keep_logs && options.logs.empty())
    throw input_error("bad-usage", "", "--keep-logs needs --logs");
  for (const auto* patterns : {&options.fail_texts, &options.pass_texts})
    for (const std::string& pattern : *patterns)
      if (pattern.empty() || pattern.find('\n') != std::string::npos)
        throw input_error("bad-option", patterns == &options.fail_texts ? "--fail-text" : "--pass-text",
                          "a pattern is some text within one line");
  if (options.coverage.is_wanted() && options.backend && is_reference(*options.backend))
    throw input_error("own-backends-only", "",
                      fmt::format("{} cannot count coverage", backend_name(*options.backend)),
                      "leave out --backend");
  if (!options.timeout.empty()) timeout_ = bench.ticks_in(options.timeout, "--timeout");
  if (timeout_ == 0 && options.timeout.find_first_of("123456789") != std::string::npos)
    throw input_error("bad-option", "--timeout",
                      fmt::format("{} is less than this bench's precision, which is {}", options.timeout,
                                  bench.time_text(1)),
                      "with no `timescale, #1 is one second");

  if (!options.variants.empty()) tests_ = options.variants;
  if (!options.tests.empty()) tests_ = read_tests(options.tests);
  if (!options.map.empty()) {
    const size_t equals = options.map.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw input_error("bad-option", "--map", "expected NAME=PATTERN");
    mapped_name = fs::path(options.map.substr(0, equals)).lexically_normal();
    tests_.clear();
    for (std::string& file : files_matching(options.map.substr(equals + 1), "--map"))
      tests_.push_back({std::move(file)});
  }
  // Without tests, a lane means the same whatever the number of seeds.
  if (options.lane && !options.seeds && tests_[0].name.empty()) seeds_ = kMaxLanes;
  if (seeds_ > kMaxLanes / tests_.size())
    throw input_error("too-many-lanes", "--seeds", fmt::format("a run has at most {} lanes", kMaxLanes));
  if (const uint64_t count = seeds_ * tests_.size(); options.lane.value_or(0) >= count)
    throw input_error("bad-option", "--lane", fmt::format("the last lane is {}", count - 1));

  if (!options.logs.empty()) {
    std::error_code error;
    fs::create_directories(options.logs, error);
    if (error)
      throw input_error("unwritable-file", options.logs, "cannot make this folder: " + error.message());
    scratch.emplace(options.logs);
  }
}

LaneRange SimPlan::lanes() const {
  const uint64_t all = seeds_ * tests_.size();
  if (options.range) return *options.range;
  if (options.shard) return {options.shard->first_of(all), options.shard->share_of(all)};
  return options.lane ? LaneRange{*options.lane, 1} : LaneRange{0, all};
}

uint64_t SimPlan::seed_of(const SimTest& test) const {
  return test.name.empty() ? options.seed : random_key(options.seed, test.name);
}

bool SimPlan::may_depend_on_seed(uint64_t lane, std::string_view start) const {
  const auto may_match = [&](std::string_view plusarg) {
    const size_t mark = plusarg.find(kSeedMark);
    return mark != std::string_view::npos &&
           (plusarg.starts_with(start) || start.starts_with(plusarg.substr(0, mark)));
  };
  return std::ranges::any_of(test_of(lane).plusargs, may_match) ||
         std::ranges::any_of(bench.plusargs, may_match);
}

program::SimulationOptions SimPlan::simulation_of(uint64_t lane) const {
  const SimTest& test = test_of(lane);
  program::SimulationOptions result{test.plusargs, seed_of(test),       lane % seeds_,
                                    timeout_,      options.stop_passes, limits()};
  result.plusargs.insert(result.plusargs.end(), bench.plusargs.begin(), bench.plusargs.end());
  for (std::string& plusarg : result.plusargs)
    for (size_t at = 0; (at = plusarg.find(kSeedMark, at)) != std::string::npos;)
      plusarg.replace(at, kSeedMark.size(), std::to_string(own_seed(result.seed, result.lane)));
  return result;
}

bool SimPlan::has_idle_seeds() const {
  if (options.lane || seeds_ == 1) return false;
  const auto is_seeded = [](const std::string& plusarg) {
    return plusarg.find(kSeedMark) != std::string::npos;
  };
  if (std::ranges::any_of(bench.plusargs, is_seeded)) return false;
  for (const SimTest& test : tests_)
    if (std::ranges::any_of(test.plusargs, is_seeded)) return false;
  for (const program::Routine& routine : bench.program.routines)
    for (const program::Instruction& instruction : routine.code)
      if (instruction.code == program::Code::Random || instruction.code == program::Code::Urandom)
        return false;
  return true;
}

}  // namespace verilane
