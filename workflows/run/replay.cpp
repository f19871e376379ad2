#include "workflows/run/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "codegen/ir/graph/builder.h"
#include "engine/initial_state.h"
#include "sim/results/result_writers.h"
#include "workflows/run/judge.h"

namespace verilane {
namespace {

constexpr uint64_t kMostShownWords = 1 << 17;

/// The depth up to which all memories together fit the limit.
uint64_t deepest_shown(const Graph& graph) {
  std::map<uint64_t, uint64_t> words_by_depth;
  for (const Memory& memory : graph.memories) words_by_depth[memory.depth] += memory.depth;
  uint64_t deepest = 0;
  for (uint64_t total = 0; const auto& [depth, words] : words_by_depth) {
    total += words;
    if (total <= kMostShownWords) deepest = depth;
  }
  return deepest;
}

/// Logs the write ports of the memories that are not too deep, and returns those memories.
std::vector<Memory> log_writes(Graph& graph, const Stimulus& lane, Monitor& monitor) {
  Builder builder(graph);
  std::vector<Memory> shown;
  std::vector<NodeId> masks = {builder.constant(1, 0)};
  std::vector<Signal> ports;
  const uint64_t deepest = deepest_shown(graph);
  const auto is_left_out = [&](const Memory& memory) { return memory.depth > deepest; };
  if (const auto first = std::ranges::find_if(graph.memories, is_left_out); first != graph.memories.end()) {
    const auto others = std::ranges::count_if(graph.memories, is_left_out) - 1;
    monitor.note(
        {Severity::Note, "memory-not-shown", graph.locations[first->location],
         fmt::format("the waveform leaves out '{}'{}, since it shows at most {} words of memory", first->name,
                     others == 0 ? "" : fmt::format(" and {} more", others), kMostShownWords),
         "", "--dump gives a memory's last contents"});
  }
  for (const Memory& memory : graph.memories) {
    if (is_left_out(memory)) continue;
    shown.emplace_back(memory).initial = initial_memory(memory, lane, lane.first_lane);
    for (const WritePort& port : memory.writes) {
      masks.push_back(port.mask);
      for (const NodeId part : {port.mask, port.address, port.data})
        ports.push_back({"$write", builder.width(part), false, part, Effect::Log});
    }
  }
  if (!ports.empty())
    graph.outputs.push_back(
        {"$writes", 1, false, builder.unary(Op::ReduceOr, builder.concat(masks)), Effect::Log});
  graph.outputs.insert(graph.outputs.end(), ports.begin(), ports.end());
  return shown;
}

/// Follows the memories by their logged writes, which costs nothing in proportion to their size.
class WaveSink final : public TraceSink {
 public:
  WaveSink(Judge& judge, WaveWriter& file, std::vector<Memory> memories, const Graph& graph)
      : judge_(judge),
        file_(file),
        memories_(std::move(memories)),
        logged_(graph.outputs_with(Effect::Log)) {}

  void write(const RowBlock& block) override { judge_.write(block); }

  void log(const RowBlock& row) override {
    std::span<const uint64_t> words = row.words.subspan(1);
    auto output = logged_.begin();
    const auto take = [&] {
      const uint32_t width = (++output)->width;
      return Bits::from_words(width, std::exchange(words, words.subspan(words_for(width))));
    };
    for (size_t i = 0; i < memories_.size(); ++i) {
      Memory& memory = memories_[i];
      for (size_t port = 0; port < memory.writes.size(); ++port) {
        const Bits mask = take();
        const uint64_t address = take().saturated();
        const Bits data = take();
        if (mask.is_zero() || address >= memory.depth) continue;
        const Bits word =
            (data & mask) | (memory.initial.extract(address * memory.width, memory.width) & ~mask);
        memory.initial.insert(address * memory.width, word);
        file_.store(row.first_cycle, i, address, word);
      }
    }
  }

 private:
  Judge& judge_;
  WaveWriter& file_;
  std::vector<Memory> memories_;  ///< Each `initial` holds the present contents.
  std::span<const Signal> logged_;
};

}  // namespace

void write_waveform(const Design& design, const Setup& setup, const Stimulus& lane, CycleRange window,
                    std::unique_ptr<WaveFile> waves, Monitor& monitor) {
  const Graph& netlist = design.netlist();
  ModelOptions options = setup.model;
  options.watches = {"*"};
  WaveLayout layout{.top = netlist.name, .first_cycle = window.first, .scopes = netlist.scopes};
  Alteration probe;
  if (!setup.backend || !is_reference(*setup.backend))
    probe = [&](Graph& graph) { layout.memories = log_writes(graph, lane, monitor); };
  const Model model(design, options, probe);
  layout.clocking = model.clocking();
  for (const Signal& signal : Judge::shown_signals(model))
    layout.signals.push_back({signal, std::ranges::count(netlist.inputs, signal.name, &Signal::name) != 0});

  const std::unique_ptr<WaveWriter> file = make_wave_writer(std::move(waves), layout);
  const uint64_t cycles = std::min(lane.cycles() - 1, window.last) + 1;
  const Stimulus stimulus = recorded_from(restrict_stimulus(lane, lane.first_lane, 1, cycles), window.first);
  Judge judge(model, stimulus, *file);
  WaveSink sink(judge, *file, std::move(layout.memories), model.cycle_graph());
  simulate(settle_backend(setup, model, stimulus, monitor), model, stimulus, setup.engine, sink, monitor);
  file->finish();
}

void save_stimulus(const Stimulus& lane, const std::vector<Signal>& inputs, const fs::path& path) {
  const std::unique_ptr<TraceSink> file = make_csv_writer(path, {inputs});
  std::vector<uint64_t> row;
  ByteBuffer buffer;
  for (const Segment& segment : lane.segments) {
    for (uint64_t offset = 0; offset < segment.cycles; ++offset) {
      row.clear();
      for (size_t i = 0; i < inputs.size(); ++i) {
        const uint32_t width = inputs[i].width;
        const Bits value =
            element_value(read_drive(segment, i, width, lane.first_lane, offset, 1, buffer), 0, width);
        row.insert(row.end(), value.words().begin(), value.words().end());
      }
      file->write({0, segment.first_cycle + offset, 1, row});
    }
  }
  file->finish();
}

}  // namespace verilane
