#include "apps/syllables/gpu/gpu.h"

#include <numeric>

#include "apps/syllables/built_in/kernels.h"
#include "apps/syllables/direct.h"
#include "cuda/device.h"
#include "support/stopwatch.h"
#include "syllables_cuda.h"
#include "syllables_cuda_small.h"

namespace verilane::syllables {
namespace {

/// Keeps its banks in shared memory, which not every GPU has enough of.
struct LargeGpuKernel {
  SYLLABLES_KERNEL(syllables_cuda);
  static constexpr auto kBytes = syllables_cuda_device_bytes;
};

struct SmallGpuKernel {
  SYLLABLES_KERNEL(syllables_cuda_small);
  static constexpr auto kBytes = syllables_cuda_small_device_bytes;
};

template <class Kernel>
class GpuCounter {
 public:
  explicit GpuCounter(const Problem& problem) : problem_(problem) {
    memory_.reserve(Kernel::kBytes(1));
    ring_.reserve(sizeof(Kernel::Inputs::vowels));
    symbols_.reserve(round_up(std::min(problem.length, kPiece) + 1, 8) * sizeof(uint16_t));
    shifts_.reserve(sizeof(uint16_t) * kLargestAlphabet);
    answers_.reserve(sizeof(uint32_t) * kLargestAlphabet);
    typename Kernel::Sim* sim = nullptr;
    check_status(Kernel::kNew(&sim, 1, memory_.as<void>(), Kernel::kBytes(1), stream_.handle()));
    sim_.reset(sim, Kernel::kFree);
  }

  Solution run() {
    const Stopwatch watch;
    std::vector<uint16_t> shifts(kLargestAlphabet);
    std::iota(shifts.begin(), shifts.end(), 0);
    stream_.upload(shifts_.address(), shifts.data(), std::span(shifts).size_bytes());
    Solution solution{std::vector<uint32_t>(problem_.alphabet_size())};
    for (const Pass& pass : plan_passes(problem_, kLargestAlphabet)) {
      stream_.upload(ring_.address(), pass.ring.words().data(), pass.ring.words().size_bytes());
      enqueue(1, {.load = 1}, {.vowels = ring_.as<uint64_t>()});
      for (uint64_t first = 0; first < problem_.length; first += kPiece) {
        const uint64_t count = std::min(kPiece, problem_.length - first);
        gpu::read_word(*problem_.word, first, count, symbols_.as<uint16_t>(), stream_);
        enqueue(count, {.valid = 1}, {.symbol = symbols_.as<uint16_t>()});
      }
      enqueue(pass.shifts, {},
              {.shift = shifts_.as<uint16_t>(), .answer = answers_.as<uint32_t>() + pass.first_shift});
      solution.stats.lane_cycles += 1 + problem_.length + pass.shifts;
    }
    stream_.download(solution.answers.data(), answers_.address(), std::span(solution.answers).size_bytes());
    solution.stats.compute_seconds = stream_.timed_seconds();
    solution.stats.pipeline_seconds = watch.seconds();
    return solution;
  }

 private:
  /// Symbols made at a time: nearly all that two launches can count on an H100.
  static constexpr uint64_t kPiece = 56 << 20;

  void enqueue(uint64_t cycles, const typename Kernel::Inputs& held, const typename Kernel::Ports& ports) {
    stream_.timed([&] { check_status(Kernel::kRun(sim_.get(), cycles, &held, &ports, stream_.handle())); });
  }

  const Problem& problem_;
  std::shared_ptr<typename Kernel::Sim> sim_;
  cuda::DeviceBuffer memory_, ring_, symbols_, shifts_, answers_;
  cuda::Stream stream_;  // Last, so that it drains before the buffers go.
};

}  // namespace

Solution run_built_in_on_gpu(const Problem& problem, const EngineOptions& options) {
  if (cuda::open_device(options).shared_bytes >= SYLLABLES_LARGE_SHARED_BYTES)
    return GpuCounter<LargeGpuKernel>(problem).run();
  return GpuCounter<SmallGpuKernel>(problem).run();
}

}  // namespace verilane::syllables
