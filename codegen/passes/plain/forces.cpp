// A variable that can be forced gives up its stores to a hidden variable, its *own* value. A subroutine, its
// *view*, lays the forces that are on over that value, and a process keeps the variable equal to its view.
// So stores, even those that land later, need not know of any force. In a bench, a process that stores or
// forces also brings the variable up to date at once, since events are on the variable.
//
// A released variable keeps the forced value until its next store, so a Release stores that value as its own.
// In hardware that would give a register a second writer. There a latch holds the last forced value instead.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "codegen/passes/plain/steps.h"

namespace verilane::program {
namespace {

/// Bits that every Force and Release of one kind takes all of, or none of.
struct Stretch {
  Extent bits;
  VariableId selector = VariableId::None;  ///< Which source it follows, counted from 1; 0 for none.
  std::vector<Extent> sources;
  uint32_t selected = 0;  ///< How many sources have had their Force lowered.
};

struct Forced {
  std::set<uint32_t> cuts;
  std::map<uint32_t, Stretch> stretches[2];  ///< By the kind of force, and then by their first bit.
  bool is_continuous = false;                ///< A release gives it back to its driver at once.
  VariableId own = VariableId::None;
  RoutineId view = RoutineId::None;
  /// With the latch: `held` counts for each bit in which `token` and `seen` differ. The latch makes them
  /// differ, and a store makes them equal.
  VariableId held = VariableId::None;
  VariableId token = VariableId::None;
  VariableId seen = VariableId::None;
  std::set<size_t> writers;  ///< The routines that store to it.
};

bool is_store(Code code) { return code >= Code::Store && code <= Code::Resize; }
bool is_forcing(Code code) { return code == Code::Force || code == Code::Release; }

class ForceLowering {
 public:
  explicit ForceLowering(Tables& tables) : tables_(tables), program_(tables.program()) {}

  void lower() {
    for_each_instruction([&](const Routine& routine, const Instruction& instruction) {
      if (!is_forcing(instruction.code)) return;
      const Extent extent = extent_of(routine, instruction.operands[0]);
      forced_[extent.variable].cuts.insert({extent.first, extent.end});
    });
    if (forced_.empty()) return;
    for_each_instruction([&](const Routine& routine, const Instruction& instruction) {
      if (instruction.code == Code::Force) add_sources(routine, instruction);
      Forced* forced = is_store(instruction.code) ? forced_at(routine, instruction.operands[0]) : nullptr;
      if (forced == nullptr) return;
      forced->writers.insert(&routine - program_.routines.data());
      forced->is_continuous |= routine.kind == Routine::Kind::Assign;
    });
    std::vector<Port*> inputs;
    for (Port& port : program_.ports)
      if (port.direction == Port::Direction::Input && forced_.contains(port.variable))
        inputs.push_back(&port);
    for (const Port* input : inputs) forced_[input->variable].is_continuous = true;
    for (auto& [variable, forced] : forced_) forced.is_continuous |= program_[variable].net != Net::None;

    const size_t count = program_.routines.size();
    for (size_t i = 0; program_.reading == Reading::Run && i < count; ++i) find_latched_releases(i);
    for (auto& [variable, forced] : forced_) add_view(variable, forced);
    for (Port* input : inputs) input->variable = forced_[input->variable].own;
    for (size_t i = 0; i < count; ++i) lower_routine(i);
  }

 private:
  void for_each_instruction(const auto& visit) const {
    for (const Routine& routine : program_.routines)
      for (const Instruction& instruction : routine.code) visit(routine, instruction);
  }

  Forced* forced_at(const Routine& routine, Value place) {
    if (!is_place(routine[place].code)) return nullptr;
    const auto found = forced_.find(extent_of(routine, place).variable);
    return found == forced_.end() ? nullptr : &found->second;
  }

