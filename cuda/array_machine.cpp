#include <algorithm>
#include <cstring>

#include "codegen/ir/graph/state_layout.h"
#include "cuda/device.h"
#include "cuda/device_column.h"
#include "cuda/nvrtc.h"
#include "engine/array_run.h"
#include "engine/tuning.h"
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

/// The column behind an input, if the GPU can make the segment's values itself.
const DeviceColumn* device_column(const Segment& segment, uint32_t input) {
  const auto* rows = std::get_if<Rows>(&segment.drives[input]);
  return rows != nullptr && !rows->frozen ? dynamic_cast<const DeviceColumn*>(rows->column.get()) : nullptr;
}

class Machine final : public ArrayMachine {
 public:
  Machine(const Graph& graph, const std::vector<ArrayKernel>& kernels, GpuInfo gpu,
          const EngineOptions& options)
      : graph_(graph),
        gpu_(std::move(gpu)),
        threads_(options.threads),
        state_bytes_(StateLayout(graph_).words * 8) {
    const std::vector<fs::path> cubins =
        compiled_kernels(sources_of(kernels), nvrtc_toolchain(gpu_.architecture), options);
    for (size_t i = 0; i < cubins.size(); ++i) kernels_.push_back({kernels[i], Module(cubins[i])});
    state_.reserve(state_bytes_);
    after_.reserve(state_bytes_);
  }

  /// Allocating waits for the GPU, so a run does it all before its first launch.
  void make_room(const SegmentKernels& kernels, const Stimulus& stimulus) {
    for (size_t i = 0; i < stimulus.segments.size(); ++i)
      make_room(kernels.kernels[kernels.of_segment[i]], stimulus.segments[i]);
  }

  void set_state(std::span<const uint64_t> image) override {
    stream_.upload(state_.address(), image.data(), image.size_bytes());
    stream_.finish();
  }

  void get_state(std::span<uint64_t> image) override {
    stream_.download(image.data(), state_.address(), image.size_bytes());
    stream_.finish();
  }

  void begin_segment(size_t kernel) override {
    kernel_ = &kernels_[kernel];
    needs_setup_ = kernel_->info.fixed_words > 0;
    if (kernel_->info.stream) stream_.clear(after_.address(), state_bytes_);
  }

  /// Waits for the GPU only if there are rows to fetch.
  void run(const Stretch& stretch, std::span<uint64_t> rows) override {
    const ArrayKernel& info = kernel_->info;
    make_room(info, stretch.segment);
    const uint64_t most = cycles_per_launch(info, stretch.segment);
    for (uint64_t done = 0, count = 0; done < stretch.cycles; done += count) {
      count = std::min(most, stretch.cycles - done);
      const Stretch part{stretch.segment, stretch.lane, stretch.offset + done, count};
      if (info.stream) {
        launch_stream(part, *info.stream);
      } else {
        launch_cycles(part);
        stream_.download(rows.data() + done * info.row_words, rows_.address(), count * info.row_words * 8);
      }
    }
    if (!rows.empty()) stream_.finish();
  }

  double compute_seconds() override { return stream_.timed_seconds(); }

 private:
  [[nodiscard]] size_t bytes_per_cycle(const ArrayKernel& info) const {
    size_t bytes = 0;
    for (const uint32_t input : info.columns) bytes += element_bytes(graph_.inputs[input].width);
    return bytes;
  }

  static bool needs_host(const ArrayKernel& info, const Segment& segment) {
    return !std::ranges::all_of(info.columns, [&](uint32_t input) { return device_column(segment, input); });
  }

  /// Blocks that run different cycles.
  [[nodiscard]] uint32_t stream_blocks(const ArrayKernel& info, const StreamGeometry& geometry) const {
    return info.warm_up ? std::max(gpu_.multiprocessors / geometry.tiles, 1U) : 1;
  }

  [[nodiscard]] uint32_t cycle_blocks(const ArrayKernel& info, uint32_t cycles) const {
    return info.changes_state ? 1 : std::min(cycles, 32 * gpu_.multiprocessors);
  }

  /// Bounded by the buffers, by what tallies can count, and by a display's watchdog.
  [[nodiscard]] uint64_t cycles_per_launch(const ArrayKernel& info, const Segment& segment) const {
    constexpr uint64_t kSerialCycles = 1 << 12;
    const uint64_t bytes = needs_host(info, segment) ? 32 << 20 : 128 << 20;  // Pinning host memory is slow.
    const uint64_t buffered =
        ceil_div(bytes, std::max<size_t>(bytes_per_cycle(info) + info.row_words * 8, 1));
    if (!info.stream) return info.changes_state ? std::min(buffered, kSerialCycles) : buffered;
    return std::min(buffered, uint64_t{stream_blocks(info, *info.stream)} * info.stream->rows *
                                  info.stream->longest_chunk);
  }

