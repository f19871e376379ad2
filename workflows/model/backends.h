#pragma once
#include <array>

#include "engine/job.h"
#include "engine/machine.h"
#include "workflows/model/model.h"

namespace verilane {

enum class BackendKind { Interp, Portable, Avx2, Avx512, Cuda, Icarus, Verilator };
inline constexpr std::array kBackendKinds = {
    BackendKind::Interp, BackendKind::Portable, BackendKind::Avx2,     BackendKind::Avx512,
    BackendKind::Cuda,   BackendKind::Icarus,   BackendKind::Verilator};

[[nodiscard]] std::string_view backend_name(BackendKind kind);
/// Empty for `auto`. Any other name is the input error `unknown-backend`.
[[nodiscard]] std::optional<BackendKind> parse_backend(std::string_view name);
/// Empty for the back ends that run no generated kernels.
[[nodiscard]] std::optional<Isa> isa_of(BackendKind kind);
[[nodiscard]] BackendKind backend_of(Isa isa);
/// Whether it is another simulator, which reads the design's source.
[[nodiscard]] inline bool is_reference(BackendKind kind) {
  return kind == BackendKind::Icarus || kind == BackendKind::Verilator;
}

/// Why the back end cannot run on this machine, if it cannot.
[[nodiscard]] std::optional<Diagnostic> why_unavailable(BackendKind kind);

/// The same, after trying the GPU that the options name, which takes as long as starting it.
[[nodiscard]] std::optional<Diagnostic> why_unusable(BackendKind kind, const EngineOptions& options);

/// With no instruction set, it is the interpreter. The options' tuning must be settled.
[[nodiscard]] std::unique_ptr<Processor> make_processor(std::optional<Isa> isa, const EngineOptions& options);

/// Throws an environment error if the back end cannot run here; it never becomes another.
[[nodiscard]] std::unique_ptr<Backend> make_backend(BackendKind kind, const Model& model,
                                                    const EngineOptions& options);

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
