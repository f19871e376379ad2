#include "engine/stepping/array_stepper.h"

#include <cstring>
#include <list>
#include <utility>

#include "codegen/ir/graph/state_layout.h"
#include "engine/initial_state.h"

namespace verilane {
namespace {

struct LoadedRoutine {
  Routine routine;
  Graph graph;
  std::vector<ArrayKernel> kernels;  ///< Just one.
  std::vector<std::unique_ptr<ArrayMachine>> machines;
};

class ArrayStepper final : public Stepper {
 public:
  ArrayStepper(const Graph& graph, const Stimulus& start, ArrayProcessor processor)
      : graph_(graph), layout_(graph), processor_(std::move(processor)) {
    for (uint64_t lane = 0; lane < start.lanes; ++lane)
      images_.push_back(lane > 0 && !start.init_seed
                            ? images_[0]
                            : layout_.image(graph, initial_state(graph, start, lane)));
  }

  void read(const RegisterPart& part, LaneRange lanes, LaneTarget target) override {
    Bits value(part.width);
    for (uint64_t lane = 0; lane < lanes.count; ++lane) {
      for (uint32_t i = 0; i < part.width; ++i) {
        const uint64_t bit = place_of(part, i);
        value.set_bit(i, (images_[lanes.first + lane][bit / 64] >> bit % 64 & 1) != 0);
      }
      store_element(target[lane], value);
    }
  }

  void write(const RegisterPart& part, LaneSource source) override {
    for (size_t lane = 0; lane < images_.size(); ++lane) {
      const Bits value = element_value(source[lane], 0, part.width);
      for (uint32_t i = 0; i < part.width; ++i) {
        const uint64_t bit = place_of(part, i);
        uint64_t& word = images_[lane][bit / 64];
        word = (word & ~(uint64_t{1} << bit % 64)) | uint64_t{value.bit(i)} << bit % 64;
      }
    }
  }

  void read(const MemoryPart& part, LaneRange lanes, LaneTarget target) override {
    const size_t size = element_bytes(graph_.memories[part.memory].width);
    for (uint64_t lane = 0; lane < lanes.count; ++lane)
      for (uint32_t i = 0; i < part.words; ++i)
        std::memcpy(target[lane] + i * size, word_of(part, lanes.first + lane, i), size);
  }

  void write(const MemoryPart& part, LaneSource source) override {
    const uint32_t width = graph_.memories[part.memory].width;
    for (size_t lane = 0; lane < images_.size(); ++lane) {
      for (uint32_t i = 0; i < part.words; ++i) {
        const Bits value = element_value(source[lane], i, width);
        std::ranges::copy(value.words(), word_of(part, lane, i));
      }
    }
  }

  void run(const StepCall& call) override {
    constexpr uint64_t kMostRowWords = 1 << 19;
    LoadedRoutine& loaded = load(call.routine);
    const size_t row_words = loaded.kernels[0].row_words;
    const size_t machines = loaded.machines.size();
    const uint64_t longest = row_words == 0 ? uint64_t{1} << 28 : ceil_div(kMostRowWords, row_words);
    run_in_slices(call, 256, longest, [&](uint64_t offset, uint64_t cycles) {
      parallel_for(machines, machines, [&](size_t machine) {
        std::vector<uint64_t> rows(cycles * row_words);
        for (size_t lane = machine; lane < images_.size(); lane += machines)
          if (!call.routine.stop || call.stopped_after[lane] == 0)
            run_lane(call, *loaded.machines[machine], {call.segment, lane, offset, cycles}, rows);
      });
      return !call.routine.stop || std::ranges::count(call.stopped_after, 0) != 0;
    });
  }

 private:
  /// Which bit of an image holds bit `i` of the part.
  [[nodiscard]] uint64_t place_of(const RegisterPart& part, uint32_t i) const {
    const Register& reg = graph_.registers[part.reg];
    const uint64_t bit = part.first + uint64_t{i} * part.step;
    const uint64_t within =
        reg.copies == 1 ? bit : bit % reg.width * plane_pitch(reg.copies) * 64 + bit / reg.width;
    return layout_.registers[part.reg] * 64 + within;
  }

  uint64_t* word_of(const MemoryPart& part, uint64_t lane, uint32_t i) {
    const size_t size = words_for(graph_.memories[part.memory].width);
    return &images_[lane][layout_.memories[part.memory] + (size_t{part.first} + i) * size];
  }

  LoadedRoutine& load(const Routine& routine) {
    const auto known = std::ranges::find(loaded_, routine, &LoadedRoutine::routine);
    if (known != loaded_.end()) return *known;
    std::list<LoadedRoutine> fresh(1);  // Its machines point into it, and a failure must leave no trace.
    LoadedRoutine& loaded = fresh.front() = {routine, cut_routine(graph_, routine)};
    PassLog log;
    const SegmentShape any{std::vector<std::optional<Bits>>(graph_.inputs.size())};
    loaded.kernels.push_back(compile_array_kernel(loaded.graph, any, processor_.target, log));
    loaded.machines = processor_.load(loaded.graph, loaded.kernels, images_.size());
    loaded_.splice(loaded_.end(), fresh);
    return loaded;
  }

  void run_lane(const StepCall& call, ArrayMachine& machine, Stretch stretch, std::span<uint64_t> rows) {
    const size_t row_words = rows.size() / stretch.cycles;
    const auto run_from_image = [&] {
      machine.set_state(images_[stretch.lane]);
      machine.begin_segment(0);
      machine.run(stretch, rows.first(stretch.cycles * row_words));
    };
    run_from_image();
    for (uint64_t cycles = 1; call.routine.stop && cycles <= stretch.cycles; ++cycles) {
      if (rows[cycles * row_words - 1] == 0) continue;
      call.stopped_after[stretch.lane] = stretch.offset + cycles;
      // The kernel has run past the stop.
      if (std::exchange(stretch.cycles, cycles) > cycles) run_from_image();
    }
    if (call.routine.advances) machine.get_state(images_[stretch.lane]);

    const uint64_t* column = rows.data();
    for (size_t i = 0; i < call.rows.size(); ++i) {
      const uint32_t width = graph_.outputs[call.routine.results[i]].width;
      const size_t size = element_bytes(width);
      for (uint64_t cycle = 0; cycle < stretch.cycles; ++cycle)
        std::memcpy(call.rows[i][stretch.lane] + (stretch.offset + cycle) * size, column + cycle * row_words,
                    size);
      column += words_for(width);
    }
  }

  const Graph& graph_;
  StateLayout layout_;
  ArrayProcessor processor_;
  std::vector<std::vector<uint64_t>> images_;  ///< Each lane's state.
  std::list<LoadedRoutine> loaded_;
};

}  // namespace

std::unique_ptr<Stepper> make_array_stepper(const Graph& graph, const Stimulus& start,
                                            ArrayProcessor processor) {
  return std::make_unique<ArrayStepper>(graph, start, std::move(processor));
}

}  // namespace verilane
