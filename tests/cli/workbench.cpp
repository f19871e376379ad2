#include "tests/cli/workbench.h"

#include "native/cpu.h"
#include "support/process.h"

namespace verilane::testing {

std::string Outcome::refusal() const {
  const size_t end = err.rfind("]\n");
  const size_t start = err.rfind('[', end) + 1;
  return std::to_string(status) + " " + (end == std::string::npos ? err : err.substr(start, end - start));
}

Workbench::Workbench() {
  write("counter.v", R"(module counter #(parameter WIDTH = 4) (input clk, rst, en, output [WIDTH-1:0] count);
  tally #(WIDTH) core (clk, rst, en, count);
endmodule
module tally #(parameter WIDTH = 1) (input clk, rst, en, output reg [WIDTH-1:0] value = 0);
  wire [WIDTH-1:0] next = value + en;
  always @(posedge clk) value <= rst ? 0 : next;
endmodule
)");
}

Outcome Workbench::shell(const std::string& line) const {
  const ProcessResult result = run_process({{"/bin/sh", "-c", "PATH=\"$0:$PATH\"; exec 2>.stderr; " + line,
                                             fs::path(VERILANE_PROGRAM).parent_path()},
                                            folder_.path()});
  return {result.status, result.output, read(".stderr")};
}

std::vector<std::string> own_engines() {
  const std::string best = "--backend " + std::string(isa_name(native::best_isa()));
  return {"--backend interp", "--backend portable --kernels array", best + " --kernels planes",
          best + " --kernels words"};
}

}  // namespace verilane::testing
