// What each unfolded routine, with all that it calls, does to static variables.
#pragma once
#include "codegen/passes/sequence/sequence.h"
#include "codegen/passes/sequence/unfold.h"

namespace verilane::program {

/// Sorted, and with those that touch joined.
using Extents = std::vector<Extent>;

[[nodiscard]] Extents joined(std::vector<Extent> extents);
[[nodiscard]] Extents common(const Extents& a, const Extents& b);
[[nodiscard]] Extents without(const Extents& all, const Extents& some);
[[nodiscard]] inline bool covers(const Extents& all, const Extents& some) {
  return common(all, some) == some;
}
[[nodiscard]] inline bool overlap(const Extent& a, const Extent& b) {
  return a.variable == b.variable && a.first < b.end && b.first < a.end;
}

/// Extents with a number each, such as that of the actor that stores them.
class ExtentIndex {
 public:
  void add(const Extent& extent, uint32_t number);
  void add(std::span<const Extent> extents, uint32_t number) {
    for (const Extent& extent : extents) add(extent, number);
  }
  /// The numbers of those that overlap any of these, in order and each once.
  [[nodiscard]] std::vector<uint32_t> find(std::span<const Extent> extents) const;
  [[nodiscard]] std::vector<uint32_t> find(const Extent& extent) const { return find({&extent, 1}); }
  [[nodiscard]] bool has(VariableId variable) const { return entries_.contains(variable); }

 private:
  /// Extents of about one length, by their first bits. So a search of a bus with many writers wastes few
  /// steps.
  using Shelf = std::multimap<uint32_t, std::pair<uint32_t, uint32_t>>;
  std::unordered_map<VariableId, std::map<uint64_t, Shelf>> entries_;  ///< By a bound on that length.
};

struct Footprint {
  Extents exposed;  ///< Loads that may see what the routine has not itself just stored.
  Extents stores;
  Extents defined;  ///< What it has surely stored by its end.
  Extents later;    ///< Nonblocking stores.
  Extents sampled;
  std::vector<RoutineId> routines;  ///< Itself, and all that it calls.
  uint32_t waits = 0;               ///< Instructions that concern other processes, and recursive calls.
  uint64_t size = 0;
  bool has_effects = false;  ///< On the outside, or on the lane's $random.
  bool may_quit = false;
  bool reads_time = false;
  bool has_violations = false;
  bool is_straight = true;  ///< It has only branches and operations on Bits.
  bool has_loops = false;
  bool has_busy_loops = false;  ///< With no wait in them.
};

/// Whether a run with these wishes can tell that the instruction ran.
[[nodiscard]] bool is_wanted(const Program& program, const Routine& routine, const Instruction& instruction,
                             const Wishes& wishes);
/// Whether the host must compute it, since a kernel cannot, or might round otherwise.
[[nodiscard]] bool needs_host(const Routine& routine, const Instruction& instruction);

/// One for each routine.
[[nodiscard]] std::vector<Footprint> find_footprints(const Program& program, const Unfolded& unfolded,
                                                     const Wishes& wishes);

}  // namespace verilane::program
