#include "codegen/emit/embedded/tables.h"

#include <algorithm>
#include <cstring>

#include "codegen/emit/code.h"
#include "codegen/ir/graph/graph.h"
#include "codegen/ir/graph/state_layout.h"
#include "codegen/passes/batch/memory_layout.h"

namespace verilane::embedded {
namespace {

class TableWriter {
 public:
  explicit TableWriter(const Package& package) : package_(package) {}

  std::string run() {
    write_ports();
    std::visit([&](const auto& form) { write_form(form); }, package_.form);
    constant("kKernels", package_.shapes.size());
    code_.add("const Variant kVariants[] = {");
    code_.append(variants_);
    code_.add("};");
    return code_.text();
  }

 private:
  void constant(std::string_view name, uint64_t value) { code_.line("constexpr u64 {} = {};", name, value); }

  void write_ports() {
    const std::vector<size_t> held = held_offsets(graph_);
    constant("kInputs", graph_.inputs.size());
    constant("kOutputs", graph_.outputs.size());
    constant("kHeldBytes", held.back());
    code_.add("const Port kPorts[] = {");
    const auto write = [&](const Signal& port, size_t held_offset, size_t place) {
      code_.add(fmt::format("{{{}, {}, {}, {}}},", port.width, element_bytes(port.width), held_offset, place),
                port.name);
    };
    for (size_t i = 0; i < graph_.inputs.size(); ++i) write(graph_.inputs[i], held[i], 0);
    for (const Signal& output : graph_.outputs) {
      write(output, 0, row_size_);
      row_size_ +=
          std::holds_alternative<BatchKernels>(package_.form) ? output.width : words_for(output.width);
    }
    code_.add("{},");
    code_.add("};");
  }

  void write_image(std::span<const uint64_t> image) {
    constant("kImageWords", image.size());
    constant("kInitialWords", image.size() - std::ranges::count(image, 0));
    code_.add("VL_DATA InitialWord kInitial[] = {");
    for (size_t i = 0; i < image.size(); ++i)
      if (image[i] != 0) code_.line("{{{}, {:#x}}},", i, image[i]);
    code_.add("{},");
    code_.add("};");
  }

  /// `rest` are the members that follow `run`.
  void write_variant(size_t index, std::span<const uint32_t> columns, uint32_t threads, uint32_t shared_bytes,
                     std::string_view rest) {
    const SegmentShape& shape = package_.shapes[index];
    code_.line("const Assumption kAssumptions{}[] = {{", index);
    for (size_t input = 0; input < shape.held.size(); ++input) {
      const std::optional<Bits>& value = shape.held[input];
      for (size_t word = 0; value && word < value->words().size(); ++word)
        code_.add(fmt::format("{{{}, {}, {:#x}}},", input, word, value->words()[word]),
                  graph_.inputs[input].name);
    }
    code_.add("{kEnd, 0, 0},");
    code_.add("};");
    std::string list;
    for (const uint32_t input : columns) list += fmt::format("{}, ", input);
    code_.line("const u32 kColumns{}[] = {{{}kEnd}};", index, list);
    variants_.line("{{kAssumptions{0}, kColumns{0}, {1}, {2}, {3}, VL_ENTRY(kernel{0}::vl_run), {4}}},",
                   index, shape.first_output == 0, threads, shared_bytes, rest);
  }

  void write_form(const ArrayKernels& arrays) {
    size_t fixed_words = 0;
    size_t scratch_words = 0;
    size_t column_bytes = 0;
    size_t rows_words = 0;
    size_t totals = 0;
    for (size_t i = 0; i < arrays.kernels.size(); ++i) {
      const ArrayKernel& kernel = arrays.kernels[i];
      write_array_variant(i, kernel);
      fixed_words = std::max(fixed_words, kernel.fixed_words);
      scratch_words = std::max(scratch_words, kernel.scratch_words * most_blocks(kernel));
      column_bytes = std::max(column_bytes, input_bytes(kernel) * block_cycles(kernel));
      rows_words = std::max(rows_words, kernel.row_words * block_cycles(kernel));
      if (kernel.stream) totals = std::max(totals, size_t{kernel.stream->tallies} * kernel.stream->lanes);
    }
    write_image(arrays.state);
    constant("kFixedWords", fixed_words);
    constant("kScratchWords", scratch_words);
    constant("kColumnBytes", column_bytes);
    constant("kRowWords", row_size_);
    constant("kRowsWords", rows_words);
    gpu_ ? constant("kTotals", totals) : constant("kWarmUp", longest_warm_up(arrays));
  }

  void write_array_variant(size_t index, const ArrayKernel& kernel) {
    const StateLayout layout(graph_);
    code_.line("const Counter kCounters{}[] = {{", index);
    for (const uint32_t counter : kernel.counters) {
      const Register& reg = graph_.registers[counter];
      code_.add(fmt::format("{{{}, {}, {}}},", reg.width, reg.copies > 1 ? plane_pitch(reg.copies) : 0,
                            layout.registers[counter]),
                reg.name);
    }
    code_.add("{kEnd, 0, 0},");
    code_.add("};");
    const auto entry = [&](bool wanted, std::string_view name) {
      return wanted ? fmt::format("VL_ENTRY(kernel{}::{})", index, name) : "nullptr";
    };
    const StreamGeometry stream = kernel.stream.value_or(StreamGeometry());
    const uint32_t threads = kernel.stream ? stream.rows * stream.columns
                                           : std::clamp<size_t>(round_up(kernel.widest_step, 32), 32, 256);
    write_variant(
        index, kernel.columns, threads, stream.shared_bytes,
        fmt::format("{}, {}, {}, {}, {}, kCounters{}, {{{}, {}, {}, {}, {}}}",
                    entry(!gpu_ || kernel.fixed_words > 0, "vl_setup"),
                    entry(gpu_ && kernel.stream, "vl_finish"), block_cycles(kernel), most_blocks(kernel),
                    kernel.warm_up ? std::to_string(*kernel.warm_up) : "kEnd", index, stream.lanes,
                    stream.unroll, stream.longest_chunk, stream.rows, stream.tiles));
  }

