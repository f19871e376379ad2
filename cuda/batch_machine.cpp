#include <algorithm>
#include <cstring>

#include "cuda/device.h"
#include "cuda/nvrtc.h"
#include "cuda/reduce.h"
#include "engine/batch/machine.h"
#include "engine/tuning.h"
#include "support/diagnostic.h"
#include "support/stopwatch.h"

namespace verilane::cuda {
namespace {

using batch::Buffer;

struct BatchKernel {
  batch::Kernel info;
  Module module;
  uint32_t shared_bytes = info.shared_slots * batch::kGpuSlotBytes;
  CUfunction run = module.function("vl_run", shared_bytes);
};

class BatchMachine final : public batch::Machine {
 public:
  explicit BatchMachine(const std::vector<BatchKernel>& kernels) : kernels_(kernels) {}

  std::byte* reserve(Buffer buffer, size_t bytes) override {
    at(buffer).reserve(std::max<size_t>(bytes, 1));
    return at(buffer).as<std::byte>();
  }

  void write(Buffer buffer, size_t offset, size_t bytes,
             const std::function<void(std::byte*)>& fill) override {
    auto& [staged, copied] = staging_[turn_++ % staging_.size()];
    copied.wait();
    std::byte* const host = staged.reserve(bytes);
    fill(host);
    stream_.upload(at(buffer).address() + offset, host, bytes);
    stream_.record(copied);
  }

  const std::byte* read(Buffer buffer, size_t offset, size_t bytes) override {
    return fetch(at(buffer).address() + offset, bytes);
  }

  double launch(size_t index, const vl::Launch& launch) override {
    const BatchKernel& kernel = kernels_[index];
    const double before = stream_.timed_seconds();
    stream_.timed([&] {
      stream_.launch(
          kernel.run,
          {.blocks = launch.frames, .threads = 32 * kernel.info.warps, .shared_bytes = kernel.shared_bytes},
          launch);
    });
    return stream_.timed_seconds() - before;
  }

  vl::Tally total(uint32_t frames) override {
    reduced_.reserve(sizeof(vl::Tally));
    with_workspace([&](Workspace& space) {
      return sum_tallies(tallies(), frames, reduced_.as<vl::Tally>(), space, stream_.handle());
    });
    return *reinterpret_cast<const vl::Tally*>(fetch(reduced_.address(), sizeof(vl::Tally)));
  }

  std::vector<uint32_t> frames_with_stops(uint32_t frames) override {
    reduced_.reserve(4 * (size_t{frames} + 1));
    with_workspace([&](Workspace& space) {
      return select_stops(tallies(), frames, reduced_.as<uint32_t>(), space, stream_.handle());
    });
    const auto* found =
        reinterpret_cast<const uint32_t*>(fetch(reduced_.address(), 4 * (size_t{frames} + 1)));
    return {found + 1, found + 1 + found[0]};
  }

 private:
  DeviceBuffer& at(Buffer buffer) { return buffers_[static_cast<size_t>(buffer)]; }
  const vl::Tally* tallies() { return at(Buffer::Tallies).as<vl::Tally>(); }

  const std::byte* fetch(CUdeviceptr from, size_t bytes) {
    std::byte* const host = fetched_.reserve(bytes);
    stream_.download(host, from, bytes);
    stream_.finish();
    return host;
  }

  template <class Reduce>
  void with_workspace(Reduce reduce) {
    Workspace space;
    const char* failure = reduce(space);
    workspace_.reserve(space.bytes);
    space.address = workspace_.as<void>();
    if (failure == nullptr) failure = reduce(space);
    if (failure != nullptr)
      throw environment_error("gpu-failed", std::string("a reduction failed: ") + failure,
                              "build again with this GPU in CMAKE_CUDA_ARCHITECTURES");
  }

  const std::vector<BatchKernel>& kernels_;
  std::array<DeviceBuffer, batch::kBuffers> buffers_;
  DeviceBuffer reduced_, workspace_;
  std::array<std::pair<PinnedBuffer, Event>, 2> staging_;  ///< The host fills one while the other is copied.
  size_t turn_ = 0;
  PinnedBuffer fetched_;
  Stream stream_;  // Last, so that it drains before the buffers go.
};

class Gpu final : public batch::Processor {
 public:
  explicit Gpu(const EngineOptions& options) : options_(options), gpu_(open_device(options)) {}

  [[nodiscard]] Target target() const override { return tuned(target_for(gpu_), options_.tuning); }

  void load(const std::vector<batch::Kernel>& kernels) override {
    const std::vector<fs::path> cubins =
        compiled_kernels(sources_of(kernels), nvrtc_toolchain(gpu_.architecture), options_);
    for (size_t i = 0; i < cubins.size(); ++i) kernels_.push_back({kernels[i], Module(cubins[i])});
  }

  [[nodiscard]] batch::Capacity capacity(bool moves_lane_data) const override {
    uint32_t resident = kernels_.empty() ? 1 : UINT32_MAX;
    for (const BatchKernel& kernel : kernels_)
      resident = std::min(resident, batch::resident_frames(kernel.info, target()));
    // With two streams, one wave's data moves while the other's kernel runs.
    const unsigned streams = moves_lane_data ? std::min(options_.threads, 2U) : 1;
    const uint64_t share = gpu_.memory_bytes / streams;
    return {.frame_lanes = target().frame_lanes(),
            .machines = streams,
            .helpers = options_.threads / streams,
            .share_processor = true,
            .parallel_frames = gpu_.multiprocessors * resident,
            .memory_bytes = share / 4 * 3,
            .transfer_bytes = std::min<uint64_t>(share / 8, 32 << 20),
            .launch_instructions = 50'000'000 / resident};
  }

  [[nodiscard]] std::unique_ptr<batch::Machine> make_machine() const override {
    use_device(options_.device);
    return std::make_unique<BatchMachine>(kernels_);
  }

 private:
  EngineOptions options_;
  GpuInfo gpu_;
  std::vector<BatchKernel> kernels_;
};

}  // namespace

std::unique_ptr<batch::Processor> batch_processor(const EngineOptions& options) {
  return std::make_unique<Gpu>(options);
}

RunStats run_batch(const Job& job, const EngineOptions& options) {
  Gpu gpu(options);
  return batch::run_job(job, gpu, options);
}

}  // namespace verilane::cuda
