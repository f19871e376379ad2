#include <numeric>

#include "apps/syllables/built_in/kernels.h"
#include "apps/syllables/direct.h"
#include "support/stopwatch.h"
#ifdef __x86_64__
#include "syllables_avx2.h"
#include "syllables_avx512.h"
#endif

#define SYLLABLES_CPU_KERNEL(Name, prefix)                \
  struct Name {                                           \
    SYLLABLES_KERNEL(prefix);                             \
    static constexpr auto kFork = prefix##_fork;          \
    static constexpr auto kJoin = prefix##_join;          \
    static constexpr uint64_t kWarmUp = prefix##_warm_up; \
  }

namespace verilane::syllables {
namespace {

SYLLABLES_CPU_KERNEL(PortableKernel, syllables_portable);
#ifdef __x86_64__
SYLLABLES_CPU_KERNEL(Avx2Kernel, syllables_avx2);
SYLLABLES_CPU_KERNEL(Avx512Kernel, syllables_avx512);
#endif

/// Each thread counts a stretch of the word in a simulator of its own, and the first then joins them.
template <class Kernel>
class CpuCounter {
 public:
  CpuCounter(const Problem& problem, unsigned threads)
      : problem_(problem), workers_(std::clamp<uint64_t>(problem.length / kShortestStretch, 1, threads)) {
    for (Worker& worker : workers_) {
      typename Kernel::Sim* sim = nullptr;
      check_status(Kernel::kNew(&sim, 1));
      worker.sim.reset(sim, Kernel::kFree);
    }
  }

  Solution run() {
    const Stopwatch watch;
    std::vector<uint16_t> shifts(kLargestAlphabet);
    std::iota(shifts.begin(), shifts.end(), 0);
    Solution solution{std::vector<uint32_t>(problem_.alphabet_size())};
    for (const Pass& pass : plan_passes(problem_, kLargestAlphabet)) {
      workers_[0].run(1, {.load = 1}, {.vowels = pass.ring.words().data()});
      count();
      workers_[0].run(pass.shifts, {},
                      {.shift = shifts.data(), .answer = &solution.answers[pass.first_shift]});
      solution.stats.lane_cycles += 1 + problem_.length + pass.shifts;
    }
    solution.stats.compute_seconds = std::ranges::max(workers_, {}, &Worker::seconds).seconds;
    solution.stats.pipeline_seconds = watch.seconds();
    return solution;
  }

 private:
  static constexpr uint64_t kShortestStretch = 1 << 14;  ///< Worth a thread's start.
  static constexpr uint64_t kPiece = 1 << 16;            ///< Symbols made at a time: they stay in the cache.
  static constexpr typename Kernel::Inputs kCounting = {.valid = 1};

  struct Worker {
    std::shared_ptr<typename Kernel::Sim> sim;
    double seconds = 0;

    void run(uint64_t cycles, const typename Kernel::Inputs& held, const typename Kernel::Ports& ports) {
      const Stopwatch watch;
      check_status(Kernel::kRun(sim.get(), cycles, &held, &ports));
      seconds += watch.seconds();
    }
  };

  [[nodiscard]] uint64_t start_of(size_t worker) const { return problem_.length * worker / workers_.size(); }

  void count() {
    std::vector<uint16_t> before(Kernel::kWarmUp);
    const typename Kernel::Ports warm_up = {.symbol = before.data()};
    for (size_t i = 1; i < workers_.size(); ++i) {
      problem_.word->read(start_of(i) - before.size(), before);
      check_status(
          Kernel::kFork(workers_[0].sim.get(), workers_[i].sim.get(), start_of(i), &kCounting, &warm_up));
    }
    parallel_for(workers_.size(), workers_.size(), [&](size_t i) {
      std::vector<uint16_t> symbols;
      for (uint64_t first = start_of(i); first < start_of(i + 1); first += symbols.size()) {
        symbols.resize(std::min(kPiece, start_of(i + 1) - first));
        problem_.word->read(first, symbols);
        workers_[i].run(symbols.size(), kCounting, {.symbol = symbols.data()});
      }
    });
    for (size_t i = 1; i < workers_.size(); ++i)
      check_status(Kernel::kJoin(workers_[0].sim.get(), workers_[i].sim.get()));
  }

  const Problem& problem_;
  std::vector<Worker> workers_;
};

}  // namespace

bool has_built_in() { return true; }

Solution run_built_in(const Problem& problem, [[maybe_unused]] Isa isa, const EngineOptions& options) {
#ifdef SYLLABLES_HAS_CUDA
  if (isa == Isa::Cuda) return run_built_in_on_gpu(problem, options);
#endif
#ifdef __x86_64__
  if (isa == Isa::Avx512) return CpuCounter<Avx512Kernel>(problem, options.threads).run();
  if (isa == Isa::Avx2) return CpuCounter<Avx2Kernel>(problem, options.threads).run();
#endif
  return CpuCounter<PortableKernel>(problem, options.threads).run();
}

}  // namespace verilane::syllables
