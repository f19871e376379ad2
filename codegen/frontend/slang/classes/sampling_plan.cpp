#include "codegen/frontend/slang/classes/sampling_plan.h"

#include <numeric>

namespace verilane::lowering {
namespace {

using Plan = SamplingPlan;
using Binary = ast::BinaryOperator;
using Fact = Plan::Fact;
using Role = Plan::Unknown::Role;

constexpr size_t kNone = Plan::kNone;
constexpr size_t kMostOwners = 16;
constexpr size_t kMostCases = 32;
/// Chance finds the values of a narrower unknown soon enough.
constexpr uint32_t kNarrowestDependent = 6;
/// A kernel asks the host for wider products.
constexpr uint32_t kWidestWeight = 100;

/// An expression without the conversions that widen it.
struct Bare {
  const ast::Expression* expression;
  bool is_signed;
};

Bare bare(const ast::Expression& expression) {
  const auto* cast = expression.as_if<ast::ConversionExpression>();
  if (cast == nullptr || !cast->type->isIntegral() || !cast->operand().type->isIntegral())
    return {&expression, expression.type->isSigned()};
  const ast::Type& from = *cast->operand().type;
  const ast::Type& to = *cast->type;
  const Bare inner = bare(cast->operand());
  const bool is_wider = to.getBitWidth() > from.getBitWidth();
  if (to.getBitWidth() < from.getBitWidth()) return {&expression, to.isSigned()};
  if (inner.expression == &cast->operand() &&
      (!is_wider || cast->conversionKind == ast::ConversionKind::Propagated))
    return {inner.expression, to.isSigned()};
  return from.isSigned() == to.isSigned() || (is_wider && to.isSigned()) ? inner
                                                                         : Bare{&expression, to.isSigned()};
}

std::optional<Binary> mirrored(Binary op) {
  switch (op) {
    case Binary::Equality: return op;
    case Binary::LessThan: return Binary::GreaterThan;
    case Binary::GreaterThan: return Binary::LessThan;
    case Binary::LessThanEqual: return Binary::GreaterThanEqual;
    case Binary::GreaterThanEqual: return Binary::LessThanEqual;
    default: return std::nullopt;
  }
}

/// Each comes with whether it is taken away.
void add_terms(const ast::Expression& sum, bool is_negated, decltype(Fact::terms)& terms) {
  const auto* binary = sum.as_if<ast::BinaryExpression>();
  if (binary == nullptr || (binary->op != Binary::Add && binary->op != Binary::Subtract))
    return terms.push_back({&sum, is_negated});
  add_terms(binary->left(), is_negated, terms);
  add_terms(binary->right(), is_negated != (binary->op == Binary::Subtract), terms);
}

bool has_dynamic_part(const ast::Type& type) {
  if (type.isUnpackedArray()) return !type.hasFixedRange() || has_dynamic_part(*type.getArrayElementType());
  return type.isUnpackedStruct() && std::ranges::any_of(fields_of(type), [](const ast::FieldSymbol* field) {
           return has_dynamic_part(field->getType());
         });
}

}  // namespace

class Planner {
 public:
  Planner(Body& body, const Subject& subject) : body_(body), constraints_(body), plan_{&subject} {}

  std::optional<Plan> run() {
    const Subject& subject = *plan_.subject;
    plan_.owners.push_back({subject.type});
    for (size_t i = 0; i < subject.variables.size(); ++i)
      add_unknown({.variable = i, .whole = subject.variables[i].first->type});
    if (subject.type != nullptr) add_object(0, subject.properties, !subject.is_named);
    if (subject.clause != nullptr)
      for (const Item& item : subject.clause->items) plan_.rules.push_back({item});
    if (!is_feasible_) return std::nullopt;
    add_sizes();
    for (size_t i = 0; i < plan_.rules.size(); ++i) read_rule(i);
    rank_weights();
    find_stages();
    if (!is_feasible_) return std::nullopt;
    find_groups();
    for (Plan::Group& group : plan_.groups) arrange(group);
    if (has_tied_weights()) return std::nullopt;
    return std::move(plan_);
  }

 private:
  Plan::Unknown& at(size_t unknown) { return plan_.unknowns[unknown]; }

  // Unknowns.

