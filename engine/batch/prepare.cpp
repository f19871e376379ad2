#include "engine/batch/prepare.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "codegen/ir/compiler_version.h"
#include "codegen/ir/graph/text.h"
#include "engine/initial_state.h"
#include "support/digest.h"

namespace verilane::batch {
namespace {

using Kind = InputShape::Kind;

InputShape shape_of(const Drive& drive, bool may_be_constant) {
  if (const auto* held = std::get_if<Held>(&drive); held != nullptr && may_be_constant)
    return {Kind::Constant, held->value};
  if (const auto* random = std::get_if<Random>(&drive))
    return {.kind = Kind::Random, .random = random->shape};
  if (const auto* bits = std::get_if<LaneBits>(&drive))
    return {.kind = Kind::LaneBits, .first_bit = bits->first_bit};
  const auto* rows = std::get_if<Rows>(&drive);
  return {rows != nullptr && rows->column->per_lane() ? Kind::PerLane : Kind::Shared};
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

void choose_shapes(PreparedRun& run, const Graph& graph, const Stimulus& stimulus,
                   const EngineOptions& options) {
  const std::vector<bool> held = held_throughout(stimulus, graph.inputs.size());
  // A run that records nothing still computes its results, so that its time is that of the whole design.
  const bool always_results =
      run.shape.keeps_last_rows || std::ranges::none_of(stimulus.segments, &Segment::recorded);
  std::vector<std::string> known;
  for (const Segment& segment : stimulus.segments) {
    const double vector_cycles =
        static_cast<double>(segment.cycles) * static_cast<double>(ceil_div(stimulus.lanes, 512));
    const bool is_long = segment.cycles >= stimulus.cycles() / 8 &&
                         vector_cycles >= 16.0 * static_cast<double>(options.specialise_from);
    KernelShape shape{.has_results = segment.recorded || always_results || !is_long};
    for (size_t i = 0; i < graph.inputs.size(); ++i)
      shape.inputs.push_back(shape_of(segment.drives[i], is_long || held[i]));
    const std::string text = to_text(shape);
    run.of_segment.push_back(std::ranges::find(known, text) - known.begin());
    if (run.of_segment.back() < known.size()) continue;
    known.push_back(text);
    run.shape.kernels.push_back(std::move(shape));
  }
}

void store(const Program& program, const fs::path& folder) {
  std::string state;
  for (const auto& [reg, bit] : program.state.bits) state += fmt::format("{} {}\n", reg, bit);
  write_file(folder / "state", state);
  for (size_t i = 0; i < program.kernels.size(); ++i) {
    const Kernel& kernel = program.kernels[i];
    std::string facts = fmt::format("{} {} {} {}\n", kernel.instructions, kernel.warps, kernel.shared_slots,
                                    kernel.other_slots);
    for (const Remark& remark : program.remarks[i]) facts += fmt::format("{} {}\n", remark.pass, remark.text);
    write_file(folder / fmt::format("facts{}", i), facts);
    write_file(folder / fmt::format("source{}", i), kernel.source);
  }
}

Program load(const fs::path& folder, size_t kernels) {
  Program program;
  std::istringstream state(read_file(folder / "state"));
  for (RegisterBit plane; state >> plane.reg >> plane.bit;) program.state.bits.push_back(plane);
  for (size_t i = 0; i < kernels; ++i) {
    Kernel& kernel = program.kernels.emplace_back(Kernel{read_file(folder / fmt::format("source{}", i))});
    std::istringstream facts(read_file(folder / fmt::format("facts{}", i)));
    facts >> kernel.instructions >> kernel.warps >> kernel.shared_slots >> kernel.other_slots;
    Remarks& remarks = program.remarks.emplace_back();
    for (Remark remark; std::getline(facts >> remark.pass >> std::ws, remark.text);)
      remarks.push_back(remark);
  }
  return program;
}

}  // namespace

Program obtain_program(const Graph& graph, const RunShape& shape, const Target& target, const Cache& cache) {
  Digest key;
  key.add(compiler_version()).add(verilane::to_text(graph)).add(to_text(shape));
  key.add(isa_name(target.isa)).add(fmt::format("{} {}", target.shared_bytes, target.warps));
  Program program;
  const fs::path folder = cache.obtain("programs", key.hex(), [&](const fs::path& empty) {
    program = compile_program(graph, shape, target);
    store(program, empty);
  });
  return program.kernels.empty() ? load(folder, shape.kernels.size()) : std::move(program);
}

PreparedRun prepare_run(const Graph& graph, bool has_stop, const Stimulus& stimulus, const Target& target,
                        const EngineOptions& options, bool only_toggles) {
  // 32 lanes share a 32-bit count, and each rises in at most every other cycle.
  constexpr uint64_t kMostCountedCycles = 1 << 27;
  PreparedRun run{{.has_stop = has_stop,
                   .keeps_last_rows = stimulus.last_rows != LastRows::None,
                   .counts_toggles = only_toggles && stimulus.cycles() <= kMostCountedCycles,
                   .random_start = stimulus.init_seed.has_value()}};
  for (const Memory& memory : graph.memories)
    run.shape.starts_by_lane.push_back(starts_by_lane(memory, stimulus));
  choose_shapes(run, graph, stimulus, options);
  run.program = obtain_program(graph, run.shape, target, options.cache);
  return run;
}

}  // namespace verilane::batch
