#pragma once
#include "workflows/model/rerun.h"

namespace verilane {

struct MemoryDump {
  size_t memory = 0;  ///< In the netlist.
  fs::path folder;
};

/// Reads each `MEMORY=DIR`, and makes the folders.
[[nodiscard]] std::vector<MemoryDump> prepare_dumps(const Graph& netlist,
                                                    std::span<const std::string> options);

/// Writes each lane's memories as they are when it ends, to `DIR/MEMORY.LANE.hex`.
void dump_memories(Rerun job, std::span<const MemoryDump> dumps);

}  // namespace verilane
