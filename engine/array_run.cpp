#include "engine/array_run.h"

#include <algorithm>
#include <numeric>

#include "codegen/ir/graph/state_layout.h"
#include "engine/initial_state.h"
#include "engine/lane_writer.h"
#include "support/stopwatch.h"

namespace verilane {
namespace {

SegmentShape shape_of(const Segment& segment, size_t results, LastRows last_rows) {
  SegmentShape shape{.first_output = segment.recorded || last_rows != LastRows::None ? 0 : results};
  for (const Drive& drive : segment.drives) {
    const auto* held = std::get_if<Held>(&drive);
    shape.held.push_back(held != nullptr ? std::optional(held->value) : std::nullopt);
  }
  return shape;
}

/// Short enough to bound the rows in memory and to show progress, long enough to keep all threads busy.
uint64_t stretch_cycles(const ArrayKernel& kernel) {
  constexpr uint64_t kRowWords = 1 << 19;
  if (kernel.stream) return uint64_t{1} << 28;
  return std::max<uint64_t>(kRowWords / std::max<size_t>(kernel.row_words, 1), 1);
}

}  // namespace

SegmentKernels generate_kernels(const Graph& graph, bool has_stop, const Stimulus& stimulus,
                                const Target& target, const EngineOptions& options) {
  constexpr size_t kMostSpecialised = 6;  // Each costs a compile.
  const std::vector<Segment>& segments = stimulus.segments;
  std::vector<size_t> longest_first(segments.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  std::ranges::stable_sort(longest_first, std::greater{}, [&](size_t i) { return segments[i].cycles; });

  SegmentKernels result{.of_segment = std::vector<size_t>(segments.size())};
  std::vector<std::pair<SegmentShape, size_t>> known;
  for (const size_t i : longest_first) {
    SegmentShape shape = shape_of(segments[i], graph.outputs.size() - (has_stop ? 1 : 0), stimulus.last_rows);
    const auto find = [&] {
      return std::ranges::find_if(known, [&](const auto& entry) { return entry.first == shape; });
    };
    if (find() == known.end() &&
        (segments[i].cycles < options.specialise_from || result.kernels.size() >= kMostSpecialised))
      shape = {std::vector<std::optional<Bits>>(graph.inputs.size())};
    if (find() == known.end()) {
      PassLog log;
      ArrayKernel kernel = compile_array_kernel(graph, shape, target, log);
      // Held values that nothing reads make different shapes with one source.
      const auto twin = std::ranges::find(result.kernels, kernel.source, &ArrayKernel::source);
      const bool is_new = twin == result.kernels.end() || twin->columns != kernel.columns;
      known.emplace_back(shape, is_new ? result.kernels.size() : twin - result.kernels.begin());
      if (is_new) {
        result.kernels.push_back(std::move(kernel));
        result.remarks.push_back(std::move(log.remarks));
        result.profiles.push_back(std::move(log.profile));
      }
    }
    result.of_segment[i] = find()->second;
  }
  return result;
}

RunStats run_on(ArrayMachine& machine, const SegmentKernels& kernels, const Job& job) {
  const Stimulus& stimulus = job.stimulus;
  const StateLayout layout(job.graph);
  RunStats stats;
  std::vector<uint64_t> rows;
  for (uint64_t lane = stimulus.first_lane; lane < stimulus.first_lane + stimulus.lanes; ++lane) {
    const std::vector<uint64_t> image = layout.image(job.graph, initial_state(job.graph, stimulus, lane));
    machine.set_state(image);
    LaneWriter writer(job, lane, stats);
    for (size_t i = 0; i < stimulus.segments.size() && !writer.stopped(); ++i) {
      const Segment& segment = stimulus.segments[i];
      const ArrayKernel& kernel = kernels.kernels[kernels.of_segment[i]];
      for (uint64_t offset = 0, cycles = 0; offset < segment.cycles && !writer.stopped(); offset += cycles) {
        // A lane that may stop starts with short stretches, so that little is run past its end.
        cycles = std::min(
            {segment.cycles - offset, stretch_cycles(kernel), job.has_stop ? offset + 1024 : UINT64_MAX});
        rows.resize(cycles * kernel.row_words);
        const Stopwatch watch;
        if (offset == 0) machine.begin_segment(kernels.of_segment[i]);
        machine.run({segment, lane, offset, cycles}, rows);
        stats.pipeline_seconds += watch.seconds();
        writer.add(segment, cycles, rows);
      }
    }
  }
  const Stopwatch watch;
  stats.compute_seconds = machine.compute_seconds();
  stats.pipeline_seconds += watch.seconds();
  stats.busy_seconds = {stats.pipeline_seconds};
  return stats;
}

}  // namespace verilane
