#include "codegen/passes/batch/word_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "codegen/passes/batch/circuit.h"
#include "codegen/passes/batch/word_builder.h"
#include "support/diagnostic.h"

namespace verilane::words {
namespace {

class WordLowering {
 public:
  /// `source` is the graph before its shape was applied, and decides the layout of the state.
  WordLowering(const Graph& source, const RunShape& run, const KernelShape& shape, const Target& target)
      : graph_(batch::apply_shape(source, shape)),
        run_(run),
        shape_(shape),
        memories_(source, run.starts_by_lane, kWordFrameLanes),
        shared_offsets_(input_offsets(source, shape, InputShape::Kind::Shared)),
        lane_offsets_(input_offsets(source, shape, InputShape::Kind::PerLane)),
        plan_{
            .target = target, .columns = memories_.columns, .planes = 1, .lane_words = lane_offsets_.back()} {
  }

  Plan run() {
    for (const Register& reg : graph_.registers) {
      first_field_.push_back(plan_.fields.size());
      for (uint32_t bit = 0; bit < reg.width; bit += 32)
        plan_.fields.push_back({plan_.planes + bit, std::min(32U, reg.width - bit), reg.width == 1});
      plan_.planes += reg.width;
    }
    for (const Node& node : graph_.nodes) {
      b_.set_location(node.location);
      ropes_.push_back(lower(node));
    }
    b_.set_location(0);
    add_outputs();
    for (uint32_t reg = 0; reg < graph_.registers.size(); ++reg) add_commits(reg);
    for (uint32_t memory = 0; memory < graph_.memories.size(); ++memory) add_writes(memory);
    plan_.code = test_as_sets(b_.code());
    return std::move(plan_);
  }

 private:
  [[nodiscard]] const Rope& operator[](NodeId id) const { return ropes_[index_of(id)]; }

  Rope lower(const Node& node) {
    const auto operand = [&](size_t i) -> const Rope& { return (*this)[node.operands[i]]; };
    switch (node.op) {
      case Op::Const: return b_.constant(graph_.constants[node.param]);
      case Op::Input: return input(node);
      case Op::State: return b_.rope(state(node.param), node.width);
      case Op::MemRead: return read(node.param, operand(0));
      case Op::Not: return b_.invert(operand(0));
      case Op::And: return b_.bitwise(Kind::And, operand(0), operand(1));
      case Op::Or: return b_.bitwise(Kind::Or, operand(0), operand(1));
      case Op::Xor: return b_.bitwise(Kind::Xor, operand(0), operand(1));
      case Op::Add: return b_.sum(Kind::Add, operand(0), operand(1));
      case Op::Sub: return b_.sum(Kind::Sub, operand(0), operand(1));
      case Op::Mul: return b_.product(operand(0), operand(1));
      case Op::Div: return b_.arithmetic(Kind::Divide, operand(0), operand(1));
      case Op::Rem: return b_.arithmetic(Kind::Remainder, operand(0), operand(1));
      case Op::Eq: return WordBuilder::repeat(b_.equal(operand(0), operand(1)));
      case Op::Less: return WordBuilder::repeat(b_.less(operand(0), operand(1)));
      case Op::ReduceOr: return WordBuilder::repeat(b_.any(operand(0)));
      case Op::ReduceXor: return WordBuilder::repeat(b_.parity(operand(0)));
      case Op::Mux: return b_.mux(b_.mask_of(operand(0)), operand(1), operand(2));
      case Op::Shl: return b_.shift_left(operand(0), operand(1));
      case Op::Window: return window(node);
      case Op::Extract: return operand(0).part(node.param, node.width);
      case Op::Repeat: return WordBuilder::repeat(b_.mask_of(operand(0)), node.width);
      default: break;  // A batch graph has no arrays, which leaves Concat.
    }
    Rope whole;
    for (const NodeId part : node.operands) whole.append((*this)[part]);
    return with_reversals(whole);
  }

