#include "codegen/passes/process/to_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "codegen/ir/graph/interpreter.h"
#include "codegen/ir/interpret/simulation.h"
#include "codegen/ir/program/text.h"
#include "codegen/passes/word/find_clock.h"
#include "codegen/passes/word/lower_clocks.h"
#include "support/threads.h"
#include "tests/testing.h"

namespace verilane::program {
namespace {

/// Shapes 1 to 4 are a nibble, nibbles [2:7], a pair of nibbles, and pairs [0:2].
constexpr std::string_view kPrelude = R"(
  program run plain; scope t instance
  shape bit 1; shape packed_array 4 range 3 0 element 0; shape unpacked_array 24 range 2 7 element 1
  shape unpacked_array 8 range 0 1 element 1; shape unpacked_array 24 range 0 2 element 3
  var clk 1; var rst 1; var a 8; var b 8; var s 3; var y 8
  port "clk" input clk; port "rst" input rst; port "a" input a; port "b" input b; port "s" input s
  port "y" output y
)";

struct Design : Surroundings {
  explicit Design(const std::string& text) : program(parse_program(std::string(kPrelude) + text, "test")) {
    on_large_stack([&] { graph = to_graph(program, *this, {}, warnings); });
  }

  StartingValue starting_value(VariableId id) override {
    const Variable& variable = program[id];
    return {variable.initial == ConstantId::None ? Bits(variable.type.number)
                                                 : program[variable.initial].value};
  }
  std::string starting_text(VariableId /*variable*/) override { return "start"; }
  std::string scan_plusarg(const std::string& format) override { return format == "n=%d" ? "d42" : ""; }
  bool has_plusarg(const std::string& prefix) override { return prefix == "fast"; }
  std::optional<Statement> describe(const Saying& effect) override {
    std::string text = effect.format;
    for (const Saying::Argument& each : effect.arguments)
      text += fmt::format(" {}{}", each.letter, each.width);
    return Statement{Statement::Kind::Print, text};
  }

  [[nodiscard]] size_t count(Op op) const { return std::ranges::count(graph.nodes, op, &Node::op); }

  /// Compares the graph with the event interpreter on random inputs, and with `rst` now and then.
  void check(int cycles = 200) const {
    Graph lowered;
    on_large_stack([&] { lowered = lower_clocks(graph, {{{"clk"}}}); });
    Interpreter interpreter(lowered);
    Host host;
    Simulation simulation(program, {}, host);
    simulation.run_step();
    const auto set_clock = [&](uint64_t level) {
      simulation.write(program.ports[0].variable, Bits(1, level));
      simulation.run_step();
    };
    std::mt19937 random(1);
    for (int cycle = 0; cycle < cycles; ++cycle) {
      const std::vector inputs = {Bits(1, random() % 6 == 0), Bits(8, random()),
                                  Bits(8, random() >> random() % 32), Bits(3, random())};
      for (size_t i = 0; i < inputs.size(); ++i) simulation.write(program.ports[i + 1].variable, inputs[i]);
      simulation.run_step();
      set_clock(1);
      const std::vector<Bits> outputs = interpreter.step(inputs);
      for (size_t i = 0; i < outputs.size(); ++i) {
        CAPTURE(cycle);
        CAPTURE(graph.outputs[i].name);
        REQUIRE(outputs[i].hex() == simulation.read(program.ports[i + 5].variable).hex());
      }
      set_clock(0);
    }
  }

  Program program;
  std::vector<Diagnostic> warnings;
  Graph graph;
};

std::string names_of(const auto& items) {
  std::string names;
  for (const auto& item : items) names += (names.empty() ? "" : " ") + item.name;
  return names;
}

std::string refusal(const std::string& text) {
  const Diagnostic error = testing::diagnostic_of([&] { Design design(text); });
  return error.name + " at " + error.where;
}

/// Writes processes with every kind of branch, exit, place and store.
class Author {
 public:
  explicit Author(unsigned seed) : random_(seed) {}

  std::string design() {
    std::string text = R"(
      var c 12; var d 24 shape 2; var q 12 initial 12'h5a5; var m 24 shape 2 initial 24'h123456; var g 24 shape 4
      var seen 8; port "c" output c; port "d" output d; port "q" output q; port "seen" output seen
      var i0 32; var i1 32; var i2 32; var i3 32; var x 8 automatic; var r 8 automatic;
      routine function subroutine parameters(x) locals(r) result r
    )";
    targets_ = {{"x", 8}, {"r", 8}};
    readable_ = targets_;
    can_call_ = false;
    text += statements(1, 0, false);
    can_call_ = true;

