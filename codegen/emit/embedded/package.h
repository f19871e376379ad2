// Kernels for a user's own program: one C header and one source file, which need nothing of ours.
#pragma once
#include "codegen/emit/array_source.h"
#include "codegen/emit/batch/kernel_source.h"
#include "codegen/ir/graph/clocking.h"
#include "codegen/ir/kernel/segment_shape.h"

namespace verilane::embedded {

struct ArrayKernels {
  std::vector<ArrayKernel> kernels;
  std::vector<uint64_t> state;  ///< A lane's, before its first cycle.
};

struct BatchKernels {
  std::vector<batch::Kernel> kernels;  ///< Each takes the inputs that it does not assume lane by lane.
  std::vector<uint32_t> state;         ///< A frame's planes, before its first cycle.
  std::vector<std::byte> images;       ///< Of the memories.
};

struct Package {
  const Graph& graph;  ///< The one that the kernels were made from.
  const Clocking& clocking;
  Target target;
  std::string prefix;  ///< Passes `is_prefix`.
  /// What each kernel assumes: the first nothing, and later ones are preferred. Each has all outputs or none.
  std::vector<SegmentShape> shapes;
  std::variant<ArrayKernels, BatchKernels> form;
};

/// The same package gives the same bytes.
[[nodiscard]] std::string header_text(const Package& package);
[[nodiscard]] std::string source_text(const Package& package);

}  // namespace verilane::embedded