  /// A long run of a word's bits in reverse would take two instructions a bit.
  Rope with_reversals(const Rope& rope) {
    constexpr size_t kShortestRun = 12;
    const std::span<const Rope::Piece> pieces = rope.pieces();
    Rope result;
    for (size_t i = 0, count = 0; i < pieces.size(); i += count) {
      const auto continues = [&](const Rope::Piece& piece) {
        return !piece.is_mask && piece.length == 1 && piece.value == pieces[i].value &&
               piece.first + count == pieces[i].first;
      };
      for (count = 0; i + count < pieces.size() && continues(pieces[i + count]);) ++count;
      if (count < kShortestRun) count = 1;
      result.append(count == 1 ? pieces[i]
                               : Rope::Piece{reversed(pieces[i].value), 31 - pieces[i].first,
                                             static_cast<uint32_t>(count)});
    }
    return result;
  }

  /// Warren, "Hacker's Delight", 7-1.
  Value reversed(Value word) {
    for (uint32_t distance = 1; distance < 32; distance *= 2) {
      const Value low = b_.word(UINT32_MAX / ((1U << distance) + 1));
      const Value down = b_.binary(Kind::Right, word, b_.word(distance));
      const Value up = b_.binary(Kind::Left, word, b_.word(distance));
      word = b_.either(b_.both(down, low), b_.both(up, b_.invert(low)));
    }
    return word;
  }

  std::vector<Value> state(uint32_t reg) {
    std::vector<Value> words;
    for (uint32_t i = first_field_[reg]; words.size() < words32(graph_.registers[reg].width); ++i)
      words.push_back(b_.add({Kind::State, plan_.fields[i].is_mask, {}, i}, low_mask(plan_.fields[i].bits)));
    return words;
  }

  Rope input(const Node& node) {
    const uint32_t index = node.param % shape_.inputs.size();
    const InputShape& shape = shape_.inputs[index];
    if (shape.kind == InputShape::Kind::LaneBits) {
      const std::array number = {b_.add({Kind::LaneNumber}), b_.add({.kind = Kind::LaneNumber, .n = 1})};
      return b_.extract(b_.rope(number, 64), shape.first_bit, node.width);
    }
    std::vector<Value> words;
    for (uint32_t bit = 0; bit < node.width; bit += 32) {
      const uint32_t bits = std::min(32U, node.width - bit);
      if (shape.kind == InputShape::Kind::Random) {
        words.push_back(b_.add({Kind::Noise, false, {}, index, bit, bits}, low_mask(bits)));
      } else if (shape.kind == InputShape::Kind::Shared) {
        words.push_back(b_.add({.kind = Kind::SharedInput, .n = shared_offsets_[index] + bit / 32}));
      } else {
        words.push_back(b_.add({.kind = Kind::LaneInput, .n = lane_offsets_[index] + bit / 32}));
      }
    }
    return b_.rope(words, node.width);
  }

  Rope window(const Node& node) {
    constexpr uint64_t kMostTableWords = 1 << 16;
    const Rope& source = (*this)[node.operands[0]];
    const Rope& whole_index = (*this)[node.operands[1]];
    const uint32_t stride = node.param;
    if (stride == 0) return b_.extract(source, 0, node.width);
    const Rope index = whole_index.part(0, std::bit_width((source.width() - 1) / stride));
    const Bits* rom = graph_.constant(node.operands[0]);
    const bool is_table = rom != nullptr && rom->width() > 32 && index.width() > 1 &&
                          uint64_t{words32(node.width)} << index.width() <= kMostTableWords;
    const Rope inside =
        is_table ? look_up(*rom, index, stride, node.width) : b_.window(source, index, stride, node.width);
    const Value is_outside = b_.any(whole_index.part(index.width(), whole_index.width()));
    return b_.mux(is_outside, b_.extract({}, 0, node.width), inside);
  }

  Rope look_up(const Bits& rom, const Rope& index, uint32_t stride, uint32_t width) {
    // AVX-512 permutes up to this many words faster than it gathers, so it pays to pack entries into them.
    constexpr uint64_t kMostPermuted = 64;
    const bool permutes = plan_.target.isa == Isa::Avx512 && run_.form == KernelForm::Words;
    const uint64_t entries = uint64_t{1} << index.width();
    const Bits padded = rom.resized((entries - 1) * stride + width);
    std::vector<Value> words;
    for (uint32_t bit = 0; bit < width; bit += 32) {
      const uint32_t bits = std::min(32U, width - bit);
      const uint32_t pitch = std::bit_ceil(bits);
      const bool packs =
          entries * pitch <= 32 || (permutes && entries > 32 && entries * pitch <= 32 * kMostPermuted);
      const uint32_t in_word = packs ? 32 / pitch : 1;
      Table table{plan_.target.isa == Isa::Cuda ? static_cast<uint32_t>(element_bytes(bits)) : 4,
                  std::vector<uint32_t>(ceil_div(entries, in_word))};
      uint32_t ones = 0;
      for (uint64_t i = 0; i < entries; ++i)
        ones |= table.elements[i / in_word] |= padded.extract(i * stride + bit, bits).low_word()
                                               << i % in_word * pitch;
      const uint32_t within = std::countr_zero(in_word);
      const Value element =
          table.elements.size() == 1
              ? b_.word(table.elements[0])
              : b_.add(
                    {Kind::Lookup, false, {b_.word_of(index.part(within, 32))}, add_table(std::move(table))},
                    ones);
      const Value place = b_.word_of(index.part(0, within));
      words.push_back(b_.binary(Kind::Right, element, b_.binary(Kind::Mul, place, b_.word(pitch))));
    }
    return b_.rope(words, width);
  }

