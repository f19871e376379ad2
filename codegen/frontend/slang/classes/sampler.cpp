// The code of a SamplingPlan. It draws into locals, and stores them only once all constraints hold.
#include "codegen/frontend/slang/classes/numbers.h"
#include "codegen/frontend/slang/classes/sampling_plan.h"

namespace verilane::lowering {
namespace {

using Plan = SamplingPlan;
using Fact = Plan::Fact;
using Role = Plan::Unknown::Role;

/// A try costs some nanoseconds, and the solver some tens of microseconds.
constexpr int32_t kMostTries = 500;

}  // namespace

class Sampler {
 public:
  Sampler(Body& body, const Plan& plan) : body_(body), plan_(plan), progress_(body.spill(b_.integer(0))) {
    for (const Plan::Unknown& unknown : plan.unknowns) {
      const bool is_size = unknown.role == Role::Size;
      locals_.push_back(b_.temporary(is_size ? kInt : body.design_.type_of(*unknown.whole)));
    }
    for (size_t i = 0; i < plan.owners.size(); ++i)
      handles_.push_back(i == 0 ? plan.subject->handle : body.spill(nothing_of(b_, kHandle)));
  }

  void run(Value done) {
    b_.block([&](Value end) {
      give_up_ = end;
      find_owners();
      for (size_t i = 0; i < plan_.unknowns.size(); ++i) {
        const Plan::Unknown& unknown = plan_.unknowns[i];
        if (unknown.role == Role::Size) b_.store(locals_[i], size_of(b_, home_of(unknown)));
        if (unknown.role != Role::Size && (unknown.role != Role::Scalar || unknown.is_switched))
          b_.store(locals_[i], b_.load(home_of(unknown)));
      }
      for (int32_t finished = 0; const Plan::Group& group : plan_.groups) {
        draw_group(group);
        if (group.is_ordered) b_.store(progress_, b_.integer(++finished));
      }
      for (size_t i = 0; i < plan_.unknowns.size(); ++i) {
        const Plan::Unknown& unknown = plan_.unknowns[i];
        if (unknown.role != Role::Size) b_.store(home_of(unknown), b_.load(locals_[i]));
        if (unknown.is_cyclic)
          when(is_on(unknown),
               [&] { constraints_.record_cycle(*unknown.property, handle_of(unknown.owner)); });
      }
      b_.exit(done);
    });
  }

  void note_proposals() {
    for (int32_t finished = 0; const Plan::Group& group : plan_.groups) {
      if (!group.is_ordered) continue;
      b_.when(b_.binary(Code::Less, b_.integer(finished++), b_.load(progress_)), [&] {
        for (const std::vector<size_t>* list : {&group.selectors, &group.unknowns})
          for (const size_t index : *list)
            if (const Plan::Unknown& unknown = plan_.unknowns[index]; unknown.role <= Role::Size)
              note(b_, solver::Op::Prefer, {home_of(unknown), b_.load(locals_[index])},
                   unknown.role == Role::Size);
        note(b_, solver::Op::Keep);
      });
    }
  }

 private:
  /// Values are counted from the least, in steps.
  struct Range {
    Value first;
    Value count;
  };
  struct Domain {
    std::vector<Range> ranges;
    Value step;
    Value rest;
    Value total;
  };

  // Names.

  Value handle_of(size_t owner) { return owner == 0 ? handles_[0] : b_.load(handles_[owner]); }

  Value home_of(const Plan::Unknown& unknown) {
    if (unknown.property == nullptr) return plan_.subject->variables[unknown.variable].second;
    return body_.property_place(*unknown.property, handle_of(unknown.owner));
  }

  void find_owners() {
    for (size_t i = 1; i < plan_.owners.size(); ++i) {
      const auto& [type, parent, property] = plan_.owners[i];
      const Value handle = body_.known(b_.load(body_.property_place(*property, handle_of(parent))));
      b_.store(handles_[i], handle);
      give_up_if(type == nullptr ? b_.any(handle) : b_.invert(b_.any(handle)));
      give_up_if(n_.invert(constraints_.is_on(property, handle_of(parent))));
      for (size_t other = 1; other < i && type != nullptr; ++other)
        if (plan_.owners[other].type == type) give_up_if(b_.binary(Code::Eq, handle, handle_of(other)));
    }
  }

