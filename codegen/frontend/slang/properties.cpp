// The derived operators are spelled as IEEE 1800 defines them in F.3.4.
#include "codegen/frontend/slang/properties.h"

#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
namespace {

using temporal::kUnbounded;
using temporal::Term;
using temporal::TermId;
using Form = ast::AssertionExprKind;

class PropertyReader {
 public:
  PropertyReader(const Design& design, const ast::TimingControl* inferred, bool is_cover)
      : design_(design), inferred_(inferred), is_cover_(is_cover) {}

  Property read(const ast::ConcurrentAssertionStatement& statement) && {
    result_.whole = statement.assertionKind == ast::AssertionKind::CoverSequence
                        ? add(Implies, sequence(statement.propertySpec), add(Tally))
                        : property(statement.propertySpec);
    if (result_.clock != nullptr && uses_inferred_ && inferred_ != nullptr) note_clock(*inferred_);
    return std::move(result_);
  }

 private:
  using enum Term::Kind;

  TermId add(Term::Kind kind, TermId a = {}, TermId b = {}) { return terms_.add(kind, a, b); }
  TermId repeat(TermId a, uint32_t low, uint32_t high) { return terms_.add({Repeat, a, {}, low, high}); }
  TermId any_ticks() { return repeat(add(Tick), 0, kUnbounded); }
  static uint32_t high_of(const ast::SequenceRange& range) { return range.max.value_or(kUnbounded); }

  void note_clock(const ast::TimingControl& clock) {
    if (result_.clock != nullptr && !result_.clock->isEquivalentTo(clock))
      refuse_assertion(design_, "a property with several clocks");
    result_.clock = &clock;
  }

  TermId inside(const ast::AssertionExpr& given,
                TermId (PropertyReader::*reader)(const ast::AssertionExpr&)) {
    if (const auto* guarded = given.as_if<ast::DisableIffAssertionExpr>()) {
      if (!result_.atoms.empty() || result_.disabled != nullptr)
        refuse_assertion(design_, "`disable iff` on part of a property");
      result_.disabled = &guarded->condition;
      return (this->*reader)(guarded->expr);
    }
    const auto& clocked = given.as<ast::ClockingAssertionExpr>();
    note_clock(clocked.clocking);
    const Scoped named(has_own_clock_, true);
    return (this->*reader)(clocked.expr);
  }

  static bool reads_locals(const ast::Expression& expression) {
    bool is_found = false;
    expression.visit(ast::makeVisitor(
        [&](auto&, const ast::NamedValueExpression& read) {
          is_found = is_found || read.symbol.kind == SymbolKind::LocalAssertionVar;
        },
        [&](auto& self, const ast::AssertionInstanceExpression& named) { named.body.visit(self); }));
    return is_found;
  }

  uint32_t number_of(Property::Atom atom) {
    uses_inferred_ = uses_inferred_ || !has_own_clock_;
    atom.uses_locals =
        reads_locals(*atom.expression) || (atom.subject != nullptr && reads_locals(*atom.subject));
    const auto is_same = [&](const Property::Atom& other) {
      return other.is_negated == atom.is_negated && other.subject == atom.subject &&
             other.expression->isEquivalentTo(*atom.expression);
    };
    const auto number = std::ranges::find_if(result_.atoms, is_same) - result_.atoms.begin();
    if (number == std::ssize(result_.atoms)) result_.atoms.push_back(atom);
    return number;
  }

  /// A term that asks the atom.
  TermId asking(Term term, const Property::Atom& atom) {
    term.low = number_of(atom);
    term.uses_locals = result_.atoms[term.low].uses_locals;
    return terms_.add(term);
  }
  TermId boolean(const ast::Expression& expression) {
    return asking({.kind = Atom, .high = kUnbounded}, {&expression});
  }

