#include <fmt/core.h>

#include "support/text.h"
#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

/// Runs a module `tb` with that body, whose first line is line 1, in units of 1 ns.
Outcome sim(const Workbench& bench, const std::string& body, const std::string& options = "") {
  bench.write("tb.sv", "module tb; timeunit 1ns; timeprecision 100ps; " + body + "\nendmodule\n");
  return bench.verilane("sim tb.sv " + options);
}

TEST_CASE("benches print what other simulators print") {
  if (!have(Tool::Frontend)) return;
  size_t cases = 0;
  for (const fs::path& expected : fs::recursive_directory_iterator(source_path("tests/data/benches"))) {
    if (expected.filename() != "expected.txt") continue;
    const fs::path folder = expected.parent_path();
    CAPTURE(folder.filename());
    const Workbench bench;
    fs::copy(folder, bench.path(""));
    const auto setting = [&](const char* name, const char* otherwise) {
      return fs::exists(folder / name) ? std::string(trim(read_file(folder / name))) : otherwise;
    };
    const Outcome outcome =
        bench.verilane("sim tb.*v --top tb " + setting("args", "") +
                       (folder.parent_path().filename() == "fourstate" ? " --four-state" : ""));
    CHECK_MESSAGE(std::to_string(outcome.status) == setting("status", "0"), outcome.err);
    CHECK(outcome.out == bench.read("expected.txt"));
    ++cases;
  }
  CHECK(cases >= 38);
}

TEST_CASE("benches that check the language's rules themselves pass") {
  if (!have(Tool::Frontend)) return;
  size_t cases = 0;
  for (const fs::path& file : fs::directory_iterator(source_path("tests/data/benches/language"))) {
    if (file.extension() != ".sv") continue;
    CAPTURE(file.filename());
    const Workbench bench;
    for (const fs::path& copied : {file, file.parent_path() / "check.svh"}) fs::copy(copied, bench.path(""));
    const Outcome outcome = bench.verilane("sim " + file.filename().string());
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(outcome.out == "done\n");
    ++cases;
  }
  CHECK(cases >= 6);
}

TEST_CASE("garbage is collected, so a long bench of objects fits in a small lane") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  for (const char* name : {"garbage.sv", "check.svh"})
    fs::copy(source_path("tests/data/benches/language") / name, bench.path(""));
  const Outcome outcome = bench.verilane("sim garbage.sv +rounds=1500 --lane-memory 100K --backend interp");
  CHECK_MESSAGE(outcome.out == "done\n", outcome.err);

  const std::string hoard =
      "class c; c next; endclass c all, one; initial repeat (9000) begin one = new; one.next = all; all = ";
  CHECK(sim(bench, hoard + "null; end", "--lane-memory 100K").status == 0);
  CHECK(sim(bench, hoard + "one; end", "--lane-memory 100K").refusal() == "2 lane-memory");
}

TEST_CASE("a null handle fails its lane, at its line") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("bus.sv", "interface bus; bit x; endinterface\n");
  for (const char* use : {"one.x++;", "one.f();", "one = new one;", "void'(one.randomize());", "box.put(1);",
                          "@(port.x);", "one = new; repeat (2) begin one.x++; one = null; end"}) {
    CAPTURE(use);
    const Outcome outcome = sim(
        bench,
        fmt::format(
            "class c; int x; function void f(); endfunction endclass c one; mailbox box; virtual bus port;\n"
            "initial begin {} $display(1); end",
            use),
        "bus.sv --top tb");
    CHECK(outcome.status == 1);
    CHECK(outcome.out.empty());
    CHECK_HAS(outcome.err, "tb.sv:2: fatal");
    CHECK_HAS(outcome.err, "null");
  }
}

