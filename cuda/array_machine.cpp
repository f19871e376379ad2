#include <algorithm>
#include <cstring>

#include "codegen/emit/state_layout.h"
#include "cuda/device.h"
#include "cuda/device_column.h"
#include "cuda/nvrtc.h"
#include "cuda/reduce.h"
#include "engine/array_run.h"
#include "support/diagnostic.h"
#include "support/stopwatch.h"
#include "support/threads.h"

namespace verilane::cuda {
namespace {

struct LoadedKernel {
  const ArrayKernel& info;
  Module module;
  CUfunction setup = module.function("vl_setup");
  CUfunction run = module.function("vl_run", info.stream ? info.stream->shared_bytes : 0);
  CUfunction finish = info.stream ? module.function("vl_finish") : nullptr;
};

class Machine final : public ArrayMachine {
 public:
  Machine(const Graph& graph, const std::vector<ArrayKernel>& kernels, GpuInfo gpu,
          const EngineOptions& options)
      : graph_(graph),
        gpu_(std::move(gpu)),
        threads_(options.threads),
        state_bytes_(StateLayout(graph).words * 8) {
    const std::vector<fs::path> cubins =
        compiled_kernels(sources_of(kernels), nvrtc_toolchain(gpu_.architecture), options);
    state_.reserve(state_bytes_);
    for (size_t i = 0; i < kernels.size(); ++i) {
      kernels_.push_back({kernels[i], Module(cubins[i])});
      fixed_.reserve(kernels[i].fixed_words * 8);
      if (!kernels[i].stream) continue;
      // CUB loads its kernel on first use, which belongs with the rest of the loading.
      after_.reserve(state_bytes_);
      partial_.reserve(4);
      totals_.reserve(4);
      sum_blocks(1, 1);
    }
  }

  void set_state(std::span<const uint64_t> image) override {
    stream_.upload(state_.address(), image.data(), image.size_bytes());
    stream_.finish();
  }

  void begin_segment(size_t kernel) override {
    kernel_ = &kernels_[kernel];
    needs_setup_ = kernel_->info.fixed_words > 0;
    if (kernel_->info.stream) stream_.clear(after_.address(), state_bytes_);
  }

  void run(const Stretch& stretch, std::span<uint64_t> rows) override {
    const ArrayKernel& info = kernel_->info;
    rows_.reserve(rows.size_bytes());
    const uint64_t most = cycles_per_launch();
    for (uint64_t done = 0, count = 0; done < stretch.cycles; done += count) {
      count = std::min(most, stretch.cycles - done);
      const Stretch part{stretch.segment, stretch.lane, stretch.offset + done, count};
      if (info.stream) {
        launch_stream(part, *info.stream);
      } else {
        launch_cycles(part, rows_.address() + done * info.row_words * 8);
      }
    }
    stream_.download(rows.data(), rows_.address(), rows.size_bytes());
    stream_.finish();
  }

  double compute_seconds() override { return stream_.timed_seconds(); }

 private:
  [[nodiscard]] size_t bytes_per_cycle() const {
    size_t bytes = 0;
    for (const uint32_t input : kernel_->info.columns) bytes += element_bytes(graph_.inputs[input].width);
    return bytes;
  }

  /// Blocks that run different cycles.
  [[nodiscard]] uint32_t stream_blocks(const StreamGeometry& geometry) const {
    return kernel_->info.warm_up ? std::max(gpu_.multiprocessors / geometry.tiles, 1U) : 1;
  }

  /// Bounded by the staging buffers, by what tallies can count, and by a display's watchdog.
  [[nodiscard]] uint64_t cycles_per_launch() const {
    constexpr uint64_t kStagingBytes = 32 << 20;
    constexpr uint64_t kSerialCycles = 1 << 12;
    const ArrayKernel& info = kernel_->info;
    const uint64_t staged = std::max<uint64_t>(kStagingBytes / std::max<size_t>(bytes_per_cycle(), 1), 1);
    if (!info.stream) return info.changes_state ? std::min(staged, kSerialCycles) : staged;
    return std::min(staged,
                    uint64_t{stream_blocks(*info.stream)} * info.stream->rows * info.stream->longest_chunk);
  }

  /// Returns the rows that each column has room for.
  uint32_t load_columns(const Stretch& stretch) {
    const auto column_rows = static_cast<uint32_t>(round_up(stretch.cycles, 16));
    columns_.reserve(bytes_per_cycle() * column_rows);
    std::vector<std::pair<uint32_t, size_t>> from_host;  // Inputs, and their columns' offsets.
    size_t offset = 0;
    for (const uint32_t input : kernel_->info.columns) {
      const auto* rows = std::get_if<Rows>(&stretch.segment.drives[input]);
      const auto* column =
          rows != nullptr && !rows->frozen ? dynamic_cast<const DeviceColumn*>(rows->column.get()) : nullptr;
      if (column != nullptr) {
        column->make_on_device(stretch.lane, rows->first_row + stretch.offset, stretch.cycles,
                               columns_.as<std::byte>() + offset, stream_);
      } else {
        from_host.emplace_back(input, offset);
      }
      offset += column_rows * element_bytes(graph_.inputs[input].width);
    }
    if (!from_host.empty()) upload_columns(stretch, from_host, offset);
    return column_rows;
  }

