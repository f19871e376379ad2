#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>
#include <utility>

#include "support/diagnostic.h"
#include "support/digest.h"
#include "support/interrupt.h"

namespace verilane {
namespace {

constexpr uintmax_t kLeastRoom = 1 << 16;

/// Only this machine sees its locks on folders, so the name tells whose a folder is.
std::string scratch_prefix() {
  utsname machine{};
  uname(&machine);
  return fmt::format("verilane-scratch-{}-", digest_of(machine.nodename).substr(26));
}

/// A descriptor that holds the lock until it is closed or its owner dies; -1 if another holds it.
int lock_folder(const fs::path& path) {
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) return -1;
  if (flock(folder, LOCK_EX | LOCK_NB) == 0 && access(path.c_str(), F_OK) == 0) return folder;
  close(folder);
  return -1;
}

void remove_abandoned_folders(const fs::path& parent) {
  const std::string prefix = scratch_prefix();
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(parent, ignored)) {
    struct stat info {};
    if (!path.filename().native().starts_with(prefix) || lstat(path.c_str(), &info) != 0 ||
        info.st_uid != geteuid())
      continue;
    if (const int lock = lock_folder(path); lock >= 0) {
      fs::remove_all(path, ignored);
      close(lock);
    }
  }
}

}  // namespace

std::string read_file(const fs::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string text;
  std::error_code failed;
  if (const uintmax_t size = fs::file_size(path, failed); !failed) text.reserve(size);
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
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    partial_ = fmt::format("{}.{}.partial", path_.string(), getpid());
    // Even SIGKILL leaves nothing of a file with no name. Network file systems have no such files.
    const int nameless =
        open(fs::absolute(path_).parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    is_nameless_ = nameless >= 0;
    file_ = is_nameless_ ? fdopen(nameless, "wb") : std::fopen(partial_.c_str(), "wbe");
  } else {
    file_ = std::fopen(path_.c_str(), "wbe");
  }
  if (file_ == nullptr) fail();
  // Some file systems have no modes, and the result matters more.
  if (fs::is_regular_file(status))
    fchmod(fileno(file_), static_cast<mode_t>(status.permissions() & fs::perms::all));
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

int64_t OutputFile::seek(int64_t offset, int whence) {
  if (std::fflush(file_) != 0) fail();
  return !partial_.empty() && fseeko(file_, offset, whence) == 0 ? ftello(file_) : -1;
}

void OutputFile::commit() {
  if (std::fflush(file_) != 0) fail();
  if (is_nameless_) {
    unlink(partial_.c_str());
    const std::string open_file = fmt::format("/proc/self/fd/{}", fileno(file_));
    if (linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, partial_.c_str(), AT_SYMLINK_FOLLOW) != 0) fail();
  }
  if (file_ != stdout && std::fclose(std::exchange(file_, nullptr)) != 0) fail();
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

fs::path temp_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

TempDir::TempDir(const fs::path& parent) {
  remove_abandoned_folders(parent);
  // Until it is locked, another run may take the folder for an abandoned one.
  while (lock_ < 0) {
    std::string name = fs::absolute(parent / (scratch_prefix() + "XXXXXX"));
    if (mkdtemp(name.data()) != nullptr) {
      path_ = name;
      lock_ = lock_folder(path_);
      if (lock_ >= 0 || errno == EWOULDBLOCK || !fs::exists(path_)) continue;
    }
    throw environment_error(
        "unwritable-file",
        fmt::format("cannot make a folder in '{}': {}", parent.string(), std::strerror(errno)),
        parent == temp_folder() ? "set TMPDIR to a writable folder with room" : "");
  }
  track_partial_file(path_.c_str());
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  forget_partial_file(path_.c_str());
  close(lock_);
}

void require_executable(const fs::path& path) {
  struct statvfs mount {};
  if (statvfs(path.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0)
    throw environment_error(
        "cannot-load",
        fmt::format("'{}' is on a file system that is mounted noexec, so no code can run from it",
                    path.string()),
        "set VERILANE_CACHE to a folder elsewhere");
}

void require_room(const fs::path& folder) {
  std::error_code unknown;
  const fs::space_info space = fs::space(folder, unknown);
  if (!unknown && space.capacity > 0 && space.available < kLeastRoom)
    throw environment_error("unwritable-file",
                            fmt::format("cannot write in '{}': {}", folder.string(), std::strerror(ENOSPC)));
}

}  // namespace verilane
