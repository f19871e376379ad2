#include "codegen/passes/sequence/arrays/region.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "codegen/passes/array/families.h"

namespace verilane::program {
namespace {

/// A variable this wide may hold a field for each copy.
constexpr uint32_t kWideBits = 128;

bool has(const Routine& routine, Code code) {
  return std::ranges::count(routine.code, code, &Instruction::code) != 0;
}

/// Whether it may keep an array in a loop.
bool has_loop_over_state(const Routine& routine) {
  return routine.kind == Routine::Kind::Always && has(routine, Code::Loop) && has(routine, Code::StoreLater);
}

class RegionFinder {
 public:
  RegionFinder(const Survey& survey, const Wishes& wishes) : s_(survey), wishes_(wishes) {}

  ArrayRegion run(std::vector<Diagnostic>& remarks) {
    for (uint32_t actor = 0; actor < count_; ++actor) {
      if (is_clocked(actor) || s_.is_ranked[actor]) lines_[line_of(actor)].push_back(actor);
      all_writers_.add(without(written_by(actor), cleared_by(actor)), actor);
    }
    for (const Cluster& cluster : s_.clusters)
      for (const uint32_t actor : cluster.actors) is_pure_[actor] = cluster.kind == Cluster::Kind::Pure;
    for (uint32_t actor = 0; actor < count_; ++actor) obstacles_[actor] = obstacle_of(actor);
    watched_ = watched([](uint32_t) { return true; });
    for (const uint32_t actor : behind(watched_))
      if (obstacles_[actor].empty() && is_clocked(actor))
        obstacles_[actor] = "a wait or a latch depends on what they store";
    for (const auto& [line, actors] : lines_) remark_on(actors, remarks);

    ArrayRegion region;
    grow();
    std::map<std::vector<Clock>, size_t> domains;
    for (uint32_t actor = 0; actor < count_; ++actor) {
      if (!is_member_[actor] || !is_clocked(actor)) continue;
      const size_t domain = domains.try_emplace(clocks_of(actor), domains.size()).first->second;
      region.domains.resize(domains.size());
      region.domains[domain].push_back(actor);
    }
    trim(region);
    describe(region);
    return region;
  }

 private:
  using Line = std::pair<Routine::Kind, Location>;

  [[nodiscard]] Line line_of(uint32_t actor) const {
    return {s_.source_of(actor).kind, s_.source_of(actor).location};
  }
  [[nodiscard]] size_t copies_of(uint32_t actor) const { return lines_.at(line_of(actor)).size(); }
  [[nodiscard]] bool is_clocked(uint32_t actor) const {
    return !s_.is_ranked[actor] && s_.actors[actor].spawners.empty() &&
           s_.units[s_.unit_of[actor]].is_clocked;
  }
  [[nodiscard]] Extents written_by(uint32_t actor) const {
    Extents all = s_.of(actor).stores;
    all.insert(all.end(), s_.of(actor).later.begin(), s_.of(actor).later.end());
    return joined(std::move(all));
  }
  /// The registers that it only sets to 0 before any clock can come, and that start at 0 anyway.
  [[nodiscard]] Extents cleared_by(uint32_t actor) const {
    const Footprint& own = s_.of(actor);
    if (s_.source_of(actor).kind != Routine::Kind::Initial || s_.source_of(actor).is_reactive ||
        own.waits != 0 || own.routines.size() > 1)
      return {};
    const Routine& body = s_.program[own.routines[0]];
    std::set<VariableId> given_more;
    for (const Instruction& step : body.code) {
      if (step.code != Code::Store && step.code != Code::StoreLater) continue;
      const Instruction& value = body[step.operands[1]];
      if (step.code == Code::StoreLater || value.code != Code::Const ||
          !s_.program.constants[value.n].value.is_zero())
        given_more.insert(root_of(body, step.operands[0]));
    }
    Extents cleared = own.stores;
    std::erase_if(cleared, [&](const Extent& store) {
      return given_more.contains(store.variable) || s_.program[store.variable].initial != ConstantId::None ||
             !s_.program[store.variable].type.is_bits() || !s_.later_writers.has(store.variable);
    });
    return cleared;
  }
  [[nodiscard]] bool has_other_writer(const Extents& extents, uint32_t actor) const {
    return std::ranges::any_of(all_writers_.find(extents), [&](uint32_t writer) { return writer != actor; });
  }

  // Which actors are plain hardware.

