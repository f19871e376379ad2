// Files as people save and name them, and names that must stay text, through the real command.
#include <fmt/core.h>

#include "cuda/gpu.h"
#include "support/text.h"
#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

constexpr const char* kPorts =
    R"(module ports(input clk, en, input [7:0] a, input [69:0] wide, output [7:0] q, m);
  reg [7:0] ram[0:3];
  always @(posedge clk) if (wide == 99) ram[0] <= a;
  assign q = en ? a + wide[69:64] : 0, m = ram[a[1:0]];
endmodule
)";
const std::string kMark = "\xef\xbb\xbf";

class Desk : public Workbench {
 public:
  Desk() { write("ports.v", kPorts); }

  [[nodiscard]] Outcome run_csv(const std::string& text) const {
    write("in.csv", text);
    return verilane("run ports.v --stimulus in.csv");
  }
};

TEST_CASE("a CSV file gives the clean result however it was saved, or its line and the cause") {
  if (!have(Tool::Frontend)) return;
  const Desk desk;
  for (const std::string& text : std::vector<std::string>{
           "en,a\n1,5\n1,-1\n", kMark + "en,a\r\n1,5\r\n1,-1", "sep=;\nen;a\n1;5\n1;-1\n",
           "en\ta\n1\t5\n1\t-1\n", "\"en\",\"a\"\n\"1\",\"5\"\n\"1\",\"-1\"\n",
           " A , En \n 5 , 1 \n -1 , 1 \n", "Bench run 3,\n\nen,a\n1,5\n,\n\n1,-1\n\n"})
    CHECK_MESSAGE(desk.run_csv(text).out == "cycle,q,m\n0,0x5,0x0\n1,0xff,0x0\n", text);

  for (const auto& [text, place, cause] :
       std::vector<std::array<std::string, 3>>{{"en,wdie\n1,5\n", "in.csv:1:", "did you mean 'wide'?"},
                                               {"en,a\n1,5\n1,256\n", "in.csv:3:", "[value-too-wide]"},
                                               {"wide\n\n1.2E+19\n", "in.csv:3:", "scientific notation"}}) {
    const Outcome outcome = desk.run_csv(text);
    CHECK(outcome.status == 2);
    CHECK(outcome.err.starts_with(place));
    CHECK_HAS(outcome.err, cause);
  }
}

TEST_CASE("arrays from NumPy and waveforms from Icarus and Verilator drive a run") {
  if (!have(Tool::Frontend)) return;
  const Desk desk;
  fs::copy(source_path("tests/sim/data"), desk.path(""));
  CHECK(desk.verilane("run ports.v --stimulus deflated.npz --lane 1").out ==
        "lane,cycle,q,m\n1,0,0xff,0x0\n1,1,0x0,0x0\n1,2,0x81,0x0\n");
  const Outcome recorded = desk.verilane("run ports.v --stimulus icarus.vcd --watch a");
  CHECK(recorded.status == 0);
  CHECK(desk.verilane("run ports.v --stimulus verilator.vcd --watch a").out == recorded.out);
}

TEST_CASE("lists, images, waveforms and compiled designs may come from Windows") {
  if (!have(Tool::Frontend)) return;
  const Desk desk;
  desk.write("list.f", "// The design\n--top ports \\\n\"ports.v\"\n");
  desk.write("ram.hex", "// Firmware\n12 34\n@3 ab\n");
  REQUIRE(desk.verilane("compile ports.v -o ports.vlane").status == 0);
  const std::string clean =
      desk.verilane("run ports.v --load ram=ram.hex --random --cycles 9 --record-from 0 --vcd in.vcd").out;
  for (const std::string name : {"list.f", "ram.hex", "ports.vlane", "in.vcd", "ports.v"}) {
    const std::string text = desk.read(name);
    std::string saved = kMark;
    for (const std::string_view line : split(text, '\n')) saved.append(line) += "\r\n";
    desk.write(name, saved);
  }
  CHECK_HAS(clean, "0xab");
  for (const std::string design : {"-f list.f", "ports.vlane"})
    CHECK(desk.verilane("run --load ram=ram.hex --stimulus in.vcd " + design).out == clean);

  desk.write("wide.f", std::string("\xff\xfep\0", 4));
  CHECK_HAS(desk.verilane("run -f wide.f").err, "wide.f:1: error: this is not UTF-8 text");
  desk.write("rom.v", R"(module rom(input [1:0] a, output [7:0] y);
    reg [7:0] r[0:3]; initial $readmemh("ram.hex", r); assign y = r[a]; endmodule)");
  CHECK_HAS(desk.verilane("run rom.v --exhaustive --record-from 0").out, "0xab");
}