  void add_object(size_t owner, const Properties& properties, bool obeys_modes) {
    for (const ast::ClassPropertySymbol* property : properties) {
      const ast::Type& type = property->getType();
      is_feasible_ &= owner == 0 || needs_object(*property);
      is_feasible_ &= property->randMode != ast::RandMode::RandC || !type.isUnpackedArray();
      if (type.isClass()) {
        add_owner(owner, *property);
      } else {
        add_unknown({.owner = owner,
                     .property = property,
                     .whole = &type,
                     .is_switched = obeys_modes && constraints_.is_switched(property),
                     .is_cyclic = property->randMode == ast::RandMode::RandC});
      }
    }
    for (const Item& item : items_of(*plan_.owners[owner].type)) plan_.rules.push_back({item, owner});
  }

  void add_owner(size_t parent, const ast::ClassPropertySymbol& handle) {
    Classes classes = body_.heap().classes_under(handle.getType());
    for (size_t outer = parent; outer != kNone; outer = plan_.owners[outer].parent)
      if (std::ranges::count(classes, plan_.owners[outer].type) != 0) classes.clear();
    is_feasible_ &= classes.size() <= 1 && plan_.owners.size() < kMostOwners;
    if (!is_feasible_) return;
    plan_.owners.push_back({classes.empty() ? nullptr : classes[0], parent, &handle});
    if (!classes.empty()) add_object(plan_.owners.size() - 1, random_properties_of(*classes[0]), true);
  }

  void add_unknown(Plan::Unknown unknown) {
    const ast::Type& whole = *unknown.whole;
    const bool is_list =
        whole.isUnpackedArray() && !whole.isAssociativeArray() && whole.getArrayElementType()->isIntegral();
    unknown.role = whole.isIntegral() ? Role::Scalar : is_list ? Role::Elements : Role::Whole;
    unknown.type = is_list ? whole.getArrayElementType() : &whole;
    const auto* queue = whole.getCanonicalType().as_if<ast::QueueType>();
    is_feasible_ &= class_within(whole) == nullptr && !has_dynamic_part(*unknown.type) &&
                    (queue == nullptr || queue->maxBound == 0);
    plan_.unknowns.push_back(std::move(unknown));
  }

  void add_sizes() {
    for (size_t rule = 0; rule < plan_.rules.size(); ++rule)
      for (const ast::Expression* array : resized_by(plan_.rules[rule].item)) {
        const size_t elements = plan_.unknown_at(*array, plan_.rules[rule]);
        if (elements == kNone) continue;
        if (at(elements).size == kNone) {
          Plan::Unknown size = at(elements);
          size.role = Role::Size;
          size.type = &body_.design_.compilation().getUnsignedIntType();
          at(elements).size = plan_.unknowns.size();
          plan_.unknowns.push_back(std::move(size));
        }
        at(at(elements).size).resizers.push_back(rule);
      }
  }

  // Rules.

  /// The unknown that it is, where one of the rule's Elements counts as the array.
  [[nodiscard]] size_t value_at(const ast::Expression& expression, const Plan::Rule& rule) const {
    const auto* element = expression.as_if<ast::ElementSelectExpression>();
    if (element != nullptr && rule.loop != nullptr &&
        plan_.unknown_at(element->value(), rule) == rule.looped) {
      const auto* index = element->selector().as_if<ast::NamedValueExpression>();
      return index != nullptr && &index->symbol == rule.loop->loopDims[0].loopVar ? rule.looped : kNone;
    }
    const size_t unknown = plan_.unknown_at(expression, rule);
    return unknown != kNone && plan_.unknowns[unknown].role <= Role::Size ? unknown : kNone;
  }

  void scan(const ast::Expression& expression, Plan::Rule& rule, Plan::Indices& found) {
    size_t unknown = value_at(expression, rule);
    if (unknown == kNone) {
      unknown = plan_.unknown_at(expression, rule);
      rule.is_elementwise &= unknown != rule.looped;
    }
    if (unknown != kNone) return void(found.insert(unknown));
    rule.uses_index |= expression.kind == ExpressionKind::NamedValue &&
                       expression.getSymbolReference()->kind == SymbolKind::Iterator;
    for_each_operand(expression, [&](const ast::Expression& operand) { scan(operand, rule, found); });
  }

