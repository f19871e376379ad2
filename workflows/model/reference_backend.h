#pragma once
#include "workflows/model/backends.h"

namespace verilane {

/// Icarus or Verilator behind the interface of our own back ends, endings and last rows included. The
/// reference itself evaluates the assertions.
[[nodiscard]] std::unique_ptr<Backend> make_reference_backend(BackendKind kind, Model model,
                                                              DesignSources sources, Cache cache);

}  // namespace verilane