  void add_sources(const Routine& routine, const Instruction& force) {
    const Extent target = extent_of(routine, force.operands[0]);
    const VariableId source = extent_of(routine, force.operands[1]).variable;
    const int64_t shift = origin_of(routine, force.operands[1]) - origin_of(routine, force.operands[0]);
    Forced& forced = forced_[target.variable];
    for (auto cut = forced.cuts.find(target.first); *cut < target.end; ++cut) {
      Stretch& stretch = forced.stretches[force.n][*cut];
      stretch.bits = {target.variable, *cut, *std::next(cut)};
      stretch.sources.push_back({source, static_cast<uint32_t>(stretch.bits.first + shift),
                                 static_cast<uint32_t>(stretch.bits.end + shift)});
    }
  }

  /// The latch serves a Release unless its process writes the variable anyway, or may have only just forced
  /// it.
  void find_latched_releases(size_t index) {
    const Routine& routine = program_.routines[index];
    if (routine.kind != Routine::Kind::Always && !routine.is_combinational()) return;
    const bool has_force = std::ranges::count(routine.code, Code::Force, &Instruction::code) > 0;
    std::vector<Code> open;
    std::set<const Forced*> just_forced;
    std::vector<std::set<const Forced*>>
        other_ways;  // For each open block: before it, or after its first arm.
    for (uint32_t i = 0; i < routine.code.size(); ++i) {
      const Instruction& instruction = routine.code[i];
      const Code code = instruction.code;
      if (code == Code::Else) other_ways.back().swap(just_forced);
      if (opens_region(code)) {
        other_ways.push_back(just_forced);
        open.push_back(code);
      }
      if (code == Code::End) {
        just_forced.merge(other_ways.back());
        other_ways.pop_back();
        open.pop_back();
      }
      if (!is_forcing(code)) continue;
      const VariableId id = extent_of(routine, instruction.operands[0]).variable;
      Forced& forced = forced_[id];
      const auto is_logic = [&](size_t writer) { return program_.routines[writer].is_combinational(); };
      if (code == Code::Force) just_forced.insert(&forced);
      if (code == Code::Force || forced.is_continuous || forced.writers.contains(index)) continue;
      if (std::ranges::any_of(forced.writers, is_logic))
        throw input_error(
            "unsupported-force", program_.locations[instruction.location],
            fmt::format("'{}' would keep its forced value until its combinational block next runs, "
                        "which hardware cannot tell",
                        program_[id].name),
            "force a net that it drives, or use `verilane sim`");
      const bool is_in_loop = std::ranges::count(open, Code::Loop) > 0;
      if (just_forced.contains(&forced) || (is_in_loop && has_force) || !program_[id].type.is_bits())
        continue;
      latched_.emplace(index, Value{i});
      if (forced.held != VariableId::None) continue;
      forced.held = add_companion(tables_, id, "held", program_[id].type);
      forced.token = add_companion(tables_, id, "token", program_[id].type);
      forced.seen = add_companion(tables_, id, "seen", program_[id].type);
    }
  }

  static Value place_in(Builder& b, VariableId variable, const Stretch& stretch) {
    return b.place_of({variable, stretch.bits.first, stretch.bits.end});
  }
  static Value choice(Builder& b, const Stretch& stretch, uint64_t number) {
    return b.constant(b.program()[stretch.selector].type.number, number);
  }

  /// What a stretch holds: one of its sources, or else `otherwise`.
  static Value followed(Builder& b, const Stretch& stretch, Value otherwise) {
    const Value selector = b.load(stretch.selector);
    for (size_t i = 0; i < stretch.sources.size(); ++i) {
      const Value is_on = b.binary(Code::Eq, selector, choice(b, stretch, i + 1));
      otherwise = b.mux(is_on, b.load(b.place_of(stretch.sources[i])), otherwise);
    }
    return otherwise;
  }

