#include <sys/resource.h>

#include "apps/syllables/built_in.h"
#include "support/process.h"
#include "tests/syllables/workbench.h"

namespace verilane::syllables::testing {
namespace {

ProcessResult run_syllables(std::vector<std::string> arguments, std::vector<std::string> environment = {}) {
  arguments.insert(arguments.begin(), tests_folder() / "../bin/syllables");
  return run_process({arguments, source_path("tests/data/syllables"), std::move(environment)});
}

TEST_CASE("the program needs no tool and no cache, and reports its run") {
  if (!has_built_in()) return skip("the build made no built-in design");
  const TempDir folder;
  const ProcessResult result = run_syllables(
      {"--backend", "portable", "--report", folder / "report.json", "odd.in"},
      {"VERILANE_FRONTEND=/none", "VERILANE_CXX=/none", "VERILANE_CACHE=" + (folder / "cache").string()});
  CHECK(result.status == 0);
  CHECK(result.output == read_file(source_path("tests/data/syllables/odd.out")));
  CHECK(!fs::exists(folder / "cache"));
  const std::string report = read_file(folder / "report.json");
  for (const char* part :
       {R"("backend": "portable")", R"("method": "direct")", R"("lanes": 1)", R"("cycles": 4357)",
        R"("compile")", R"("compute")", R"("pipeline")", R"("program")"})
    CHECK(contains(report, part));
}

TEST_CASE("a long word is streamed, not stored") {
  if (!has_built_in()) return skip("the build made no built-in design");
  const TempDir folder;
  write_file(folder / "long.in", "200000000 2 1 0\n1 1\n");
  const auto largest_child_kilobytes = [] {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_maxrss;
  };
  const long bound = std::max(largest_child_kilobytes(), 256L * 1024);
  for (const char* method : {"direct", "ntt"})
    CHECK(run_syllables({"--method", method, "--backend", "portable", folder / "long.in"}).output ==
          "1\n1\n");
  CHECK(largest_child_kilobytes() <= bound);
}

TEST_CASE("bad usage and bad input exit with 2, and a missing tool with 3") {
  const auto check = [](const ProcessResult& result, int status, std::string_view message) {
    CAPTURE(result.output);
    CHECK(result.status == status);
    CHECK(contains(result.output, message));
  };
  check(run_syllables({}), 2, "<stdin>:1: error: the input ends before N [missing-number]");
  check(run_syllables({"tiny.out"}), 2, "tiny.out:");
  check(run_syllables({"--method", "guess"}), 2, "[bad-option]");
  check(run_syllables({"--threads", "0"}), 2, "[bad-option]");
  check(run_syllables({"--backend", "fpga"}), 2, "[unknown-backend]");
  check(run_syllables({"--report", "no/such/folder", "tiny.in"}), 2, "[unwritable-file]");
  check(run_syllables({"--backend", "icarus", "tiny.in"}, {"VERILANE_IVERILOG=/none"}), 3, "[missing-tool]");
}

}  // namespace
}  // namespace verilane::syllables::testing