  uint32_t add_table(Table table) {
    const auto [entry, is_new] =
        tables_.emplace(std::pair(table.element_bytes, table.elements), plan_.tables.size());
    if (is_new) plan_.tables.push_back(std::move(table));
    return entry->second;
  }

  /// An address inside the memory, and whether the one that was given is.
  std::pair<Value, Value> decode(const Memory& memory, const Rope& address) {
    const uint32_t bits = std::bit_width(memory.depth - 1);
    const Value low = b_.word_of(address.part(0, bits));
    Value inside = b_.invert(b_.any(address.part(bits, address.width())));
    if (b_.ones(low) < memory.depth) return {low, inside};
    inside = b_.both(inside, b_.binary(Kind::Less, low, b_.word(memory.depth)));
    return {b_.select(inside, low, b_.word(0)), inside};
  }

  Rope read(uint32_t index, const Rope& address) {
    const Memory& memory = graph_.memories[index];
    const auto [decoded, inside] = decode(memory, address);
    std::vector<Value> words;
    for (uint32_t column = memories_.first_column[index]; words.size() < words32(memory.width); ++column) {
      const Value word =
          b_.add({Kind::Read, false, {decoded}, column}, low_mask(8 * plan_.columns[column].element_bytes));
      words.push_back(b_.select(inside, word, b_.word(0)));
    }
    return b_.rope(words, memory.width);
  }

  void add_writes(uint32_t index) {
    const Memory& memory = graph_.memories[index];
    b_.set_location(memory.location);
    for (auto first = memory.writes.begin(), end = first; first != memory.writes.end(); first = end) {
      // Neighbouring ports with one address, such as those of a word's bytes, become one.
      while (end != memory.writes.end() && end->address == first->address) ++end;
      const auto [address, inside] = decode(memory, (*this)[first->address]);
      for (uint32_t bit = 0; bit < memory.width; bit += 32) {
        Value data = b_.word_of((*this)[first->data].part(bit, 32));
        Value chosen = b_.word(0);
        Value enable = b_.mask(false);
        bool is_whole = true;
        for (auto port = first; port != end; ++port) {
          const Rope mask = (*this)[port->mask].part(bit, 32);
          const Value bits = b_.word_of(mask);
          const Value change = b_.binary(Kind::Xor, data, b_.word_of((*this)[port->data].part(bit, 32)));
          if (port != first) data = b_.binary(Kind::Xor, data, b_.both(change, bits));
          chosen = b_.either(chosen, bits);
          enable = b_.either(enable, b_.any(mask));
          is_whole &= b_.constant(bits) == low_mask(mask.width()) ||
                      (mask.pieces().size() == 1 && (mask.pieces()[0].is_mask || mask.width() == 1));
        }
        Instruction write{Kind::Write,
                          false,
                          {b_.both(enable, inside), address, data},
                          memories_.first_column[index] + bit / 32};
        if (!is_whole) write.operands.push_back(chosen);
        if (b_.constant(write.operands[0]) != 0U) b_.add(std::move(write));
      }
    }
  }

  void add_commits(uint32_t index) {
    const Register& reg = graph_.registers[index];
    const std::vector<Value> before = state(index);
    const Rope& next = (*this)[reg.next];
    b_.set_location(reg.location);
    for (uint32_t i = 0; i < before.size(); ++i) {
      const Value value = reg.width == 1 ? b_.mask_of(next) : b_.word_of(next.part(32 * i, 32));
      if (value != before[i]) b_.add({Kind::Commit, reg.width == 1, {value}, first_field_[index] + i});
    }
  }

