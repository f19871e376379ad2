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

struct LoadedKernel {
  const batch::Kernel& info;
  Module module;
  uint32_t shared_bytes = info.shared_slots * batch::kGpuSlotBytes;
  CUfunction run = module.function("vl_run", shared_bytes);
};

class Machine final : public batch::Machine {
 public:
  explicit Machine(const std::vector<LoadedKernel>& kernels) : kernels_(kernels) {}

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
    const LoadedKernel& kernel = kernels_[index];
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

  const std::vector<LoadedKernel>& kernels_;
  std::array<DeviceBuffer, batch::kBuffers> buffers_;
  DeviceBuffer reduced_, workspace_;
  std::array<std::pair<PinnedBuffer, Event>, 2> staging_;  ///< The host fills one while the other is copied.
  size_t turn_ = 0;
  PinnedBuffer fetched_;
  Stream stream_;  // Last, so that it drains before the buffers go.
};

bool moves_lane_data(const Stimulus& stimulus, const batch::RunShape& shape) {
  const auto reads_lanes = [](const batch::KernelShape& kernel) {
    return std::ranges::count(kernel.inputs, batch::InputShape::Kind::PerLane, &batch::InputShape::kind) != 0;
  };
  return std::ranges::any_of(stimulus.segments, &Segment::recorded) ||
         std::ranges::any_of(shape.kernels, reads_lanes);
}

}  // namespace

RunStats run_batch(const Job& job, const EngineOptions& options) {
  const GpuInfo gpu = open_device(options);
  const Stopwatch watch;
  const Target target = tuned(target_for(gpu), options.tuning);
  const batch::PreparedRun run = batch::prepare_run(job.graph, job.has_stop, job.stimulus, target, options,
                                                    job.sink.toggle_counter() != nullptr);
  const double generate_seconds = watch.seconds();
  const std::vector<fs::path> cubins =
      compiled_kernels(sources_of(run.program.kernels), nvrtc_toolchain(gpu.architecture), options);
  std::vector<LoadedKernel> kernels;
  uint32_t resident = UINT32_MAX;
  for (size_t i = 0; i < cubins.size(); ++i) {
    kernels.push_back({run.program.kernels[i], Module(cubins[i])});
    resident = std::min(resident, batch::resident_frames(run.program.kernels[i], target));
  }
  const double compile_seconds = watch.seconds();

  // With two streams, one wave's data moves while the other's kernel runs.
  const unsigned streams = moves_lane_data(job.stimulus, run.shape) ? std::min(options.threads, 2U) : 1;
  const uint64_t share = gpu.memory_bytes / streams;
  const uint64_t transfer_bytes = std::min<uint64_t>(share / 8, 32 << 20);
  const batch::Capacity capacity{.frame_lanes = target.frame_lanes(),
                                 .machines = streams,
                                 .helpers = options.threads / streams,
                                 .share_processor = true,
                                 .parallel_frames = gpu.multiprocessors * resident,
                                 .memory_bytes = share / 4 * 3,
                                 .transfer_bytes = transfer_bytes,
                                 .launch_instructions = 50'000'000 / resident};
  RunStats stats = batch::run_waves(job, run, capacity, [&] {
    use_device(options.device);
    return std::make_unique<Machine>(kernels);
  });
  stats.compile_seconds = compile_seconds;
  stats.generate_seconds = generate_seconds;
  stats.elapsed_seconds = watch.seconds() - compile_seconds;
  return stats;
}

}  // namespace verilane::cuda