  static VariableId copy_view(Builder& b, const Forced& forced) {
    const VariableId copy = b.temporary(b.program()[forced.own].type);
    b.store(copy, b.add(Code::Call, b.program()[copy].type, {}, index_of(forced.view)));
    return copy;
  }

  static VariableId build_view(Builder& b, const Forced& forced) {
    const VariableId result = b.temporary(b.program()[forced.own].type);
    Value unforced = b.load(forced.own);
    if (forced.held != VariableId::None) {
      const Value token = b.load(forced.token);
      const Value is_held = b.binary(Code::Xor, token, b.load(forced.seen));
      unforced = b.blend(is_held, b.load(forced.held), unforced);
    }
    b.store(result, unforced);
    for (const auto& stretches : forced.stretches)
      for (const auto& [first, stretch] : stretches) {
        const Value place = place_in(b, result, stretch);
        b.store(place, followed(b, stretch, b.load(place)));
      }
    return result;
  }

  void add_view(VariableId id, Forced& forced) {
    const Variable variable = program_[id];
    forced.own = add_companion(tables_, id, "own", variable.type);
    Variable& own = program_.variables.back();
    own.net = variable.net;
    own.is_four_state = variable.is_four_state;
    own.initial = variable.initial;
    for (auto& stretches : forced.stretches)
      for (auto& [first, stretch] : stretches)
        stretch.selector =
            add_companion(tables_, id, fmt::format("force{}_{}", &stretches - forced.stretches, first),
                          Type::bits(std::bit_width(stretch.sources.size())));
    // In a task's scope, what it loads would pass for that task's own variables, which wake nothing.
    forced.view = add_routine(tables_, {.scope = ScopeId{0}, .location = variable.location},
                              [&](Builder& b) { b.routine().result = build_view(b, forced); });
    // A bench takes the first value of a block for an event, and that of an assignment only if it is one.
    const auto kind = program_.reading == Reading::Sim ? Routine::Kind::Assign : Routine::Kind::Comb;
    add_routine(tables_, {.kind = kind, .scope = variable.scope, .location = variable.location},
                [&](Builder& b) { b.store(id, b.load(build_view(b, forced))); });
    if (forced.held != VariableId::None)
      add_routine(tables_,
                  {.kind = Routine::Kind::Latch, .scope = variable.scope, .location = variable.location},
                  [&](Builder& b) { build_latch(b, forced); });
  }

  static void build_latch(Builder& b, const Forced& forced) {
    for (const auto& stretches : forced.stretches)
      for (const auto& entry : stretches) {
        const Stretch& stretch = entry.second;
        b.when(b.any(b.load(stretch.selector)), [&] {
          const Value value = followed(b, stretch, b.load(b.place_of(stretch.sources[0])));
          b.store(place_in(b, forced.held, stretch), value);
          const Value seen = b.load(place_in(b, forced.seen, stretch));
          b.store(place_in(b, forced.token, stretch), b.invert(seen));
        });
      }
  }