    targets_ = {{"c", 12}, {"d", 24}};
    readable_ = {{"a", 8}, {"b", 8}, {"c", 12}, {"d", 24}};
    text += "routine logic comb\nstore c 12'd0; store d 24'd0\n" + statements(3, 0, false);

    targets_ = {{"q", 12}, {"m", 24}, {"g", 24}, {"y", 8}};
    readable_.insert(readable_.end(), targets_.begin(), targets_.end());
    const std::array<std::string_view, 4> others = {"", "(rises rst)", "(rises rst)", "(falls clk)"};
    const size_t kind = below(others.size());
    text += fmt::format("routine clocked always\nwait (rises clk) {}\n", others[kind]);
    text += kind != 1 ? statements(3, 0, true)
                      : fmt::format("if *rst\nstore_later (part:5[{}] q) 5'd9\nelse\n{}end\n", below(8),
                                    statements(3, 0, true));
    return text +
           "routine view assign\nstore seen (concat *(index:4[-8 4] m *s) *(index:4[0 4] "
           "(index:8[0 8] g (extract:2[0] *a)) (extract:1[2] *a)))\n";
  }

 private:
  using Named = std::pair<std::string, int>;

  int below(size_t count) { return static_cast<int>(random_() % count); }

  std::string index(int depth) {
    const int width = 1 + below(5);
    return below(4) == 0 ? fmt::format("{}'d{}", width, below(1U << width)) : value(width, depth);
  }

  /// Mostly whole words for the arrays, so that they stay memories.
  Named place(const std::vector<Named>& variables, int depth) {
    auto [text, width] = variables[below(variables.size())];
    if (width == 24 && below(40) != 0) {
      width = text == "g" ? 8 : 4;
      const bool falls = below(4) == 0;
      text =
          fmt::format("({}index:{}[{} {}] {} {})", below(3) == 0 ? "signed_" : "", width,
                      width * (falls ? below(8) : below(4) - 2), falls ? -width : width, text, index(depth));
    }
    while (below(2) == 0) {
      const int part = 1 + below(width);
      const int offset = below(width + 3) - 3;
      const int stride = std::array{1, 1, -1, part, -part, 3}[below(6)];
      text = below(2) == 0 ? fmt::format("(part:{}[{}] {})", part, offset, text)
                           : fmt::format("({}index:{}[{} {}] {} {})", below(3) == 0 ? "signed_" : "", part,
                                         offset, stride, text, index(depth));
      width = part;
    }
    return {text, width};
  }

  static std::string resized(const std::string& text, int have, int width) {
    if (have == width) return text;
    return have > width ? fmt::format("(extract:{}[0] {})", width, text)
                        : fmt::format("(extend:{} {})", width, text);
  }

  std::string value(int width, int depth) {
    static const std::vector<std::string> binary = {
        "add", "sub", "mul",        "xor",        "and",        "or",       "div",     "rem",
        "shl", "shr", "signed_shr", "signed_div", "signed_rem", "power[3]", "power[2]"};
    const int kind = depth <= 0 ? below(2) : below(12);
    if (kind == 0 && below(3) == 0) return fmt::format("{}'d{}", width, random_() & low_mask(width));
    if (kind <= 1) {
      const Named& whole = readable_[below(2)];
      return resized("(reverse[" + std::to_string(1 << below(4)) + "] *" + whole.first + ")", whole.second,
                     width);
    }
    if (kind <= 6) {
      const auto [text, have] = place(readable_, depth - 1);
      return resized("*" + text, have, width);
    }
    const std::string a = value(kind == 7 ? 8 : width, depth - 1);
    if (kind == 7 && can_call_) return resized("(call:8[function] " + a + ")", 8, width);
    if (kind == 7) return resized((below(2) == 0 ? "(count_ones " : "(log2 ") + a + ")", 32, width);
    const std::string b = value(width, depth - 1);
    if (kind == 8) return resized(fmt::format("(signed_less {} {})", a, b), 1, width);
    return fmt::format("({} {} {})", binary[below(binary.size())], a, b);
  }

  std::string statements(int depth, int loops, bool is_clocked) {
    std::string text;
    for (int count = 1 + below(3); count > 0; --count) text += statement(depth, loops, is_clocked);
    return text;
  }

