#pragma once
#include "sim/stimulus.h"
#include "support/files.h"

namespace verilane {

/// The state of some lanes in the source's terms, so that any back end can take it up.
struct LaneStates {
  std::string layout;  ///< A digest of the names and sizes of the registers and memories.
  uint64_t lanes = 1;
  uint64_t cycle = 0;
  /// Each register, then each page of each memory: every lane's elements in turn or, if all agree, one
  /// lane's.
  std::vector<ByteBuffer> pieces;

  void save(const fs::path& path) const;
  /// Throws the input error `bad-snapshot`. The pieces' sizes are left for their reader to check.
  [[nodiscard]] static LaneStates load(const fs::path& path);
};

}  // namespace verilane
