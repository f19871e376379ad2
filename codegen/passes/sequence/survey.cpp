#include "codegen/passes/sequence/survey.h"

#include <algorithm>
#include <set>

namespace verilane::program {
namespace {

bool has_other(const std::vector<uint32_t>& actors, uint32_t own) {
  return std::ranges::any_of(actors, [&](uint32_t actor) { return actor != own; });
}

class Surveyor {
 public:
  Surveyor(Survey& survey, const Unfolded& unfolded, const Wishes& wishes)
      : s_(survey), unfolded_(unfolded), wishes_(wishes) {}

  void run(Survey::Copies copies) {
    std::map<RoutineId, uint32_t> roots;
    for (uint32_t actor = 0; actor < count_; ++actor) {
      const RoutineId id = s_.actors[actor].source;
      if (s_.actors[actor].spawners.empty()) roots[id] = actor;
      Extents& inputs = s_.inputs.emplace_back();
      for (const uint32_t watch : s_.network.inputs_of(id))
        inputs.push_back(s_.network.watches()[watch].extent);
      s_.x_inputs.emplace_back(s_.network.x_inputs_of(id).begin(), s_.network.x_inputs_of(id).end());
    }
    for (const auto& [routine, cycle_end] : s_.network.ranked()) {
      s_.is_ranked[roots[routine]] = true;
      if (groups_.empty() || ranked_ == last_end_) groups_.emplace_back();
      groups_.back().push_back(roots[routine]);
      last_end_ = cycle_end;
      ++ranked_;
    }
    index_accesses();
    if (copies == Survey::Copies::Drop) {
      drop_copies();
      index_accesses();
    }
    find_triggers();
    while (find_exact() || follow_x()) continue;
    for (const auto& [source, actor] : roots) place_in_round(actor);
    for (uint32_t actor = 0; actor < count_; ++actor) s_.unit_of[actor] = s_.unit_of[s_.actors[actor].root];
    move_logic_to_readers();
    make_clusters();
  }

 private:
  [[nodiscard]] Routine::Kind kind_of(uint32_t actor) const { return s_.source_of(actor).kind; }

  void index_accesses() {
    s_.footprints = find_footprints(s_.program, unfolded_, wishes_);
    s_.readers = s_.writers = s_.initialized = s_.later_writers = s_.sampled = {};
    for (uint32_t actor = 0; actor < count_; ++actor) {
      s_.inputs[actor] = joined(std::move(s_.inputs[actor]));
      s_.readers.add(s_.of(actor).exposed, actor);
      (kind_of(actor) == Routine::Kind::Initializer ? s_.initialized : s_.writers)
          .add(s_.of(actor).stores, actor);
      s_.later_writers.add(s_.of(actor).later, actor);
      s_.sampled.add(s_.of(actor).sampled, actor);
    }
  }

  /// The loads of a combinational routine that can change without waking it.
  [[nodiscard]] Extents hidden_loads(uint32_t actor) const {
    Extents hidden;
    for (const Extent& load : s_.of(actor).exposed)
      if (!covers(s_.inputs[actor], {load}) &&
          (s_.writers.has(load.variable) || s_.later_writers.has(load.variable)))
        hidden.push_back(load);
    return hidden;
  }

  // Copies.

  /// The variable that an Assign copies whole, and the one that it copies it to.
  [[nodiscard]] std::optional<std::pair<VariableId, VariableId>> copy_in(uint32_t actor) const {
    const auto copy = s_.copy_in(actor);
    const auto is_whole = [&](const Extent& extent) {
      return extent.end - extent.first == s_.program[extent.variable].type.number;
    };
    if (!copy || !is_whole(copy->first) || !is_whole(copy->second)) return std::nullopt;
    return std::pair(copy->first.variable, copy->second.variable);
  }

