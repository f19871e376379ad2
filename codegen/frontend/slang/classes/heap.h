// Objects, in terms that the program already has.
//
// A property is a *column*: a hidden static List with an element for each *slot*. The classes under one root
// share their slots, and are a *family*. A handle is Bits: a slot, and above it the *tag* of the object's
// class. Null is 0. Whatever holds handles is a List, Map or Record, so types show the collector where to
// look. Of the other values of that width, it is told those that the source declares.
#pragma once
#include <deque>

#include "codegen/frontend/slang/design.h"
#include "codegen/ir/program/rewriter.h"

namespace verilane::lowering {

inline constexpr uint32_t kSlotBits = 21;
inline constexpr uint32_t kTagBits = 10;
inline constexpr Type kHandle = Type::bits(kSlotBits + kTagBits);
inline constexpr Type kLong = Type::bits(64);
/// A virtual interface is a position in Findings::interfaces, plus 1.
inline constexpr Type kInterface = Type::bits(16);
/// An event's handle is 0 until it is first used, so null is another that has no tag.
inline constexpr uint32_t kNullEvent = 1;

using Classes = std::vector<const ast::ClassType*>;

[[nodiscard]] const ast::ClassType& class_of(const ast::Type& type);
/// The class of the objects that a handle, or an array of them, refers to. Null for any other type.
[[nodiscard]] const ast::ClassType* class_within(const ast::Type& type);
/// Null for a root.
[[nodiscard]] const ast::ClassType* base_of(const ast::ClassType& type);
/// From its root down to itself.
[[nodiscard]] Classes ancestry_of(const ast::ClassType& type);
/// Null unless it is a member of a class.
[[nodiscard]] const ast::ClassType* owner_of(const ast::Symbol& member);
/// Whether it is the class of this name in the package `std`.
[[nodiscard]] bool is_built_in(const ast::ClassType& type, std::string_view name);
[[nodiscard]] bool holds_handles(const Program& program, Type type);

/// Visits the place of each element of a List or Map, with its index or key.
void for_each_element(Builder& b, Value place, const std::function<void(Value element, Value key)>& visit);
/// Visits each handle that a place holds.
void for_each_handle(Builder& b, Value place, const std::function<void(Value)>& visit);
[[nodiscard]] Value size_of(Builder& b, Value place);
[[nodiscard]] Value element_of(Builder& b, Value place, Value key);
/// Zeros, or an empty string or aggregate.
[[nodiscard]] Value nothing_of(Builder& b, Type type);
void append_to(Builder& b, Value list, Value element);
Value take_last(Builder& b, Value list);
void add_to(Builder& b, Value place, int64_t amount);
void report(Builder& b, ReportKind kind, std::string_view message);

class Heap {
 public:
  /// A class, or something built in that lives as an object does.
  struct Kind {
    std::string name;
    Kind* base = nullptr;
    Kind* root = this;
    uint32_t tag = 0;                 ///< 0 unless some object is of just this kind.
    std::vector<VariableId> columns;  ///< Without those of its base.
    RoutineId allocate = RoutineId::None;
    RoutineId copy = RoutineId::None;
    VariableId states =
        VariableId::None;                ///< Of a root: each slot's tag, or 0, and when it was last reached.
    VariableId free = VariableId::None;  ///< Of a root: a List of slots.
  };
  /// Gets the parameters' values, and gives the result or None.
  using Script = std::function<Value(Builder&, const std::vector<Value>&)>;

  Heap(Design& design, const Findings& known);

  [[nodiscard]] Design& design() const { return design_; }
  [[nodiscard]] const Findings& known() const { return known_; }
  [[nodiscard]] Findings& found() { return found_; }
  [[nodiscard]] std::deque<Kind>& kinds() { return kinds_; }
  /// Whether its values are handles that the collector must see.
  [[nodiscard]] bool is_handle(const ast::Type& type) const {
    return type.isClass() || (type.isEvent() && known_.assigns_events);
  }

  /// Notes the type that the source gives to a variable, or to a column's elements.
  void declare(VariableId variable, const ast::Type& type);
  [[nodiscard]] bool may_hold_handles(VariableId variable) const;
  /// Of a value or a place.
  [[nodiscard]] bool may_hold_handles(const Routine& routine, Value value) const;

