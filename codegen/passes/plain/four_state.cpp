// Gives each load, store, call and trigger its rails. operators.h has what lies between them.
#include "codegen/passes/plain/four_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "codegen/ir/interpret/text.h"
#include "codegen/passes/plain/operators.h"
#include "codegen/passes/plain/origins.h"
#include "support/threads.h"

namespace verilane::program {
namespace {

constexpr Type kBit = Type::bits(1);
constexpr Type kInt = Type::bits(32);

std::string name_of(Roles role) {
  if (role >= kFirstTag) return fmt::format("origin{}", std::countr_zero(role / kFirstTag));
  return role == kKnown ? "known" : role == kLow ? "low" : "floating";
}

/// What all routines share.
struct Setting {
  const Reach& reach;
  const Companions& companions;
  const OriginTable* origins = nullptr;
  Roles tags = 0;
  VariableId suspect = VariableId::None;
  std::map<std::pair<Extent, Code>, Location> resets;  ///< The asynchronous ones of hardware that may be x.
};

class RoutineLowering {
 public:
  RoutineLowering(Rewriter& builder, Setting& setting, size_t routine)
      : b_(builder),
        setting_(setting),
        companions_(setting.companions),
        routine_(routine),
        ops_(builder, setting.reach, routine,
             [&setting, routine](Value old) { return setting.origins->of(routine, old); }) {}

  /// Gives None for an operation that may give x, whose code is made on demand.
  Value lower(const Instruction& step, Value old) {
    const Code code = step.code;
    if (setting_.tags != 0) note_suspects(step, old);
    if (code == Code::Else || code == Code::End) ops_.close();
    const Value result = lower_one(step, old);
    if (code >= Code::If && code <= Code::Loop) ops_.open();
    if (code == Code::Wait && setting_.tags != 0) b_.store(setting_.suspect, b_.integer(0));
    return result;
  }

 private:
  [[nodiscard]] Type type_of(Value old) const { return b_.old()[old].type; }
  [[nodiscard]] VariableId root_of(Value place) const { return program::root_of(b_.old(), place); }
  Value ones(Value old) { return ops_.get(old, kOnes); }

  std::vector<Value> ones_of(const Instruction& step) {
    std::vector<Value> operands;
    for (const Value operand : step.operands) operands.push_back(ones(operand));
    return operands;
  }

  /// The rails of an aggregate value.
  [[nodiscard]] Roles roles_of(Value old) const {
    if (!ops_.is_unknown(old)) return 0;
    return kKnown | setting_.tags | (setting_.reach.floats(routine_, old) ? kFloating : 0);
  }
  Value give_ones(Value old, Value value) {
    ops_.give(old, kOnes, value);
    return value;
  }

  Value lower_one(const Instruction& step, Value old) {
    const Code code = step.code;
    if (is_place(code)) return lower_place(step, old);
    if (is_hardware_edge(step)) return lower_hardware_edge(step);
    switch (code) {
      case Code::Load:
      case Code::Sampled: return lower_load(step, old);
      case Code::Size:
      case Code::HasKey: return lower_query(step);
      case Code::Declare: companions_.declare(b_, static_cast<VariableId>(step.n)); return b_.keep(step);
      case Code::Store:
      case Code::StoreLater:
      case Code::Insert:
      case Code::Erase:
      case Code::Resize: lower_store(step, old); return Value::None;
      case Code::Call:
      case Code::Spawn: return lower_call(step, old);
      case Code::Wait: return lower_wait(step);
      case Code::Format: return lower_format(step);
      case Code::BitsOfToken:
      case Code::ReadImage: return lower_input(step, old);
      case Code::Eq:
      case Code::Same:
        if (!type_of(step.operands[0]).is_bits()) return compare_aggregates(step, old);
        break;
      case Code::Mux:
      case Code::Default:
      case Code::Make:
      case Code::Sort:
        if (!step.type.is_bits()) return lower_aggregate(step, old);
        break;
      default: break;
    }
    if (ops_.is_unknown(old)) return Value::None;
    return sees_unknowns(code) ? ops_.test(step) : b_.like(step, ones_of(step));
  }

