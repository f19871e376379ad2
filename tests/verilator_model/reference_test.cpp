#include "verilator_model/reference.h"

#include <fmt/core.h>

#include <cstring>

#include "sim/stimulus/random.h"
#include "tests/testing.h"

namespace verilane {
namespace {

using testing::contains;
using testing::diagnostic_of;
using Lines = std::vector<std::string>;

struct Icarus {
  static constexpr bool kFourState = true;
  static bool available() { return testing::have(Tool::Iverilog) && testing::have(Tool::Vvp); }
  static auto make(const ReferenceDesign& design, const Cache& cache) {
    return make_icarus_backend(design, cache);
  }
};

struct Verilator {
  static constexpr bool kFourState = false;
  static bool available() { return testing::have(Tool::Verilator) && testing::have(Tool::Cxx); }
  static auto make(const ReferenceDesign& design, const Cache& cache) {
    return make_verilator_backend(design, cache);
  }
};

class ListedColumn : public Column {
 public:
  ListedColumn(uint32_t width, std::vector<uint64_t> values) : width_(width), values_(std::move(values)) {}
  [[nodiscard]] bool per_lane() const override { return false; }
  const std::byte* read(uint64_t, uint64_t first_row, size_t count, ByteBuffer& buffer) const override {
    const size_t size = element_bytes(width_);
    buffer.resize(count * size);
    for (size_t i = 0; i < count; ++i) std::memcpy(&buffer[i * size], &values_.at(first_row + i), size);
    return buffer.data();
  }

 private:
  uint32_t width_;
  std::vector<uint64_t> values_;
};

Rows listed(uint32_t width, std::vector<uint64_t> values) {
  return {std::make_shared<ListedColumn>(width, std::move(values))};
}

Held held(uint32_t width, uint64_t value) { return {Bits(width, value)}; }

/// Keeps each row as "lane/cycle: value value ...", in hex, with "?mask" after a value that has x bits.
struct Trace : TraceSink {
  std::vector<Signal> columns;
  Lines rows;
  RunStats stats;

  void write(const RowBlock& block) override {
    size_t word = 0;
    for (size_t i = 0; i < block.cycles; ++i) {
      std::string row = fmt::format("{}/{}:", block.lane, block.first_cycle + i);
      for (const Signal& column : columns) {
        const size_t count = words_for(column.width);
        const auto hex = [&](auto words) {
          return Bits::from_words(64 * count, words.subspan(word, count)).hex();
        };
        row += " " + hex(block.words);
        if (!block.unknown.empty() && hex(block.unknown) != "0") row += "?" + hex(block.unknown);
        word += count;
      }
      rows.push_back(row);
    }
  }
};

/// A design in a folder of its own. One cache serves all tests, so that Verilator's runtime is built once.
template <class Reference>
struct Bench {
  TempDir folder;
  ReferenceDesign design{.sources = {.top = "top"}};

  fs::path add_file(const fs::path& name, std::string_view text, const std::string& readmem_name = "") {
    fs::path path = folder / name;
    fs::create_directories(path.parent_path());
    write_file(path, text);
    design.files_read.push_back({path, "", readmem_name});
    return path;
  }
  void add_source(std::string_view text, const fs::path& name = "top.v") {
    design.sources.files.push_back(add_file(name, text));
  }

