#pragma once
#include <memory>

#include "sim/stimulus/stimulus.h"
#include "support/files.h"

namespace verilane {

/// A register, which has one word, or a memory.
struct StateName {
  std::string name;
  uint32_t width = 1;
  uint32_t depth = 1;
  auto operator<=>(const StateName&) const = default;

  /// The words in each piece. Batch kernels share pages of this size, which then need no comparing.
  [[nodiscard]] uint32_t page() const;
  [[nodiscard]] size_t pieces() const { return ceil_div(depth, page()); }
  /// What it adds to the digest of a layout.
  [[nodiscard]] std::string description() const;
};

struct SnapshotLayout {
  std::shared_ptr<const std::vector<StateName>> names;
  std::string digest;

  explicit SnapshotLayout(std::vector<StateName> all = {});
};

/// The state of some lanes in the source's terms, so that any back end can take it up.
struct LaneStates {
  std::string layout;  ///< A digest of the names and sizes of the registers and memories, in their order.
  uint64_t lanes = 1;
  uint64_t cycle = 0;
  /// Each register, then each page of each memory: every lane's elements in turn or, if all agree, one
  /// lane's.
  std::vector<ByteBuffer> pieces;
  std::shared_ptr<const std::vector<StateName>> names;  ///< Null if it is from a file of version 1.

  void save(const fs::path& path) const;
  /// Throws the input error `bad-snapshot`. The pieces' sizes are left for their reader to check.
  [[nodiscard]] static LaneStates load(const fs::path& path);
};

}  // namespace verilane