  /// A copy of what logic computes is that same variable, and two copies of anything else are each other.
  void drop_copies() {
    std::set<VariableId> unfit;
    for (uint32_t actor = 0; actor < count_; ++actor) {
      if (s_.is_ranked[actor])
        for (const Extent& load : hidden_loads(actor)) unfit.insert(load.variable);
      for (const Extent& store : s_.is_ranked[actor] ? s_.of(actor).later : s_.of(actor).stores)
        unfit.insert(store.variable);
      for (const Extent& store : s_.of(actor).later) unfit.insert(store.variable);
    }
    for (const std::vector<uint32_t>& group : groups_)
      for (const uint32_t actor : group)
        for (const Extent& store : s_.of(actor).stores)
          if (group.size() > 1 || has_other(s_.writers.find(store), actor) ||
              s_.program[store.variable].initial != ConstantId::None ||
              !common(s_.inputs[actor], {store}).empty())
            unfit.insert(store.variable);

    std::map<VariableId, VariableId> same;
    std::map<VariableId, VariableId> first_copy;
    std::erase_if(groups_, [&](const std::vector<uint32_t>& group) {
      const auto copy = copy_in(group[0]);
      if (!copy || unfit.contains(copy->second)) return false;
      const VariableId from = same.contains(copy->first) ? same[copy->first] : copy->first;
      const bool is_logic = !unfit.contains(from) && s_.writers.has(from);
      const VariableId twin = is_logic ? from : first_copy.try_emplace(from, copy->second).first->second;
      if (twin == copy->second || s_.program[twin].is_four_state != s_.program[copy->second].is_four_state)
        return false;
      same[copy->second] = twin;
      s_.program.routines[index_of(s_.actors[group[0]].body)].code.clear();
      return true;
    });
    const auto renamed = [&](VariableId variable) {
      return same.contains(variable) ? same[variable] : variable;
    };
    for (Routine& routine : s_.program.routines)
      for (Instruction& step : routine.code)
        if (step.code == Code::Variable)
          step.n = static_cast<int64_t>(renamed(static_cast<VariableId>(step.n)));
    for (auto* all : {&s_.inputs, &s_.x_inputs})
      for (Extents& extents : *all)
        for (Extent& extent : extents) extent.variable = renamed(extent.variable);
  }

  // What must be followed exactly.

  void await(const Extent& extent) {
    s_.awaited.add(extent, 0);
    if (follow(extent.variable)) s_.x_awaited.push_back(extent);
  }

  /// Returns whether it starts at x.
  bool follow(VariableId id) {
    const Variable& variable = s_.program[id];
    if (!variable.is_four_state || variable.initial != ConstantId::None || !variable.type.is_bits())
      return false;
    if (!s_.is_x_followed[index_of(id)]) newly_followed_.push_back(id);
    s_.is_x_followed[index_of(id)] = true;
    return true;
  }

  void find_triggers() {
    std::set<Extent> extents;
    for (uint32_t actor = 0; actor < count_; ++actor) {
      if (s_.network.has_effects(s_.actors[actor].source))
        extents.insert(s_.inputs[actor].begin(), s_.inputs[actor].end());
      for (const RoutineId id : s_.of(actor).routines)
        for (const Instruction& step : s_.program[id].code) {
          if (!is_trigger(step.code) || step.code == Code::After) continue;
          const Extent extent = extent_of(s_.program[id], step.operands[0]);
          step.n == 0 ? void(extents.insert(extent)) : s_.loosely_awaited.add(extent, actor);
        }
    }
    for (const Extent& extent : extents)
      if (extent.first < extent.end) await(extent);
  }

  [[nodiscard]] bool is_heard(const Extent& extent) const {
    return !s_.awaited.find(extent).empty() || s_.loosely_awaited.has(extent.variable) ||
           s_.sampled.has(extent.variable);
  }
  [[nodiscard]] bool is_read(const Extent& extent) const {
    return is_heard(extent) || !s_.readers.find(extent).empty();
  }
  [[nodiscard]] bool follows_x(uint32_t actor) const {
    return std::ranges::any_of(
        s_.of(actor).stores, [&](const Extent& store) { return s_.is_x_followed[index_of(store.variable)]; });
  }

  /// Whether running it once more, with the same inputs, could be told.
  [[nodiscard]] bool is_impure(uint32_t actor) const {
    const Footprint& footprint = s_.of(actor);
    if (!footprint.later.empty() || !footprint.sampled.empty() || footprint.reads_time ||
        footprint.has_effects || !hidden_loads(actor).empty())
      return true;
    if (kind_of(actor) != Routine::Kind::Assign && !common(footprint.exposed, footprint.stores).empty())
      return true;
    // Blocks that share a loop's counter may wake each other for ever.
    for (const uint32_t writer : s_.writers.find(common(s_.inputs[actor], footprint.stores)))
      if (writer != actor && s_.is_ranked[writer]) return true;
    return std::ranges::any_of(footprint.stores, [&](const Extent& store) {
      const bool is_contested =
          has_other(s_.writers.find(store), actor) || !s_.later_writers.find(store).empty();
      return is_read(store) && (is_contested || !s_.program[store.variable].type.is_bits());
    });
  }