  /// The host fills one buffer while the other is copied.
  void upload_columns(const Stretch& stretch, std::span<const std::pair<uint32_t, size_t>> columns,
                      size_t bytes) {
    constexpr uint64_t kPiece = 1 << 16;
    auto& [buffer, copied] = staging_[turn_++ % staging_.size()];
    copied.wait();
    std::byte* const host = buffer.reserve(bytes);
    parallel_for(ceil_div(stretch.cycles, kPiece), threads_, [&](size_t piece) {
      const uint64_t first = piece * kPiece;
      const uint64_t count = std::min(kPiece, stretch.cycles - first);
      ByteBuffer made;
      for (const auto& [input, offset] : columns) {
        const uint32_t width = graph_.inputs[input].width;
        std::memcpy(
            host + offset + first * element_bytes(width),
            read_drive(stretch.segment, input, width, stretch.lane, stretch.offset + first, count, made),
            count * element_bytes(width));
      }
    });
    for (const auto& [input, offset] : columns)
      stream_.upload(columns_.address() + offset, host + offset,
                     stretch.cycles * element_bytes(graph_.inputs[input].width));
    stream_.record(copied);
  }

  void launch_setup() {
    if (needs_setup_) stream_.launch(kernel_->setup, {.threads = 512}, state_.address(), fixed_.address());
    needs_setup_ = false;
  }

  void launch_cycles(const Stretch& stretch, CUdeviceptr rows) {
    const ArrayKernel& info = kernel_->info;
    const auto cycles = static_cast<uint32_t>(stretch.cycles);
    const Grid grid{.blocks = info.changes_state ? 1 : std::min(cycles, 16 * gpu_.multiprocessors),
                    .threads = std::clamp<uint32_t>(round_up(info.widest_step, 32), 32, 256)};
    scratch_.reserve(grid.blocks * info.scratch_words * 8);
    const uint32_t column_rows = load_columns(stretch);
    stream_.timed([&] {
      launch_setup();
      stream_.launch(kernel_->run, grid, state_.address(), fixed_.address(), scratch_.address(),
                     columns_.address(), column_rows, rows, cycles);
    });
  }

  void launch_stream(const Stretch& stretch, const StreamGeometry& geometry) {
    const auto cycles = static_cast<uint32_t>(stretch.cycles);
    const uint64_t share = ceil_div(cycles, uint64_t{stream_blocks(geometry)} * geometry.rows);
    const auto chunk = static_cast<uint32_t>(
        round_up(std::max<uint64_t>(share, kernel_->info.warm_up.value_or(0)), geometry.unroll));
    const auto blocks = static_cast<uint32_t>(ceil_div(cycles, uint64_t{chunk} * geometry.rows));
    const uint32_t sums = geometry.tallies * geometry.lanes;
    partial_.reserve(size_t{sums} * blocks * 4);
    totals_.reserve(size_t{sums} * 4);
    const uint32_t column_rows = load_columns(stretch);
    stream_.timed([&] {
      launch_setup();
      stream_.launch(kernel_->run,
                     {blocks, geometry.tiles, geometry.rows * geometry.columns, geometry.shared_bytes},
                     state_.address(), fixed_.address(), after_.address(), columns_.address(), column_rows,
                     partial_.address(), cycles, chunk);
      if (sums > 0) sum_blocks(sums, blocks);
      stream_.launch(kernel_->finish,
                     {.blocks = static_cast<uint32_t>(ceil_div(geometry.lanes, 32)), .threads = 32},
                     state_.address(), after_.address(), totals_.address());
    });
  }

  void sum_blocks(uint32_t sums, uint32_t blocks) {
    workspace_.reserve(1);
    if (const char* failure = sum_runs(partial_.as<uint32_t>(), sums, blocks, totals_.as<uint32_t>(),
                                       workspace_.as<void>(), stream_.handle()))
      throw environment_error("gpu-failed", std::string("a reduction failed: ") + failure,
                              "build again with this GPU in CMAKE_CUDA_ARCHITECTURES");
  }

  const Graph& graph_;
  GpuInfo gpu_;
  unsigned threads_;
  size_t state_bytes_;
  std::vector<LoadedKernel> kernels_;
  const LoadedKernel* kernel_ = nullptr;
  bool needs_setup_ = false;
  DeviceBuffer state_, after_, fixed_, scratch_, columns_, rows_, partial_, totals_, workspace_;
  std::array<std::pair<PinnedBuffer, Event>, 2> staging_;
  size_t turn_ = 0;
  Stream stream_;  // Last, so that it drains before the buffers go.
};

}  // namespace

RunStats run_arrays(const Job& job, const EngineOptions& options) {
  const GpuInfo gpu = open_device(options);
  const Stopwatch watch;
  const SegmentKernels kernels =
      generate_kernels(job.graph, job.has_stop, job.stimulus, target_for(gpu), options);
  Machine machine(job.graph, kernels.kernels, gpu, options);
  const double compile_seconds = watch.seconds();
  RunStats stats = run_on(machine, kernels, job);
  stats.compile_seconds = compile_seconds;
  return stats;
}

}  // namespace verilane::cuda
