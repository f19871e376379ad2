#pragma once
#include <map>
#include <string>
#include <vector>

#include "support/stopwatch.h"

namespace verilane {

struct ArrayPlan;
struct Graph;
struct Target;
namespace batch {
struct Plan;
}

struct StageTime {
  std::string stage;
  double seconds = 0;
};

/// By "file:line". Those that no line accounts for, such as spills, are under "".
using OperationCounts = std::map<std::string, double>;

/// What a kernel took to make, and what it will do.
struct KernelProfile {
  std::vector<StageTime> stages;
  OperationCounts operations;  ///< In one cycle of one stimulus, or of one frame of a batch kernel.

  template <class Work>
  auto time(const std::string& stage, Work work) {
    const Stopwatch watch;
    auto result = work();
    stages.push_back({stage, watch.seconds()});
    return result;
  }
};

/// A lookup counts once for each vector of its array, and any other node once for each word of its value.
[[nodiscard]] OperationCounts count_operations(const ArrayPlan& plan, const Target& target);

/// An instruction counts once, and a call as the instructions that it roughly takes.
[[nodiscard]] OperationCounts count_operations(const batch::Plan& plan, const Graph& graph);

}  // namespace verilane
