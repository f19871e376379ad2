#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>

namespace verilane {

/// The processors this process may run on.
[[nodiscard]] unsigned available_threads();

/// Calls `task(0)` to `task(count - 1)`, started in that order, on up to `threads` threads.
/// The first exception stops further tasks from starting and is rethrown.
void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& task);

/// Runs a task that recurses as deep as a design's longest chain of logic.
void on_large_stack(const std::function<void()>& task);

/// Runs `count` jobs on `workers` threads. Each job returns what is left to do with its result, and those
/// run one at a time, in the jobs' order. Few jobs start ahead of that, so few results wait.
/// The first exception stops further jobs from starting and is rethrown.
void run_in_order(uint64_t count, unsigned workers,
                  const std::function<std::function<void()>(uint64_t job, unsigned worker)>& work);

}  // namespace verilane