TEST_CASE("a wait warns if its virtual interface was given another instance meanwhile") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("bus.sv", "interface bus; bit x; endinterface\n");
  const auto warns = [&](const char* next) {
    const Outcome outcome = sim(bench,
                                fmt::format("bus a(), b(); virtual bus port = a; initial @(port.x) $finish;\n"
                                            "initial begin #1 port = {}; #1 a.x = 1; end",
                                            next),
                                "bus.sv --top tb");
    CHECK(outcome.status == 0);
    return outcome.err.find("a virtual interface changed") != std::string::npos;
  };
  CHECK(warns("b"));
  CHECK(!warns("a"));
}

TEST_CASE("killing a finished process warns if its children may live on") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto warns = [&](const char* rest) {
    const Outcome outcome =
        sim(bench, fmt::format("process p; initial begin p = process::self(); fork #1; {} end\n"
                               "initial #3 p.kill();",
                               rest));
    CHECK(outcome.status == 0);
    return outcome.err.find("kill() misses") != std::string::npos;
  };
  CHECK(warns("#9; join_any"));
  CHECK(!warns("join"));
  CHECK(!warns("join_none #9;"));
}

TEST_CASE("an inline constraint does not count as a use of four states") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Outcome outcome = sim(
      bench, "class c; rand int x; endclass c one = new; initial $display(one.randomize() with {x == 1;});");
  CHECK(outcome.status == 0);
  CHECK(outcome.err.find("two-state") == std::string::npos);
}

TEST_CASE("a constraint that the solver cannot decide is an error with its name") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Outcome outcome =
      sim(bench,
          "class c; rand int x; function bit f(int a); return a == 77; endfunction\n"
          "constraint needle { f(x); } endclass c one = new; initial $display(one.randomize());");
  CHECK(outcome.refusal() == "2 undecided-constraint");
  CHECK_HAS(outcome.err, "tb.sv:2:");
  CHECK_HAS(outcome.err, "'needle'");
  CHECK(outcome.out.empty());
}

TEST_CASE("a constraint that depends on x is an error with its name") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto draw = [&](const char* constraint) {
    return sim(bench,
               fmt::format("class c; logic [3:0] x; bit never; rand logic [3:0] a, b[2], off;\n"
                           "constraint rule {{ {} }} endclass c one = new;\n"
                           "initial begin one.off.rand_mode(0); $write(\"%0d\", one.randomize()); end",
                           constraint),
               "--four-state --backend interp");
  };
  for (const char* constraint :
       {"a == x;", "x < 3;", "if (x > 3) a == 1;", "a == off;", "a dist {[0:x] := 1};", "unique {a, off};"}) {
    CAPTURE(constraint);
    const Outcome outcome = draw(constraint);
    CHECK(outcome.refusal() == "2 run-time-error");
    CHECK_HAS(outcome.err, "tb.sv:2: error: the constraint 'rule'");
  }
  CHECK(draw("disable soft a; never -> a == x; foreach (b[i]) i == 0 || b[i] > b[i - 1];").out == "1");
}

TEST_CASE(
    "values as wide as a handle are not taken for handles, and locals that the collector moves keep x") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Outcome outcome = sim(bench, R"(
    class c; endclass
    c one = new;
    bit [30:0] count;
    bit cells[4];
    task automatic look();
      logic [30:0] wide[int];
      logic [3:0] keyed[c], shared[c];
      bit [3:0] plain[c];
      fork #1 $write("%h", shared[one]); join
      $write("%h%h%h", wide[3][3:0], keyed[one], plain[one]);
    endtask
    initial begin
      repeat (9000) #1 begin count <= count + 1; cells[count] <= 1; end
      look();
    end)",
                              "--four-state --lane-memory 50K --backend interp");
  CHECK_MESSAGE(outcome.out == "xxx0", outcome.err);
}

TEST_CASE("classes outside any module take the time scale above them") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string waiter = "`timescale 1ns/1ps\nclass c; task t(); #1.5 #2ns; endtask endclass\n";
  const std::string top =
      "`timescale 1ps/1ps\nmodule tb; c one = new; initial begin one.t(); $display($time); end endmodule\n";
  bench.write("tb.sv", waiter + top);
  CHECK(trim(bench.verilane("sim tb.sv").out) == "3500");
  bench.write("tb.sv", waiter + top + "class d; task t(); #1; endtask endclass\n");
  CHECK(bench.verilane("sim tb.sv").refusal() == "2 unsupported");
}

