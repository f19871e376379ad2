// What the parts of the scheduler are written with.
#pragma once
#include <deque>
#include <functional>

#include "codegen/ir/program/builder.h"
#include "codegen/passes/sequence/sequence.h"

namespace verilane::program {

inline constexpr uint64_t kNever = UINT64_MAX;  ///< As a time, or a birth.

class Workshop;

enum class Passes : uint8_t { Ordered, Independent };
/// Writes a counted Loop. `body` is given the number of the pass.
void repeat(Builder& b, uint32_t count, Passes passes, const std::function<void(Value)>& body);

struct OwnRoutine {
  Routine made;
};

/// Writes one routine of a sequence.
class Writer : private OwnRoutine, public Builder {
 public:
  Writer(Workshop& shop, RoutineId routine_id);
  /// Puts the routine in its place.
  void finish();

  Value flag(bool is_set) { return constant(1, is_set ? 1 : 0); }
  Value both(Value a, Value b) { return binary(Code::And, a, b); }
  Value either(Value a, Value b) { return binary(Code::Or, a, b); }
  Value is(Value a, uint64_t number) { return binary(Code::Eq, a, constant(width(a), number)); }
  Value plus(Value a, uint64_t number) { return binary(Code::Add, a, constant(width(a), number)); }
  Value less(Value a, Value b) { return binary(Code::Less, a, b); }
  Value least(Value a, Value b) { return mux(less(b, a), b, a); }
  /// Of any one type.
  Value equal(Value a, Value b);
  /// Those that are None count as 0.
  Value any_of(std::span<const VariableId> flags);
  /// Zeros, or another type's default.
  Value nothing(Type type) { return type.is_bits() ? constant(type.number, 0) : add(Code::Default, type); }

  /// These do nothing to None.
  void set(VariableId variable, uint64_t number);
  void raise(VariableId variable, Value condition);
  void call(RoutineId routine) { act(Code::Call, {}, static_cast<int64_t>(routine)); }
  /// Runs `body` with each int from `first` up to what `end` then gives.
  void count(Value first, const std::function<Value()>& end, const std::function<void(Value)>& body);

  const RoutineId id;

 private:
  Value kept(Value value);
};

using Script = std::function<void(Writer&)>;

class Workshop {
 public:
  explicit Workshop(Sequence& made) : sequence(made), tables(made.program) {}

  VariableId variable(const std::string& name, Type type, uint64_t initial = 0);
  VariableId variable(const std::string& name, uint32_t width = 1, uint64_t initial = 0) {
    return variable(name, Type::bits(width), initial);
  }
  /// One that need not last from one step to the next.
  VariableId scratch(const std::string& name, Type type);
  /// Of the same type, named after it.
  VariableId companion(VariableId of, const std::string& role);

  RoutineId reserve(std::string name);
  RoutineId define(std::string name, const Script& script);
  /// Writes a routine once all the processes have been written. Those that are `last` come after the others.
  RoutineId promise(std::string name, Script script, bool is_last = false);
  void keep_promises();

  Sequence& sequence;
  Tables tables;

 private:
  std::array<std::deque<std::pair<RoutineId, Script>>, 2> promises_;
};

/// Rows of values for some variables, in lists. Variables can be added until the last promises are kept, and
/// only those may use the methods that act on whole rows.
class Table {
 public:
  Table(Workshop& shop, std::string name);

  void add(VariableId variable);
  /// The variables in which its rows lie.
  [[nodiscard]] std::vector<VariableId> storage() const;
  Value size(Writer& w) const { return w.add(Code::Size, Type::bits(32), {w.variable(bits_)}); }
  Value place(Writer& w, VariableId variable, Value row);

  void insert(Writer& w, Value row, bool is_blank = false);
  void erase(Writer& w, Value row) const;
  /// These two leave no handle behind, so that what it stands for is not copied when it is next edited.
  void load(Writer& w, Value row);
  void save(Writer& w, Value row);

  /// Gives each Element of a table the width that its rows came to have.
  static void settle_types(Program& program);

 private:
  VariableId new_list(Type element);
  Value bits_in(Writer& w, Value row) const;
  Value joined_bits(Writer& w) const;

  Workshop& shop_;
  std::string name_;
  VariableId bits_;
  uint32_t width_ = 0;
  std::map<VariableId, uint32_t> offsets_;
  std::map<VariableId, VariableId> lists_;  ///< Of those that are not Bits.
};

/// A place whose indices are kept in variables, so that other code can come to it later.
class KeptPlace {
 public:
  /// `keep` stores a value in a new variable.
  KeptPlace(Writer& w, Value place, const std::function<VariableId(Value)>& keep);
  /// `place_of` says where such a variable is now.
  Value rebuild(Writer& w, const std::function<Value(VariableId)>& place_of) const;

 private:
  std::vector<std::pair<Instruction, VariableId>> steps_;
};

}  // namespace verilane::program
