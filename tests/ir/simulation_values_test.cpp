// Values and places. The interpreter has several paths for each, which must agree with the plain definitions.
#include <random>

#include "codegen/ir/program/builder.h"
#include "codegen/ir/program/evaluate.h"
#include "codegen/ir/program/verify.h"
#include "tests/ir/simulated.h"
#include "tests/testing.h"

namespace verilane::program {
namespace {

using testing::Simulated;

/// One `initial` block, with the value that each of its results must have.
class Trial {
 public:
  explicit Trial(uint64_t seed) : random_(seed) {
    program_.reading = Reading::Sim;
    program_.is_plain = true;
    program_.scopes.push_back({.name = "tb"});
  }

  uint32_t below(uint32_t bound) { return random_() % bound; }
  uint32_t width() { return std::array{1, 2, 7, 31, 32, 33, 63, 64, 65, 128, 131}[below(11)]; }
  Bits bits(uint32_t width) {
    const Bits small(width, below(70));
    const std::array<uint64_t, 4> words{random_(), random_(), random_(), random_()};
    return below(2) == 0 ? Bits::from_words(width, words) : below(3) == 0 ? ~small : small;
  }

  VariableId variable(uint32_t width) { return tables_.add({"v", ScopeId{0}, Type::bits(width)}); }
  void expect(Value value, const Bits& wanted) {
    results_.emplace_back(variable(wanted.width()), wanted);
    code.store(results_.back().first, value);
  }

  void check() {
    tables_.add(routine_);
    verify(program_);
    Host host;
    Simulation simulation(program_, {}, host);
    simulation.run();
    for (const auto& [result, wanted] : results_) REQUIRE(simulation.read(result).hex() == wanted.hex());
  }

 private:
  std::mt19937_64 random_;
  Program program_;
  Tables tables_{program_};
  Routine routine_{Routine::Kind::Initial, ScopeId{0}};
  std::vector<std::pair<VariableId, Bits>> results_;

 public:
  Builder code{tables_, routine_};
};

void add_operation(Trial& trial, Code code) {
  const uint32_t a = trial.width();
  const uint32_t b = trial.width();
  const std::vector<uint32_t> pair{a, a};
  const auto [widths, width] = [&]() -> std::pair<std::vector<uint32_t>, uint32_t> {
    switch (code) {
      case Code::Not:
      case Code::Reverse: return {{a}, a};
      case Code::Eq:
      case Code::Less:
      case Code::SignedLess: return {pair, 1};
      case Code::ReduceOr:
      case Code::ReduceXor: return {{a}, 1};
      case Code::Mux: return {{1, a, a}, a};
      case Code::Shl:
      case Code::Shr:
      case Code::SignedShr: return {{a, b}, a};
      case Code::Extract: return {{a + b}, a};
      case Code::Concat: return {{a, b, 3}, a + b + 3};
      case Code::Extend:
      case Code::SignedExtend: return {{a}, a + b};
      case Code::Replicate: return {{a}, 3 * a};
      case Code::CountOnes:
      case Code::Log2: return {{a}, 32};
      default: return {pair, a};
    }
  }();
  std::vector<Bits> values;
  std::vector<const Bits*> pointers;
  std::vector<Value> operands;
  for (const uint32_t each : widths) values.push_back(trial.bits(each));
  for (const Bits& value : values) {
    pointers.push_back(&value);
    operands.push_back(trial.code.constant(value));
  }
  const int64_t n = code == Code::Extract ? trial.below(b + 1) : code == Code::Reverse ? 1 : 0;
  const Value result = trial.code.add(code, Type::bits(width), operands, n);
  trial.expect(result, evaluate(trial.code.routine()[result], pointers));
}

TEST_CASE("each operation gives what `evaluate` does, at every width") {
  for (size_t code = index_of(Code::Not); code <= index_of(Code::Log2); ++code) {
    CAPTURE(code);
    Trial trial(code);
    for (int i = 0; i < 200; ++i) add_operation(trial, static_cast<Code>(code));
    trial.check();
  }
}

/// A random place in a variable, and for each of its bits the variable's bit or -1.
std::pair<Value, std::vector<int>> random_place(Trial& trial, VariableId variable, uint32_t width) {
  Value place = trial.code.variable(variable);
  std::vector<int> bits;
  for (uint32_t i = 0; i < width; ++i) bits.push_back(static_cast<int>(i));
  for (uint32_t steps = trial.below(3); steps > 0; --steps) {
    const auto size = static_cast<int>(bits.size());
    const Type type = Type::bits(1 + trial.below(size));
    const int n = static_cast<int>(trial.below(size + 4)) - 4;
    const Code code = std::array{Code::Part, Code::Index, Code::SignedIndex}[trial.below(3)];
    const int m = code == Code::Part ? 0 : static_cast<int>(trial.below(9)) - 4;
    const int index = static_cast<int>(trial.below(8)) - (code == Code::SignedIndex ? 4 : 0);
    const uint32_t index_width = std::max(3U, trial.width());
    std::vector<Value> operands{place};
    if (code != Code::Part)
      operands.push_back(
          trial.code.constant(index < 0 ? ~Bits(index_width, ~index) : Bits(index_width, index)));
    place = trial.code.add(code, type, operands, n, m);
    std::vector<int> inner;
    for (int at = n + index * m; inner.size() < type.number; ++at)
      inner.push_back(at >= 0 && at < size ? bits[at] : -1);
    bits = inner;
  }
  return {place, bits};
}

TEST_CASE("loads and stores touch just the bits that exist, and a load keeps its value past a store") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Trial trial(seed);
    const uint32_t width = trial.width();
    const bool is_static = seed % 3 != 0;
    const VariableId variable = is_static ? trial.variable(width) : trial.code.temporary(Type::bits(width));
    Bits model(width);
    for (int i = 0; i < 20; ++i) {
      const auto [from, from_bits] = random_place(trial, variable, width);
      const Value loaded = trial.code.load(from);
      Bits wanted(from_bits.size());
      for (size_t bit = 0; bit < from_bits.size(); ++bit)
        wanted.set_bit(bit, from_bits[bit] >= 0 && model.bit(from_bits[bit]));

      const auto [to, to_bits] = random_place(trial, variable, width);
      const bool is_copy = to_bits.size() == from_bits.size() && i % 2 == 0;
      const Bits value = is_copy ? wanted : trial.bits(to_bits.size());
      const bool is_later = seed % 3 == 1;
      trial.code.act(is_later ? Code::StoreLater : Code::Store,
                     {to, is_copy ? loaded : trial.code.constant(value)});
      if (is_later) trial.code.wait({trial.code.act(Code::After, {trial.code.constant(64, 1)})});
      for (size_t bit = 0; bit < to_bits.size(); ++bit)
        if (to_bits[bit] >= 0) model.set_bit(to_bits[bit], value.bit(bit));
      if (!is_copy) trial.expect(loaded, wanted);
    }
    trial.expect(trial.code.load(variable), model);
    trial.check();
  }
}