  // Places.

  /// One bit: no index of the place has x or z.
  Value is_valid(Value place) {
    const auto found = validity_.find(place);
    return found != validity_.end() ? found->second : ops_.filled(1, true);
  }

  Value lower_place(const Instruction& step, Value old) {
    if (step.code == Code::Variable) return b_.keep(step);
    std::vector<Value> operands = {b_.now(step.operands[0])};
    if (validity_.contains(step.operands[0])) validity_[old] = is_valid(step.operands[0]);
    if (step.operands.size() > 1) {
      operands.push_back(ops_.get(step.operands[1], kRaw));
      if (ops_.is_unknown(step.operands[1])) {
        const Value outer = is_valid(old);
        validity_[old] = ops_.both(outer, ops_.get(step.operands[1], kIsKnown));
      }
    }
    return b_.like(step, std::move(operands));
  }

  /// One bit: no index of the place is out of range. All of them must be aligned.
  Value is_inside(Value place) {
    const Instruction& step = b_.old()[place];
    if (step.code == Code::Variable) return ops_.filled(1, true);
    const Value outer = is_inside(step.operands[0]);
    if (step.code != Code::Index && step.code != Code::SignedIndex) return outer;
    const IndexRange range = range_of_index(b_.old(), step);
    if (!range.can_miss) return outer;
    const Value index = ops_.get(step.operands[1], kRaw);
    const bool fits = range.first == 0 && static_cast<uint64_t>(range.last) < low_mask(b_.width(index) - 1);
    const uint32_t width = fits ? b_.width(index) : std::max(b_.width(index), 62U) + 2;
    const Bits first = range.first < 0 ? ~Bits(width, ~range.first) : Bits(width, range.first);
    Value offset = b_.resize(index, width, step.code == Code::SignedIndex);
    if (range.first != 0) offset = b_.binary(Code::Sub, offset, b_.constant(first));
    const Value count = b_.constant(width, std::max<int64_t>(range.last - range.first + 1, 0));
    return ops_.both(outer, b_.binary(Code::Less, offset, count));
  }

  Value unless_invalid(Value place, Value loaded) {
    if (!validity_.contains(place)) return loaded;
    const Type type = b_.type(loaded);
    return type.is_bits() ? ops_.gate(is_valid(place), loaded)
                          : b_.mux(is_valid(place), loaded, nothing(type));
  }
  Value nothing(Type type) { return type.is_aggregate() ? b_.add(Code::Default, type) : b_.text(""); }

  Value lower_load(const Instruction& step, Value old) {
    const Value place = step.operands[0];
    const Value value = b_.keep(step);
    if (!ops_.is_unknown(old)) return unless_invalid(place, value);
    const bool has_rails = setting_.reach.is_unknown(root_of(place));
    for_each_role(has_rails ? companions_.roles_of(root_of(place)) : setting_.tags, [&](Roles role) {
      // In hardware, how an array is read decides whether it is a memory, and its rails must follow suit.
      if (role == kFloating && !setting_.reach.floats(routine_, old) && b_.program().reading == Reading::Sim)
        return;
      ops_.give(old, role,
                has_rails ? unless_invalid(place, b_.like(step, {companions_.place(b_, place, role)}))
                          : ops_.filled(step.type.number, false));
    });
    if (step.type.is_bits() && setting_.tags != 0) tag_missing_bits(step, old);
    if (has_rails) {
      give_ones(old, unless_invalid(place, value));
      const auto reset = resets_.find(root_of(place));
      return reset != resets_.end() ? with_reset_decided(old, reset->second) : ones(old);
    }
    const Value valid = is_valid(place);
    ops_.give(old, kIsKnown, ops_.both(valid, is_inside(place)));
    ops_.give(old, kRaw, value);
    return Value::None;
  }