  /// Appends the outputs with that effect, side by side.
  Rope with(Effect effect, Rope rope = {}) {
    for (const Signal& output : graph_.outputs_with(effect)) rope.append((*this)[output.value]);
    return rope;
  }

  void add_outputs() {
    const auto each_word = [&](Kind kind, const Rope& rope) {
      for (uint32_t bit = 0; bit < rope.width(); bit += 32) {
        const Rope part = rope.part(bit, 32);
        b_.add({kind, false, {b_.word_of(part)}, kind == Kind::Record ? bit / 32 : bit, 0, part.width()});
      }
    };
    const Rope traced = with(Effect::Log, with(Effect::None));
    const Rope counted = with(Effect::Count);
    plan_.trace_words = words32(traced.width());
    plan_.counted_bits = counted.width();
    const bool has_stop = graph_.has(Effect::Stop);
    if (has_stop || run_.keeps_last_rows)
      b_.add({Kind::Finish, false, {has_stop ? b_.mask_of(with(Effect::Stop)) : b_.mask(false)}});
    if (run_.keeps_last_rows) each_word(Kind::Keep, with(Effect::AtStop, traced));
    each_word(Kind::Record, traced);
    each_word(Kind::Count, counted);
  }

  const Graph graph_;
  const RunShape& run_;
  const KernelShape& shape_;
  const batch::MemoryLayout memories_;
  const std::vector<uint32_t> shared_offsets_;
  const std::vector<uint32_t> lane_offsets_;
  Plan plan_;
  WordBuilder b_;
  std::vector<Rope> ropes_;            ///< For each node.
  std::vector<uint32_t> first_field_;  ///< For each register.
  std::map<std::pair<uint32_t, std::vector<uint32_t>>, uint32_t> tables_;
};

/// Left to itself, g++ builds each constant vector from an integer register, on the port that compares need.
void pool_constants(Plan& plan) {
  for (Instruction& instruction : plan.code) {
    if (instruction.kind != Kind::Const || instruction.is_mask || instruction.n == 0) continue;
    plan.pool.push_back(instruction.n);
    instruction.m = plan.pool.size();
  }
}

}  // namespace

Plan plan_kernel(const Graph& graph, const RunShape& run, const KernelShape& shape, const Target& target) {
  for (const Memory& memory : graph.memories)
    if (memory.depth > kDeepestWordMemory)
      throw input_error("too-large", graph.locations[memory.location],
                        fmt::format("a word kernel's memories have at most {} words", kDeepestWordMemory),
                        "leave out --kernels");
  Plan plan = WordLowering(graph, run, shape, target).run();
  const uint32_t together = plan.together = lanes_together(run.form, target);
  schedule(plan);

  if ((target.isa == Isa::Avx2 || target.isa == Isa::Avx512) && together > 1) pool_constants(plan);

  // A GPU's block is one warp, and a multiprocessor holds at most 32 blocks.
  const bool gpu = target.isa == Isa::Cuda;
  plan.launch.frame_lanes = kWordFrameLanes;
  plan.launch.threads = gpu ? kWordFrameLanes : 0;
  plan.launch.resident_blocks = gpu ? 32 : 1;
  for (const Instruction& instruction : plan.code)
    plan.launch.instructions += cost_of(instruction) * (kWordFrameLanes / together);
  if (!gpu || plan.function_ends.size() > 1)
    plan.vector_bytes = round_up(4 * together * (uint64_t{plan.word_slots} + plan.mask_slots + 1), 128);

  // A GPU's thread starts one cycle of a block. A CPU's block stays in the first-level cache.
  constexpr uint64_t kBlockRows = 64;
  const uint64_t noise_words = std::ranges::count(plan.code, Kind::Noise, &Instruction::kind);
  plan.block_cycles = noise_words == 0 || together == 1 ? 1 << 30
                      : gpu                             ? kWordFrameLanes
                                                        : std::max<uint64_t>(kBlockRows / noise_words, 8);
  plan.launch.slot_bytes = uint64_t{plan.vector_bytes} * (kWordFrameLanes / together) +
                           (gpu || together == 1 ? 0 : 4 * noise_words * plan.block_cycles * kWordFrameLanes);
  return plan;
}

}  // namespace verilane::words
