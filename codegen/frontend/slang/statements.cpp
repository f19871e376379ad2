// Statements that take no time: blocks, branches, loops and forces.
#include <slang/syntax/AllSyntax.h>

#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
namespace {

using Check = ast::UniquePriorityCheck;

constexpr auto kViolation = static_cast<int64_t>(ReportKind::Violation);

bool needs_a_match(Check check) { return check == Check::Unique || check == Check::Priority; }
bool forbids_overlap(Check check) { return check == Check::Unique || check == Check::Unique0; }

/// It calls a function as one, where slang's tree has the call of a task.
bool is_cast_to_void(const ast::Statement& statement) {
  return statement.syntax != nullptr &&
         statement.syntax->kind == slang::syntax::SyntaxKind::VoidCastedCallStatement;
}

slang::SourceLocation keyword_of(const ast::ConditionalStatement& statement) {
  const auto* written = statement.syntax != nullptr
                            ? statement.syntax->as_if<slang::syntax::ConditionalStatementSyntax>()
                            : nullptr;
  return written != nullptr ? written->ifKeyword.location() : statement.sourceRange.start();
}

/// Where the labels before an item's statement end.
slang::SourceLocation label_of_item(const ast::Statement& body) {
  const slang::syntax::SyntaxNode* item = body.syntax != nullptr ? body.syntax->parent.get() : nullptr;
  if (item == nullptr) return body.sourceRange.start();
  const auto* labelled = item->as_if<slang::syntax::StandardCaseItemSyntax>();
  return labelled != nullptr ? labelled->colon.location() : item->getFirstToken().location();
}

}  // namespace

const ast::Statement& as_written(const ast::Statement& statement) {
  const auto* marked = statement.as_if<ast::InvalidStatement>();
  return marked != nullptr && marked->child != nullptr ? as_written(*marked->child) : statement;
}

void Body::statement(const ast::Statement& statement) {
  const Location outer = b_.location();
  design_.look_at(statement.sourceRange.start());
  if (statement.kind != StatementKind::List) b_.set_location(design_.location());
  const Scoped innermost(statement_, statement.sourceRange.start());
  if (marks_lines_ && &statement != else_if_) mark_statement(as_written(statement));
  design_.attempt([&] { dispatch(as_written(statement)); });
  b_.set_location(outer);
}

