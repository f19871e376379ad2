// A process counts each time that it reaches a point. How often logic runs is each back end's own affair, so
// there a point is a bit that says whether the last run reached it, and that bit's rises are counted.
#include "codegen/passes/plain/counters.h"

#include <fmt/core.h>

#include <ranges>
#include <set>
#include <utility>

#include "codegen/passes/plain/steps.h"
#include "support/text.h"

namespace verilane::program {
namespace {

bool has_mark(const Routine& routine) { return std::ranges::any_of(routine.code, is_mark); }

/// An arm counts for its lines as well, so it stays for either kind.
std::optional<Point::Kind> chosen_kind(const Point& point, CoverKinds kinds) {
  if (point.kind == Point::Kind::Bin) return point.kind;
  if (point.name.empty()) return std::nullopt;
  if (kinds.has(kind_of(point))) return point.kind;
  if (point.kind == Point::Kind::Branch && kinds.has(CoverKind::Line) && !point.name.starts_with("cond"))
    return Point::Kind::Line;
  return point.is_arm() && kinds.has(CoverKind::Branch) ? std::optional(Point::Kind::Branch) : std::nullopt;
}

/// What the source calls each bit of a variable, lowest first. Of a union, the first member names them.
void name_bits(const Program& program, const Shape& shape, const std::string& name,
               std::span<std::string> names) {
  if (shape.kind == Shape::Kind::Structure) {
    for (const Shape::Member& member : shape.members | std::views::reverse)
      name_bits(program, program[member.shape], name + '.' + member.name,
                names.subspan(member.offset, program[member.shape].width));
  } else if (shape.element == ShapeId::None) {
    names[0] = name;
  } else {
    const Shape& element = program[shape.element];
    const bool counts_up = shape.kind == Shape::Kind::UnpackedArray || shape.left >= shape.right;
    for (int64_t i = 0; i < shape.width / element.width; ++i)
      name_bits(
          program, element,
          fmt::format("{}[{}]", name, counts_up ? std::min(shape.left, shape.right) + i : shape.right - i),
          names.subspan(i * element.width, element.width));
  }
}

class Counting {
 public:
  Counting(Program& program, CoverKinds kinds) : program_(program), tables_(program), kinds_(kinds) {}

  Counters run() {
    if (kinds_.has(CoverKind::Toggle)) watch_signals();
    const size_t routines = program_.routines.size();
    find_marked_callers();
    for (size_t i = 0; i < routines; ++i)
      if (program_.routines[i].is_combinational() && reaches_code_[i]) flag_logic(i);
    for (size_t i = 0; i < program_.routines.size(); ++i)
      if (std::ranges::count(program_.routines[i].code, Code::Check, &Instruction::code) != 0)
        number_checks(i);

    made_.first_flag = count_total_;
    made_.first_change = count_total_ + flag_total_;
    made_.size = made_.first_change + 2 * watched_bits_;
    if (count_total_ != 0) made_.counts = add_hidden(kCountsName, 32 * count_total_);
    if (flag_total_ != 0) made_.flags = add_hidden(kCountsName, flag_total_);
    for (const auto& [routine, checks] : counters_) count_in(routine, checks);
    if (watched_bits_ != 0) add_sampler();
    for (auto& [point, counter] : flagged_)
      made_.points.emplace_back(std::move(point), made_.first_flag + counter);
    for (auto& [point, counter] : changed_)
      made_.points.emplace_back(std::move(point), made_.first_change + counter);
    return std::move(made_);
  }

 private:
  /// The counter of a Check, or the first of those that its index chooses among.
  struct Counter {
    uint32_t number = 0;
    bool is_flag = false;
  };

  VariableId add_hidden(std::string_view name, uint32_t width) {
    return tables_.add(Variable{.name = std::string(name), .scope = ScopeId{0}, .type = Type::bits(width)});
  }

  [[nodiscard]] Point point_of(const Routine& routine, const Instruction& check) const {
    const std::string& label = program_.texts[check.m];
    Point point = is_mark(check) ? parse_point(label) : Point{.name = label.empty() ? "cover" : label};
    point.where = program_.locations[check.location];
    place_point(point, program_, routine.scope);
    return point;
  }

