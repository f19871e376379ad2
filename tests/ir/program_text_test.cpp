#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "codegen/ir/program/text.h"
#include "codegen/ir/program/verify.h"
#include "tests/testing.h"

namespace verilane::program {
namespace {

constexpr std::string_view kSample = R"(program run precision -9  // a comment
shape bit 1
shape packed_array 8 signed range 7 0 element 0
shape structure 9 member "hi" 1 1 member "lo" 0 0
aggregate(string) length 3
scope top instance module "top" unit -6 @"top.v:1"
scope g generate named "a b" indices(3 -1) under top
var count 8 shape 1 four_state initial 8'b1xz0 @"top.v:2"
var bus 8 net tri1 in g
var by 8 automatic in top
var sum 8 automatic
var names list#0
var table map<8 record<4 string>>
port "count" output count signed
routine main initial @"top.v:5"
  %again = loop
    wait (after 64'd5) (rises (part:1[0] count))
    store count (call:8[bump] 8'd2)
    print 32'd1 (format["u"] "%0d\n\x01\"" *count) @"top.v:7"
    %top = extract:1[7] *count
    if %top; exit %again; else; check[cover "seen"] %top; end
  end
  block[g]; disable[g]; end
  store (field[1] (element table 8'd1)) *(element names 32'd0)
  store names (sort["t" 1] *names *names)
routine bump subroutine parameters(by) result sum
  store sum (add *count *by)
routine driver assign in g
  drive[pull strong 1] bus 8'z 64'd1 64'd2
)";

std::string defect_of(const std::string& code, const std::string& head = "program sim") {
  const Diagnostic diagnostic = testing::diagnostic_of([&] {
    (void)parse_program(head + "\nscope t instance; var a 8; var w 8 net wire; var l 8 automatic\n" + code,
                        "t");
  });
  CHECK(diagnostic.name == "bad-program");
  return diagnostic.where + ": " + diagnostic.message;
}

}  // namespace

TEST_CASE("a program's text gives its tables, names and locations") {
  const Program program = parse_program(kSample, "sample");
  CHECK(program.precision == -9);
  CHECK(path_of(program, VariableId{1}) == "top.a b[3][-1].bus");
  CHECK(program[program.variables[0].initial] == Constant{Bits(8, 8), Bits(8, 4), Bits(8, 2)});
  CHECK(program.routines[1].locals.size() == 2);
  const Instruction& drive = program.routines[2].code.back();
  CHECK(drive.n == strengths(Strength::Pull, Strength::Strong));
  CHECK(drive.operands.size() == 4);
  for (const Instruction& instruction : program.routines[0].code) {
    if (instruction.code == Code::Call) CHECK(instruction.n == 1);
    if (instruction.code == Code::After) CHECK(program.locations[instruction.location] == "top.v:5");
    if (instruction.code == Code::Format) CHECK(program.locations[instruction.location] == "top.v:7");
  }
}

TEST_CASE("a program reads back with every instruction and table entry in its place") {
  Program before = parse_program(kSample, "sample");
  before.constants.push_back(before.constants[before.routines[0].code[1].n]);
  before.routines[0].code[1].n = static_cast<int64_t>(before.constants.size()) - 1;
  const Program after = parse_program(to_text(before), "printed");
  CHECK(to_text(after) == to_text(before));
  CHECK((after.constants == before.constants && after.texts == before.texts &&
         after.shapes == before.shapes && after.aggregates == before.aggregates &&
         after.locations == before.locations));
  const auto same = [](const Instruction& a, const Instruction& b) {
    return std::tie(a.code, a.type, a.operands, a.n, a.m, a.location) ==
           std::tie(b.code, b.type, b.operands, b.n, b.m, b.location);
  };
  for (size_t i = 0; i < before.routines.size(); ++i)
    CHECK(std::ranges::equal(after.routines[i].code, before.routines[i].code, same));
}

TEST_CASE("a long chain of operands and deep blocks read back") {
  std::string text = "program sim; scope t instance; var a 1; routine r initial; %0 = *a\n";
  for (int i = 1; i <= 5000; ++i) text += fmt::format("%{} = not %{}\n", i, i - 1);
  for (int i = 0; i < 5000; ++i) text += "if %0\n";
  for (int i = 0; i < 5000; ++i) text += "end\n";
  CHECK(parse_program(to_text(parse_program(text, "t")), "t").routines[0].code.size() == 15002);
}

TEST_CASE("malformed text is refused with its line") {
  CHECK(defect_of("routine r initial\n store b 8'd1") == "t:4: there is no variable 'b'");
  CHECK(defect_of("routine r initial; store a 8'd256") == "t:3: '8'd256' is no constant");
  CHECK(defect_of("routine r initial; extract[0] *a") == "t:3: 'extract' needs a type");
  CHECK(defect_of("routine r initial; store a " + std::string(100000, '*')) == "t:3: this nests too deeply");
}

TEST_CASE("the verifier names the instruction that breaks a rule") {
  CHECK(defect_of("routine r initial; store a 4'd1") ==
        "t: routine 0: instruction 2 (store): operand 2 is of the wrong kind or type");
  const std::pair<const char*, const char*> cases[] = {
      {"routine r initial; add *a", "too few operands"},
      {"routine r initial; add a a", "wrong kind"},
      {"routine r initial; extract:4[5] *a", "outside its operand"},
      {"routine r initial; if 1'd1; %v = *a; else; store a %v; end", "block has ended"},
      {"routine r initial; %b = block; end; exit %b", "no Block or Loop around it"},
      {"routine r initial; loop", "End is missing"},
      {"routine r initial; block; else; end", "ends nothing"},
      {"routine r initial; store l *a", "neither static nor a local"},
      {"routine r initial; drive w *a", "outside an Assign"},
      {"routine r initial; wait (changes (index:1[0 1] a *a))", "step other than Part"},
      {"routine s subroutine; wait; routine r comb; call[s]", "combinational process waits"},
      {"routine s subroutine parameters(l); routine r initial; call[s] a", "does not suit its parameter"},
      {"routine r initial; format[\"t\"] \"%s\" *a", "does not suit its operand"},
      {"shape bit 1; shape packed_array 8 range 3 0 element 0", "do not fill it"},
  };
  for (const auto& [code, rule] : cases) CHECK_MESSAGE(testing::contains(defect_of(code), rule), rule);
  CHECK(testing::contains(defect_of("routine r initial; store a 8'x", "program sim plain"), "x or z"));
}

TEST_CASE("damaged text is refused, or is a program that reads back") {
  const std::string whole = to_text(parse_program(kSample, "sample"));
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = whole;
    text[random() % text.size()] = whole[random() % whole.size()];
    std::string printed;
    try {
      printed = to_text(parse_program(text, "damaged"));
    } catch (const Error& error) {
      CHECK(error.diagnostic().name == "bad-program");
      continue;
    }
    CHECK(to_text(parse_program(printed, "printed")) == printed);
  }
}

}  // namespace verilane::program
