// What our programs do to their whole process. A library calls none of it but `current_error`.
#pragma once
#include "support/diagnostic.h"

namespace verilane {

/// The first call in `main`. From then on a signal cleans up, and the process ends with `out-of-memory`
/// just before the system would kill it for its size.
void prepare_program();

/// The exception being handled, as a diagnostic.
[[nodiscard]] Error current_error();

}  // namespace verilane
