// The JSON of `--report`. docs/commands.md describes it.
#pragma once
#include "workflows/bench/bench.h"
#include "workflows/check/bench_check.h"
#include "workflows/equiv/equiv.h"
#include "workflows/faults/faults.h"
#include "workflows/run/run.h"
#include "workflows/sim/sim.h"

namespace verilane::cli {

/// The times that only the program knows, and the shard that they are of.
struct ProgramTimes {
  double elaborate = 0;
  double program = 0;
  std::optional<Shard> shard;
};

[[nodiscard]] std::string to_json(const RunResult& result, const ProgramTimes& times);
[[nodiscard]] std::string to_json(const SimResult& result, const ProgramTimes& times);
[[nodiscard]] std::string to_json(const CheckResult& result, const ProgramTimes& times);
[[nodiscard]] std::string to_json(const BenchCheckResult& result, const ProgramTimes& times);
[[nodiscard]] std::string to_json(const EquivResult& result, const ProgramTimes& times);
[[nodiscard]] std::string to_json(const FaultResult& result, const ProgramTimes& times);
[[nodiscard]] std::string to_json(const BenchResult& result, const ProgramTimes& times);

/// The times in the report of a `run`: all but that of its process.
[[nodiscard]] TimedRun read_run_report(const fs::path& path);
/// Throws the input error `bad-report` for any other file.
[[nodiscard]] BenchTimes read_bench_report(const fs::path& path);

}  // namespace verilane::cli
