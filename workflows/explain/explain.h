#pragma once
#include "codegen/kernels.h"
#include "workflows/model/simulator.h"

namespace verilane {

struct KernelAccount : Kernel {
  std::string title;  ///< Which cycles it runs.
  uint64_t cycles = 0;
};

/// What the compiler makes of a job. Nothing is compiled to machine code, and nothing runs.
struct Explanation {
  Remarks design;  ///< Its size and clocks, the arrays found, and the back end.
  std::vector<PassLog::Entry> passes;
  std::vector<KernelAccount> kernels;
  Isa isa = Isa::Portable;
  EngineOptions engine;  ///< With the form and the tuning of these kernels.
};

/// With no stimulus, it explains the general kernel, which assumes nothing of the inputs. Any of our
/// instruction sets may be named, whether or not this machine has it.
[[nodiscard]] Explanation explain(const Design& design, const Setup& setup);

/// The same, with kernels taken from and left in another cache. The tuning is still that of the setup's.
[[nodiscard]] Explanation explain(const Design& design, const Setup& setup, const Cache& kernel_cache);

/// The stimulus that `explain` takes the options for.
[[nodiscard]] Stimulus explained_stimulus(const Model& model, StimulusOptions options);

/// The text form of the graph that a pass leaves, or of the "netlist" that the first one takes. For "kernel",
/// it is that of each kernel's plan.
[[nodiscard]] std::string graph_after(const Design& design, const Setup& setup, const std::string& pass);

struct HotSpot {
  std::string place;  ///< Empty for the operations that no source line accounts for.
  double share = 0;   ///< Of all operations.
};

/// Where a job's time goes.
struct Profile {
  Explanation explanation;
  // Counted in the kernels' plans, and weighted by the cycles that each kernel runs. The hottest come first.
  std::vector<HotSpot> modules;  ///< A file stands for its modules if the design came without its source.
  std::vector<HotSpot> lines;
  // Measured.
  std::vector<StageTime> stages;
  RunStats run;
};

/// Explains a job, compiles it afresh, and runs it once with no rows written.
[[nodiscard]] Profile profile(const Design& design, const Setup& setup, Monitor& monitor);

}  // namespace verilane