  /// An unknown bit with no origin was never stored, or is not there at all.
  void tag_missing_bits(const Instruction& load, Value old) {
    const uint32_t width = load.type.number;
    Value is_tagged = ops_.filled(width, false);
    for_each_role(setting_.tags, [&](Roles tag) { is_tagged = ops_.either(is_tagged, ops_.get(old, tag)); });
    for_each_role(setting_.tags, [&](Roles tag) {
      Value bits = ops_.both(ops_.invert(is_tagged), ops_.own_tag(old, tag, width));
      bits = ops_.either(bits, ops_.get(old, tag));
      for (const Instruction* step = &b_.old()[load.operands[0]]; step->code != Code::Variable;
           step = &b_.old()[step->operands[0]]) {
        if (step->operands.size() < 2 || !ops_.is_unknown(step->operands[1])) continue;
        const Value of_index = ops_.repeat(ops_.first_tag(step->operands[1], tag), width);
        bits = ops_.mux(ops_.get(step->operands[1], kIsKnown), bits, of_index);
      }
      ops_.give(old, tag, bits);
    });
  }

  Value lower_query(const Instruction& step) {
    const Value result = unless_invalid(step.operands[0], b_.like(step, ones_of(step)));
    return step.code == Code::Size ? result : ops_.both(result, ops_.get(step.operands[1], kIsKnown));
  }

  void lower_store(const Instruction& step, Value old) {
    const Value place = step.operands[0];
    const bool edits = step.code >= Code::Insert;
    const size_t data = step.code == Code::Insert ? 2 : edits ? 0 : 1;
    std::vector<Value> operands = ones_of(step);
    Value floating = Value::None;
    if (step.code == Code::Store && operands.size() > 2) {
      floating = operands.back();
      operands.pop_back();
    }
    std::vector<std::pair<Roles, Value>> parts;
    for_each_role(companions_.roles_of(root_of(place)) | kOnes, [&](Roles role) {
      Value value = data == 0 ? Value::None : ops_.get(step.operands[data], role);
      if (floating != Value::None) {
        const uint32_t width = b_.width(value);
        const bool is_tag = (role & setting_.tags) != 0;
        value = ops_.blend(
            floating, is_tag ? ops_.own_tag(old, role, width) : ops_.filled(width, role == kFloating), value);
      }
      parts.emplace_back(role, value);
    });
    Value valid = is_valid(place);
    if (edits) valid = ops_.both(valid, ops_.get(step.operands[1], kIsKnown));
    const auto store_all = [&] {
      for (const auto& [role, value] : parts) {
        operands[0] = role == kOnes ? b_.now(place) : companions_.place(b_, place, role);
        if (data != 0) operands[data] = value;
        b_.like(step, operands);
      }
    };
    if (const Constant* always = b_.constant_of(valid); always != nullptr && always->value.is_ones())
      return store_all();
    b_.when(valid, store_all);
  }

  // Aggregates.

  Value lower_aggregate(const Instruction& step, Value old) {
    const std::vector<Value> own = ones_of(step);
    Value is_lost = Value::None;  // Under an unknown condition, sides that differ give the default.
    if (step.code == Code::Mux && ops_.is_unknown(step.operands[0])) {
      const Value are_equal = b_.binary(Code::Eq, own[1], own[2]);
      is_lost = ops_.invert(ops_.either(are_equal, ops_.get(step.operands[0], kIsKnown)));
    }
    Value result = Value::None;
    for_each_role(roles_of(old) | kOnes, [&](Roles role) {
      std::vector<Value> operands = own;
      const size_t end = step.code == Code::Sort ? 1 : operands.size();
      for (size_t i = step.code == Code::Mux ? 1 : 0; i < end; ++i)
        operands[i] = ops_.get(step.operands[i], role);
      result = b_.like(step, std::move(operands));  // That of kOnes comes last.
      if (is_lost != Value::None) result = b_.mux(is_lost, nothing(step.type), result);
      ops_.give(old, role, result);
    });
    return result;
  }

