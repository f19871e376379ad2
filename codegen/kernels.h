// The order of the passes, from an array graph or a batch graph to the source of its kernels.
#pragma once
#include <functional>
#include <map>
#include <memory>

#include "codegen/ir/kernel/shape.h"
#include "codegen/ir/kernel/target.h"
#include "codegen/passes/remarks.h"
#include "runtime/kernel.h"

namespace verilane {

struct StageTime {
  std::string stage;
  double seconds = 0;
};

/// By "file:line". Those that no line accounts for, such as spills, are under "".
using OperationCounts = std::map<std::string, double>;

/// A kernel, and all that its runner must know.
struct Kernel {
  std::string source;
  std::shared_ptr<const Graph> interpreted;  ///< Set in place of the source, for the interpreter.
  vl::Kernel launch;
  KernelShape shape;
  RowLayout rows;
  std::vector<uint32_t>
      columns;  ///< The inputs that an array kernel reads, in the order in which it takes them.
  std::vector<vl::Counter> counters;  ///< The registers that its chunks must sum.

  Remarks remarks;
  // The cache keeps neither of these.
  std::vector<StageTime> stages;
  OperationCounts operations;  ///< In one cycle of one frame.
};

struct CompileOptions {
  std::string embedded_as;  ///< The prefix of kernels that go into a user's program.
  std::function<void(const std::string& text)> on_plan;  ///< Is given each kernel's IR.
};

/// The kernels of one run.
struct KernelSet {
  RunShape shape;
  StatePlanes state;            ///< For batch kernels.
  std::vector<Kernel> kernels;  ///< One for each of the shape's.
};

[[nodiscard]] KernelSet compile_kernels(const Graph& graph, const RunShape& shape, const Target& target,
                                        const CompileOptions& options = {});

[[nodiscard]] Kernel compile_array_kernel(const Graph& array_graph, const KernelShape& shape,
                                          const Target& target, const CompileOptions& options = {});

/// The interpreter, with the interface of an array kernel that assumes nothing.
[[nodiscard]] Kernel interpreted_kernel(const Graph& graph);

}  // namespace verilane
