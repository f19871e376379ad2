#include "support/digest.h"

#include <fmt/core.h>

namespace verilane {

Digest& Digest::add(std::string_view text) {
  constexpr auto kPrime = static_cast<unsigned __int128>(1) << 88 | 0x13b;
  auto state = (state_ ^ text.size()) * kPrime;
  for (const char c : text) state = (state ^ static_cast<unsigned char>(c)) * kPrime;
  state_ = state;
  return *this;
}

Digest& Digest::add_program(const std::filesystem::path& program) {
  const std::filesystem::path real = std::filesystem::canonical(program);
  return add(fmt::format("{} {} {}", real.string(), file_size(real),
                         last_write_time(real).time_since_epoch().count()));
}

std::string Digest::hex() const { return fmt::format("{:032x}", state_); }

}  // namespace verilane
