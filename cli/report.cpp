#include "cli/report.h"

#include <nlohmann/json.hpp>

namespace verilane::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

Json describe(const Effort& effort) {
  return {{"backend", backend_name(effort.backend)},
          {"lanes", effort.lanes},
          {"cycles", effort.cycles},
          {"lane_cycles", effort.stats.lane_cycles},
          {"seconds",
           {{"compile", effort.stats.compile_seconds},
            {"compute", effort.stats.compute_seconds},
            {"pipeline", effort.stats.pipeline_seconds}}}};
}

std::string finish(const char* command, const Effort& effort, const ProgramTimes& times,
                   const Json& outcome) {
  Json report = {{"version", kFormatVersion}, {"command", command}};
  report.update(describe(effort));
  report["seconds"]["elaborate"] = times.elaborate;
  report["seconds"]["program"] = times.program;
  report.update(outcome);
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string to_json(const RunResult& result, const ProgramTimes& times) {
  return finish("run", result.effort, times, {{"timed_out", result.timed_out}});
}

std::string to_json(const CheckResult& result, const ProgramTimes& times) {
  Json backends = Json::array();
  for (const Contender& contender : result.contenders) {
    Json entry =
        describe({contender.kind, contender.sample.lanes(), contender.sample.cycles, contender.stats});
    entry["rows_compared"] = contender.rows;
    entry["x_bits"] = contender.unknown_bits;
    if (contender.dropped) entry["skipped"] = contender.dropped->message;
    backends.push_back(entry);
  }
  Json mismatch;
  if (const std::optional<Mismatch>& found = result.mismatch) {
    mismatch = {{"lane", found->lane}, {"cycle", found->cycle}, {"signal", found->signal}};
    for (const auto& [backend, value] : found->values)
      mismatch["values"][std::string(backend_name(backend))] = value;
  }
  return finish("check", result.effort, times, {{"backends", backends}, {"mismatch", mismatch}});
}

}  // namespace verilane::cli
