// Running one stimulus at a time: the part that is the same on a CPU and a GPU.
#pragma once
#include "codegen/pipeline.h"
#include "engine/job.h"

namespace verilane {

/// The kernels that a stimulus needs.
struct SegmentKernels {
  std::vector<ArrayKernel> kernels;
  std::vector<Remarks> remarks;         ///< For each kernel.
  std::vector<KernelProfile> profiles;  ///< Likewise.
  std::vector<size_t> of_segment;       ///< Which kernel runs each segment.
};

/// The longest segments get kernels of their own; the rest share the general one.
[[nodiscard]] SegmentKernels generate_kernels(const Graph& graph, bool has_stop, const Stimulus& stimulus,
                                              const Target& target, const EngineOptions& options);

/// Some cycles of one segment, in one lane.
struct Stretch {
  const Segment& segment;
  uint64_t lane = 0;
  uint64_t offset = 0;  ///< From the segment's start.
  uint64_t cycles = 0;
};

/// A processor that holds one stimulus's state and a set of loaded kernels.
class ArrayMachine {
 public:
  virtual ~ArrayMachine() = default;
  virtual void set_state(std::span<const uint64_t> image) = 0;
  virtual void get_state(std::span<uint64_t> image) = 0;
  /// Computes the kernel's invariants from the present state.
  virtual void begin_segment(size_t kernel) = 0;
  /// Runs the kernel last begun, and fills `rows`.
  virtual void run(const Stretch& stretch, std::span<uint64_t> rows) = 0;
  /// Waits for any work that is under way, and gives the time spent in kernels so far.
  [[nodiscard]] virtual double compute_seconds() = 0;
};

/// A CPU or a GPU, as array kernels use it.
struct ArrayProcessor {
  Target target;
  /// Makes machines for one kernel: as many as can share that many lanes. The arguments must outlive them.
  std::function<std::vector<std::unique_ptr<ArrayMachine>>(const Graph&, const std::vector<ArrayKernel>&,
                                                           uint64_t lanes)>
      load;
};

/// Runs the job's lanes one after another.
RunStats run_on(ArrayMachine& machine, const SegmentKernels& kernels, const Job& job);

}  // namespace verilane