TEST_CASE("Verilog files may use SystemVerilog's keywords as names, beside files that need them") {
  const Workbench bench;
  bench.write("old.v", "module old(input bit, output do); wire int = ~bit; assign do = int; endmodule\n");
  bench.write("new.v", "module plain(input logic a, output logic b); old flip(a, b); endmodule\n");
  bench.write("tb.sv", "module tb; bit a = 0; plain p(a, b); initial #1 $display(b); endmodule\n");
  for (const char* files :
       {"old.v new.v tb.sv", "tb.sv new.v old.v", "new.v old.v tb.sv", "tb.sv new.v -y ."})
    CHECK(bench.verilane(std::string("sim ") + files).out == "1\n");

  bench.write("old.v", "module old(input logic a);\nwire b = ;\nendmodule\n");
  CHECK(bench.verilane("sim old.v").err.starts_with("old.v:2:"));
}

TEST_CASE("library files give modules and macros, but no tops") {
  const Workbench bench;
  bench.write("cells.v",
              "`define WORD 7\nmodule used; deep d(); endmodule\n"
              "module spare; initial $display(\"spare\"); endmodule\n");
  bench.write("deep.vlib", "module deep; initial $display(\"%0d\", `WORD); endmodule\n");
  const Outcome outcome = sim(bench, "used u();", "-v cells.v -y . +libext+.vg+.vlib");
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(outcome.out == "7\n");
}

TEST_CASE("the older names of $fopen give their modes") {
  const Workbench bench;
  const Outcome outcome = sim(bench, R"(int f; string line; initial begin
      f = $fopenw("a.txt"); $fwrite(f, "one"); $fclose(f);
      f = $fopena("a.txt"); $fwrite(f, "two"); $fclose(f);
      f = $fopenr("a.txt"); void'($fgets(line, f)); $display(line);
    end)");
  CHECK(outcome.out == "onetwo\n");
}

TEST_CASE("what a bench asks for in vain is named") {
  const Workbench bench;
  const Outcome ignored = sim(bench, "initial begin $fsdbDumpvars(0, tb, \"+all\");\n#10ps $finish; end");
  CHECK(ignored.status == 0);
  CHECK_HAS(ignored.err, "$fsdbDumpvars has no effect [ignored-task]");
  CHECK_HAS(ignored.err, "[zero-delay]");

  const std::string adder = "int q[$], a[2]; task automatic add(ref int x); #1 x++; endtask initial add(";
  CHECK_HAS(sim(bench, adder + "q[1]);").err, "[queue-reference]");
  CHECK(sim(bench, adder + "a[1]);").err.find("[queue-reference]") == std::string::npos);

  const std::string shell = "initial if ($test$plusargs(\"shell\")) $system(\"true\");";
  CHECK(sim(bench, shell).status == 0);
  const Outcome refused = sim(bench, shell, "+shell");
  CHECK(refused.status == 2);
  CHECK_HAS(refused.err, "--allow-system");
}

TEST_CASE("a lane goes on after an error, which fixes its verdict and its time") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Outcome outcome = sim(bench, R"(initial begin $warning("odd");
      #1.5 $error("got %0d", 3);
      #1 ready: assert (0);
      $display("after"); $finish;
    end)",
                              "--report r.json --summary s.csv --junit j.xml");
  CHECK(outcome.status == 1);
  CHECK(outcome.out == "after\n");
  CHECK_HAS(outcome.err, "tb.sv:1: warning at time 0 in tb: odd\ntb.sv:2: error at 1.5 ns in tb: got 3\n");
  CHECK_HAS(outcome.err, "tb.sv:3: error at 2.5 ns");
  CHECK(bench.read("s.csv") ==
        "lane,verdict,time,reason,where,test,message\n0,failed,15,$error,tb.sv:2,,\"got 3\"\n");
  CHECK_HAS(bench.read("j.xml"), R"(<failure message="$error at tb.sv:2, at 1.5 ns: got 3">got 3</failure>)");
  for (const char* entry : {R"("precision": "100ps")", R"("failed": 1)", R"("time": 15)", R"("line": 2)"})
    CHECK_HAS(bench.read("r.json"), entry);
}

