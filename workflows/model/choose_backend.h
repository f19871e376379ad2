#pragma once
#include "workflows/model/backends.h"

namespace verilane {

struct BackendChoice {
  BackendKind kind = BackendKind::Interp;
  std::string reason;
  std::optional<Diagnostic> note;  ///< To show the user: why the back end that would be fastest is not used.
};

/// The rule behind `--backend auto`.
[[nodiscard]] BackendChoice choose_backend(const Model& model, const Stimulus& stimulus,
                                           const EngineOptions& options);

/// What `auto` says when it turns from the GPU to the CPU.
[[nodiscard]] Diagnostic cpu_instead(const Error& gpu_error);

}  // namespace verilane
