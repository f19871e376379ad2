#include "codegen/ir/interpret/network.h"

#include <bit>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "codegen/ir/program/points.h"
#include "runtime/random.h"
#include "support/components.h"

namespace verilane::program::interpret {
namespace {

/// What a routine does to static variables, and to the world.
struct Footprint {
  std::vector<Extent> loads;
  std::vector<Extent> stores;
  std::vector<Extent> triggers;
  std::vector<RoutineId> callees;
  bool has_effects = false;
  bool has_unheard_loads = false;  ///< Its callees load what does not wake it.
};

bool is_effect(const Instruction& instruction) {
  switch (instruction.code) {
    case Code::Now:
    case Code::Draw:
    case Code::HasPlusarg:
    case Code::ScanPlusarg: return false;
    // Only the last run's violation counts, so the runs before it leave no trace.
    case Code::Report: return static_cast<ReportKind>(instruction.n) != ReportKind::Violation;
    default: return instruction.code >= Code::Wait;
  }
}

void drop_repeats(auto& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

Footprint footprint_of(const Program& program, const Routine& routine) {
  Footprint footprint;
  const auto note = [&](std::vector<Extent>& extents, Value place) {
    const Extent extent = extent_of(routine, place);
    if (program[extent.variable].lifetime == Lifetime::Static && extent.first < extent.end)
      extents.push_back(extent);
  };
  for (const Instruction& instruction : routine.code) {
    const Code code = instruction.code;
    footprint.has_effects |= is_effect(instruction);
    if (code >= Code::Load && code <= Code::NextKey) {
      note(footprint.loads, instruction.operands[0]);
    } else if (code == Code::Store || (code >= Code::Insert && code <= Code::Resize)) {
      note(footprint.stores, instruction.operands[0]);
    } else if (is_trigger(code) && code != Code::After) {
      note(footprint.triggers, instruction.operands[0]);
    } else if (code == Code::Call || code == Code::Spawn) {
      if (code == Code::Call) footprint.callees.push_back(static_cast<RoutineId>(instruction.n));
      for (const Value operand : instruction.operands) {
        if (!is_place(routine[operand].code)) continue;
        note(footprint.loads, operand);
        note(footprint.stores, operand);
      }
    }
  }
  drop_repeats(footprint.loads);
  drop_repeats(footprint.stores);
  drop_repeats(footprint.callees);
  return footprint;
}

void add_callees(const Program& program, const std::vector<Footprint>& all, Routine::Kind kind,
                 Footprint& caller) {
  if (caller.callees.empty()) return;
  std::unordered_set<RoutineId> seen(caller.callees.begin(), caller.callees.end());
  std::unordered_set<ScopeId> called;
  for (size_t i = 0; i < caller.callees.size(); ++i) {
    if (const ScopeId scope = subroutine_of(program, program[caller.callees[i]].scope);
        scope != ScopeId::None)
      called.insert(scope);
    const Footprint& callee = all[index_of(caller.callees[i])];
    caller.has_effects |= callee.has_effects;
    caller.stores.insert(caller.stores.end(), callee.stores.begin(), callee.stores.end());
    for (const RoutineId next : callee.callees)
      if (seen.insert(next).second) caller.callees.push_back(next);
  }
  for (const RoutineId callee : caller.callees)
    for (const Extent& load : all[index_of(callee)].loads) {
      if (called.contains(subroutine_of(program, program[load.variable].scope))) continue;
      if (kind == Routine::Kind::Comb || kind == Routine::Kind::Latch)
        caller.loads.push_back(load);
      else
        caller.has_unheard_loads |= !program[load.variable].is_hidden();
    }
  drop_repeats(caller.loads);
  drop_repeats(caller.stores);
}

/// Leaves aside what its callees do.
bool keeps_to_its_list(const Program& program, const Routine& routine) {
  std::unordered_set<VariableId> stored;
  std::unordered_set<VariableId> inputs;
  std::vector<VariableId> listed;
  for (const Instruction& instruction : routine.code) {
    const Code code = instruction.code;
    if (code != Code::Load && code != Code::Store && code != Code::StoreLater && code != Code::Changes) {
      if (is_trigger(code) || (code != Code::Wait && is_effect(instruction))) return false;
      continue;
    }
    const VariableId variable = root_of(routine, instruction.operands[0]);
    if (program[variable].name == kCountsName) continue;
    if (code == Code::Changes) {
      listed.push_back(variable);
    } else if (code == Code::Load) {
      if (!stored.contains(variable)) inputs.insert(variable);
    } else {
      if (inputs.contains(variable)) return false;
      stored.insert(variable);
    }
  }
  return std::ranges::any_of(listed, [&](VariableId variable) { return inputs.contains(variable); });
}

bool waits_first(const Program& program, const Routine& routine) {
  for (const Instruction& instruction : routine.code) {
    const Code code = instruction.code;
    if (code == Code::Wait) return true;
    if (code == Code::Block || code == Code::Loop) continue;
    if (code == Code::Variable ? program.variables[instruction.n].lifetime != Lifetime::Static
                               : code != Code::Const && code != Code::Part && !is_trigger(code))
      return false;
    if (code == Code::After) return false;
  }
  return false;
}

bool can_be_traced(const Program& program, const Routine& routine, const Footprint& footprint) {
  const auto is_narrow = [](Type type) { return type.is_bits() && type.number <= 64; };
  const auto is_simple = [&](const Instruction& instruction) {
    const auto operand = [&] { return routine[instruction.operands[0]]; };
    switch (instruction.code) {
      case Code::Const:
      case Code::Block:
      case Code::End: return true;
      case Code::Variable:
        return instruction.type.is_bits() && program.variables[instruction.n].lifetime == Lifetime::Static;
      case Code::Part:
        return instruction.n >= 0 && instruction.n + instruction.type.number <= operand().type.number;
      case Code::Load: return is_narrow(instruction.type);
      case Code::Store: {
        const Extent bits = extent_of(routine, instruction.operands[0]);
        return bits.first / 64 == (bits.end - 1) / 64;
      }
      case Code::Replicate: return is_narrow(instruction.type) && operand().type.number == 1;
      case Code::SignedDiv:
      case Code::SignedRem:
      case Code::Power: return false;
      default:
        return instruction.code >= Code::Not && instruction.code <= Code::SignedExtend &&
               is_narrow(instruction.type) &&
               std::ranges::all_of(instruction.operands, [&](Value v) { return is_narrow(routine[v].type); });
    }
  };
  const auto is_loaded = [&](const Extent& store) {
    auto load = std::ranges::lower_bound(footprint.loads, store.variable, {}, &Extent::variable);
    for (; load != footprint.loads.end() && load->variable == store.variable; ++load)
      if (load->first < store.end && store.first < load->end) return true;
    return false;
  };
  return std::ranges::all_of(routine.code, is_simple) && std::ranges::none_of(footprint.stores, is_loaded);
}

int length_class(const Extent& extent) { return std::bit_width((extent.end - extent.first - 1) / 64); }

bool comes_before(const Extent& a, const Extent& b) {
  if (a.variable != b.variable) return a.variable < b.variable;
  return std::tuple(length_class(a), a.first, a.end) < std::tuple(length_class(b), b.first, b.end);
}

}  // namespace

ScopeId instance_of(const Program& program, RoutineId routine) {
  ScopeId scope = program[routine].scope;
  while (program[scope].kind != Scope::Kind::Instance && program[scope].parent != ScopeId::None)
    scope = program[scope].parent;
  return scope;
}

std::vector<uint64_t> stream_keys(const Program& program) {
  std::vector<vl::RandomStream> of_scope;
  for (const Scope& scope : program.scopes) {
    vl::RandomStream stream =
        scope.parent == ScopeId::None ? vl::RandomStream{} : of_scope[index_of(scope.parent)];
    for (const char letter : scope.name) stream = stream.branch(static_cast<uint8_t>(letter));
    for (const int64_t index : scope.indices) stream = stream.branch('[').branch(index);
    of_scope.push_back(stream.branch('.'));
  }
  // Scopes with no name can share a path, so processes are counted by path.
  std::unordered_map<uint64_t, uint32_t> counts;
  std::vector<uint64_t> keys;
  for (const Routine& routine : program.routines) {
    const vl::RandomStream stream = of_scope[index_of(routine.scope)];
    keys.push_back(stream.branch(counts[stream.state]++).state);
  }
  return keys;
}

Network::Network(const Program& program)
    : has_effects_(program.routines.size()),
      is_listed_logic_(program.routines.size()),
      begins_by_waiting_(program.routines.size()),
      is_traced_(program.routines.size()),
      inputs_(program.routines.size()),
      x_inputs_(program.routines.size()) {
  constexpr uint32_t kWidestXInput = 256;
  std::vector<Footprint> footprints;
  for (const Routine& routine : program.routines) footprints.push_back(footprint_of(program, routine));

  std::vector<Extent> extents;
  for (size_t i = 0; i < footprints.size(); ++i) {
    Footprint& footprint = footprints[i];
    extents.insert(extents.end(), footprint.triggers.begin(), footprint.triggers.end());
    if (program.routines[i].kind == Routine::Kind::Always &&
        keeps_to_its_list(program, program.routines[i])) {
      Footprint called{.callees = footprint.callees};
      add_callees(program, footprints, Routine::Kind::Always, called);
      is_listed_logic_[i] = !called.has_effects;
    }
    begins_by_waiting_[i] =
        program.routines[i].kind == Routine::Kind::Always && waits_first(program, program.routines[i]);
    if (!program.routines[i].is_combinational()) continue;
    is_traced_[i] = program.reading == Reading::Sim && can_be_traced(program, program.routines[i], footprint);
    add_callees(program, footprints, program.routines[i].kind, footprint);
    // `@*` hears all of a variable (IEEE 1800, 9.4.2.2). Plain logic would only give the same results again.
    if (program.reading == Reading::Sim && program.routines[i].kind == Routine::Kind::Star &&
        (footprint.has_effects || footprint.has_unheard_loads)) {
      for (Extent& load : footprint.loads) load = whole_extent(program, load.variable);
      drop_repeats(footprint.loads);
    }
    extents.insert(extents.end(), footprint.loads.begin(), footprint.loads.end());
  }
  add_watches(std::move(extents), program.variables.size());

  std::vector<RoutineId> quiet;
  std::vector<std::vector<Extent>> outputs;
  for (size_t i = 0; i < footprints.size(); ++i) {
    if (!program.routines[i].is_combinational()) continue;
    for (const Extent& load : footprints[i].loads) {
      inputs_[i].push_back(find(load));
      if (program.reading == Reading::Sim && load.end - load.first <= kWidestXInput &&
          !std::ranges::binary_search(footprints[i].stores, load.variable, {}, &Extent::variable))
        x_inputs_[i].push_back(load);
    }
    has_effects_[i] = footprints[i].has_effects;
    if (has_effects_[i]) continue;
    quiet.push_back(static_cast<RoutineId>(i));
    outputs.push_back(footprints[i].stores);
  }
  rank(quiet, outputs);

  has_own_start_.resize(program.variables.size());
  for (const Ranked& each : ranked_) {
    const Footprint& footprint = footprints[index_of(each.routine)];
    if (program[each.routine].kind != Routine::Kind::Assign || footprint.loads.empty() ||
        std::ranges::any_of(footprint.loads,
                            [&](const Extent& load) { return has_own_start(load.variable); }))
      // No force is on yet, so its source and rails show nowhere.
      for (const Extent& store : footprint.stores)
        has_own_start_[index_of(store.variable)] = !program[store.variable].name.ends_with(kForceSource);
  }
}

void Network::add_watches(std::vector<Extent> extents, size_t variables) {
  std::ranges::sort(extents, comes_before);
  extents.erase(std::unique(extents.begin(), extents.end()), extents.end());
  first_group_.resize(variables + 1);
  watches_.reserve(extents.size());
  for (uint32_t i = 0; i < extents.size(); ++i) {
    const Extent& extent = extents[i];
    if (i == 0 || extents[i - 1].variable != extent.variable ||
        length_class(extents[i - 1]) != length_class(extent)) {
      groups_.push_back({i, i});
      ++first_group_[index_of(extent.variable) + 1];
    }
    ++groups_.back().end;
    groups_.back().longest = std::max(groups_.back().longest, extent.end - extent.first);
    watches_.push_back({extent});
  }
  std::partial_sum(first_group_.begin(), first_group_.end(), first_group_.begin());
}

uint32_t Network::find(const Extent& extent) const {
  if (!is_watched(extent.variable)) return kNone;
  const auto first = watches_.begin() + groups_[first_group_[index_of(extent.variable)]].first;
  const auto end = watches_.begin() + groups_[first_group_[index_of(extent.variable) + 1] - 1].end;
  const auto found = std::ranges::lower_bound(first, end, extent, comes_before, &Watch::extent);
  return found != end && found->extent == extent ? static_cast<uint32_t>(found - watches_.begin()) : kNone;
}

// The watches are nodes too, so that n writers and m readers of one bus make n + m edges.
void Network::rank(const std::vector<RoutineId>& routines, const std::vector<std::vector<Extent>>& outputs) {
  const auto count = static_cast<uint32_t>(routines.size());
  std::vector<std::vector<uint32_t>> successors(count + watches_.size());
  for (uint32_t node = 0; node < count; ++node) {
    for (const uint32_t watch : inputs_of(routines[node])) successors[count + watch].push_back(node);
    for (const Extent& output : outputs[node])
      for_each_watch(output, [&](uint32_t watch) { successors[node].push_back(count + watch); });
  }
  ranked_.resize(count);
  uint32_t next = count;
  for_each_component(successors, count, [&](std::span<const uint32_t> component) {
    const uint32_t end = next;
    for (const uint32_t node : component) {
      if (node >= count) continue;
      ranked_[--next] = {routines[node], end};
      for (const uint32_t watch : inputs_of(routines[node])) watches_[watch].readers.push_back(next);
    }
  });
}

}  // namespace verilane::program::interpret