  void make_room(const ArrayKernel& info, const Segment& segment) {
    const auto cycles = static_cast<uint32_t>(std::min(segment.cycles, cycles_per_launch(info, segment)));
    const size_t column_bytes = bytes_per_cycle(info) * round_up(cycles, 16);
    fixed_.reserve(info.fixed_words * 8);
    columns_.reserve(column_bytes);
    if (needs_host(info, segment))
      for (auto& [buffer, copied] : staging_) buffer.reserve(column_bytes);
    if (info.stream) {
      totals_.reserve(size_t{info.stream->tallies} * info.stream->lanes * 4);
    } else {
      rows_.reserve(cycles * info.row_words * 8);
      scratch_.reserve(cycle_blocks(info, cycles) * info.scratch_words * 8);
    }
  }

  /// Returns the rows that each column has room for.
  uint32_t load_columns(const Stretch& stretch) {
    const auto column_rows = static_cast<uint32_t>(round_up(stretch.cycles, 16));
    std::vector<std::pair<uint32_t, size_t>> from_host;  // Inputs, and their columns' offsets.
    size_t offset = 0;
    for (const uint32_t input : kernel_->info.columns) {
      if (const DeviceColumn* column = device_column(stretch.segment, input)) {
        const uint64_t first_row = std::get<Rows>(stretch.segment.drives[input]).first_row + stretch.offset;
        column->make_on_device(stretch.lane, first_row, stretch.cycles, columns_.as<std::byte>() + offset,
                               stream_);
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

  void launch_cycles(const Stretch& stretch) {
    const ArrayKernel& info = kernel_->info;
    const auto cycles = static_cast<uint32_t>(stretch.cycles);
    const Grid grid{.blocks = cycle_blocks(info, cycles),
                    .threads = std::clamp<uint32_t>(round_up(info.widest_step, 32), 32, 256)};
    const uint32_t column_rows = load_columns(stretch);
    stream_.timed([&] {
      launch_setup();
      stream_.launch(kernel_->run, grid, state_.address(), fixed_.address(), scratch_.address(),
                     columns_.address(), column_rows, rows_.address(), cycles);
    });
  }

  void launch_stream(const Stretch& stretch, const StreamGeometry& geometry) {
    const auto cycles = static_cast<uint32_t>(stretch.cycles);
    const uint64_t share = ceil_div(cycles, uint64_t{stream_blocks(kernel_->info, geometry)} * geometry.rows);
    const auto chunk = static_cast<uint32_t>(
        round_up(std::max<uint64_t>(share, kernel_->info.warm_up.value_or(0)), geometry.unroll));
    const auto blocks = static_cast<uint32_t>(ceil_div(cycles, uint64_t{chunk} * geometry.rows));
    const uint32_t column_rows = load_columns(stretch);
    stream_.timed([&] {
      launch_setup();
      stream_.launch(kernel_->run,
                     {blocks, geometry.tiles, geometry.rows * geometry.columns, geometry.shared_bytes},
                     state_.address(), fixed_.address(), after_.address(), columns_.address(), column_rows,
                     totals_.address(), cycles, chunk);
      stream_.launch(kernel_->finish,
                     {.blocks = static_cast<uint32_t>(ceil_div(geometry.lanes, 32)), .threads = 32},
                     state_.address(), after_.address(), totals_.address());
    });
  }

  const Graph& graph_;
  GpuInfo gpu_;
  unsigned threads_;
  size_t state_bytes_;
  std::vector<LoadedKernel> kernels_;
  const LoadedKernel* kernel_ = nullptr;
  bool needs_setup_ = false;
  DeviceBuffer state_, after_, fixed_, scratch_, columns_, rows_, totals_;
  std::array<std::pair<PinnedBuffer, Event>, 2> staging_;
  size_t turn_ = 0;
  Stream stream_;  // Last, so that it drains before the buffers go.
};

}  // namespace

ArrayProcessor array_processor(const EngineOptions& options) {
  const GpuInfo gpu = open_device(options);
  const auto load = [=](const Graph& graph, const std::vector<ArrayKernel>& kernels, uint64_t /*lanes*/) {
    std::vector<std::unique_ptr<ArrayMachine>> machines;
    machines.push_back(std::make_unique<Machine>(graph, kernels, gpu, options));
    return machines;
  };
  return {tuned(target_for(gpu), options.tuning), load};
}

RunStats run_arrays(const Job& job, const EngineOptions& options) {
  const GpuInfo gpu = open_device(options);
  const Stopwatch watch;
  const SegmentKernels kernels = generate_kernels(job.graph, job.has_stop, job.stimulus,
                                                  tuned(target_for(gpu), options.tuning), options);
  const double generate_seconds = watch.seconds();
  Machine machine(job.graph, kernels.kernels, gpu, options);
  machine.make_room(kernels, job.stimulus);
  const double compile_seconds = watch.seconds();
  RunStats stats = run_on(machine, kernels, job);
  stats.compile_seconds = compile_seconds;
  stats.generate_seconds = generate_seconds;
  stats.elapsed_seconds = watch.seconds() - compile_seconds;
  return stats;
}

}  // namespace verilane::cuda
