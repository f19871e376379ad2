#pragma once
#include "engine/stepper.h"
#include "workflows/session/lane_states.h"

namespace verilane {

/// Consecutive words of a register, which has one, or of a memory.
struct StateSpan {
  size_t variable = 0;
  uint32_t first = 0;
  uint32_t words = 1;
};

/// Finds the source's registers and memories in a stepper, whatever the passes have made of them.
class StateMap {
 public:
  /// The variables are the registers of `source`, then its memories. The stepper runs `compiled`, for which
  /// the memories named in `kept` were kept.
  StateMap(const Graph& source, const Graph& compiled, const std::vector<std::string>& kept, Stepper& stepper,
           uint64_t lanes);

  [[nodiscard]] size_t find(std::string_view register_name) const;
  [[nodiscard]] size_t of_memory(size_t memory) const { return first_memory_ + memory; }
  /// Whether it is a ROM that may have become logic, and so must not be written.
  [[nodiscard]] bool is_fixed(size_t variable) const { return variables_[variable].is_fixed; }

  void read(const StateSpan& span, LaneRange lanes, LaneTarget target) const;
  void write(const StateSpan& span, LaneSource source) const;

  [[nodiscard]] const SnapshotLayout& layout() const { return layout_; }
  [[nodiscard]] LaneStates take(LaneRange lanes) const;
  /// The fixed memories that the states would change. Needs states with this layout, and throws
  /// `snapshot-mismatch` if they do not fit.
  [[nodiscard]] std::vector<std::string> check(const LaneStates& states) const;
  /// Needs checked states. Passes over fixed memories.
  void restore(const LaneStates& states) const;

 private:
  struct Variable {
    std::string name;
    uint32_t width = 1;
    uint32_t depth = 1;
    std::vector<RegisterPart> words;  ///< Empty if it is still a memory.
    uint32_t memory = 0;
    bool is_fixed = false;
  };

  [[nodiscard]] size_t bytes_of(const StateSpan& span) const;
  [[nodiscard]] ByteBuffer take(const StateSpan& span, LaneRange lanes) const;

  Stepper& stepper_;
  uint64_t lanes_;
  size_t first_memory_;
  std::vector<Variable> variables_;
  std::vector<StateSpan> pieces_;  ///< As LaneStates has them.
  SnapshotLayout layout_;
};

}  // namespace verilane