  TermId acting(TermId matched, const Property::Items& items) {
    result_.items.push_back(items);
    return terms_.add({.kind = Act,
                       .a = matched,
                       .low = static_cast<uint32_t>(result_.items.size() - 1),
                       .uses_locals = true});
  }

  /// The tick at which an instance's local variables get their first values, if any has one.
  std::optional<TermId> enter(const ast::AssertionInstanceExpression& instance) {
    if (instance.isRecursiveProperty) refuse_assertion(design_, "a recursive property");
    bool initialises = false;
    for (const ast::LocalAssertionVarSymbol* local : instance.localVars) {
      if (local->formalPort != nullptr && local->formalPort->direction != ArgumentDirection::In)
        refuse_assertion(design_, "a local variable as an output argument");
      if (std::ranges::count(result_.locals, local) == 0) result_.locals.push_back(local);
      initialises = initialises || local->getInitializer() != nullptr;
    }
    return initialises ? std::optional(acting(add(Tick), {instance.localVars, {}})) : std::nullopt;
  }

  static const ast::AssertionInstanceExpression* instance_in(const ast::SimpleAssertionExpr& simple) {
    return simple.expr.as_if<ast::AssertionInstanceExpression>();
  }

  TermId repeated(TermId once, const std::optional<ast::SequenceRepetition>& repetition) {
    if (!repetition) return once;
    const auto [low, high] = std::pair(repetition->range.min, high_of(repetition->range));
    if (repetition->kind == ast::SequenceRepetition::Consecutive) return repeat(once, low, high);
    const Term atom = terms_[once];
    if (atom.kind != Atom) refuse_assertion(design_, "`[->` or `[=` on anything but a Boolean expression");
    const TermId absent =
        asking({.kind = Atom, .high = atom.low}, {result_.atoms[atom.low].expression, true});
    const TermId gap = repeat(absent, 0, kUnbounded);
    const TermId reached = repeat(add(Concat, gap, once), low, high);
    return repetition->kind == ast::SequenceRepetition::GoTo ? reached : add(Concat, reached, gap);
  }

  TermId delayed(TermId before, const ast::SequenceRange& delay, TermId after) {
    const uint32_t high = high_of(delay);
    const TermId fused = delay.min == 0 ? add(Fuse, before, after) : add(Never);
    if (high == 0) return fused;
    const TermId gap = repeat(add(Tick), std::max(delay.min, 1U) - 1, high == kUnbounded ? high : high - 1);
    return add(Either, fused, add(Concat, before, add(Concat, gap, after)));
  }

  TermId intersection(TermId a, TermId b) {
    if ((terms_.has_items(a) && terms_[b].uses_locals) || (terms_.has_items(b) && terms_[a].uses_locals))
      refuse_assertion(design_,
                       "assigning a local variable on one side of `and`, `intersect`, `within` or "
                       "`throughout`, while the other side uses one");
    return add(Intersect, a, b);
  }

  TermId binary_sequence(const ast::BinaryAssertionExpr& given) {
    using Operator = ast::BinaryAssertionOperator;
    const TermId a = sequence(given.left);
    const TermId b = sequence(given.right);
    const auto padded = [&](TermId shorter) { return add(Concat, shorter, any_ticks()); };
    if (given.op == Operator::Or) return add(Either, a, b);
    if (given.op == Operator::And) return add(Either, intersection(padded(a), b), intersection(a, padded(b)));
    if (given.op == Operator::Throughout) return intersection(repeat(a, 0, kUnbounded), b);
    return intersection(given.op == Operator::Within ? padded(add(Concat, any_ticks(), a)) : a, b);
  }