  Kind& kind_of(const ast::ClassType& type);
  Kind& kind_named(const std::string& name);
  /// The classes of the objects that a handle of this type can refer to.
  [[nodiscard]] Classes classes_under(const ast::Type& type) const;

  VariableId column(Kind& kind, const std::string& name, Type element, bool is_four_state = false);
  VariableId column_of(const ast::ValueSymbol& property);
  /// How often each object's property has had that change.
  VariableId changes_of(const Awaited& awaited);
  [[nodiscard]] static Value slot_of(Builder& b, Value handle);
  [[nodiscard]] static Value at(Builder& b, VariableId column, Value handle);
  [[nodiscard]] bool is_column(VariableId variable) const { return is_column_.contains(variable); }
  /// Adds the properties that a routine loads, itself or in what it calls.
  void add_members_read(RoutineId routine, std::set<Extent>& reads) const;
  void add_static_member(VariableId variable) { static_members_.insert(variable); }
  /// The variables of the properties so far that some randomize() may change.
  [[nodiscard]] std::set<VariableId>& random_members() { return random_members_; }
  /// Those of them that are arrays of handles, of which only the sizes are random.
  [[nodiscard]] std::set<VariableId>& random_object_arrays() { return random_object_arrays_; }

  /// Its columns have their types' defaults.
  Value allocate(Builder& b, Kind& kind);
  Value copy(Builder& b, Kind& kind, Value handle);
  /// Whether the tag is one of these.
  [[nodiscard]] static Value has_tag(Builder& b, Value handle, std::vector<uint32_t> tags);
  [[nodiscard]] Value is_any_of(Builder& b, Value handle, const Classes& classes);
  /// Runs `act` with the index of the group that has the object's class. One of them must.
  void dispatch(Builder& b, Value handle, const std::vector<Classes>& groups,
                const std::function<void(size_t)>& act);
  void dispatch(Builder& b, Value handle, const Classes& classes,
                const std::function<void(const ast::ClassType&)>& act);

  // The hidden variables and routines of the whole design, by name.
  VariableId global(const std::string& name, Type type);
  [[nodiscard]] VariableId find_global(const std::string& name) const;
  /// The script is run only for the first call.
  Value call(Builder& b, const std::string& name, const std::vector<Value>& arguments, Type result,
             const Script& script);
  [[nodiscard]] RoutineId find_routine(const std::string& name) const;
  /// For routines that are made elsewhere. It is None at first.
  RoutineId& routine_for(const void* key, int purpose) {
    return keyed_routines_.try_emplace({key, purpose}, RoutineId::None).first->second;
  }
  /// Gives its code to a routine that has had none. Parameters that are given as places are References.
  void fill(RoutineId id, const std::vector<Instruction>& parameters, const Script& script);

 private:
  RoutineId reserve();
  [[nodiscard]] bool has_handles(const ast::Type& type) const;

  Design& design_;
  const Findings known_;
  Findings found_ = known_;
  Classes classes_;  ///< In the order of their tags.
  std::deque<Kind> kinds_;
  uint32_t tags_ = 0;
  std::map<const ast::ClassType*, Kind*> kinds_by_class_;
  std::map<std::string, Kind*> kinds_by_name_;
  std::map<std::pair<const Kind*, std::string>, VariableId> columns_;
  std::set<VariableId> is_column_;
  std::set<VariableId> lookalikes_;  ///< Those with parts as wide as a handle, and no handle.
  std::set<VariableId> static_members_;
  std::set<VariableId> random_members_;
  std::set<VariableId> random_object_arrays_;
  std::map<std::string, VariableId> globals_;
  std::map<std::string, RoutineId> routines_;
  std::map<std::pair<const void*, int>, RoutineId> keyed_routines_;
};

// The last steps of lowering, in their order.
/// In null_checks.cpp.
void drop_repeated_null_checks(Heap& heap);
/// In built_ins.cpp: tells mailboxes, semaphores and `process` objects of each process's end.
void follow_processes(Heap& heap);
/// In roots.cpp: puts the handles of running calls where the collector finds them.
void expose_roots(Heap& heap);
/// In roots.cpp: the code that visits those.
void for_each_exposed_root(Heap& heap, Builder& b, const std::function<void(Value)>& visit);
/// In collector.cpp: gives the routines that allocate their code.
void add_collector(Heap& heap);

}  // namespace verilane::lowering
