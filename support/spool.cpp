#include "support/spool.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/diagnostic.h"
#include "support/files.h"

namespace verilane {
namespace {

[[noreturn]] void fail() {
  throw environment_error("unwritable-file",
                          fmt::format("cannot keep results in a temporary file: {}", std::strerror(errno)),
                          "set TMPDIR to a folder with more room, or record fewer cycles");
}

}  // namespace

uint64_t Spool::append(std::span<const std::byte> bytes) {
  const uint64_t start = size_;
  size_ += bytes.size();
  if (size_ <= memory_limit_) {
    first_bytes_.insert(first_bytes_.end(), bytes.begin(), bytes.end());
    return start;
  }
  if (!file_) {
    const TempDir scratch;  // Takes the name with it; the open file stays.
    std::FILE* file = std::fopen((scratch / "spool").c_str(), "w+be");
    if (file == nullptr) fail();
    file_.reset(file, std::fclose);
  }
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
      std::fflush(file_.get()) != 0)
    fail();
  return start;
}

void Spool::read(uint64_t offset, std::span<std::byte> bytes) const {
  if (bytes.empty()) return;
  if (offset < first_bytes_.size()) {
    std::memcpy(bytes.data(), &first_bytes_[offset], bytes.size());
  } else if (pread(fileno(file_.get()), bytes.data(), bytes.size(),
                   static_cast<off_t>(offset - first_bytes_.size())) != std::ssize(bytes)) {
    fail();
  }
}

}  // namespace verilane
