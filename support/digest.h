#pragma once
#include <filesystem>
#include <string>
#include <string_view>

namespace verilane {

/// A 128-bit FNV-1a hash of a sequence of strings, for cache keys and checksums. Not cryptographic.
class Digest {
 public:
  /// Lengths are hashed too, so ("ab", "c") differs from ("a", "bc").
  Digest& add(std::string_view text);
  /// Stands for an installed program by its real path, size and modification time.
  Digest& add_program(const std::filesystem::path& program);
  [[nodiscard]] std::string hex() const;

 private:
  unsigned __int128 state_ = static_cast<unsigned __int128>(0x6c62272e07bb0142) << 64 | 0x62b821756295c58d;
};

[[nodiscard]] inline std::string digest_of(std::string_view text) { return Digest().add(text).hex(); }

}  // namespace verilane
