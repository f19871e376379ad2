#pragma once
#include <memory>
#include <span>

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

}  // namespace verilane