  void read_rule(size_t index) {
    Plan::Rule& rule = plan_.rules[index];
    const auto loops = std::ranges::count(rule.item.path, nullptr, &Item::Step::guard);
    for (const Item::Step& step : rule.item.path) {
      const size_t array = step.loop == nullptr ? kNone : plan_.unknown_at(step.loop->arrayRef, rule);
      if (array == kNone || loops != 1 || at(array).role != Role::Elements ||
          step.loop->loopDims.size() != 1 || step.loop->loopDims[0].loopVar == nullptr)
        continue;
      rule.loop = step.loop;
      rule.looped = array;
      rule.is_elementwise = true;
      rule.mentions.insert(array);
    }
    for (const Item::Step& step : rule.item.path) {
      if (step.guard != nullptr) scan(*step.guard, rule, rule.guard_mentions);
      if (step.loop != nullptr && step.loop != rule.loop) scan(step.loop->arrayRef, rule, rule.mentions);
    }
    rule.mentions.insert(rule.guard_mentions.begin(), rule.guard_mentions.end());
    if (const auto* set = rule.item.leaf->as_if<ast::UniquenessConstraint>()) {
      for (const ast::Expression* member : set->items) scan(*member, rule, rule.mentions);
    } else if (rule.item.expression() != nullptr) {
      scan(*rule.item.expression(), rule, rule.mentions);
      if (loops == 0 || rule.loop != nullptr) find_facts(*rule.item.expression(), index);
      is_feasible_ &= rule.item.distribution() == nullptr || weighted_.contains(index);
    } else {
      is_feasible_ &= rule.item.leaf->kind == ast::ConstraintKind::SolveBefore && rule.item.path.empty() &&
                      !constraints_.is_switched(rule.item.block);
    }
  }

  /// The first `dist` of an unknown that applies gives the weights: hard before soft, and later before
  /// earlier.
  void rank_weights() {
    for (Plan::Unknown& unknown : plan_.unknowns) {
      const auto drawn = std::ranges::stable_partition(
          unknown.facts, [](const Fact& fact) { return fact.kind != Fact::Kind::Drawn; });
      std::ranges::reverse(drawn);
      std::ranges::stable_partition(drawn,
                                    [&](const Fact& fact) { return !plan_.rules[fact.rule].item.is_soft(); });
    }
  }

  /// Returns the unknown, or kNone.
  size_t add_fact(const ast::Expression& subject, Fact fact, Arguments inputs) {
    Plan::Rule rule = plan_.rules[fact.rule];
    const auto [expression, is_signed] = bare(subject);
    const size_t unknown = value_at(*expression, rule);
    if (unknown == kNone || !subject.type->isIntegral() || (rule.loop != nullptr && unknown != rule.looped))
      return kNone;
    fact.is_signed = is_signed && at(unknown).role != Role::Size;
    fact.needs = rule.guard_mentions;
    for (const ast::Expression* input : inputs)
      if (input != nullptr) scan(*input, rule, fact.needs);
    at(unknown).facts.push_back(std::move(fact));
    return unknown;
  }

  void find_facts(const ast::Expression& expression, size_t rule) {
    if (const auto* set = expression.as_if<ast::InsideExpression>()) {
      const auto is_plain = [&](const ast::Expression* item) {
        if (item->type->isUnpackedArray())
          return set->rangeList().size() == 1 && !item->type->isAssociativeArray() &&
                 item->type->getArrayElementType()->isIntegral();
        return !body_.traits_of(*item).is_constant || item->kind == ExpressionKind::ValueRange ||
               !body_.evaluate(*item).hasUnknown();
      };
      if (std::ranges::all_of(set->rangeList(), is_plain))
        add_fact(set->left(), {Fact::Kind::Among, rule, set}, set->rangeList());
    } else if (const auto* distribution = expression.as_if<ast::DistExpression>()) {
      std::vector<const ast::Expression*> inputs;
      for (const auto& item : distribution->items())
        inputs.insert(inputs.end(), {&item.value, item.weight ? item.weight->expr : nullptr});
      const size_t unknown = add_fact(distribution->left(), {Fact::Kind::Drawn, rule, distribution}, inputs);
      if (unknown != kNone && !at(unknown).facts.back().needs.contains(unknown) &&
          distribution->left().type->getBitWidth() <= 64)
        weighted_[rule] = unknown;
    } else if (const auto* binary = expression.as_if<ast::BinaryExpression>()) {
      if (binary->op == Binary::LogicalAnd) {
        find_facts(binary->left(), rule);
        find_facts(binary->right(), rule);
      } else if (mirrored(binary->op) && binary->left().type->isIntegral()) {
        find_relation(binary->left(), binary->op, binary->right(), rule);
        find_relation(binary->right(), *mirrored(binary->op), binary->left(), rule);
      }
    }
  }

