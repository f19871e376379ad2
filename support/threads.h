#pragma once
#include <cstddef>
#include <functional>

namespace verilane {

/// The processors this process may run on.
[[nodiscard]] unsigned available_threads();

/// Calls `task(0)` to `task(count - 1)`, started in that order, on up to `threads` threads.
/// The first exception stops further tasks from starting and is rethrown.
void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& task);

/// Runs a task that recurses as deep as a design's longest chain of logic.
void on_large_stack(const std::function<void()>& task);

}  // namespace verilane
