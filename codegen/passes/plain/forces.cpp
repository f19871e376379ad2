// A variable that can be forced gives up its stores to a hidden variable, its *own* value. A subroutine, its
// *view*, lays the forces that are on over that value, and a process keeps the variable equal to its view.
// So stores, even those that land later, need not know of any force.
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
      if (instruction.code == Code::Store && routine.kind == Routine::Kind::Assign)
        if (Forced* forced = forced_at(routine, instruction.operands[0])) forced->is_continuous = true;
    });
    const size_t count = program_.routines.size();
    for (auto& [variable, forced] : forced_) add_view(variable, forced);
    for (Port& port : program_.ports)
      if (port.direction == Port::Direction::Input && forced_.contains(port.variable)) {
        forced_[port.variable].is_continuous = true;
        port.variable = forced_[port.variable].own;
      }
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

  void add_view(VariableId id, Forced& forced) {
    const Variable variable = program_[id];
    forced.own = add_companion(tables_, id, "own", variable.type);
    forced.is_continuous |= variable.net != Net::None;
    Variable& own = program_.variables.back();
    own.net = variable.net;
    own.is_four_state = variable.is_four_state;
    own.initial = variable.initial;
    forced.view =
        add_routine(tables_, {.scope = variable.scope, .location = variable.location}, [&](Builder& b) {
          const VariableId result = b.routine().result = b.temporary(variable.type);
          b.store(result, b.load(forced.own));
          for (auto& stretches : forced.stretches)
            for (auto& [first, stretch] : stretches) {
              stretch.selector =
                  add_companion(tables_, id, fmt::format("force{}_{}", &stretches - forced.stretches, first),
                                Type::bits(std::bit_width(stretch.sources.size())));
              const Value place = place_in(b, result, stretch);
              b.store(place, followed(b, stretch, b.load(place)));
            }
        });
    add_routine(
        tables_, {.kind = Routine::Kind::Comb, .scope = variable.scope, .location = variable.location},
        [&](Builder& b) { b.store(id, b.add(Code::Call, variable.type, {}, index_of(forced.view))); });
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
    Rewriter::rewrite(tables_, index, [&](Rewriter& b, const Instruction& instruction, Value) {
      const Code code = instruction.code;
      if (code == Code::Call || code == Code::Spawn) refuse_references(b.old(), instruction);
      has_stored_ |=
          code == Code::Store &&
          program_[extent_of(b.old(), instruction.operands[0]).variable].lifetime == Lifetime::Static;
      Forced* forced = instruction.operands.empty() ? nullptr : forced_at(b.old(), instruction.operands[0]);
      if (forced == nullptr) return b.keep(instruction);
      if (is_forcing(code)) {
        lower_forcing(b, instruction, *forced);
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
      operands[0] = b.place_in(root, instruction.operands[0]);
      return b.like(instruction, std::move(operands));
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

  void lower_forcing(Rewriter& b, const Instruction& instruction, Forced& forced) const {
    const bool is_force = instruction.code == Code::Force;
    // The source lags too. In hardware that shows only after a store here, and a second writer has a price.
    if (is_force && (program_.reading == Reading::Sim ||
                     (has_stored_ && b.old()[instruction.operands[2]].code != Code::Const)))
      b.store(b.now(instruction.operands[1]), b.now(instruction.operands[2]));
    const Extent target = extent_of(b.old(), instruction.operands[0]);
    auto& stretches = forced.stretches[instruction.n];
    for (auto at = stretches.lower_bound(target.first); at != stretches.lower_bound(target.end); ++at) {
      Stretch& stretch = at->second;
      if (!is_force && !forced.is_continuous)
        b.when(b.any(b.load(stretch.selector)), [&] {
          const Value last = b.load(place_in(b, copy_view(b, forced), stretch));
          b.store(place_in(b, forced.own, stretch), last);
        });
      b.store(stretch.selector, choice(b, stretch, is_force ? ++stretch.selected : 0));
    }
  }

  Tables& tables_;
  Program& program_;
  std::map<VariableId, Forced> forced_;
  bool has_stored_ = false;  ///< Whether the routine at hand has had a Store to a static variable so far.
};

}  // namespace

void lower_forces(Tables& tables) { ForceLowering(tables).lower(); }

}  // namespace verilane::program
