#include "codegen/ir/graph/state_layout.h"

#include <algorithm>

namespace verilane {

std::vector<uint64_t> to_storage(const Bits& value, uint32_t copies) {
  if (copies == 1) return {value.words().begin(), value.words().end()};
  const size_t width = value.width() / copies;
  std::vector<uint64_t> planes(width * plane_pitch(copies));
  for (size_t k = 0; k < copies; ++k)
    for (size_t bit = 0; bit < width; ++bit)
      if (value.bit(k * width + bit)) planes[bit * plane_pitch(copies) + k / 64] |= uint64_t{1} << k % 64;
  return planes;
}

Bits from_storage(const uint64_t* words, uint32_t width, uint32_t copies) {
  if (copies == 1) return Bits::from_words(width, {words, words_for(width)});
  Bits value(size_t{width} * copies);
  for (size_t k = 0; k < copies; ++k)
    for (size_t bit = 0; bit < width; ++bit)
      value.set_bit(k * width + bit, (words[bit * plane_pitch(copies) + k / 64] >> k % 64 & 1) != 0);
  return value;
}

StateValues StateValues::initial(const Graph& graph) {
  StateValues state;
  for (const Register& reg : graph.registers) state.registers.push_back(reg.initial);
  for (const Memory& memory : graph.memories) state.memories.push_back(memory.initial);
  return state;
}

size_t Arena::allocate(size_t words) {
  const size_t offset = words >= 8 ? round_up(used_, 8) : used_;
  used_ = offset + words;
  return offset;
}

StateLayout::StateLayout(const Graph& graph) {
  const bool has_arrays =
      std::ranges::any_of(graph.registers, [](const Register& reg) { return reg.copies > 1; });
  Arena arena(has_arrays ? kGuardWords : 0);
  for (const Register& reg : graph.registers)
    registers.push_back(arena.allocate(storage_words(reg.width, reg.copies)));
  for (const Memory& memory : graph.memories)
    memories.push_back(arena.allocate(words_for(memory.width) * memory.depth));
  words = arena.words();
}

std::vector<uint64_t> StateLayout::image(const Graph& graph, const StateValues& values) const {
  std::vector<uint64_t> state(words);
  for (size_t i = 0; i < registers.size(); ++i)
    std::ranges::copy(to_storage(values.registers[i], graph.registers[i].copies), &state[registers[i]]);
  for (size_t i = 0; i < memories.size(); ++i) {
    const Memory& memory = graph.memories[i];
    for (size_t word = 0; word < memory.depth; ++word) {
      const Bits value = values.memories[i].extract(word * memory.width, memory.width);
      std::ranges::copy(value.words(), &state[memories[i] + word * words_for(memory.width)]);
    }
  }
  return state;
}

}  // namespace verilane