  [[nodiscard]] size_t input_bytes(const ArrayKernel& kernel) const {
    size_t bytes = 0;
    for (const uint32_t input : kernel.columns) bytes += element_bytes(graph_.inputs[input].width);
    return bytes;
  }

  /// On a CPU a block's values stay in the cache. On a GPU a launch must end before a display's watchdog
  /// acts.
  [[nodiscard]] size_t block_cycles(const ArrayKernel& kernel) const {
    constexpr size_t kSerialCycles = 1 << 12;
    const size_t bytes = !gpu_ ? 1 << 17 : kernel.stream ? 32 << 20 : 4 << 20;
    const size_t cycles = ceil_div(bytes, std::max<size_t>(input_bytes(kernel) + 8 * kernel.row_words, 1));
    if (kernel.stream) return round_up(round_up(cycles, gpu_ ? 1 : kernel.stream->longest_chunk), 16);
    return round_up(gpu_ && kernel.changes_state ? std::min(cycles, kSerialCycles) : cycles, 16);
  }

  /// Each has scratch memory of its own.
  [[nodiscard]] size_t most_blocks(const ArrayKernel& kernel) const {
    constexpr size_t kMostScratchWords = 4 << 20;
    if (!gpu_ || kernel.stream || kernel.changes_state) return 1;
    return std::clamp<size_t>(kMostScratchWords / (kernel.scratch_words + 1), 1, 4096);
  }

  void write_form(const BatchKernels& batches) {
    const uint32_t frame_lanes = package_.target.frame_lanes();
    const batch::MemoryLayout memories(graph_, std::vector<bool>(graph_.memories.size()), frame_lanes);
    for (size_t i = 0; i < batches.kernels.size(); ++i) {
      std::vector<uint32_t> columns;
      for (uint32_t input = 0; input < graph_.inputs.size(); ++input)
        if (!package_.shapes[i].held[input]) columns.push_back(input);
      const batch::Kernel& kernel = batches.kernels[i];
      write_variant(i, columns, 32 * kernel.warps, kernel.shared_slots * batch::kGpuSlotBytes,
                    "nullptr, nullptr, 0, 0, 0, nullptr, {}");
    }
    // No lane starts with pages of its own, so those words stay zero.
    const size_t pages_offset = 4 * batches.state.size();
    const size_t images_offset = round_up(pages_offset + 4 * memories.columns.size(), 128);
    std::vector<uint64_t> image(ceil_div(images_offset + batches.images.size(), 8));
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(image));
    std::ranges::copy(std::as_bytes(std::span(batches.state)), bytes.begin());
    std::ranges::copy(batches.images, bytes.subspan(images_offset).begin());
    write_image(image);

    size_t input_words = 0;
    for (const Signal& input : graph_.inputs) input_words += batch::words32(input.width);
    constant("kPagesOffset", pages_offset);
    constant("kImagesOffset", images_offset);
    constant("kOnGpu", gpu_ ? 1 : 0);
    constant("kFrameLanes", frame_lanes);
    constant("kStateWords", batches.state.size());
    constant("kSlotWords",
             uint64_t{std::ranges::max(batches.kernels, {}, &batch::Kernel::other_slots).other_slots} *
                 frame_lanes / 32);
    constant("kMemoryBytes", memories.frame_bytes);
    constant("kInputWords", input_words);
    constant("kOutputWords", batch::words32(row_size_));
    constant("kRowsBytes", gpu_ ? 64 << 20 : 256 << 10);
    constant("kLongestLaunch", 1024);
  }

  const Package& package_;
  const Graph& graph_ = package_.graph;
  const bool gpu_ = package_.target.isa == Isa::Cuda;
  size_t row_size_ = 0;  ///< Of all outputs: words from an array kernel, and bits from a batch kernel.
  Code code_;
  Code variants_;
};

}  // namespace

std::vector<size_t> held_offsets(const Graph& graph) {
  std::vector<size_t> offsets;
  size_t end = 0;
  size_t strictest = 1;
  for (const Signal& input : graph.inputs) {
    const size_t alignment = std::min<size_t>(element_bytes(input.width), 8);
    offsets.push_back(round_up(end, alignment));
    end = offsets.back() + element_bytes(input.width);
    strictest = std::max(strictest, alignment);
  }
  offsets.push_back(std::max<size_t>(round_up(end, strictest), 1));
  return offsets;
}

uint32_t longest_warm_up(const ArrayKernels& arrays) {
  return std::ranges::max(arrays.kernels, {}, &ArrayKernel::warm_up).warm_up.value_or(0);
}

std::string tables_text(const Package& package) { return TableWriter(package).run(); }

}  // namespace verilane::embedded
