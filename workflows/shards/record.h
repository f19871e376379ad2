// What a shard leaves beside each of its results, as `RESULT.shard`, so that the result itself stays plain.
#pragma once
#include <variant>

#include "workflows/equiv/equiv.h"
#include "workflows/faults/faults.h"
#include "workflows/run/run.h"
#include "workflows/sim/sim.h"

namespace verilane {

/// The first four are joined, the next two made anew from the records, and the others not merged.
enum class ResultKind { Rows, Arrays, Summary, Junit, Report, Coverage, Other };

struct ResultFile {
  ResultKind kind = ResultKind::Other;
  std::string path;  ///< In a stored record, from the record's folder.
  std::string digest;
};

using JobOutcome = std::variant<RunResult, EquivResult, FaultResult, SimResult>;

struct ShardRecord {
  Shard shard;
  std::vector<Setting> job;        ///< All that decides the results. Shards of one job agree on it.
  std::vector<std::string> words;  ///< The command line, from the command's name on.
  std::vector<ResultFile> files;
  uint64_t beside = 0;  ///< Which of the files this copy belongs to.
  double elaborate_seconds = 0;
  double program_seconds = 0;
  JobOutcome outcome;  ///< Its totals, but not what it has for each fault.
};

inline constexpr std::string_view kRecordEnding = ".shard";

[[nodiscard]] std::string record_text(ShardRecord record);
/// Throws the input error `bad-shard` at `where`.
[[nodiscard]] ShardRecord parse_record(std::string_view text, const std::string& where);

}  // namespace verilane