  TermId sequence(const ast::AssertionExpr& given) {
    switch (given.kind) {
      case Form::Simple: {
        const auto& simple = given.as<ast::SimpleAssertionExpr>();
        const ast::AssertionInstanceExpression* instance = instance_in(simple);
        if (instance == nullptr) return repeated(boolean(simple.expr), simple.repetition);
        const std::optional<TermId> start = enter(*instance);
        const TermId body = sequence(instance->body);
        return repeated(start ? add(Fuse, *start, body) : body, simple.repetition);
      }
      case Form::SequenceConcat: {
        std::optional<TermId> whole;
        for (const auto& element : given.as<ast::SequenceConcatExpr>().elements) {
          const TermId next = sequence(*element.sequence);
          whole = !whole && element.delay.max == 0 ? next
                                                   : delayed(whole.value_or(add(Tick)), element.delay, next);
        }
        return whole.value_or(add(Empty));
      }
      case Form::SequenceWithMatch: {
        const auto& matched = given.as<ast::SequenceWithMatchExpr>();
        const TermId once = sequence(matched.expr);
        return repeated(matched.matchItems.empty() ? once : acting(once, {{}, matched.matchItems}),
                        matched.repetition);
      }
      case Form::FirstMatch: {
        const auto& first = given.as<ast::FirstMatchAssertionExpr>();
        const TermId all = sequence(first.seq);
        if (terms_.has_items(all)) refuse_assertion(design_, "a match item inside first_match");
        return first.matchItems.empty() ? add(FirstMatch, all)
                                        : acting(add(FirstMatch, all), {{}, first.matchItems});
      }
      case Form::Binary: return binary_sequence(given.as<ast::BinaryAssertionExpr>());
      case Form::Clocking:
      case Form::DisableIff: return inside(given, &PropertyReader::sequence);
      default: design_.fail("verilog-error", "this sequence has no meaning");
    }
  }

  TermId matching(const ast::AssertionExpr& given, bool is_strong) {
    return terms_.add({.kind = Match, .a = sequence(given), .is_strong = is_strong});
  }

  TermId unary(const ast::UnaryAssertionExpr& given) {
    using Operator = ast::UnaryAssertionOperator;
    const TermId a = property(given.expr);
    const auto always = [&](TermId what, ast::SequenceRange range, bool is_strong) {
      return terms_.add({Always, what, {}, range.min, high_of(range), is_strong});
    };
    const ast::SequenceRange range = given.range.value_or(ast::SequenceRange{0, std::nullopt});
    switch (given.op) {
      case Operator::Not: return add(Not, a);
      case Operator::NextTime:
      case Operator::SNextTime: {
        const uint32_t ticks = given.range ? range.min : 1;
        return always(a, {ticks, ticks}, given.op == Operator::SNextTime);
      }
      case Operator::Always:
      case Operator::SAlways: return always(a, range, given.op == Operator::SAlways);
      default: return add(Not, always(add(Not, a), range, given.op == Operator::Eventually));
    }
  }

  TermId binary(const ast::BinaryAssertionExpr& given) {
    using Operator = ast::BinaryAssertionOperator;
    const Operator op = given.op;
    if (op >= Operator::Intersect && op <= Operator::Within) return matching(given, is_cover_);
    if (op >= Operator::OverlappedImplication) {
      TermId before = sequence(given.left);
      if (op == Operator::NonOverlappedImplication || op == Operator::NonOverlappedFollowedBy)
        before = add(Concat, before, add(Tick));
      const TermId after = property(given.right);
      return op >= Operator::OverlappedFollowedBy ? add(Not, add(Implies, before, add(Not, after)))
                                                  : add(Implies, before, after);
    }
    const TermId a = property(given.left);
    const TermId b = property(given.right);
    // Joined as sequences or as properties, they differ only if one can match no ticks. Then it is no
    // property.
    const auto can_be_empty = [&](TermId id) {
      return terms_[id].kind == Match && terms_.matches_empty(terms_[id].a);
    };
    if ((op == Operator::And || op == Operator::Or) && (can_be_empty(a) || can_be_empty(b)))
      return matching(given, is_cover_);
    switch (op) {
      case Operator::And: return add(And, a, b);
      case Operator::Or: return add(Or, a, b);
      case Operator::Implies:  // After one Boolean it is `|->`, which knows when it is vacuous.
        return terms_[a].kind == Match && terms_[terms_[a].a].kind == Atom ? add(Implies, terms_[a].a, b)
                                                                           : add(Or, add(Not, a), b);
      case Operator::Iff: return add(And, add(Or, add(Not, a), b), add(Or, add(Not, b), a));
      default:
        return terms_.add({.kind = Until,
                           .a = a,
                           .b = op >= Operator::UntilWith ? add(And, a, b) : b,
                           .is_strong = op == Operator::SUntil || op == Operator::SUntilWith});
    }
  }