TEST_CASE("a result replaces no array, image or waveform that the run reads") {
  if (!have(Tool::Frontend)) return;
  const Desk desk;
  for (const auto& [options, file] : {std::pair{"--stimulus en=x.npy,a=a.npy", "a.npy"},
                                      {"--stimulus in.vcd:bench", "in.vcd"},
                                      {"--load 'ram=*.hex'", "t.hex"}}) {
    desk.write(file, "kept");
    CHECK(desk.verilane(fmt::format("run ports.v {} --report {}", options, file)).refusal() ==
          "2 conflicting-options");
    CHECK(desk.read(file) == "kept");
  }
}

TEST_CASE("a design with no signals has no waveform") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("empty.v", "module empty; endmodule");
  CHECK_HAS(bench.verilane("run empty.v --cycles 1 --vcd w.vcd").err, "--vcd: error: 'empty' has no signals");
}

/// Each name would do harm if it were pasted into a shell, a script, C++, assembly, markup or a
/// spreadsheet. The temporary folder and the cache have such names too. Quotes and comment marks come in
/// pairs, as Icarus's preprocessor knows nothing of escaped names.
class AwkwardNames : public Workbench {
 public:
  AwkwardNames() {
    fs::create_directories(path(kFolder + "/lib é"));
    fs::create_directories(Cache::default_root());
    fs::create_symlink(fs::absolute(Cache::default_root()), path(kFolder + "/cache"));
    write(kFolder + "/step é;.vh", "`define STEP 3\n");
    write(kFolder + "/lib é/leaf.v", "module leaf(input [3:0] a, output [3:0] y); assign y = ~a; endmodule");
    write(kFolder + "/ram é;.hex", "1\n2\n");
    write(kFolder + "/in é;.csv", "\\=1+1,a*/#error/**/\\\n1,2\n0,7\n1,3\n");
    write(kFolder + "/=a)\"; #error <i>*\\.sv", R"verilog(`include "step é;.vh"
module top #(parameter S = "x") (input clk, input [3:0] \=1+1 , \a*/#error/**/\ ,
                                 output [3:0] \@"x",;=2 , output [15:0] \<script>"&)";{0}%s );
  localparam STEP = `STEP, TEXT = `TEXT;
  reg [3:0] \r")";#error\ = 0;
  reg [3:0] \../"m"<script> [0:299];
  wire [3:0] \+n;shell ;
  leaf \-u$end (\a*/#error/**/\ , \+n;shell );
  assign \@"x",;=2 = \r")";#error\ ^ \+n;shell ^ \../"m"<script> [\=1+1 ];
  assign \<script>"&)";{0}%s = {S[7:0], TEXT[7:0]};
  always @(posedge clk) begin
    \r")";#error\ <= \r")";#error\ + STEP;
    \../"m"<script> [\=1+1 + 5] <= 1;
    \="cmd"<script> : assert (\r")";#error\ != 6);
`ifndef QUIET
    $display("*/ )\"; {0} %%n %0d", \=1+1 );
`endif
  end
endmodule
)verilog");
  }

  [[nodiscard]] Outcome in_folder(const std::string& command, const std::string& options) const {
    return shell(R"sh(cd it*; export TMPDIR=$PWD VERILANE_CACHE=$PWD/cache; verilane )sh" + command +
                 R"sh( "$PWD"/=*.sv -y "$PWD/lib é" '-GS="; shell touch harm; $(touch harm)z"' \
                 '-DTEXT="$(touch harm); y"' --stimulus 'in é;.csv' --load '../"m"<script>=ram é;.hex' )sh" +
                 options);
  }
  [[nodiscard]] std::string result(const std::string& name) const { return read(kFolder + "/" + name); }

  void check_rows(const std::string& engine) const {
    const Outcome outcome = in_folder("run", "-DQUIET -o \"$PWD/out é;.csv\" " + engine);
    INFO(engine, ": ", outcome.err);
    REQUIRE(outcome.status == 1);
    CHECK(result("out é;.csv") == R"csv(cycle,"\@""x"",;\=2","<script>""&)"";{0}%s"
0,0xc,0x7a79
1,0xf,0x7a79
2,0x7,0x7a79
)csv");
    CHECK(shell("find -L . -name harm").out.empty());
  }