TEST_CASE("a load before a loop is not disturbed by stores in it") {
  CHECK(Simulated(R"(
    var v 8 initial 8'd5
    routine i initial
      %first = load v
      %again = loop
        print 32'd1 (format["u"] "%0d" %first)
        store v (add *v 8'd1); if (eq *v 8'd7); exit %again; end
      end
  )")
            .text == "55");
}

TEST_CASE("lists are values, and a missing element reads as the default") {
  CHECK(Simulated(R"(
    var a list<string>; var b list<string>
    routine i initial
      insert a 32'd0 "y"; insert a 32'd0 "x"; insert a 32'd3 "lost"
      store b *a; store (element b 32'd1) "z"; store (element b 32'd2) "lost"; erase a 32'd0
      print 32'd1 (join_strings *(element a 32'd0) *(element a 32'd1) *(element b 32'd0) *(element b 32'd1))
      resize b 32'd5
      print 32'd1 (format["uuu"] " %0d %0d %0d" (size a) (size b) (eq *a *b))
  )")
            .text == "yxz 1 5 0");
}

TEST_CASE("a map gains a key by a store, not by a load, and orders signed keys by value") {
  CHECK(Simulated(R"(
    aggregate(8 100) signed
    var m map#0
    routine i initial
      store (element m 8'd3) 100'd1; store (part:4[96] (element m 8'hfe)) 4'd9; load (element m 8'd7)
      %first = next_key m
      print 32'd1 (format["usss"] "%0d %0d %0d %0d " (size m) %first (next_key m %first) (next_key[1] m %first))
      print 32'd1 (format["u"] "%h" *(element m %first))
  )")
            .text == "2 -2 3 -2 9000000000000000000000000");
}

TEST_CASE("a sort is stable, in either direction") {
  CHECK(Simulated(R"(
    var s list<string>
    routine i initial
      store s (sort["s" 1] (make:list<string> "a" "b" "c") (make:list<8> 8'hff 8'd1 8'd1))
      print 32'd1 (join_strings *(element s 32'd0) *(element s 32'd1) *(element s 32'd2))
  )")
            .text == "bca");
}

}  // namespace
}  // namespace verilane::program
