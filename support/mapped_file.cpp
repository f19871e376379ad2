#include "support/mapped_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "support/diagnostic.h"

namespace verilane {

MappedFile::MappedFile(const fs::path& path) {
  std::error_code not_regular;
  const uintmax_t size = fs::file_size(path, not_regular);
  if (not_regular || size == 0) {
    copy_ = read_file(path);
    bytes_ = copy_;
    return;
  }
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  mapping_ = file < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int cause = errno;
  if (file >= 0) close(file);
  if (mapping_ == MAP_FAILED)
    throw input_error("unreadable-file", "",
                      fmt::format("cannot read '{}': {}", path.string(), std::strerror(cause)));
  bytes_ = {static_cast<const char*>(mapping_), size};
}

MappedFile::~MappedFile() {
  if (mapping_ != nullptr) munmap(mapping_, bytes_.size());
}

}  // namespace verilane