  [[nodiscard]] bool marks_code(const Instruction& step) const {
    return is_mark(step) && parse_point(program_.texts[step.m]).is_code();
  }

  /// Returns the counter of its lowest bit's rises, among those of the changes.
  uint32_t watch(VariableId variable) {
    made_.watched.push_back(variable);
    return 2 * std::exchange(watched_bits_, watched_bits_ + program_[variable].type.number);
  }

  // Toggles.

  /// The variables that are only ever a copy of another, as most ports are.
  [[nodiscard]] std::map<VariableId, VariableId> find_copies() const {
    std::map<VariableId, VariableId> copies;
    std::vector<uint32_t> writes(program_.variables.size());
    for (const Routine& routine : program_.routines)
      for (const Instruction& step : routine.code) {
        if (step.code < Code::Store || is_trigger(step.code)) continue;
        for (const Value operand : step.operands)
          if (is_place(routine[operand].code)) ++writes[index_of(extent_of(routine, operand).variable)];
        if (routine.kind != Routine::Kind::Assign || routine.code.size() != 4 || step.code != Code::Store)
          continue;
        const Instruction& to = routine[step.operands[0]];
        const Instruction& value = routine[step.operands[1]];
        if (to.code == Code::Variable && value.code == Code::Load &&
            routine[value.operands[0]].code == Code::Variable)
          copies[static_cast<VariableId>(to.n)] = static_cast<VariableId>(routine[value.operands[0]].n);
      }
    std::erase_if(copies, [&](const auto& copy) { return writes[index_of(copy.first)] != 1; });
    return copies;
  }

  /// As Verilator chooses them.
  [[nodiscard]] bool is_signal(const Variable& variable) const {
    constexpr uint32_t kWidest = 256;
    const Scope::Kind scope = program_[variable.scope].kind;
    return variable.shape != ShapeId::None && variable.lifetime == Lifetime::Static &&
           !variable.is_uncounted && !variable.is_hidden() && !variable.name.starts_with('_') &&
           variable.type.number <= kWidest &&
           (scope == Scope::Kind::Instance || scope == Scope::Kind::Generate);
  }

  void watch_signals() {
    const std::map<VariableId, VariableId> copies = find_copies();
    std::map<VariableId, uint32_t> first_counters;
    for (uint32_t i = 0; i < program_.variables.size(); ++i) {
      const Variable& variable = program_.variables[i];
      if (!is_signal(variable)) continue;
      VariableId source{i};
      for (size_t steps = 0; copies.contains(source) && steps < copies.size(); ++steps)
        source = copies.at(source);
      if (!first_counters.contains(source)) first_counters[source] = watch(source);
      std::vector<std::string> names(variable.type.number);
      name_bits(program_, program_[variable.shape], variable.name, names);
      Point point{.kind = Point::Kind::Rise, .where = program_.locations[variable.location]};
      place_point(point, program_, variable.scope);
      for (uint32_t counter = 0; counter < 2 * names.size(); ++counter) {
        point.kind = counter % 2 == 0 ? Point::Kind::Rise : Point::Kind::Fall;
        point.name = names[counter / 2];
        if (!point.name.empty()) changed_.emplace_back(point, first_counters[source] + counter);
      }
    }
  }

  void add_sampler() {
    made_.sample = add_hidden("$sample", round_up(watched_bits_, 32));
    add_routine(tables_, {.kind = Routine::Kind::Final, .scope = ScopeId{0}}, [&](Builder& b) {
      std::vector<Value> parts;
      uint32_t done = 0;
      const auto store_word = [&] {
        b.store(b.part(b.variable(made_.sample), (done - 1) / 32 * 32, 32),
                b.resize(b.concat(std::exchange(parts, {})), 32));
      };
      for (const VariableId variable : made_.watched)
        for (uint32_t bit = 0, width = program_[variable].type.number; bit < width;) {
          const uint32_t count = std::min(width - bit, 32 - done % 32);
          parts.push_back(b.load(b.part(b.variable(variable), bit, count)));
          bit += count;
          done += count;
          if (done % 32 == 0) store_word();
        }
      if (!parts.empty()) store_word();
    });
  }

