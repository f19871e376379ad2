// The state of array kernels and of the interpreter: an image for each lane, as StateLayout describes.
#include <algorithm>
#include <cstring>

#include "engine/bank.h"
#include "engine/initial_state.h"

namespace verilane {
namespace {

struct ArrayStart {
  const Graph& graph;
  const Stimulus& stimulus;
  const StateLayout layout{graph};
  const bool lanes_differ =
      stimulus.init_seed || std::ranges::any_of(graph.memories, [&](const Memory& memory) {
        return starts_by_lane(memory, stimulus);
      });
  const std::vector<uint64_t> first_image = image_of(stimulus.first_lane);

  [[nodiscard]] std::vector<uint64_t> image_of(uint64_t lane) const {
    return layout.image(graph, initial_state(graph, stimulus, lane));
  }
};

class ArrayBank final : public Bank {
 public:
  ArrayBank(std::shared_ptr<const ArrayStart> start, std::unique_ptr<Machine> machine, uint64_t most_frames)
      : Bank(std::move(machine)), start_(std::move(start)) {
    launch_.state_pitch = 2 * layout_.words;
    launch_.state = machine_->reserve<uint32_t>(Buffer::State, most_frames * launch_.state_pitch);
  }

  void read(const RegisterPart& part, LaneRange lanes, LaneTarget target) override {
    Bits value(part.width);
    each_frame(lanes, [&](uint64_t frame, const Frames& lane) {
      const uint64_t* words = register_words(frame, part.reg).data();
      for (uint32_t i = 0; i < part.width; ++i) {
        const uint64_t bit = place_of(part, i);
        value.set_bit(i, (words[bit / 64] >> bit % 64 & 1) != 0);
      }
      store_element(target[lane.first_lane - lanes.first], value);
    });
  }

  void write(const RegisterPart& part, LaneSource source) override {
    for (uint64_t frame = 0; frame < frames_.count; ++frame) {
      const Bits value = element_value(source[frames_.first_lane + frame], 0, part.width);
      const std::span<const uint64_t> before = register_words(frame, part.reg);
      put(frame, layout_.registers[part.reg], before.size(), [&](uint64_t* words) {
        if (words != before.data()) std::ranges::copy(before, words);
        for (uint32_t i = 0; i < part.width; ++i) {
          const uint64_t bit = place_of(part, i);
          words[bit / 64] = (words[bit / 64] & ~(uint64_t{1} << bit % 64)) | uint64_t{value.bit(i)}
                                                                                 << bit % 64;
        }
      });
    }
  }

  void read(const MemoryPart& part, LaneRange lanes, LaneTarget target) override {
    const size_t size = element_bytes(graph_.memories[part.memory].width);
    const size_t pitch = words_for(graph_.memories[part.memory].width);
    each_frame(lanes, [&](uint64_t frame, const Frames& lane) {
      const uint64_t* words =
          get(frame, layout_.memories[part.memory] + part.first * pitch, part.words * pitch).data();
      for (size_t i = 0; i < part.words; ++i)
        std::memcpy(target[lane.first_lane - lanes.first] + i * size, words + i * pitch, size);
    });
  }

  void write(const MemoryPart& part, LaneSource source) override {
    const uint32_t width = graph_.memories[part.memory].width;
    const size_t pitch = words_for(width);
    for (uint64_t frame = 0; frame < frames_.count; ++frame)
      put(frame, layout_.memories[part.memory] + part.first * pitch, part.words * pitch,
          [&](uint64_t* words) {
            for (size_t i = 0; i < part.words; ++i)
              std::ranges::copy(element_value(source[frames_.first_lane + frame], i, width).words(),
                                words + i * pitch);
          });
  }

 private:
  void set_initial_state() override {
    for (uint64_t frame = 0, lane = frames_.first_lane; frame < frames_.count; ++frame, ++lane)
      put(frame, 0, layout_.words, [&](uint64_t* words) {
        start_->lanes_differ&& lane != start_->stimulus.first_lane
            ? void(std::ranges::copy(start_->image_of(lane), words))
            : void(std::ranges::copy(start_->first_image, words));
      });
  }

  std::span<const uint64_t> get(uint64_t frame, size_t first, size_t words) {
    return {machine_->read<uint64_t>(Buffer::State, frame * layout_.words + first, words), words};
  }

  void put(uint64_t frame, size_t first, size_t words, const std::function<void(uint64_t*)>& fill) {
    machine_->write(Buffer::State, 8 * (frame * layout_.words + first), 8 * words,
                    [&](std::byte* bytes) { fill(reinterpret_cast<uint64_t*>(bytes)); });
  }

  std::span<const uint64_t> register_words(uint64_t frame, uint32_t reg) {
    return get(frame, layout_.registers[reg],
               storage_words(graph_.registers[reg].width, graph_.registers[reg].copies));
  }

  /// Which bit of its register's words holds bit `i` of the part.
  [[nodiscard]] uint64_t place_of(const RegisterPart& part, uint32_t i) const {
    const Register& reg = graph_.registers[part.reg];
    const uint64_t bit = part.first + uint64_t{i} * part.step;
    return reg.copies == 1 ? bit : bit % reg.width * plane_pitch(reg.copies) * 64 + bit / reg.width;
  }

  std::shared_ptr<const ArrayStart> start_;
  const Graph& graph_ = start_->graph;
  const StateLayout& layout_ = start_->layout;
};

}  // namespace

void store_element(std::byte* element, const Bits& value) {
  std::memcpy(element, value.words().data(), element_bytes(value.width()));
}

void Bank::each_frame(LaneRange lanes, const std::function<void(uint64_t, const Frames&)>& visit) const {
  Frames wanted = frames_;
  wanted.lanes_begin = std::max(frames_.lanes_begin, lanes.first);
  wanted.lanes_end = std::min(frames_.lanes_end, lanes.first + lanes.count);
  if (wanted.lanes_begin >= wanted.lanes_end) return;
  for (uint64_t i = (wanted.lanes_begin - wanted.first_lane) / wanted.lanes_each;
       wanted.first_lane + i * wanted.lanes_each < wanted.lanes_end; ++i)
    visit(i, wanted.part(i));
}

BankMaker array_banks(const Graph& graph, const Stimulus& stimulus) {
  const auto start = std::make_shared<const ArrayStart>(ArrayStart{graph, stimulus});
  return {8 * start->layout.words, [start](std::unique_ptr<Machine> machine, uint64_t most_frames) {
            return std::make_unique<ArrayBank>(start, std::move(machine), most_frames);
          }};
}

}  // namespace verilane