  /// What the routines of a group read before they store it.
  [[nodiscard]] Extents feedback_of(const std::vector<uint32_t>& group) const {
    Extents read;
    std::vector<Extent> feedback;
    for (const uint32_t actor : group) {
      read.insert(read.end(), s_.of(actor).exposed.begin(), s_.of(actor).exposed.end());
      read = joined(std::move(read));
      std::ranges::copy(common(read, s_.of(actor).stores), std::back_inserter(feedback));
    }
    return joined(std::move(feedback));
  }

  /// Returns whether it found more.
  bool find_exact() {
    bool has_found = false;
    for (const std::vector<uint32_t>& group : groups_) {
      const auto any = [&](const auto& test) { return std::ranges::any_of(group, test); };
      if (is_exact_[group[0]] ||
          !(any([&](uint32_t actor) { return is_read_unawares_[actor] || is_impure(actor); }) ||
            (any([&](uint32_t actor) { return follows_x(actor); }) &&
             (group.size() > 1 || !feedback_of(group).empty()))))
        continue;
      has_found = true;
      for (const uint32_t actor : group) {
        is_exact_[actor] = true;
        for (const Extent& input : s_.inputs[actor]) await(input);
        for (const uint32_t writer : s_.writers.find(hidden_loads(actor))) is_read_unawares_[writer] = true;
      }
    }
    return has_found;
  }

  /// Likewise.
  bool follow_x() {
    const bool has_found = !newly_followed_.empty();
    while (!newly_followed_.empty()) {
      const VariableId variable = newly_followed_.back();
      newly_followed_.pop_back();
      for (const uint32_t writer : s_.writers.find(Extent{variable, 0, UINT32_MAX}))
        if (s_.is_ranked[writer])
          for (const Extent& input :
               s_.network.is_traced(s_.actors[writer].source) ? s_.inputs[writer] : s_.x_inputs[writer])
            follow(input.variable);
    }
    return has_found;
  }

  // Rounds.

  [[nodiscard]] bool is_clocked(uint32_t actor) const {
    const Routine& body = s_.program[s_.actors[actor].body];
    const auto wait = std::ranges::find(body.code, Code::Wait, &Instruction::code);
    return s_.network.begins_by_waiting(s_.actors[actor].source) && s_.of(actor).waits == 1 &&
           !s_.source_of(actor).is_reactive &&
           std::none_of(body.code.begin(), wait,
                        [](const Instruction& step) { return step.code == Code::Loop; }) &&
           !s_.first_events(actor).empty();
  }

  /// Whether its place in a round makes no difference.
  [[nodiscard]] bool is_quiet(uint32_t actor) const {
    const Footprint& footprint = s_.of(actor);
    const auto is_own = [&](const Extent& store) {
      return !is_heard(store) && !has_other(s_.readers.find(store), actor);
    };
    return !footprint.has_effects && std::ranges::all_of(footprint.stores, is_own) &&
           !has_other(s_.writers_in_rounds(footprint.exposed), actor) &&
           !has_other(s_.later_writers.find(footprint.later), actor) &&
           std::ranges::all_of(s_.first_events(actor), [&](const Event& event) {
             return s_.writers_in_rounds({&event.extent, 1}).empty();
           });
  }

