// Hashes of a sequence of strings. Lengths count too, so ("ab", "c") differs from ("a", "bc"). Neither is
// cryptographic.
#pragma once
#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace verilane {

/// XXH3-128, for cache keys and whatever else may change between releases.
class Digest {
 public:
  Digest& add(std::string_view text);
  /// Stands for an installed program by its real path, size and modification time.
  Digest& add_program(const std::filesystem::path& program);
  [[nodiscard]] std::string hex() const;

 private:
  std::array<uint64_t, 2> state_{};
};

/// 128-bit FNV-1a, which `.vlane` files, snapshots and shard records hold. It must never change.
class Checksum {
 public:
  Checksum& add(std::string_view text);
  [[nodiscard]] std::string hex() const;

 private:
  unsigned __int128 state_ = static_cast<unsigned __int128>(0x6c62272e07bb0142) << 64 | 0x62b821756295c58d;
};

[[nodiscard]] inline std::string digest_of(std::string_view text) { return Digest().add(text).hex(); }
[[nodiscard]] inline std::string checksum_of(std::string_view text) { return Checksum().add(text).hex(); }

}  // namespace verilane