  /// The places of two aggregates, and of which of their bits are known.
  using Sides = std::array<Value, 4>;

  void compare_parts(const Sides& sides, VariableId differs, VariableId is_unsure) {
    const Type type = b_.type(sides[0]);
    const auto raise = [&](VariableId flag, Value bit) { b_.store(flag, ops_.either(bit, b_.load(flag))); };
    const auto each = [&](Code code, Type part, Value index, int64_t n) {
      Sides inner = sides;
      for (Value& side : inner)
        side = b_.add(code, part, index == Value::None ? std::vector{side} : std::vector{side, index}, n);
      compare_parts(inner, differs, is_unsure);
    };
    if (!type.is_aggregate()) {
      Sides values = sides;
      for (Value& value : values) value = b_.load(value);
      if (!type.is_bits()) return raise(differs, b_.invert(b_.binary(Code::Eq, values[0], values[1])));
      const Value known = ops_.both(values[2], values[3]);
      raise(differs, ops_.any(ops_.both(ops_.differ(values[0], values[1]), known)));
      return raise(is_unsure, ops_.any(ops_.invert(known)));
    }
    const std::vector<Type> parts = b_.program()[type].parts;
    for (size_t i = 0; type.kind == Type::Kind::Record && i < parts.size(); ++i)
      each(Code::Field, parts[i], Value::None, static_cast<int64_t>(i));
    if (type.kind == Type::Kind::Record) return;
    const bool is_map = type.kind == Type::Kind::Map;
    const Value size = b_.add(Code::Size, kInt, {sides[0]});
    raise(differs, b_.invert(b_.binary(Code::Eq, size, b_.add(Code::Size, kInt, {sides[1]}))));
    const VariableId count = b_.temporary(kInt);
    const VariableId key = is_map ? b_.temporary(parts[0]) : count;
    b_.store(count, b_.integer(0));
    if (is_map) b_.store(key, b_.add(Code::NextKey, parts[0], {sides[0]}));
    b_.loop([&](Value end) {
      b_.exit_if(b_.binary(Code::Eq, size, b_.load(count)), end);
      const Value index = b_.load(key);
      if (is_map) raise(differs, b_.invert(b_.add(Code::HasKey, kBit, {sides[1], index})));
      each(Code::Element, parts.back(), index, 0);
      if (is_map) b_.store(key, b_.add(Code::NextKey, parts[0], {sides[0], index}));
      const Value one = b_.integer(1);
      b_.store(count, b_.binary(Code::Add, b_.load(count), one));
    });
  }

  Value compare_aggregates(const Instruction& step, Value old) {
    const Value a = step.operands[0];
    const Value b = step.operands[1];
    if (step.code == Code::Same || !ops_.is_unknown(old)) {
      Value result = ops_.filled(1, true);
      for_each_role((roles_of(a) & ~setting_.tags) | kOnes, [&](Roles role) {
        const Value left = ops_.get(a, role);
        result = ops_.both(result, b_.binary(Code::Eq, left, ops_.get(b, role)));
      });
      return result;
    }
    const auto kept = [&](Value value) {
      const VariableId variable = b_.temporary(b_.type(value));
      b_.store(variable, value);
      return variable;
    };
    const auto side = [&](Value whole, Roles role) { return b_.variable(kept(ops_.get(whole, role))); };
    const VariableId differs = kept(ops_.filled(1, false));
    const VariableId is_unsure = kept(ops_.filled(1, false));
    compare_parts({side(a, kOnes), side(b, kOnes), side(a, kKnown), side(b, kKnown)}, differs, is_unsure);
    const Value low = b_.load(differs);
    ops_.give(old, kLow, low);
    return give_ones(old, ops_.invert(ops_.either(low, b_.load(is_unsure))));
  }

  // Calls, waits and text.