void Body::dispatch(const ast::Statement& statement) {
  const auto nothing = [](Value) {};
  const auto stop_unless = [this](const ast::Expression* condition) {
    return [this, condition](Value end) {
      if (condition != nullptr) b_.exit_if(b_.invert(known(truth(*condition))), end);
    };
  };
  switch (statement.kind) {
    case StatementKind::Empty: return;
    case StatementKind::List:
      for (const ast::Statement* each : statement.as<ast::StatementList>().list) this->statement(*each);
      return;
    case StatementKind::Block: return block(statement.as<ast::BlockStatement>());
    case StatementKind::ExpressionStatement: {
      const ast::Expression& given = statement.as<ast::ExpressionStatement>().expr;
      discarded_ = is_cast_to_void(statement) ? nullptr : &given;
      value(given);
      return;
    }
    case StatementKind::VariableDeclaration:
      return declare(statement.as<ast::VariableDeclStatement>().symbol);
    case StatementKind::Return:
      if (const ast::Expression* result = statement.as<ast::ReturnStatement>().expr) {
        const Value given = value_as(*result, subroutine_->getReturnType());
        const Value kept = place_of(*subroutine_->returnValVar);
        b_.store(kept, given);
        keep_bound(kept, subroutine_->getReturnType());
      }
      return b_.exit(return_block_);
    case StatementKind::Continue:
    case StatementKind::Break:
      if (loops_.empty()) design_.fail("verilog-error", "this cannot leave its process");
      return b_.exit(statement.kind == StatementKind::Break ? loops_.back().end : loops_.back().pass);
    case StatementKind::Disable: {
      const ast::Symbol& symbol =
          *statement.as<ast::DisableStatement>().target.as<ast::ArbitrarySymbolExpression>().symbol;
      if (const auto* task = symbol.as_if<ast::SubroutineSymbol>()) design_.routine_of(*task);
      b_.act(Code::Disable, {}, index_of(design_.scope_of(symbol.as<ast::Scope>())));
      return;
    }
    case StatementKind::Conditional: return branch(statement.as<ast::ConditionalStatement>(), false);
    case StatementKind::Case: return case_statement(statement.as<ast::CaseStatement>());
    case StatementKind::RandCase: return random_case(statement.as<ast::RandCaseStatement>());
    case StatementKind::ForLoop: {
      const auto& given = statement.as<ast::ForLoopStatement>();
      for (const ast::Expression* first : given.initializers) value(*first);
      return loop(given.body, stop_unless(given.stopExpr), [&](Value) {
        for (const ast::Expression* step : given.steps) value(*step);
      });
    }
    case StatementKind::RepeatLoop: {
      const auto& given = statement.as<ast::RepeatLoopStatement>();
      return repeat(given.count, [&](Value end) { loop_body(given.body, end); });
    }
    case StatementKind::ForeachLoop: {
      const auto& given = statement.as<ast::ForeachLoopStatement>();
      if (std::ranges::count(given.loopDims, nullptr, &ast::ForeachLoopStatement::LoopDim::loopVar) ==
          std::ssize(given.loopDims))
        return;
      return b_.block(
          [&](Value end) { for_each_index(given, 0, place(given.arrayRef), *given.arrayRef.type, end); });
    }
    case StatementKind::WhileLoop:
      return loop(statement.as<ast::WhileLoopStatement>().body,
                  stop_unless(&statement.as<ast::WhileLoopStatement>().cond), nothing);
    case StatementKind::DoWhileLoop:
      return loop(statement.as<ast::DoWhileLoopStatement>().body, nothing,
                  stop_unless(&statement.as<ast::DoWhileLoopStatement>().cond));
    case StatementKind::ForeverLoop:
      return loop(statement.as<ast::ForeverLoopStatement>().body, nothing, nothing);
    case StatementKind::Timed: return timed(statement.as<ast::TimedStatement>());
    case StatementKind::Wait:
      await_truth(statement.as<ast::WaitStatement>().cond);
      return this->statement(statement.as<ast::WaitStatement>().stmt);
    case StatementKind::WaitFork: b_.act(Code::WaitFork); return;
    case StatementKind::DisableFork: b_.act(Code::DisableFork); return;
    case StatementKind::EventTrigger: return trigger(statement.as<ast::EventTriggerStatement>());
    case StatementKind::ImmediateAssertion: {
      if (design_.ignores_assertions()) return;
      const auto& given = statement.as<ast::ImmediateAssertionStatement>();
      if (given.isDeferred && design_.is_sim()) return deferred_assertion(given);
      return check(given.assertionKind, truth(given.cond), given, given.ifTrue, given.ifFalse);
    }
    case StatementKind::ConcurrentAssertion:
      return concurrent_assertion(statement.as<ast::ConcurrentAssertionStatement>());
    case StatementKind::ProceduralAssign: return force(statement.as<ast::ProceduralAssignStatement>());
    case StatementKind::ProceduralDeassign: {
      const auto& given = statement.as<ast::ProceduralDeassignStatement>();
      for (const Value piece : pieces_of(target(given.lvalue)))
        b_.act(Code::Release, {piece}, given.isRelease ? 1 : 0);
      return;
    }
    case StatementKind::PatternCase: design_.refuse("pattern matching");
    case StatementKind::WaitOrder: design_.refuse("wait_order");
    case StatementKind::RandSequence: design_.refuse("randsequence");
    case StatementKind::ProceduralChecker: design_.refuse("a checker inside a process");
    case StatementKind::Invalid: break;
  }
  design_.fail("verilog-error", "this statement has no meaning");
}

VariableId Body::add_local(const ast::ValueSymbol& symbol, Lifetime lifetime) {
  return locals_[&symbol] = routine_.locals.emplace_back(design_.add_variable(symbol, lifetime));
}

