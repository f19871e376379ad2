#include "engine/interpret.h"

#include "engine/initial_state.h"
#include "engine/lane_writer.h"
#include "support/stopwatch.h"

namespace verilane {
namespace {

void interpret_lane(const Job& job, uint64_t lane, RunStats& stats) {
  const Graph& graph = job.graph;
  Interpreter interpreter(graph, initial_state(graph, job.stimulus, lane));
  LaneWriter writer(job, lane, stats);
  std::vector<Bits> inputs(graph.inputs.size());
  std::vector<uint64_t> row;
  ByteBuffer buffer;
  for (const Segment& segment : job.stimulus.segments) {
    for (uint64_t offset = 0; offset < segment.cycles && !writer.stopped(); ++offset) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        const uint32_t width = graph.inputs[i].width;
        inputs[i] = element_value(read_drive(segment, i, width, lane, offset, 1, buffer), 0, width);
      }
      row.clear();
      for (const Bits& output : interpreter.step(inputs))
        row.insert(row.end(), output.words().begin(), output.words().end());
      writer.add(segment, 1, row);
    }
  }
}

}  // namespace

RunStats interpret(const Job& job) {
  const Stopwatch watch;
  RunStats stats;
  for (uint64_t i = 0; i < job.stimulus.lanes; ++i) interpret_lane(job, job.stimulus.first_lane + i, stats);
  stats.compute_seconds = stats.pipeline_seconds = watch.seconds();
  return stats;
}

}  // namespace verilane
