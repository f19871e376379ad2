#include "support/digest.h"

#include <fmt/core.h>

#define XXH_INLINE_ALL  // So that a wheel needs no library of it.
#include <xxhash.h>

namespace verilane {

Digest& Digest::add(std::string_view text) {
  const XXH128_hash_t own = XXH3_128bits(text.data(), text.size());
  const std::array<uint64_t, 4> both = {state_[0], state_[1], own.low64, own.high64};
  const XXH128_hash_t next = XXH3_128bits(both.data(), sizeof both);
  state_ = {next.low64, next.high64};
  return *this;
}

Digest& Digest::add_program(const std::filesystem::path& program) {
  const std::filesystem::path real = std::filesystem::canonical(program);
  return add(fmt::format("{} {} {}", real.string(), file_size(real),
                         last_write_time(real).time_since_epoch().count()));
}

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", state_[1], state_[0]); }

Checksum& Checksum::add(std::string_view text) {
  constexpr auto kPrime = static_cast<unsigned __int128>(1) << 88 | 0x13b;
  auto state = (state_ ^ text.size()) * kPrime;
  for (const char c : text) state = (state ^ static_cast<unsigned char>(c)) * kPrime;
  state_ = state;
  return *this;
}

std::string Checksum::hex() const { return fmt::format("{:032x}", state_); }

}  // namespace verilane