TEST_CASE("each way to end has its status") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  CHECK(sim(bench, "initial $stop;").status == 1);
  CHECK(sim(bench, "initial $stop;", "--stop-passes").status == 0);
  CHECK(sim(bench, "initial #1;").refusal() == "0 out-of-events");
  CHECK(sim(bench, "initial #2.5 $finish;", "--timeout 2.5ns").status == 0);
  const Outcome late = sim(bench, "initial #2.5 $finish;", "--timeout 2499ps");
  CHECK(late.status == 1);
  CHECK(late.err == "timed out: --timeout, at 2.4 ns\n");
  const Outcome stuck = sim(bench, "bit a; initial forever #0 a = !a;");
  CHECK(stuck.status == 1);
  CHECK_HAS(stuck.err, "timed out: no time passes");
  const Outcome greedy = sim(bench, "int q[$];\ninitial forever q.push_back(1);", "--lane-memory 1M");
  CHECK(greedy.refusal() == "2 lane-memory");
  CHECK_HAS(greedy.err, "tb.sv:2");
  for (const char* option : {"--timeout 10", "--seeds 2 --lane 2", "--fail-text ''"})
    CHECK(sim(bench, "", option).refusal() == "2 bad-option");
  CHECK(sim(bench, "", "--vcd tb.sv").refusal() == "2 conflicting-options");
}

TEST_CASE("a deferred assertion forgets a glitch, and reports the values of its own moment") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Outcome outcome = sim(bench, R"(bit [1:0] a, b;
    always_comb for (int i = 0; i < 2; ++i) assert #0 (a[i] == b[i]) else $display("bit %0d at %0d", i, $time);
    assert final (a != 1 || b == 1);
    initial begin #1 a = 1; b <= 1; #1 a = 2; #1 $finish; end
    final assert final (a == b) else $display("at the end");)");
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "bit 0 at 2\nbit 1 at 2\nat the end\n");
  CHECK(sim(bench, "bit a; assert #0 (!a); initial #1 a = 1;").status == 1);
}

TEST_CASE("a library module keeps the time scale of the named files") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("late.v", "module late(output reg y = 0); initial #3 y = 1; endmodule");
  bench.write(
      "tb.v",
      "`timescale 1ns/1ns\nmodule tb; late u(y); always @(posedge y) $display(\"%0d\", $time); endmodule");
  CHECK(bench.verilane("sim tb.v -y .").out == "3\n");
}

TEST_CASE("a .v file may be SystemVerilog, or use its keywords as names") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("old.v", "module old; reg [3:0] bit = 3; initial $display(bit); endmodule");
  bench.write("new.v", "module tb; bit [3:0] n = 4; old u(); initial #1 $display(n); endmodule");
  CHECK(bench.verilane("sim old.v new.v").out == " 3\n 4\n");
  bench.write("typo.v", "module tb;\nalways_comb begin end\nwire w\nendmodule");
  CHECK(bench.verilane("sim typo.v").err.starts_with("typo.v:3"));
}

TEST_CASE("unformatted words are read back at their variables' widths") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  CHECK(sim(bench, R"(bit [39:0] a; byte b; int file; initial begin
      file = $fopen("words", "w+"); $fwrite(file, "%u%z", 40'h12_0000_0034, 8'h56); void'($rewind(file));
      $display("%0d", $fscanf(file, "%u%z", a, b)); $display("%h %h", a, b);
    end)")
            .out == "2\n1200000034 56\n");
}

