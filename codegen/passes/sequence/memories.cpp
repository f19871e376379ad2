// What is too large for registers.
#include <algorithm>
#include <utility>

#include "codegen/passes/sequence/writer.h"

namespace verilane::program {
namespace {

constexpr uint32_t kWidestValue = 512;
constexpr uint32_t kChunk = 32;

bool is_large(Type type) { return type.is_bits() && type.number > kWidestValue; }

/// Gives each large value a place, and works on places a chunk at a time. What it has no loop for is left to
/// be spelled out.
class LargeValues {
 public:
  LargeValues(Workshop& shop, RoutineId id) : shop_(shop), old_(shop.sequence.program[id]), w_(shop, id) {}

  void run() {
    for (uint32_t at = 0; at < old_.code.size(); ++at) {
      const Instruction& step = old_.code[at];
      w_.set_location(step.location);
      if (!is_large(step.type) || is_place(step.code)) {
        values_[at] = consume(step);
      } else if (step.code != Code::Const) {
        places_[at] = produce(at);
      }
    }
    w_.finish();
  }

 private:
  /// The bits of a large value from `offset` up, in that many chunks.
  Value chunk(Value old, Value index, uint32_t width, uint32_t offset = 0) {
    if (const Instruction& step = old_[old]; step.code == Code::Const) {
      const Bits& bits = w_.program().constants[step.n].value;
      if (bits.is_zero() || bits.is_ones()) return w_.constant(bits.resized(width));
    }
    return w_.load(part(place_of(old), index, width, offset));
  }

  Value part(Value place, Value index, uint32_t width, uint32_t offset = 0) {
    if (index == Value::None) return w_.add(Code::Part, Type::bits(width), {place}, offset);
    const uint32_t whole_chunks = (w_.width(place) - offset) / width * width;
    return w_.add(Code::Index, Type::bits(width), {w_.part(place, offset, whole_chunks), index}, 0, width);
  }

  Value place_of(Value old) {
    const Instruction& step = old_[old];
    if (step.code != Code::Const) return places_[index_of(old)];
    return w_.variable(shop_.tables.add(
        Variable{.name = "$constant", .type = step.type, .initial = static_cast<ConstantId>(step.n)}));
  }

  Value value_of(Value old) {
    const Instruction& step = old_[old];
    if (!is_large(step.type) || is_place(step.code)) return values_[index_of(old)];
    return step.code == Code::Const ? w_.add(step.code, step.type, {}, step.n)
                                    : w_.load(places_[index_of(old)]);
  }

  Value copy(const Instruction& step) {
    std::vector<Value> operands;
    for (const Value operand : step.operands) operands.push_back(value_of(operand));
    return w_.add(step.code, step.type, std::move(operands), step.n, step.m);
  }

  /// Calls `act` with the index, the width and the offset of each chunk.
  void each_chunk(uint32_t width, const std::function<void(Value, uint32_t, uint32_t)>& act) {
    repeat(w_, width / kChunk, Passes::Ordered, [&](Value index) { act(index, kChunk, 0); });
    if (width % kChunk != 0) act(Value::None, width % kChunk, width - width % kChunk);
  }

  void store(Value place, Value old) {
    if (!is_large(old_[old].type)) return w_.store(place, value_of(old));
    each_chunk(w_.width(place), [&](Value index, uint32_t width, uint32_t offset) {
      w_.store(part(place, index, width, offset), chunk(old, index, width, offset));
    });
  }

  /// Whether a Load's place keeps its value for as long as that is used.
  [[nodiscard]] bool is_stable(uint32_t load) const {
    const VariableId root = root_of(old_, old_.code[load].operands[0]);
    bool may_have_changed = false;
    for (const Instruction& step : std::span(old_.code).subspan(load + 1)) {
      if (step.code == Code::Store && root_of(old_, step.operands[0]) == root) may_have_changed = true;
      if (std::ranges::count(step.operands, Value{load}) != 0 && may_have_changed) return false;
      may_have_changed |= step.code == Code::Call || step.code == Code::Loop;
    }
    return w_.program()[root].type.is_bits();
  }

