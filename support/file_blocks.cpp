#include "support/file_blocks.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <memory>

#include "support/diagnostic.h"
#include "support/digest.h"

namespace verilane {
namespace {

Error cannot_read(const fs::path& path, std::string_view cause) {
  return input_error("unreadable-file", "", fmt::format("cannot read '{}': {}", path.string(), cause));
}

}  // namespace

void read_blocks(const fs::path& path, uint64_t offset, uint64_t size,
                 const std::function<void(std::string_view)>& consume) {
  constexpr uint64_t kBlockBytes = 1 << 18;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file || fseeko(file.get(), offset, SEEK_SET) != 0) throw cannot_read(path, std::strerror(errno));
  for (std::string block; size > 0; size -= block.size()) {
    block.resize(std::min(size, kBlockBytes));
    if (std::fread(block.data(), 1, block.size(), file.get()) != block.size())
      throw cannot_read(path, std::ferror(file.get()) != 0 ? std::strerror(errno) : "it has become shorter");
    consume(block);
  }
}

std::string checksum_of_file(const fs::path& path) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error) throw cannot_read(path, error.message());
  Checksum digest;
  read_blocks(path, 0, size, [&](std::string_view block) { digest.add(block); });
  return digest.hex();
}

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
