#include "engine/initial_state.h"

#include <algorithm>

#include "sim/random.h"

namespace verilane {

StateValues initial_state(const Graph& graph, const Stimulus& stimulus, uint64_t lane) {
  StateValues state;
  for (const Register& reg : graph.registers) {
    Bits noise(reg.initial.width());
    for (size_t k = 0; k < reg.copies && stimulus.init_seed; ++k)
      noise.insert(k * reg.width,
                   random_initial(*stimulus.init_seed, reg.copy_names.empty() ? reg.name : reg.copy_names[k],
                                  lane, 0, reg.width));
    state.registers.push_back(reg.initial | (noise & reg.undefined));
  }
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
