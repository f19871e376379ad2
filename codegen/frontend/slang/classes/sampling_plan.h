// How a sampler will draw. It proposes values, tests every constraint, and tries again; so the plan decides
// only its speed and its distribution. When it has tried long enough it gives up, and the solver decides.
//
// The unknowns fall into *stages*, in the solver's order, and those of a stage into *groups* that share no
// constraint. Each group is proposed uniformly from a set that holds all its solutions, or by its `dist`.
#pragma once
#include "codegen/frontend/slang/classes/constraints.h"

namespace verilane::lowering {

struct SamplingPlan {
  using Indices = std::set<size_t>;
  static constexpr size_t kNone = SIZE_MAX;

  /// The subject, or an object that a `rand` handle leads to.
  struct Owner {
    const ast::ClassType* type = nullptr;  ///< Null if the plan takes the handle to be null.
    size_t parent = kNone;
    const ast::ClassPropertySymbol* handle = nullptr;
  };

  struct Rule {
    Item item;
    size_t owner = 0;
    Indices mentions;
    Indices guard_mentions;
    /// Its only loop, if that is over the elements of an unknown.
    const ast::ForeachConstraint* loop = nullptr;
    size_t looped = kNone;
    bool is_elementwise = false;  ///< It uses that array only at the loop's index.
    bool uses_index = false;      ///< In any other way.
  };

  /// What a rule says of one unknown, where its guards hold.
  struct Fact {
    enum class Kind : uint8_t {
      AtLeast,  ///< `operand`, plus `shift`
      Below,    ///< likewise
      Among,    ///< `operand` is the `inside`
      Drawn,    ///< `operand` is the `dist`
      Step,     ///< its remainder by `second`, or else by 2 to the `width`, is `operand`
      Slice,    ///< its bits under the mask `second`, or else `width` from `shift` up, are `operand`
      Equal,    ///< `operand`, less the `terms`
    };
    Kind kind = Kind::Equal;
    size_t rule = 0;
    const ast::Expression* operand = nullptr;
    const ast::Expression* second = nullptr;
    uint32_t shift = 0;
    uint32_t width = 0;
    bool is_signed = false;  ///< It takes the unknown as signed.
    /// The others of a sum that it is in, each with whether it is taken away there.
    std::vector<std::pair<const ast::Expression*, bool>> terms;
    bool is_negated = false;  ///< It is itself taken away.
    Indices needs;
  };

  struct Unknown {
    /// A Whole is any other array or structure, which is proposed with no regard to its constraints.
    enum class Role : uint8_t { Scalar, Size, Elements, Whole };
    Role role = Role::Scalar;
    size_t owner = 0;
    const ast::ClassPropertySymbol* property = nullptr;
    size_t variable = kNone;  ///< Or else its index in Subject::variables.
    const ast::Type* whole = nullptr;
    const ast::Type* type = nullptr;  ///< Of one value.
    size_t size = kNone;              ///< The Size of these Elements.
    std::vector<size_t> resizers;     ///< The rules that make a Size random.
    bool is_switched = false;
    bool is_cyclic = false;

    size_t stage = kNone;
    bool is_signed = false;  ///< The order in which its bounds count.
    std::vector<Fact> facts;
    std::vector<Fact> definitions;  ///< Equal to something of its own group.
    std::vector<size_t> own_rules;  ///< These test each of the Elements as it is drawn.
    bool is_unique = false;         ///< Likewise.
  };

  struct Group {
    std::vector<size_t> unknowns;  ///< In the order of their drawing.
    /// Narrow unknowns whose values are weighted by how much room each leaves for the `dependents`.
    std::vector<size_t> selectors;
    std::vector<size_t> dependents;
    std::vector<size_t> rules;
    bool is_ordered = false;  ///< Its values must stand if the later groups have any solution with them.
  };

  /// Empty if the solver must do it all.
  [[nodiscard]] static std::optional<SamplingPlan> of(Body& body, const Subject& subject);

  /// These take an expression of a rule, and may give kNone.
  [[nodiscard]] size_t owner_at(const ast::Expression& handle, const Rule& rule) const;
  [[nodiscard]] size_t unknown_at(const ast::Expression& expression, const Rule& rule) const;
  /// Those of a selector.
  [[nodiscard]] static std::vector<Bits> values_of(const ast::Type& type);

  const Subject* subject = nullptr;
  std::vector<Owner> owners;
  std::vector<Rule> rules;
  std::vector<Unknown> unknowns;
  std::vector<Group> groups;  ///< The first has only the rules that mention no unknown.
};

/// What a sampler that has given up leaves for the solver.
using Proposals = std::function<void()>;

/// In sampler.cpp. If it succeeds it stores the values, and goes on after the Block `done`.
[[nodiscard]] Proposals sample(Body& body, const SamplingPlan& plan, Value done);

}  // namespace verilane::lowering