  Value produce(uint32_t at) {
    const Instruction& step = old_.code[at];
    const std::vector<Value>& in = step.operands;
    if (step.code == Code::Load && is_stable(at)) return values_[index_of(in[0])];
    const Value result = w_.variable(shop_.scratch("large", step.type));
    const auto fill = [&](const std::function<Value(Value, uint32_t, uint32_t)>& make) {
      each_chunk(step.type.number, [&](Value index, uint32_t width, uint32_t offset) {
        w_.store(part(result, index, width, offset), make(index, width, offset));
      });
    };
    if (step.code == Code::Load) {
      fill([&](Value i, uint32_t width, uint32_t offset) {
        return w_.load(part(values_[index_of(in[0])], i, width, offset));
      });
    } else if (step.code == Code::Extract) {
      fill([&](Value i, uint32_t width, uint32_t offset) { return chunk(in[0], i, width, offset + step.n); });
    } else if ((step.code >= Code::Not && step.code <= Code::Xor) || step.code == Code::Mux) {
      fill([&](Value i, uint32_t width, uint32_t offset) {
        std::vector<Value> operands;
        for (const Value operand : in)
          operands.push_back(is_large(old_[operand].type) ? chunk(operand, i, width, offset)
                                                          : value_of(operand));
        return w_.add(step.code, Type::bits(width), std::move(operands));
      });
    } else if (step.code == Code::Concat || step.code == Code::Extend) {
      if (step.code == Code::Extend)
        fill([&](Value, uint32_t width, uint32_t) { return w_.constant(width, 0); });
      for (uint32_t offset = 0; const Value operand : in) {
        store(w_.part(result, offset, old_[operand].type.number), operand);
        offset += old_[operand].type.number;
      }
    } else if (step.code == Code::Replicate) {
      const uint32_t width = old_[in[0]].type.number;
      repeat(w_, step.type.number / width, Passes::Ordered,
             [&](Value index) { store(part(result, index, width), in[0]); });
    } else {
      w_.store(result, copy(step));
    }
    return result;
  }

  /// An element that the Insert could not make is missing for the store too.
  Value insert(const Instruction& step) {
    const Value list = value_of(step.operands[0]);
    const Value index = value_of(step.operands[1]);
    const Type element = old_[step.operands[2]].type;
    w_.act(Code::Insert, {list, index, w_.nothing(element)});
    store(w_.add(Code::Element, element, {list, index}), step.operands[2]);
    return Value::None;
  }

  Value consume(const Instruction& step) {
    const std::vector<Value>& in = step.operands;
    if (in.empty() || !is_large(old_[in.back()].type) || is_place(old_[in.back()].code)) return copy(step);
    if (step.code == Code::Extract) return chunk(in[0], Value::None, step.type.number, step.n);
    if (step.code == Code::Store) {
      store(values_[index_of(in[0])], in[1]);
      return Value::None;
    }
    if (step.code == Code::Insert && old_[in[2]].code != Code::Const) return insert(step);
    if (step.code != Code::Eq && step.code != Code::ReduceOr) return copy(step);
    const VariableId differs = w_.temporary(Type::bits(1));
    w_.set(differs, 0);
    each_chunk(old_[in[0]].type.number, [&](Value index, uint32_t width, uint32_t offset) {
      const Value other = in.size() > 1 ? chunk(in[1], index, width, offset) : w_.constant(width, 0);
      w_.raise(differs, w_.invert(w_.equal(chunk(in[0], index, width, offset), other)));
    });
    return step.code == Code::Eq ? w_.invert(w_.load(differs)) : w_.load(differs);
  }

  Workshop& shop_;
  const Routine old_;
  Writer w_;
  std::vector<Value> values_ = std::vector<Value>(old_.code.size(), Value::None);
  std::vector<Value> places_ = values_;
};

}  // namespace

std::vector<bool> find_memories(const Program& program) {
  constexpr uint32_t kMostChoices = 8;  // A multiplexer among more costs more than a gather.
  constexpr uint32_t kWidestShifted = 256;
  constexpr uint32_t kWidestCopied = 4096;
  std::vector<bool> is_memory;
  for (const Variable& variable : program.variables)
    is_memory.push_back(variable.type.is_bits() && variable.type.number > kWidestCopied);
  for (const Routine& routine : program.routines)
    for (const Instruction& step : routine.code) {
      if (step.code != Code::Index && step.code != Code::SignedIndex) continue;
      const uint32_t width = routine[step.operands[0]].type.number;
      const VariableId root = root_of(routine, step.operands[0]);
      if (program[root].type.is_bits() &&
          (width > kWidestShifted || stays_inside(routine[step.operands[1]]) ||
           (width > 64 && std::abs(step.m) >= 4 && width > kMostChoices * std::abs(step.m))))
        is_memory[index_of(root)] = true;
    }
  return is_memory;
}

void loop_over_large_values(Sequence& sequence) {
  Workshop shop(sequence);
  Program& program = sequence.program;
  std::vector<bool> is_written(program.variables.size());
  for (const Routine& routine : program.routines)
    for (const Instruction& step : routine.code)
      if (step.code == Code::Store) is_written[index_of(root_of(routine, step.operands[0]))] = true;
  sequence.start = shop.define("initial_values", [&](Writer& w) {
    for (uint32_t i = 0; i < is_written.size(); ++i) {
      if (program.variables[i].initial == ConstantId::None || !is_written[i]) continue;
      const ConstantId initial = std::exchange(program.variables[i].initial, ConstantId::None);
      if (!program[initial].value.is_zero())
        w.store(VariableId{i}, w.add(Code::Const, program.variables[i].type, {}, index_of(initial)));
    }
    w.call(sequence.start);
  });
  for (uint32_t i = 0; i < program.routines.size(); ++i)
    if (std::ranges::any_of(program.routines[i].code, [](const Instruction& step) {
          return is_large(step.type) && !is_place(step.code);
        }))
      LargeValues(shop, RoutineId{i}).run();
}

}  // namespace verilane::program