  Value stand_in(const ast::Expression& expression, const Plan::Rule& rule) {
    if (const size_t index = plan_.unknown_at(expression, rule); index != Plan::kNone) {
      if (const Bits* assumed = n_.assumption(locals_[index]))
        b_.store(locals_[index], b_.constant(*assumed));
      return b_.variable(locals_[index]);
    }
    // Another handle may lead to an unknown too.
    const auto* access = expression.as_if<ast::MemberAccessExpression>();
    const ast::Symbol* member = access != nullptr ? &access->member
                                : expression.kind == ExpressionKind::NamedValue
                                    ? expression.getSymbolReference()
                                    : nullptr;
    for (const Plan::Unknown& unknown : plan_.unknowns) {
      if (member == nullptr || unknown.property != member) continue;
      const Value other = access != nullptr ? body_.value(access->value()) : body_.self();
      give_up_if(b_.binary(Code::Eq, other, handle_of(unknown.owner)));
    }
    return rule.item.block == nullptr ? constraints_.claimed_place(expression, *plan_.subject) : Value::None;
  }

  /// Runs `act` with the names meaning what they do in that rule.
  auto in_rule(size_t index, const auto& act) {
    const Plan::Rule& rule = plan_.rules[index];
    const Scoped subject(body_.subject_, rule.item.block != nullptr ? handle_of(rule.owner) : body_.subject_);
    const Scoped names(body_.stand_in_,
                       [&](const ast::Expression& expression) { return stand_in(expression, rule); });
    if (rule.loop != nullptr && index_ != Value::None) constraints_.bind_index(*rule.loop, index_);
    return act();
  }

  // Conditions.

  void when(Value condition, const auto& then) {
    if (!n_.is(condition, 0)) n_.is(condition, 1) ? then() : b_.when(condition, then);
  }
  void give_up_if(Value condition) {
    if (!n_.is(condition, 0)) b_.exit_if(condition, give_up_);
  }
  void demand(Value holds) {
    if (!n_.is(holds, 1)) b_.store(is_good_, b_.binary(Code::And, b_.load(is_good_), holds));
  }

  /// Any value will do where the condition is 0.
  Value value_if(Value condition, const ast::Expression& source, const std::function<Value()>& make) {
    if (n_.is(condition, 1) || !body_.traits_of(source).has_effects)
      return n_.folded([&] { return body_.known(make()); });
    const size_t start = b_.routine().code.size();
    const Type type = b_.type(make());
    b_.routine().code.resize(start);
    return body_.known(body_.only_if(condition, type, make));
  }
  Value value_if(Value condition, const ast::Expression& source) {
    return value_if(condition, source, [&] { return body_.value(source); });
  }

  Value guards_of(const Plan::Rule& rule, std::span<const Item::Step> path) {
    Value holds = constraints_.is_on(rule.item.block, handle_of(rule.owner));
    for (const Item::Step& step : path) {
      if (step.guard == nullptr || n_.is(holds, 0)) continue;
      const Value bit = value_if(holds, *step.guard, [&] { return body_.truth(*step.guard); });
      holds = n_.both(holds, step.is_inverted ? n_.invert(bit) : bit);
    }
    return holds;
  }

  /// Visits the facts of a kind that may apply, with whether each does.
  void for_each_fact(const std::vector<Fact>& facts, Fact::Kind kind,
                     const std::function<void(const Fact&, Value)>& visit) {
    for (const Fact& fact : facts)
      if (fact.kind == kind)
        in_rule(fact.rule, [&] {
          const Plan::Rule& rule = plan_.rules[fact.rule];
          if (const Value applies = guards_of(rule, rule.item.path); !n_.is(applies, 0)) visit(fact, applies);
        });
  }

  Value is_on(const Plan::Unknown& unknown) {
    Value is_resized = n_.of(unknown.role == Role::Size ? 0 : 1);
    for (const size_t index : unknown.resizers) {
      const Plan::Rule& rule = plan_.rules[index];
      const bool is_given =
          rule.guard_mentions.empty() && std::ranges::count(rule.item.path, nullptr, &Item::Step::guard) == 0;
      is_resized =
          n_.either(is_resized, in_rule(index, [&] {
                      return guards_of(rule, is_given ? rule.item.path : std::span<const Item::Step>());
                    }));
    }
    return unknown.is_switched
               ? n_.both(is_resized, constraints_.is_on(unknown.property, handle_of(unknown.owner)))
               : is_resized;
  }

