#pragma once
#include "codegen/passes/process/setting.h"

namespace verilane::process {

/// What one activation of a process does, in terms of the wires as they were before it.
struct Activation {
  /// The new value of a run of bits. On a path that stores nothing to them, it is the wire's own.
  struct Write {
    WireId wire = WireId::None;
    uint32_t first = 0;
    NodeId value = NodeId::None;
    bool is_blocking = false;
    bool may_keep = false;  ///< If not, the value certainly has no such path.
  };
  /// How it reaches an array that is taken for a memory.
  struct Tally {
    uint64_t fixed = 0;  ///< Reads and writes at constant addresses.
    bool has_fixed_write = false;
    bool has_moving_write = false;
    bool has_blocking_write = false;
    bool spans_words = false;  ///< No port can make some access, so the activation is not right.
  };

  std::vector<Write> writes;
  std::vector<std::pair<VariableId, WritePort>> ports;  ///< Later ones win. They have no clocks yet.
  std::vector<Statement> statements;                    ///< Nor have these.
  /// Those of a $strobe, which act once the time step's stores have landed, and whether it is reached.
  std::vector<std::pair<NodeId, std::vector<Statement>>> postponed;
  std::vector<Hazard> hazards;
  std::vector<Tap> reads;  ///< What its loads take from wires.
  std::map<VariableId, Tally> tallies;
};

/// Runs a process once on symbols: loops are unrolled, calls inlined, and branches become multiplexers.
[[nodiscard]] Activation execute(Setting& setting, const Process& process);

}  // namespace verilane::process
