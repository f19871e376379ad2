// How a lane keeps a value of a folded array, and the loops that move its copies about.
#pragma once
#include "codegen/ir/program/builder.h"

namespace verilane::program {

enum class CopyLayout : uint8_t {
  Sliced,  ///< A column for each bit, with 32 copies to a word.
  Words,   ///< A column for each 32 bits, with a word for each copy.
};

/// A *column* is a variable whose words a counted loop goes through. Past the last copy it may hold anything.
struct Columns {
  std::vector<VariableId> variables;
  uint32_t width = 1;
  uint32_t copies = 1;
};

class ColumnWriter {
 public:
  ColumnWriter(Builder& builder, CopyLayout layout) : b_(builder), is_sliced_(layout == CopyLayout::Sliced) {}

  /// `values` has copy k at bit k * width. Without them, the columns need not last from one step to the next.
  Columns make(uint32_t width, uint32_t copies, const Bits* values = nullptr);
  VariableId scratch(uint32_t width);
  /// How many words of a column hold copies.
  [[nodiscard]] uint32_t words_for(uint32_t copies) const {
    return is_sliced_ ? ceil_div(copies, 32) : copies;
  }
  /// The place of the word that lies `index` after word `first`. The words next to the ends may be read too.
  Value word(VariableId column, Value index, int64_t first = 0);

  // The graph's operations of these names. A wide operand or result is a place.
  void gather(const Columns& to, const Columns& from, std::vector<uint32_t> copy_map);
  void spread(const Columns& to, Value all);
  /// The extent that will hold the copies side by side. It may be their own column.
  Extent room_to_pack(const Columns& from);
  void pack(const Extent& to, const Columns& from);
  Value pick(const Columns& from, Value copy);
  /// `to` has a whole number of words. `from` may be a value too.
  void window(VariableId to, Value from, Value index, uint32_t stride);

 private:
  /// The bits of a gather's result that all come from equally far.
  struct Shift {
    int64_t distance = 0;
    uint32_t first_word = 0;
    uint32_t end_word = 0;
    Bits takers;
  };

  VariableId constant_variable(const Bits& value);
  Value shifted_word(VariableId column, Value index, int64_t first_bit);
  void gather_by_shifts(const Columns& to, const Columns& from, const std::vector<Shift>& shifts);
  void gather_by_moves(const Columns& to, const Columns& from, const std::vector<uint32_t>& bit_map);
  void transpose(std::vector<Value>& words);
  /// The places in which 32 copies have their bits from `first_bit` up: a column's word for each bit, or for
  /// each copy.
  std::vector<Value> block(const Columns& columns, Value index, uint32_t first_bit);

  Builder& b_;
  const bool is_sliced_;
};

}  // namespace verilane::program
