#include "codegen/emit/kernel_source.h"
#include "cuda/gpu.h"
#include "engine/prepare.h"
#include "support/text.h"
#include "tests/backends/bench_comparison.h"
#include "tests/backends/workbench.h"
#include "workflows/sim/compiled.h"

namespace verilane::testing {
namespace {

/// Tests that open files do so in the working directory.
class InFolder {
 public:
  explicit InFolder(const fs::path& folder) {
    fs::copy(folder, copy_.path());
    fs::current_path(copy_.path());
  }
  InFolder(const InFolder&) = delete;
  InFolder& operator=(const InFolder&) = delete;
  ~InFolder() { fs::current_path(before_); }

 private:
  fs::path before_ = fs::current_path();
  TempDir copy_;
};

void compare_files(const std::string& folder, std::optional<Isa> isa, uint64_t seeds,
                   const std::vector<std::string>& only = {}) {
  const InFolder here(source_path("tests/data/benches/" + folder));
  size_t cases = 0;
  for (const fs::path& file : fs::directory_iterator(".")) {
    if (file.extension() != ".sv" || (!only.empty() && std::ranges::count(only, file.stem().string()) == 0))
      continue;
    CAPTURE(file);
    SimOptions options;
    options.limits.rounds = 2000;
    CHECK(first_difference(Testbench::open(std::vector{file.string()}), isa, seeds, options) == "");
    ++cases;
  }
  CHECK(cases >= std::max<size_t>(only.size(), 1));
}

TEST_CASE("a bench's plan does what the interpreter does") {
  if (!have(Tool::Frontend)) return;
  for (const char* folder : {"language", "lanes"}) compare_files(folder, std::nullopt, 7);
  for (const fs::path& expected : fs::recursive_directory_iterator(source_path("tests/data/benches"))) {
    if (expected.filename() != "expected.txt") continue;
    const fs::path folder = expected.parent_path();
    CAPTURE(folder.filename());
    const InFolder here(folder);
    std::vector<std::string> words = {fs::exists("tb.v") ? "tb.v" : "tb.sv", "--top", "tb"};
    const std::string more = fs::exists("args") ? read_file("args") : "";
    for (const std::string_view word : split(trim(more), ' '))
      if (!word.empty()) words.emplace_back(word);
    CHECK(first_difference(Testbench::open(words, folder.parent_path().filename() == "fourstate"),
                           std::nullopt, 7) == "");
  }
}

TEST_CASE("a bench compiles with NVRTC" * doctest::test_suite("nvrtc")) {
  constexpr int kOldestGpu = 75;
  const std::optional<Toolchain> nvrtc = cuda::toolchain(kOldestGpu);
  if (!nvrtc) return skip("NVRTC is not installed");
  if (!have(Tool::Frontend)) return;
  const Testbench bench =
      Testbench::open(std::vector<std::string>{source_path("tests/data/benches/lanes/everything.sv")});
  const SimOptions options{.seeds = 2, .engine = EngineOptions()};
  const lockstep::Plan plan = plan_kernel(SimPlan(bench, options), Isa::Cuda, kWordFrameLanes);
  const std::array kernels = {Kernel{.source = kernel_source(plan, bench.name(), bench.program.locations)}};
  CHECK(read_file(compiled_kernels(kernels, *nvrtc, options.engine).at(0)).starts_with("\177ELF"));
}

void compiled_benches(Subject& subject) {
  if (have(Tool::Frontend)) compare_files("lanes", isa_of(subject.kind), 70, {"everything"});
}
VERILANE_CASES("a compiled bench does what the interpreter does", compiled_benches, " lockstep", Auto)

}  // namespace
}  // namespace verilane::testing
