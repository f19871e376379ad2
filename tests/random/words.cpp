#include "tests/random/part.h"

namespace verilane::testing {
namespace {

NodeId input_bit(Part& part) { return part.builder.extract(part.data.back(), part.dice.below(64), 1); }

NodeId odd_clock(Part& part) {
  Builder& builder = part.builder;
  const std::string name = "clocking" + std::to_string(part.graph.registers.size());
  switch (part.dice.below(6)) {
    case 0: return builder.invert(part.clock);
    case 1: return builder.binary(Op::And, part.clock, input_bit(part));
    case 2: {
      const NodeId half = part.add_register(name, 1);
      part.register_of(half).next = builder.invert(half);
      return half;
    }
    case 3: {
      const NodeId enable = part.add_register(name, 1);
      Register& latch = part.register_of(enable);
      latch.clock = NodeId::None;
      latch.load = builder.invert(part.clock);
      latch.load_value = input_bit(part);
      return builder.binary(Op::And, part.clock, enable);
    }
    default: return part.clock;
  }
}

/// Moves a register to another clock, gives it an asynchronous reset, or makes it a latch.
void reclock(Part& part, NodeId state) {
  const NodeId clock = odd_clock(part);
  Register& reg = part.register_of(state);
  reg.clock = clock;
  if (part.dice.one_in(4)) {
    reg.load = part.builder.binary(Op::And, input_bit(part), input_bit(part));
    reg.load_value = part.builder.constant(part.dice.bits(reg.width));
  } else if (part.dice.one_in(6)) {
    reg.clock = reg.next = NodeId::None;
    reg.load = clock;
    reg.load_value = part.logic(1).value(reg.width);
  }
}

}  // namespace

void add_words(Part& part, bool odd_clocks) {
  Builder& builder = part.builder;
  Dice& dice = part.dice;
  RandomLogic logic = part.logic(dice.among({9, 33, 129}));
  std::vector<NodeId> states(dice.between(1, 4));
  for (size_t i = 0; i < states.size(); ++i)
    states[i] = logic.add(part.add_register("r" + std::to_string(i), logic.awkward_width()));
  const size_t memory = part.add_memory("m", logic.awkward_width(), dice.among({1, 3, 8, 20, 300}));

  for (uint32_t count = dice.between(8, 20); count > 0; --count) {
    const NodeId value =
        dice.one_in(8) ? logic.add(builder.mem_read(memory, logic.index(part.graph.memories[memory].depth)))
                       : logic.grow();
    if (count == 1 || dice.one_in(3)) part.add_output(value);
  }
  for (uint32_t ports = dice.below(4); ports > 0; --ports)
    part.add_write_port(memory, logic, odd_clocks ? odd_clock(part) : part.clock);
  for (const NodeId state : states) {
    const NodeId next = logic.value(builder.width(state));
    part.register_of(state).next = dice.one_in(3) ? builder.mux(logic.value(1), next, state) : next;
    if (odd_clocks) reclock(part, state);
    if (dice.one_in(2)) part.add_output(state);
  }
}

}  // namespace verilane::testing
