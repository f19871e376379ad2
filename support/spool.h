#pragma once
#include <optional>
#include <vector>

#include "support/scratch_file.h"

namespace verilane {

/// Bytes to be read back later, in any order. Past a limit they go to a scratch file.
class Spool {
 public:
  explicit Spool(size_t memory_limit) : memory_limit_(memory_limit) {}

  /// Returns where the bytes start.
  uint64_t append(std::span<const std::byte> bytes);
  /// The bytes must lie within one append.
  void read(uint64_t offset, std::span<std::byte> bytes) const;

 private:
  size_t memory_limit_;
  uint64_t size_ = 0;
  std::vector<std::byte> first_bytes_;
  std::optional<ScratchFile> file_;
};

}  // namespace verilane
