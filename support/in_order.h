#pragma once
#include <cstdint>
#include <functional>

namespace verilane {

/// Runs `count` jobs on `workers` threads. Each job returns what is left to do with its result, and those
/// run one at a time, in the jobs' order. Few jobs start ahead of that, so few results wait.
/// The first exception stops further jobs from starting and is rethrown.
void run_in_order(uint64_t count, unsigned workers,
                  const std::function<std::function<void()>(uint64_t job, unsigned worker)>& work);

}  // namespace verilane
