// Who listens to which bits, and in which order combinational routines settle.
#pragma once
#include <algorithm>
#include <span>

#include "codegen/ir/program/program.h"

namespace verilane::program::interpret {

inline constexpr uint32_t kNone = UINT32_MAX;

/// The instance, such as a `program` block, that a routine belongs to.
[[nodiscard]] ScopeId instance_of(const Program& program, RoutineId routine);

/// Seeds a process's $urandom. It follows from the process's path, so that an edit elsewhere in the design
/// leaves its numbers alone. There is one for each routine.
[[nodiscard]] std::vector<uint64_t> stream_keys(const Program& program);

class Network {
 public:
  /// Bits that a combinational routine loads or a trigger names. No two have the same extent.
  struct Watch {
    Extent extent;
    std::vector<uint32_t> readers;  ///< By rank.
  };
  /// A combinational routine with no effects. Its *rank* is its index: writers come before their readers,
  /// except round a cycle, whose routines stand together.
  struct Ranked {
    RoutineId routine = RoutineId::None;
    uint32_t cycle_end = 0;  ///< The first rank past its cycle.
  };

  explicit Network(const Program& program);

  [[nodiscard]] const std::vector<Watch>& watches() const { return watches_; }
  [[nodiscard]] const std::vector<Ranked>& ranked() const { return ranked_; }
  /// Whether a combinational routine must run as a process, since the world can tell each time that it runs.
  [[nodiscard]] bool has_effects(RoutineId routine) const { return has_effects_[index_of(routine)]; }
  /// The watches on what a combinational routine loads.
  [[nodiscard]] std::span<const uint32_t> inputs_of(RoutineId routine) const {
    return inputs_[index_of(routine)];
  }
  /// Those inputs whose x is taken to reach all its outputs. They leave out memories, and its own
  /// temporaries.
  [[nodiscard]] std::span<const Extent> x_inputs_of(RoutineId routine) const {
    return x_inputs_[index_of(routine)];
  }
  /// Whether it is an Always that is logic with its sensitivity written out: it waits only for changes of
  /// what it loads, has no other effect, and keeps no state.
  [[nodiscard]] bool is_listed_logic(RoutineId routine) const { return is_listed_logic_[index_of(routine)]; }
  /// Whether it is an Always whose first act is to wait on static variables.
  [[nodiscard]] bool begins_by_waiting(RoutineId routine) const {
    return begins_by_waiting_[index_of(routine)];
  }
  /// Whether it is logic through which x is followed bit by bit: narrow operations with no branch or index.
  [[nodiscard]] bool is_traced(RoutineId routine) const { return is_traced_[index_of(routine)]; }
  /// Whether its first value comes from a constant or a block, rather than by assignments from initial
  /// values.
  [[nodiscard]] bool has_own_start(VariableId variable) const { return has_own_start_[index_of(variable)]; }
  /// kNone if the extent has no watch.
  [[nodiscard]] uint32_t find(const Extent& extent) const;
  [[nodiscard]] bool is_watched(VariableId variable) const {
    return first_group_[index_of(variable)] != first_group_[index_of(variable) + 1];
  }

  /// Gives `visit` the index of each watch that overlaps the extent.
  void for_each_watch(const Extent& extent, const auto& visit) const {
    const size_t variable = index_of(extent.variable);
    for (uint32_t g = first_group_[variable]; g < first_group_[variable + 1]; ++g) {
      const Group& group = groups_[g];
      const Watch* watch = watches_.data() + group.first;
      const Watch* const end = watches_.data() + group.end;
      if (extent.first >= group.longest)
        watch = std::partition_point(
            watch, end, [&](const Watch& w) { return w.extent.first <= extent.first - group.longest; });
      for (; watch != end && watch->extent.first < extent.end; ++watch)
        if (watch->extent.end > extent.first) visit(static_cast<uint32_t>(watch - watches_.data()));
    }
  }

 private:
  /// One variable's watches of about one length, by their first bits. So a search wastes few steps.
  struct Group {
    uint32_t first = 0;
    uint32_t end = 0;
    uint32_t longest = 0;
  };

  void add_watches(std::vector<Extent> extents, size_t variables);
  void rank(const std::vector<RoutineId>& routines, const std::vector<std::vector<Extent>>& outputs);

  std::vector<Watch> watches_;
  std::vector<Group> groups_;
  std::vector<uint32_t> first_group_;
  std::vector<Ranked> ranked_;
  std::vector<bool> has_effects_;
  std::vector<bool> is_listed_logic_;
  std::vector<bool> begins_by_waiting_;
  std::vector<bool> is_traced_;
  std::vector<bool> has_own_start_;
  std::vector<std::vector<uint32_t>> inputs_;
  std::vector<std::vector<Extent>> x_inputs_;
};

}  // namespace verilane::program::interpret
