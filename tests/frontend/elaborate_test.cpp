#include <algorithm>

#include "codegen/ir/graph/text.h"
#include "support/digest.h"
#include "tests/frontend/workbench.h"

using namespace verilane;
using namespace verilane::testing;

TEST_CASE("a warm cache gives the same graph, warnings and files without running the front end") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string name = "counting";
  bench.write(name,
              "#!/bin/sh\necho run >> runs\nexec '" + require_tool(Tool::Frontend).string() + "' \"$@\"\n");
  fs::permissions(name, fs::perms::owner_exec, fs::perm_options::add);
  const FrontEndOverride counting(fs::absolute(name));
  bench.write("top.sv",
              "module top #(N = 1)(input clk, output y); assign y = N; final $display; "
              "endmodule");

  const Elaboration cold = bench.elaborate({"top.sv"});
  const Elaboration warm = bench.elaborate({"top.sv"});
  CHECK(read_file("runs") == "run\n");
  CHECK(to_text(warm.netlist) == to_text(cold.netlist));
  CHECK(to_string(warm.warnings.at(0)) == to_string(cold.warnings.at(0)));
  CHECK(warm.files_read.at(0).digest == digest_of(read_file("top.sv")));
  CHECK(outputs_of(bench.elaborate({"top.sv", "-GN=0"}).netlist, {0}) == Values{0});
}

TEST_CASE("the cache notices a changed or shadowed include, library module or memory file") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("rtl/top.sv", R"(`include "sub/value.vh"
      module top(input a, output [7:0] included, library_value, loaded);
        reg [7:0] m [0:1];
        initial $readmemh("m.hex", m);
        part u(library_value);
        assign included = `VALUE, loaded = m[a];
      endmodule)");
  const auto part = [](int value) {
    return "module part(output [7:0] y); assign y = " + std::to_string(value) + "; endmodule";
  };
  const auto elaborate = [&] {
    return bench.elaborate({"rtl/top.sv", "-Inear", "-Ifar", "-y", "near", "-y", "far"});
  };
  const auto after_writing = [&](const fs::path& file, std::string_view text) {
    bench.write(file, text);
    return outputs_of(elaborate().netlist, {0});
  };
  bench.write("far/sub/value.vh", "`define VALUE 1");
  bench.write("far/part.v", part(2));
  CHECK(after_writing("rtl/m.hex", "3") == Values{1, 2, 3});

  const std::vector<SourceFile> files = elaborate().files_read;
  CHECK(files.size() == 4);
  const auto image = std::ranges::find(files, "m.hex", &SourceFile::readmem_name);
  REQUIRE(image != files.end());
  CHECK(image->path == fs::canonical("rtl/m.hex"));

  CHECK(after_writing("far/sub/value.vh", "`define VALUE 4") == Values{4, 2, 3});
  CHECK(after_writing("far/part.v", part(5)) == Values{4, 5, 3});
  CHECK(after_writing("rtl/m.hex", "6") == Values{4, 5, 6});
  CHECK(after_writing("near/sub/value.vh", "`define VALUE 7") == Values{7, 5, 6});
  CHECK(after_writing("near/part.v", part(8)) == Values{7, 8, 6});
  CHECK(after_writing("m.hex", "9") == Values{7, 8, 9});
}

TEST_CASE("any file name works, and locations spell it as it was given") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  for (const std::string name : {"two words; more", "it's \"$HOME\" #1", "a*[b]\\c", "-größe|x:1"}) {
    const std::string file = "./" + name + "/" + name + ".v";
    CAPTURE(file);
    bench.write(name + "/beside.vh", "`define BESIDE 1");
    bench.write(name + "/inc/far.vh", "`define FAR 2");
    bench.write(file,
                "`include \"beside.vh\"\n`include \"far.vh\"\n"
                "module top(input [3:0] a, output [3:0] y); assign y = a + `BESIDE + `FAR; endmodule");
    const Elaboration result = bench.elaborate({file, "-I./" + name + "/inc"});
    CHECK(outputs_of(result.netlist, {4}) == Values{7});
    CHECK(result.netlist.locations.back() == file + ":3");
    CHECK(result.files_read.size() == 3);
    bench.write(file, "module top;\nwire;\nendmodule");
    CHECK(diagnostic_of([&] { (void)bench.elaborate({file}); }).where == file + ":2:5");
  }
}

TEST_CASE("parameters and macros keep their text and their signs") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Graph graph =
      bench
          .design(R"(
      module top #(parameter S = "", N = 0, H = 0)(output [63:0] s, output [39:0] n, output [7:0] h, d);
        assign s = S, n = N, h = H, d = `D;
      endmodule)",
                  {R"(-GS="; $A'#\"")", "-GN=-3", "-GH=8'hc3", "-DD={4'd1, 4'd0} + $clog2(9)"})
          .netlist;
  CHECK(outputs_of(graph) == Values{0x3b202441272322, 0xfffffffffd, 0xc3, 0x14});
}
