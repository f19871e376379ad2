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
/// earlier file intact. Devices and pipes are written directly.
class OutputFile {
 public:
  /// Standard output.
  OutputFile() = default;
  explicit OutputFile(const fs::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  fs::path path_ = "standard output";
  fs::path partial_;
  std::FILE* file_ = stdout;
};

/// A new folder, removed with its contents on destruction.
class TempDir {
 public:
  explicit TempDir(const fs::path& parent = fs::temp_directory_path());
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

}  // namespace verilane
