#include "engine/batch/inputs.h"

namespace verilane::batch {
namespace {

using Kind = InputShape::Kind;

/// Calls `use` with a value of the type in which elements of that width are read, 32 bits at most at a time.
template <class Use>
void with_element_type(uint32_t width, Use use) {
  width <= 8 ? use(uint8_t{}) : width <= 16 ? use(uint16_t{}) : use(uint32_t{});
}

}  // namespace

InputPacker::InputPacker(const Graph& graph, const KernelShape& shape, const Segment& segment)
    : graph_(graph),
      shape_(shape),
      segment_(segment),
      shared_offsets_(input_offsets(graph, shape, Kind::Shared)),
      lane_offsets_(input_offsets(graph, shape, Kind::PerLane)) {}

bool InputPacker::shared_inputs_change() const {
  for (size_t i = 0; i < shape_.inputs.size(); ++i) {
    const auto* rows = std::get_if<Rows>(&segment_.drives[i]);
    if (shape_.inputs[i].kind == Kind::Shared && rows != nullptr && !rows->frozen) return true;
  }
  return false;
}

void InputPacker::pack_keys(unsigned long long* keys) const {
  for (const Drive& drive : segment_.drives)
    *keys++ = std::holds_alternative<Random>(drive) ? std::get<Random>(drive).key : 0;
}

void InputPacker::pack_shared(uint64_t offset, size_t cycles, uint32_t* words) const {
  ByteBuffer buffer;
  for (size_t i = 0; i < shape_.inputs.size(); ++i) {
    if (shape_.inputs[i].kind != Kind::Shared) continue;
    const uint32_t width = graph_.inputs[i].width;
    const std::byte* column = read_drive(segment_, i, width, 0, offset, cycles, buffer);
    with_element_type(width, [&]<class Element>(Element) {
      for (size_t cycle = 0; cycle < cycles; ++cycle)
        std::copy_n(reinterpret_cast<const Element*>(column + cycle * element_bytes(width)), words32(width),
                    words + cycle * shared_words() + shared_offsets_[i]);
    });
  }
}

void InputPacker::pack_lanes(const Frames& frame, uint64_t offset, size_t cycles, uint32_t* rows) const {
  std::vector<ByteBuffer> buffers(frame.groups());
  std::vector<const std::byte*> columns(frame.groups());
  for (size_t i = 0; i < shape_.inputs.size(); ++i) {
    if (shape_.inputs[i].kind != Kind::PerLane) continue;
    const uint32_t width = graph_.inputs[i].width;
    const ByteBuffer padding(cycles * element_bytes(width));
    // One lane of each group at a time: those are neighbours in a row.
    for (uint32_t bit = 0; bit < 32; ++bit) {
      for (uint32_t group = 0; group < frame.groups(); ++group) {
        const uint64_t lane = frame.first_lane + 32 * group + bit;
        columns[group] = frame.runs(lane)
                             ? read_drive(segment_, i, width, lane, offset, cycles, buffers[group])
                             : padding.data();
      }
      with_element_type(width, [&]<class Element>(Element) {
        for (size_t cycle = 0; cycle < cycles; ++cycle) {
          for (uint32_t word = 0; word < words32(width); ++word) {
            uint32_t* row = rows + (cycle * lane_words() + lane_offsets_[i] + word) * frame.lanes_each +
                            bit * frame.groups();
            const size_t at = cycle * element_bytes(width) + 4 * size_t{word};
            for (const std::byte* column : columns) *row++ = *reinterpret_cast<const Element*>(column + at);
          }
        }
      });
    }
  }
}

}  // namespace verilane::batch