  [[nodiscard]] std::string_view obstacle_in_code(const Routine& routine) const {
    for (const Instruction& step : routine.code) {
      const Code code = step.code;
      if (code == Code::StoreLater && step.operands.size() > 2) return "they have delays";
      if (code == Code::Changes) return "they wait for changes, not edges";
      if (code == Code::Variable && s_.program.variables[step.n].name == kCountsName)
        return "their coverage is counted";
      if (code == Code::Text || !is_wanted(s_.program, routine, step, wishes_)) continue;
      const bool is_plain = code <= Code::Log2 || (code >= Code::Variable && code <= Code::SignedIndex) ||
                            code == Code::Load || (code >= Code::Declare && code <= Code::StoreLater) ||
                            (code >= Code::If && code <= Code::Falls) || code == Code::Wait;
      if (!is_plain || (!step.type.is_bits() && step.type != Type()))
        return "they print, check, or do something else that hardware does not";
    }
    return {};
  }

  /// Whether it stores to a large array at an index that no loop's counter gives. As registers, all words
  /// would be stored in each cycle.
  [[nodiscard]] bool writes_memory(uint32_t actor) const {
    constexpr uint32_t kLargestAsRegisters = 512;
    std::set<VariableId> data;
    for (const Extent& load : s_.of(actor).exposed) data.insert(load.variable);
    for (size_t known = SIZE_MAX; std::exchange(known, data.size()) != data.size();)
      for (const RoutineId id : s_.of(actor).routines) {
        const Routine& routine = s_.program[id];
        data.insert(routine.locals.begin(), routine.locals.begin() + routine.parameters);
        std::vector<bool> is_data;
        for (const Instruction& step : routine.code) {
          is_data.push_back(
              std::ranges::any_of(step.operands, [&](Value operand) { return is_data[index_of(operand)]; }));
          if (step.code != Code::Load && step.code != Code::Store && step.code != Code::StoreLater) continue;
          const Extent extent = extent_of(routine, step.operands[0]);
          if (step.code == Code::Load) {
            if (data.contains(extent.variable)) is_data.back() = true;
            continue;
          }
          if (is_data[index_of(step.operands[0])] && extent.end - extent.first > kLargestAsRegisters)
            return true;
          if (is_data.back()) data.insert(extent.variable);
        }
      }
    return false;
  }

  /// Why it cannot be folded; empty if it can.
  [[nodiscard]] std::string_view obstacle_of(uint32_t actor) const {
    const Footprint& own = s_.of(actor);
    if (s_.is_ranked[actor] ? !is_pure_[actor] : !is_clocked(actor))
      return "they keep state without a clock, or form a loop";
    for (const RoutineId id : own.routines)
      if (const std::string_view obstacle = obstacle_in_code(s_.program[id]); !obstacle.empty())
        return obstacle;
    if (writes_memory(actor)) return "they write memories";
    if (!s_.initialized.find(written_by(actor)).empty() || has_other_writer(own.later, actor) ||
        (!s_.is_ranked[actor] && has_other_writer(common(own.stores, own.exposed), actor)))
      return "other code also assigns their variables";
    if (s_.is_ranked[actor]) return {};
    const auto is_other = [&](uint32_t other) { return other != actor; };
    if (std::ranges::any_of(s_.readers.find(own.stores), is_other) || !s_.sampled.find(own.stores).empty() ||
        !common(own.stores, own.later).empty() ||
        std::ranges::any_of(s_.writers_in_rounds(own.exposed), is_other))
      return "they race with other code through a blocking assignment";
    return {};
  }

  /// The bits for which more counts than their values once all has settled. `counts` is asked about the
  /// actors that wait.
  [[nodiscard]] Extents watched(const std::function<bool(uint32_t)>& counts) const {
    std::vector<Extent> extents;
    for (uint32_t actor = 0; actor < count_; ++actor) {
      if (s_.source_of(actor).is_combinational() && (!s_.is_ranked[actor] || !is_pure_[actor]))
        for (const Extents* loads : {&s_.inputs[actor], &s_.of(actor).exposed})
          extents.insert(extents.end(), loads->begin(), loads->end());
      for (const RoutineId id : counts(actor) ? s_.of(actor).routines : std::vector<RoutineId>())
        for (const Instruction& step : s_.program[id].code)
          if (is_trigger(step.code) && step.code != Code::After)
            extents.push_back(extent_of(s_.program[id], step.operands[0]));
    }
    return joined(std::move(extents));
  }