  std::string statement(int depth, int loops, bool is_clocked) {
    const int kind = depth == 0 ? 0 : below(9);
    const auto body = [&](int more = 0) {
      std::string text = statements(depth - 1, loops + more, is_clocked);
      return open_.empty() || below(3) != 0 ? text : text + "exit " + open_[below(open_.size())] + "\n";
    };
    if (kind <= 2) {
      const auto [text, width] = place(targets_, 1);
      return fmt::format("{} {} {}\n", is_clocked && below(3) != 0 ? "store_later" : "store", text,
                         value(width, 2));
    }
    if (kind <= 5) {
      std::string text = "if " + value(1, 1) + "\n";
      text += body();
      return text + (kind == 3 ? "" : "else\n" + body()) + "end\n";
    }
    const std::string label = open_.emplace_back(fmt::format("%l{}", labels_++));
    std::string text;
    if (kind == 8 && can_call_) {
      text = fmt::format("store i{0} 32'd0\n{1} = loop\nif (eq *i{0} 32'd3); exit {1}; end\n", loops, label);
      text += fmt::format("if {}\n", value(1, 1));
      text += body(1);
      text += fmt::format("end\nstore i{0} (add *i{0} 32'd1)\n", loops);
    } else if (kind == 7) {
      text = fmt::format("{0} = block\n{0}s = not {1}\n", label, value(2, 1));
      for (int arms = 1 + below(4), item = 0; item < arms; ++item) {
        text += fmt::format("if (eq {}s 2'd{})\n", label, below(6) == 0 ? below(4) : item);
        text += fmt::format("{}exit {}; end\n", statements(depth - 1, loops, is_clocked), label);
      }
      if (below(2) == 0) text += body();
    } else {
      text = label + " = block\n" + body();
    }
    open_.pop_back();
    return text + "end\n";
  }

  std::mt19937 random_;
  std::vector<Named> targets_;
  std::vector<Named> readable_;
  std::vector<std::string> open_;
  int labels_ = 0;
  bool can_call_ = false;
};

}  // namespace

TEST_CASE("random processes give the graph that the interpreter says") {
  const char* more = std::getenv("VERILANE_TEST_PROGRAMS");
  for (unsigned seed = 0; seed < (more != nullptr ? std::stoul(more) : 300); ++seed) {
    const std::string text = Author(seed).design();
    CAPTURE(seed);
    CAPTURE(text);
    Design(text).check(30);
  }
}