  // Domains.

  /// How many of the unknown's values lie below a number, plus `shift`.
  Value position_of(const Plan::Unknown& unknown, Value number, bool is_signed, uint32_t shift) {
    const uint32_t width = unknown.type->getBitWidth();
    if (!is_signed && !unknown.is_signed)
      return n_.least(n_.sum(number, n_.of(shift)), n_.power_of_two(width));
    const uint32_t wide = std::max(b_.width(number), width) + 2;
    const Value bias = n_.sum(unknown.is_signed ? n_.power_of_two(width - 1) : n_.of(0), n_.of(shift));
    const Value extended = body_.resize(number, wide, is_signed);
    const Value moved = body_.compute(Code::Add, extended, n_.fitted(bias, wide));
    const Value inside =
        n_.fitted(n_.least(b_.extract(moved, 0, wide - 1), n_.power_of_two(width)), width + 1);
    const Value none = n_.of(0);
    return n_.choose(b_.extract(moved, wide - 1, 1), none, inside);
  }

  Domain domain_of(const Plan::Unknown& unknown) {
    const uint32_t width = unknown.type->getBitWidth();
    Value low = n_.of(0);
    Value end = n_.power_of_two(width);
    const auto bound = [&](const Fact& fact, Value applies) {
      const Value position =
          position_of(unknown, value_if(applies, *fact.operand), fact.operand->type->isSigned(), fact.shift);
      Value& own = fact.kind == Fact::Kind::AtLeast ? low : end;
      own = n_.choose(
          applies, fact.kind == Fact::Kind::AtLeast ? n_.most(own, position) : n_.least(own, position), own);
    };
    for_each_fact(unknown.facts, Fact::Kind::AtLeast, bound);
    for_each_fact(unknown.facts, Fact::Kind::Below, bound);
    Domain domain = {{}, n_.of(1), n_.of(0), n_.of(0)};
    for_each_fact(unknown.facts, Fact::Kind::Step, [&](const Fact& fact, Value applies) {
      const Value step =
          fact.second != nullptr ? value_if(applies, *fact.second) : n_.power_of_two(fact.width);
      const Value rest = value_if(applies, *fact.operand);
      applies = n_.both(n_.both(applies, n_.less(rest, step)), n_.less(step, n_.power_of_two(width)));
      domain.step = n_.choose(applies, n_.fitted(step, width), domain.step);
      domain.rest = n_.choose(applies, n_.fitted(rest, width), domain.rest);
    });

    const Value slack = n_.excess(n_.excess(domain.step, n_.of(1)), domain.rest);
    const auto add = [&](Value applies, Value from, Value to) {
      const Value first = n_.quotient(n_.sum(n_.most(from, low), slack), domain.step);
      const Value count = n_.excess(n_.quotient(n_.sum(n_.least(to, end), slack), domain.step), first);
      const Value none = n_.of(0);
      domain.ranges.push_back({first, n_.choose(applies, count, none)});
      if (n_.is(domain.ranges.back().count, 0)) domain.ranges.pop_back();
    };
    Value has_set = n_.of(0);
    for_each_fact(unknown.facts, Fact::Kind::Among, [&](const Fact& fact, Value applies) {
      const auto& set = fact.operand->as<ast::InsideExpression>();
      if (set.rangeList()[0]->type->isUnpackedArray()) return;
      const Value is_first = n_.both(applies, n_.invert(has_set));
      has_set = n_.either(has_set, applies);
      for (const ast::Expression* item : n_.is(is_first, 0) ? Arguments() : set.rangeList()) {
        const auto [from, to] = ends_if(is_first, *item, *set.left().type);
        const Value first = position_of(unknown, from, set.left().type->isSigned(), 0);
        add(is_first, first, position_of(unknown, to, set.left().type->isSigned(), 1));
      }
    });
    if (!unknown.type->isEnum()) add(n_.invert(has_set), low, end);
    for (const Bits& value : unknown.type->isEnum() ? Plan::values_of(*unknown.type) : std::vector<Bits>()) {
      const Value first = position_of(unknown, b_.constant(value), unknown.is_signed, 0);
      add(n_.invert(has_set), first, n_.sum(first, n_.of(1)));
    }
    for (const Range& range : domain.ranges) domain.total = n_.sum(domain.total, range.count);
    domain.total = n_.fitted(
        domain.total,
        std::min<uint32_t>(b_.width(domain.total), width + 1 + std::bit_width(domain.ranges.size() / 2)));
    return domain;
  }

