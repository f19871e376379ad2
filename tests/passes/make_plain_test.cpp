#include "codegen/passes/plain/make_plain.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>

#include "codegen/ir/interpret/simulation.h"
#include "codegen/ir/program/text.h"
#include "codegen/ir/program/verify.h"
#include "tests/testing.h"

namespace verilane::program {
namespace {

Program plain(const std::string& reading, const std::string& text,
              std::vector<Diagnostic>* warnings = nullptr) {
  std::vector<Diagnostic> ignored;
  Program program = make_plain(parse_program("program " + reading + "; scope t instance\n" + text, "test"),
                               warnings != nullptr ? *warnings : ignored);
  verify(program);
  return program;
}

struct Transcript : Host {
  std::string text;
  void print(std::string_view more) override { text += more; }
};

/// Runs a bench, in which `call[show] V` prints the eight bits V as `===` sees them, `call[bit]` one bit, and
/// `call[pause]` waits for a tick.
std::string run(const std::string& text, const std::string& reading = "sim") {
  const Program program = plain(reading, R"(
    var $v 8 automatic; var $b 1 automatic
    routine show subroutine parameters($v)
      print 32'd1 (format["uu"] "%h/%h " (known *$v) (z_bits *$v))
    routine bit subroutine parameters($b)
      print 32'd1 (mux (same *$b 1'z) "z" (mux (known *$b) "1" "0"))
    routine pause subroutine
      wait (after 64'd1)
  )" + text);
  Transcript host;
  Simulation(program, {}, host).run();
  return host.text;
}

/// Hardware, driven through its ports.
struct Pins {
  explicit Pins(const std::string& text) : program(plain("run", text)) {}
  VariableId port(const std::string& name) const {
    return std::ranges::find(program.ports, name, &Port::name)->variable;
  }
  void set(const std::map<std::string, uint64_t>& inputs) {
    for (const auto& [name, value] : inputs)
      simulation.write(port(name), Bits(program[port(name)].type.number, value));
    simulation.run_step();
  }
  uint64_t get(const std::string& name) const { return simulation.read(port(name)).low_word(); }

  Program program;
  Host host;
  Simulation simulation{program, {}, host};
};

}  // namespace