  void place_in_round(uint32_t actor) {
    if (s_.is_ranked[actor]) return;
    if (clock_uses_.empty())
      for (uint32_t each = 0; each < count_; ++each)
        for (const Event& event : is_clocked(each) ? s_.first_events(each) : Events()) {
          ++clock_uses_[event];
          clocks_.add(event.extent, each);
        }
    uint32_t unit = s_.units.size();
    const bool is_loud = !is_clocked(actor) || !is_quiet(actor);
    // The others of its unit would have missed, or not yet be waiting for, an edge that it makes.
    if (is_clocked(actor) && clocks_.find(s_.of(actor).stores).empty()) {
      const Events events = s_.first_events(actor);
      const Event clock =
          *std::ranges::max_element(events, {}, [&](const Event& event) { return clock_uses_[event]; });
      uint32_t& latest = latest_unit_.try_emplace(clock, unit).first->second;
      unit = latest = !is_loud || latest >= last_loud_ ? latest : unit;
    }
    if (unit == s_.units.size()) s_.units.push_back({.is_clocked = is_clocked(actor)});
    if (is_loud) last_loud_ = unit;
    s_.units[unit].actors.push_back(actor);
    s_.unit_of[actor] = unit;
  }

  // Settles.

  void move_logic_to_readers() {
    constexpr uint32_t kWidest = 1024;
    for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) {
      if (is_exact_[group->front()] || !feedback_of(*group).empty()) continue;
      for (auto each = group->rbegin(); each != group->rend(); ++each) {
        const uint32_t actor = *each;
        const Footprint& footprint = s_.of(actor);
        if (follows_x(actor) ||
            std::ranges::any_of(footprint.stores, [&](const Extent& store) { return is_heard(store); }))
          continue;
        std::vector<uint32_t> readers = s_.readers.find(footprint.stores);
        std::erase_if(readers,
                      [&](uint32_t reader) { return is_gone_[reader] && s_.unit_of[reader] == kNobody; });
        is_gone_[actor] = readers.empty() && !footprint.has_loops;
        const uint32_t unit = readers.empty() ? kNobody : s_.unit_of[readers[0]];
        const auto is_fresh = [&](const Extent& store) {
          return !is_read(store) ||
                 (covers(footprint.defined, {store}) && store.end - store.first <= kWidest);
        };
        if (unit == kNobody || !s_.units[unit].is_clocked || footprint.waits != 0 ||
            !std::ranges::all_of(footprint.stores, is_fresh) ||
            std::ranges::any_of(readers, [&](uint32_t reader) { return s_.unit_of[reader] != unit; }) ||
            std::ranges::any_of(s_.writers_in_rounds(footprint.exposed),
                                [&](uint32_t writer) { return s_.unit_of[writer] < unit; }))
          continue;
        is_gone_[actor] = true;
        s_.unit_of[actor] = unit;
        s_.units[unit].logic.push_back(actor);
      }
    }
    for (Unit& unit : s_.units) std::ranges::reverse(unit.logic);
  }

  /// What a pure routine's results follow from: the last cycle or exact routine, and the writers behind it.
  struct Sources {
    uint32_t barriers = 0;
    bool are_many = false;
    size_t count = 0;
    std::set<uint32_t> writers;
    auto operator<=>(const Sources&) const = default;
  };

  [[nodiscard]] Sources sources_of(uint32_t actor, const std::vector<const Sources*>& known) const {
    constexpr size_t kMostTold = 24;
    Sources sources;
    Extents loads = s_.of(actor).exposed;
    if (follows_x(actor)) std::ranges::copy(s_.x_inputs[actor], std::back_inserter(loads));
    for (const uint32_t writer : s_.writers.find(loads)) {
      if (!s_.is_ranked[writer]) sources.writers.insert(3 * s_.unit_of[writer]);
      if (known[writer] == nullptr) continue;
      sources.barriers = std::max(sources.barriers, known[writer]->barriers);
      sources.are_many |= known[writer]->are_many;
      sources.writers.insert(known[writer]->writers.begin(), known[writer]->writers.end());
    }
    for (const uint32_t writer : s_.later_writers.find(loads))
      sources.writers.insert(3 * s_.unit_of[writer] + 1);
    sources.are_many |= sources.writers.size() > kMostTold;
    if (sources.are_many) sources.writers.clear();
    sources.count = sources.writers.size();
    return sources;
  }

