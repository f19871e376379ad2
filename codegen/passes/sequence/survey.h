// How much of the interpreter's bookkeeping a bench can do without. Lanes that run together gain nothing from
// following each change, so as much as possible is run in large pieces, whenever any part may need it.
#pragma once
#include "codegen/ir/interpret/network.h"
#include "codegen/passes/sequence/footprints.h"

namespace verilane::program {

inline constexpr uint32_t kNobody = UINT32_MAX;

/// One of the triggers of a Wait, on static bits.
struct Event {
  Extent extent;
  Code code = Code::Changes;
  auto operator<=>(const Event&) const = default;
};
using Events = std::vector<Event>;

/// Processes that take their turn together in a round.
struct Unit {
  /// A family's root; or *clocked* processes, which have one wait, at their start, and share a clock.
  std::vector<uint32_t> actors;
  bool is_clocked = false;
  /// Logic that only this unit reads, in rank order. It runs as the unit begins, and is never stored.
  std::vector<uint32_t> logic;
};

/// Combinational routines that settle together.
struct Cluster {
  enum class Kind : uint8_t {
    /// They give the same results however often they run, so they run whenever a source may have changed.
    Pure,
    PureCycle,  ///< Likewise, until `feedback` is stable.
    Exact,      ///< Each runs just when the interpreter runs it. Several are a cycle.
  };
  Kind kind = Kind::Pure;
  std::vector<uint32_t> actors;
  Extents feedback;
  Location cycle = 0;  ///< What is blamed if it never settles.
};

struct Survey {
  /// Whether to leave out the ports and other copies that nothing can tell from their sources.
  enum class Copies : uint8_t { Drop, Keep };
  Survey(const Program& source_program, Program& unfolded_program, const Unfolded& unfolded,
         const Wishes& wishes, Copies copies);

  [[nodiscard]] const Footprint& of(uint32_t actor) const { return footprints[index_of(actors[actor].body)]; }
  [[nodiscard]] const Routine& source_of(uint32_t actor) const { return source[actors[actor].source]; }
  /// The triggers of a Wait, but for times and those whose places are known only as it runs.
  [[nodiscard]] static Events events_of(const Routine& routine, const Instruction& wait);
  /// What a clocked process waits for.
  [[nodiscard]] Events first_events(uint32_t actor) const;

  /// The bits that an Assign only copies, and those that it copies them to.
  [[nodiscard]] std::optional<std::pair<Extent, Extent>> copy_in(uint32_t actor) const;
  /// The processes that may store these bits during a round, once the bench has started.
  [[nodiscard]] std::vector<uint32_t> writers_in_rounds(std::span<const Extent> extents) const;

  /// Whether a process that is already waiting takes the first settle for this event.
  [[nodiscard]] bool hears_first_values(uint32_t actor, const Event& event) const;

  const Program& source;
  Program& program;
  const std::vector<Actor>& actors;
  interpret::Network network{source};
  std::vector<Footprint> footprints;

  // For each actor.
  std::vector<Extents> inputs;    ///< What wakes a combinational one.
  std::vector<Extents> x_inputs;  ///< As the network has them.
  std::vector<uint32_t> unit_of;
  std::vector<bool> is_ranked;  ///< It is logic that runs as all settles.

  std::vector<Unit> units;        ///< In the order of a round.
  std::vector<Cluster> clusters;  ///< In the order of a settle.

  ExtentIndex readers;  ///< The actors with exposed loads.
  ExtentIndex writers;  ///< Those with blocking stores, but for the Initializers.
  ExtentIndex initialized;
  ExtentIndex later_writers;
  ExtentIndex awaited;  ///< Where each change counts: the triggers, and the inputs of exact routines.
  ExtentIndex loosely_awaited;
  ExtentIndex sampled;

  /// The variables that start at x, and whose first values can be events or lead to some.
  std::vector<bool> is_x_followed;
  Extents x_awaited;  ///< Once these have had values, no x matters.
};

}  // namespace verilane::program