  void lower_routine(size_t index) {
    const Routine& routine = program_.routines[index];
    std::set<const Forced*> written;
    bool is_concerned = false;
    for (const Instruction& instruction : routine.code) {
      is_concerned |=
          instruction.code == Code::Variable && forced_.contains(static_cast<VariableId>(instruction.n));
      if (is_store(instruction.code) || is_forcing(instruction.code))
        written.insert(forced_at(routine, instruction.operands[0]));
    }
    if (!is_concerned) return;
    // The variable lags behind its view until logic settles, which matters to what can run in between.
    const auto may_see_lag = [&, kind = routine.kind](const Forced* forced) {
      return kind != Routine::Kind::Assign &&
             (kind < Routine::Kind::Assign || kind > Routine::Kind::Latch || written.contains(forced));
    };
    has_stored_ = false;
    Rewriter::rewrite(tables_, index, [&](Rewriter& b, const Instruction& instruction, Value value) {
      const Code code = instruction.code;
      if (code == Code::Call || code == Code::Spawn) refuse_references(b.old(), instruction);
      has_stored_ |=
          code == Code::Store &&
          program_[extent_of(b.old(), instruction.operands[0]).variable].lifetime == Lifetime::Static;
      Forced* forced = instruction.operands.empty() ? nullptr : forced_at(b.old(), instruction.operands[0]);
      if (forced == nullptr) return b.keep(instruction);
      const auto update = [&] {
        if (program_.reading == Reading::Sim && !b.routine().is_combinational())
          b.store(root_of(b.old(), instruction.operands[0]), b.load(copy_view(b, *forced)));
      };
      if (is_forcing(code)) {
        lower_forcing(b, instruction, *forced, latched_.contains({index, value}));
        update();
        return Value::None;
      }
      const bool is_read = code == Code::Load || (code >= Code::Size && code <= Code::NextKey);
      if (!is_store(code) && !(is_read && may_see_lag(forced))) return b.keep(instruction);
      VariableId root = forced->own;
      if (is_read) {
        if (b.routine().kind == Routine::Kind::Star)
          b.keep(instruction);  // It is woken by what it loads itself.
        root = copy_view(b, *forced);
      }
      std::vector<Value> operands = b.operands_now(instruction);
      if (!is_read && forced->held != VariableId::None) {
        std::vector<Value> mark = operands;
        mark[0] = b.place_in(forced->seen, instruction.operands[0]);
        mark[1] = b.load(b.place_in(forced->token, instruction.operands[0]));
        b.like(instruction, std::move(mark));
      }
      operands[0] = b.place_in(root, instruction.operands[0]);
      const Value made = b.like(instruction, std::move(operands));
      if (!is_read && code != Code::StoreLater) update();
      return made;
    });
  }

  void refuse_references(const Routine& routine, const Instruction& call) {
    for (const Value operand : call.operands)
      if (forced_at(routine, operand) != nullptr)
        throw input_error("unsupported-force", program_.locations[call.location],
                          fmt::format("'{}' is forced somewhere, and so cannot be passed by reference",
                                      path_of(program_, extent_of(routine, operand).variable)),
                          "make the argument an input, an output or an inout");
  }

  void lower_forcing(Rewriter& b, const Instruction& instruction, Forced& forced, bool is_latched) const {
    const bool is_force = instruction.code == Code::Force;
    // The source lags too. In hardware that shows only after a store here, and a second writer has a price.
    if (is_force && (program_.reading == Reading::Sim ||
                     (has_stored_ && b.old()[instruction.operands[2]].code != Code::Const)))
      b.store(b.now(instruction.operands[1]), b.now(instruction.operands[2]));
    const Extent target = extent_of(b.old(), instruction.operands[0]);
    auto& stretches = forced.stretches[instruction.n];
    for (auto at = stretches.lower_bound(target.first); at != stretches.lower_bound(target.end); ++at) {
      Stretch& stretch = at->second;
      if (!is_force && !forced.is_continuous && !is_latched)
        b.when(b.any(b.load(stretch.selector)), [&] {
          const Value last = b.load(place_in(b, copy_view(b, forced), stretch));
          b.store(place_in(b, forced.own, stretch), last);
          if (forced.held == VariableId::None) return;
          const Value token = b.load(place_in(b, forced.token, stretch));
          b.store(place_in(b, forced.seen, stretch), token);
        });
      b.store(stretch.selector, choice(b, stretch, is_force ? ++stretch.selected : 0));
    }
  }

  Tables& tables_;
  Program& program_;
  std::map<VariableId, Forced> forced_;
  std::set<std::pair<size_t, Value>> latched_;  ///< The Releases that leave the last value to the latch.
  bool has_stored_ = false;  ///< Whether the routine at hand has had a Store to a static variable so far.
};

}  // namespace

void lower_forces(Tables& tables) { ForceLowering(tables).lower(); }

}  // namespace verilane::program