  TermId otherwise(const ast::AssertionExpr* given) {
    return given != nullptr ? property(*given) : add(True);
  }

  TermId property(const ast::AssertionExpr& given) {
    switch (given.kind) {
      case Form::Simple: {
        const auto& simple = given.as<ast::SimpleAssertionExpr>();
        const ast::AssertionInstanceExpression* instance = instance_in(simple);
        if (instance == nullptr || simple.repetition) break;
        const std::optional<TermId> start = enter(*instance);
        const TermId body = property(instance->body);
        return start ? add(Implies, *start, body) : body;
      }
      case Form::Unary: return unary(given.as<ast::UnaryAssertionExpr>());
      case Form::Binary: return binary(given.as<ast::BinaryAssertionExpr>());
      case Form::Clocking:
      case Form::DisableIff: return inside(given, &PropertyReader::property);
      case Form::StrongWeak: {
        const auto& marked = given.as<ast::StrongWeakAssertionExpr>();
        return matching(marked.expr, marked.strength == ast::StrongWeakAssertionExpr::Strong);
      }
      case Form::Abort: {
        const auto& abort = given.as<ast::AbortAssertionExpr>();
        if (!abort.isSync) refuse_assertion(design_, "accept_on or reject_on without `sync_`");
        const TermId inner = property(abort.expr);
        if (abort.action == ast::AbortAssertionExpr::Accept)
          return asking({Accept, inner}, {&abort.condition});
        return add(Not, asking({Accept, add(Not, inner)}, {&abort.condition}));
      }
      case Form::Conditional: {
        const auto& choice = given.as<ast::ConditionalAssertionExpr>();
        return asking({If, property(choice.ifExpr), otherwise(choice.elseExpr)}, {&choice.condition});
      }
      case Form::Case: {
        const auto& choice = given.as<ast::CaseAssertionExpr>();
        TermId rest = otherwise(choice.defaultCase);
        for (const auto& item : choice.items | std::views::reverse) {
          const TermId body = property(*item.body);
          for (const ast::Expression* label : item.expressions)
            rest = asking({If, body, rest}, {label, false, &choice.expr});
        }
        return rest;
      }
      default: break;
    }
    return matching(given, is_cover_);
  }

  const Design& design_;
  const ast::TimingControl* inferred_;
  bool is_cover_;
  Property result_;
  temporal::Terms& terms_ = result_.terms;
  bool has_own_clock_ = false;
  bool uses_inferred_ = false;
};

}  // namespace

const ast::Expression* Property::as_boolean() const {
  if (terms[whole].kind != Term::Kind::Match) return nullptr;
  const Term& matched = terms[terms[whole].a];
  return matched.kind == Term::Kind::Atom && locals.empty() ? atoms[matched.low].expression : nullptr;
}

Property read_property(const Design& design, const ast::ConcurrentAssertionStatement& statement,
                       const ast::TimingControl* inferred) {
  return PropertyReader(design, inferred, statement.assertionKind == ast::AssertionKind::CoverProperty)
      .read(statement);
}

void refuse_assertion(const Design& design, std::string_view what) {
  design.fail("assertion", fmt::format("{} is not supported", what),
              "--skip-unsupported-assertions leaves out just such assertions, and lists them");
}

}  // namespace verilane::lowering