void Body::declare(const ast::VariableSymbol& symbol) {
  if (symbol.flags.has(ast::VariableFlags::CompilerGenerated)) return;
  if (design_.repairs().is_static(symbol)) {
    design_.variable_of(symbol);
    return;
  }
  const VariableId id = add_local(symbol, Lifetime::Automatic);
  b_.act(Code::Declare, {}, index_of(id));
  if (const ast::Expression* initializer = symbol.getInitializer()) {
    b_.store(id, value_as(*initializer, symbol.getType()));
  } else if (has_member_defaults(symbol.getType())) {
    b_.store(id, default_of(symbol.getType()));
  }
}

void Body::block(const ast::BlockStatement& statement) {
  const auto body = [&](Value) {
    if (statement.blockKind == ast::StatementBlockKind::Sequential) return this->statement(statement.body);
    fork(statement);
  };
  if (statement.blockSymbol == nullptr) return body(Value::None);
  const Scoped inside(scope_, statement.blockSymbol);
  if (statement.blockSymbol->name.empty()) return body(Value::None);
  named_block(*statement.blockSymbol, body);
}

void Body::named_block(const ast::Scope& scope, const std::function<void(Value)>& body) {
  const auto id = static_cast<int64_t>(design_.scope_of(scope));
  const Value start = b_.act(Code::Block, {}, id);
  body(start);
  b_.act(Code::End);

  // Disabling is a jump if no other process can be in the block, or have been spawned from it.
  const std::span<Instruction> code = std::span(routine_.code).subspan(index_of(start));
  const auto disables_it = [&](const Instruction& step) {
    return step.code == Code::Disable && step.n == id;
  };
  if (std::ranges::none_of(code, disables_it)) return;
  const Code first = routine_.kind == Routine::Kind::Subroutine ? Code::Wait : Code::Spawn;
  if (design_.reaches(code, first, Code::Spawn)) return;
  for (Instruction& step : code)
    if (disables_it(step)) step = {.code = Code::Exit, .operands = {start}, .location = step.location};
}

void Body::report_overlap(const std::vector<Value>& conditions) {
  if (conditions.size() < 2) return;
  const Value count = b_.add(Code::CountOnes, kInt, {b_.concat(conditions)});
  b_.when(b_.binary(Code::Less, b_.integer(1), count),
          [&] { b_.act(Code::Report, {b_.text("more than one branch matches")}, kViolation); });
}

void Body::branch(const ast::ConditionalStatement& statement, bool needs_match) {
  const auto next_of = [](const ast::ConditionalStatement& link) {
    return link.ifFalse != nullptr ? link.ifFalse->as_if<ast::ConditionalStatement>() : nullptr;
  };
  if (design_.is_sim() && forbids_overlap(statement.check)) {
    std::vector<Value> conditions;
    for (const auto* link = &statement; link != nullptr; link = next_of(*link))
      if (!traits_of(*link->conditions[0].expr).has_effects)
        conditions.push_back(condition_of(link->conditions));
    report_overlap(conditions);
  }
  needs_match = needs_match || (design_.is_sim() && needs_a_match(statement.check));
  const auto otherwise = [&] {
    if (needs_match && next_of(statement) != nullptr) return branch(*next_of(statement), true);
    if (statement.ifFalse != nullptr) return this->statement(*statement.ifFalse);
    if (needs_match) b_.act(Code::Report, {b_.text("no branch matches")}, kViolation);
  };
  const Value condition = condition_of(statement.conditions);
  // Code that a parameter turns off may hold what we would refuse.
  if (const Constant* given = b_.constant_of(condition))
    return given->value.is_zero() ? otherwise() : this->statement(statement.ifTrue);

  const bool goes_on = next_of(statement) != nullptr;
  const bool is_link = goes_on || (&statement == else_if_ && statement.ifFalse != nullptr);
  const Point::Kind kind = is_link ? Point::Kind::Line : Point::Kind::Branch;
  const slang::SourceLocation head = keyword_of(statement);
  std::array<std::optional<int64_t>, 2> marks;
  if (marks_lines_ && statement.ifFalse == nullptr)
    marks[1] = add_mark(kind, "else", head, b_.invert(known(condition)));
  const auto first = [&] {
    marks[0] = marked_arm(kind, goes_on ? "elsif" : "if", head, &statement.ifTrue,
                          [&] { this->statement(statement.ifTrue); });
  };
  const auto second = [&] {
    const Scoped chained(else_if_, goes_on ? statement.ifFalse : nullptr);
    if (goes_on || statement.ifFalse == nullptr) return otherwise();
    marks[1] = marked_arm(kind, "else", head, statement.ifFalse, otherwise);
  };
  statement.ifFalse == nullptr && !needs_match ? b_.when(condition, first)
                                               : b_.when(condition, first, second);
  // An arm that has lost its twin is no branch.
  for (const size_t own : {0, 1})
    if (marks.at(own) && (!marks.at(1 - own) || design_.marks()[*marks.at(1 - own)].is_dropped))
      design_.marks()[*marks.at(own)].point.kind = Point::Kind::Line;
}

