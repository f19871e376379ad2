#include "native/array_machine.h"

#include <algorithm>

#include "codegen/ir/graph/state_layout.h"
#include "engine/array_run.h"
#include "engine/share_lanes.h"
#include "engine/tuning.h"
#include "native/aligned_words.h"
#include "native/cpu.h"
#include "support/shared_library.h"
#include "support/stopwatch.h"
#include "support/threads.h"

namespace verilane::native {
namespace {

using SetupEntry = void(uint64_t* state, uint64_t* fixed);
using RunEntry = void(uint64_t* state, uint64_t* fixed, uint64_t* scratch, const void* const* columns,
                      uint64_t* rows, uint64_t cycles);

/// What one thread needs to run one chunk of cycles.
struct Worker {
  AlignedWords state;
  AlignedWords scratch;
  std::vector<ByteBuffer> buffers;
  double seconds = 0;
};

/// Adds one counter to another, in place, modulo its width.
void add_counter(const Register& reg, uint64_t* sum, const uint64_t* part) {
  if (reg.copies == 1) {
    const size_t words = words_for(reg.width);
    const Bits total = Bits::from_words(reg.width, {sum, words}) + Bits::from_words(reg.width, {part, words});
    std::ranges::copy(total.words(), sum);
    return;
  }
  const size_t pitch = plane_pitch(reg.copies);
  for (size_t word = 0; word < pitch; ++word) {
    uint64_t carry = 0;
    for (size_t at = word; at < reg.width * pitch; at += pitch) {
      const uint64_t half = sum[at] ^ part[at];
      const uint64_t next = (sum[at] & part[at]) | (half & carry);
      sum[at] = half ^ carry;
      carry = next;
    }
  }
}

class Machine final : public ArrayMachine {
 public:
  Machine(const Graph& graph, const std::vector<ArrayKernel>& kernels,
          const std::vector<SharedLibrary>& libraries, unsigned threads)
      : graph_(graph), layout_(graph), kernels_(kernels), threads_(threads), libraries_(libraries) {
    size_t fixed_words = 0;
    for (const ArrayKernel& kernel : kernels) {
      fixed_words = std::max(fixed_words, kernel.fixed_words);
      scratch_words_ = std::max(scratch_words_, kernel.scratch_words);
    }
    fixed_ = AlignedWords(fixed_words);
    hire(1);
  }

  void set_state(std::span<const uint64_t> image) override {
    std::ranges::copy(image, workers_[0].state.data());
  }

  void get_state(std::span<uint64_t> image) override {
    std::copy_n(workers_[0].state.data(), image.size(), image.begin());
  }

  void begin_segment(size_t kernel) override {
    kernel_ = &kernels_[kernel];
    run_ = libraries_[kernel].function<RunEntry>("vl_run");
    auto* setup = libraries_[kernel].function<SetupEntry>("vl_setup");
    const Stopwatch watch;
    setup(workers_[0].state.data(), fixed_.data());
    seconds_ += watch.seconds();
  }

  void run(const Stretch& stretch, std::span<uint64_t> rows) override {
    // A chunk must be worth a thread's start, and far longer than its warm-up.
    constexpr uint64_t kShortestChunk = 1 << 14;
    const size_t chunks =
        kernel_->warm_up ? std::clamp<uint64_t>(stretch.cycles / kShortestChunk, 1, threads_) : 1;
    hire(chunks);
    busy_seconds_.resize(workers_.size());
    for (size_t i = 1; i < chunks; ++i) workers_[i].state = workers_[0].state;
    parallel_for(chunks, threads_, [&](size_t i) {
      const Stopwatch watch;
      const uint64_t first = stretch.cycles * i / chunks;
      const uint64_t end = stretch.cycles * (i + 1) / chunks;
      workers_[i].seconds = 0;
      if (i > 0) warm_up(workers_[i], stretch, stretch.offset + first);
      advance(workers_[i], {stretch.segment, stretch.lane, stretch.offset + first, end - first},
              rows.data() + first * kernel_->row_words);
      busy_seconds_[i] += watch.seconds();
    });
    seconds_ += std::ranges::max_element(std::span(workers_).first(chunks), {}, &Worker::seconds)->seconds;

    std::swap(workers_[0].state, workers_[chunks - 1].state);
    for (size_t i = 1; i < chunks; ++i)
      for (const uint32_t reg : kernel_->counters)
        add_counter(graph_.registers[reg], workers_[0].state.data() + layout_.registers[reg],
                    workers_[i].state.data() + layout_.registers[reg]);
  }

