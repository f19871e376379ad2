#pragma once
#include <fmt/core.h>

#include "support/program.h"

namespace verilane::syllables {

/// Prints the exception being handled, and returns the exit status for it.
inline int report_failure() {
  const Error error = current_error();
  fmt::print(stderr, "{}\n", error.what());
  return static_cast<int>(error.fault());
}

}  // namespace verilane::syllables
