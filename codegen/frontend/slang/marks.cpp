// Lines and branches. A *stretch* of statements that always run together shares one mark, at its start.
#include <slang/syntax/AllSyntax.h>

#include "codegen/frontend/slang/body.h"
#include "support/text.h"

namespace verilane::lowering {
namespace {

/// Code that reports a failure is not meant to be reached.
bool reports_failure(const ast::Statement& statement) {
  const auto* given = statement.as_if<ast::ExpressionStatement>();
  const auto* call = given != nullptr ? given->expr.as_if<ast::CallExpression>() : nullptr;
  return call != nullptr && std::ranges::count(std::array<std::string_view, 3>{"$stop", "$error", "$fatal"},
                                               call->getSubroutineName()) != 0;
}

/// Whether the place lies in a statement of the block, and not between two.
bool is_in_member(const ast::Statement& body, slang::SourceLocation where,
                  const slang::SourceManager& sources) {
  if (const auto* timed = body.as_if<ast::TimedStatement>()) return is_in_member(timed->stmt, where, sources);
  if (const auto* block = body.as_if<ast::BlockStatement>()) return is_in_member(block->body, where, sources);
  if (const auto* list = body.as_if<ast::StatementList>())
    return std::ranges::any_of(list->list,
                               [&](const auto* each) { return is_in_member(*each, where, sources); });
  return sources.getFullyExpandedLoc(body.sourceRange.start()) <= where &&
         where < sources.getFullyExpandedLoc(body.sourceRange.end());
}

}  // namespace

const std::map<size_t, Marks::Comment>& Marks::comments_in(slang::BufferID buffer) {
  const auto [found, is_new] = comments_.try_emplace(buffer);
  const std::string_view text = is_new ? sources_.getSourceText(buffer) : "";
  for (size_t at = 0; (at = text.find("coverage_", at)) != std::string_view::npos; ++at) {
    const size_t opener = text.rfind('/', at);
    if (opener == std::string_view::npos || opener == 0) continue;
    std::string_view before = text.substr(opener + 1, at - opener - 1);
    if (text[opener - 1] != '/' && !before.starts_with('*')) continue;
    before.remove_prefix(before.starts_with('*') ? 1 : 0);
    if (before.size() > 40 || to_lower(trim(before)) != "verilator") continue;
    for (const auto& [word, comment] : {std::pair("coverage_on", Comment::On),
                                        {"coverage_off", Comment::Off},
                                        {"coverage_block_off", Comment::BlockOff}})
      if (text.substr(at).starts_with(word)) found->second[at] = comment;
  }
  return found->second;
}

bool Marks::is_off(slang::SourceLocation where) {
  if (!where.valid() || where == slang::SourceLocation::NoLocation) return true;
  where = sources_.getFullyExpandedLoc(where);
  const std::map<size_t, Comment>& comments = comments_in(where.buffer());
  for (auto earlier = std::reverse_iterator(comments.lower_bound(where.offset())); earlier != comments.rend();
       ++earlier)
    if (earlier->second != Comment::BlockOff) return earlier->second == Comment::Off;
  const slang::SourceLocation includer = sources_.getIncludedFrom(where.buffer());
  return includer.valid() && is_off(includer);
}

std::vector<slang::SourceLocation> Marks::block_offs_in(slang::SourceRange range) {
  std::vector<slang::SourceLocation> found;
  if (!range.start().valid() || range.start() == slang::SourceLocation::NoLocation) return found;
  const slang::SourceLocation first = sources_.getFullyExpandedLoc(range.start());
  for (const auto& [offset, comment] : comments_in(first.buffer()))
    if (comment == Comment::BlockOff && offset > first.offset() &&
        offset < sources_.getFullyExpandedLoc(range.end()).offset())
      found.emplace_back(first.buffer(), offset);
  return found;
}

uint32_t Marks::ordinal(std::string_view name, slang::SourceLocation where, bool by_line) {
  slang::SourceLocation start = sources_.getFullyExpandedLoc(where);
  if (by_line) start -= static_cast<ptrdiff_t>(sources_.getColumnNumber(start)) - 1;
  return position_among(neighbours_[{std::string(name), start}], where);
}

int64_t Marks::add(Point point, slang::SourceLocation where) {
  const bool is_dropped = point.kind != Point::Kind::Antecedent && is_off(where);
  if (!is_dropped) point.column += sources_.getColumnNumber(sources_.getFullyExpandedLoc(where));
  if (!is_dropped && sources_.isMacroLoc(where)) point.column += 2 * ordinal(point.name, where, false);
  drafts_.push_back({.point = std::move(point), .is_dropped = is_dropped});
  return std::ssize(drafts_) - 1;
}

void Marks::put(Builder& b, int64_t number, std::vector<Value> operands) {
  b.act(Code::Check, std::move(operands), static_cast<int64_t>(CheckKind::Mark), number);
}

void Marks::finish(Tables& tables) {
  std::vector<uint32_t> labels;
  for (Draft& draft : drafts_) {
    draft.point.lines = lines_text(std::vector(draft.lines.begin(), draft.lines.end()));
    labels.push_back(tables.text(point_text(draft.is_dropped ? Point{draft.point.kind} : draft.point)));
  }
  for (Routine& routine : tables.program().routines)
    for (Instruction& step : routine.code)
      if (is_mark(step)) step.m = labels[step.m];
}

int64_t Body::add_mark(Point::Kind kind, std::string name, slang::SourceLocation where, Value is_reached) {
  const uint32_t shift = name.ends_with("else") ? 1 : 0;
  const int64_t number = design_.marks().add({.kind = kind, .name = std::move(name), .column = shift}, where);
  const Location outer = b_.location();
  b_.set_location(design_.location(where));
  Marks::put(b_, number, {is_reached == Value::None ? b_.constant(1, 1) : is_reached});
  b_.set_location(outer);
  return number;
}

void Body::add_lines(int64_t mark, slang::SourceLocation head, slang::SourceRange range) {
  const slang::SourceManager& sources = *design_.compilation().getSourceManager();
  if (design_.marks().is_off(range.start())) return;
  const slang::SourceLocation first = sources.getFullyExpandedLoc(range.start());
  const slang::SourceLocation last = sources.getFullyExpandedLoc(range.end());
  if (!head.valid() || first.buffer() != sources.getFullyExpandedLoc(head).buffer()) return;
  const size_t end = sources.getLineNumber(last.buffer() == first.buffer() ? last : first);
  for (size_t line = sources.getLineNumber(first); line <= end; ++line)
    design_.marks()[mark].lines.insert(line);
}

bool Body::is_marked(const ast::Statement& body) {
  const auto is_own = [&](slang::SourceLocation where) {
    return !is_in_member(body, where, *design_.compilation().getSourceManager());
  };
  if (!marks_lines_) return false;
  // slang gives a block of one statement the range of that.
  const slang::SourceRange range = body.syntax != nullptr ? body.syntax->sourceRange() : body.sourceRange;
  return std::ranges::none_of(design_.marks().block_offs_in(range), is_own);
}

void Body::marked_block(slang::SourceLocation head, const ast::Statement& body) {
  const Scoped marking(marks_lines_, is_marked(body));
  const Scoped own(stretch_, {.head = head});
  statement(body);
}

std::optional<int64_t> Body::marked_arm(Point::Kind kind, std::string name, slang::SourceLocation head,
                                        const ast::Statement* body, const std::function<void()>& lower) {
  const Scoped marking(marks_lines_, body != nullptr ? is_marked(*body) : marks_lines_);
  std::optional<int64_t> mark;
  if (marks_lines_) {
    const bool has_own_line = name != "else";
    mark = add_mark(kind, std::move(name), head);
    if (has_own_line) add_lines(*mark, head, {head, head});
  }
  const Scoped own(stretch_, {head, mark, routine_.code.size() - 1, routine_.code.size()});
  lower();
  return mark;
}

/// Whether what follows may be reached less often than the stretch's mark.
bool Body::has_stretch_ended() {
  const std::span<const Instruction> code = routine_.code;
  if (!stretch_.mark || stretch_.seen > code.size()) return true;
  const std::span<const Instruction> fresh = code.subspan(std::exchange(stretch_.seen, code.size()));
  const auto leaves = [&](const Instruction& step) {
    return step.code == Code::Exit && index_of(step.operands[0]) < stretch_.start;
  };
  return std::ranges::any_of(fresh, leaves) || design_.reaches(fresh, Code::Wait, Code::Wait) ||
         design_.reaches(fresh, Code::Join, Code::WaitFork) ||
         design_.reaches(fresh, Code::Finish, Code::Finish) ||
         design_.reaches(fresh, Code::Disable, Code::Disable);
}

void Body::mark_statement(const ast::Statement& statement) {
  using enum StatementKind;
  const StatementKind kind = statement.kind;
  if (kind == List || kind == Block || kind == Empty || kind == VariableDeclaration || kind == Timed) return;
  const slang::SourceLocation start = statement.sourceRange.start();
  if (has_stretch_ended()) {
    const slang::SourceLocation head = stretch_.mark || !stretch_.head.valid() ? start : stretch_.head;
    const int64_t mark = add_mark(Point::Kind::Line, "block", head);
    add_lines(mark, head, {head, head});
    stretch_ = {head, mark, routine_.code.size() - 1, routine_.code.size()};
  }
  add_lines(*stretch_.mark, stretch_.head,
            kind == ExpressionStatement ? statement.sourceRange : slang::SourceRange(start, start));
  design_.marks()[*stretch_.mark].is_dropped |= reports_failure(statement);
}

void Body::mark_choices_in(const ast::Expression& right) {
  if (marks_lines_) choice_ = {&right.unwrapImplicitConversions(), Value::None};
}

std::array<Body::Choice, 2> Body::mark_choice(const ast::ConditionalExpression& expression, Value condition) {
  if (choice_.expression != &expression) return {Choice{}, Choice{}};
  const slang::SourceLocation where = expression.left().sourceRange.start();
  const auto arm = [&](const char* name, const ast::Expression& value, Value is_taken) {
    if (choice_.is_reached != Value::None) is_taken = b_.binary(Code::And, choice_.is_reached, is_taken);
    add_mark(Point::Kind::Branch, name, where, is_taken);
    return Choice{&value.unwrapImplicitConversions(), is_taken};
  };
  const Value holds = known(condition);
  const Choice first = arm("cond_then", expression.left(), holds);
  return {first, arm("cond_else", expression.right(), b_.invert(holds))};
}

}  // namespace verilane::lowering
