#pragma once
#include <fmt/core.h>

#include "support/diagnostic.h"

namespace verilane::syllables {

/// Prints the exception being handled, and returns the exit status for it.
inline int report_failure() try { throw; } catch (const Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return static_cast<int>(error.fault());
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", internal_error(error.what()).what());
  return static_cast<int>(Fault::Environment);
}

}  // namespace verilane::syllables
