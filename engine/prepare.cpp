#include "engine/prepare.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <sstream>

#include "codegen/ir/compiler_version.h"
#include "codegen/ir/graph/text.h"
#include "codegen/passes/array/loop_order.h"
#include "codegen/passes/word/specialise.h"
#include "engine/initial_state.h"
#include "engine/runner.h"
#include "support/digest.h"

namespace verilane {
namespace {

InputShape shape_of(const Drive& drive, bool may_be_constant) {
  if (const auto* held = std::get_if<Held>(&drive); held != nullptr && may_be_constant)
    return {InputShape::Kind::Constant, held->value};
  if (const auto* random = std::get_if<Random>(&drive))
    return {.kind = InputShape::Kind::Random, .random = random->shape};
  if (const auto* bits = std::get_if<LaneBits>(&drive))
    return {.kind = InputShape::Kind::LaneBits, .first_bit = bits->first_bit};
  const auto* rows = std::get_if<Rows>(&drive);
  return {rows != nullptr && rows->column->per_lane() ? InputShape::Kind::PerLane : InputShape::Kind::Shared};
}

std::vector<bool> held_throughout(const Stimulus& stimulus, size_t inputs) {
  std::vector<bool> held;
  for (size_t i = 0; i < inputs; ++i) {
    const auto* first = std::get_if<Held>(&stimulus.segments[0].drives[i]);
    held.push_back(first != nullptr && std::ranges::all_of(stimulus.segments, [&](const Segment& segment) {
                     const auto* other = std::get_if<Held>(&segment.drives[i]);
                     return other != nullptr && other->value == first->value;
                   }));
  }
  return held;
}

/// Has only the shapes of the kernels.
PreparedRun shape_batches(const Graph& graph, KernelForm form, const Stimulus& stimulus,
                          const EngineOptions& options) {
  RunShape shape{.form = form,
                 .keeps_last_rows = stimulus.last_rows != LastRows::None,
                 .random_start = stimulus.init_seed.has_value()};
  for (const Memory& memory : graph.memories)
    shape.starts_by_lane.push_back(starts_by_lane(memory, stimulus));

  const std::vector<bool> held = held_throughout(stimulus, graph.inputs.size());
  // A run that records nothing still computes its results, so that its time is that of the whole design.
  const bool always_results =
      shape.keeps_last_rows || std::ranges::none_of(stimulus.segments, &Segment::recorded);
  std::vector<size_t> of_segment;
  for (const Segment& segment : stimulus.segments) {
    const double vector_cycles =
        static_cast<double>(segment.cycles) * static_cast<double>(ceil_div(stimulus.lanes, 512));
    const bool is_long = segment.cycles >= stimulus.cycles() / 8 &&
                         vector_cycles >= 16.0 * static_cast<double>(options.specialise_from);
    KernelShape kernel{.has_results = segment.recorded || always_results || !is_long};
    for (size_t i = 0; i < graph.inputs.size(); ++i)
      kernel.inputs.push_back(shape_of(segment.drives[i], is_long || held[i]));
    of_segment.push_back(std::ranges::find(shape.kernels, kernel) - shape.kernels.begin());
    if (of_segment.back() == shape.kernels.size()) shape.kernels.push_back(std::move(kernel));
  }
  return {{std::move(shape)}, std::move(of_segment)};
}

constexpr const char* kCompiledKind = "compiled";

/// Every run looks, before any pass, so the graph is known by its outline. A mistake loses only time.
std::string compiled_key(const Graph& cycle_graph, const Stimulus& stimulus, Isa isa, KernelForm form,
                         const EngineOptions& options) {
  uint64_t outline = 0;
  for (const Node& node : cycle_graph.nodes)
    outline = outline * 31 + node.width + (uint64_t{node.param} << 8) + static_cast<uint64_t>(node.op);
  Digest key;
  key.add(compiler_version()).add(isa_name(isa)).add(fmt::format("{} {}", cycle_graph.name, outline));
  if (form != KernelForm::Array)
    return key.add(to_text(shape_batches(cycle_graph, form, stimulus, options).set.shape)).hex();
  RunShape shape{.form = form, .keeps_last_rows = stimulus.last_rows != LastRows::None};
  for (const Segment& segment : stimulus.segments)
    if (segment.cycles >= options.specialise_from) shape.kernels.push_back(holding(segment));
  return key.add(to_text(shape)).hex();
}

PreparedRun prepare_arrays(const Graph& graph, const Stimulus& stimulus, const Target& target,
                           const EngineOptions& options) {
  constexpr size_t kMostSpecialised = 6;  // Each costs a compile.
  const std::vector<Segment>& segments = stimulus.segments;
  std::vector<size_t> longest_first(segments.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  std::ranges::stable_sort(longest_first, std::greater{}, [&](size_t i) { return segments[i].cycles; });

  PreparedRun run{{{KernelForm::Array}}, std::vector<size_t>(segments.size())};
  std::vector<Kernel>& kernels = run.set.kernels;
  std::vector<std::pair<KernelShape, size_t>> known;
  for (const size_t i : longest_first) {
    KernelShape shape = holding(segments[i]);
    shape.has_results |= stimulus.last_rows != LastRows::None;
    const auto find = [&] {
      return std::ranges::find_if(known, [&](const auto& entry) { return entry.first == shape; });
    };
    if (find() == known.end() &&
        (segments[i].cycles < options.specialise_from || kernels.size() >= kMostSpecialised))
      shape = KernelShape::general(graph);
    if (find() == known.end()) {
      Kernel kernel = compile_array_kernel(graph, shape, target);
      // Held values that nothing reads make different shapes with one source.
      const auto twin = std::ranges::find(kernels, kernel.source, &Kernel::source);
      const bool is_new = twin == kernels.end() || twin->columns != kernel.columns;
      known.emplace_back(shape, is_new ? kernels.size() : twin - kernels.begin());
      if (is_new) {
        run.set.shape.kernels.push_back(shape);
        kernels.push_back(std::move(kernel));
      }
    }
    run.of_segment[i] = find()->second;
  }
  return run;
}

/// What array kernels take if most cycles run in one that is specialised, and idle threads share out its
/// cycles where they can.
double specialised_seconds(const Graph& array_graph, const JobSize& size, const Target& target) {
  constexpr double kStreamGain = 6;  // As measured on the correlator.
  double seconds = 0;
  on_large_stack([&] {
    Graph special = specialise(array_graph, *size.long_stretch);
    seconds = estimate(special, KernelForm::Array, target, size).run_seconds;
    Remarks ignored;
    const TimeFacts facts = analyse_time(special, ignored);
    const bool is_stream = separate_copies(special, facts, target, ignored).has_value();
    const bool is_shared = target.isa == Isa::Cuda ? is_stream : size.cycles >= 2 * kShortestChunk;
    const uint64_t workers = target.isa == Isa::Cuda ? size.multiprocessors : size.threads / size.lanes;
    if (is_stream) seconds /= kStreamGain;
    if (facts.memory_span && is_shared && workers > 1) seconds /= static_cast<double>(workers);
  });
  return seconds;
}

void store(const KernelSet& set, const fs::path& folder) {
  std::string state;
  for (const auto& [reg, bit] : set.state.bits) state += fmt::format("{} {}\n", reg, bit);
  write_file(folder / "state", state);
  for (size_t i = 0; i < set.kernels.size(); ++i) {
    const Kernel& kernel = set.kernels[i];
    std::string facts(reinterpret_cast<const char*>(&kernel.launch), sizeof kernel.launch);
    for (const Remark& remark : kernel.remarks) facts += fmt::format("{} {}\n", remark.pass, remark.text);
    write_file(folder / fmt::format("facts{}", i), facts);
    write_file(folder / fmt::format("source{}", i), kernel.source);
  }
}

KernelSet load(const fs::path& folder, const Graph& graph, const RunShape& shape) {
  KernelSet set{shape};
  std::istringstream state(read_file(folder / "state"));
  for (RegisterBit plane; state >> plane.reg >> plane.bit;) set.state.bits.push_back(plane);
  for (size_t i = 0; i < shape.kernels.size(); ++i) {
    Kernel& kernel =
        set.kernels.emplace_back(Kernel{.source = read_file(folder / fmt::format("source{}", i)),
                                        .shape = shape.kernels[i],
                                        .rows = {graph, shape.form, shape.kernels[i].has_results}});
    std::istringstream facts(read_file(folder / fmt::format("facts{}", i)));
    facts.read(reinterpret_cast<char*>(&kernel.launch), sizeof kernel.launch);
    for (Remark remark; std::getline(facts >> remark.pass >> std::ws, remark.text);)
      kernel.remarks.push_back(remark);
  }
  return set;
}

}  // namespace

KernelGraph to_kernel_graph(const Graph& cycle_graph, const std::vector<std::string>& kept,
                            const JobSize& size, const Target& target, KernelForm form, PassLog& log) {
  const std::vector<KernelForm> others = batch_forms(form, target, size);
  std::vector<Estimate> estimates;
  Graph folded;
  if (form <= KernelForm::Array) {
    folded = to_array_graph(cycle_graph, kept, log);
    estimates = {estimate(folded, KernelForm::Array, target, size)};
    // Simplifying a large array, copy by copy, is not worth its time if even this much less would lose.
    constexpr double kMostSimplified = 4;
    std::vector<Estimate> hopes = estimates;
    for (const KernelForm other : others) {
      Estimate& hope = hopes.emplace_back(estimate(cycle_graph, other, target, size));
      hope.compile_seconds /= kMostSimplified;
      hope.run_seconds /= kMostSimplified;
    }
    const auto is_settled = [&] {
      return form == KernelForm::Array || best_of(hopes).form == KernelForm::Array;
    };
    if (!is_settled() && size.long_stretch)
      hopes[0].run_seconds = estimates[0].run_seconds = specialised_seconds(folded, size, target);
    if (is_settled()) return {KernelForm::Array, std::move(folded), estimates};
  }
  const size_t entries = log.entries.size();
  Graph flat = to_batch_graph(cycle_graph, kept, log);
  for (const KernelForm other : others) estimates.push_back(estimate(flat, other, target, size));
  form = best_of(estimates).form;
  if (form != KernelForm::Array) return {form, std::move(flat), estimates};
  log.entries.resize(entries);
  return {form, std::move(folded), estimates};
}

JobSize size_of(const Graph& cycle_graph, const Stimulus& stimulus, const EngineOptions& options) {
  JobSize size{stimulus.lanes, stimulus.cycles(), options.threads};
  const Segment& longest = *std::ranges::max_element(stimulus.segments, {}, &Segment::cycles);
  if (longest.cycles >= std::max(options.specialise_from, stimulus.cycles() / 2)) {
    size.long_stretch = holding(longest);
    size.long_stretch->has_results |= stimulus.last_rows != LastRows::None;
  }
  for (const Segment& segment : stimulus.segments)
    for (const Drive& drive : segment.drives)
      if (const auto* random = std::get_if<Random>(&drive))
        size.random_bits += static_cast<double>(segment.cycles) * random->shape.raw_width();
  size.is_cached = [&](Isa isa, KernelForm form) {
    return options.cache.find(kCompiledKind, compiled_key(cycle_graph, stimulus, isa, form, options))
        .has_value();
  };
  return size;
}

void note_compiled(const Graph& cycle_graph, const Stimulus& stimulus, Isa isa, KernelForm form,
                   const EngineOptions& options) {
  options.cache.obtain(kCompiledKind, compiled_key(cycle_graph, stimulus, isa, form, options),
                       [&](const fs::path& folder) { write_file(folder / "form", form_name(form)); });
}

KernelGraph to_kernel_graph(const Graph& cycle_graph, const Stimulus& stimulus, const Target& target,
                            const EngineOptions& options, PassLog& log) {
  return to_kernel_graph(cycle_graph, loaded_memories(stimulus), size_of(cycle_graph, stimulus, options),
                         target, options.form, log);
}

KernelShape holding(const Segment& segment) {
  KernelShape shape{.has_results = segment.recorded};
  for (const Drive& drive : segment.drives) {
    const auto* held = std::get_if<Held>(&drive);
    shape.inputs.push_back(held != nullptr ? InputShape::constant(held->value) : InputShape());
  }
  return shape;
}

PreparedRun prepare_run(const Graph& graph, KernelForm form, const Stimulus& stimulus,
                        const std::optional<Target>& target, const EngineOptions& options) {
  if (!target)
    return {obtain_kernels(graph, {}, target, options.cache), std::vector<size_t>(stimulus.segments.size())};
  if (form == KernelForm::Array) return prepare_arrays(graph, stimulus, *target, options);
  PreparedRun run = shape_batches(graph, form, stimulus, options);
  run.set = obtain_kernels(graph, run.set.shape, target, options.cache);
  return run;
}

KernelSet obtain_kernels(const Graph& graph, const RunShape& shape, const std::optional<Target>& target,
                         const Cache& cache) {
  if (!target) return {{KernelForm::Array}, {}, {interpreted_kernel(graph)}};
  if (shape.form == KernelForm::Array) return compile_kernels(graph, shape, *target);
  Digest key;
  key.add(compiler_version()).add(to_text(graph)).add(to_text(shape));
  key.add(isa_name(target->isa)).add(fmt::format("{} {}", target->shared_bytes, target->warps));
  KernelSet set;
  const fs::path folder = cache.obtain("programs", key.hex(), [&](const fs::path& empty) {
    set = compile_kernels(graph, shape, *target);
    store(set, empty);
  });
  return set.kernels.empty() ? load(folder, graph, shape) : std::move(set);
}

}  // namespace verilane