  std::pair<Value, Value> ends_if(Value condition, const ast::Expression& item, const ast::Type& type) {
    const Value low = value_if(condition, item, [&] { return constraints_.ends_of(item, type).first; });
    if (item.kind != ExpressionKind::ValueRange) return {low, low};
    return {low, value_if(condition, item, [&] { return constraints_.ends_of(item, type).second; })};
  }

  /// Null unless its values always come from an array.
  [[nodiscard]] const Fact* table_of(const Plan::Unknown& unknown) const {
    for (const Fact& fact : unknown.facts) {
      const Item& item = plan_.rules[fact.rule].item;
      if (fact.kind == Fact::Kind::Among &&
          fact.operand->as<ast::InsideExpression>().rangeList()[0]->type->isUnpackedArray() &&
          !constraints_.is_switched(item.block) &&
          std::ranges::count(item.path, nullptr, &Item::Step::loop) == 0)
        return &fact;
    }
    return nullptr;
  }

  [[nodiscard]] static bool has_slices(const Plan::Unknown& unknown) {
    return unknown.type->getBitWidth() > 64 ||
           std::ranges::count(unknown.facts, Fact::Kind::Slice, &Fact::kind) != 0;
  }

  /// Which bits are given, and their values.
  std::pair<Value, Value> slices_of(const Plan::Unknown& unknown) {
    const uint32_t width = unknown.type->getBitWidth();
    Value mask = b_.constant(width, 0);
    Value bits = mask;
    const auto add = [&](const Fact& fact, Value applies) {
      const Value shift = b_.constant(32, fact.shift);
      const Value ones = fact.second != nullptr
                             ? value_if(applies, *fact.second)
                             : b_.constant(Bits::ones(fact.width != 0 ? fact.width : width));
      const Value none = n_.of(0);
      const Value own = body_.compute(Code::Shl, n_.fitted(n_.choose(applies, ones, none), width), shift);
      const Value given = body_.compute(Code::Shl, n_.fitted(value_if(applies, *fact.operand), width), shift);
      bits = body_.compute(Code::Or, bits, body_.compute(Code::And, given, own));
      mask = body_.compute(Code::Or, mask, own);
    };
    for_each_fact(unknown.facts, Fact::Kind::Slice, add);
    for_each_fact(unknown.facts, Fact::Kind::Equal, add);
    return {mask, bits};
  }

  /// How many values are proposed, or that times a constant.
  Value room_of(const Plan::Unknown& unknown) {
    if (const Fact* table = table_of(unknown)) {
      const ast::Expression& array = *table->operand->as<ast::InsideExpression>().rangeList()[0];
      return in_rule(table->rule, [&] { return body_.length_of(body_.place(array), *array.type); });
    }
    if (!has_slices(unknown)) return domain_of(unknown).total;
    const Value given = body_.compute(Code::CountOnes, kInt, {slices_of(unknown).first});
    return body_.compute(Code::Shr, n_.power_of_two(unknown.type->getBitWidth()), given);
  }

  // Proposals.

