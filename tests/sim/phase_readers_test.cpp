#include "sim/stimulus/value_text.h"
#include "tests/sim/workbench.h"

namespace verilane::testing {
namespace {

std::string hex_of(std::string_view text, uint32_t width) { return parse_value(text, width, "", "p").hex(); }

std::string value_refusal(std::string_view text, uint32_t width) {
  return to_string(diagnostic_of([&] { (void)parse_value(text, width, "here", "p"); }));
}

std::string data_file(const std::string& name) { return source_path("tests/sim/data/" + name); }

}  // namespace

TEST_CASE("values are read in every spelling, at any width") {
  for (const char* text :
       {"31", "+31", "031", "0x1f", "0X1F", "0b1_1111", "0o37", "8'h1f", "'d31", "32'B11111"})
    CHECK(hex_of(text, 5) == "1f");
  CHECK(hex_of("TRUE", 1) == "1");
  CHECK(hex_of("-0", 8) == "0");
  CHECK(hex_of("-128", 8) == "80");
  CHECK(hex_of("-3", 70) == "3ffffffffffffffffd");
  CHECK(hex_of("4'shf", 12) == "fff");
  CHECK(hex_of("-8'd3", 12) == "ffd");
  CHECK(hex_of("340282366920938463463374607431768211455", 128) == std::string(32, 'f'));
}

TEST_CASE("a bad value is refused with its cause") {
  CHECK_REFUSAL(value_refusal("256", 8), "here", "value-too-wide", "8-bit 'p'");
  CHECK_REFUSAL(value_refusal("-129", 8), "here", "value-too-wide", "'-129'");
  CHECK_REFUSAL(value_refusal("18446744073709551616", 64), "here", "value-too-wide", "64-bit");
  CHECK_REFUSAL(value_refusal(std::string(100000, '9'), 64), "here", "value-too-wide", "...");
  CHECK_REFUSAL(value_refusal("4'h1f", 8), "here", "bad-value", "its own 4 bits");
  CHECK_REFUSAL(value_refusal("1.2E+19", 64), "here", "bad-value", "scientific notation");
  CHECK_REFUSAL(value_refusal("1,000", 64), "here", "bad-value", "thousands separator");
  CHECK_REFUSAL(value_refusal("8'hxz", 8), "here", "bad-value", "--four-state");
  for (const char* text : {"1.5", "1.000", "9007199254740992.0", "1.2e+03", "5.0e-01", "1.0e"})
    CHECK_REFUSAL(value_refusal(text, 64), "here", "bad-value", text);
  for (const char* text : {"", "ff", "0x", "0b2", "0'h0", "8'", "--1", "1 2"})
    CHECK_REFUSAL(value_refusal(text, 8), "here", "bad-value", "not a value");
}

TEST_CASE_FIXTURE(Workbench, "CSV is read as people save it") {
  for (const char* text : {
           "en,a\n1,0x10\n0,-1\n",
           "\uFEFFen,a\r\n1,16\r\n0,255",
           "en,a\r1,16\r0,255\r",
           "sep=;\nen;a\n1;16\n0;255\n",
           "a\ten\n16\t1\n255\t0\n",
           "\"en\",\"a\"\n\"1\",\" 16\"\n\"0\",\"255\"\n",
           " EN , A \n 1 , 16 \n 0 , 255 \n",
           "\"Run 3, with a, at noon\",\n2024-01-05,\n\nen,a\n\n1,16\n,\n# a remark\n0,255\n\n",
           "en,a,,\n1,16,,\n0,255\n",
           ("# en a\n1.000000000000000000e+00 1.600000000000000000e+01\n0.000000000000000000e+00 "
            "-1.000000000000000000e+00\n"),
           "# cycle,en,a\n0.0,1.0,16.0\n1.0,0.0,255.0\n# footer\n",
           "en a\n  1  16\n  0 255\n",
           "# a en\nen,a\n# a en\n1,16\n0,255\n",
           ",en,a\n0,True,16.0\n1,False,255.0\n",
           "Unnamed: 0,en,a\n0,1,16\n1,0,255\n",
           ",cycle,en,a\n7,0,1,16\n3,1,0,255\n",
           "Cycle,clk,en,a\n0,0,1,16\n1,0x0,0,255\n",
       }) {
    CAPTURE(std::string(text));
    const Stimulus stimulus = csv(text);
    CHECK(values(stimulus, "en") == "1 0");
    CHECK(values(stimulus, "a") == "10 ff");
  }
}

TEST_CASE_FIXTURE(Workbench, "CSV values persist over empty cells and skipped cycles") {
  const Stimulus stimulus = csv("cycle,a,wide\n1,5,\n2,,0x200000000000000001\n5,6,2\n");
  CHECK(values(stimulus, "a") == "0 5 5 5 5 6");
  CHECK(values(stimulus, "wide") == "0 0 200000000000000001 200000000000000001 200000000000000001 2");
}

TEST_CASE_FIXTURE(Workbench, "CSV lanes may be interleaved and of different lengths") {
  const Stimulus stimulus = csv("a,lane\n1,0\n2,0\n7,2\n4,1\n3,0\n,2\n8,2\n9,2\n");
  CHECK(stimulus.lanes == 3);
  CHECK(values(stimulus, "a", 0) == "1 2 3 3");
  CHECK(values(stimulus, "a", 1) == "4 4 4 4");
  CHECK(values(stimulus, "a", 2) == "7 7 8 9");
}

TEST_CASE_FIXTURE(Workbench, "an input's own name wins over letter case and over the lane column") {
  target.inputs = {{"d", 8}, {"D", 8}, {"lane", 8}, {"ab", 1}, {"AB", 1}};
  const Stimulus stimulus = csv("D,d,lane\n1,2,3\n");
  CHECK(values(stimulus, "d") + values(stimulus, "D") + values(stimulus, "lane") == "213");
  CHECK(values(csv("lane,lane\n0,5\n1,6\n"), "lane", 1) == "6");
  CHECK_REFUSAL(csv_refusal("Ab\n1\n"), "in.csv:1", "unknown-port", "'Ab'");
}

TEST_CASE_FIXTURE(Workbench, "a bad CSV file is refused with its line and cause") {
  CHECK_REFUSAL(csv_refusal("title\nen,wyde\n1,2\n"), "in.csv:2", "unknown-port", "did you mean 'wide'?");
  CHECK_REFUSAL(csv_refusal("title\nwyde;enn\n1;2\n"), "in.csv:2", "unknown-port", "did you mean 'wide'?");
  CHECK_REFUSAL(csv_refusal("a,q\n1,2\n"), "in.csv:1", "not-an-input", "'q'");
  CHECK_REFUSAL(csv_refusal("a,A\n1,2\n"), "in.csv:1", "duplicate-port", "'a'");
  CHECK_REFUSAL(csv_refusal("1,2\n3,4\n"), "in.csv:1", "bad-csv", "no header");
  CHECK_REFUSAL(csv_refusal(""), "in.csv:1", "bad-csv", "no header");
  CHECK_REFUSAL(csv_refusal({"\xff\xfe"
                             "a\0\n\0",
                             6}),
                "in.csv:1", "bad-csv", "UTF-8");
  CHECK_REFUSAL(csv_refusal("a\r\n1\r\n\r\n256\r\n"), "in.csv:4", "value-too-wide", "8-bit 'a'");
  CHECK_REFUSAL(csv_refusal("wide\n1.2E+19\n"), "in.csv:2", "bad-value", "scientific");
  CHECK_REFUSAL(csv_refusal("a\n1\n#N/A\n"), "in.csv:3", "bad-value", "'#N/A'");
  CHECK_REFUSAL(csv_refusal("en,a\n1,2\n1\n"), "in.csv:3", "bad-csv", "this row has 1");
  CHECK_REFUSAL(csv_refusal("a\n1,5\n"), "in.csv:2", "bad-csv", "this row has 2");
  CHECK_REFUSAL(csv_refusal(",a\n0,5\n2,6\n"), "in.csv:3", "bad-csv", "no name");
  CHECK_REFUSAL(csv_refusal("clk,a\n0,1\n1,1\n"), "in.csv:3", "driven-clock", "half of one");
  CHECK_REFUSAL(csv_refusal("cycle,a\n3,1\n3,2\n"), "in.csv:3", "bad-csv", "must increase");
  CHECK_REFUSAL(csv_refusal("cycle,a\n0x1,1\n"), "in.csv:2", "bad-csv", "decimal");
  CHECK_REFUSAL(csv_refusal("lane,a\n1,1\n2,1\n"), "in.csv", "missing-lane", "lane 0 has no rows");
  CHECK_REFUSAL(csv_refusal("lane,a\n9999999999,1\n"), "in.csv:2", "missing-lane", "too short");
  write_file("late.csv", "cycle,a\n2,1\n");
  CHECK_REFUSAL(refusal({.phases = {"late.csv", "late.csv"}}), "late.csv", "bad-csv", "start of the run");
}

TEST_CASE_FIXTURE(Workbench, "arrays of any integer type and order give the same values") {
  target.inputs = {{"a", 12}};
  for (const std::string& file : {
           npy("<u2", "(2, 2)", bytes_of<uint16_t>({1, 2, 0xfff, 4})),
           npy("<i2", "(2, 2)", bytes_of<int16_t>({1, 2, -1, 4})),
           npy("|i1", "(2, 2)", bytes_of<int8_t>({1, 2, -1, 4})),
           npy("<i8", "(2, 2)", bytes_of<int64_t>({1, 2, -1, 4})),
           npy(">u2", "(2, 2)", bytes_of<uint8_t>({0, 1, 0, 2, 0xf, 0xff, 0, 4})),
           npy("<u4", "(2, 2)", bytes_of<uint32_t>({1, 0xfff, 2, 4}), true),
       }) {
    write_file("x, y=z.npy", file);
    const Stimulus stimulus = build({.phases = {"a=x, y=z.npy"}});
    CHECK(values(stimulus, "a", 0) == "1 2");
    CHECK(values(stimulus, "a", 1) == "fff 4");
  }
}

TEST_CASE_FIXTURE(Workbench, "a wide port takes a last axis of words") {
  write_file("c.npy", npy("<u8", "(2, 2, 2)", bytes_of<uint64_t>({1, 0, 2, 0, 3, 0, 4, 0x3f})));
  write_file("f.npy", npy("<u8", "(2, 2, 2)", bytes_of<uint64_t>({1, 3, 2, 4, 0, 0, 0, 0x3f}), true));
  for (const char* phase : {"wide=c.npy", "wide=f.npy"})
    CHECK(values(build({.phases = {phase}}), "wide", 1) == "3 3f0000000000000004");
}

TEST_CASE_FIXTURE(Workbench, "NumPy's own archives are read, stored or deflated") {
  for (const char* name : {"stored.npz", "deflated.npz"}) {
    const Stimulus stimulus = build({.phases = {data_file(name)}});
    CHECK(stimulus.lanes == 2);
    CHECK(values(stimulus, "en", 1) == "1 0 1");
    CHECK(values(stimulus, "a", 1) == "ff fe 80");
    CHECK(values(stimulus, "wide") == "1 3f0000000000000002 10000000000000003");

    std::string bytes = read_file(data_file(name));
    write_file("cut.npz", bytes.substr(0, bytes.size() - 30));
    CHECK_REFUSAL(refusal({.phases = {"cut.npz"}}), "cut.npz", "bad-npz", "cut short");
    bytes[100] ^= 1;
    write_file("flipped.npz", bytes);
    CHECK_REFUSAL(refusal({.phases = {"flipped.npz"}}), "flipped.npz['en']", "bad-npz", "damaged");
  }
}

TEST_CASE_FIXTURE(Workbench, "a bad array is refused with its cause") {
  const auto refusal_of = [&](const std::string& port, const std::string& file) {
    write_file("x.npy", file);
    return refusal({.phases = {port + "=x.npy"}});
  };
  std::string bits(200, '\1');
  bits[133] = 2;
  CHECK_REFUSAL(refusal_of("en", npy("|u1", "(2, 100)", bits)), "x.npy", "value-too-wide", "2 at [1, 33]");
  CHECK_REFUSAL(refusal_of("a", npy("<i2", "(2,)", bytes_of<int16_t>({-128, -129}))), "x.npy",
                "value-too-wide", "-129 at [1]");
  CHECK_REFUSAL(refusal_of("wide", npy("<u8", "(1, 2)", bytes_of<uint64_t>({0, 64}))), "x.npy",
                "value-too-wide", "64 at [0, 1]");
  CHECK_REFUSAL(refusal_of("a", npy("<f8", "(1,)", bytes_of<double>({1}))), "x.npy", "bad-dtype", "floats");
  CHECK_REFUSAL(refusal_of("wide", npy("|u1", "(1, 2)", "12")), "x.npy", "bad-dtype", "uint64");
  CHECK_REFUSAL(refusal_of("wide", npy("<u8", "(1,)", "12345678")), "x.npy", "bad-shape", "(cycles, 2)");
  CHECK_REFUSAL(refusal_of("a", npy("|u1", "()", "1")), "x.npy", "bad-shape", "(cycles,)");
  CHECK_REFUSAL(refusal_of("a", npy("|u1", "(9,)", "12")), "x.npy", "bad-npy", "needs 9 bytes");
  CHECK_REFUSAL(refusal_of("a", npy("|u1", "(4294967296, 4294967296)", "")), "x.npy", "bad-npy", "damaged");
  CHECK_REFUSAL(refusal_of("a", "a\n1\n"), "x.npy", "bad-npy", "numpy.save");
  write_file("en.npy", npy("|b1", "(3,)", "\1\1\1"));
  CHECK_REFUSAL(refusal_of("en=en.npy,a", npy("|u1", "(2,)", "12")), "x.npy", "bad-shape", "en.npy has 3");
}

TEST_CASE_FIXTURE(Workbench,
                  "waveforms from Icarus and Verilator give the inputs just before each rising edge") {
  for (const char* name : {"icarus.vcd", "verilator.vcd"}) {
    const Stimulus stimulus = build({.phases = {data_file(name)}});
    CHECK(values(stimulus, "en") == "0 1 0 0");
    CHECK(values(stimulus, "a") == "1 2 3 4");
    CHECK(values(stimulus, "wide") == "0 200000000000000003 200000000000000003 200000000000000003");
  }
}

TEST_CASE_FIXTURE(Workbench, "a waveform from GHDL has VHDL's levels, and names in lower case") {
  target.inputs = {{"En", 1}, {"a", 8}};
  const Stimulus stimulus = build({.phases = {data_file("ghdl.vcd")}});
  CHECK(values(stimulus, "En") == "0 1 0");
  CHECK(values(stimulus, "a") == "0 a0 c3");
}

TEST_CASE_FIXTURE(Workbench, "a vector may come as bits or parts") {
  target.inputs = {{"a", 3}};
  std::string warnings;
  const StimulusOptions options = {.phases = {"in.vcd"},
                                   .warn = [&](const Diagnostic& each) { warnings += each.name; }};
  const auto write = [](const std::string& pieces, const std::string& changes) {
    write_file("in.vcd",
               "$var wire 1 ! clk $end " + pieces + " $enddefinitions $end #0 0! " + changes + " #1 1!");
  };
  write("$var wire 1 A a [2] $end $var wire 1 B a [1] $end $var wire 1 A a[0] $end", "1A 0B");
  CHECK(values(build(options), "a") == "5");
  write("$var wire 1 A a [1] $end $var wire 2 B a [3:2] $end", "0A b11 B");
  CHECK(values(build(options), "a") == "6");
  write("$var wire 2 B a [0:1] $end $var wire 1 A a [2] $end", "0A b11 B");
  CHECK(values(build(options), "a") == "6");
  CHECK(warnings.empty());
  write("$var wire 1 A a[0] $end $var wire 1 B a[1] $end $var wire 1 C a[2] $end", "1A 0B 0C");
  CHECK(values(build(options), "a") == "1");
  CHECK(warnings == "vcd-bit-order");
  write("$var wire 1 A a[0] $end $var wire 1 B a[1] $end $var wire 1 C a[3] $end", "");
  CHECK_REFUSAL(refusal(options), "in.vcd", "vcd-scope", "no 3-bit 'a'");
}

TEST_CASE_FIXTURE(Workbench, "VCD scopes that both fit the design must agree, or one must be named") {
  target.inputs = {{"a", 8}};
  write_file("in.vcd",
             "$scope module tb $end $var reg 1 ! clk $end $var reg 8 # a[7:0] $end\n"
             "$scope module dut $end $var wire 1 ! clk $end $var wire 8 $ a [7:0] $end\n"
             "$upscope $end $upscope $end $enddefinitions $end\n"
             "#0 1! b1 # b1x $\n#1 0!\n#2 1!\n");
  CHECK_REFUSAL(refusal({.phases = {"in.vcd"}}), "in.vcd:6", "vcd-scope", "'tb' and 'tb.dut'");
  CHECK(values(build({.phases = {"in.vcd:tb.dut"}}), "a") == "2");
  CHECK_REFUSAL(refusal({.phases = {"in.vcd:tb.dot"}}), "in.vcd", "vcd-scope", "did you mean 'tb.dut'?");
}

TEST_CASE_FIXTURE(Workbench, "a VCD file with missing signals or cycles is refused") {
  target.inputs = {{"a", 8}};
  const auto refusal_of = [&](const std::string& changes) {
    write_file("in.vcd", "$var wire 1 ! clk $end $var wire 8 # a $end $enddefinitions $end\n" + changes);
    return refusal({.phases = {"in.vcd"}});
  };
  CHECK_REFUSAL(refusal_of("#0 0!\n"), "in.vcd", "bad-vcd", "never rises");
  CHECK_REFUSAL(refusal_of("#5 0!\n#4 1!"), "in.vcd:3", "bad-vcd", "time goes back");
  CHECK_REFUSAL(refusal_of("#0 b111111111 #"), "in.vcd:2", "bad-vcd", "8-bit value");
  CHECK_REFUSAL(refusal_of("#0 b1"), "in.vcd:2", "bad-vcd", "no signal");
  CHECK_REFUSAL(refusal_of("#0 0! #1 1! #2 $dumpoff x! $end\n#9 $dumpon 0! $end"), "in.vcd:3", "bad-vcd",
                "switched off");
  target.inputs.push_back({"en", 1});
  CHECK_REFUSAL(refusal_of("#0 0! #1 1!"), "in.vcd", "vcd-scope", "no 1-bit 'en'");
  CHECK(values(build({.phases = {"in.vcd"}, .holds = {"en=1"}}), "en") == "1");
}

}  // namespace verilane::testing
