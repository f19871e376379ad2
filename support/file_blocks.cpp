#include "support/file_blocks.h"

#include <fmt/core.h>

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

}  // namespace verilane
