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

class Machine final : public batch::Machine {
 public:
  explicit Machine(const std::vector<SharedLibrary>& libraries) {
    for (const SharedLibrary& library : libraries) entries_.push_back(library.function<Entry>("vl_run"));
  }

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

  std::vector<Entry*> entries_;
  std::array<LazyBytes, batch::kBuffers> buffers_;
};

}  // namespace

RunStats run_batch(const Job& job, Isa isa, const EngineOptions& options) {
  const Stopwatch watch;
  const Target target = tuned(Target::of(isa), options.tuning);
  const batch::PreparedRun run = batch::prepare_run(job.graph, job.has_stop, job.stimulus, target, options,
                                                    job.sink.toggle_counter() != nullptr);
  const double generate_seconds = watch.seconds();
  const std::vector<SharedLibrary> libraries = load_kernels(
      sources_of(run.program.kernels), isa, options, isa == Isa::Portable ? Lines::Kernel : Lines::Verilog);
  const double compile_seconds = watch.seconds();

  // A wave's buffers are kept small enough to stay in the cache.
  const batch::Capacity capacity{.frame_lanes = target.frame_lanes(),
                                 .machines = options.threads,
                                 .memory_bytes = 4 << 20,
                                 .transfer_bytes = 1 << 20,
                                 .launch_instructions = 100'000'000};
  RunStats stats = batch::run_waves(job, run, capacity, [&] { return std::make_unique<Machine>(libraries); });
  stats.compile_seconds = compile_seconds;
  stats.generate_seconds = generate_seconds;
  stats.elapsed_seconds = watch.seconds() - compile_seconds;
  return stats;
}

}  // namespace verilane::native
