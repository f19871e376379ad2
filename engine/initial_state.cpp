#include "engine/initial_state.h"

#include <algorithm>

#include "sim/stimulus/random.h"

namespace verilane {

Bits initial_register(const Register& reg, const Stimulus& stimulus, uint64_t lane) {
  if (!stimulus.init_seed) return reg.initial;
  Bits noise(reg.initial.width());
  for (const Origin& origin : reg.all_origins()) {
    const Bits value = random_initial(*stimulus.init_seed, origin.name, lane, origin.word, origin.width);
    for (size_t i = 0; i < origin.width; ++i) noise.set_bit(origin.first + i * origin.step, value.bit(i));
  }
  return reg.initial | (noise & reg.undefined);
}

StateValues initial_state(const Graph& graph, const Stimulus& stimulus, uint64_t lane) {
  StateValues state;
  for (const Register& reg : graph.registers)
    state.registers.push_back(initial_register(reg, stimulus, lane));
  for (const Memory& memory : graph.memories)
    state.memories.push_back(initial_memory(memory, stimulus, lane));
  return state;
}

Bits initial_memory(const Memory& memory, const Stimulus& stimulus, uint64_t lane) {
  Bits contents = memory.initial;
  for (size_t word = 0; word < memory.depth && stimulus.init_seed; ++word)
    if (memory.undefined.bit(word))
      contents.insert(word * memory.width,
                      random_initial(*stimulus.init_seed, memory.name, lane, word, memory.width));
  for (const MemoryLoad& load : stimulus.loads) {
    if (load.memory != memory.name) continue;
    for (const ImagePiece& piece : load.images[load.images.size() == 1 ? 0 : lane])
      contents.insert(uint64_t{piece.first_word} * memory.width, piece.words);
  }
  return contents;
}

bool starts_by_lane(const Memory& memory, const Stimulus& stimulus) {
  return (stimulus.init_seed && !memory.undefined.is_zero()) ||
         std::ranges::any_of(stimulus.loads, [&](const MemoryLoad& load) {
           return load.memory == memory.name && load.images.size() > 1;
         });
}

}  // namespace verilane