  Value lower_call(const Instruction& step, Value old) {
    for (const Value operand : step.operands) {
      if (!validity_.contains(operand)) continue;
      b_.when(ops_.invert(is_valid(operand)), [&] {
        b_.act(Code::Report, {b_.text("a reference whose index has x or z is not supported")},
               static_cast<int64_t>(ReportKind::Refusal));
      });
    }
    const auto pass = [&](Value operand, Roles role) { return ops_.get(operand, role); };
    const auto receive = [&](Roles role, Value value) { ops_.give(old, role, value); };
    return give_ones(old, companions_.call(b_, step, ones_of(step), pass, receive));
  }

  /// A rising edge reaches 1 or leaves 0.
  Value lower_wait(const Instruction& wait) {
    std::vector<Value> triggers;
    for (const Value old : wait.operands) {
      const Instruction& trigger = b_.old()[old];
      triggers.push_back(b_.now(old));
      if (trigger.code == Code::After || is_hardware_edge(trigger)) continue;
      const Value place = trigger.operands[0];
      const Code code = trigger.code == Code::Changes ? Code::Changes : opposite(trigger.code);
      for_each_role(
          companions_.roles_of(root_of(place)) & (code != Code::Changes ? kLow : ~setting_.tags),
          [&](Roles role) { triggers.push_back(b_.act(code, {companions_.place(b_, place, role)})); });
    }
    return b_.like(wait, std::move(triggers));
  }

  [[nodiscard]] static Code opposite(Code edge) { return edge == Code::Rises ? Code::Falls : Code::Rises; }
  [[nodiscard]] bool is_hardware_edge(const Instruction& trigger) const {
    return b_.program().reading == Reading::Run &&
           (trigger.code == Code::Rises || trigger.code == Code::Falls) &&
           companions_.of(root_of(trigger.operands[0]), kLow) != VariableId::None;
  }

  /// A clock has both rails. A reset acts by level, so it has the one that says it is asserted.
  Value lower_hardware_edge(const Instruction& trigger) {
    const Value place = trigger.operands[0];
    const Value low = companions_.place(b_, place, kLow);
    const auto is_other_edge = [&](const Instruction& step) {
      return is_trigger(step.code) && step.code != Code::After &&
             extent_of(b_.old(), step.operands[0]) != extent_of(b_.old(), place);
    };
    const auto tests_it = [&](const Instruction& step) {
      return step.code == Code::Load && root_of(step.operands[0]) == root_of(place);
    };
    if (std::ranges::none_of(b_.old().code, is_other_edge) || std::ranges::none_of(b_.old().code, tests_it))
      return b_.act(trigger.code, {b_.now(place), low});
    resets_[root_of(place)] = trigger.code;
    setting_.resets.try_emplace({extent_of(b_.old(), place), trigger.code}, trigger.location);
    return b_.act(Code::Rises, {trigger.code == Code::Rises ? b_.now(place) : low});
  }

  /// Spells out that one rail of a reset excludes the other, so that either tells that it is asserted.
  Value with_reset_decided(Value old, Code edge) {
    const auto [asserted, other] = edge == Code::Rises ? std::pair(kOnes, kLow) : std::pair(kLow, kOnes);
    const Value is_idle = ops_.invert(ops_.get(old, asserted));
    ops_.give(old, other, ops_.both(is_idle, ops_.get(old, other)));
    return ones(old);
  }

  Value lower_format(const Instruction& step) {
    std::string letters = b_.program().texts[step.n];
    std::vector<Value> operands = ones_of(step);
    for (size_t i = 1; i < operands.size(); ++i) {
      const Value old = step.operands[i];
      if (!ops_.is_unknown(old) || letters[i - 1] == 'r') continue;
      letters[i - 1] = letters[i - 1] == 's' ? 'S' : 'U';
      const Value unknown = ops_.invert(ops_.get(old, kKnown));
      operands[i] = b_.concat({operands[i], unknown, ops_.get(old, kFloating)});
    }
    return b_.add(Code::Format, step.type, std::move(operands), b_.tables().text(letters));
  }

