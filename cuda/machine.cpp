#include <algorithm>
#include <cstring>

#include "cuda/device.h"
#include "cuda/device_column.h"
#include "cuda/nvrtc.h"
#include "cuda/reduce.h"
#include "engine/tuning.h"
#include "support/diagnostic.h"

namespace verilane::cuda {
namespace {

struct LoadedKernel {
  vl::Kernel facts;
  Module module;
  std::array<CUfunction, vl::kEntries> entries = {
      vl::has_entry(facts, vl::Setup) ? module.function("vl_setup") : nullptr,
      module.function("vl_run", facts.shared_bytes),
      vl::has_entry(facts, vl::Finish) ? module.function("vl_finish") : nullptr};
};

class GpuStream final : public Machine {
 public:
  explicit GpuStream(const std::vector<LoadedKernel>& kernels) : kernels_(kernels) {}

  std::byte* reserve(Buffer buffer, size_t bytes) override {
    at(buffer).reserve(std::max<size_t>(bytes, 1));
    if (buffer == Buffer::Trace) fetched_.reserve(bytes);  // Pinning is slow, and waits for the GPU.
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

  std::byte* share(size_t bytes) override {
    return static_cast<std::byte*>(std::memset(shared_.reserve(bytes), 0, bytes));
  }

  void expect_writes(size_t bytes) override {
    for (auto& [staged, copied] : staging_) staged.reserve(bytes);
  }

  [[nodiscard]] bool can_make(const Column& column) const override {
    return dynamic_cast<const DeviceColumn*>(&column) != nullptr;
  }

  void make_elements(const Column& column, uint64_t lane, uint64_t first_row, size_t count,
                     std::byte* address) override {
    static_cast<const DeviceColumn&>(column).make_on_device(lane, first_row, count, address, stream_);
  }

  void start(size_t kernel, std::span<const vl::Start> starts, const vl::Launch& launch) override {
    stream_.timed([&] {
      for (const auto& [entry, blocks, tiles, threads, shared_bytes] : starts)
        stream_.launch(kernels_[kernel].entries.at(entry),
                       {static_cast<uint32_t>(blocks), static_cast<uint32_t>(tiles),
                        static_cast<uint32_t>(threads), static_cast<uint32_t>(shared_bytes)},
                       launch);
    });
  }

  double finish() override { return stream_.timed_seconds(); }

  vl::Tally total(const vl::Tally* tallies, uint32_t frames) override {
    reduced_.reserve(sizeof(vl::Tally));
    with_workspace([&](Workspace& space) {
      return sum_tallies(tallies, frames, reduced_.as<vl::Tally>(), space, stream_.handle());
    });
    return *reinterpret_cast<const vl::Tally*>(fetch(reduced_.address(), sizeof(vl::Tally)));
  }

  std::vector<uint32_t> frames_with_stops(const vl::Tally* tallies, uint32_t frames) override {
    reduced_.reserve(4 * (size_t{frames} + 1));
    with_workspace([&](Workspace& space) {
      return select_stops(tallies, frames, reduced_.as<uint32_t>(), space, stream_.handle());
    });
    const auto* found =
        reinterpret_cast<const uint32_t*>(fetch(reduced_.address(), 4 * (size_t{frames} + 1)));
    return {found + 1, found + 1 + found[0]};
  }

 private:
  DeviceBuffer& at(Buffer buffer) { return buffers_[static_cast<size_t>(buffer)]; }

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
  std::array<DeviceBuffer, kBuffers> buffers_;
  DeviceBuffer reduced_, workspace_;
  std::array<std::pair<PinnedBuffer, Event>, 2> staging_;  ///< The host fills one while the other is copied.
  size_t turn_ = 0;
  PinnedBuffer fetched_, shared_;
  Stream stream_;  // Last, so that it drains before the buffers go.
};

class Gpu final : public Processor {
 public:
  explicit Gpu(const EngineOptions& options) : options_(options), gpu_(open_device(options)) {}

  [[nodiscard]] std::optional<Target> target() const override {
    return tuned(target_for(gpu_), options_.tuning);
  }

  void load(std::span<const Kernel> kernels) override {
    const std::vector<fs::path> cubins =
        compiled_kernels(kernels, nvrtc_toolchain(gpu_.architecture), options_);
    for (size_t i = 0; i < cubins.size(); ++i) kernels_.push_back({kernels[i].launch, Module(cubins[i])});
  }

  [[nodiscard]] Capacity capacity(KernelForm form, uint64_t /*lanes*/, bool moves_lane_data) const override {
    const bool is_batch = form != KernelForm::Array;
    uint32_t resident = kernels_.empty() ? 1 : UINT32_MAX;
    for (const LoadedKernel& kernel : kernels_)
      resident = std::min<uint64_t>(resident, kernel.facts.resident_blocks);
    // With two streams, one wave's data moves while the other's kernel runs.
    const unsigned streams = is_batch && moves_lane_data ? std::min(options_.threads, 2U) : 1;
    const uint64_t share = gpu_.memory_bytes / streams;
    return {.machines = streams,
            .helpers = options_.threads / streams,
            .multiprocessors = gpu_.multiprocessors,
            .parallel_frames = is_batch ? gpu_.multiprocessors * resident : 1,
            .memory_bytes = share / 4 * 3,
            .transfer_bytes = std::min<uint64_t>(share / 8, 32 << 20),
            .launch_instructions = 50'000'000 / resident};
  }

  [[nodiscard]] std::unique_ptr<Machine> make_machine() const override {
    use_device(options_.device);
    return std::make_unique<GpuStream>(kernels_);
  }

 private:
  EngineOptions options_;
  GpuInfo gpu_;
  std::vector<LoadedKernel> kernels_;
};

}  // namespace

std::unique_ptr<Processor> make_processor(const EngineOptions& options) {
  return std::make_unique<Gpu>(options);
}

}  // namespace verilane::cuda
