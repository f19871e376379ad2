#include "native/cpu.h"
#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

constexpr std::string_view kOddNames = R"(
module odd$names (input \class , input [7:0] port_class, input \a.b , input a_b, input \*/@x@ , input \9 ,
                    input NULL, input uint8_t, input _Bool, output [7:0] \return , output [64:0] errno);
  assign \return = port_class + \class + 2 * \a.b + 4 * a_b + 8 * \*/@x@ + 16 * \9 + NULL + uint8_t + _Bool;
  assign errno = ~65'b0;
endmodule
)";

TEST_CASE("emitted names are safe in C, and kernels of several targets link into one program") {
  if (!have(Tool::Frontend) || !have(Tool::Cxx)) return;
  if (native::compilable_isas().size() == 1) return skip("this is no x86 processor");
  const Workbench bench;
  bench.write("odd.v", kOddNames);
  bench.write("main.c", R"(
#include <errno.h>
#include <stdio.h>
#include "odd_names_avx2.h"
#include "odd_names_avx512.h"
#include "other.h"
#define SHOW(P) { \
  P##_sim* sim; \
  uint8_t sum = 0; \
  uint64_t wide[2] = {0, 0}; \
  const P##_inputs held = {.port_class = 100, .port_class_2 = 3, .a_b_2 = 1, .x = 1, .port_9 = 1}; \
  const verilane_status status = P##_new(&sim, 1); \
  if (status == VERILANE_OK) P##_step(sim, 1, &held, &(P##_ports){.port_return = &sum, .port_errno = wide}); \
  P##_free(sim); \
  printf(status == VERILANE_UNSUPPORTED ? "unsupported\n" : "%d %d\n", sum, (int)wide[1]); }
int main(void) { SHOW(odd_names_avx2) SHOW(odd_names_avx512) SHOW(other) }
)");
  for (const char* options : {"--target avx2", "--target avx512", "--target avx2 --prefix other"})
    REQUIRE(bench.verilane(std::string("emit odd.v -o . ") + options).err.empty());
  CHECK_HAS(bench.read("other.h"), "uint8_t a_b_2; /* 1 bit; in Verilog, a.b */");
  const auto line = [](Isa isa) { return std::string(native::supports(isa) ? "127 1\n" : "unsupported\n"); };
  for (const std::string compiler : {"g++", "clang++"}) {
    if (bench.shell("command -v " + compiler).status != 0) return skip(compiler + " is not on PATH");
    const std::string command = compiler + " -Wall -Wextra -Werror -g ";
    const Outcome outcome = bench.shell(command + "-x c -std=c99 -pedantic -c main.c && " + command +
                                        "-std=c++17 main.o *.cpp -o program && ./program");
    CHECK(outcome.err == "");
    CHECK(outcome.out == line(Isa::Avx2) + line(Isa::Avx512) + line(Isa::Avx2));
  }
}

TEST_CASE("emit gives the same bytes each time, and a rule that names every file read") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("my rom.hex", "1 2\n");
  bench.write("size.vh", "`define LAST 1\n");
  bench.write("rom.v", R"(`include "size.vh"
module rom (input a, output [3:0] y);
  reg [3:0] words[0:`LAST];
  initial $readmemh("my rom.hex", words);
  assign y = words[a];
  always @* assert (y != 3);
endmodule)");
  bench.write("files.f", "rom.v\n");
  bench.write("phase.csv", "a\n0\n1\n");
  const std::string command = "emit -f files.f --stimulus phase.csv --target cuda --depfile rule -o ";
  CHECK_HAS(bench.verilane(command + "first/deep").err, "rom.v:6: warning");
  CHECK(bench.verilane(command + "second").refusal() == "0 statements-dropped");
  for (const std::string name : {"rom_cuda.h", "rom_cuda.cu"})
    CHECK(bench.read("first/deep/" + name) == bench.read("second/" + name));
  for (const char* part :
       {"second/rom_cuda.cu:", "/rom.v", "/size.vh", "/my\\ rom.hex", "/files.f", "/phase.csv"})
    CHECK_HAS(bench.read("rule"), part);
}

TEST_CASE("emit refuses by name what a kernel cannot do, and writes nothing then") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto refusal = [&](const std::string& options) {
    return bench.verilane("emit counter.v " + options).refusal();
  };
  CHECK(refusal("-o out") == "2 bad-usage");
  CHECK(refusal("--target interp -o out") == "2 bad-option");
  CHECK(refusal("--target avx2 -o out --prefix ../up") == "2 bad-option");
  CHECK(refusal("--target avx2 -o out --init random") == "2 not-embeddable");
  CHECK(refusal("--target avx2 -o out --depfile counter.v") == "2 conflicting-options");
  CHECK(refusal("--target avx2 -o counter.v") == "2 unwritable-file");
  CHECK(!fs::exists(bench.path("out")));
}

}  // namespace
}  // namespace verilane::testing
