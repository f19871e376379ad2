#include "apps/syllables/gpu/gpu.h"

#include <algorithm>
#include <bit>

#include "apps/syllables/gpu/kernels.h"
#include "apps/syllables/ntt/tables.h"
#include "cuda/device.h"
#include "cuda/reduce.h"
#include "support/diagnostic.h"
#include "support/stopwatch.h"

namespace verilane::syllables::gpu {
namespace {

void check(const char* failure) {
  if (failure != nullptr)
    throw environment_error("gpu-failed", std::string("a kernel did not start: ") + failure,
                            "build again with this GPU in CMAKE_CUDA_ARCHITECTURES");
}

class NttSolver {
 public:
  NttSolver(const Problem& problem, Transforms transforms)
      : problem_(problem), size_(problem.alphabet_size()), transforms_(transforms) {
    symbols_.reserve(round_up(std::min(problem.length, kPiece) + 1, 8) * sizeof(uint16_t));
    pairs_.reserve(sizeof(uint32_t) * size_ * size_);
    shares_.reserve(sizeof(uint32_t) * size_ * size_);
    sums_.reserve(sizeof(uint32_t) * size_);
    workspace_.reserve(1);
    if (transforms == Transforms::Staged) points_.reserve(sizeof(uint32_t) * size_ * transform_size(size_));
    load_ntt_kernels();
    sum_shares();  // Loads CUB's kernel.
  }

  Solution run() {
    const Stopwatch watch;
    const Convolution job = upload(NttTables(problem_.vowels));
    count_pairs();
    const double count_seconds = stream_.timed_seconds();
    stream_.timed([&] {
      if (transforms_ == Transforms::Fused) {
        launch_fused(job, stream_.handle());
      } else {
        launch_staged(job, points_.as<uint32_t>(), stream_.handle());
      }
      check(launch_failure());
      sum_shares();
    });
    std::vector<uint32_t> answers(size_);
    stream_.download(answers.data(), sums_.address(), sizeof(uint32_t) * size_);
    const double seconds = stream_.timed_seconds();
    std::ranges::transform(answers, first_syllables(problem_), answers.begin(), std::plus{});
    return {
        answers, {.compute_seconds = seconds, .pipeline_seconds = watch.seconds()}, seconds - count_seconds};
  }

 private:
  /// Symbols at a time: few enough to stay in the cache beside the histogram.
  static constexpr uint64_t kPiece = 1 << 23;

  template <class T>
  const T* upload(const std::vector<T>& table) {
    cuda::DeviceBuffer& buffer = tables_.emplace_back();
    buffer.reserve(table.size() * sizeof(T));
    stream_.upload(buffer.address(), table.data(), table.size() * sizeof(T));
    return buffer.as<T>();
  }

  Convolution upload(const NttTables& tables) {
    return {size_,
            static_cast<uint32_t>(std::countr_zero(tables.size)),
            upload(tables.forward),
            upload(tables.inverse),
            upload(tables.spectrum),
            upload(tables.vowel_masks),
            pairs_.as<uint32_t>(),
            shares_.as<uint32_t>()};
  }

  void count_pairs() {
    for (uint64_t first = 0; first + 1 < problem_.length; first += kPiece) {
      const auto count = static_cast<uint32_t>(std::min(kPiece, problem_.length - 1 - first));
      read_word(*problem_.word, first, count + 1, symbols_.as<uint16_t>(), stream_);
      stream_.timed([&] {
        launch_count_pairs(symbols_.as<uint16_t>(), count, size_, pairs_.as<uint32_t>(), stream_.handle());
      });
      check(launch_failure());
    }
  }

  void sum_shares() {
    check(cuda::sum_runs(shares_.as<uint32_t>(), size_, size_, sums_.as<uint32_t>(), workspace_.as<void>(),
                         stream_.handle()));
  }

  const Problem& problem_;
  uint32_t size_;
  Transforms transforms_;
  cuda::DeviceBuffer symbols_, pairs_, points_, shares_, sums_, workspace_;
  std::vector<cuda::DeviceBuffer> tables_;
  cuda::Stream stream_;  // Last, so that it drains before the buffers go.
};

}  // namespace

void read_word(const Word& word, uint64_t first, size_t count, uint16_t* symbols, cuda::Stream& stream) {
  // The host sends the given symbols, and enough others for the GPU's to start on a 16-byte boundary.
  std::vector<uint16_t> head(std::min<uint64_t>(count, round_up(std::max(word.given(), first) - first, 8)));
  word.read(first, head);
  stream.upload(reinterpret_cast<CUdeviceptr>(symbols), head.data(), head.size() * sizeof(uint16_t));
  if (head.size() == count) return;
  launch_generate(word.state_at(first + head.size()), word.alphabet(), symbols + head.size(),
                  static_cast<uint32_t>(count - head.size()), stream.handle());
  check(launch_failure());
}

Solution ntt(const Problem& problem, const EngineOptions& options, Transforms transforms) {
  std::ignore = cuda::open_device(options);
  return NttSolver(problem, transforms).run();
}

}  // namespace verilane::syllables::gpu
