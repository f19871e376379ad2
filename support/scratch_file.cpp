#include "support/scratch_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/diagnostic.h"

namespace verilane {

void ScratchFile::append(std::span<const std::byte> bytes) {
  if (!file_) {
    const TempDir scratch(folder_);  // Takes the name with it; the open file stays.
    std::FILE* file = std::fopen((scratch / "spool").c_str(), "w+be");
    if (file == nullptr) fail();
    file_.reset(file, std::fclose);
  }
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
      std::fflush(file_.get()) != 0)
    fail();
}

void ScratchFile::read(uint64_t offset, std::span<std::byte> bytes) const {
  if (pread(fileno(file_.get()), bytes.data(), bytes.size(), static_cast<off_t>(offset)) != std::ssize(bytes))
    fail();
}

void ScratchFile::fail() const {
  throw environment_error(
      "unwritable-file",
      fmt::format("cannot keep results in '{}': {}", folder_.string(), std::strerror(errno)), help_);
}

}  // namespace verilane
