#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "apps/syllables/failure.h"
#include "apps/syllables/solve.h"
#include "support/stopwatch.h"

namespace verilane::syllables {
namespace {

struct Arguments {
  std::string method = "direct";
  std::string backend = "auto";
  unsigned threads = available_threads();
  std::string report;
  std::string input = "-";
};

/// Empty if the user only asked for help.
std::optional<Arguments> parse_arguments(int argc, char** argv) {
  constexpr unsigned kMostThreads = 1024;
  Arguments arguments;
  CLI::App app("Counts a word's syllables under every shift of its alphabet (\"Caeser Syllables\").",
               "syllables");
  app.option_defaults()->always_capture_default();
  app.add_option(
         "--method", arguments.method,
         "direct simulates rtl/syllables.v; ntt convolves a histogram of pairs; auto takes the faster")
      ->check(CLI::IsMember({"direct", "ntt", "auto"}));
  app.add_option("--backend", arguments.backend,
                 "auto, interp, portable, avx2, avx512, cuda, icarus or verilator");
  app.add_option("--threads", arguments.threads, "CPU threads")->check(CLI::Range(1U, kMostThreads));
  app.add_option("--report", arguments.report, "Write the plan and its times to this file, as JSON");
  app.add_option("INPUT", arguments.input, "N K seed M, then M symbols, then K vowel flags; - is stdin");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw input_error("bad-option", "", error.what(), "see syllables --help");
  }
  return arguments;
}

std::optional<Method> parse_method(std::string_view name) {
  for (const Method method : {Method::Direct, Method::Ntt})
    if (name == method_name(method)) return method;
  return std::nullopt;
}

std::string report_text(const Problem& problem, const Plan& plan, const RunStats& stats, unsigned threads,
                        double program_seconds) {
  return fmt::format(R"({{
  "version": 1,
  "method": "{}",
  "backend": "{}",
  "threads": {},
  "n": {},
  "k": {},
  "lanes": 1,
  "cycles": {},
  "seconds": {{"compile": {:.7f}, "compute": {:.7f}, "pipeline": {:.7f}, "program": {:.7f}}}
}}
)",
                     method_name(plan.method), backend_name(plan.backend), threads, problem.length,
                     problem.alphabet_size(), stats.lane_cycles, stats.compile_seconds, stats.compute_seconds,
                     stats.pipeline_seconds, program_seconds);
}

void run(int argc, char** argv) {
  const Stopwatch watch;
  // We use one stream, and setting up the driver's usual eight queues takes a tenth of a second.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  const std::optional<Arguments> arguments = parse_arguments(argc, argv);
  if (!arguments) return;
  const std::optional<BackendKind> backend = parse_backend(arguments->backend);
  std::optional<OutputFile> report;  // Opened first, so that a wrong path wastes no run.
  if (!arguments->report.empty()) report.emplace(arguments->report);

  const Problem problem = read_problem(arguments->input);
  const Plan plan = choose_plan(problem, parse_method(arguments->method), backend, arguments->threads);
  const Solution solution = solve(problem, plan, {.cache = Cache(), .threads = arguments->threads});
  OutputFile out;
  for (const uint32_t answer : solution.answers) out.write(fmt::format("{}\n", answer));
  out.commit();
  if (!report) return;
  report->write(report_text(problem, plan, solution.stats, arguments->threads, watch.seconds()));
  report->commit();
}

}  // namespace
}  // namespace verilane::syllables

int main(int argc, char** argv) try {
  verilane::prepare_program();
  verilane::syllables::run(argc, argv);
} catch (...) {
  return verilane::syllables::report_failure();
}
