#pragma once
#include "engine/kernel_graph.h"
#include "workflows/model/backends.h"

namespace verilane {

/// A part of a job that is just long enough to time, and runs the kernels that the whole would.
class Trial {
 public:
  struct Outcome {
    double seconds = 0;   ///< In kernels.
    std::string results;  ///< A digest of the rows, and of where lanes ended.
  };

  Trial(Isa isa, const Model& model, const Stimulus& whole, EngineOptions options);

  [[nodiscard]] KernelForm form() const { return kernels_.form; }
  /// Whether any kernel is unrolled in time.
  [[nodiscard]] bool has_stream() const;
  /// Equal for two tunings that come to the same machine code.
  [[nodiscard]] std::string identity(const Tuning& tuning) const;
  /// Several may run at once, though their times then mean nothing.
  [[nodiscard]] Outcome run(const Tuning& tuning) const;

 private:
  [[nodiscard]] Stimulus part_of(const Stimulus& whole, uint64_t lanes, uint64_t segment_cycles) const;

  const Model& model_;
  EngineOptions options_;
  Target target_;
  KernelGraph kernels_;
  Stimulus part_;
};

}  // namespace verilane
