#include "engine/machine.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "codegen/ir/graph/interpreter.h"
#include "support/diagnostic.h"
#include "support/stopwatch.h"

namespace verilane {
namespace {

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

class HostMachine final : public Machine {
 public:
  explicit HostMachine(const std::vector<HostProcessor::Entries>& kernels) : kernels_(kernels) {}

  std::byte* reserve(Buffer buffer, size_t bytes) override { return at(buffer).reserve(bytes); }
  void write(Buffer buffer, size_t offset, size_t /*bytes*/,
             const std::function<void(std::byte*)>& fill) override {
    fill(at(buffer).data() + offset);
  }
  const std::byte* read(Buffer buffer, size_t offset, size_t /*bytes*/) override {
    return at(buffer).data() + offset;
  }

  std::byte* share(size_t bytes) override { return (shared_ = {}).reserve(bytes); }

  void start(size_t kernel, std::span<const vl::Start> starts, const vl::Launch& launch) override {
    const Stopwatch watch;
    for (const vl::Start& each : starts) kernels_[kernel][each.entry](&launch);
    seconds_ += watch.seconds();
  }
  double finish() override { return seconds_; }

  vl::Tally total(const vl::Tally* tallies, uint32_t frames) override {
    vl::Tally sum{};
    for (const vl::Tally& tally : std::span(tallies, frames))
      sum = {sum.lanes + tally.lanes, sum.cycles + tally.cycles};
    return sum;
  }

  std::vector<uint32_t> frames_with_stops(const vl::Tally* tallies, uint32_t frames) override {
    std::vector<uint32_t> found;
    for (uint32_t frame = 0; frame < frames; ++frame)
      if (tallies[frame].lanes != 0) found.push_back(frame);
    return found;
  }

 private:
  LazyBytes& at(Buffer buffer) { return buffers_[static_cast<size_t>(buffer)]; }

  const std::vector<HostProcessor::Entries>& kernels_;
  std::array<LazyBytes, kBuffers> buffers_;
  LazyBytes shared_;
  double seconds_ = 0;
};

void interpret(const Kernel& kernel, const vl::Launch* launch) {
  const Graph& graph = *kernel.interpreted;
  const RowLayout& layout = kernel.rows;
  const vl::Row shape{layout.traced_bits / 64, layout.counted.first_bit / 64,
                      static_cast<unsigned>(words_for(layout.counted.width)), layout.has_stop};
  Interpreter interpreter(graph, reinterpret_cast<uint64_t*>(launch->state));
  std::vector<Bits> inputs(graph.inputs.size());
  for (uint64_t cycle = 0; cycle < launch->cycles; ++cycle) {
    for (const auto* column = static_cast<const std::byte* const*>(launch->columns);
         const uint32_t input : kernel.columns)
      inputs[input] = element_value(*column++, cycle, graph.inputs[input].width);
    vl::u64* const row = launch->trace != nullptr
                             ? reinterpret_cast<vl::u64*>(launch->trace) + cycle * shape.words
                             : reinterpret_cast<vl::u64*>(launch->slots);
    for (vl::u64* word = row; const Bits& output : interpreter.step(inputs))
      word = std::ranges::copy(output.words(), word).out;
    shape.note_effects(*launch, row, launch->first_cycle + cycle);
    if (shape.stops(*launch, row)) return;
  }
}

}  // namespace

void HostProcessor::load(std::span<const Kernel> kernels) {
  for (const Kernel& kernel : kernels) add_kernel({nullptr, std::bind_front(interpret, kernel), nullptr});
}

/// Buffers are kept small enough to stay in the cache. Threads that get no lane of an array kernel share
/// cycles.
Capacity HostProcessor::capacity(KernelForm form, uint64_t lanes, bool /*moves_lane_data*/) const {
  const bool is_array = form == KernelForm::Array;
  return {
      .machines = threads_,
      .helpers = is_array ? static_cast<unsigned>(threads_ / std::clamp<uint64_t>(lanes, 1, threads_)) : 1,
      .memory_bytes = 4 << 20,
      .transfer_bytes = is_array ? 1U << 17 : 1U << 20,
      .launch_instructions = 100'000'000};
}

std::unique_ptr<Machine> HostProcessor::make_machine() const {
  return std::make_unique<HostMachine>(kernels_);
}

}  // namespace verilane