  Value lower_input(const Instruction& step, Value old) {
    const std::vector<Value> operands = ones_of(step);
    const auto read = [&](Digits digits) {
      return b_.add(step.code, step.type, operands, with_digits(step.n, digits), step.m);
    };
    const Value value = give_ones(old, read(Digits::Ones));
    for_each_role(roles_of(old), [&](Roles role) {
      if (role == kKnown || role == kFloating)
        ops_.give(old, role, read(role == kKnown ? Digits::Known : Digits::Floating));
      else if (step.code == Code::ReadImage)  // Where a word is x, its ones are 0.
        ops_.give(
            old, role,
            (setting_.origins->of(routine_, old) * kFirstTag & role) != 0 ? read(Digits::Unknown) : value);
    });
    return value;
  }

  void note_suspects(const Instruction& step, Value old) {
    if (old == Value{0} && b_.routine().kind != Routine::Kind::Subroutine &&
        b_.routine().kind != Routine::Kind::Always)
      b_.store(setting_.suspect, b_.integer(0));
    if (step.code != Code::If && step.code != Code::Check && !sees_unknowns(step.code)) return;
    for (const Value operand : step.operands) {
      if (!ops_.is_unknown(operand) || !type_of(operand).is_bits() || b_.old()[operand].code == Code::Const)
        continue;
      std::vector<Value> bits;
      const Value is_suspect = ops_.invert(ops_.get(operand, kIsKnown));
      b_.when(is_suspect, [&] {
        ops_.open();
        for_each_role(setting_.tags, [&](Roles tag) { bits.push_back(ops_.first_tag(operand, tag)); });
        b_.store(setting_.suspect, b_.resize(b_.concat(bits), 32));
        ops_.close();
      });
    }
  }

