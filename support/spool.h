#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "support/files.h"

namespace verilane {

/// A file that has no name, so even a killed run leaves nothing behind. It is made by the first append.
/// Every failure is the environment error `unwritable-file`, with `help`.
class ScratchFile {
 public:
  explicit ScratchFile(fs::path folder, std::string help = {})
      : folder_(std::move(folder)), help_(std::move(help)) {}

  void append(std::span<const std::byte> bytes);
  void read(uint64_t offset, std::span<std::byte> bytes) const;

 private:
  [[noreturn]] void fail() const;

  fs::path folder_;
  std::string help_;
  std::shared_ptr<std::FILE> file_;
};

/// Bytes to be read back later, in any order. Past a limit they go to a scratch file.
class Spool {
 public:
  explicit Spool(size_t memory_limit) : memory_limit_(memory_limit) {}

  /// Returns where the bytes start.
  uint64_t append(std::span<const std::byte> bytes);
  /// The same for bytes that `fill` makes, in place if they stay in memory.
  uint64_t append(size_t bytes, const std::function<void(std::byte*)>& fill);
  /// The bytes must lie within one append.
  void read(uint64_t offset, std::span<std::byte> bytes) const;

  void clear() {
    size_ = 0;
    first_bytes_.clear();
    file_.reset();
  }

 private:
  size_t memory_limit_;
  uint64_t size_ = 0;
  std::vector<std::byte> first_bytes_;
  std::vector<std::byte> staged_;
  std::optional<ScratchFile> file_;
};

}  // namespace verilane