  void find_relation(const ast::Expression& left, Binary op, const ast::Expression& right, size_t rule) {
    const auto add = [&](const ast::Expression& subject, Fact fact) {
      fact.rule = rule;
      fact.operand = &right;
      add_fact(subject, fact, std::array{&right, fact.second});
    };
    if (op != Binary::LessThan && op != Binary::LessThanEqual)
      add(left, {.kind = Fact::Kind::AtLeast, .shift = op == Binary::GreaterThan ? 1U : 0U});
    if (op != Binary::GreaterThan && op != Binary::GreaterThanEqual)
      add(left, {.kind = Fact::Kind::Below, .shift = op == Binary::LessThan ? 0U : 1U});
    if (op != Binary::Equality) return;
    find_summands(left, right, rule);
    const ast::Expression& inner = *bare(left).expression;
    if (const auto* binary = inner.as_if<ast::BinaryExpression>()) {
      const slang::ConstantValue known =
          body_.traits_of(binary->right()).is_constant ? body_.evaluate(binary->right()) : nullptr;
      const bool is_number = known.isInteger() && !known.hasUnknown() && known.integer().getActiveBits() < 63;
      const uint64_t number = is_number ? known.integer().getRawPtr()[0] : 0;
      if (binary->op == Binary::Mod && std::has_single_bit(number)) {
        const uint32_t width = std::countr_zero(number);
        if (width > 0 && (!binary->type->isSigned() || is_zero(right)))
          add(binary->left(), {.kind = Fact::Kind::Step, .width = width});
      } else if (binary->op == Binary::Mod && !binary->type->isSigned()) {
        add(binary->left(), {.kind = Fact::Kind::Step, .second = &binary->right()});
      } else if (binary->op == Binary::BinaryAnd) {
        add(binary->left(), {.kind = Fact::Kind::Slice, .second = &binary->right()});
        if (number != 0 && std::has_single_bit(number + 1))
          add(binary->left(),
              {.kind = Fact::Kind::Step, .width = static_cast<uint32_t>(std::bit_width(number))});
      }
    } else if (const auto [whole, first] = slice_of(inner); whole != nullptr) {
      add(*whole, {.kind = Fact::Kind::Slice, .shift = first, .width = inner.type->getBitWidth()});
      if (first == 0) add(*whole, {.kind = Fact::Kind::Step, .width = inner.type->getBitWidth()});
    }
  }

  void find_summands(const ast::Expression& sum, const ast::Expression& total, size_t rule) {
    decltype(Fact::terms) terms;
    add_terms(sum, false, terms);
    for (size_t i = 0; i < terms.size(); ++i) {
      Fact fact = {.rule = rule, .operand = &total, .terms = terms, .is_negated = terms[i].second};
      fact.terms.erase(fact.terms.begin() + static_cast<ptrdiff_t>(i));
      std::vector inputs = {&total};
      for (const auto& [term, is_negated] : fact.terms) inputs.push_back(term);
      add_fact(*terms[i].first, std::move(fact), inputs);
    }
  }

  bool is_zero(const ast::Expression& expression) {
    return body_.traits_of(expression).is_constant && body_.evaluate(expression).isFalse();
  }

  /// The vector and the first bit, if it is a constant part of one.
  std::pair<const ast::Expression*, uint32_t> slice_of(const ast::Expression& expression) {
    if (const auto* access = expression.as_if<ast::MemberAccessExpression>();
        access != nullptr && access->value().type->isIntegral())
      return {&access->value(),
              body_.design_.offset_of(*access->value().type, access->member.as<ast::FieldSymbol>())};
    const auto* range = expression.as_if<ast::RangeSelectExpression>();
    const auto* element = expression.as_if<ast::ElementSelectExpression>();
    if (range != nullptr ? range->getSelectionKind() != ast::RangeSelectionKind::Simple : element == nullptr)
      return {};
    const ast::Expression& whole = range != nullptr ? range->value() : element->value();
    const ast::Expression& lowest = range != nullptr ? range->right() : element->selector();
    if (!whole.type->isIntegral() || whole.type->getFixedRange().width() != whole.type->getBitWidth() ||
        !body_.traits_of(lowest).is_constant)
      return {};
    const int64_t index = body_.integer_of(lowest);
    const slang::ConstantRange all = whole.type->getFixedRange();
    const int64_t first = all.isDescending() ? index - all.lower() : all.upper() - index;
    if (first < 0 || first + expression.type->getBitWidth() > all.width()) return {};
    return {&whole, first};
  }

  // Stages and groups.

  std::vector<size_t> find_heights() {
    std::vector<size_t> heights(plan_.unknowns.size());
    for (size_t pass = 0; pass < heights.size(); ++pass)
      for (const Plan::Rule& rule : plan_.rules) {
        const auto* order = rule.item.leaf->as_if<ast::SolveBeforeConstraint>();
        if (order == nullptr) continue;
        for (const ast::Expression* earlier : order->solve)
          for (const ast::Expression* later : order->after) {
            const size_t first = plan_.unknown_at(*earlier, rule);
            const size_t second = plan_.unknown_at(*later, rule);
            is_feasible_ &= first != kNone && second != kNone && at(first).role <= Role::Size;
            if (is_feasible_) heights[first] = std::max(heights[first], heights[second] + 1);
          }
      }
    return heights;
  }