TEST_CASE("a loop whose end depends on signals is unrolled as far as it can run") {
  const Design counted(R"(var i 32 automatic
    routine p comb locals(i)
      store y 8'd0
      %l = loop
        if (not (signed_less *i (extend:32 *s))); exit %l; end
        store y (add *y *a); store i (add *i 32'd1)
      end)");
  counted.check();
  CHECK(counted.count(Op::Add) <= 8);
  Design(R"(var v 8 automatic
    routine p comb locals(v)
      store y 8'd0; store v *a
      %l = loop
        if (eq *v 8'd0); exit %l; end
        store v (and *v (sub *v 8'd1)); store y (add *y 8'd1)
      end)")
      .check();
}

TEST_CASE("a recursion ends where its argument must have run out") {
  Design(R"(var n 3 automatic; var r 8 automatic
    routine f subroutine parameters(n) locals(r) result r
      if (eq *n 3'd0); store r 8'd1; else; store r (mul (extend:8 *n) (call:8[f] (sub *n 3'd1))); end
    routine p assign
      store y (call:8[f] *s))")
      .check();
}

TEST_CASE("the graph grows with the number of branches, not with its square") {
  constexpr int kCount = 2000;
  std::string chain;
  std::string loop;
  for (int i = 0; i < kCount; ++i) {
    chain += fmt::format("if (less *a 8'd{}); store_later (part:1[{}] v) *rst; else\n", i % 256, i);
    loop +=
        fmt::format("store_later (part:1[{}] v) *rst; if (eq *a (add *b 8'd{})); exit %b; end\n", i, i % 256);
  }
  for (int i = 0; i < kCount; ++i) chain += "end\n";
  for (const std::string& body : {chain, "%b = block\n" + loop + "end"}) {
    const Design design(
        fmt::format("var v {}; port \"v\" output v\nroutine p always; wait (rises clk)\n{}", kCount, body));
    CHECK(design.graph.nodes.size() < 8 * kCount);
    design.check(10);
  }
}

TEST_CASE("a reset to a constant is a load, wherever the process tests it") {
  const Design design(R"(var tied 4; routine tie assign; store tied 4'd9
    routine p always; wait (rises rst) (rises clk)
      store_later y (add *y *a)
      if *rst; store_later (part:4[2] y) *tied; store_later (part:2[0] y) *(part:2[0] y)
        store_later (part:2[6] y) *(part:2[6] y); end)");
  design.check();
  REQUIRE(design.graph.registers.size() == 3);
  CHECK(design.graph.registers[1].load != NodeId::None);
  CHECK(design.graph.registers[2].load == NodeId::None);
  CHECK(names_of(find_clock(design.graph)) == "clk");
}

TEST_CASE("an asynchronous load acts at its edge, and is not taken for the clock") {
  const Design design(R"(routine p always; wait (rises clk) (rises rst)
    if *rst; store_later y *a; else; store_later y (add *y 8'd1); end)");
  design.check();
  CHECK(names_of(find_clock(design.graph)) == "clk");
}

TEST_CASE("edges that come together act once, and processes that share a variable act in order") {
  Design(R"(routine p always; wait (rises (part:1[0] a)) (falls (part:1[1] a)) (changes rst)
    store_later y (add *y *b))")
      .check();
  Design(R"(routine p always; wait (rises (part:1[0] a)); if *rst; store_later y *b; end
    routine q always; wait (rises (part:1[1] a)); store_later (part:6[1] y) (extract:6[0] (not *y))
    routine r always; wait (rises (part:1[1] a)); if *(part:1[0] s); store_later y *a; end)")
      .check();
}

TEST_CASE("only a variable that some path leaves unassigned is a latch") {
  const std::string arms = R"(routine p comb @"f:1"
    %c = block
      if (eq *(part:2[0] s) 2'd0); store y *a; exit %c; end
      if (eq *(part:2[0] s) 2'd3); store y *b; exit %c; end
      if (eq *(part:2[0] s) 2'd1); store y (not *a); exit %c; end
  )";
  const Design open(arms + "end");
  open.check();
  CHECK(names_of(open.graph.registers) == "y");
  CHECK(names_of(open.warnings) == "comb-latch");
  const Design full(arms + "if (eq *(part:2[0] s) 2'd2); store y (not *b); exit %c; end; end");
  full.check();
  CHECK(full.graph.registers.empty());
  CHECK(full.warnings.empty());
  const Design moving("routine p star; store (index:2[0 1] y *s) *(part:2[0] a); if *rst; store y 8'd0; end");
  moving.check();
  CHECK(moving.graph.registers.size() == 8);
}

TEST_CASE("a sensitivity list is read as @*, with a warning if it lacks a signal") {
  const std::string body = "\nstore y (add *a *b)";
  const Design whole("routine p always; wait (changes a) (changes b)" + body);
  whole.check();
  CHECK(whole.warnings.empty());
  CHECK(names_of(Design("routine p always; wait (changes a)" + body).warnings) == "sensitivity-list");
}

TEST_CASE("an array is a memory unless constant addresses cover it") {
  const std::string view =
      "var m 24 shape 2; routine v assign; store y (extend:8 *(index:4[-8 4] m *s))\n"
      "routine p always; wait (rises clk)\n";
  const Design ram(view + "store_later (part:2[1] (index:4[-8 4] m *(part:3[0] a))) *(part:2[0] b)");
  ram.check();
  REQUIRE(names_of(ram.graph.memories) == "m");
  CHECK(ram.graph.memories[0].first_index == 2);
  CHECK(ram.graph.hazards.size() == 1);
  const Design line(view +
                    "store_later (part:4[0] m) *(part:4[0] a); store_later (part:4[4] m) *(part:4[0] m)\n"
                    "store_later (part:4[8] m) *(part:4[4] m)");
  line.check();
  CHECK(names_of(line.graph.registers) == "m[2] m[3] m[4]");
}

TEST_CASE("a deep memory forwards blocking writes, and long rows are cut into words") {
  const Design design(R"(shape unpacked_array 4400 range 1 1100 element 1
    shape unpacked_array 13200 range 0 2 element 5
    var m 13200 shape 6
    routine p always; wait (rises clk)
      %row = index:4400[0 4400] m *(part:2[0] s)
      store (part:3[1] (index:4[4392 4] %row *(part:2[0] a))) *(part:3[0] b)
      store_later (signed_index:4[0 4] %row *(part:2[2] a)) *(part:4[4] b)
      store_later y (concat *(index:4[4392 4] %row *(part:2[4] a)) *(index:4[-4 4] %row *(part:2[6] a))))");
  design.check(1000);
  CHECK(design.graph.memories.at(0).depth == 3300);
}

TEST_CASE("a reset that the process tests under another name is a load too") {
  const Design design(
      R"(var low 1 initial 1'd1; routine invert assign; store low (not (and *rst *(part:1[0] s)))
    routine p always; wait (falls low) (rises clk)
      if (and *(part:1[0] s) *rst); store_later y 8'd1; else; store_later y (add *y *a); end)");
  design.check();
  CHECK(design.graph.registers.at(0).load != NodeId::None);
  CHECK(names_of(find_clock(design.graph)) == "clk");
}

TEST_CASE("a static function that may keep its result can be called on its own result") {
  const auto twice = [](const std::string& argument) {
    return R"(scope f subroutine under t
    var x 8 automatic; var kept 8 in f; var r 8 automatic
    routine g subroutine parameters(x) locals(r) result r
      if (not (eq *(part:2[0] x) 2'd3)); store kept (shl *x 2'd2); end; store r *kept
    routine p assign in t; store y (call:8[g] (call:8[g] )" +
           argument + "))";
  };
  const Design always_assigns(twice("(and *a 8'hfe)"));
  always_assigns.check();
  CHECK(always_assigns.warnings.empty());
  CHECK(names_of(Design(twice("*a")).warnings) == "shared-static");
}

TEST_CASE("a dense case of constants is a table") {
  std::string text = "routine p comb; %c = block\n";
  for (int i = 0; i < 12; ++i)
    text += fmt::format("if (eq *b 8'd{}); store y 8'd{}; exit %c; end\n", i, i * i);
  const Design design(text + "store y 8'd7; end");
  design.check();
  CHECK(design.graph.memories.size() == 1);
}

TEST_CASE("a constant does not enter a body through a port") {
  const Design design(R"(var tied 8; routine tie assign; store tied 8'd0
    routine p comb; if (eq *tied 8'd0); store y (add *a *tied); else; store y *b; end)");
  CHECK(design.count(Op::Mux) == 1);
  CHECK(design.count(Op::Add) == 1);
}

TEST_CASE("messages are taken apart, and plusargs are constants") {
  const Design design(R"(routine p always; wait (rises clk)
    if (has_plusarg "slow"); print 32'd1 "never"; end
    store_later y (bits_of_token:8 (scan_plusarg "n=%d"))
    print 32'd1 (format["utt"] "%t %s %5s" (now) (format["u"] "<%d>" *s) (mux *rst "on" "off"))
    report[error] (mux *rst "1%" "2"))");
  std::vector<std::string> texts;
  for (const Statement& statement : design.graph.statements) texts.push_back(statement.text);
  CHECK(texts == std::vector<std::string>{"%t <%d> %5s u0 u3 t24", "1%%", "2"});
  CHECK(design.graph.constant(design.graph.registers.at(0).next)->low_word() == 42);
}

TEST_CASE("a cycle that settles whatever it starts from is unrolled") {
  Design(R"(var f 8; var g 8
    routine p assign; store f (add (mux *rst *g *a) *b)
    routine q assign; store g (mul (mux (not *rst) *f *a) 8'd3)
    routine r assign; store y (mux *rst *f *g))")
      .check();
}

TEST_CASE("what cannot be hardware is refused by name and line") {
  const std::string clocked = "routine p always @\"f:1\"\nwait (rises clk)\n";
  CHECK(refusal(clocked + "wait (after 64'd1) @\"f:2\"") == "timing-control at f:2");
  CHECK(refusal(clocked + "store y (extract:8[0] (random)) @\"f:2\"") == "not-hardware at f:2");
  CHECK(refusal(clocked + "store y (extract:8[0] (now)) @\"f:2\"") == "not-hardware at f:2");
  CHECK(refusal(clocked + "store y (bits_of_real:8 (real_of_bits *a)) @\"f:2\"") == "not-hardware at f:2");
  CHECK(refusal(clocked + "loop @\"f:2\"\nend") == "too-large at f:2");
  CHECK(refusal("routine f subroutine @\"f:3\"\ncall[f]\n" + clocked + "call[f]") == "too-large at f:3");
  CHECK(
      refusal(clocked + "store_later y *a\nroutine q always @\"f:2\"\nwait (rises clk); store_later y *b") ==
      "conflicting-drivers at f:2");
  CHECK(refusal("routine p assign @\"f:1\"\nstore y (add *y *a)") == "comb-loop at f:1");
}

}  // namespace verilane::program