 private:
  inline static const std::string kFolder = "it's \"é\"; $(touch harm) `touch harm` #,=";
};

TEST_CASE("awkward paths and names stay text on our own back ends") {
  if (!have(Tool::Frontend)) return;
  const AwkwardNames bench;
  for (const std::string& engine : own_engines()) bench.check_rows(engine);
}

TEST_CASE("awkward paths and names stay text for Icarus and Verilator" * doctest::test_suite("references")) {
  if (!have(Tool::Frontend)) return;
  const AwkwardNames bench;
  if (have_recent(Tool::Iverilog)) bench.check_rows("--backend icarus");
  if (have(Tool::Verilator)) bench.check_rows("--backend verilator");
}

TEST_CASE("awkward names stay text in CUDA and PTX" * doctest::test_suite("nvrtc")) {
  if (!have(Tool::Frontend)) return;
  const std::optional<Toolchain> nvrtc = cuda::toolchain(90);
  if (!nvrtc) return skip("NVRTC is not installed");
  const AwkwardNames bench;
  for (const std::string form : {"array", "batch"}) {
    const std::string source = bench.in_folder("explain", "--backend cuda --source 0 --kernels " + form).out;
    CHECK_HAS(source, "#error <i>");
    bench.write("kernel.cu", source);
    CHECK_NOTHROW(nvrtc->compile(bench.path("kernel.cu"), bench.path("kernel.cubin")));
  }
}

TEST_CASE("awkward names stay text in messages, pages, test reports and tables") {
  if (!have(Tool::Frontend)) return;
  const AwkwardNames bench;
  const Outcome outcome =
      bench.in_folder("run",
                      "--no-rows --coverage c.html --junit j.xml --summary s.csv --save-stimulus in.csv "
                      "--dump '../\"m\"<script>=dump'");
  CHECK_HAS(outcome.err, "*/ )\"; {0} %n 1\n");
  for (const char* page : {"c.html", "j.xml"}) {
    CHECK_HAS(bench.result(page), "=&quot;cmd&quot;&lt;script&gt;");
    CHECK_FALSE(contains(bench.result(page), "<script"));
    CHECK_FALSE(contains(bench.result(page), "<i>"));
  }
  CHECK_HAS(bench.result("s.csv"), R"(0,failed,2,"\=""cmd""<script>",)");
  CHECK(bench.result("in.csv").starts_with("cycle,\\=1+1,"));
  CHECK(bench.result("dump/.._\"m\"<script>.0.hex").starts_with("1\n2\n"));
  CHECK(bench.in_folder("faults", "--nets --summary f.csv").status == 0);
  CHECK_HAS(bench.result("f.csv"), "\n\"\\+n;shell[0]=0\",");
}

}  // namespace
}  // namespace verilane::testing
