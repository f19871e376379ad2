#include "workflows/emit/emit.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/batch_pipeline.h"
#include "codegen/emit/embedded/names.h"
#include "codegen/emit/embedded/package.h"
#include "codegen/ir/graph/state_layout.h"
#include "codegen/passes/word/specialise.h"
#include "engine/batch/start.h"
#include "engine/costs.h"
#include "engine/initial_state.h"
#include "engine/kernel_graph.h"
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

/// If nothing says how many lanes will run, a design that is mostly an array is taken to run alone.
KernelGraph emitted_graph(const Model& model, const Setup& setup, const Stimulus& stimulus,
                          const Target& target) {
  PassLog log;
  KernelForm form = setup.engine.form;
  if (form == KernelForm::Auto && stimulus.lanes == 1 && !setup.stimulus.lanes) {
    Graph folded = to_array_graph(model.cycle_graph(), loaded_memories(stimulus), log);
    if (const CycleCosts costs(folded, target); 2 * costs.in_arrays > costs.batch)
      return {KernelForm::Array, std::move(folded)};
    form = KernelForm::Batch;
  }
  return to_kernel_graph(model.cycle_graph(), stimulus, target, form, log);
}

/// Drops what `shape` assumes of wide inputs that nothing then reads, so that more calls can use its kernel.
SegmentShape loosened(const Graph& graph, SegmentShape shape) {
  SegmentShape loose = shape;
  for (std::optional<Bits>& value : loose.held)
    if (value && value->width() > 1) value.reset();
  Graph special;
  on_large_stack([&] { special = specialise(graph, loose); });
  for (const Node& node : special.nodes)
    if (node.op == Op::Input) loose.held[node.param] = shape.held[node.param];
  return loose;
}

size_t assumption_count(const SegmentShape& shape) {
  return shape.held.size() - std::ranges::count(shape.held, std::optional<Bits>()) +
         (shape.first_output != 0 ? shape.held.size() + 1 : 0);
}

/// The general shape, then those of the longest segments, in order of what they assume.
std::vector<SegmentShape> emitted_shapes(const KernelGraph& kernels, const Stimulus& stimulus) {
  constexpr size_t kMostSegments = 6;  // Each costs a compile.
  const Graph& graph = kernels.graph;
  std::vector<Segment> segments = stimulus.segments;
  std::ranges::stable_sort(segments, std::greater{}, &Segment::cycles);
  segments.resize(std::min(segments.size(), kMostSegments));
  std::vector<SegmentShape> shapes = {{std::vector<std::optional<Bits>>(graph.inputs.size())}};
  for (const Segment& segment : segments) {
    SegmentShape shape{.first_output = segment.recorded ? 0 : graph.outputs.size()};
    for (const Drive& drive : segment.drives) {
      const auto* held = std::get_if<Held>(&drive);
      shape.held.push_back(held != nullptr ? std::optional(held->value) : std::nullopt);
    }
    // A batch kernel is a large file, and gains only what its constants save.
    const bool holds_any = shape.held != shapes[0].held;
    if (kernels.form == KernelForm::Batch && (!holds_any || segment.cycles < stimulus.cycles() / 8)) continue;
    if (kernels.form == KernelForm::Batch) {
      shape.first_output = 0;
    } else {
      shape = loosened(graph, std::move(shape));
    }
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(std::move(shape));
  }
  std::ranges::stable_sort(shapes, {}, assumption_count);
  return shapes;
}

embedded::ArrayKernels emitted_arrays(const embedded::Package& package, const Stimulus& stimulus) {
  const Graph& graph = package.graph;
  embedded::ArrayKernels arrays{.state = StateLayout(graph).image(graph, initial_state(graph, stimulus, 0))};
  for (const SegmentShape& shape : package.shapes) {
    PassLog log;
    arrays.kernels.push_back(compile_array_kernel(graph, shape, package.target, log));
  }
  return arrays;
}

embedded::BatchKernels emitted_batches(const embedded::Package& package, const Stimulus& stimulus) {
  using Kind = batch::InputShape::Kind;
  const Graph& graph = package.graph;
  batch::RunShape run{.starts_by_lane = std::vector<bool>(graph.memories.size())};
  for (const SegmentShape& shape : package.shapes) {
    batch::KernelShape& kernel = run.kernels.emplace_back();
    for (const std::optional<Bits>& held : shape.held)
      kernel.inputs.push_back({held ? Kind::Constant : Kind::PerLane, held.value_or(Bits())});
  }
  batch::Program program = batch::compile_program(graph, run, package.target, package.prefix);

  const batch::Frames frame = batch::Frames::of(stimulus, package.target.frame_lanes()).part(0);
  const batch::MemoryLayout memories(graph, run.starts_by_lane, frame.lanes_each);
  std::vector<uint32_t> state(size_t{program.state.count()} * frame.groups());
  batch::fill_start(graph, program.state, stimulus, frame, state.data());
  return {std::move(program.kernels), std::move(state),
          batch::MemoryStart(graph, memories, stimulus).images()};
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
  embedded::Package package{kernels.graph, model.clocking(), target, prefix,
                            emitted_shapes(kernels, stimulus)};
  if (kernels.form == KernelForm::Batch) {
    package.form = emitted_batches(package, stimulus);
  } else {
    package.form = emitted_arrays(package, stimulus);
  }
  return {prefix + ".h", embedded::header_text(package), prefix + (target.isa == Isa::Cuda ? ".cu" : ".cpp"),
          embedded::source_text(package)};
}

}  // namespace verilane
