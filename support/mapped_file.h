#pragma once
#include "support/files.h"

namespace verilane {

/// A file's bytes, mapped rather than copied. A pipe is read to its end instead.
class MappedFile {
 public:
  /// Throws the input error `unreadable-file`.
  explicit MappedFile(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  void* mapping_ = nullptr;
  std::string copy_;
  std::string_view bytes_;
};

}  // namespace verilane