TEST_CASE("text decides a verdict, though its line is written in parts") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string body =
      R"(initial begin $write("an ER"); #1 $write("ROR"); $display(" here\nPA"); $write("SS"); end)";
  CHECK(sim(bench, body, "--pass-text PA --pass-text SS --fail-text error").status == 0);
  CHECK(sim(bench, body, "--pass-text PASS").status == 1);
  CHECK_HAS(sim(bench, body, "--fail-text ERROR").err,
            "failed: --fail-text 'ERROR', at 1 ns\n  an ERROR here\n");
}

TEST_CASE("a lane is the same alone, among others and on any number of threads") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string body = R"(int own; initial begin
      void'($value$plusargs("seed=%d", own));
      #($urandom_range(1, 99)) if ($random % 2 != 0) $fatal(1, "seed %0d", own);
      $finish;
    end)";
  const Outcome all = sim(bench, body, "'+seed={seed}' --seeds 40 --threads 1 --summary one.csv");
  CHECK(all.status == 1);
  CHECK(all.err.empty());
  CHECK(sim(bench, body, "'+seed={seed}' --lanes 40 --threads 3 --summary three.csv").status == 1);
  CHECK(bench.read("one.csv") == bench.read("three.csv"));
  CHECK_HAS(bench.read("one.csv"), "passed");
  CHECK(sim(bench, body, "'+seed={seed}' --seeds 40 --seed 1 --summary other.csv").status == 1);
  CHECK(bench.read("one.csv") != bench.read("other.csv"));

  const std::vector<std::string_view> lines = split(all.out, '\n');
  REQUIRE(lines.size() == 7);
  CHECK(lines[1] == "failed: $fatal at tb.sv:3");
  const Outcome replay = bench.shell(fmt::format("{} --summary replay.csv", lines[4]));
  CHECK(replay.err.ends_with(fmt::format("{}\n", lines[2])));
  CHECK_HAS(bench.read("one.csv"), std::string(split(bench.read("replay.csv"), '\n')[1]));
  CHECK_HAS(sim(bench, body, "--seeds 40 --max-failures 2").out, " 2 failed");
  CHECK(sim(bench, "initial $finish;", "--seeds 2").refusal() == "0 lanes-alike");
}

TEST_CASE("a test's random numbers go by its name, not by its place in the list") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string body =
      R"(string s; initial if ($value$plusargs("s=%s", s)) $display("%s %0d", s, $urandom);)";
  bench.write("a.txt", "\xef\xbb\xbf# name, plusargs\r\nshort\r\n\r\nlong\t+s=\"a b\"  # slow\r\n");
  bench.write("b.txt", "long +s=\"a b\"");
  const std::string text = sim(bench, body, "+s=c --tests a.txt --seeds 3 --lane 4").out;
  CHECK(text.starts_with("a b "));
  CHECK(sim(bench, body, "--tests b.txt --seeds 2 --lane 1").out == text);
  CHECK(sim(bench, body, "--tests b.txt").out != text);
  for (const char* list : {"", "a s=1", "+s=1", "a\na", "a +s=\""}) {
    bench.write("bad.txt", list);
    CHECK(sim(bench, body, "--tests bad.txt").refusal() == "2 bad-test-list");
  }
}

TEST_CASE("each of many lanes has files of its own, and --logs keeps those of failures") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("t0.hex", "0");
  bench.write("t1.hex", "7");
  bench.write("notes.txt", "5");
  const std::string body = R"(logic [3:0] rom[1]; int file, back; initial begin
      $readmemh("rom.hex", rom);
      file = $fopen("notes.txt", "a"); $fwrite(file, "%0d", rom[0]); $fclose(file);
      file = $fopen("./notes.txt", "r"); void'($fscanf(file, "%d", back));
      $display("%0d", back);
      if (back != 50) $error("wrong");
      $finish;
    end)";
  CHECK_HAS(sim(bench, body, "--map 'rom.hex=t*.hex' --logs logs").out, "in lane 1 (t1.hex)");
  CHECK(bench.read("notes.txt") == "5");
  CHECK(bench.shell("ls -A logs").out == "lane1\n");
  CHECK(bench.read("logs/lane1/stdout.txt") == "57\n");
  CHECK(bench.read("logs/lane1/notes.txt") == "57");
  CHECK_HAS(bench.read("logs/lane1/stderr.txt"), "wrong");
  const Outcome misspelt = sim(bench, body, "--map 'ram.hex=t*.hex' --logs logs --keep-logs");
  CHECK_HAS(misspelt.err, "[unreadable-file]");
  CHECK_HAS(misspelt.err, "[map-unused]");
  CHECK(bench.read("logs/lane0/stdout.txt") == "50\n");
}

