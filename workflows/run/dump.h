#pragma once
#include <map>
#include <mutex>

#include "codegen/ir/graph/graph.h"
#include "support/files.h"

namespace verilane {

/// Writes memories as each lane leaves them, to `DIR/MEMORY.LANE.hex`.
class Dumps {
 public:
  /// Reads each `MEMORY=DIR`, and makes the folders. If some lanes may turn out to be unwanted, the files
  /// wait in a folder inside.
  Dumps(const Graph& netlist, std::span<const std::string> options, bool is_provisional);
  Dumps(const Dumps&) = delete;
  ~Dumps();

  /// Throws `conflicting-options` if the dump of one of those lanes would replace that file.
  void protect(const fs::path& input, uint64_t first_lane, uint64_t lanes) const;
  /// A probe, which marks the memories.
  void attach(Graph& graph) const;
  /// Threads may call it at once.
  void write(uint64_t lane, const Memory& memory, std::span<const std::byte> elements) const;
  /// Gives the waiting files of these lanes their places.
  void keep(uint64_t first_lane, uint64_t lanes) const;

 private:
  struct Dump {
    std::string memory;
    fs::path folder;
    fs::path waiting;  ///< Empty if the files go straight to the folder.
  };

  std::vector<Dump> dumps_;
  std::map<std::string, size_t> parts_;  ///< Of each memory: itself and its rails.
  mutable std::mutex mutex_;
  /// The parts that have come so far, by lane and memory, and then by their suffixes.
  mutable std::map<std::pair<uint64_t, std::string>, std::map<std::string, Bits>> arrived_;
};

}  // namespace verilane