  Trace run(const Stimulus& stimulus) const {
    static const TempDir cache_folder;
    Trace trace;
    trace.columns = design.outputs;
    trace.columns.insert(trace.columns.end(), design.watched.begin(), design.watched.end());
    trace.stats = Reference::make(design, Cache(cache_folder / "a cache"))->run(stimulus, trace, {});
    return trace;
  }
};

// One body, run in the suite of each reference.
// NOLINTBEGIN(bugprone-macro-parentheses): `id` is a name, not an expression.
#define REFERENCE_TEST(name, id)                                      \
  template <class Reference>                                          \
  void id();                                                          \
  TEST_CASE(name " (Icarus)" * doctest::test_suite("icarus")) {       \
    if (Icarus::available()) id<Icarus>();                            \
  }                                                                   \
  TEST_CASE(name " (Verilator)" * doctest::test_suite("verilator")) { \
    if (Verilator::available()) id<Verilator>();                      \
  }                                                                   \
  template <class Reference>                                          \
  void id()
// NOLINTEND(bugprone-macro-parentheses)

REFERENCE_TEST("clocks pulse with their periods, fall after the sample and have no edge at time 0", clocks) {
  Bench<Reference> bench;
  bench.add_source(R"(
    module top(input clk, input slow, input [7:0] d, output reg [7:0] rises = 0, output reg [7:0] falls = 0,
               output reg [7:0] fell_on = 0, output reg [7:0] slows = 0, output level);
      always @(posedge clk) rises <= #1 rises + 1;
      always @(negedge clk) begin falls <= falls + 1; fell_on <= d; $display("1 1"); end
      always @(posedge slow) slows <= slows + 1;
      assign level = clk;
    endmodule)");
  bench.design.clocking.clocks = {{"clk"}, {"slow", 3}};
  bench.design.inputs = {{"d", 8}};
  bench.design.outputs = {{"rises", 8}, {"falls", 8}, {"fell_on", 8}, {"slows", 8}, {"level"}};
  const Stimulus stimulus{.segments = {{0, 4, {listed(8, {0xa, 0xb, 0xc, 0xd})}}}};
  CHECK(bench.run(stimulus).rows ==
        Lines{"0/0: 1 0 0 1 1", "0/1: 2 1 a 1 1", "0/2: 3 2 b 1 1", "0/3: 4 3 c 2 1"});
  bench.design.clocking.sample = SamplePoint::BeforeEdge;
  CHECK(bench.run(stimulus).rows ==
        Lines{"0/0: 0 0 0 0 0", "0/1: 1 1 a 1 0", "0/2: 2 2 b 1 0", "0/3: 3 3 c 1 0"});
}

REFERENCE_TEST("a reset acts in cycle 0 if, and only if, that cycle asserts it", resets) {
  if (!Reference::kFourState && !testing::have_recent(Tool::Verilator)) return;
  Bench<Reference> bench;
  bench.add_source(R"(
    module top(input clk, input rst, input rst_n, output reg [3:0] high = 1, output reg [3:0] low = 2,
               output reg [3:0] latch = 3);
      always @(posedge clk or posedge rst) if (rst) high <= 10; else high <= high + 1;
      always @(posedge clk or negedge rst_n) if (!rst_n) low <= 11; else low <= low + 1;
      always @* if (!rst_n) latch = {3'b110, rst};
    endmodule)");
  bench.design.clocking = {{{"clk"}}, SamplePoint::BeforeEdge};
  bench.design.rise_only = true;
  bench.design.inputs = {{"rst"}, {"rst_n"}};
  bench.design.outputs = {{"high", 4}, {"low", 4}, {"latch", 4}};
  CHECK(bench.run({.segments = {{0, 3, {listed(1, {1, 0, 0}), listed(1, {0, 1, 1})}}}}).rows ==
        Lines{"0/0: a b d", "0/1: a b d", "0/2: b c d"});
  CHECK(bench.run({.segments = {{0, 2, {held(1, 0), held(1, 1)}}}}).rows ==
        Lines{"0/0: 1 2 3", "0/1: 2 3 3"});
}

REFERENCE_TEST("values of any width pass through ports of any name, with no clock", widths) {
  Bench<Reference> bench;
  bench.add_source(R"(
    module \the-top (input [2299:0] \a.b , input signed [32:0] \module , input [64:0] \v[0] , input [8:0] stop,
                     output [2299:0] \1st , output signed [32:0] switch, output [64:0] \x"y , output [8:0] job);
      assign {\1st , switch, \x"y , job} = ~{\a.b , \module , \v[0] , stop};
    endmodule)");
  ReferenceDesign& design = bench.design;
  design.sources.top = "the-top";
  design.inputs = {{"a.b", 2300}, {"module", 33, true}, {"v[0]", 65}, {"stop", 9}};
  design.outputs = {{"1st", 2300}, {"switch", 33, true}, {"x\"y", 65}, {"job", 9}};
  design.watched = {{"v[0]", 65}};

  // Long enough to take several blocks.
  Stimulus stimulus{.first_lane = 5, .lanes = 2, .segments = {{0, 2}, {2, 90}}};
  for (const Signal& input : design.inputs) {
    stimulus.segments[0].drives.emplace_back(Held{raw_random(1, 0, 0, input.width)});
    stimulus.segments[1].drives.emplace_back(
        Random{random_key(1, input.name), RandomShape::uniform(input.width)});
  }
  stimulus.segments[1].drives[1] = LaneBits{};

  Lines expected;
  ByteBuffer buffer;
  for (const uint64_t lane : {5, 6})
    for (const Segment& segment : stimulus.segments)
      for (uint64_t i = 0; i < segment.cycles; ++i) {
        const auto value = [&](size_t input) {
          const uint32_t width = design.inputs[input].width;
          return element_value(read_drive(segment, input, width, lane, i, 1, buffer), 0, width);
        };
        std::string row = fmt::format("{}/{}:", lane, segment.first_cycle + i);
        for (size_t input = 0; input < 4; ++input) row += " " + (~value(input)).hex();
        expected.push_back(row + " " + value(2).hex());
      }
  CHECK(bench.run(stimulus).rows == expected);
}

REFERENCE_TEST("each lane starts afresh with its image and ends at the stop condition", lanes) {
  Bench<Reference> bench;
  bench.add_source(R"(
    module unit(input clk, input [7:0] d);
      reg [7:0] sum = 0, \a.b = 7;
      always @(posedge clk) sum <= sum + d;
    endmodule
    module top(input clk, output [7:0] word);
      reg [7:0] m [4:7];
      reg [1:0] at = 0;
      initial begin m[4] = 1; m[5] = 1; m[6] = 1; m[7] = 1; end
      always @(posedge clk) begin at <= at + 1; m[4 + at] <= 0; end
      assign word = m[4 + at];
      for (genvar i = 0; i < 2; i = i + 1) begin : g
        unit u(clk, word);
      end
    endmodule)");
  ReferenceDesign& design = bench.design;
  design.clocking.clocks = {{"clk"}};
  design.rise_only = true;
  design.outputs = {{"word", 8}};
  design.watched = {{"g[1].u.sum", 8}, {"g[0].u.a.b", 8}};
  design.stop = {{{"g[0].u.sum", 8}, Bits(8, 5)}, {{"word", 8}, Bits(8, 0), false}};
  design.loaded = {{.name = "m", .width = 8, .depth = 4, .first_index = 4}};

  const std::vector<Image> images = {{}, {{1, Bits(16, 0x0904)}}, {{0, Bits(8, 5)}}, {}};
  const Trace trace = bench.run({.first_lane = 1,
                                 .lanes = 3,
                                 .segments = {{0, 1, {}, false}, {1, 2}, {3, 1, {}, false}, {4, 1}},
                                 .loads = {{"m", images}}});
  CHECK(trace.rows == Lines{"1/1: 9 5 7", "3/1: 1 2 7", "3/2: 1 3 7", "3/4: 0 4 7"});
  CHECK(trace.stats.lanes_finished == 2);
  CHECK(trace.stats.lane_cycles == 2 + 1 + 5);
}

REFERENCE_TEST("options, includes, libraries and memory files are followed, under odd names", options) {
  Bench<Reference> bench;
  const fs::path odd = "a b;\"c' $HOME é*";
  bench.add_source(R"(
    `include "beside.vh"
    `include "far.vh"
    module top #(parameter W = 1, parameter FILE = "none") (output [W-1:0] y, output [7:0] z, output [7:0] w);
      reg [7:0] rom [0:1];
      initial $readmemh(FILE, rom);
    `ifdef SYNTHESIS
      assign y = {`BESIDE, `FAR, `PAIR} `EMPTY;
    `endif
      assign z = rom[1];
      from_library unit(w);
    endmodule)",
                   odd / "-top $x \"1\".v");
  bench.add_file(odd / "beside.vh", "`define BESIDE 4'd1\n");
  bench.add_file(odd / "in c/far.vh", "`define FAR 4'd2\n");
  bench.add_file(odd / "l ib/from_library.sv",
                 "module from_library(output [7:0] w); assign w = 9; endmodule\n");
  bench.add_file(odd / "image", "11 22\n", "../data/r om.hex");
  DesignSources& sources = bench.design.sources;
  sources.parameters = {{"W", "2"}, {"W", "16"}, {"FILE", "\"../data/r om.hex\""}};
  sources.defines = {{"PAIR", "{4'd3, 4'd4}"}, {"EMPTY", ""}};
  sources.include_dirs = {bench.folder / odd / "in c"};
  sources.library_dirs = {bench.folder / odd / "l ib"};
  bench.design.outputs = {{"y", 16}, {"z", 8}, {"w", 8}};

  const Stimulus stimulus{.segments = {{0, 1}}};
  CHECK(bench.run(stimulus).rows == Lines{"0/0: 1234 22 9"});
  write_file(bench.folder / odd / "in c/far.vh", "`define FAR 4'd7\n");
  write_file(bench.folder / odd / "image", "11 33\n");
  CHECK(bench.run(stimulus).rows == Lines{"0/0: 1734 33 9"});
}

REFERENCE_TEST("undefined bits are 0, and marked where the reference knows them", undefined) {
  Bench<Reference> bench;
  bench.add_source(R"(
    module top(input clk, output [39:0] y, output reg [7:0] q);
      reg [3:0] never;
      task bump(inout [7:0] v); v = v + 1; endtask
      reg [7:0] acc = 5;
      always @(posedge clk) begin bump(acc); q <= acc; never <= never; assert (q == 0); end
      assign y = {never, 32'hffffffff, never};
    endmodule)");
  bench.design.clocking.clocks = {{"clk"}};
  bench.design.outputs = {{"y", 40}, {"q", 8}};
  const std::string y = Reference::kFourState ? "ffffffff0?f00000000f" : "ffffffff0";
  // `q` shows that Verilator's fault with `inout` arguments is avoided.
  CHECK(bench.run({.segments = {{0, 2}}}).rows == Lines{"0/0: " + y + " 6", "0/1: " + y + " 7"});
}

REFERENCE_TEST("a rejected design is reported with the tool's words and the real file name", rejected) {
  Bench<Reference> bench;
  bench.add_source("module top;\n  no_such_module unit();\nendmodule\n", "my top.v");
  const Diagnostic error = diagnostic_of([&] { bench.run({.segments = {{0, 1}}}); });
  CHECK(error.name == "reference-rejected");
  CHECK(contains(error.detail, (bench.folder / "my top.v:2").string()));
  CHECK(contains(error.detail, "no_such_module"));
}

REFERENCE_TEST("$finish ends a lane after its cycle, if endings are asked for", finishes) {
  Bench<Reference> bench;
  bench.add_source(R"(module top(input clk, output reg [3:0] n = 0);
      always @(posedge clk) n <= n + 1;
      always @(posedge clk) if (n == 2) $finish;
    endmodule)");
  bench.design.clocking.clocks = {{"clk"}};
  bench.design.outputs = {{"n", 4}};
  CHECK(bench.run({.segments = {{0, 9}}}).rows.back() == "0/8: 9");

  std::string heard;
  bench.design.on_assertion = [&](uint64_t /*lane*/, uint64_t cycle, std::span<const std::string> places) {
    heard = fmt::format("{} {}", cycle, places.front());
  };
  CHECK(bench.run({.segments = {{0, 9}}}).rows == Lines{"0/0: 1", "0/1: 2", "0/2: 3"});
  CHECK(heard.starts_with("2 finish "));
  CHECK(heard.ends_with(":3"));
}

REFERENCE_TEST("a random initial state is refused", random_state) {
  const Bench<Reference> bench;
  CHECK(diagnostic_of([&] { bench.run({.init_seed = 1}); }).name == "reference-random-init");
}

TEST_CASE("a clock acts on its rise only until logic or a latch reads it") {
  const Clocking clocking{{{"clk"}}};
  const NodeId clk{0};
  const NodeId data{1};
  Graph netlist;
  netlist.inputs = {{"clk"}, {"data"}};
  netlist.nodes = {{.op = Op::Input}, {.op = Op::Input, .param = 1}, {.op = Op::Not, .operands = {data}}};
  netlist.registers = {{.next = data, .clock = clk, .load = data, .load_value = data}};
  CHECK(acts_on_rise_only(netlist, clocking));

  SUBCASE("logic") { netlist.nodes[2].operands = {clk}; }
  SUBCASE("a latch") { netlist.registers[0].load = clk; }
  CHECK_FALSE(acts_on_rise_only(netlist, clocking));
}

}  // namespace
}  // namespace verilane