  // Lines and branches in logic.

  void find_marked_callers() {
    for (const Routine& routine : program_.routines)
      reaches_code_.push_back(
          std::ranges::any_of(routine.code, [&](const auto& step) { return marks_code(step); }));
    for (bool has_grown = kinds_.has_code(); std::exchange(has_grown, false);)
      for (size_t i = 0; i < reaches_code_.size(); ++i)
        for (const Instruction& step : program_.routines[i].code)
          if (step.code == Code::Call && reaches_code_[step.n] && !reaches_code_[i])
            has_grown = reaches_code_[i] = true;
  }

  /// Whether it has no branch or call, and does not load what it stores.
  [[nodiscard]] static bool is_formula(const Routine& routine) {
    std::set<VariableId> loaded;
    std::set<VariableId> stored;
    for (const Instruction& step : routine.code) {
      if (step.code == Code::Load || step.code == Code::Store)
        (step.code == Code::Load ? loaded : stored).insert(extent_of(routine, step.operands[0]).variable);
      else if (!is_pure(step.code) && !is_place(step.code) && !is_mark(step) && step.code != Code::Block &&
               step.code != Code::End)
        return false;
    }
    return routine.locals.empty() &&
           std::ranges::none_of(stored, [&](VariableId id) { return loaded.contains(id); });
  }

  size_t copy_routine(size_t index) {
    Routine copy = program_.routines[index];
    std::map<int64_t, VariableId> locals;
    for (VariableId& local : copy.locals) {
      const VariableId own = tables_.add(Variable(program_[local]));
      if (copy.result == local) copy.result = own;
      locals[static_cast<int64_t>(std::exchange(local, own))] = own;
    }
    for (Instruction& step : copy.code)
      if ((step.code == Code::Variable || step.code == Code::Declare) && locals.contains(step.n))
        step.n = static_cast<int64_t>(locals[step.n]);
    return index_of(tables_.add(std::move(copy)));
  }

  /// Two states follow a formula's x bit by bit, as long as it stays one. So its marks move to a copy.
  void flag_logic(size_t index) {
    const bool is_copied = is_formula(program_.routines[index]);
    if (is_copied) index = copy_routine(index);  // The marks that stay behind are dropped with the others.
    std::map<int64_t, size_t> callees;
    std::vector<VariableId> flags;
    add_flags(index, is_copied, callees, flags);
    Rewriter::rewrite(tables_, index, [&](Rewriter& b, const Instruction& step, Value old) {
      for (const VariableId flag : old == Value{0} ? flags : std::vector<VariableId>())
        b.store(flag, b.constant(1, 0));
      return b.keep(step);
    });
  }

  /// Each routine of logic gets its own copy of what it calls, since a flag must have one writer.
  void add_flags(size_t index, bool drops_stores, std::map<int64_t, size_t>& callees,
                 std::vector<VariableId>& flags) {
    for (size_t at = 0; at < program_.routines[index].code.size(); ++at) {
      const int64_t callee = program_.routines[index].code[at].n;
      if (program_.routines[index].code[at].code != Code::Call || !reaches_code_[callee]) continue;
      if (!callees.contains(callee)) add_flags(callees[callee] = copy_routine(callee), false, callees, flags);
      program_.routines[index].code[at].n = static_cast<int64_t>(callees[callee]);
    }
    Rewriter::rewrite(tables_, index, [&](Rewriter& b, const Instruction& step, Value) {
      if (step.code == Code::Store && drops_stores) return Value::None;
      if (!marks_code(step)) return b.keep(step);
      const VariableId flag = flags.emplace_back(add_hidden("$reached", 1));
      changed_.emplace_back(point_of(b.routine(), step), watch(flag));
      b.when(b.now(step.operands[0]), [&] { b.store(flag, b.constant(1, 1)); });
      return Value::None;
    });
  }

  // What processes count.

