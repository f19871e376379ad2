#include "support/spool.h"

#include <cstring>

namespace verilane {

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

void Spool::read(uint64_t offset, std::span<std::byte> bytes) const {
  if (bytes.empty()) return;
  if (offset < first_bytes_.size()) {
    std::memcpy(bytes.data(), &first_bytes_[offset], bytes.size());
  } else {
    file_->read(offset - first_bytes_.size(), bytes);
  }
}

}  // namespace verilane