  double compute_seconds() override { return seconds_; }
  [[nodiscard]] const std::vector<double>& busy_seconds() const { return busy_seconds_; }

 private:
  void hire(size_t count) {
    while (workers_.size() < count)
      workers_.push_back({AlignedWords(layout_.words), AlignedWords(scratch_words_),
                          std::vector<ByteBuffer>(graph_.inputs.size())});
  }

  void warm_up(Worker& worker, const Stretch& stretch, uint64_t start) {
    const uint32_t cycles = kernel_->warm_up.value_or(0);
    std::vector<uint64_t> discarded(cycles * kernel_->row_words);
    advance(worker, {stretch.segment, stretch.lane, start - cycles, cycles}, discarded.data());
    for (const uint32_t reg : kernel_->counters)
      std::fill_n(worker.state.data() + layout_.registers[reg],
                  storage_words(graph_.registers[reg].width, graph_.registers[reg].copies), 0);
  }

  void advance(Worker& worker, const Stretch& stretch, uint64_t* rows) {
    // Columns that are made on the fly should still be in the cache when the kernel reads them.
    constexpr size_t kColumnBytes = 1 << 17;
    size_t row_bytes = 1;
    for (const uint32_t input : kernel_->columns) row_bytes += element_bytes(graph_.inputs[input].width);
    const uint64_t most =
        round_up(kColumnBytes / row_bytes + 1, kernel_->stream ? kernel_->stream->longest_chunk : 1);
    std::vector<const void*> columns;
    for (uint64_t done = 0, count = 0; done < stretch.cycles; done += count) {
      count = std::min(most, stretch.cycles - done);
      columns.clear();
      for (const uint32_t input : kernel_->columns)
        columns.push_back(read_drive(stretch.segment, input, graph_.inputs[input].width, stretch.lane,
                                     stretch.offset + done, count, worker.buffers[input]));
      const Stopwatch watch;
      run_(worker.state.data(), fixed_.data(), worker.scratch.data(), columns.data(),
           rows + done * kernel_->row_words, count);
      worker.seconds += watch.seconds();
    }
  }

  const Graph& graph_;
  StateLayout layout_;
  const std::vector<ArrayKernel>& kernels_;
  unsigned threads_;
  std::vector<SharedLibrary> libraries_;
  size_t scratch_words_ = 0;
  AlignedWords fixed_;
  std::vector<Worker> workers_;  ///< The first holds the real state.
  const ArrayKernel* kernel_ = nullptr;
  RunEntry* run_ = nullptr;
  double seconds_ = 0;
  std::vector<double> busy_seconds_;  ///< By chunk, each of which has a thread.
};

}  // namespace

ArrayProcessor array_processor(Isa isa, const EngineOptions& options) {
  const auto load = [=](const Graph& graph, const std::vector<ArrayKernel>& kernels, uint64_t lanes) {
    const std::vector<SharedLibrary> libraries =
        load_kernels(sources_of(kernels), isa, options, Lines::Kernel);
    std::vector<std::unique_ptr<ArrayMachine>> machines(std::min<uint64_t>(options.threads, lanes));
    for (std::unique_ptr<ArrayMachine>& machine : machines)
      machine = std::make_unique<Machine>(graph, kernels, libraries, options.threads / machines.size());
    return machines;
  };
  return {tuned(Target::of(isa), options.tuning), load};
}

RunStats run_arrays(const Job& job, Isa isa, const EngineOptions& options) {
  const Stopwatch watch;
  const SegmentKernels kernels = generate_kernels(job.graph, job.has_stop, job.stimulus,
                                                  tuned(Target::of(isa), options.tuning), options);
  const double generate_seconds = watch.seconds();
  const std::vector<SharedLibrary> libraries =
      load_kernels(sources_of(kernels.kernels), isa, options, Lines::Kernel);
  const double compile_seconds = watch.seconds();
  // Threads take lanes if there are enough, and otherwise share each lane's cycles.
  const unsigned lane_threads = std::min<uint64_t>(options.threads, job.stimulus.lanes);
  RunStats stats = share_lanes(job, lane_threads, [&](const Job& part) {
    Machine machine(job.graph, kernels.kernels, libraries, options.threads / lane_threads);
    RunStats done = run_on(machine, kernels, part);
    done.busy_seconds = machine.busy_seconds();
    return done;
  });
  stats.compile_seconds = compile_seconds;
  stats.generate_seconds = generate_seconds;
  stats.elapsed_seconds = watch.seconds() - compile_seconds;
  return stats;
}

}  // namespace verilane::native
