#include "codegen/passes/sequence/arrays/fold_arrays.h"
#include "support/threads.h"
#include "tests/backends/bench_comparison.h"
#include "tests/backends/workbench.h"

namespace verilane::testing {
namespace {

Testbench ring_with(std::vector<std::string> words) {
  words.emplace_back(source_path("tests/data/benches/arrays/ring.sv"));
  return Testbench::open(words);
}

struct Folded {
  size_t processes = 0;  ///< The `always` blocks that are left.
  std::string remarks;
};

Folded fold(const Testbench& bench) {
  std::vector<Diagnostic> remarks;
  std::optional<program::FoldedArrays> arrays;
  on_large_stack([&] { arrays = program::fold_arrays(bench.program, {}, remarks); });
  Folded folded;
  folded.processes = std::ranges::count((arrays ? arrays->program : bench.program).routines,
                                        program::Routine::Kind::Always, &program::Routine::kind);
  for (const Diagnostic& remark : remarks) folded.remarks += to_string(remark);
  return folded;
}

TEST_CASE("an array under a bench folds to a process for each clock, and does what the interpreter does") {
  if (!have(Tool::Frontend)) return;
  for (const char* define : {"-DSUMS", "-DPRODUCTS"}) {
    CAPTURE(define);
    const Testbench bench = ring_with({define});
    const Folded folded = fold(bench);
    CHECK(folded.processes == 2);
    CHECK(folded.remarks == "");
    CHECK(first_difference(bench, std::nullopt, 7) == "");
  }
}

TEST_CASE("only the copies that a bench reaches into stay apart") {
  if (!have(Tool::Frontend)) return;
  for (const auto& [code, processes] :
       {std::pair("initial #7 cells[3].one.value = 5;", 4U),
        {"initial begin #4 force cells[3].one.seen = 5; #9 release cells[3].one.seen; end", 3U},
        {"always @(negedge values[9][0]) sum++;", 4U}}) {
    const std::string define = std::string("-DIN_BENCH=") + code;
    CAPTURE(define);
    const Testbench bench = ring_with({define});
    CHECK(fold(bench).processes == processes);
    CHECK(first_difference(bench, std::nullopt, 5) == "");
  }
}

TEST_CASE("an array that cannot fold gets a remark that says why") {
  if (!have(Tool::Frontend)) return;
  for (const auto& [define, reason] :
       {std::pair("-DIN_BENCH=always @(chosen) sum++;",
                  "ring.sv:11: note: the kernel spells out 200 copies of this, since a wait"),
        {"-DIN_CELL=initial #3 value = 1;", "other code also assigns their variables [not-folded]"},
        {"-DIN_CELL=reg [15:0] late; always @(posedge clk) late <= #1 late + value + left;",
         "they have delays"}}) {
    const std::string remarks = fold(ring_with({define})).remarks;
    CAPTURE(remarks);
    CHECK(remarks.find(reason) != std::string::npos);
  }
}

void folded_flagship(Subject& subject) {
  if (!have(Tool::Frontend)) return;
  const std::vector<std::string> words = {source_path("rtl/syllables_tb.sv"), source_path("rtl/syllables.v"),
                                          "-GK=300", "+symbols=60", "+seed={seed}"};
  const Testbench bench = Testbench::open(words);
  CHECK(fold(bench).processes == 2);
  CHECK(first_difference(bench, isa_of(subject.kind), 20) == "");
}
VERILANE_CASES("the flagship folds under its bench", folded_flagship, " lockstep", Auto)

}  // namespace
}  // namespace verilane::testing
