#pragma once
#include <map>
#include <string_view>
#include <unordered_map>

#include "codegen/ir/program/program.h"

namespace verilane::program {

/// Adds to a program's tables, and shares equal entries.
class Tables {
 public:
  explicit Tables(Program& program);
  Tables(const Tables&) = delete;
  Tables& operator=(const Tables&) = delete;

  [[nodiscard]] Program& program() const { return program_; }

  ConstantId constant(Constant value);
  uint32_t text(std::string_view text);
  Location location(const std::string& where);
  ShapeId shape(const Shape& shape);
  Type aggregate(Type::Kind kind, const Aggregate& aggregate);
  Type list_of(Type element) { return aggregate(Type::Kind::List, {{element}}); }
  VariableId add(Variable variable);
  RoutineId add(Routine routine);

 private:
  Program& program_;
  std::unordered_multimap<size_t, ConstantId> constants_;
  std::unordered_map<std::string, uint32_t> texts_;
  std::unordered_map<std::string, Location> locations_;
  std::map<Shape, ShapeId> shapes_;
  std::map<Aggregate, uint32_t> aggregates_;
};

/// Appends instructions to a routine, which must not be one of the program's yet: those move as it grows.
/// It leaves out only what plainly does nothing, such as an Extract of all bits.
class Builder {
 public:
  Builder(Tables& tables, Routine& routine)
      : tables_(tables), routine_(routine), location_(routine.location) {}

  [[nodiscard]] Tables& tables() const { return tables_; }
  [[nodiscard]] const Program& program() const { return tables_.program(); }
  [[nodiscard]] Routine& routine() const { return routine_; }
  [[nodiscard]] Type type(Value value) const { return routine_[value].type; }
  [[nodiscard]] uint32_t width(Value value) const { return type(value).number; }
  /// Null unless the value is a Const. It lasts until the next constant is made.
  [[nodiscard]] const Constant* constant_of(Value value) const;

  /// The location of the instructions made from now on.
  void set_location(Location location) { location_ = location; }
  [[nodiscard]] Location location() const { return location_; }

  /// Every other method ends here.
  Value add(Code code, Type type, std::vector<Value> operands = {}, int64_t n = 0, int64_t m = 0);
  /// An instruction with no result.
  Value act(Code code, std::vector<Value> operands = {}, int64_t n = 0, int64_t m = 0) {
    return add(code, {}, std::move(operands), n, m);
  }

  Value constant(Constant value);
  Value constant(const Bits& value) { return constant(Constant{value}); }
  Value constant(uint32_t width, uint64_t value) { return constant(Bits(width, value)); }
  Value integer(int32_t value) { return constant(32, static_cast<uint32_t>(value)); }
  Value text(std::string_view text) { return add(Code::Text, Type::string(), {}, tables_.text(text)); }

  /// An operation whose result has the type of a or, if it compares or reduces, one bit.
  Value unary(Code code, Value a);
  Value binary(Code code, Value a, Value b);
  Value invert(Value a) { return unary(Code::Not, a); }
  /// Whether any bit is 1.
  Value any(Value a) { return width(a) == 1 ? a : unary(Code::ReduceOr, a); }
  Value mux(Value select, Value if_one, Value if_zero);
  /// Takes the bits of `if_one` where `mask` is 1, and of `if_zero` elsewhere.
  Value blend(Value mask, Value if_one, Value if_zero);
  Value extract(Value a, uint32_t offset, uint32_t width);
  Value concat(std::vector<Value> lowest_first);
  /// Copies of a that fill `width` bits.
  Value replicate(Value a, uint32_t width);
  /// Truncates, or extends with zeros or the sign.
  Value resize(Value a, uint32_t width, bool is_signed = false);

  Value variable(VariableId id);
  Value part(Value place, int64_t offset, uint32_t width);
  Value place_of(const Extent& extent);
  /// The same steps, from another variable.
  Value rebased(Value place, VariableId root);
  Value load(Value place) { return add(Code::Load, type(place), {place}); }
  Value load(VariableId id) { return load(variable(id)); }
  void store(Value place, Value value) { act(Code::Store, {place, value}); }
  void store(VariableId id, Value value) { store(variable(id), value); }
  /// Adds a hidden automatic variable to the routine.
  VariableId temporary(Type type);

  /// Each takes functions that build what is inside. Those of `block` and `loop` get the Value for Exit.
  void when(Value condition, const auto& then) {
    act(Code::If, {condition});
    then();
    act(Code::End);
  }
  void when(Value condition, const auto& then, const auto& otherwise) {
    when(condition, [&] {
      then();
      act(Code::Else);
      otherwise();
    });
  }
  void block(const auto& body) {
    body(act(Code::Block, {}, -1));
    act(Code::End);
  }
  void loop(const auto& body) {
    body(act(Code::Loop));
    act(Code::End);
  }
  void exit(Value target) { act(Code::Exit, {target}); }
  void exit_if(Value condition, Value target) {
    when(condition, [&] { exit(target); });
  }
  Value wait(std::vector<Value> triggers) { return add(Code::Wait, Type::bits(1), std::move(triggers)); }

 private:
  Tables& tables_;
  Routine& routine_;
  Location location_;
};

}  // namespace verilane::program
