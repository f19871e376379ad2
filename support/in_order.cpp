#include "support/in_order.h"

#include <condition_variable>
#include <map>
#include <mutex>

#include "support/threads.h"

namespace verilane {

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
