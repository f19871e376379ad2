// The text form, and the verifier that guards it.
#include "codegen/ir/graph/text.h"

#include "codegen/ir/graph/interpreter.h"
#include "tests/random/dice.h"
#include "tests/random/random_netlist.h"
#include "tests/testing.h"

namespace verilane::testing {
namespace {

const std::string kEveryItem = R"(graph "a %22quoted%22 100%25 name%0a" lowered
location "top.v:3"
input "in" 8 signed
%0 = input 8 0
%1 = spread 2x4 %0 @ 1
%2 = gather 2x3 %1 3 0 0
%3 = state 2x3 0
%4 = xor 2x3 %2 %3
%5 = pick 2 %4 %0
%6 = memread 8 %5 0
%7 = const 1 1
%8 = window 3 %6 %5 2
register "r[*]" 2x3 initial 2d undefined 2 next %4 from "low" 0 3 0 2 from "m" 1 3 1 2 @ 1
memory "m" 8x3 from -1 initial ones undefined 4 @ 1
write %5 %0 %6
output "out" 3 = %8
net "u.n" 2 = %5
hazard "out of range" %7 @ 1
)";

Diagnostic refusal(const std::string& from, const std::string& to) {
  std::string text = kEveryItem;
  REQUIRE(contains(text, from));
  text.replace(text.find(from), from.size(), to);
  return diagnostic_of([&] { std::ignore = parse_graph(text, "g.txt"); });
}

TEST_CASE("every kind of item reads back as it was written") {
  const Graph graph = parse_graph(kEveryItem);
  CHECK(graph.name == "a \"quoted\" 100% name\n");
  CHECK(to_text(graph) == kEveryItem);
}

TEST_CASE("random netlists are sound, and read back") {
  for (const Flavour flavour : {Flavour::Words, Flavour::Clocks, Flavour::Arrays, Flavour::Streams}) {
    for (uint64_t seed = 0; seed < 10; ++seed) {
      const std::string text = to_text(random_netlist(flavour, seed));
      REQUIRE(to_text(parse_graph(text)) == text);
    }
  }
}

TEST_CASE("bad text is refused with its line") {
  for (const auto& [from, to] : {std::pair{"xor 2x3", "nor 2x3"},
                                 {"%4 = xor", "%9 = xor"},
                                 {"%2 %3", "%2 %3 more"},
                                 {"xor 2x3", "xor 99999x99999"},
                                 {"xor 2x3", "xor -2"}}) {
    const Diagnostic diagnostic = refusal(from, to);
    CHECK(diagnostic.name == "bad-graph");
    CHECK(diagnostic.where == "g.txt:8");
  }
}

TEST_CASE("an input has no value, a signal has bits, and an origin lies within its register") {
  for (const char* line :
       {R"(input "a" 8 = %99999)", R"(output "y" 0 = %0)", R"(register "r" 8 from "x" 0 4000000000 0 0)"})
    CHECK(diagnostic_of([&] { static_cast<void>(parse_graph(line, "g.txt")); }).where == "g.txt:1");
}

TEST_CASE("the verifier names what breaks a rule") {
  const std::vector<std::array<std::string, 3>> cases = {
      {"%2 %3", "%2 %5", "%4 reads a node that does not come before it"},
      {"%2 %3", "%2 %1", "%4 is a malformed xor"},
      {"%2 %3", "%2 %0", "%4 is a malformed xor"},
      {"input 8 0", "input 8 1", "%0 is a malformed input"},
      {"spread 2x4", "spread 2x5", "%1 is a malformed spread"},
      {"3 0 0", "4 0 0", "%2 is a malformed gather"},
      {"%6 %5 2", "%6 %5 0", "%8 is a malformed window"},
      {"window 3 %6 %5 2", "extract 3 %6 6", "%8 is a malformed extract"},
      {"%0 @ 1", "%0 @ 2", "%1 is a malformed spread"},
      {"3 1 2", "3 2 2", "register 'r[*]' is malformed"},
      {"next %4", "next %1", "register 'r[*]' is malformed"},
      {"next %4", "next %4 clock %7", "register 'r[*]' is malformed"},
      {"write %5 %0 %6", "write %5 %0 %7", "memory 'm' is malformed"},
      {"3 = %8", "3 = %80", "signal 'out' is malformed"}};
  for (const auto& edit : cases) CHECK(refusal(edit[0], edit[1]).message == edit[2]);
}

TEST_CASE("text with a digit changed is refused, or is safe to run") {
  Dice dice(0);
  int refused = 0;
  for (int i = 0; i < 2000; ++i) {
    std::string text = kEveryItem;
    text[text.find_first_of("0123456789", dice.below(text.size() - 2))] =
        static_cast<char>('0' + dice.below(10));
    try {
      const Graph graph = parse_graph(text);
      REQUIRE(Interpreter(graph).step({dice.bits(8)})[0].width() == 3);
    } catch (const Error& error) {
      REQUIRE(error.diagnostic().name == "bad-graph");
      ++refused;
    }
  }
  CHECK(refused > 1000);
}

}  // namespace
}  // namespace verilane::testing
