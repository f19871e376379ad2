#include "support/threads.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "support/diagnostic.h"
#include "support/memory.h"

namespace verilane {

unsigned available_threads() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& task) {
  // So that their stacks take a quarter of the address space allowed.
  constexpr uint64_t kBytesPerThread = 32 << 20;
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
  try {
    while (others.size() + 1 <
           std::min<uint64_t>({threads, count, address_space_allowed() / kBytesPerThread}))
      others.push_back(std::async(std::launch::async, work));
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
  }
  work();
  for (std::future<void>& other : others) other.get();
}

void on_large_stack(const std::function<void()>& task) {
  // Address space only: pages are taken as they are used.
  const size_t stack_bytes = std::min<uint64_t>(1 << 30, address_space_allowed() / 4);
  std::packaged_task<void()> packaged(task);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  const auto entry = [](void* argument) -> void* {
    (*static_cast<std::packaged_task<void()>*>(argument))();
    return nullptr;
  };
  pthread_t thread{};
  const int failure = pthread_create(&thread, &attributes, entry, &packaged);
  pthread_attr_destroy(&attributes);
  if (failure != 0) throw environment_error("out-of-memory", "there is no room for the compiler's thread");
  pthread_join(thread, nullptr);
  packaged.get_future().get();
}

}  // namespace verilane
