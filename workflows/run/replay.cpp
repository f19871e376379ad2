#include "workflows/run/replay.h"

#include <algorithm>

#include "sim/results/result_writers.h"
#include "sim/stimulus/stimulus.h"
#include "workflows/run/display_format.h"
#include "workflows/run/judge.h"

namespace verilane {

void write_waveform(const Rerun& lane, CycleRange window, const fs::path& path) {
  ModelOptions options = lane.setup.model;
  options.watches = {"*"};
  const Model model(lane.design, options);
  const Graph& netlist = lane.design.netlist();
  std::vector<WaveSignal> signals;
  for (const Signal& signal : Judge::shown_signals(model))
    signals.push_back({signal, std::ranges::count(netlist.inputs, signal.name, &Signal::name) != 0});
  const std::unique_ptr<TraceSink> file = make_vcd_writer(path, netlist.name, signals, model.clocking());

  const uint64_t cycles = std::min(lane.stimulus.cycles() - 1, window.last) + 1;
  const Stimulus stimulus =
      recorded_from(restrict_stimulus(lane.stimulus, lane.stimulus.first_lane, 1, cycles), window.first);
  Judge judge(model, stimulus, *file);
  simulate(settle_backend(lane.setup, model, stimulus, lane.monitor), model, stimulus, lane.setup.engine,
           judge, lane.monitor);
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

void print_messages(Rerun lane) {
  std::vector<MessageFormat> formats;
  const auto probe = [&](Graph& graph) {
    std::vector<Statement> prints;
    std::ranges::copy_if(graph.statements, std::back_inserter(prints), has_message);
    std::stable_partition(prints.begin(), prints.end(), [](const Statement& print) { return print.once; });
    graph.outputs.clear();
    for (const Statement& print : prints) {
      formats.emplace_back(print, graph.locations[print.location]);
      const NodeId arguments = print.arguments != NodeId::None ? print.arguments : print.fires;
      graph.outputs.push_back({"$prints", 1, false, print.fires});
      graph.outputs.push_back({"$arguments", graph[arguments].width, false, arguments});
    }
  };
  lane.stimulus = recorded_from(lane.stimulus, 0);
  lane.visit(probe, [&](const Row& row) {
    for (size_t i = 0; i < formats.size(); ++i)
      if (row.word(2 * i) != 0) lane.monitor.display(formats[i].text(row.value(2 * i + 1), row.cycle));
  });
}

}  // namespace verilane
