#include "support/threads.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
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

void run_in_order(uint64_t count, unsigned workers,
                  const std::function<std::function<void()>(uint64_t job, unsigned worker)>& work) {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<uint64_t, std::function<void()>> waiting;
  uint64_t started = 0;
  uint64_t finished = 0;

  const auto serve = [&](unsigned worker) {
    for (std::unique_lock lock(mutex);;) {
      changed.wait(lock, [&] { return started == count || started < finished + 2 * uint64_t{workers}; });
      if (started == count) return;
      const uint64_t job = started++;
      lock.unlock();
      std::function<void()> rest = work(job, worker);
      lock.lock();
      waiting[job] = std::move(rest);
      // Only one thread can take the first in line, and the next is not first until that one is done.
      while (auto first = waiting.extract(finished)) {
        lock.unlock();
        first.mapped()();
        lock.lock();
        ++finished;
        changed.notify_all();
      }
    }
  };
  parallel_for(workers, workers, [&](size_t worker) {
    try {
      serve(worker);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      started = count;
      changed.notify_all();
      throw;
    }
  });
}

}  // namespace verilane
