#pragma once
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace verilane {

namespace fs = std::filesystem;

/// Throws the input error `unreadable-file`.
[[nodiscard]] std::string read_file(const fs::path& path);
/// Writes through an OutputFile.
void write_file(const fs::path& path, std::string_view text);

/// A file that appears under its name only once it is complete, so a failed or killed run leaves any
/// earlier file intact. It takes that file's mode. Devices and pipes are written directly.
class OutputFile {
 public:
  /// Standard output.
  OutputFile() = default;
  explicit OutputFile(const fs::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// As `fseek`, but returns the new position. It is negative for a pipe.
  int64_t seek(int64_t offset, int whence);
  void commit();

 private:
  [[noreturn]] void fail() const;

  fs::path path_ = "standard output";
  fs::path partial_;  ///< The name from which it is renamed.
  bool is_nameless_ = false;
  std::FILE* file_ = stdout;
};

/// `$TMPDIR`, or `/tmp`.
[[nodiscard]] fs::path temp_folder();

/// A new folder, removed with its contents on destruction. If the process is killed first, the next
/// TempDir in the same parent removes it.
class TempDir {
 public:
  explicit TempDir(const fs::path& parent = temp_folder());
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
  int lock_ = -1;
};

/// Throws `cannot-load` if no code may run from the file system that holds that path.
void require_executable(const fs::path& path);

/// Throws `unwritable-file` if the folder's disk is full. Not every tool notices that it was.
void require_room(const fs::path& folder);

}  // namespace verilane
