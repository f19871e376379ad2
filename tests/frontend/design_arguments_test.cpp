#include "codegen/frontend/design_arguments.h"

#include "tests/frontend/workbench.h"

using namespace verilane;
using namespace verilane::testing;

namespace {

using Paths = std::vector<fs::path>;

DesignSources parse(const std::vector<std::string>& arguments) { return parse_design_arguments(arguments); }

std::string listed(const std::vector<Setting>& settings) {
  std::string text;
  for (const Setting& setting : settings) text += setting.name + "=" + setting.value + ";";
  return text;
}

std::string refusal(const std::vector<std::string>& arguments) {
  const Diagnostic error = diagnostic_of([&] { (void)parse(arguments); });
  return error.name + " " + error.where;
}

}  // namespace

TEST_CASE("design options take their values attached or separate") {
  const DesignSources sources = parse({"a.v",
                                       "--top-module",
                                       "t",
                                       "-GW=1",
                                       "-G",
                                       "D=2",
                                       "-GW=3",
                                       "-DA",
                                       "-D",
                                       "B=",
                                       "+define+C=1+S=\"a+b\"",
                                       "-Ii",
                                       "+incdir+j+k",
                                       "-y",
                                       "lib",
                                       "--frontend=verilog",
                                       "--frontend-arg",
                                       "-x",
                                       "--frontend-arg=--y=1",
                                       "b.v"});
  CHECK(sources.files == Paths{"a.v", "b.v"});
  CHECK(sources.top == "t");
  CHECK(listed(sources.parameters) == "D=2;W=3;");
  CHECK(listed(sources.defines) == "A=1;B=;C=1;S=\"a+b\";");
  CHECK(sources.include_dirs == Paths{"i", "j", "k"});
  CHECK(sources.library_dirs == Paths{"lib"});
  CHECK(sources.reader == Reader::Verilog);
  CHECK(sources.reader_arguments == std::vector<std::string>{"-x", "--y=1"});
}

TEST_CASE("file lists nest, and -F paths start beside the list") {
  const Workbench bench;
  setenv("VERILANE_TEST_ROOT", "/opt/ip", 1);
  bench.write("ip/outer.f", "// a comment\n\"my file.v\" /* b.v\n */ +incdir+inc\r\n# another\n-f inner.f\n");
  bench.write("ip/inner.f", "plain.v ${VERILANE_TEST_ROOT}/c.v -GH=8'hff -GS=\\\"s\\\" '-DM=$clog2(4) + 1'");
  const DesignSources sources = parse({"-F", "ip/outer.f"});
  CHECK(sources.files == Paths{"ip/my file.v", "plain.v", "/opt/ip/c.v"});
  CHECK(sources.include_dirs == Paths{"ip/inc"});
  CHECK(listed(sources.parameters) == "H=8'hff;S=\"s\";");
  CHECK(listed(sources.defines) == "M=$clog2(4) + 1;");
}

TEST_CASE("Verilator's lists are read, without what concerns its own build") {
  const Workbench bench;
  bench.write("a.vc",
              R"(--Mdir . --cc -Wall -Wno-fatal -sv -O3 -j 4 --trace-depth 2 --no-trace-top -fno-inline
    +incdir+i -CFLAGS -Ii -CFLAGS "-O2 -g" -LDFLAGS -lm waive.vlt a.v --top-module t --exe main.cpp
    -GA=0x10 -GB=0xdeadbeef -GC=-0b11 -GD=010 -pvalue+E=07 -GS=\"a b\" -GT='"c d"')");
  const DesignArguments read = read_design_arguments(std::vector<std::string>{"-f", "a.vc"});
  CHECK(read.sources.files == Paths{"a.v"});
  CHECK(read.sources.include_dirs == Paths{"i"});
  CHECK(listed(read.sources.parameters) == R"(A=16;B=32'hdeadbeef;C=-3;D=010;E=07;S="a b";T="c d";)");
  CHECK(read.foreign.files == Paths{"main.cpp"});
  CHECK(read.foreign.compile_flags == std::vector<std::string>{"-Ii", "-O2", "-g"});
  REQUIRE(read.remarks.size() == 2);
  CHECK(read.remarks[0].where == "waive.vlt");
  CHECK(contains(read.remarks[1].message, "D=010"));
}

TEST_CASE("Icarus's lists keep their quotes, and have a file on each line") {
  const Workbench bench;
  bench.write("a.scr", "+define+S=\"s\"\n+parameter+tb.F=\"a.hex\"\n+libdir+x+y\nmy file.v // one\n-y z\n");
  for (const char* option : {"-c", "-f"}) {
    const DesignSources sources = parse({"-g2012", option, "a.scr", "-stb", "-Ptb.W=2"});
    CHECK(sources.files == Paths{"my file.v"});
    CHECK(sources.top == "tb");
    CHECK(sources.library_dirs == Paths{"x", "y", "z"});
    CHECK(listed(sources.defines) + listed(sources.parameters) == R"(S="s";F="a.hex";W=2;)");
  }
}

TEST_CASE("bad design options are refused, with their line if they are in a list") {
  const Workbench bench;
  CHECK(contains(diagnostic_of([] { (void)parse({"--cycels", "3"}); }).message, "--cycels"));
  CHECK(refusal({"--topp"}) == "unknown-option ");
  CHECK(refusal({"--top"}) == "bad-option ");
  CHECK(refusal({"-GW"}) == "bad-option ");
  CHECK(refusal({"--frontend", "vhdl"}) == "bad-option ");
  bench.write("option.f", "a.v\n--bbox-all");
  CHECK(refusal({"-f", "option.f"}) == "unknown-option option.f:2");
  bench.write("quote.f", "\n\"a.v\n");
  CHECK(refusal({"-f", "quote.f"}) == "bad-file-list quote.f:2");
  bench.write("self.f", "-f ./self.f");
  CHECK(refusal({"-f", "self.f"}) == "bad-file-list self.f:1");
}