  Rewriter& b_;
  Setting& setting_;
  const Companions& companions_;
  size_t routine_;
  Operators ops_;
  std::unordered_map<Value, Value> validity_;  ///< Of the old places that may have an unknown index.
  std::map<VariableId, Code> resets_;
};

/// Copies each rail in a routine of its own, since later passes drop a routine that is just one copy.
bool split_copy(Tables& tables, const Setting& setting, size_t index,
                std::map<VariableId, VariableId>& sources) {
  const Routine routine = tables.program().routines[index];
  const VariableId to = extent_of(routine, routine.code.back().operands[0]).variable;
  const VariableId from = extent_of(routine, routine[routine.code.back().operands[1]].operands[0]).variable;
  const Roles roles = setting.companions.roles_of(to);
  if (setting.tags != 0 || (roles & ~setting.companions.roles_of(from)) != 0 ||
      (roles != 0 && !setting.reach.is_unknown(from)))
    return false;
  if (roles != 0) sources[to] = from;
  for_each_role(roles, [&](Roles role) {
    add_routine(tables, {.kind = routine.kind, .scope = routine.scope, .location = routine.location},
                [&](Builder& b) {
                  b.store(setting.companions.of(to, role), b.load(setting.companions.of(from, role)));
                });
  });
  return true;
}

/// A process would take that step for an edge of its clock, which a reset that acts by level cannot do.
void forbid_step_to_x(Tables& tables, const Setting& setting, const Extent& reset, Code edge,
                      Location location) {
  const ScopeId scope = tables.program()[reset.variable].scope;
  const VariableId was_idle = add_companion(tables, reset.variable, "was_idle", kBit);
  add_routine(tables, {.kind = Routine::Kind::Latch, .scope = scope, .location = location}, [&](Builder& b) {
    const Value high = b.load(b.place_of(reset));
    const Value low =
        b.load(b.place_of({setting.companions.of(reset.variable, kLow), reset.first, reset.end}));
    const Value is_known = b.binary(Code::Or, high, low);
    b.when(is_known, [&] { b.store(was_idle, edge == Code::Rises ? low : high); });
    const Value is_lost = b.invert(is_known);
    b.when(b.binary(Code::And, is_lost, b.load(was_idle)), [&] {
      b.act(Code::Report,
            {b.text("an asynchronous reset went from idle to x, which only verilane sim can follow")},
            static_cast<int64_t>(ReportKind::Refusal));
    });
  });
}

void set_initial_values(Tables& tables, const Setting& setting, VariableId id) {
  Program& program = tables.program();
  Variable& variable = program.variables[index_of(id)];
  const bool starts_unknown =
      std::exchange(variable.is_four_state, false) && variable.initial == ConstantId::None;
  if (variable.lifetime != Lifetime::Static || !variable.type.is_bits()) return;
  const uint32_t width = variable.type.number;
  for_each_role(setting.companions.roles_of(id), [&](Roles role) {
    const bool is_tag = (role & setting.tags) != 0;
    if (is_tag ? (setting.origins->of(id) * kFirstTag & role) == 0 : starts_unknown) return;
    const Constant given =
        variable.initial == ConstantId::None ? Constant{Bits(width)} : program[variable.initial];
    const Bits z = given.z.resized(width);
    const Bits known = ~(given.x.resized(width) | z);
    program.variables[index_of(setting.companions.of(id, role))].initial =
        tables.constant({is_tag           ? Bits::ones(width)
                         : role == kKnown ? known
                         : role == kLow   ? known & ~given.value
                                          : z});
  });
}

FourStates lower_four_states(Tables& tables, const FourStateOptions& options) {
  Program& program = tables.program();
  const Reach reach(program, options);
  FourStates found;
  std::optional<OriginTable> origins;
  std::vector<Roles> roles = reach.rails();
  const Roles tags = options.traces_origins ? origins.emplace(program, reach, found.origins).tags() : 0;
  for (Roles& each : roles) each |= each != 0 ? tags : 0;
  const Companions companions(tables, roles, name_of);
  if (tags != 0) found.suspect = tables.add(Variable{.name = "$suspect", .scope = ScopeId{0}, .type = kInt});
  Setting setting = {reach, companions, origins ? &*origins : nullptr, tags, found.suspect};

  std::map<VariableId, VariableId> copies;
  for (size_t i = 0, count = program.routines.size(); i < count; ++i) {
    if (reach.is_copy(i) && split_copy(tables, setting, i, copies)) continue;
    std::optional<RoutineLowering> lowering;
    Rewriter::rewrite(tables, i, [&](Rewriter& b, const Instruction& step, Value old) {
      return (lowering ? *lowering : lowering.emplace(b, setting, i)).lower(step, old);
    });
    // A Load may be there only to wake its routine.
    drop_unused(program.routines[i].code, [](Code code) { return is_pure(code) || is_place(code); });
  }
  std::set<std::pair<Extent, Code>> guarded;
  for (const auto& [reset, location] : setting.resets) {
    Extent source = reset.first;
    while (copies.contains(source.variable)) source.variable = copies[source.variable];
    if (guarded.emplace(source, reset.second).second)
      forbid_step_to_x(tables, setting, source, reset.second, location);
  }
  for (uint32_t i = 0; i < roles.size(); ++i) {
    const VariableId id{i};
    set_initial_values(tables, setting, id);
    if (roles[i] != 0 && program[id].lifetime == Lifetime::Static)
      found.rails[id] = {companions.of(id, kKnown), companions.of(id, kLow), companions.of(id, kFloating)};
  }
  for (Constant& constant : program.constants) constant.x = constant.z = {};
  return found;
}

}  // namespace

FourStates make_plain_in_four_states(Program& program, const FourStateOptions& options) {
  FourStates found;
  on_large_stack([&] {
    Tables tables(program);
    split_tristate_gates(tables);
    lower_delays(tables);
    std::ignore = lower_nets(tables, States::Four);
    lower_forces(tables);
    found = lower_four_states(tables, options);
    fold_tables(tables);
    if (program.reading == Reading::Sim) tabulate_cases(tables);
  });
  program.is_plain = true;
  return found;
}

}  // namespace verilane::program