  Value from_domain(const Plan::Unknown& unknown) {
    const uint32_t width = unknown.type->getBitWidth();
    const Domain domain = domain_of(unknown);
    give_up_if(n_.less(domain.total, n_.of(1)));
    if (unknown.role == Role::Size) give_up_if(n_.less(n_.of(solver::kLongestArray + 1), domain.total));
    // The end of a cycle is the solver's to find.
    if (unknown.is_cyclic) give_up_if(n_.invert(n_.less(size_of(b_, cycle_of(unknown)), domain.total)));
    std::vector<Value> counts;
    for (const Range& range : domain.ranges) counts.push_back(range.count);
    Value position = n_.of(0);
    Value is_first = n_.of(1);
    n_.pick(counts, domain.total, [&](size_t i, Value is_reached, Value offset) {
      const Value own = n_.fitted(n_.sum(domain.ranges[i].first, offset), width);
      position = n_.choose(is_reached, own, position);
      // A value that two ranges have counts only in the first.
      Value is_new = n_.of(1);
      for (const Range& earlier : std::span(domain.ranges).first(i)) {
        const Value end = n_.sum(earlier.first, earlier.count);
        const Value is_before = n_.less(domain.ranges[i].first, end);
        const Value may_overlap =
            n_.both(is_before, n_.less(earlier.first, n_.sum(domain.ranges[i].first, counts[i])));
        if (n_.is(may_overlap, 0)) continue;
        const Value is_below = n_.less(own, earlier.first);
        is_new = n_.both(is_new, n_.either(is_below, n_.invert(n_.less(own, end))));
      }
      is_first = n_.choose(is_reached, is_new, is_first);
    });
    demand(is_first);
    const Value value = n_.fitted(n_.sum(n_.product(position, domain.step), domain.rest), width);
    return unknown.is_signed ? body_.compute(Code::Xor, value, n_.power_of_two(width - 1)) : value;
  }

  Value from_table(const Plan::Unknown& unknown, const Fact& fact) {
    const auto& set = fact.operand->as<ast::InsideExpression>();
    const ast::Type& type = *set.rangeList()[0]->type;
    const Value array = body_.place(*set.rangeList()[0]);
    const auto item = [&](Value position) {
      return body_.known(b_.load(body_.element_at(array, type, position)));
    };
    const Value length = body_.length_of(array, type);
    give_up_if(n_.less(length, n_.of(1)));
    const Value position = n_.fitted(n_.below(length), 32);
    const Value value = item(position);
    body_.count_up(position,
                   [&](Value earlier) { demand(b_.invert(b_.binary(Code::Eq, item(earlier), value))); });
    const Value wide = body_.resize(value, set.left().type->getBitWidth(), set.left().type->isSigned());
    return narrowed(unknown, wide, fact);
  }

  Value narrowed(const Plan::Unknown& unknown, Value wide, const Fact& fact) {
    const Value value = n_.fitted(wide, unknown.type->getBitWidth());
    demand(b_.binary(Code::Eq, body_.resize(value, b_.width(wide), fact.is_signed), wide));
    return value;
  }

  Value by_weight(const Plan::Unknown& unknown, const Fact& fact) {
    const auto& distribution = fact.operand->as<ast::DistExpression>();
    const ast::Type& type = *distribution.left().type;
    std::vector<Range> ranges;
    std::vector<Value> weights;
    Value total = n_.of(0);
    for (const auto& item : distribution.items()) {
      const auto [low, high] = ends_if(n_.of(1), item.value, type);
      const Value is_empty =
          body_.compute(type.isSigned() ? Code::SignedLess : Code::Less, kBit, {high, low});
      const Value count = low == high ? n_.of(1) : n_.sum(body_.compute(Code::Sub, high, low), n_.of(1));
      const Value weight = n_.folded([&] { return constraints_.weight_of(item); });
      const bool is_shared = item.weight && item.weight->kind == ast::DistExpression::DistWeight::PerRange;
      const Value none = n_.of(0);
      ranges.push_back({low, count});
      total = n_.sum(total, weights.emplace_back(
                                n_.choose(is_empty, none, is_shared ? weight : n_.product(weight, count))));
    }
    give_up_if(n_.less(total, n_.of(1)));
    Range chosen = {n_.of(0), n_.of(1)};
    n_.pick(weights, total, [&](size_t i, Value is_reached, Value) {
      chosen = {n_.choose(is_reached, ranges[i].first, chosen.first),
                n_.choose(is_reached, ranges[i].count, chosen.count)};
    });
    return narrowed(unknown, n_.fitted(n_.sum(chosen.first, n_.below(chosen.count)), type.getBitWidth()),
                    fact);
  }

  Value by_definition(const Fact& fact) {
    Value value = body_.value(*fact.operand);
    for (const auto& [term, is_negated] : fact.terms)
      value = b_.binary(is_negated ? Code::Add : Code::Sub, value, body_.value(*term));
    return body_.known(fact.is_negated ? b_.binary(Code::Sub, b_.constant(b_.width(value), 0), value)
                                       : value);
  }

