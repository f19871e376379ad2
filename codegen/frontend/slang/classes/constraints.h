// Constraints as a flat list of items, and the code that tests one or describes it to the solver.
#pragma once
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"
#include "codegen/ir/solver/problem.h"

namespace verilane::lowering {

using Properties = std::vector<const ast::ClassPropertySymbol*>;

/// A constraint that holds no others, with the way to it.
struct Item {
  /// A guard, or else a loop.
  struct Step {
    const ast::Expression* guard = nullptr;
    bool is_inverted = false;
    const ast::ForeachConstraint* loop = nullptr;
  };
  std::vector<Step> path;
  const ast::Constraint* leaf = nullptr;
  const ast::ConstraintBlockSymbol* block = nullptr;  ///< Null after `with`.

  /// These two are null unless it is one.
  [[nodiscard]] const ast::Expression* expression() const;
  [[nodiscard]] const ast::DistExpression* distribution() const;
  [[nodiscard]] bool is_soft() const;
};

/// In rising order of priority.
[[nodiscard]] std::vector<Item> items_of(const ast::ClassType& type);
/// Those that are `rand` or `randc`, its bases' first.
[[nodiscard]] Properties random_properties_of(const ast::ClassType& type);
/// The array, if it is a call of a dynamic array's or a queue's size().
[[nodiscard]] const ast::Expression* sized_array(const ast::Expression& expression);
/// The arrays whose sizes an item constrains. Inside a `foreach`, its own array's size is given.
[[nodiscard]] std::vector<const ast::Expression*> resized_by(const Item& item);

/// Whether the second names the first, which is an argument of std::randomize.
[[nodiscard]] bool is_same_variable(const ast::Expression& variable, const ast::Expression& other);

/// The constraints after `with`. slang has found their names, but does not say in which object.
class Clause {
 public:
  Clause(const ast::CallExpression& call, const ast::ClassType* type, const ast::Expression* object);

  /// Whether it is a bare name or call that belongs to the object.
  [[nodiscard]] bool claims(const ast::Expression& expression) const;
  /// Whether it is `this`.
  [[nodiscard]] bool is_keyword_for_object(const ast::Expression& expression) const;
  /// Or the very expression that randomize() is called on.
  [[nodiscard]] bool is_object(const ast::Expression& expression) const;

  std::vector<Item> items;

 private:
  void find_keywords(const slang::syntax::SyntaxNode& node);

  const ast::ClassType* type_;
  const ast::Expression* object_;
  std::span<const std::string_view> names_;
  std::set<slang::SourceLocation> locals_;  ///< Where `local::` and the name after it begin.
  std::set<slang::SourceLocation> selves_;
};

/// What one call draws.
struct Subject {
  const ast::ClassType* type = nullptr;  ///< Null for std::randomize.
  Value handle = Value::None;
  Properties properties;
  bool is_named = false;  ///< The call lists the properties, so their modes do not count.
  /// The arguments of std::randomize, and places that stand for them until it has succeeded.
  std::vector<std::pair<const ast::Expression*, Value>> variables;
  const Clause* clause = nullptr;
};

/// Emits into a Body, with the names of the source meaning what they do there.
class Constraints {
 public:
  explicit Constraints(Body& body) : body_(body), b_(body.builder()) {}

  /// What a name after `with` stands for, or None if it has its usual meaning. For a call, its handle's
  /// place.
  Value claimed_place(const ast::Expression& expression, const Subject& subject);

  /// Whether constraint_mode() or rand_mode() may switch it off.
  [[nodiscard]] bool is_switched(const ast::Symbol* member) const;
  /// The place of one bit, which is 1 while it is off.
  Value mode_place(const ast::Symbol& member, Value handle);
  Value is_on(const ast::Symbol* member, Value handle);
  /// The values that a `randc` property has had in this cycle, as the keys of a Map. An array has a Map of
  /// those, by its elements' positions.
  Value cycle_place(const ast::ClassPropertySymbol& property, Value handle);
  void for_each_cycle(const ast::ClassPropertySymbol& property, Value handle,
                      const std::function<void(Value leaf, const ast::Type&, Value used)>& visit);
  void record_cycle(const ast::ClassPropertySymbol& property, Value handle);

  /// Visits the integral values in a random variable, and then each array whose size could change.
  void for_each_leaf(Value place, const ast::Type& type,
                     const std::function<void(Value, const ast::Type&)>& leaf,
                     const std::function<void(Value, const ast::Type&)>& array = {});
  Value is_named_value(Value value, const ast::Type& enumeration);
  /// The two ends of a value or a range, as this type has them.
  std::pair<Value, Value> ends_of(const ast::Expression& item, const ast::Type& type);
  Value weight_of(const ast::DistExpression::DistItem& item);
  void bind_index(const ast::ForeachConstraint& loop, Value index);

  /// Gives `demand` each bit that must be 1. A soft constraint counts too. The `given` loop's index is bound.
  void test(const Item& item, Value handle, const std::function<void(Value)>& demand,
            const ast::ForeachConstraint* given = nullptr);
  /// These leave notes for `express_as_terms`.
  void describe(const Item& item, Value handle);
  void declare(Value place, const ast::Type& type);

 private:
  using Demand = std::function<void(Value)>;

  /// These two give `demand` a bit that is 1, or x if what they read has x or z.
  void follow(std::span<const Item::Step> path, const Demand& demand, const std::function<void()>& act);
  void demand_known(const ast::Expression& expression, const Demand& demand);
  void for_each_index(const ast::ForeachConstraint& loop, size_t dimension, Value array,
                      const ast::Type& type, const std::function<void()>& act);
  void for_each_value(Arguments expressions, const std::function<void(Value, const ast::Type&)>& visit);
  void test_leaf(const Item& item, const Demand& demand);
  void describe_leaf(const Item& item, std::string_view name);
  void hold(solver::Op op, Value subject, std::string_view name, bool is_soft, bool is_signed = false);

  Body& body_;
  Builder& b_;
  const ast::ForeachConstraint* given_ = nullptr;
  bool describes_ = false;
};

// In terms.cpp.
/// Stands for a node. The operands are in the node's order, less any guard; a place is one operand.
void note(Builder& b, solver::Op op, std::vector<Value> operands = {}, bool is_size = false);
/// Makes the code from `start` on, with its notes, into code that adds nodes to the List `problem_of(heap)`.
/// Whatever it loads from the `random` variables becomes a term.
void express_as_terms(Heap& heap, Builder& b, size_t start, const std::set<VariableId>& random);
[[nodiscard]] VariableId problem_of(Heap& heap);

// In randomize.cpp.
/// From the stream of the object that is being drawn, or else of the process.
Value random_bits(Heap& heap, Builder& b, uint32_t width);

}  // namespace verilane::lowering
