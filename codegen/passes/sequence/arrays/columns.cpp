#include "codegen/passes/sequence/arrays/columns.h"

#include <algorithm>
#include <bit>
#include <set>

#include "codegen/ir/graph/graph.h"
#include "codegen/passes/array/moves.h"
#include "codegen/passes/sequence/writer.h"

namespace verilane::program {
namespace {

constexpr Type kWord = Type::bits(32);

Value inside(Builder& b, Value index) { return b.add(kInside, kWord, {index}); }

Value is_below(Builder& b, Value index, uint32_t end) {
  const uint32_t width = std::max(b.width(index), 32U);
  return b.binary(Code::Less, b.resize(index, width), b.constant(width, end));
}

}  // namespace

VariableId ColumnWriter::scratch(uint32_t width) {
  return b_.tables().add(Variable{
      .name = "$copies", .scope = ScopeId{0}, .type = Type::bits(width), .lifetime = Lifetime::Automatic});
}

VariableId ColumnWriter::constant_variable(const Bits& value) {
  return b_.tables().add(Variable{.name = "$copies",
                                  .scope = ScopeId{0},
                                  .type = Type::bits(value.width()),
                                  .initial = b_.tables().constant({value})});
}

Columns ColumnWriter::make(uint32_t width, uint32_t copies, const Bits* values) {
  const uint32_t step = is_sliced_ ? 1 : 32;
  const uint32_t bits = round_up(copies, 32) * step + 64;
  Columns made{{}, width, copies};
  for (uint32_t first = 0; first < width; first += step) {
    Bits column(values == nullptr ? 0 : bits);
    for (uint64_t k = 0; k < copies && values != nullptr; ++k)
      column.insert(32 + k * step, values->extract(k * width + first, std::min(step, width - first)));
    made.variables.push_back(values == nullptr ? scratch(bits) : constant_variable(column));
  }
  return made;
}

Value ColumnWriter::word(VariableId column, Value index, int64_t first) {
  const Value all = b_.variable(column);
  const int64_t offset = 32 * (first + 1);
  return b_.add(Code::Index, kWord, {b_.part(all, offset, b_.width(all) - offset), index}, 0, 32);
}

// Gathers.

void ColumnWriter::gather(const Columns& to, const Columns& from, std::vector<uint32_t> copy_map) {
  constexpr size_t kMostShifts = 8;
  if (!is_sliced_) {
    std::vector<uint32_t> bit_map;
    for (const uint32_t copy : copy_map)
      for (uint32_t bit = 0; bit < 32; ++bit) bit_map.push_back(copy == kNoCopy ? kNoCopy : copy * 32 + bit);
    copy_map = std::move(bit_map);
  }
  std::vector<Shift> shifts;
  for (uint32_t k = 0; k < copy_map.size(); ++k) {
    if (copy_map[k] == kNoCopy) continue;
    const int64_t distance = int64_t{copy_map[k]} - k;
    auto shift = std::ranges::find(shifts, distance, &Shift::distance);
    if (shift == shifts.end() && shifts.size() == kMostShifts) return gather_by_moves(to, from, copy_map);
    if (shift == shifts.end())
      shift = shifts.insert(shift, {distance, k / 32, 0, Bits(round_up(copy_map.size(), 32))});
    shift->end_word = k / 32 + 1;
    shift->takers.set_bit(k, true);
  }
  gather_by_shifts(to, from, shifts);
}

Value ColumnWriter::shifted_word(VariableId column, Value index, int64_t first_bit) {
  const int64_t first = first_bit >> 5;
  const Value low = b_.load(word(column, index, first));
  if (first_bit % 32 == 0) return low;
  return b_.extract(b_.concat({low, b_.load(word(column, index, first + 1))}), first_bit & 31, 32);
}

/// There is a loop for each run of words that need the same shifts.
void ColumnWriter::gather_by_shifts(const Columns& to, const Columns& from,
                                    const std::vector<Shift>& shifts) {
  std::set<uint32_t> ends = {words_for(to.copies)};
  for (const Shift& shift : shifts) ends.insert({shift.first_word, shift.end_word});
  for (uint32_t first = 0; const uint32_t end : ends) {
    repeat(b_, end - first, Passes::Independent, [&](Value index) {
      std::vector<Value> results(to.variables.size(), b_.constant(32, 0));
      for (const Shift& shift : shifts) {
        if (first < shift.first_word || first >= shift.end_word) continue;
        const Bits takers = shift.takers.extract(size_t{32} * first, size_t{32} * (end - first));
        const bool is_steady = takers.extract(32, takers.width() - 32) == takers.resized(takers.width() - 32);
        const Value mask =
            is_steady ? b_.constant(takers.resized(32)) : b_.load(word(constant_variable(takers), index, -1));
        for (size_t i = 0; i < results.size(); ++i) {
          const Value moved = shifted_word(from.variables[i], index, int64_t{32} * first + shift.distance);
          results[i] = b_.binary(Code::Or, results[i], b_.binary(Code::And, moved, mask));
        }
      }
      for (size_t i = 0; i < results.size(); ++i) b_.store(word(to.variables[i], index, first), results[i]);
    });
    first = end;
  }
}

void ColumnWriter::gather_by_moves(const Columns& to, const Columns& from,
                                   const std::vector<uint32_t>& bit_map) {
  enum Field : uint8_t { Target, Source, Down, Mask, Factor };
  const Moves moves = find_moves(bit_map, 32);
  const size_t count = moves.words.size() / 3;
  std::vector<Bits> tables(Factor + 1, Bits(32 * count));
  for (uint64_t target = 0; target + 1 < moves.starts.size(); ++target)
    for (size_t at = moves.starts[target]; at < moves.starts[target + 1]; at += 3)
      for (size_t field = 0; const uint64_t number : {target, moves.words[at] / 32, moves.words[at] % 32,
                                                      moves.words[at + 1], moves.words[at + 2]})
        tables[field++].insert(at / 3 * 32, Bits(32, number));

  repeat(b_, words_for(to.copies), Passes::Independent, [&](Value index) {
    for (const VariableId column : to.variables) b_.store(word(column, index), b_.constant(32, 0));
  });
  repeat(b_, count, Passes::Ordered, [&](Value index) {
    std::vector<Value> move;
    for (const Bits& table : tables) move.push_back(b_.load(word(constant_variable(table), index, -1)));
    for (size_t i = 0; i < to.variables.size(); ++i) {
      const Value place = word(to.variables[i], inside(b_, move[Target]));
      Value moved = b_.load(word(from.variables[i], inside(b_, move[Source])));
      if (is_sliced_) {
        moved = b_.binary(Code::And, b_.binary(Code::Shr, moved, b_.extract(move[Down], 0, 5)), move[Mask]);
        moved = b_.binary(Code::Or, b_.load(place), b_.binary(Code::Mul, moved, move[Factor]));
      }
      b_.store(place, moved);
    }
  });
}

// Between columns and copies that lie side by side.

/// Swaps ever smaller blocks across the diagonal (Warren, Hacker's Delight, 7-3).
void ColumnWriter::transpose(std::vector<Value>& words) {
  for (uint32_t step = 16, low = 0xffff; step != 0; step /= 2, low ^= low << step)
    for (uint32_t k = 0; k < 32; ++k) {
      if ((k & step) != 0) continue;
      const auto masked = [&](Value a, uint32_t mask) {
        return b_.binary(Code::And, a, b_.constant(32, mask));
      };
      const Value up = b_.binary(Code::Shl, masked(words[k + step], low), b_.constant(32, step));
      const Value down = masked(b_.binary(Code::Shr, words[k], b_.constant(32, step)), low);
      words[k] = b_.binary(Code::Or, masked(words[k], low), up);
      words[k + step] = b_.binary(Code::Or, masked(words[k + step], ~low), down);
    }
}

std::vector<Value> ColumnWriter::block(const Columns& columns, Value index, uint32_t first_bit) {
  std::vector<Value> places;
  for (uint32_t bit = first_bit; is_sliced_ && bit < std::min(first_bit + 32, columns.width); ++bit)
    places.push_back(word(columns.variables[bit], index));
  if (is_sliced_) return places;
  const Value first = inside(b_, b_.binary(Code::Mul, index, b_.constant(32, 32)));
  for (uint32_t k = 0; k < 32; ++k) places.push_back(word(columns.variables[first_bit / 32], first, k));
  return places;
}

void ColumnWriter::spread(const Columns& to, Value all) {
  const uint32_t blocks = ceil_div(to.copies, 32);
  if (is_sliced_ && to.width == 1)
    return b_.store(b_.part(b_.variable(to.variables[0]), 32, to.copies), b_.load(all));
  const Value padded = b_.variable(scratch(blocks * 32 * to.width));
  b_.store(b_.part(padded, 0, b_.width(all)), b_.load(all));
  repeat(b_, blocks, Passes::Independent, [&](Value index) {
    const Value fields =
        b_.add(Code::Index, Type::bits(32 * to.width), {padded, index}, 0, int64_t{32} * to.width);
    for (uint32_t first = 0; first < to.width; first += 32) {
      std::vector<Value> words;
      for (uint32_t k = 0; k < 32; ++k)
        words.push_back(
            b_.resize(b_.load(b_.part(fields, k * to.width + first, std::min(32U, to.width - first))), 32));
      if (is_sliced_) transpose(words);
      for (size_t i = 0; const Value place : block(to, index, first)) b_.store(place, words[i++]);
    }
  });
}

Extent ColumnWriter::room_to_pack(const Columns& from) {
  if (is_sliced_ && from.width == 1) return {from.variables[0], 32, 32 + from.copies};
  return {scratch(round_up(from.copies, 32) * from.width), 0, from.copies * from.width};
}

void ColumnWriter::pack(const Extent& to, const Columns& from) {
  if (to.variable == from.variables[0]) return;
  repeat(b_, ceil_div(from.copies, 32), Passes::Independent, [&](Value index) {
    std::vector<Value> fields(32 * ceil_div(from.width, 32));
    for (uint32_t first = 0; first < from.width; first += 32) {
      std::vector<Value> words;
      for (const Value place : block(from, index, first)) words.push_back(b_.load(place));
      words.resize(32, b_.constant(32, 0));
      if (is_sliced_) transpose(words);
      for (uint32_t k = 0; k < 32; ++k)
        fields[k * fields.size() / 32 + first / 32] =
            b_.extract(words[k], 0, std::min(32U, from.width - first));
    }
    b_.store(b_.add(Code::Index, Type::bits(32 * from.width), {b_.variable(to.variable), index}, 0,
                    int64_t{32} * from.width),
             b_.concat(fields));
  });
}

Value ColumnWriter::pick(const Columns& from, Value copy) {
  const Value exists = is_below(b_, copy, from.copies);
  const Value number = b_.mux(exists, b_.resize(copy, 32), b_.constant(32, 0));
  const Value index = inside(b_, is_sliced_ ? b_.resize(b_.extract(number, 5, 27), 32) : number);
  std::vector<Value> parts;
  for (const VariableId column : from.variables) {
    const Value found = b_.load(word(column, index));
    parts.push_back(is_sliced_ ? b_.extract(b_.binary(Code::Shr, found, b_.extract(number, 0, 5)), 0, 1)
                               : found);
  }
  return b_.mux(exists, b_.resize(b_.concat(parts), from.width), b_.constant(from.width, 0));
}

void ColumnWriter::window(VariableId to, Value from, Value index, uint32_t stride) {
  const uint32_t count = b_.program()[to].type.number / 32;
  const uint32_t width = b_.width(from);
  // A copy with zeros after it spares each read a test, which pays unless few of its words are read.
  const bool is_stored = is_place(b_.routine()[from].code);
  const bool is_padded = !is_stored || width % 32 != 0 || width / 32 <= 4 * count;
  if (is_padded) {
    const Value padded = b_.variable(constant_variable(Bits(round_up(width, 32) + size_t{32} * (count + 1))));
    b_.store(b_.part(padded, 0, width), is_stored ? b_.load(from) : from);
    from = padded;
  }
  const Value start = b_.mux(is_below(b_, index, ceil_div(width, stride)),
                             b_.binary(Code::Mul, b_.resize(index, 32), b_.constant(32, stride)),
                             b_.constant(32, round_up(width, 32)));
  const Value first = b_.resize(b_.extract(start, 5, std::bit_width(round_up(width, 32) / 32)), 32);
  const Value down = b_.extract(start, 0, 5);
  const Value up = b_.invert(down);
  repeat(b_, count, Passes::Independent, [&](Value pass) {
    const Value at = b_.binary(Code::Add, first, pass);
    const auto load = [&](int64_t offset) {
      const Value rest = b_.part(from, offset, b_.width(from) - offset);
      return b_.load(b_.add(Code::Index, kWord, {rest, is_padded ? inside(b_, at) : at}, 0, 32));
    };
    Value found = load(0);
    if (stride % 32 != 0) {
      const Value high = b_.binary(Code::Shl, b_.binary(Code::Shl, load(32), b_.constant(1, 1)), up);
      found = b_.binary(Code::Or, b_.binary(Code::Shr, found, down), high);
    }
    b_.store(word(to, pass, -1), found);
  });
}

}  // namespace verilane::program