  /// A routine has all the sources of those that feed it, so sorting by them keeps it behind those.
  void make_clusters() {
    std::map<Sources, Cluster> pure;
    std::vector<Cluster> barriers;
    std::vector<const Sources*> known(count_);
    for (const std::vector<uint32_t>& group : groups_) {
      const Extents feedback = feedback_of(group);
      if (is_exact_[group[0]] || !feedback.empty()) {
        barriers.push_back({is_exact_[group[0]] ? Cluster::Kind::Exact : Cluster::Kind::PureCycle, group,
                            feedback, s_.source_of(group.back()).location});
        const auto number = static_cast<uint32_t>(barriers.size());
        const Sources& sources = pure.try_emplace({number, false, 1, {3 * number + 2}}).first->first;
        for (const uint32_t actor : group) known[actor] = &sources;
        continue;
      }
      for (const uint32_t actor : group) {
        if (is_gone_[actor]) continue;
        auto& [sources, cluster] = *pure.try_emplace(sources_of(actor, known)).first;
        cluster.actors.push_back(actor);
        known[actor] = &sources;
      }
    }
    for (uint32_t placed = 0; auto& [sources, cluster] : pure) {
      while (placed < sources.barriers) s_.clusters.push_back(std::move(barriers[placed++]));
      if (!cluster.actors.empty()) s_.clusters.push_back(std::move(cluster));
    }
  }

  Survey& s_;
  const Unfolded& unfolded_;
  const Wishes& wishes_;
  const uint32_t count_ = s_.actors.size();

  std::vector<std::vector<uint32_t>> groups_;  ///< The ranked routines, with those of a cycle together.
  uint32_t ranked_ = 0;
  uint32_t last_end_ = 0;
  std::vector<bool> is_exact_ = s_.is_ranked;
  std::vector<bool> is_read_unawares_ = s_.is_ranked;  ///< By a routine that it does not wake.
  std::vector<bool> is_gone_ = s_.is_ranked;           ///< It is in a unit, or nothing reads it.
  std::vector<VariableId> newly_followed_;

  std::map<Event, uint32_t> clock_uses_;
  ExtentIndex clocks_;
  std::map<Event, uint32_t> latest_unit_;
  uint32_t last_loud_ = 0;
};

}  // namespace

Survey::Survey(const Program& source_program, Program& unfolded_program, const Unfolded& unfolded,
               const Wishes& wishes, Copies copies)
    : source(source_program),
      program(unfolded_program),
      actors(unfolded.actors),
      unit_of(actors.size(), kNobody),
      is_ranked(actors.size()),
      is_x_followed(program.variables.size()) {
  Surveyor(*this, unfolded, wishes).run(copies);
  x_awaited = joined(std::move(x_awaited));
}

Events Survey::events_of(const Routine& routine, const Instruction& wait) {
  std::set<Event> events;
  for (const Value operand : wait.operands) {
    const Instruction& trigger = routine[operand];
    if (trigger.code == Code::After || trigger.n != 0) continue;
    const Extent extent = extent_of(routine, trigger.operands[0]);
    if (extent.first < extent.end) events.insert({extent, trigger.code});
  }
  return {events.begin(), events.end()};
}

std::optional<std::pair<Extent, Extent>> Survey::copy_in(uint32_t actor) const {
  const Routine& routine = program[actors[actor].body];
  if (source_of(actor).kind != Routine::Kind::Assign || of(actor).size != 1 ||
      routine.code.back().code != Code::Store || !network.is_traced(actors[actor].source))
    return std::nullopt;
  const std::vector<Value>& operands = routine.code.back().operands;
  if (routine[operands[1]].code != Code::Load) return std::nullopt;
  return std::pair(extent_of(routine, routine[operands[1]].operands[0]), extent_of(routine, operands[0]));
}

std::vector<uint32_t> Survey::writers_in_rounds(std::span<const Extent> extents) const {
  std::vector<uint32_t> found = writers.find(extents);
  std::erase_if(found, [&](uint32_t actor) {
    return is_ranked[actor] || (source_of(actor).kind == Routine::Kind::Initial && of(actor).waits == 0 &&
                                !source_of(actor).is_reactive);
  });
  return found;
}

bool Survey::hears_first_values(uint32_t actor, const Event& event) const {
  return event.code == Code::Changes && program[event.extent.variable].type.is_bits() &&
         (network.is_listed_logic(actors[actor].source) || network.has_own_start(event.extent.variable));
}

Events Survey::first_events(uint32_t actor) const {
  const Routine& body = program[actors[actor].body];
  return events_of(body, *std::ranges::find(body.code, Code::Wait, &Instruction::code));
}

}  // namespace verilane::program
