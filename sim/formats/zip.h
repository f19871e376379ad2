// As much of the zip format as .npz files use: stored and deflated members, of any size.
#pragma once
#include <cstdint>
#include <vector>

#include "support/files.h"

namespace verilane {

struct ZipMember {
  std::string_view name;
  std::string_view stored;  ///< Its bytes in the archive.
  bool deflated = false;
  uint64_t size = 0;  ///< Once inflated.
  uint32_t checksum = 0;
};

/// These three throw `bad-npz` at `where`.
[[nodiscard]] std::vector<ZipMember> list_zip(std::string_view archive, const std::string& where);
[[nodiscard]] std::string inflate_member(const ZipMember& member, const std::string& where);
void check_member(const ZipMember& member, std::string_view contents, const std::string& where);

/// Streams stored members to a file, never seeking.
class ZipWriter {
 public:
  explicit ZipWriter(const fs::path& path) : file_(path) {}

  /// Ends the member before, if any.
  void begin_member(std::string name);
  void write(std::string_view bytes);
  void write_zeros(uint64_t count);
  void commit();

 private:
  struct Entry {
    std::string name;
    uint64_t offset = 0;
    uint64_t size = 0;
    uint32_t checksum = 0;
  };

  void end_member();
  void flush();
  void put(std::string_view bytes);

  OutputFile file_;
  uint64_t offset_ = 0;
  std::vector<Entry> entries_;
  std::string pending_;  ///< Small writes gather here, as checksums are slow on a few bytes at a time.
};

}  // namespace verilane
