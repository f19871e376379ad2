#include <algorithm>

#include "engine/initial_state.h"
#include "engine/stepping/stepper.h"

namespace verilane {
namespace {

class InterpretingStepper final : public Stepper {
 public:
  InterpretingStepper(const Graph& graph, const Stimulus& start) : graph_(graph) {
    for (uint64_t lane = 0; lane < start.lanes; ++lane) states_.push_back(initial_state(graph, start, lane));
  }

  // The graph is not folded, so a part's bits are consecutive.
  void read(const RegisterPart& part, LaneRange lanes, LaneTarget target) override {
    for (uint64_t i = 0; i < lanes.count; ++i)
      store_element(target[i], states_[lanes.first + i].registers[part.reg].extract(part.first, part.width));
  }

  void write(const RegisterPart& part, LaneSource source) override {
    for (size_t lane = 0; lane < states_.size(); ++lane)
      states_[lane].registers[part.reg].insert(part.first, element_value(source[lane], 0, part.width));
  }

  void read(const MemoryPart& part, LaneRange lanes, LaneTarget target) override {
    const uint32_t width = graph_.memories[part.memory].width;
    for (uint64_t i = 0; i < lanes.count; ++i)
      for (uint64_t word = 0; word < part.words; ++word)
        store_element(
            target[i] + word * element_bytes(width),
            states_[lanes.first + i].memories[part.memory].extract((part.first + word) * width, width));
  }

  void write(const MemoryPart& part, LaneSource source) override {
    const uint32_t width = graph_.memories[part.memory].width;
    for (size_t lane = 0; lane < states_.size(); ++lane)
      for (uint64_t word = 0; word < part.words; ++word)
        states_[lane].memories[part.memory].insert((part.first + word) * width,
                                                   element_value(source[lane], word, width));
  }

  void run(const StepCall& call) override {
    if (routine_ != call.routine) cut_ = cut_routine(graph_, call.routine);
    routine_ = call.routine;
    run_in_slices(call, 1, UINT64_MAX, [&](uint64_t offset, uint64_t cycles) {
      for (size_t lane = 0; lane < states_.size(); ++lane) run_lane(call, lane, offset, offset + cycles);
      return !call.routine.stop || std::ranges::count(call.stopped_after, 0) != 0;
    });
  }

 private:
  void run_lane(const StepCall& call, uint64_t lane, uint64_t first, uint64_t end) {
    Interpreter interpreter(cut_, std::move(states_[lane]));
    std::vector<Bits> inputs(cut_.inputs.size());
    ByteBuffer buffer;
    for (uint64_t cycle = first; cycle < end && !(call.routine.stop && call.stopped_after[lane] != 0);
         ++cycle) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        const uint32_t width = cut_.inputs[i].width;
        if (call.routine.feeds[i].is_driven())
          inputs[i] = element_value(read_drive(call.segment, i, width, lane, cycle, 1, buffer), 0, width);
      }
      const std::vector<Bits> outputs = interpreter.step(inputs);
      for (size_t i = 0; i < call.rows.size(); ++i)
        store_element(call.rows[i][lane] + cycle * element_bytes(outputs[i].width()), outputs[i]);
      if (call.routine.stop && !outputs.back().is_zero()) call.stopped_after[lane] = cycle + 1;
    }
    states_[lane] = std::move(interpreter.state());
  }

  const Graph& graph_;
  std::vector<StateValues> states_;
  std::optional<Routine> routine_;  ///< The last one run, and its graph.
  Graph cut_;
};

}  // namespace

std::unique_ptr<Stepper> make_interpreting_stepper(const Graph& graph, const Stimulus& start) {
  return std::make_unique<InterpretingStepper>(graph, start);
}

}  // namespace verilane