  Value cycle_of(const Plan::Unknown& unknown) {
    return constraints_.cycle_place(*unknown.property, handle_of(unknown.owner));
  }

  void propose(const Plan::Unknown& unknown, Value place) {
    const uint32_t width = b_.width(place);
    b_.block([&](Value end) {
      bool is_settled = false;
      const auto take_if = [&](Value applies, const std::function<Value()>& make) {
        if (is_settled) return;
        is_settled = n_.is(applies, 1);
        when(applies, [&] {
          b_.store(place, n_.fitted(make(), width));
          if (!is_settled) b_.exit(end);
        });
      };
      for_each_fact(unknown.facts, Fact::Kind::Drawn, [&](const Fact& fact, Value applies) {
        take_if(applies, [&] { return by_weight(unknown, fact); });
      });
      for_each_fact(unknown.definitions, Fact::Kind::Equal, [&](const Fact& fact, Value applies) {
        take_if(applies, [&] { return by_definition(fact); });
      });
      take_if(n_.of(1), [&] {
        if (const Fact* table = table_of(unknown))
          return in_rule(table->rule, [&] { return from_table(unknown, *table); });
        if (!has_slices(unknown)) return from_domain(unknown);
        const auto [mask, bits] = slices_of(unknown);
        return b_.blend(mask, bits, random_bits(body_.heap(), b_, width));
      });
    });
    if (unknown.type->isEnum() && (!unknown.facts.empty() || !unknown.definitions.empty() || width > 64))
      demand(constraints_.is_named_value(b_.load(place), *unknown.type));
    if (unknown.role == Role::Size) {
      const Value fits = n_.less(b_.load(place), n_.of(solver::kLongestArray + 1));
      // A size that follows from others may have no bound, and the solver then gives it one.
      if (!unknown.definitions.empty())
        give_up_if(n_.both(n_.invert(fits), n_.invert(b_.extract(b_.load(place), 31, 1))));
      demand(fits);
    }
    if (unknown.is_cyclic)
      demand(b_.invert(b_.add(Code::HasKey, kBit, {cycle_of(unknown), n_.fitted(b_.load(place), 64)})));
  }

  void test(size_t index, bool has_index) {
    const Plan::Rule& rule = plan_.rules[index];
    in_rule(index, [&] {
      constraints_.test(
          rule.item, handle_of(rule.owner), [&](Value holds) { demand(holds); },
          has_index ? rule.loop : nullptr);
    });
  }

  /// Runs `attempt` until all that it demands holds.
  void retry(const std::function<void()>& attempt) {
    const Value tries = body_.spill(b_.integer(0));
    const Scoped flag(is_good_, b_.variable(b_.temporary(kBit)));
    b_.loop([&](Value end) {
      b_.store(is_good_, n_.of(1));
      attempt();
      b_.exit_if(b_.load(is_good_), end);
      add_to(b_, tries, 1);
      give_up_if(b_.binary(Code::Eq, b_.load(tries), b_.integer(kMostTries)));
    });
  }

  void draw_elements(const Plan::Unknown& unknown, Value array) {
    if (unknown.size != Plan::kNone) b_.act(Code::Resize, {array, b_.load(locals_[unknown.size])});
    const Value count = body_.spill(b_.integer(0));
    body_.for_each(array, *unknown.whole, [&](Value element, Value index) {
      const Scoped position(index_, index);
      const auto attempt = [&] {
        propose(unknown, element);
        for (const size_t rule : unknown.own_rules) test(rule, true);
        if (!unknown.is_unique) return;
        const Value own = b_.load(element);
        body_.count_up(b_.load(count), [&](Value earlier) {
          demand(
              b_.invert(b_.binary(Code::Eq, b_.load(body_.element_at(array, *unknown.whole, earlier)), own)));
        });
      };
      unknown.own_rules.empty() && !unknown.is_unique ? attempt() : retry(attempt);
      if (unknown.is_unique) add_to(b_, count, 1);
    });
  }