TEST_CASE("a net with one driver for each bit costs nothing") {
  const std::string variables = "var a 4 four_state; var w 8 net wire; var y 8 net wire\n";
  CHECK(to_text(plain("sim", variables + R"(
          routine low assign; drive (part:4[0] w) *a
          routine high assign; drive (part:4[4] w) (not *a)
          routine p assign; drive[strong strong 1] y *w)")) == to_text(plain("sim plain", variables + R"(
          routine low assign; store (part:4[0] w) *a
          routine high assign; store (part:4[4] w) (not *a)
          routine p assign; store y *w)")));
}

TEST_CASE("a bus is z where nothing drives it, also through ports, variables and concatenations") {
  CHECK(run(R"(
    var e 2 four_state; var o 8 four_state; var bus 8 net wire; var far 8 net wire; var open 4 net wire
    var copy 8 four_state; var two 8
    routine a assign; drive bus (mux (extract:1[0] *e) 8'h35 8'z)
    routine b comb; store o (mux (extract:1[1] *e) 8'b1010zzzz 8'z)
    routine c assign; drive[strong strong 1] bus *o
    routine d assign; drive[strong strong 1] far *bus
    routine main initial
      call[show] *far
      store e 2'd1; call[pause]; call[show] *far
      store e 2'd2; call[pause]; call[show] *far
      store_later copy (concat *(part:4[4] far) *open); store two *far; call[pause]
      call[show] *copy; call[show] *two
  )") == "00/ff 35/00 a0/0f 0a/f0 a0/00 ");
}

TEST_CASE("drivers of any strengths, on every kind of net, resolve as the standard says") {
  const char* const kinds[] = {"wire", "and", "or", "tri0", "tri1", "supply0", "supply1"};
  const char* const strength_names[] = {"high_z", "weak", "pull", "strong"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 400; ++trial) {
    const size_t kind = random() % 7;
    std::string text = fmt::format("var w 1 net {}\n", kinds[kind]);
    size_t strongest[2] = {kind == 3 ? 2u : kind == 5 ? 4u : 0u, kind == 4 ? 2u : kind == 6 ? 4u : 0u};
    for (size_t i = 0, count = random() % 4; i < count; ++i) {
      const size_t value = random() % 3;
      const size_t strength[] = {random() % 4, random() % 4};
      if (value < 2) strongest[value] = std::max(strongest[value], strength[value]);
      text += fmt::format("var n{0} 1 net wire; routine d{0} assign; drive[{1} {2}] n{0} 1'b{3}\n", i,
                          strength_names[strength[0]], strength_names[strength[1]], "01z"[value]);
      text += fmt::format(random() % 2 == 0
                              ? fmt::runtime("routine p{0} assign; connect w n{0}\n")
                              : fmt::runtime("routine p{0} assign; drive[strong strong 1] w *n{0}\n"),
                          i);
    }
    const auto [zero, one] = strongest;
    const char* expected = zero + one == 0 ? "z" : one > zero || (one == zero && kind != 1) ? "1" : "0";
    CHECK_MESSAGE(run(text + "routine main initial; call[bit] *w") == expected, text);
  }
}

TEST_CASE("parts of nets are joined bit for bit, and a force reaches all that are one") {
  CHECK(run(R"(
    var a 8 net wire; var b 8 net wire; var c 4 net wire; var $f 2
    routine ab assign; connect (part:6[2] a) (part:6[0] b)
    routine bc assign; connect (part:4[-1] b) c
    routine d assign; drive (part:2[3] a) 2'b10
    routine e assign; drive (part:3[-1] c) 3'b111
    routine f assign; store $f 2'd3
    routine main initial
      call[show] *a; call[show] *b; call[show] (extend:8 *c)
      force[1] (part:2[1] b) $f 2'd3; call[show] *a; call[show] (extend:8 *c)
      release[1] (part:2[3] a); call[show] *b
  )") == "14/e3 05/f8 0b/00 1c/e3 0f/00 05/f8 ");
}

TEST_CASE("a port that is driven against its direction joins its two nets") {
  CHECK(run(R"(
    var low 4 net wire; var high 4 net wire; var inner 8 net wire
    routine p assign; drive[strong strong 1] inner (concat *low *high)
    routine d assign; drive inner 8'h5a
    routine main initial; call[show] (concat *high *low)
  )") == "a5/00 ");
}

TEST_CASE("a trireg holds each bit while nothing drives it") {
  CHECK(run(R"(
    var v 8 four_state; var w 8 net trireg
    routine d assign; drive w *v
    routine main initial
      store v 8'h5a; call[pause]; store v 8'bzzzz0001; call[pause]; call[show] *w
  )") == "51/00 ");
}

TEST_CASE("a change between 0 and z wakes a process that tests for z") {
  CHECK(run(R"(
    var e 1; var w 1 net wire
    routine d assign; drive w (mux *e 1'd0 1'z)
    routine watch always; wait (changes w); call[bit] *w
    routine main initial; call[pause]; store e 1'd1; call[pause]; store e 1'd0
  )") == "0z");
}

TEST_CASE("delays are inertial, and differ for rise, fall and turn-off") {
  const auto times = [](const std::string& delays, const std::string& strengths = "") {
    return run(R"(
      var v 1 four_state initial 1'd0; var w 1 net wire
      routine d assign; drive)" +
               strengths + " w *v " + delays + R"(
      routine watch initial
        wait (after 64'd10)
        loop; wait (changes w); call[bit] *w; print 32'd1 (format["u"] "@%0d " (now)); end
      routine main initial
        wait (after 64'd20); store v 1'd1; wait (after 64'd2); store v 1'd0
        wait (after 64'd8); store v 1'd1; wait (after 64'd10); store v 1'd0
        wait (after 64'd10); store v 1'z)");
  };
  CHECK(times("64'd3") == "1@33 0@43 z@53 ");
  CHECK(times("64'd2") == "1@22 0@24 1@32 0@42 z@52 ");
  CHECK(times("64'd5 64'd4") == "1@35 0@44 z@54 ");
  CHECK(times("64'd3 64'd4 64'd7") == "1@33 0@44 z@57 ");
  CHECK(times("64'd3 64'd4 64'd7", "[strong high_z]") == "z@37 0@44 z@57 ");
}

TEST_CASE("a first value of 0 is an edge, also through delays, shared nets and forced variables") {
  CHECK(run(R"(
    var r 1 four_state; var late 1 net wire four_state; var a 1 net wire four_state; var b 1 net wire four_state
    var f 1 four_state; var $f 1
    routine d assign; drive late *r 64'd2
    routine e assign; drive a *r; connect a b
    routine w1 always; wait (falls late); print 32'd1 "late "
    routine w2 always; wait (falls b); print 32'd1 "shared "
    routine w3 always; wait (falls f); print 32'd1 "forced "
    routine main initial; store r 1'd0; store f 1'd0; wait (after 64'd5); force[1] f $f 1'd0
  )") == "shared forced late ");
}

TEST_CASE("a force goes through a port, and is refused where it would cross a switch") {
  const auto forcing = [](std::string_view connection) {
    return run(fmt::format(R"(
      var a 1 net wire; var b 1 net wire; var c 1 net wire; var $c 1
      routine j assign; {} a b; connect b c
      routine main initial; force[1] c $c 1'd1; wait (after 64'd1); call[bit] *a
    )",
                           connection));
  };
  CHECK(forcing("connect") == "1");
  CHECK_THROWS_WITH(forcing("connect[1]"), doctest::Contains("'tran'"));
}

TEST_CASE("after a release, a net returns to its driver and a variable keeps its value") {
  CHECK(run(R"(
    var d 8 initial 8'h11; var n 8 net wire; var r 8 initial 8'h22; var s 8; var $s 8; var $z 4; var seen 8 net wire
    routine a assign; drive n *d
    routine b assign; store $s *s
    routine c assign; drive seen *r
    routine e assign; store $z 4'z
    routine main initial
      store s 8'h33; force[1] n $s *s; force[1] r $s *s; call[show] *n
      store r 8'h44; store_later r 8'h45; store s 8'h55; call[pause]; call[show] *seen
      force[1] (part:4[4] n) $z 4'z; call[show] *n
      release[1] n; release[1] r; store s 8'h66; call[pause]; call[show] *n; call[show] *seen
      store (index:4[0 4] r 1'd1) 4'd7; release[1] r; call[show] *r
      force[1] r $s *s; store_later r 8'h88; release[1] r; call[pause]; call[show] *seen
  )") == "33/00 55/00 05/f0 11/00 55/00 75/00 88/00 ");
}

TEST_CASE("a force overrides a procedural assign, which holds again after the release") {
  CHECK(run(R"(
    var r 8; var $a 8 initial 8'd1; var $f 8 initial 8'd2
    routine main initial
      force[0] r $a 8'd1; store r 8'd9; call[show] *r
      force[1] r $f 8'd2; call[show] *r
      release[1] r; call[show] *r
      release[0] r; call[show] *r
      store r 8'd3; call[show] *r
  )") == "01/00 02/00 01/00 01/00 03/00 ");
}

TEST_CASE("wildcards survive tables, arguments, results and concatenations") {
  const std::string text = R"(
    var $table 8 initial 8'b1zz00xx1; var s 2 initial 2'd2
    var value 4 automatic four_state; var pattern 4 automatic four_state; var hit 1 automatic
    var made 4 automatic four_state; var out 4 reference four_state; var $t 4 automatic
    routine fits subroutine parameters(value pattern) result hit; store hit (match_z *value *pattern)
    routine make subroutine result made; store made (concat 2'z *s)
    routine give subroutine parameters(out); store out 4'b0z1z
    routine main initial locals($t)
      call[bit] (call:1[fits] 4'b1010 *(index:4[0 4] $table 1'd1))
      call[bit] (call:1[fits] 4'b1011 *(index:4[0 4] $table 1'd1))
      call[bit] (match_z 4'b0001 *(index:4[0 4] $table 1'd0))
      call[bit] (match_x 4'b0111 *(index:4[0 4] $table 1'd0))
      call[bit] (match_pattern 4'b1011 (call:4[make]))
      call[bit] (match_pattern 4'b1111 (call:4[make]))
      call[give] $t; call[bit] (call:1[fits] 4'b0111 *$t); call[bit] (call:1[fits] *$t 4'b0111)
      call[bit] (match_z 4'b0111 (known *$t))
  )";
  CHECK(run(text) == "100110110");
  CHECK(run(text, "run") == "100110110");
}

TEST_CASE("=== never matches a literal x, and an x that was assigned is 0") {
  CHECK(run(R"(
    var r 2 four_state
    routine main initial
      store r 2'x; call[bit] (same *r 2'x); call[bit] (same *r 2'd0); call[bit] (reduce_or (x_bits *r))
      call[bit] (same (concat *r 1'x) 3'd0)
  )") == "0100");
}

TEST_CASE("in hardware a floating net is 0, unless the case has an item for z") {
  const std::string text = R"(
    var w 1 net wire
    routine main initial
      call[bit] (same *w 1'd0); call[bit] (match_z *w 1'd1)
      %w = *w; call[bit] (same %w 1'd0); call[bit] (same %w 1'z)
  )";
  CHECK(run(text, "run") == "1001");
  CHECK(run(text, "sim") == "0101");
}

TEST_CASE("drivers that never float conflict in hardware, if anything depends on them") {
  const auto design = [](const std::string& second, const std::string& read) {
    return R"(var a 1 net wire; var y 1 net wire; var w 2 net wire @"t.v:2"
      port "a" input a; port "y" output y
      routine one assign; drive w (concat *a *a) @"t.v:3"
      routine two assign; drive (part:1[0] w) )" +
           second + R"( @"t.v:4"
      routine out assign; drive y *(part:1[)" +
           read + "] w)";
  };
  const Diagnostic error = testing::diagnostic_of([&] { plain("run", design("(not *a)", "0")); });
  CHECK(error.name + " at " + error.where == "conflicting-drivers at t.v:2");
  CHECK(error.detail == "t.v:3: note: it is driven here\nt.v:4: note: it is driven here\n");
  CHECK_NOTHROW(plain("run", design("(not *a)", "1")));
  CHECK_NOTHROW(plain("run", design("(mux *a 1'd1 1'z)", "0")));
  CHECK(testing::diagnostic_of([&] {
          plain("run", design("1'z", "0") + "\nroutine in assign; drive a 1'd1");
        }).name == "conflicting-drivers");
}

TEST_CASE("an inout port of the top becomes an input and two outputs") {
  Pins pins(R"(
    var pad 4 net tri1; var heard 4 net wire; var e 1 net wire
    port "pad" inout pad; port "heard" inout heard; port "e" input e
    routine d assign; drive (part:2[0] pad) (mux *e 2'b01 2'z))");
  REQUIRE(pins.program.ports.size() == 5);
  CHECK(std::ranges::count(pins.program.ports, Port::Direction::Input, &Port::direction) == 3);
  pins.set({{"pad", 0b0110}, {"e", 0}});
  CHECK(std::pair(pins.get("pad__out"), pins.get("pad__en")) == std::pair<uint64_t, uint64_t>(0b0110, 0));
  pins.set({{"e", 1}});
  CHECK(std::pair(pins.get("pad__out"), pins.get("pad__en")) == std::pair<uint64_t, uint64_t>(0b0101, 3));
}

TEST_CASE("a bench that counts on four states gets one warning") {
  const auto warned_at = [](const std::string& code) {
    std::vector<Diagnostic> warnings;
    plain("sim", "var r 2 four_state @\"t.v:1\"; var w 2 net wire; routine main initial @\"t.v:2\"; " + code,
          &warnings);
    std::string places;
    for (const Diagnostic& warning : warnings) places += warning.name + " at " + warning.where;
    return places;
  };
  CHECK(warned_at("same *r 2'x; same *w 2'z") == "two-state at t.v:2");
  CHECK(warned_at("store r 2'z") == "two-state at t.v:1");
  CHECK(warned_at("store r 2'x; same *r *w; match_z *r 2'b1z; routine d assign; drive w 2'z; drive w 2'd1")
            .empty());
}

TEST_CASE("in hardware, a variable of a combinational block cannot be released elsewhere") {
  const Diagnostic error = testing::diagnostic_of([] {
    plain("run", R"(var c 1; var r 1; var $f 1; routine logic star; store r *c
                    routine p always; wait (rises c); force[1] r $f 1'd0
                    routine q always; wait (falls c); release[1] r @"t.v:4")");
  });
  CHECK(error.name + " at " + error.where == "unsupported-force at t.v:4");
}

TEST_CASE("a forced variable cannot be passed by reference") {
  CHECK(testing::diagnostic_of([] {
          plain("sim", R"(var r 8; var $f 8; var p 8 reference; routine s subroutine parameters(p)
                          routine main initial; force[1] r $f 8'd0; call[s] r)");
        }).name == "unsupported-force");
}

}  // namespace verilane::program