  /// As a checksum does: it equals something of elements that come last, and has no bearing on their number.
  bool follows_elements(size_t index) {
    const auto has_any = [&](const Plan::Indices& unknowns, const auto& test) {
      return std::ranges::any_of(unknowns, [&](size_t each) { return test(at(each)); });
    };
    const auto is_late = [](const Plan::Unknown& unknown) { return unknown.size != kNone; };
    const auto is_size = [](const Plan::Unknown& unknown) { return unknown.role == Role::Size; };
    return at(index).role == Role::Scalar &&
           std::ranges::any_of(at(index).facts,
                               [&](const Fact& fact) {
                                 return fact.kind == Fact::Kind::Equal && has_any(fact.needs, is_late);
                               }) &&
           std::ranges::none_of(plan_.rules, [&](const Plan::Rule& rule) {
             return rule.mentions.contains(index) && !has_any(rule.mentions, is_late) &&
                    has_any(rule.mentions, is_size);
           });
  }

  bool is_weighted(size_t index) {
    return std::ranges::count(at(index).facts, Fact::Kind::Drawn, &Fact::kind) != 0;
  }

  void find_stages() {
    const std::vector<size_t> heights = find_heights();
    Plan::Indices all;
    for (size_t i = 0; i < heights.size(); ++i) all.insert(i);
    size_t stages = 0;
    const auto add_stage = [&](const Plan::Indices& unknowns, const auto& is_chosen) {
      for (const size_t unknown : unknowns)
        if (at(unknown).stage == kNone && is_chosen(unknown)) at(unknown).stage = stages;
      ++stages;
    };
    const auto has_size = [&](size_t unknown) { return at(unknown).size == kNone; };
    Plan::Indices met;
    const std::function<void(size_t)> add_weighted = [&](size_t unknown) {
      if (!has_size(unknown) || !is_weighted(unknown) || !met.insert(unknown).second) return;
      for (const Fact& fact : at(unknown).facts) {
        if (fact.kind != Fact::Kind::Drawn) continue;
        std::ranges::for_each(fact.needs, add_weighted);
        add_stage(plan_.rules[fact.rule].guard_mentions, has_size);
      }
      add_stage({unknown}, has_size);
    };
    std::vector<std::pair<size_t, size_t>> weighted(weighted_.begin(), weighted_.end());
    std::ranges::stable_sort(weighted, {}, [&](const auto& each) {
      const Plan::Rule& rule = plan_.rules[each.first];
      return std::pair(rule.item.is_soft(), !rule.guard_mentions.empty());
    });
    for (const size_t unknown : all) add_stage({unknown}, [&](size_t each) { return at(each).is_cyclic; });
    for (size_t height = heights.empty() ? 1 : std::ranges::max(heights) + 1; height-- > 0;) {
      for (const auto& [rule, unknown] : weighted)
        if (heights[unknown] == height) add_weighted(unknown);
      unordered_stage_ = stages;
      add_stage(all, [&](size_t unknown) {
        return heights[unknown] == height && has_size(unknown) && (height > 0 || !follows_elements(unknown));
      });
    }
    add_stage(all, [](size_t) { return true; });
    for (const Plan::Unknown& unknown : plan_.unknowns)
      for (const Fact& fact : unknown.facts)
        is_feasible_ &=
            fact.kind != Fact::Kind::Drawn || (!unknown.is_cyclic && is_known(fact.needs, unknown));
  }

  bool is_known(const Plan::Indices& needs, const Plan::Unknown& user,
                const std::vector<size_t>& selectors = {}) {
    return std::ranges::all_of(needs, [&](size_t each) {
      return at(each).stage < user.stage || std::ranges::count(selectors, each) != 0;
    });
  }

  [[nodiscard]] std::vector<size_t> latest_of(const Plan::Rule& rule) const {
    std::vector<size_t> latest;
    for (const size_t unknown : rule.mentions) {
      if (!latest.empty() && plan_.unknowns[unknown].stage > plan_.unknowns[latest[0]].stage) latest.clear();
      if (latest.empty() || plan_.unknowns[unknown].stage == plan_.unknowns[latest[0]].stage)
        latest.push_back(unknown);
    }
    return latest;
  }

