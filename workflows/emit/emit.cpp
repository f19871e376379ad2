#include "workflows/emit/emit.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/embedded/names.h"
#include "codegen/embedded/package.h"
#include "codegen/ir/graph/state_layout.h"
#include "codegen/passes/word/specialise.h"
#include "codegen/pipeline.h"
#include "engine/bank.h"
#include "engine/costs.h"
#include "engine/initial_state.h"
#include "engine/prepare.h"
#include "sim/stimulus/build_stimulus.h"
#include "sim/stimulus/value_text.h"

namespace verilane {
namespace {

/// With no cycles of its own, the stimulus is one in which all inputs that are not held vary.
Stimulus emitted_stimulus(const Model& model, StimulusOptions options) {
  constexpr uint64_t kCycles = 1 << 20;
  if (options.init_random)
    throw input_error("not-embeddable", "--init random", "an emitted kernel starts every lane alike");
  if (options.phases.empty() && !options.cycles && !options.exhaustive) {
    options.random = true;
    options.cycles = kCycles + options.record_from.value_or(0);
    options.record = options.record_from.has_value();
  }
  Stimulus stimulus = build_stimulus(options, model.stimulus_target());
  for (const MemoryLoad& load : stimulus.loads)
    if (load.images.size() > 1)
      throw input_error("not-embeddable", "--load " + load.memory,
                        "an emitted kernel starts every lane alike", "name one image");
  return stimulus;
}

/// If nothing says how many lanes will run, a design that is mostly an array is taken to run alone, and any
/// other to run in planes.
KernelGraph emitted_graph(const Model& model, const Setup& setup, const Stimulus& stimulus,
                          const Target& target) {
  PassLog log;
  const std::vector<std::string> kept = loaded_memories(stimulus);
  const bool knows_lanes = stimulus.lanes > 1 || setup.stimulus.lanes;
  KernelForm form = setup.engine.form;
  if (form == KernelForm::Auto && !knows_lanes) {
    Graph folded = to_array_graph(model.cycle_graph(), kept, log);
    if (const Work work = work_of(folded, KernelForm::Planes, target); 2 * work.in_arrays > work.code)
      return {KernelForm::Array, std::move(folded)};
  }
  if ((form == KernelForm::Auto || form == KernelForm::Batch) && !knows_lanes) form = KernelForm::Planes;
  return to_kernel_graph(model.cycle_graph(), kept, JobSize::endless(stimulus.lanes, 1), target, form, log);
}

/// Drops what `shape` assumes of wide inputs that nothing then reads, so that more calls can use its kernel.
KernelShape loosened(const Graph& graph, const KernelShape& shape) {
  KernelShape loose = shape;
  for (InputShape& input : loose.inputs)
    if (input.value.width() > 1) input = {};
  Graph special;
  on_large_stack([&] { special = specialise(graph, loose); });
  for (const Node& node : special.nodes)
    if (node.op == Op::Input) loose.inputs[node.param] = shape.inputs[node.param];
  return loose;
}

size_t assumption_count(const KernelShape& shape) {
  return std::ranges::count_if(shape.inputs, &InputShape::is_constant) +
         (shape.has_results ? 0 : shape.inputs.size() + 1);
}

/// The general shape, then those of the longest segments, in order of what they assume.
RunShape emitted_shapes(const KernelGraph& kernels, const Stimulus& stimulus) {
  constexpr size_t kMostSegments = 6;  // Each costs a compile.
  const Graph& graph = kernels.graph;
  std::vector<Segment> segments = stimulus.segments;
  std::ranges::stable_sort(segments, std::greater{}, &Segment::cycles);
  segments.resize(std::min(segments.size(), kMostSegments));

  std::vector<KernelShape> shapes = {KernelShape::general(graph)};
  for (const Segment& segment : segments) {
    KernelShape shape = holding(segment);
    shape.has_results |= kernels.form != KernelForm::Array || graph.outputs.empty();
    // A batch kernel is a large file, and gains only what its constants save.
    if (kernels.form != KernelForm::Array && segment.cycles < stimulus.cycles() / 8) continue;
    if (kernels.form == KernelForm::Array) shape = loosened(graph, shape);
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(std::move(shape));
  }
  std::ranges::stable_sort(shapes, {}, assumption_count);
  return {
      .form = kernels.form, .kernels = shapes, .starts_by_lane = std::vector<bool>(graph.memories.size())};
}

}  // namespace

EmittedKernel emit(const Design& design, const Setup& setup, const EmitOptions& options, Monitor& monitor) {
  const Graph& netlist = design.netlist();
  if (!options.prefix.empty() && !embedded::is_prefix(options.prefix))
    throw input_error("bad-option", "--prefix",
                      fmt::format("{} cannot start a name in C", excerpt(options.prefix)),
                      "use a letter, and then letters, digits and underscores");
  if (!netlist.statements.empty())
    monitor.note({Severity::Warning, "statements-dropped", netlist.locations[netlist.statements[0].location],
                  "an emitted kernel leaves out assertions, assumptions, cover points and $display", "",
                  "bring what matters out as a port, or name it with --watch"});

  const Model model(design, setup.model);
  const Stimulus stimulus = emitted_stimulus(model, setup.stimulus);
  Target target = Target::of(options.isa);
  target.shared_bytes = setup.engine.shared_limit.value_or(target.shared_bytes);
  const KernelGraph kernels = emitted_graph(model, setup, stimulus, target);
  const std::string prefix =
      options.prefix.empty() ? fmt::format("{}_{}", embedded::as_prefix(netlist.name), isa_name(target.isa))
                             : options.prefix;
  const Graph& graph = kernels.graph;
  embedded::Package package{
      graph, model.clocking(), target, prefix,
      compile_kernels(graph, emitted_shapes(kernels, stimulus), target, {.embedded_as = prefix})};
  if (package.has_arrays()) {
    package.image = StateLayout(graph).image(graph, initial_state(graph, stimulus, 0));
  } else {
    std::tie(package.image, package.memories) =
        frame_start(graph, stimulus, package.set, frame_lanes(kernels.form, target));
  }
  return {prefix + ".h", embedded::header_text(package), prefix + (target.isa == Isa::Cuda ? ".cu" : ".cpp"),
          embedded::source_text(package)};
}

}  // namespace verilane
