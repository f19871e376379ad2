#include "support/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>
#include <utility>

#include "support/diagnostic.h"
#include "support/interrupt.h"

namespace verilane {

std::string read_file(const fs::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (const size_t count = file ? std::fread(block.data(), 1, block.size(), file.get()) : 0)
    text.append(block.data(), count);
  if (!file || std::ferror(file.get()) != 0)
    throw input_error("unreadable-file", "",
                      fmt::format("cannot read '{}': {}", path.string(), std::strerror(errno)));
  return text;
}

void write_file(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_regular_file(status)) path_ = fs::canonical(path);  // Write through a link, not over it.
  if (!fs::exists(status) || fs::is_regular_file(status))
    partial_ = fmt::format("{}.{}.partial", path_.string(), getpid());
  file_ = std::fopen(partial_.empty() ? path_.c_str() : partial_.c_str(), "wbe");
  if (file_ == nullptr) fail();
  if (!partial_.empty()) track_partial_file(partial_.c_str());
}

OutputFile::~OutputFile() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
  std::error_code ignored;
  if (!partial_.empty()) fs::remove(partial_, ignored);
  forget_partial_file(partial_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if ((file_ == stdout ? std::fflush(file_) : std::fclose(std::exchange(file_, nullptr))) != 0) fail();
  if (!partial_.empty() && std::rename(partial_.c_str(), path_.c_str()) != 0) fail();
  forget_partial_file(partial_.c_str());
  partial_.clear();
}

void OutputFile::fail() const {
  const bool wrong_path = errno == ENOENT || errno == ENOTDIR || errno == EISDIR;
  throw Error(wrong_path ? Fault::Input : Fault::Environment,
              {.name = "unwritable-file",
               .message = fmt::format("cannot write '{}': {}", path_.string(), std::strerror(errno))});
}

TempDir::TempDir(const fs::path& parent) {
  std::string name = fs::absolute(parent / "verilane-XXXXXX");
  if (mkdtemp(name.data()) == nullptr)
    throw environment_error("unwritable-file", fmt::format("cannot make a folder in '{}': {}",
                                                           parent.string(), std::strerror(errno)));
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace verilane
