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

}  // namespace verilane::cli
