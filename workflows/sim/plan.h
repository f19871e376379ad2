// Which lanes a bench runs, and how they differ.
#pragma once
#include <optional>

#include "codegen/ir/interpret/simulation.h"
#include "sim/stimulus/stimulus.h"
#include "support/files.h"
#include "workflows/coverage/coverage.h"
#include "workflows/model/backends.h"
#include "workflows/model/shard.h"
#include "workflows/sim/foreign.h"
#include "workflows/sim/test_list.h"

namespace verilane {

/// What `verilane sim` is asked for. An empty path or text asks for nothing.
struct SimOptions {
  std::optional<uint64_t> seeds;
  uint64_t seed = 0;
  std::optional<uint64_t> lane;
  fs::path tests;
  std::string map;                ///< `NAME=PATTERN`
  std::vector<SimTest> variants;  ///< In place of those. With no names, they share their random numbers.

  std::vector<std::string> fail_texts;
  std::vector<std::string> pass_texts;
  bool stop_passes = false;
  std::string timeout;  ///< With its unit.
  program::SimulationLimits limits;
  std::optional<uint64_t> max_failures;

  fs::path summary;
  fs::path junit;
  fs::path vcd;
  fs::path fst;
  fs::path logs;
  bool keep_logs = false;
  CoverageOptions coverage;  ///< The bench must have been opened for its kinds. The caller writes its files.

  std::optional<BackendKind> backend;  ///< Empty for `auto`.
  EngineOptions engine;
  std::optional<Shard> shard;
  std::optional<LaneRange> range;  ///< In place of all the lanes, or a shard's.
  bool is_part = false;            ///< Of a larger job, so that even a single lane is not alone.
};

class SimPlan {
 public:
  /// Both must outlive it.
  SimPlan(const Testbench& testbench, const SimOptions& given);

  /// Those that this process runs.
  [[nodiscard]] LaneRange lanes() const;
  /// Whether the whole job is one lane, which then has the console and writes its files where it says.
  [[nodiscard]] bool is_alone() const { return !options.shard && !options.is_part && lanes().count == 1; }
  [[nodiscard]] bool has_witnesses() const {
    return options.coverage.needs_witnesses(options.shard.has_value());
  }
  [[nodiscard]] uint64_t seeds() const { return seeds_; }
  [[nodiscard]] std::span<const SimTest> tests() const { return tests_; }
  [[nodiscard]] size_t test_number(uint64_t lane) const { return lane / seeds_; }
  [[nodiscard]] const SimTest& test_of(uint64_t lane) const { return tests_[test_number(lane)]; }
  [[nodiscard]] uint64_t seed_of(const SimTest& test) const;
  [[nodiscard]] std::optional<uint64_t> timeout() const { return timeout_; }
  [[nodiscard]] const program::SimulationLimits& limits() const { return options.limits; }
  /// Whether the first plusarg that begins so may differ among the lanes of that lane's test.
  [[nodiscard]] bool may_depend_on_seed(uint64_t lane, std::string_view start) const;
  [[nodiscard]] program::SimulationOptions simulation_of(uint64_t lane) const;
  /// Whether a test does the same with every seed.
  [[nodiscard]] bool has_idle_seeds() const;

  const Testbench& bench;
  const SimOptions& options;
  /// Holds the lanes' folders as they run, if there are `--logs`. It lies inside, so that keeping one copies
  /// nothing.
  std::optional<TempDir> scratch;
  const std::unique_ptr<ForeignCode> foreign = std::make_unique<ForeignCode>(bench);
  fs::path mapped_name;  ///< A lane that opens this gets the file that its test is named for.

 private:
  std::vector<SimTest> tests_ = std::vector<SimTest>(1);
  uint64_t seeds_ = 1;
  std::optional<uint64_t> timeout_;
};

}  // namespace verilane
