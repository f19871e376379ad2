#include "cli/report.h"

#include <nlohmann/json.hpp>

#include "support/text.h"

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
            {"generate", effort.stats.generate_seconds},
            {"build", effort.stats.compile_seconds - effort.stats.generate_seconds},
            {"compute", effort.stats.compute_seconds},
            {"pipeline", effort.stats.pipeline_seconds}}}};
}

Json describe(const Verdicts& verdicts, const LaneEnd& end) {
  const auto [file, line] = file_and_line(verdicts.where(end));
  return {{"name", verdicts.reason(end)},
          {"file", file},
          {"line", line},
          {"lane", end.lane},
          {"cycle", end.cycle},
          {"verdict", verdict_name(end.verdict)},
          {"message", end.message}};
}

Json describe(const SimEnd& end) {
  const auto [file, line] = file_and_line(end.where);
  return {{"name", end.reason}, {"file", file},          {"line", line},
          {"lane", end.lane},   {"time", end.time},      {"verdict", verdict_name(end.verdict)},
          {"test", end.test},   {"message", end.message}};
}

void add_coverage(Json& report, const Coverage& coverage) {
  for (const Point& point : coverage.vacuous()) {
    const auto [file, line] = file_and_line(point.where);
    report["vacuous"].push_back({{"name", point.scope + '.' + point.name}, {"file", file}, {"line", line}});
  }
  if (!coverage.is_counted) return;
  const Coverage::Totals totals = coverage.totals();
  for (size_t kind = 0; const std::string_view name : split(kCoverKindNames, ',')) {
    const auto [covered, points] = totals.at(kind++);
    report["coverage"][std::string(name)] = {{"covered", covered}, {"points", points}};
  }
}

Json describe(const std::vector<NamedValue>& values) {
  Json object = Json::object();
  for (const auto& [name, value] : values) object[name] = value;
  return object;
}

Json describe(const OutcomeCounts& counts) {
  Json object;
  for (size_t i = 0; i < counts.size(); ++i) object[kFaultOutcomeNames.at(i)] = counts.at(i);
  return object;
}

Json describe(const std::optional<Mismatch>& found) {
  if (!found) return nullptr;
  Json mismatch = {{"lane", found->lane}, {"cycle", found->cycle}, {"signal", found->signal}};
  for (const auto& [backend, value] : found->values)
    mismatch["values"][std::string(backend_name(backend))] = value;
  return mismatch;
}

Json describe(const BackendTimes& times) {
  Json entry = {{"backend", backend_name(times.kind)},
                {"lanes", times.lanes},
                {"cycles", times.cycles},
                {"projected", times.projected}};
  for (const auto& [scope, timing] : times.seconds)
    entry["seconds"][std::string(scope_name(scope))] = {{"first", timing.first},
                                                        {"minimum", timing.minimum},
                                                        {"median", timing.median},
                                                        {"maximum", timing.maximum}};
  return entry;
}

BackendTimes read_backend(const Json& entry) {
  BackendTimes times{parse_backend(entry.at("backend").get<std::string>()).value(), entry.at("lanes"),
                     entry.at("cycles"), entry.at("projected")};
  for (const Scope scope : kScopes)
    if (const auto timing = entry.at("seconds").find(scope_name(scope)); timing != entry.at("seconds").end())
      times.seconds[scope] = {timing->at("first"), timing->at("minimum"), timing->at("median"),
                              timing->at("maximum")};
  return times;
}

std::string to_text(const Json& report) {
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string finish(const char* command, const Effort& effort, const ProgramTimes& times,
                   const Json& outcome) {
  Json report = {{"version", kFormatVersion}, {"command", command}};
  if (times.shard) report["shard"] = {{"index", times.shard->index}, {"count", times.shard->count}};
  report.update(describe(effort));
  if (report["command"] == "sim")
    for (const char* key : {"cycles", "lane_cycles"}) report.erase(key);  // A bench has no one clock.
  report["seconds"]["elaborate"] = times.elaborate;
  report["seconds"]["program"] = times.program;
  report.update(outcome, true);
  return to_text(report);
}

}  // namespace

std::string to_json(const RunResult& result, const ProgramTimes& times) {
  const Verdicts& verdicts = result.verdicts;
  Json outcome = {{"assertions", result.assertions},
                  {"assumptions", result.assumptions},
                  {"cut_short", result.cut_short},
                  {"seconds", {{"prepare", result.prepare_seconds}}}};
  for (const Verdict verdict : {Verdict::Passed, Verdict::Failed, Verdict::Discarded, Verdict::TimedOut})
    outcome[std::string(verdict_name(verdict))] = verdicts.count(verdict);
  outcome["groups"] = outcome["failures"] = Json::array();
  for (const EndGroup& group : verdicts.groups) {
    outcome["groups"].push_back(describe(verdicts, group.earliest));
    outcome["groups"].back()["lanes"] = group.lanes;
  }
  for (const LaneEnd& end : verdicts.failures) outcome["failures"].push_back(describe(verdicts, end));
  add_coverage(outcome, result.coverage);
  return finish("run", result.effort, times, outcome);
}

