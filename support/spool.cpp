#include "support/spool.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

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

uint64_t Spool::append(std::span<const std::byte> bytes) {
  const uint64_t start = size_;
  size_ += bytes.size();
  if (size_ <= memory_limit_) {
    first_bytes_.insert(first_bytes_.end(), bytes.begin(), bytes.end());
    return start;
  }
  if (!file_) file_.emplace(temp_folder(), "set TMPDIR to a folder with more room, or record fewer cycles");
  file_->append(bytes);
  return start;
}

uint64_t Spool::append(size_t bytes, const std::function<void(std::byte*)>& fill) {
  if (size_ + bytes > memory_limit_) {
    staged_.resize(bytes);
    fill(staged_.data());
    return append(staged_);
  }
  first_bytes_.resize(size_ + bytes);
  fill(first_bytes_.data() + size_);
  return std::exchange(size_, size_ + bytes);
}

void Spool::read(uint64_t offset, std::span<std::byte> bytes) const {
  if (bytes.empty()) return;
  if (offset < first_bytes_.size()) {
    std::memcpy(bytes.data(), &first_bytes_[offset], bytes.size());
  } else {
    file_->read(offset - first_bytes_.size(), bytes);
  }
}

}  // namespace verilane