  void number_checks(size_t index) {
    const Routine& routine = program_.routines[index];
    std::map<Value, Counter>& own = counters_[index];
    for (uint32_t at = 0; at < routine.code.size(); ++at) {
      const Instruction& step = routine.code[at];
      if (!is_mark(step) && (step.code != Code::Check || static_cast<CheckKind>(step.n) != CheckKind::Cover))
        continue;
      const Point point = point_of(routine, step);
      if (!kinds_.has(kind_of(point)) || (point.is_code() && routine.is_combinational())) continue;
      const bool is_flag = point.kind == Point::Kind::Antecedent;
      uint32_t& total = is_flag ? flag_total_ : count_total_;
      const auto [known, is_new] = numbers_.try_emplace(point, total);
      own[Value{at}] = {known->second, is_flag};
      for (const std::string_view name : is_new ? split(point.name, '\n') : std::vector<std::string_view>()) {
        Point each{point.kind,  std::string(name), point.scope, point.module,
                   point.where, point.column,      point.lines, point.goal};
        if (!name.empty()) (is_flag ? flagged_ : made_.points).emplace_back(std::move(each), total);
        ++total;
      }
    }
  }

  /// A `cover` or a bin stays, since logic that has one runs as a process does.
  void count_in(size_t index, const std::map<Value, Counter>& counters) {
    Rewriter::rewrite(tables_, index, [&](Rewriter& b, const Instruction& step, Value old) {
      if (const auto found = counters.find(old); found != counters.end()) count(b, step, found->second);
      const bool stays = !is_mark(step) || parse_point(program_.texts[step.m]).kind == Point::Kind::Bin;
      return stays ? b.keep(step) : Value::None;
    });
  }

  void count(Rewriter& b, const Instruction& check, Counter counter) const {
    const Value is_reached = b.now(check.operands[0]);
    if (counter.is_flag)
      return b.when(is_reached,
                    [&] { b.store(b.part(b.variable(made_.flags), counter.number, 1), b.constant(1, 1)); });
    const auto names = static_cast<uint32_t>(1 + std::ranges::count(program_.texts[check.m], '\n'));
    Value place = b.part(b.variable(made_.counts), int64_t{32} * counter.number, 32 * names);
    if (check.operands.size() > 1) {
      const Constant* index = b.constant_of(b.now(check.operands[1]));
      place = index != nullptr ? b.part(place, static_cast<int64_t>(32 * index->value.low_word()), 32)
                               : b.add(Code::Index, Type::bits(32), {place, b.now(check.operands[1])}, 0, 32);
    }
    const Value before = b.load(place);
    const Value has_room = b.invert(b.binary(Code::Eq, before, b.constant(32, UINT32_MAX)));
    b.when(b.binary(Code::And, is_reached, has_room),
           [&] { b.store(place, b.binary(Code::Add, before, b.integer(1))); });
  }

  Program& program_;
  Tables tables_;
  const CoverKinds kinds_;
  Counters made_;
  std::vector<bool> reaches_code_;  ///< For each routine: it or a callee marks a line or a branch.
  std::map<Point, uint32_t> numbers_;
  std::map<size_t, std::map<Value, Counter>> counters_;  ///< By routine and Check.
  std::vector<std::pair<Point, uint32_t>> flagged_;
  std::vector<std::pair<Point, uint32_t>> changed_;
  uint32_t count_total_ = 0;
  uint32_t flag_total_ = 0;
  uint32_t watched_bits_ = 0;
};

}  // namespace

void choose_marks(Program& program, CoverKinds kinds) {
  std::optional<Tables> tables;
  for (size_t i = 0; i < program.routines.size(); ++i) {
    if (!has_mark(program.routines[i])) continue;
    if (!tables) tables.emplace(program);
    Rewriter::rewrite(*tables, i, [&](Rewriter& b, const Instruction& step, Value) {
      if (!is_mark(step)) return b.keep(step);
      Point point = parse_point(program.texts[step.m]);
      const std::optional<Point::Kind> kind = chosen_kind(point, kinds);
      if (!kind) return Value::None;
      point.kind = *kind;
      return b.act(Code::Check, b.operands_now(step), step.n, tables->text(point_text(point)));
    });
    drop_unused(program.routines[i].code, is_pure);
  }
}

Counters add_counters(Program& program, CoverKinds kinds) { return Counting(program, kinds).run(); }

}  // namespace verilane::program
