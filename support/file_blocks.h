#pragma once
#include <functional>

#include "support/files.h"

namespace verilane {

/// Passes on `size` bytes of a file in blocks, all but the last of one length, so memory does not grow with
/// it. Throws the input error `unreadable-file`.
void read_blocks(const fs::path& path, uint64_t offset, uint64_t size,
                 const std::function<void(std::string_view)>& consume);

/// Of a regular file of any size. It differs from the `checksum_of` its text.
[[nodiscard]] std::string checksum_of_file(const fs::path& path);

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
