// The order of events, processes and limits.
#include "tests/ir/simulated.h"
#include "tests/testing.h"

namespace verilane::program {
namespace {

using testing::Simulated;
using End = Outcome::End;

/// `say` prints a word and the time, and `show` a byte.
const std::string kPrinters = R"(
  var word string automatic
  routine say subroutine parameters(word)
    print 32'd1 (format["tu"] "%s@%0d " *word (now))
  var byte 8 automatic
  routine show subroutine parameters(byte)
    print 32'd1 (format["u"] "%0d " *byte)
)";

std::string printed(const std::string& body) { return Simulated(kPrinters + body).text; }

TEST_CASE("woken processes run in elaboration order, however they came to wait") {
  CHECK(printed(R"(
    var go 1
    routine a initial; wait (after 64'd2); wait (rises go); call[say] "a"
    routine b initial; wait (after 64'd5); store go 1'd1; call[say] "b"
    routine c initial; wait (rises go); call[say] "c"
    routine d initial; wait (after 64'd5); call[say] "d"
  )") == "b@5 d@5 a@5 c@5 ");
}

TEST_CASE("the regions of a time step come in the standard's order") {
  CHECK(printed(R"(
    var q 1
    routine strobe subroutine; call[say] "postponed"
    routine p initial reactive; call[say] "reactive"; wait (after 64'd0); call[say] "again"; wait
    routine o initial; postpone[strobe]; await_observed; call[say] "observed"
    routine n initial; store_later q 1'd1; wait (changes q); call[say] "nonblocking"
    routine i initial; wait (after 64'd0); call[say] "inactive"
    routine a initial; call[say] "active"
  )") == "active@0 inactive@0 nonblocking@0 observed@0 reactive@0 again@0 postponed@0 ");
}

TEST_CASE("a glitch in a settle wakes nothing, but a process's own does") {
  CHECK(printed(R"(
    var a 1; var late 1; var both 1; var twice 1; var pulse 1
    routine x assign; store both (xor *a *late)
    routine y assign; store late *a
    routine z comb; store twice *a; store twice 1'd0
    routine w always; wait (changes both) (changes twice); call[say] "glitch"
    routine v always; wait (rises pulse); call[say] "pulse"
    routine i initial; wait (after 64'd1); store a 1'd1; store pulse 1'd1; store pulse 1'd0
  )") == "pulse@1 ");
}

TEST_CASE("blocks that feed each other settle though each begins with a default") {
  CHECK(printed(R"(
    var a 8; var b 8; var c 8; var d 8
    routine x star; store b 8'd0; store d 8'd0; store b (add *a 8'd1); store d (add *c 8'd1)
    routine y star; store c 8'd0; store c (add *b 8'd1)
    routine i initial; store a 8'd10; wait (after 64'd1); call[show] *d
  )") == "13 ");
}

TEST_CASE("only a continuous assignment is woken by its own stores") {
  CHECK(printed(R"(
    var a 8; var chain 8; var runs 8
    routine x assign; store chain (or (shl *chain 1'd1) *a)
    routine y star; store runs (add *runs *a)
    routine i initial; store a 8'd1; wait (after 64'd1); call[show] *chain; call[show] *runs
  )") == "255 1 ");
}

TEST_CASE("a change wakes only the readers of its own bits") {
  CHECK(printed(R"(
    var bus 400; var low 8; var high 8
    routine x star; store low (add (add *low 8'd1) (and 8'd0 *(part:8[60] bus)))
    routine y star; store high (add (add *high 8'd1) (and 8'd0 (extract:8[0] *(part:300[68] bus))))
    routine i initial
      store (part:1[67] bus) 1'd1; wait (after 64'd1); call[show] *low; call[show] *high
      store (part:1[367] bus) 1'd1; wait (after 64'd1); call[show] *low; call[show] *high
      store (part:1[368] bus) 1'd1; wait (after 64'd1); call[show] *low; call[show] *high
  )") == "2 1 2 2 2 2 ");
}

TEST_CASE("always_comb hears what its callees load, and always @* does not") {
  CHECK(printed(R"(
    var g 8; var by_comb 8; var by_star 8; var r 8 automatic
    routine get subroutine result r; store r *g
    routine x comb; store by_comb (call:8[get])
    routine y star; store by_star (call:8[get])
    routine i initial; store g 8'd7; wait (after 64'd1); call[show] *by_comb; call[show] *by_star
  )") == "7 0 ");
}

TEST_CASE("a combinational block with effects runs once for each settled change") {
  CHECK(printed(R"(
    var a 8; var b 8
    routine x comb; call[show] (add *a *b)
    routine y assign; store b *a
    routine i initial; store a 8'd1; wait (after 64'd1); store a 8'd4
  )") == "2 8 ");
}

TEST_CASE("a first value is an edge from x, through ports and gates, but an initial value is not") {
  CHECK(printed(R"(
    var rst 1 four_state; var port 1 four_state; var inverse 1 four_state
    var set 1 four_state initial 1'd1; var set_port 1 four_state; var two_state 1
    routine p assign; store port *rst
    routine n assign; store inverse (not *port)
    routine s assign; store set_port *set
    routine a always; wait (falls port); call[say] "port"
    routine b always; wait (rises inverse); call[say] "inverse"
    routine c always; wait (rises set_port) (falls two_state); call[say] "wrong"
    routine i initial; store two_state 1'd0; wait (after 64'd3); store rst 1'd0
  )") == "port@3 inverse@3 ");
}

TEST_CASE("an initial value behind a port wakes logic, but no monitor or counter; a constant wakes all") {
  CHECK(printed(R"(
    var set 8 four_state initial 8'd0; var port 8 four_state; var tied 8 four_state; var inverse 8; var count 8
    routine p assign; store port *set
    routine t assign; store tied 8'd0
    routine a always; wait (changes port); store inverse (not *port)
    routine b always; wait (changes port); store count (add (add *count *port) 8'd1)
    routine c always; wait (changes port); print 32'd1 (format["u"] "%0d" *port)
    routine d always; wait (changes tied); call[say] "tied"
    routine i initial; wait (after 64'd1); call[show] *inverse; call[show] *count
  )") == "tied@0 255 0 ");
}

TEST_CASE("a gate that is shut has no edge when its other input ceases to be x") {
  CHECK(printed(R"(
    var open 1 four_state initial 1'd0; var d 1 four_state; var gated 1 four_state; var picked 1 four_state
    routine g assign; store gated (and *open *d)
    routine m comb; if *open; store picked *d; else; store picked 1'd0; end
    routine a always; wait (falls gated) (falls picked); call[say] "wrong"
    routine i initial; wait (after 64'd3); store d 1'd1
  )") == "");
}

TEST_CASE("delayed nonblocking stores keep their order and their indices") {
  CHECK(printed(R"(
    var m 32; var at 2
    routine i initial
      store_later (index:8[0 8] m *at) 8'd1 64'd5
      store_later (index:8[0 8] m *at) 8'd2 64'd5
      store at 2'd1
      store_later (index:8[0 8] m *at) 8'd3 64'd2
      loop; wait (changes m); call[say] (format["u"] "%0h" *m); end
  )") == "300@2 302@5 ");
}

TEST_CASE("a wait says whether its time ran out, and a timer that lost is forgotten") {
  const Simulated run(kPrinters + R"(
    var e 1
    routine i initial
      call[show] (extend:8 (wait (rises e) (after 64'd2)))
      call[show] (extend:8 (wait (rises e) (after 64'd100)))
    routine j initial; wait (after 64'd7); store e 1'd1
  )");
  CHECK(run.text == "1 0 ");
  CHECK(run.end_time == 7);
  CHECK(run.outcome.end == End::OutOfEvents);
}

TEST_CASE("sampled values are those with which the time step began") {
  CHECK(printed(R"(
    var v 8 initial 8'd3
    routine i initial
      store v 8'd4; call[show] (sampled v); wait (after 64'd1); store v 8'd5; call[show] (sampled v)
  )") == "3 4 ");
}

const std::string kSleeper = R"(
  var ticks 64 automatic
  routine nap subroutine parameters(ticks); wait (after *ticks); call[say] (format["u"] "nap%0d" *ticks)
)";

TEST_CASE("a join counts only its own children, and wait fork all") {
  CHECK(printed(kSleeper + R"(
    routine i initial
      spawn[nap] 64'd1; spawn[nap 1] 64'd9
      spawn[nap] 64'd6; spawn[nap] 64'd2; join[2 1]; call[say] "any"
      spawn[nap] 64'd1; spawn[nap] 64'd2; join[2 2]; call[say] "all"
      wait_fork; call[say] "rest"
  )") == "nap1@1 nap2@2 any@2 nap1@3 nap2@4 all@4 nap6@6 rest@6 nap9@9 ");
}

TEST_CASE("disable fork ends a grandchild whose parent has gone, but no detached process") {
  CHECK(printed(kSleeper + R"(
    routine parent subroutine; spawn[nap] 64'd5; spawn[nap 1] 64'd6
    routine i initial; spawn[parent]; wait_fork; call[say] "waited"; disable_fork
  )") == "waited@0 nap6@6 ");
}

TEST_CASE("disabling a block unwinds the calls in it, and ends what was spawned there") {
  CHECK(printed(kSleeper + R"(
    scope work block under tb
    routine i initial in tb
      spawn[nap] 64'd7
      block[work]; spawn[nap] 64'd5; call[nap] 64'd9; end
      call[say] "after"
    routine j initial; wait (after 64'd2); disable[work]; call[say] "disabled"
  )") == "disabled@2 after@2 nap7@7 ");
}

TEST_CASE("each call keeps its own frame, in recursion and across waits") {
  CHECK(printed(R"(
    var n 8 automatic; var sum 8 automatic
    routine count subroutine parameters(n) result sum
      if (reduce_or *n); wait (after 64'd1); store sum (add *n (call:8[count] (sub *n 8'd1))); end
    routine i initial; call[show] (call:8[count] 8'd4)
    routine j initial; call[show] (call:8[count] 8'd3)
  )") == "6 10 ");
}

TEST_CASE("an automatic variable outlives its declaration for the child that refers to it") {
  CHECK(printed(R"(
    var seen 8 reference; var copy 8 automatic; var k 8
    routine child subroutine parameters(seen); call[show] *seen
    routine i initial locals(copy)
      %again = loop
        declare[copy]; store copy *k; spawn[child] copy
        store k (add *k 8'd1); if (eq *k 8'd3); exit %again; end
      end
  )") == "0 1 2 ");
}

TEST_CASE("a wait on a reference hears the caller's variable, static or automatic") {
  CHECK(printed(R"(
    var line 1 reference; var bus 8; var own 1 automatic
    routine listen subroutine parameters(line); wait (rises line); call[say] "heard"
    routine i initial locals(own)
      spawn[listen] (part:1[3] bus); spawn[listen] own
      wait (after 64'd1); store bus 8'd7
      wait (after 64'd1); store bus 8'd8
      wait (after 64'd1); store own 1'd1
  )") == "heard@2 heard@3 ");
}

TEST_CASE("finish ends its process, lets the round complete and runs the final blocks") {
  const Simulated run(kPrinters + R"(
    routine a initial; wait (after 64'd4); finish; call[say] "own"
    routine b initial; wait (after 64'd4); call[say] "round"; wait (after 64'd0); call[say] "next"
    routine f final; call[say] "final"
  )");
  CHECK(run.text == "round@4 final@4 ");
  CHECK(run.outcome.end == End::Finished);
  CHECK(!run.outcome.failure);
}

TEST_CASE("the first failure is the one that is kept") {
  const std::string bench = R"(
    routine a initial; check[handled_assert "h"] 1'd0; wait (after 64'd2); report[error] "first"; finish[1]
  )";
  const Outcome outcome = Simulated(bench).outcome;
  REQUIRE(outcome.failure);
  CHECK(outcome.failure->kind == "error");
  CHECK(outcome.failure->time == 2);
  CHECK(Simulated("routine a initial; finish[1]").outcome.failure);
  CHECK(!Simulated("routine a initial; finish[1]", {.stop_passes = true}).outcome.failure);
}

TEST_CASE("a violation counts only if its block does not run again in that time step") {
  CHECK(printed(R"(
    var bad 1
    routine c comb; if *bad; report[violation] "none matches"; end
    routine i initial
      store bad 1'd1; store_later bad 1'd0; wait (after 64'd1); call[say] "quiet"; store bad 1'd1
  )") == "quiet@1 <none matches>");
}

TEST_CASE("the run ends with the last program block, and a block's children with it") {
  const Simulated run(kPrinters + kSleeper + R"(
    scope p instance module "p" under tb; scope q instance module "q" under tb
    routine clock always in tb; wait (after 64'd1)
    routine a initial in p reactive; spawn[nap] 64'd5; wait (after 64'd3)
    routine b initial in q reactive; call[nap] 64'd8
  )");
  CHECK(run.text == "nap8@8 ");
  CHECK(run.outcome.end == End::Finished);
}

TEST_CASE("nothing past the timeout runs") {
  const Simulated run(kPrinters + R"(routine a always; wait (after 64'd4); call[say] "t")", {.timeout = 8});
  CHECK(run.text == "t@4 t@8 ");
  CHECK(run.outcome.end == End::TimedOut);
}

TEST_CASE("what never ends is stopped, at its line") {
  const SimulationOptions options{.limits = {1000, 10'000, 50, 20'000}};
  const auto stuck_at = [&](const std::string& body) {
    const Simulated run(body, options);
    CHECK(run.outcome.end == End::Stuck);
    return run.bench.locations[run.outcome.location];
  };
  CHECK(stuck_at(R"(
    var k 4
    routine i initial @"t.v:1"
      loop @"t.v:2"
        %inner = loop @"t.v:3"
          store k (add *k 4'd1); if (eq *k 4'd0); exit %inner; end
        end
      end)") == "t.v:2");
  CHECK(stuck_at("var a 1\nroutine x assign @\"t.v:4\"\n store a (not *a)") == "t.v:4");
  CHECK(stuck_at("routine x always @\"t.v:5\"\n wait (after 64'd0)") == "t.v:5");

  const auto refusal = [&](const std::string& body) {
    const Diagnostic diagnostic = testing::diagnostic_of([&] { const Simulated run(body, options); });
    return diagnostic.name + " " + diagnostic.where;
  };
  CHECK(refusal("routine i initial; call[f]\nroutine f subroutine; call[f] @\"t.v:6\"") ==
        "call-depth t.v:6");
  CHECK(refusal("var q list<8>\nroutine i initial; loop; insert q 32'd0 8'd1 @\"t.v:7\"\nend") ==
        "lane-memory t.v:7");
}

TEST_CASE("random streams depend on the lane, and not on other processes") {
  const std::string draw = R"(routine i initial in tb; print 32'd1 (format["u"] "%0d" (urandom)))";
  const std::string other = "scope o instance module \"o\" under tb; routine j initial in o; urandom\n";
  CHECK(Simulated(draw).text == Simulated(other + draw).text);
  CHECK(Simulated(draw).text != Simulated(draw, {.lane = 1}).text);
  CHECK(Simulated(R"(routine i initial; print 32'd1 (format["u"] "%h" (random)))").text == "12153524");
}

}  // namespace
}  // namespace verilane::program
