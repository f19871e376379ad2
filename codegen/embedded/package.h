// Kernels for a user's own program: one C header and one source file, which need nothing of ours.
#pragma once
#include "codegen/ir/graph/clocking.h"
#include "codegen/kernels.h"

namespace verilane::embedded {

struct Package {
  const Graph& graph;  ///< The one that the kernels were made from.
  const Clocking& clocking;
  Target target;
  std::string prefix;  ///< Passes `is_prefix`.
  /// The first assumes nothing, and later ones are preferred. They take all inputs that they do not assume
  /// lane by lane.
  KernelSet set;
  std::vector<uint64_t> image;      ///< The state of a frame before its first cycle.
  std::vector<std::byte> memories;  ///< The first contents of a batch kernel's.

  [[nodiscard]] bool has_arrays() const { return set.shape.form == KernelForm::Array; }
};

/// The same package gives the same bytes.
[[nodiscard]] std::string header_text(const Package& package);
[[nodiscard]] std::string source_text(const Package& package);

}  // namespace verilane::embedded
