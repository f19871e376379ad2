#include "codegen/embedded/tables.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "codegen/emit/code.h"
#include "codegen/ir/kernel/batch.h"
#include "runtime/runner.h"

namespace verilane::embedded {
namespace {

class TableWriter {
 public:
  explicit TableWriter(const Package& package) : package_(package) {}

  std::string run() {
    write_ports();
    for (size_t i = 0; i < kernels_.size(); ++i) write_variant(i);
    constant("kKernels", kernels_.size());
    code_.add("const Variant kVariants[] = {");
    code_.append(variants_);
    code_.add("};");
    constant("kFrameLanes", kernels_[0].launch.frame_lanes);
    constant("kOutputWords", words32(kernels_[0].rows.traced_bits));
    constant("kSlotWords", most([](const Kernel& kernel) {
               return kernel.launch.slot_bytes / 4 * kernel.launch.cycle_blocks;
             }));
    package_.has_arrays() ? write_array_sizes() : write_batch_sizes();
    return code_.text();
  }

 private:
  void constant(std::string_view name, uint64_t value) { code_.line("constexpr u64 {} = {};", name, value); }

  [[nodiscard]] uint64_t most(const std::function<uint64_t(const Kernel&)>& size) const {
    return size(*std::ranges::max_element(kernels_, {}, size));
  }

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
    for (size_t i = 0; i < graph_.outputs.size(); ++i)
      write(graph_.outputs[i], 0, kernels_[0].rows.results[i].first_bit);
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

  void write_variant(size_t index) {
    const Kernel& kernel = kernels_[index];
    std::vector<uint32_t> columns = kernel.columns;
    code_.line("const Assumption kAssumptions{}[] = {{", index);
    for (uint32_t input = 0; input < graph_.inputs.size(); ++input) {
      const InputShape& shape = kernel.shape.inputs[input];
      if (!shape.is_constant() && !package_.has_arrays()) columns.push_back(input);
      for (size_t word = 0; shape.is_constant() && word < shape.value.words().size(); ++word)
        code_.add(fmt::format("{{{}, {}, {:#x}}},", input, word, shape.value.words()[word]),
                  graph_.inputs[input].name);
    }
    code_.add("{kEnd, 0, 0},");
    code_.add("};");
    code_.line("const u32 kColumns{}[] = {{{}{}kEnd}};", index, fmt::join(columns, ", "),
               columns.empty() ? "" : ", ");
    code_.line("const vl::Counter kCounters{}[] = {{", index);
    for (const auto [width, pitch, offset] : kernel.counters)
      code_.line("{{{}, {}, {}}},", width, pitch, offset);
    code_.add("{kEnd, 0, 0},");
    code_.add("};");

    const auto entry = [&](vl::Entry which, std::string_view name) {
      // A GPU loads whatever is listed. A CPU's unused setup would get a warning.
      const bool is_listed =
          vl::has_entry(kernel.launch, which) || (which == vl::Setup && package_.has_arrays());
      return is_listed ? fmt::format("VL_ENTRY(kernel{}::{})", index, name) : "nullptr";
    };
    variants_.line(
        "{{kAssumptions{0}, kColumns{0}, kCounters{0}, {1}, {2}, {{{3}, {4}, {5}}}, {{{6}ULL}}}},", index,
        kernel.shape.has_results, block_cycles(kernel), entry(vl::Setup, "vl_setup"),
        entry(vl::Run, "vl_run"), entry(vl::Finish, "vl_finish"),
        fmt::join(std::bit_cast<std::array<uint64_t, sizeof(vl::Kernel) / 8>>(kernel.launch), "ULL, "));
  }

  void write_array_sizes() {
    write_image(package_.image);
    constant("kStateWords", 2 * package_.image.size());
    constant("kFixedWords", most([](const Kernel& kernel) { return kernel.launch.fixed_bytes / 8; }));
    constant("kTotals", most([](const Kernel& kernel) { return kernel.launch.totals_bytes / 4; }));
    constant("kColumnBytes",
             most([&](const Kernel& kernel) { return input_bytes(kernel) * block_cycles(kernel); }));
    constant("kTraceWords",
             most([&](const Kernel& kernel) { return kernel.rows.traced_bits / 32 * block_cycles(kernel); }));
    constant("kWarmUp", longest_warm_up(package_));
  }

  [[nodiscard]] size_t input_bytes(const Kernel& kernel) const {
    size_t bytes = 0;
    for (const uint32_t input : kernel.columns) bytes += element_bytes(graph_.inputs[input].width);
    return bytes;
  }

  /// On a CPU a block's values stay in the cache.
  [[nodiscard]] size_t block_cycles(const Kernel& kernel) const {
    const size_t bytes = !gpu_ ? 1 << 17 : kernel.launch.copies != 0 ? 32 << 20 : 4 << 20;
    const size_t cycles =
        ceil_div(bytes, std::max<size_t>(input_bytes(kernel) + kernel.rows.traced_bits / 8, 1));
    return round_up(std::min<uint64_t>(round_up(cycles, gpu_ ? 1 : kernel.launch.longest_chunk),
                                       kernel.launch.longest_launch),
                    16);
  }

  void write_batch_sizes() {
    const uint32_t frame_lanes = kernels_[0].launch.frame_lanes;
    const batch::MemoryLayout memories(graph_, package_.set.shape.starts_by_lane, frame_lanes);
    // The words for the memories' own pages follow the state. No lane starts with any, so they stay zero.
    const size_t images_offset = round_up(8 * package_.image.size() + 4 * memories.columns.size(), 128);
    std::vector<uint64_t> image = package_.image;
    image.resize(ceil_div(images_offset + package_.memories.size(), 8));
    std::ranges::copy(package_.memories,
                      std::as_writable_bytes(std::span(image)).subspan(images_offset).begin());
    write_image(image);

    size_t input_words = 0;
    for (const Signal& input : graph_.inputs) input_words += words32(input.width);
    constant("kStateWords", 2 * package_.image.size());
    constant("kImagesOffset", images_offset);
    constant("kMemoryBytes", memories.frame_bytes);
    constant("kInputWords", input_words);
    constant("kRowsBytes", gpu_ ? 64 << 20 : 256 << 10);
    constant("kLongestLaunch", 1024);
  }

  const Package& package_;
  const Graph& graph_ = package_.graph;
  const std::vector<Kernel>& kernels_ = package_.set.kernels;
  const bool gpu_ = package_.target.isa == Isa::Cuda;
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

uint32_t longest_warm_up(const Package& package) {
  uint64_t longest = 0;
  for (const Kernel& kernel : package.set.kernels)
    if (kernel.launch.warm_up != vl::kNever) longest = std::max<uint64_t>(longest, kernel.launch.warm_up);
  return longest;
}

std::string tables_text(const Package& package) { return TableWriter(package).run(); }

}  // namespace verilane::embedded