Value Body::matches(const ast::CaseStatement& statement, Value subject, Arguments items) {
  const ast::Type& type = *statement.expr.type;
  const auto match = [&](const ast::Expression& item) {
    if (statement.condition == ast::CaseStatementCondition::Inside) return is_member(subject, type, item);
    const Value other = value_as(item, type);
    if (!type.isIntegral() || !type.isFourState()) return equal(subject, other, type);
    if (statement.condition == ast::CaseStatementCondition::Normal)
      return b_.binary(Code::Same, subject, other);
    return b_.binary(
        statement.condition == ast::CaseStatementCondition::WildcardJustZ ? Code::MatchZ : Code::MatchX,
        subject, other);
  };
  Value found = match(*items[0]);
  for (const ast::Expression* item : items.subspan(1)) {
    const Value next = traits_of(*item).has_effects
                           ? only_if(b_.invert(known(found)), kBit, [&] { return match(*item); })
                           : match(*item);
    found = b_.binary(Code::Or, found, next);
  }
  return found;
}

void Body::case_statement(const ast::CaseStatement& statement) {
  if (statement.expr.type->isTypeRefType()) {
    ast::EvalContext context(ast::ASTContext(*scope_, ast::LookupLocation::max));
    if (const ast::Statement* taken = statement.getKnownBranch(context).first) this->statement(*taken);
    return;
  }
  const Value subject = value(statement.expr);
  if (design_.is_sim() && forbids_overlap(statement.check)) {
    std::vector<Value> conditions;
    for (const auto& item : statement.items)
      if (std::ranges::none_of(item.expressions,
                               [&](const ast::Expression* each) { return traits_of(*each).has_effects; }))
        conditions.push_back(matches(statement, subject, item.expressions));
    report_overlap(conditions);
  }
  const auto marked_item = [&](const ast::Statement& body) {
    marked_arm(Point::Kind::Line, "case", label_of_item(body), &body, [&] { this->statement(body); });
  };
  b_.block([&](Value end) {
    for (const auto& item : statement.items) {
      b_.when(matches(statement, subject, item.expressions), [&] {
        marked_item(*item.stmt);
        b_.exit(end);
      });
    }
    if (statement.defaultCase != nullptr) return marked_item(*statement.defaultCase);
    if (design_.is_sim() && needs_a_match(statement.check))
      b_.act(Code::Report, {b_.text("no branch matches")}, kViolation);
  });
}

void Body::random_case(const ast::RandCaseStatement& statement) {
  std::vector<Value> limits;
  for (const auto& item : statement.items) {
    const Value weight = resize(value(*item.expr), 64, false);
    limits.push_back(limits.empty() ? weight : compute(Code::Add, limits.back(), weight));
  }
  const Value drawn = random_below(limits.back());
  b_.block([&](Value end) {
    for (size_t i = 0; i < limits.size(); ++i) {
      b_.when(b_.binary(Code::Less, drawn, limits[i]), [&] {
        this->statement(*statement.items[i].stmt);
        b_.exit(end);
      });
    }
    b_.act(Code::Report, {b_.text("every weight of the randcase is 0")},
           static_cast<int64_t>(ReportKind::Warning));
  });
}