  void draw_selectors(const Plan::Group& group) {
    std::vector<std::vector<Bits>> cases = {{}};
    for (const size_t selector : group.selectors)
      for (const std::vector<Bits>& earlier : std::exchange(cases, {}))
        for (const Bits& value : Plan::values_of(*plan_.unknowns[selector].type)) {
          cases.push_back(earlier);
          cases.back().push_back(value);
        }
    std::vector<Value> weights;
    Value total = n_.of(0);
    for (const std::vector<Bits>& values : cases) {
      for (size_t i = 0; i < values.size(); ++i) n_.assume(locals_[group.selectors[i]], values[i]);
      Value weight =
          n_.of(std::ranges::any_of(group.rules, [&](size_t rule) { return surely_fails(rule); }) ? 0 : 1);
      for (const size_t dependent : group.dependents)
        if (!n_.is(weight, 0)) weight = n_.product(weight, room_of(plan_.unknowns[dependent]));
      weights.push_back(weight);
    }
    for (const size_t selector : group.selectors) n_.assume(locals_[selector], std::nullopt);
    uint32_t widest = 1;
    for (const Value weight : weights) {
      widest = std::max(widest, b_.width(weight));
      total = n_.sum(total, weight);
      total = n_.fitted(total, std::min<uint32_t>(b_.width(total), widest + std::bit_width(cases.size())));
    }
    give_up_if(n_.less(total, n_.of(1)));
    std::vector<Value> chosen(group.selectors.size(), n_.of(0));
    n_.pick(weights, total, [&](size_t index, Value is_reached, Value) {
      for (size_t i = 0; i < chosen.size(); ++i)
        chosen[i] = n_.choose(is_reached, b_.constant(cases[index][i]), chosen[i]);
    });
    for (size_t i = 0; i < chosen.size(); ++i)
      b_.store(locals_[group.selectors[i]], n_.fitted(chosen[i], cases[0][i].width()));
  }

  /// Under what is assumed. It leaves no code.
  bool surely_fails(size_t index) {
    const Plan::Rule& rule = plan_.rules[index];
    if (rule.item.expression() == nullptr || rule.item.distribution() != nullptr ||
        std::ranges::count(rule.item.path, nullptr, &Item::Step::guard) != 0)
      return false;
    const size_t start = b_.routine().code.size();
    const bool fails = in_rule(index, [&] {
      return n_.is(guards_of(rule, rule.item.path), 1) &&
             n_.is(n_.folded([&] { return body_.truth(*rule.item.expression()); }), 0);
    });
    b_.routine().code.resize(start);
    return fails;
  }

  void draw(size_t index) {
    const Plan::Unknown& unknown = plan_.unknowns[index];
    const Value place = b_.variable(locals_[index]);
    if (unknown.role == Role::Elements) return draw_elements(unknown, place);
    if (unknown.role != Role::Whole) return propose(unknown, place);
    constraints_.for_each_leaf(place, *unknown.whole, [&](Value leaf, const ast::Type& type) {
      propose({.type = &type, .is_signed = type.isSigned()}, leaf);
    });
  }

  void draw_group(const Plan::Group& group) {
    if (group.unknowns.empty()) {
      const Scoped flag(is_good_, body_.spill(n_.of(1)));
      for (const size_t rule : group.rules) test(rule, false);
      if (!group.rules.empty()) give_up_if(b_.invert(b_.load(is_good_)));
      return;
    }
    retry([&] {
      if (!group.selectors.empty()) draw_selectors(group);
      for (const size_t unknown : group.unknowns)
        when(is_on(plan_.unknowns[unknown]), [&] { draw(unknown); });
      for (const size_t rule : group.rules) test(rule, false);
    });
  }

  Body& body_;
  Builder& b_ = body_.builder();
  const Plan& plan_;
  Constraints constraints_{body_};
  Numbers n_{body_};
  Value progress_;  ///< The place of the number of ordered groups that have been drawn.
  std::vector<VariableId> locals_;
  std::vector<Value> handles_;  ///< The subject's, and the places of the other owners'.
  Value give_up_ = Value::None;
  Value is_good_ = Value::None;
  Value index_ = Value::None;  ///< Of the element that is being drawn.
};

Proposals sample(Body& body, const SamplingPlan& plan, Value done) {
  const auto sampler = std::make_shared<Sampler>(body, plan);
  sampler->run(done);
  return [sampler] { sampler->note_proposals(); };
}

}  // namespace verilane::lowering
