#include "native/batch_machine.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include "engine/batch/machine.h"
#include "engine/tuning.h"
#include "native/cpu.h"
#include "support/diagnostic.h"
#include "support/shared_library.h"
#include "support/stopwatch.h"

namespace verilane::native {
namespace {

using batch::Buffer;
using Entry = void(const vl::Launch*);

/// Takes memory only as it is touched, which most of a frame's rows never are.
class LazyBytes {
 public:
  std::byte* reserve(size_t bytes) {
    if (bytes < size_) return data();
    const size_t size = bytes + 1;
    void* memory =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
      throw environment_error("out-of-memory", fmt::format("no room for {} MiB of lanes' state", size >> 20),
                              "use fewer --threads, or --kernels array");
    memory_.reset(memory, [size](void* old) { munmap(old, size); });
    size_ = size;
    return data();
  }
  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
  size_t size_ = 0;
};

class BatchMachine final : public batch::Machine {
 public:
  explicit BatchMachine(const std::vector<Entry*>& entries) : entries_(entries) {}

  std::byte* reserve(Buffer buffer, size_t bytes) override { return at(buffer).reserve(bytes); }
  void write(Buffer buffer, size_t offset, size_t /*bytes*/,
             const std::function<void(std::byte*)>& fill) override {
    fill(at(buffer).data() + offset);
  }
  const std::byte* read(Buffer buffer, size_t offset, size_t /*bytes*/) override {
    return at(buffer).data() + offset;
  }

  double launch(size_t kernel, const vl::Launch& launch) override {
    const Stopwatch watch;
    entries_[kernel](&launch);
    return watch.seconds();
  }

  vl::Tally total(uint32_t frames) override {
    vl::Tally sum{};
    for (const vl::Tally& tally : std::span(tallies(), frames))
      sum = {sum.lanes + tally.lanes, sum.cycles + tally.cycles};
    return sum;
  }

  std::vector<uint32_t> frames_with_stops(uint32_t frames) override {
    std::vector<uint32_t> found;
    for (uint32_t frame = 0; frame < frames; ++frame)
      if (tallies()[frame].lanes != 0) found.push_back(frame);
    return found;
  }

 private:
  LazyBytes& at(Buffer buffer) { return buffers_[static_cast<size_t>(buffer)]; }
  const vl::Tally* tallies() { return reinterpret_cast<const vl::Tally*>(at(Buffer::Tallies).data()); }

  const std::vector<Entry*>& entries_;
  std::array<LazyBytes, batch::kBuffers> buffers_;
};

class Cpu final : public batch::Processor {
 public:
  Cpu(Isa isa, EngineOptions options) : isa_(isa), options_(std::move(options)) {}

  [[nodiscard]] Target target() const override { return tuned(Target::of(isa_), options_.tuning); }

  void load(const std::vector<batch::Kernel>& kernels) override {
    const Lines lines = isa_ == Isa::Portable ? Lines::Kernel : Lines::Verilog;
    for (const SharedLibrary& library : load_kernels(sources_of(kernels), isa_, options_, lines)) {
      entries_.push_back(library.function<Entry>("vl_run"));
      libraries_.push_back(library);
    }
  }

  /// A wave's buffers are kept small enough to stay in the cache.
  [[nodiscard]] batch::Capacity capacity(bool /*moves_lane_data*/) const override {
    return {.frame_lanes = target().frame_lanes(),
            .machines = options_.threads,
            .memory_bytes = 4 << 20,
            .transfer_bytes = 1 << 20,
            .launch_instructions = 100'000'000};
  }

  [[nodiscard]] std::unique_ptr<batch::Machine> make_machine() const override {
    return std::make_unique<BatchMachine>(entries_);
  }

 private:
  Isa isa_;
  EngineOptions options_;
  std::vector<SharedLibrary> libraries_;
  std::vector<Entry*> entries_;
};

}  // namespace

std::unique_ptr<batch::Processor> batch_processor(Isa isa, const EngineOptions& options) {
  return std::make_unique<Cpu>(isa, options);
}

RunStats run_batch(const Job& job, Isa isa, const EngineOptions& options) {
  Cpu cpu(isa, options);
  return batch::run_job(job, cpu, options);
}

}  // namespace verilane::native
