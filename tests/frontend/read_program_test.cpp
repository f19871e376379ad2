#include "codegen/frontend/read_program.h"

#include <algorithm>

#include "codegen/frontend/design_arguments.h"
#include "support/files.h"
#include "tests/frontend/workbench.h"

namespace verilane::testing {
namespace {

using program::Reading;

/// Reads a module `tb` with that body, whose first line is line 1.
SourceProgram read_module(const std::string& body, Reading reading = Reading::Sim,
                          std::vector<std::string> options = {}) {
  const Workbench bench;
  bench.write("tb.sv", "module tb; " + body + "\nendmodule\n");
  options.emplace_back("tb.sv");
  return read_program(parse_design_arguments(options), reading);
}

bool has_variable(const SourceProgram& read, std::string_view name) {
  return std::ranges::count(read.program.variables, name, &program::Variable::name) != 0;
}

TEST_CASE("what the front end cannot lower is refused by what it is, at its line") {
  if (!have(Tool::Frontend)) return;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"class c; endclass c item;\nint i = {>>{item}};", "streaming an object"},
      {"import \"DPI-C\" function int f(int a[][]);\nint a[2][2], i = f(a);", "an open array"},
      {"class c;\nrand real r; endclass c o = new; int i = o.randomize();",
       "a random variable of the type 'real'"},
      {"event a, b;\ninitial wait_order (a, b);", "wait_order"},
      {"module a; parameter P = 0; endmodule module b; parameter P = 1'b0; a x[1]();\n"
       "defparam x[0].P = $bits(P); endmodule b y[1](); defparam y[0].P = 8'd1;",
       "this defparam"},
      {"module a; endmodule module b; a x();\nbind x a z(); endmodule b y[2]();", "bind is not supported"},
      {"int q[$];\ninitial q[0:1] = {1, 2};", "a slice"},
      {"\nint m[int] = '{default: 4};", "associative array"},
      {"wire a, b, c;\ntranif1 (a, b, c);", "the switch 'tranif1'"},
      {"\nunion tagged { int a; void b; } u;", "a tagged union"},
      {"\ninitial $no_such_task;", "$no_such_task"},
      {"int i;\ninitial $q_full(1, i);", "$q_full"}};
  for (const auto& each : cases) {
    CAPTURE(each.first);
    const Diagnostic refusal = diagnostic_of([&] { read_module(each.first); });
    CHECK(refusal.name == "unsupported");
    CHECK(refusal.where.starts_with("tb.sv:2:"));
    CHECK_MESSAGE(contains(refusal.message, each.second), refusal.message);
  }
}

TEST_CASE("one run shows every error, each with its source line") {
  if (!have(Tool::Frontend)) return;
  const std::string unknown =
      to_string(diagnostic_of([] { read_module("\nwire a = missing;\nwire b = absent;"); }));
  CHECK(unknown.starts_with("tb.sv:2:10: error:"));
  CHECK(contains(unknown, "wire a = missing;\n         ^"));
  CHECK(contains(unknown, "tb.sv:3:10: error:"));
  CHECK(contains(unknown, "wire b = absent;"));

  const std::string refused = to_string(diagnostic_of(
      [] { read_module("event a, b; initial begin\nwait_order (b, a);\nwait_order (a, b);\nend"); }));
  CHECK(refused.starts_with("tb.sv:2:"));
  CHECK(contains(refused, "tb.sv:3:"));
}

TEST_CASE("SYNTHESIS and translate_off hide code from hardware alone, and not silently if it asserts") {
  if (!have(Tool::Frontend)) return;
  const std::string body = R"(
    `ifdef VERILANE
      logic ours;
    `endif
    `ifndef SYNTHESIS
      logic guarded;
    `endif
    // synopsys translate_off
    logic hidden;
    always_comb assert (hidden);
    // synopsys translate_on
  )";
  const SourceProgram hardware = read_module(body, Reading::Run);
  CHECK(has_variable(hardware, "ours"));
  CHECK_FALSE(has_variable(hardware, "guarded"));
  CHECK_FALSE(has_variable(hardware, "hidden"));
  REQUIRE(names_of(hardware.warnings) == "assertions-hidden");
  CHECK(contains(hardware.warnings[0].help, "-USYNTHESIS"));

  for (const SourceProgram& whole : {read_module(body), read_module(body, Reading::Run, {"-USYNTHESIS"})}) {
    CHECK(has_variable(whole, "guarded"));
    CHECK(has_variable(whole, "hidden"));
    CHECK(names_of(whole.warnings).empty());
  }
}

TEST_CASE("the options of the earlier readers are accepted with a warning") {
  if (!have(Tool::Frontend)) return;
  const SourceProgram read =
      read_module("", Reading::Run, {"--frontend", "verilog", "--frontend-arg=-nolatches"});
  CHECK(names_of(read.warnings) == "ignored-option ignored-option");
}

TEST_CASE("a parameter that slang evaluates in the wrong order before we can mend it is refused") {
  if (!have(Tool::Frontend)) return;
  const Diagnostic refusal = diagnostic_of(
      [] { read_module("localparam bit On[1:0] = '{0: 1, default: 0};\nif (On[0]) begin logic made; end"); });
  CHECK(refusal.name == "unsupported");
  CHECK(refusal.where.starts_with("tb.sv:1:"));
}

TEST_CASE("scopes give each instance's module and indices") {
  if (!have(Tool::Frontend)) return;
  const SourceProgram read = read_module(
      "for (genvar i = 2; i < 4; i++) begin : row\nleaf u[6:5] (); end\nendmodule module leaf; logic bit0;");
  std::string leaves;
  for (uint32_t i = 0; i < read.program.scopes.size(); ++i)
    if (read.program.scopes[i].module == "leaf") leaves += path_of(read.program, program::ScopeId{i}) + ' ';
  CHECK(leaves == "tb.row[2].u[5] tb.row[2].u[6] tb.row[3].u[5] tb.row[3].u[6] ");
}

}  // namespace
}  // namespace verilane::testing
