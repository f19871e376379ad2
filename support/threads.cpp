#include "support/threads.h"

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <future>
#include <vector>

#include "support/diagnostic.h"

namespace verilane {

unsigned available_threads() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      for (size_t i = 0; (i = next++) < count;) task(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min<size_t>(threads, count); ++i)
    others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
}

void on_large_stack(const std::function<void()>& task) {
  constexpr size_t kStackBytes = size_t{1} << 30;  // Address space only: pages are taken as they are used.
  std::packaged_task<void()> packaged(task);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const auto entry = [](void* argument) -> void* {
    (*static_cast<std::packaged_task<void()>*>(argument))();
    return nullptr;
  };
  pthread_t thread{};
  const int failure = pthread_create(&thread, &attributes, entry, &packaged);
  pthread_attr_destroy(&attributes);
  if (failure != 0) throw environment_error("out-of-memory", "no address space for the compiler's stack");
  pthread_join(thread, nullptr);
  packaged.get_future().get();
}

}  // namespace verilane