std::string to_json(const SimResult& result, const ProgramTimes& times) {
  Json report = {{"precision", tick_text(result.precision)}, {"cut_short", result.cut_short}};
  for (const Verdict verdict : {Verdict::Passed, Verdict::Failed, Verdict::TimedOut})
    report[std::string(verdict_name(verdict))] = result.count(verdict);
  report["groups"] = report["failures"] = Json::array();
  for (const SimGroup& group : result.groups) {
    report["groups"].push_back(describe(group.earliest));
    report["groups"].back()["lanes"] = group.lanes;
  }
  for (const SimEnd& end : result.failures) report["failures"].push_back(describe(end));
  add_coverage(report, result.coverage);
  return finish("sim", result.effort, times, report);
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
  return finish("check", result.effort, times,
                {{"backends", backends}, {"mismatch", describe(result.mismatch)}});
}

std::string to_json(const BenchCheckResult& result, const ProgramTimes& times) {
  Json backends = Json::array();
  for (const auto& [kind, lanes, skipped] : result.entrants) {
    backends.push_back({{"backend", backend_name(kind)}, {"lanes", lanes}});
    if (!skipped.empty()) backends.back()["skipped"] = skipped;
  }
  Json mismatch;
  if (const std::optional<BenchCheckResult::Difference>& found = result.difference) {
    mismatch = {{"lane", found->lane}, {"what", found->what}};
    for (const auto& [backend, value] : found->values)
      mismatch["values"][std::string(backend_name(backend))] = value;
  }
  return finish("check", result.effort, times, {{"backends", backends}, {"mismatch", mismatch}});
}

std::string to_json(const EquivResult& result, const ProgramTimes& times) {
  Json counterexample;
  if (const std::optional<Counterexample>& found = result.counterexample)
    counterexample = {{"lane", found->lane},
                      {"cycle", found->cycle},
                      {"inputs", describe(found->inputs)},
                      {"outputs", describe(found->first)},
                      {"against", describe(found->second)}};
  return finish(
      "equiv", result.effort, times,
      {{"equivalent", result.proven()}, {"vectors", result.vectors}, {"counterexample", counterexample}});
}

std::string to_json(const FaultResult& result, const ProgramTimes& times) {
  Json outcome = {{"population", result.population}, {"outcomes", describe(result.totals)}};
  outcome["covered"] = result.covered();
  for (const auto& [name, counts] : result.by_module) outcome["modules"][name] = describe(counts);
  for (const auto& [name, counts] : result.by_site) outcome["sites"][name] = describe(counts);
  return finish("faults", result.effort, times, outcome);
}

std::string to_json(const BenchResult& result, const ProgramTimes& /*times*/) {
  const BackendTimes& first = result.backends.at(0);
  Json report = {
      {"version", kFormatVersion}, {"command", "bench"},      {"backend", backend_name(first.kind)},
      {"lanes", result.lanes},     {"cycles", result.cycles}, {"repeats", result.repeats}};
  for (const auto& [scope, timing] : first.seconds)
    report["seconds"][std::string(scope_name(scope))] = timing.median;
  for (const BackendTimes& times : result.backends) report["backends"].push_back(describe(times));
  report["checked"] = result.check.has_value();
  report["mismatch"] = describe(result.check ? result.check->mismatch : std::nullopt);
  return to_text(report);
}

TimedRun read_run_report(const fs::path& path) {
  const Json report = Json::parse(read_file(path));
  const Json& seconds = report.at("seconds");
  TimedRun run{.lane_cycles = report.at("lane_cycles")};
  for (const Scope scope : kScopes)
    if (scope != Scope::Process) run.seconds[scope] = seconds.at(std::string(scope_name(scope)));
  run.seconds[Scope::Prepare] += seconds.at("elaborate").get<double>();
  return run;
}

BenchTimes read_bench_report(const fs::path& path) {
  const std::string text = read_file(path);
  try {
    const Json report = Json::parse(text);
    if (report.at("command") != "bench") throw std::invalid_argument("another command wrote it");
    if (report.at("version") != kFormatVersion) throw std::invalid_argument("its format has another version");
    BenchTimes times{report.at("lanes"), report.at("cycles")};
    for (const Json& entry : report.at("backends")) times.backends.push_back(read_backend(entry));
    return times;
  } catch (const std::exception& error) {
    throw input_error("bad-report", path.string(), std::string("this is no report of bench: ") + error.what(),
                      "write one with verilane bench --report");
  }
}

}  // namespace verilane::cli