void Body::loop_body(const ast::Statement& body, Value end) {
  b_.block([&](Value pass) {
    loops_.push_back({end, pass});
    marked_block(statement_, body);
    loops_.pop_back();
  });
}

void Body::loop(const ast::Statement& body, const std::function<void(Value)>& before,
                const std::function<void(Value)>& after) {
  b_.loop([&](Value end) {
    before(end);
    loop_body(body, end);
    after(end);
  });
}

void Body::repeat(const ast::Expression& count, const std::function<void(Value)>& body) {
  const bool is_real = count.type->isFloating();
  const Value times = is_real ? int_of(count) : value(count);
  const Value counter = spill(b_.constant(b_.width(times), 0));
  b_.loop([&](Value end) {
    const Value done = b_.load(counter);
    const Code less = is_real || count.type->isSigned() ? Code::SignedLess : Code::Less;
    b_.exit_if(b_.invert(known(b_.binary(less, done, times))), end);
    b_.store(counter, plus(done, 1));
    body(end);
  });
}

void Body::for_each_index(const ast::ForeachLoopStatement& statement, size_t dimension, Value array,
                          const ast::Type& type, Value end) {
  if (dimension == statement.loopDims.size()) return loop_body(statement.body, end);
  const ast::Type* element_type = type.getArrayElementType();
  const ast::Type& inner = element_type != nullptr ? *element_type : type;
  const ast::IteratorSymbol* symbol = statement.loopDims[dimension].loopVar;
  if (symbol == nullptr) {
    const bool descends = type.isUnpackedArray() && type.hasFixedRange();
    return for_each_index(statement, dimension + 1, descends ? element_at(array, type, b_.integer(0)) : array,
                          inner, end);
  }
  const VariableId id = add_local(*symbol, Lifetime::Automatic);
  const auto visit = [&](Value element, Value index) {
    b_.store(id, index);
    for_each_index(statement, dimension + 1, element, inner, end);
  };
  const std::optional<slang::ConstantRange> range = statement.loopDims[dimension].range;
  if (type.isUnpackedArray() && range.has_value() == type.hasFixedRange())
    return for_each(array, type, visit);
  if (!range) return count_up(length_of(array, type), [&](Value i) { visit(array, i); });
  count_up(b_.constant(32, range->width()), [&](Value i) {
    visit(array, b_.binary(range->isDescending() ? Code::Sub : Code::Add, b_.integer(range->left), i));
  });
}

void Body::force(const ast::ProceduralAssignStatement& statement) {
  if (statement.assignment.bad()) design_.fail("verilog-error", "this assignment has no meaning");
  const auto& assigned = statement.assignment.as<ast::AssignmentExpression>();
  const std::vector<Value> pieces = pieces_of(target(assigned.left()));
  const Value now = value_as(assigned.right(), *assigned.left().type);
  // A Force stores to the follower, which must then run again even if what it reads ends up unchanged.
  VariableId runs = VariableId::None;
  if (design_.is_sim() && !traits_of(assigned.right()).is_constant) {
    runs = design_.add_hidden("$runs", *scope_, Type::bits(64));
    b_.store(runs, plus(b_.load(runs), 1));
  }
  const Value source = b_.variable(follower_of(assigned.right(), *assigned.left().type, runs));
  design_.program().variables[routine_[source].n].name = kForceSource;
  uint32_t offset = 0;
  for (const Value piece : pieces) {
    const uint32_t width = b_.width(piece);
    b_.act(Code::Force, {piece, b_.part(source, offset, width), b_.extract(now, offset, width)},
           statement.isForce ? 1 : 0);
    offset += width;
  }
}

}  // namespace verilane::lowering
