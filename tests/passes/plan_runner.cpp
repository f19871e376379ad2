#include "tests/passes/plan_runner.h"

#include "codegen/ir/graph/interpreter.h"
#include "tests/testing.h"

namespace verilane::testing {

using batch::CallKind;
using batch::Instruction;

PlanRunner::PlanRunner(const Graph& graph, const RunShape& run, const StatePlanes& state,
                       const batch::Plan& plan)
    : graph_(graph),
      plan_(plan),
      layout_(graph, run.starts_by_lane, 32),
      memories_(StateValues::initial(graph).memories),
      results_(RowLayout(graph, run.form, true).traced_bits) {
  slots_[plan.state_slots[0]] = true;
  for (size_t i = 0; i < state.bits.size(); ++i)
    slots_[plan.state_slots[i + 1]] = graph.registers[state.bits[i].reg].initial.bit(state.bits[i].bit);
}

std::vector<Bits> PlanRunner::step(const std::vector<Bits>& inputs) {
  input_words_.clear();
  for (const Bits& input : inputs)
    for (size_t bit = 0; bit < input.width(); bit += 32)
      input_words_.push_back(input.extract(bit, 32).low_word());
  for (const batch::Phase& phase : plan_.phases) {
    std::vector<Warp> warps(plan_.warps);
    for (const batch::Piece& piece : phase) warps.at(piece.warp).pieces.push_back(&piece);
    for (size_t waiting = 1; waiting > 0;) {
      readers_.clear();
      writers_.clear();
      waiting = 0;
      for (warp_ = 0; warp_ < plan_.warps; ++warp_) waiting += advance(warps[warp_]) ? 1 : 0;
      if (waiting != 0 && waiting != plan_.warps) FAIL("only some warps reach a barrier");
    }
  }
  std::vector<Bits> outputs;
  for (size_t i = 0, offset = 0; i < graph_.outputs.size(); offset += graph_.outputs[i++].width)
    outputs.push_back(results_.extract(offset, graph_.outputs[i].width));
  return outputs;
}

bool PlanRunner::advance(Warp& warp) {
  for (; warp.piece < warp.pieces.size(); ++warp.piece, warp.instruction = 0, warp.registers.clear()) {
    const auto* code = std::get_if<std::vector<Instruction>>(&warp.pieces[warp.piece]->work);
    if (code == nullptr) call(std::get<1>(warp.pieces[warp.piece]->work));
    while (code != nullptr && warp.instruction < code->size()) {
      const Instruction& instruction = (*code)[warp.instruction++];
      if (instruction.kind == Instruction::Kind::Barrier) return true;
      if (instruction.kind == Instruction::Kind::Base) continue;
      std::array<bool, 3> values{};
      for (size_t i = 0; i < instruction.size; ++i) {
        const batch::Place place = instruction.operands[i];
        values[i] = place.is_slot ? load(place.index) : warp.registers.at(place.index);
      }
      const bool result = instruction.kind == Instruction::Kind::Copy
                              ? values[0]
                              : (apply_table(instruction.table, values[0], values[1], values[2]) & 1) != 0;
      if (instruction.target.is_slot) {
        store(instruction.target.index, result);
      } else {
        warp.registers[instruction.target.index] = result;
      }
    }
  }
  return false;
}

void PlanRunner::call(const batch::Call<uint32_t>& call) {
  std::vector<Bits> operands;
  operands.reserve(call.operands.size());
  for (const std::vector<uint32_t>& group : call.operands) operands.push_back(load_word(group));
  Bits result(call.results.size());
  if (call.kind == CallKind::LaneInput) result = Bits(32, input_words_.at(call.index));
  if (call.kind == CallKind::Multiply) result = operands[0] * operands[1];
  if (call.kind == CallKind::Divide) result = operands[0].divide(operands[1]).first;
  if (call.kind == CallKind::Remainder) result = operands[0].divide(operands[1]).second;
  if (call.kind == CallKind::Record) results_.insert(32 * uint64_t{call.index}, operands[0]);
  if ((call.kind == CallKind::Read || call.kind == CallKind::Write) && operands[0].bit(0)) {
    const batch::MemoryColumn& column = layout_.columns[call.index];
    if (operands[1].low_word() >= column.depth) FAIL("a port is enabled past its memory's end");
    const uint64_t offset = operands[1].low_word() * graph_.memories[column.memory].width + column.first_bit;
    result = memories_[column.memory].extract(offset, column.bits);
    for (size_t bit = 0; bit < column.bits && call.kind == CallKind::Write; ++bit) {
      const Bits& mask = operands[3];
      if (mask.width() == 0 || mask.bit(mask.width() == column.bits ? bit : bit / 8))
        memories_[column.memory].set_bit(offset + bit, operands[2].bit(bit));
    }
  }
  for (size_t i = 0; i < call.results.size(); ++i) store(call.results[i], result.bit(i));
}

bool PlanRunner::load(uint32_t slot) {
  readers_[slot] |= uint64_t{1} << warp_;
  if ((writers_[slot] & ~(uint64_t{1} << warp_)) != 0) FAIL("a warp reads a slot that another writes");
  return slots_.at(slot);
}

void PlanRunner::store(uint32_t slot, bool value) {
  writers_[slot] |= uint64_t{1} << warp_;
  if ((writers_[slot] | readers_[slot]) != uint64_t{1} << warp_)
    FAIL("a warp writes a slot that another uses");
  if (slot >= plan_.slots) FAIL("a slot lies outside the frame");
  slots_[slot] = value;
}

Bits PlanRunner::load_word(const std::vector<uint32_t>& slots) {
  Bits word(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) word.set_bit(i, load(slots[i]));
  return word;
}

}  // namespace verilane::testing