TEST_CASE("waveforms have scopes, memories, reals and what $dumpvars chose") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Outcome outcome = sim(bench, R"(bit [4:1] count; bit [1:0] ram[2:3]; real level;
    module part; bit inner; endmodule
    for (genvar i = 0; i < 1; ++i) begin : g part u(); end
    initial begin
      $dumpfile("own.vcd"); $dumpvars(1, tb);
      #1 count = 5; ram[3] = 2;
      #1 $dumpoff; level = 0.5;
      #1 $dumpon;
      #1 $finish;
    end)",
                              "--vcd all.vcd");
  CHECK(outcome.status == 0);
  CHECK(
      bench.read("own.vcd") ==
      "$version verilane $end\n$timescale 100ps $end\n$scope module tb $end\n$var reg 4 A count [4:1] $end\n"
      "$var real 64 B level $end\n$upscope $end\n$enddefinitions $end\n#0\n$dumpvars\nb0 A\nr0 B\n$end\n"
      "#10\nb101 A\n#20\n$dumpoff\nbx A\nrNaN B\n$end\n#30\n$dumpon\nb101 A\nr0.5 B\n$end\n#40\n");
  const std::string all = bench.read("all.vcd");
  for (const char* part : {"$var reg 2 C ram[3] [1:0] $end", "$scope begin g[0] $end\n$scope module u $end",
                           "b10 C\n", "#20\nr0.5 D\n#40\n"})
    CHECK_HAS(all, part);
}

TEST_CASE("$dumpvars takes a memory by its words, and any kind of scope") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Outcome outcome = sim(bench, R"(bit [1:0] ram[2:3]; bit unasked;
    interface link; bit valid; endinterface
    link bus();
    for (genvar i = 0; i < 2; ++i) begin : g bit inner; end
    initial begin
      $dumpfile("own.vcd");
      for (int i = 2; i < 4; ++i) $dumpvars(0, ram[i]);
      $dumpvars(0, tb.bus, g[1]);
      #1 $finish;
    end)");
  CHECK(outcome.status == 0);
  const std::string waves = bench.read("own.vcd");
  for (const char* part : {" ram[2] ", " ram[3] ", " valid ", "g[1]"}) CHECK_HAS(waves, part);
  for (const char* part : {"unasked", "g[0]"}) CHECK(waves.find(part) == std::string::npos);
}

TEST_CASE("a compiled bench runs with plusargs, and without its sources or its image") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("rom.hex", "2a");
  bench.write("tb.sv", R"(module tb; byte rom[1];
    initial begin $readmemh("rom.hex", rom); #1 if ($test$plusargs("show")) $display("%0d", rom[0]); end
  endmodule)");
  CHECK(bench.shell("verilane compile --for sim tb.sv -o tb.vlane && rm tb.sv rom.hex").status == 0);
  CHECK(bench.verilane("sim +show tb.vlane").out == "42\n");
  CHECK(bench.verilane("sim tb.vlane -DX").refusal() == "2 bad-option");
  CHECK(bench.verilane("compile counter.v -o counter.vlane").status == 0);
  CHECK(bench.verilane("sim counter.vlane").refusal() == "2 wrong-reading");
}

}  // namespace
}  // namespace verilane::testing
