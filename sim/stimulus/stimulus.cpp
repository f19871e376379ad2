#include "sim/stimulus/stimulus.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/stimulus/random.h"

namespace verilane {

const std::byte* read_drive(const Segment& segment, size_t input, uint32_t width, uint64_t lane,
                            uint64_t offset, size_t count, ByteBuffer& buffer) {
  const Drive& drive = segment.drives[input];
  const auto* rows = std::get_if<Rows>(&drive);
  if (rows != nullptr && !rows->frozen)
    return rows->column->read(lane, rows->first_row + offset, count, buffer);

  Bits value;
  if (rows != nullptr) value = element_value(rows->column->read(lane, rows->first_row, 1, buffer), 0, width);
  if (const auto* held = std::get_if<Held>(&drive)) value = held->value;
  if (const auto* bits = std::get_if<LaneBits>(&drive))
    value = Bits(64, lane).extract(bits->first_bit, width);
  const auto* random = std::get_if<Random>(&drive);
  const bool is_uniform = random != nullptr && random->shape == RandomShape::uniform(width);
  const size_t size = element_bytes(width);
  buffer.resize(count * size);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t cycle = segment.first_cycle + offset + i;
    if (random != nullptr)
      value = is_uniform ? raw_random(random->key, lane, cycle, width) : random_value(*random, lane, cycle);
    std::memcpy(&buffer[i * size], value.words().data(), size);
  }
  return buffer.data();
}

Bits element_value(const std::byte* elements, size_t index, uint32_t width) {
  const size_t size = element_bytes(width);
  const std::byte* element = elements + index * size;
  if (size >= 8) return Bits::from_words(width, {reinterpret_cast<const uint64_t*>(element), size / 8});
  uint64_t word = 0;
  std::memcpy(&word, element, size);
  return Bits(width, word);
}

std::vector<std::string> loaded_memories(const Stimulus& stimulus) {
  std::vector<std::string> names;
  names.reserve(stimulus.loads.size());
  for (const MemoryLoad& load : stimulus.loads) names.push_back(load.memory);
  return names;
}

Stimulus restrict_stimulus(const Stimulus& stimulus, uint64_t first_lane, uint64_t lanes, uint64_t cycles) {
  Stimulus part = stimulus;
  part.first_lane = first_lane;
  part.lanes = lanes;
  std::erase_if(part.segments, [&](const Segment& segment) { return segment.first_cycle >= cycles; });
  if (part.cycles() > cycles) part.segments.back().cycles = cycles - part.segments.back().first_cycle;
  return part;
}

namespace {

/// Shortens a segment to its first `cycles`, and returns the rest.
Segment split_off(Segment& segment, uint64_t cycles) {
  Segment rest = segment;
  segment.cycles = cycles;
  rest.first_cycle += cycles;
  rest.cycles -= cycles;
  for (Drive& drive : rest.drives)
    if (auto* rows = std::get_if<Rows>(&drive); rows != nullptr && !rows->frozen) rows->first_row += cycles;
  return rest;
}

}  // namespace

uint64_t first_recorded_cycle(const Stimulus& stimulus) {
  const auto first = std::ranges::find(stimulus.segments, true, &Segment::recorded);
  return first == stimulus.segments.end() ? stimulus.cycles() : first->first_cycle;
}

void split_at(Stimulus& stimulus, uint64_t cycle) {
  for (Segment& segment : std::exchange(stimulus.segments, {})) {
    stimulus.segments.push_back(segment);
    if (segment.first_cycle < cycle && cycle < segment.first_cycle + segment.cycles)
      stimulus.segments.push_back(split_off(stimulus.segments.back(), cycle - segment.first_cycle));
  }
}

Stimulus recorded_from(Stimulus stimulus, uint64_t first) {
  split_at(stimulus, first);
  for (Segment& segment : stimulus.segments) segment.recorded = segment.first_cycle >= first;
  return stimulus;
}

}  // namespace verilane