  void find_groups() {
    std::vector<size_t> leaders(plan_.unknowns.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    for (const Plan::Rule& rule : plan_.rules)
      for (const std::vector<size_t> latest = latest_of(rule); const size_t unknown : latest)
        std::ranges::replace(leaders, size_t{leaders[unknown]}, size_t{leaders[latest[0]]});
    std::map<std::pair<size_t, size_t>, Plan::Group> groups;
    const auto group_of = [&](size_t unknown) -> Plan::Group& {
      return groups[{at(unknown).stage, leaders[unknown]}];
    };
    for (size_t unknown = 0; unknown < leaders.size(); ++unknown) {
      group_of(unknown).unknowns.push_back(unknown);
      group_of(unknown).is_ordered |= at(unknown).stage < unordered_stage_ || at(unknown).role == Role::Size;
    }
    plan_.groups.emplace_back();
    for (size_t rule = 0; rule < plan_.rules.size(); ++rule) {
      const std::vector<size_t> latest = latest_of(plan_.rules[rule]);
      if (plan_.rules[rule].item.leaf->kind != ast::ConstraintKind::SolveBefore)
        (latest.empty() ? plan_.groups[0] : group_of(latest[0])).rules.push_back(rule);
    }
    for (auto& [key, group] : groups) plan_.groups.push_back(std::move(group));
  }

  void arrange(Plan::Group& group) {
    const std::vector<size_t> defined = find_definitions(group);
    find_selectors(group);
    std::erase_if(group.unknowns, [&](size_t each) {
      return std::ranges::count(defined, each) + std::ranges::count(group.selectors, each) != 0;
    });
    group.unknowns.insert(group.unknowns.end(), defined.begin(), defined.end());
    for (const size_t index : group.unknowns) {
      Plan::Unknown& unknown = at(index);
      const bool is_dependent = std::ranges::count(group.dependents, index) != 0;
      keep_useful_facts(unknown, is_dependent ? group.selectors : std::vector<size_t>());
      if (unknown.role == Role::Elements && !unknown.is_switched && unknown.definitions.empty())
        find_own_rules(group, index);
    }
  }

  /// Whether it reads, of the array that its rule loops over, only elements that the loop has passed.
  bool looks_back(const ast::Expression& expression, const Plan::Rule& rule) {
    const auto is_looped = [&](const ast::Expression& each) {
      return plan_.unknown_at(each, rule) == rule.looped;
    };
    if (const ast::Expression* array = sized_array(expression); array != nullptr && is_looped(*array))
      return true;
    if (const auto* element = expression.as_if<ast::ElementSelectExpression>();
        element != nullptr && is_looped(element->value())) {
      const auto* step = element->selector().as_if<ast::BinaryExpression>();
      return step != nullptr &&
             step->op == (is_ascending(*at(rule.looped).whole) ? Binary::Subtract : Binary::Add) &&
             bare(step->left()).expression->kind == ExpressionKind::NamedValue &&
             bare(step->left()).expression->getSymbolReference() == rule.loop->loopDims[0].loopVar &&
             body_.traits_of(step->right()).is_constant && body_.integer_of(step->right()) > 0;
    }
    bool all = !is_looped(expression);
    for_each_operand(expression, [&](const ast::Expression& operand) { all &= looks_back(operand, rule); });
    return all;
  }

  bool looks_back(const Fact& fact) {
    const Plan::Rule& rule = plan_.rules[fact.rule];
    return rule.loop != nullptr && looks_back(*fact.operand, rule) &&
           std::ranges::all_of(fact.terms, [&](const auto& term) { return looks_back(*term.first, rule); });
  }

  /// Those with fewer bounds of their own are defined first, since they are the harder to hit.
  std::vector<size_t> find_definitions(const Plan::Group& group) {
    std::vector<size_t> order = group.unknowns;
    std::ranges::stable_sort(order, {}, [&](size_t each) {
      return std::ranges::count_if(at(each).facts,
                                   [&](const Fact& fact) { return is_known(fact.needs, at(each)); });
    });
    std::vector<size_t> defined;
    for (const size_t index : order) {
      Plan::Unknown& unknown = at(index);
      for (const Fact& fact : unknown.facts) {
        const bool is_circular = std::ranges::any_of(fact.needs, [&](size_t each) {
          return each == index ? !looks_back(fact) : std::ranges::count(defined, each) != 0;
        });
        const bool is_later =
            std::ranges::any_of(fact.needs, [&](size_t each) { return at(each).stage > unknown.stage; });
        if (fact.kind == Fact::Kind::Equal && !is_circular && !is_later &&
            (!is_known(fact.needs, unknown) || !fact.terms.empty()) &&
            is_known(plan_.rules[fact.rule].guard_mentions, unknown))
          unknown.definitions.push_back(fact);
      }
      if (!unknown.definitions.empty()) defined.insert(defined.begin(), index);
    }
    return defined;
  }

  void find_selectors(Plan::Group& group) {
    const auto is_free = [&](size_t each) {
      return at(each).role == Role::Scalar && !at(each).is_switched && at(each).definitions.empty();
    };
    uint32_t weight_bits = 0;
    for (const size_t index : group.unknowns) {
      const Plan::Unknown& unknown = at(index);
      const uint32_t width = unknown.role == Role::Size ? 32 : unknown.type->getBitWidth();
      const bool is_drawn = is_free(index) || (unknown.role == Role::Size && !unknown.is_switched &&
                                               unknown.definitions.empty());
      if (!is_drawn || unknown.type->isEnum() || width < kNarrowestDependent || width > 64 ||
          weight_bits + width + 4 > kWidestWeight)
        continue;
      for (const Fact& fact : unknown.facts) {
        std::vector<size_t> selectors = group.selectors;
        for (const size_t needed : fact.needs)
          if (at(needed).stage >= unknown.stage) position_among(selectors, needed);
        size_t cases = 1;
        for (const size_t each : selectors)
          cases = std::min(cases * (is_free(each) && at(each).stage == unknown.stage
                                        ? Plan::values_of(*at(each).type).size()
                                        : 0),
                           kMostCases + 1);
        if (cases == 0 || cases > kMostCases || is_known(fact.needs, unknown)) continue;
        group.selectors = selectors;
        position_among(group.dependents, index);
      }
      if (std::ranges::count(group.dependents, index) != 0) weight_bits += width + 4;
    }
  }

  void keep_useful_facts(Plan::Unknown& unknown, const std::vector<size_t>& selectors) {
    if (unknown.role == Role::Whole) return;
    const uint32_t width = unknown.type->getBitWidth();
    std::vector<Fact>& facts = unknown.facts;
    std::erase_if(facts, [&](const Fact& fact) { return !is_known(fact.needs, unknown, selectors); });
    const auto is_bound = [](const Fact& fact) { return fact.kind <= Fact::Kind::Among; };
    const auto first = std::ranges::find_if(facts, is_bound);
    unknown.is_signed = first != facts.end() ? first->is_signed : unknown.type->isSigned();
    const bool has_range =
        width <= 64 && (first != facts.end() || unknown.type->isEnum() || unknown.role == Role::Size ||
                        std::ranges::any_of(facts,
                                            [](const Fact& fact) {
                                              return fact.kind == Fact::Kind::Step && fact.second != nullptr;
                                            }) ||
                        std::ranges::count(facts, Fact::Kind::Slice, &Fact::kind) == 0);
    std::erase_if(facts, [&](const Fact& fact) {
      if (!fact.terms.empty()) return true;
      if (is_bound(fact)) return !has_range || fact.is_signed != unknown.is_signed;
      if (fact.kind == Fact::Kind::Step)
        return !has_range || (fact.second != nullptr ? unknown.is_signed || width > 62 : fact.width >= width);
      return fact.kind != Fact::Kind::Drawn && has_range;
    });
  }

  void find_own_rules(Plan::Group& group, size_t index) {
    Plan::Unknown& unknown = at(index);
    bool are_alike = true;
    std::erase_if(group.rules, [&](size_t each) {
      const Plan::Rule& rule = plan_.rules[each];
      if (rule.looped != index || !rule.is_elementwise || latest_of(rule).size() != 1) return false;
      unknown.own_rules.push_back(each);
      are_alike &= !rule.uses_index;
      return true;
    });
    are_alike &= std::ranges::none_of(unknown.facts,
                                      [&](const Fact& fact) { return plan_.rules[fact.rule].uses_index; });
    // Drawing again on a repeat is uniform only where all elements have the same values to choose from.
    unknown.is_unique = are_alike && 0 != std::erase_if(group.rules, [&](size_t each) {
                                       const Plan::Rule& rule = plan_.rules[each];
                                       const auto* set = rule.item.leaf->as_if<ast::UniquenessConstraint>();
                                       return set != nullptr && set->items.size() == 1 &&
                                              rule.item.path.empty() &&
                                              !constraints_.is_switched(rule.item.block) &&
                                              plan_.unknown_at(*set->items[0], rule) == index;
                                     });
  }

  /// Whether the rule only gives an unknown a value, which nothing can refuse.
  bool only_defines(size_t rule) {
    const auto* equation = plan_.rules[rule].item.expression() == nullptr
                               ? nullptr
                               : plan_.rules[rule].item.expression()->as_if<ast::BinaryExpression>();
    return equation != nullptr && equation->op == Binary::Equality &&
           std::ranges::any_of(plan_.rules[rule].mentions, [&](size_t each) {
             const Plan::Unknown& unknown = at(each);
             const auto mentions = [&](const Plan::Rule& other) { return other.mentions.contains(each); };
             return !unknown.definitions.empty() && !unknown.is_switched && !unknown.type->isEnum() &&
                    unknown.type->getBitWidth() == equation->left().type->getBitWidth() &&
                    std::ranges::count_if(plan_.rules, mentions) == 1;
           });
  }

  /// Drawing a whole array again would favour the values that the rest of it agrees with more often.
  bool has_tied_weights() {
    for (const Plan::Group& group : plan_.groups)
      for (const size_t index : group.rules)
        for (const Plan::Rule& rule = plan_.rules[index]; const size_t unknown : rule.mentions) {
          const bool is_own =
              rule.looped == unknown && rule.is_elementwise && latest_of(rule) == std::vector{unknown};
          if (at(unknown).role == Role::Elements && is_weighted(unknown) && !is_own && !only_defines(index))
            return true;
        }
    return false;
  }

  Body& body_;
  Constraints constraints_;
  Plan plan_;
  bool is_feasible_ = true;
  std::map<size_t, size_t> weighted_;  ///< The unknown of each rule that is a `dist`.
  size_t unordered_stage_ = 0;
};

std::optional<SamplingPlan> SamplingPlan::of(Body& body, const Subject& subject) {
  return Planner(body, subject).run();
}

namespace {

/// The owner and the member, if it names a property.
std::pair<size_t, const ast::Symbol*> property_at(const Plan& plan, const ast::Expression& expression,
                                                  const Plan::Rule& rule) {
  const auto* access = expression.as_if<ast::MemberAccessExpression>();
  const auto* name = expression.as_if<ast::NamedValueExpression>();
  const ast::Symbol* member = access != nullptr ? &access->member : name != nullptr ? &name->symbol : nullptr;
  if (member == nullptr || member->kind != SymbolKind::ClassProperty || plan.subject->type == nullptr)
    return {kNone, nullptr};
  if (!needs_object(*member)) return {0, member};
  if (access != nullptr) return {plan.owner_at(access->value(), rule), member};
  return {rule.item.block != nullptr || plan.subject->clause->claims(expression) ? rule.owner : kNone,
          member};
}

}  // namespace

size_t SamplingPlan::owner_at(const ast::Expression& handle, const Rule& rule) const {
  const auto* name = handle.as_if<ast::NamedValueExpression>();
  if (rule.item.block != nullptr ? name != nullptr && is_this(name->symbol)
                                 : subject->clause->is_object(handle))
    return rule.owner;
  const auto [parent, member] = property_at(*this, handle, rule);
  for (size_t i = 1; i < owners.size(); ++i)
    if (owners[i].parent == parent && owners[i].handle == member && owners[i].type != nullptr) return i;
  return kNone;
}

size_t SamplingPlan::unknown_at(const ast::Expression& expression, const Rule& rule) const {
  if (const ast::Expression* array = sized_array(expression)) {
    const size_t elements = unknown_at(*array, rule);
    return elements == kNone ? kNone : unknowns[elements].size;
  }
  const auto [owner, member] = property_at(*this, expression, rule);
  for (size_t i = 0; i < unknowns.size(); ++i)
    if (const Unknown& each = unknowns[i];
        each.property != nullptr ? each.owner == owner && each.property == member
                                 : is_same_variable(*subject->variables[each.variable].first, expression))
      return i;
  return kNone;
}

std::vector<Bits> SamplingPlan::values_of(const ast::Type& type) {
  std::vector<Bits> values;
  if (const auto* enumeration = type.getCanonicalType().as_if<ast::EnumType>()) {
    for (const ast::EnumValueSymbol& member : enumeration->values())
      if (!member.getValue().hasUnknown())
        values.push_back(constant_of(member.getValue().integer()).value.resized(type.getBitWidth()));
  } else if (type.getBitWidth() < kNarrowestDependent) {
    for (uint64_t value = 0; value >> type.getBitWidth() == 0; ++value)
      values.emplace_back(type.getBitWidth(), value);
  }
  return values;
}

}  // namespace verilane::lowering