  /// The actors that store these bits, and those from which logic makes them.
  [[nodiscard]] std::set<uint32_t> behind(Extents extents, bool members_only = false) const {
    std::set<uint32_t> found;
    while (!extents.empty()) {
      std::vector<Extent> loads;
      for (const uint32_t writer : all_writers_.find(extents))
        if ((is_member_[writer] || !members_only) && found.insert(writer).second && s_.is_ranked[writer])
          for (const Extents* more : {&s_.inputs[writer], &s_.of(writer).exposed})
            loads.insert(loads.end(), more->begin(), more->end());
      extents = joined(std::move(loads));
    }
    return found;
  }

  void remark_on(const std::vector<uint32_t>& actors, std::vector<Diagnostic>& remarks) const {
    std::vector<uint32_t> left;
    std::ranges::copy_if(actors, std::back_inserter(left),
                         [&](uint32_t actor) { return !obstacles_[actor].empty(); });
    if (left.size() >= kFewestCopies && left.size() * s_.of(left[0]).size >= kLeastFoldedWork)
      remarks.push_back(
          not_folded(s_.source, s_.source_of(left[0]).location, left.size(), obstacles_[left[0]]));
  }

  // Which of them belong to arrays.

  /// It starts from the lines that have many copies. It takes in their ports, and all that shares a wide
  /// variable with them, since cutting there would have the copies side by side in each cycle.
  void grow() {
    std::vector<uint32_t> pending;
    std::map<VariableId, std::vector<uint32_t>> users;
    const auto variables_of = [&](uint32_t actor) {
      std::set<VariableId> variables;
      for (const Extents* extents : {&s_.of(actor).exposed, &s_.of(actor).stores, &s_.of(actor).later})
        for (const Extent& extent : *extents) variables.insert(extent.variable);
      return variables;
    };
    std::set<ScopeId> repeated;
    for (uint32_t actor = 0; actor < count_; ++actor) {
      if (!obstacles_[actor].empty()) continue;
      for (const VariableId variable : variables_of(actor)) users[variable].push_back(actor);
      const bool is_copy = copies_of(actor) >= kFewestCopies;
      if (is_copy) repeated.insert(s_.source_of(actor).scope);
      if (is_copy || has_loop_over_state(s_.source_of(actor))) pending.push_back(actor);
    }
    while (!pending.empty()) {
      const uint32_t actor = pending.back();
      pending.pop_back();
      if (is_member_[actor]) continue;
      is_member_[actor] = true;
      for (const VariableId id : variables_of(actor))
        if (const Variable& variable = s_.program[id];
            variable.type.number >= kWideBits || repeated.contains(variable.scope))
          std::ranges::copy(std::exchange(users[id], {}), std::back_inserter(pending));
    }
  }

  /// An edge of some bit, whether it comes through ports, and whether x can pass through all of them.
  using Clock = std::tuple<Event, bool, bool>;

  /// The bit that a port copies to this one, if that is all that gives it values.
  [[nodiscard]] std::optional<Extent> source_of_copy(const Extent& bit) const {
    const std::vector<uint32_t> writers = all_writers_.find(bit);
    if (writers.size() != 1 || !s_.is_ranked[writers[0]] || !is_pure_[writers[0]] ||
        s_.program[bit.variable].initial != ConstantId::None)
      return std::nullopt;
    const std::optional<std::pair<Extent, Extent>> copy = s_.copy_in(writers[0]);
    if (!copy) return std::nullopt;
    const uint32_t first = copy->first.first + bit.first - copy->second.first;
    return Extent{copy->first.variable, first, first + 1};
  }

  [[nodiscard]] std::vector<Clock> clocks_of(uint32_t actor) const {
    std::vector<Clock> clocks;
    for (const Event& given : s_.first_events(actor)) {
      auto& [event, is_copy, passes_x] = clocks.emplace_back(given, false, true);
      while (const std::optional<Extent> source = source_of_copy(event.extent)) {
        is_copy = true;
        passes_x = passes_x && s_.program[event.extent.variable].is_four_state;
        event.extent = *source;
      }
    }
    std::ranges::sort(clocks);
    return clocks;
  }

  /// Leaves out the logic that a wait depends on, and that which has nothing to do with the region's
  /// registers.
  void trim(ArrayRegion& region) {
    std::set<uint32_t> firsts;
    for (const std::vector<uint32_t>& domain : region.domains) firsts.insert(domain[0]);
    for (const uint32_t actor :
         behind(watched([&](uint32_t actor) { return !is_member_[actor] || firsts.contains(actor); })))
      is_member_[actor] = false;

    std::vector<Extent> loads;
    std::vector<uint32_t> reached;
    std::vector<bool> is_reached(count_);
    for (const std::vector<uint32_t>& domain : region.domains)
      reached.insert(reached.end(), domain.begin(), domain.end());
    for (size_t i = 0; i < reached.size(); ++i) {
      std::ranges::copy(s_.of(reached[i]).exposed, std::back_inserter(loads));
      for (const uint32_t reader : s_.readers.find(written_by(reached[i]))) {
        if (!is_member_[reader] || !s_.is_ranked[reader] || is_reached[reader]) continue;
        is_reached[reader] = true;
        reached.push_back(reader);
      }
    }
    const std::set<uint32_t> feeders = behind(joined(std::move(loads)), true);
    for (uint32_t actor = 0; actor < count_; ++actor) {
      if (!s_.is_ranked[actor] || !is_member_[actor]) continue;
      // A port that nothing reads, such as that of a copy's clock, goes away with the rest.
      is_member_[actor] =
          is_reached[actor] || feeders.contains(actor) || s_.readers.find(s_.of(actor).stores).empty();
      if (is_member_[actor]) region.logic.push_back(actor);
    }
  }

  void describe(ArrayRegion& region) const {
    std::array<std::vector<Extent>, 2> loads;
    std::vector<Extent> stores;
    for (uint32_t actor = 0; actor < count_; ++actor) {
      for (const Extents* extents : {&s_.of(actor).exposed, &s_.of(actor).sampled})
        std::ranges::copy(*extents, std::back_inserter(loads.at(is_member_[actor] ? 1 : 0)));
      if (!is_member_[actor]) continue;
      std::ranges::copy(written_by(actor), std::back_inserter(stores));
      if (copies_of(actor) > region.copies && s_.source_of(actor).kind != Routine::Kind::Assign)
        std::tie(region.location, region.copies) = std::pair(s_.source_of(actor).location, copies_of(actor));
    }
    const Extents own = joined(std::move(stores));
    region.outputs = common(joined(std::move(loads[0])), own);
    region.inputs = without(joined(std::move(loads[1])), own);
    for (uint32_t actor = 0; actor < count_; ++actor) {
      const Extents cleared = cleared_by(actor);
      if (cleared.empty() || s_.of(actor).has_effects || s_.of(actor).has_loops || !covers(own, cleared) ||
          !common(cleared, region.outputs).empty())
        continue;
      const Extents others = without(written_by(actor), cleared);
      if (s_.readers.find(others).empty() && s_.sampled.find(others).empty() &&
          common(others, watched_).empty())
        region.clearers.push_back(actor);
    }
    std::erase_if(region.inputs, [&](const Extent& input) { return all_writers_.find(input).empty(); });
  }

  const Survey& s_;
  const Wishes& wishes_;
  const uint32_t count_ = s_.actors.size();
  std::map<Line, std::vector<uint32_t>> lines_;
  ExtentIndex all_writers_;
  Extents watched_;
  std::vector<bool> is_pure_ =
      std::vector<bool>(count_, true);  ///< Of logic: it is in no cycle, and not exact.
  std::vector<std::string_view> obstacles_ = std::vector<std::string_view>(count_);
  std::vector<bool> is_member_ = std::vector<bool>(count_);
};

}  // namespace

bool may_have_arrays(const Program& program) {
  std::map<Location, size_t> copies;
  return std::ranges::any_of(program.routines, [&](const Routine& routine) {
    return has_loop_over_state(routine) ||
           ((routine.is_combinational() || routine.kind == Routine::Kind::Always) &&
            ++copies[routine.location] == kFewestCopies);
  });
}

ArrayRegion find_array_region(const Survey& survey, const Wishes& wishes, std::vector<Diagnostic>& remarks) {
  return RegionFinder(survey, wishes).run(remarks);
}

Diagnostic not_folded(const Program& program, Location location, uint32_t copies, std::string_view reason) {
  return {Severity::Note, "not-folded", program.locations[location],
          fmt::format("the kernel spells out {} copies of this, since {}", copies, reason)};
}

}  // namespace verilane::program
