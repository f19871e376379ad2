// The bit-level IRs: gates as slicing makes them, and the lookups that they are mapped to.
#pragma once
#include <array>
#include <unordered_map>

#include "codegen/ir/graph/graph.h"

namespace verilane {

/// A gate's output, or its inverse.
struct Wire {
  uint32_t code = 0;

  [[nodiscard]] constexpr uint32_t gate() const { return code / 2; }
  [[nodiscard]] constexpr bool inverted() const { return code % 2 != 0; }
  constexpr Wire operator~() const { return {code ^ 1}; }
  [[nodiscard]] constexpr Wire invert_if(bool condition) const { return condition ? ~*this : *this; }
  constexpr auto operator<=>(const Wire&) const = default;  // NOLINT(modernize-use-nullptr): no pointer here
};
inline constexpr Wire kLow = {0};
inline constexpr Wire kHigh = ~kLow;

/// A word's wires, lowest bit first.
using Wires = std::vector<Wire>;

struct Gate {
  enum class Kind : uint8_t { Zero, Input, And, Xor };
  Kind kind = Kind::Zero;
  Wire a;  ///< For an input, `a.code` is its number.
  Wire b;
  Location location = 0;

  [[nodiscard]] bool is_logic() const { return kind == Kind::And || kind == Kind::Xor; }
};

/// An XOR-AND graph that folds constants and shares equal gates as it is built. Operands come first.
class Gates {
 public:
  [[nodiscard]] size_t size() const { return gates_.size(); }
  [[nodiscard]] uint32_t input_count() const { return input_count_; }
  const Gate& operator[](size_t gate) const { return gates_[gate]; }
  void set_location(Location location) { location_ = location; }

  Wire input();
  Wire both(Wire a, Wire b);
  Wire either(Wire a, Wire b) { return ~both(~a, ~b); }
  Wire differ(Wire a, Wire b);
  Wire choose(Wire select, Wire if_one, Wire if_zero);
  /// Replaces `sum` by the low bit of a + b + sum, and returns the carry. The path from `sum` is shortest.
  Wire full_add(Wire a, Wire b, Wire& sum);

  /// Whether `wire` is proved to be 0 for all inputs. Gives up on more than 16 of them.
  [[nodiscard]] bool never(Wire wire) const;

 private:
  Wire add(Gate::Kind kind, Wire a, Wire b);

  std::vector<Gate> gates_ = {{}};
  std::unordered_map<uint64_t, uint32_t> known_;
  uint32_t input_count_ = 0;
  Location location_ = 0;
};

enum class Logic {
  Lut3,     ///< Any function of three planes is one VPTERNLOG or LOP3.
  TwoInput  ///< AND, OR, XOR and AND-NOT (the first operand inverted) only, and NOT for an output.
};

/// One instruction: a function of up to three earlier values.
struct Lut {
  static constexpr std::array<uint8_t, 3> kOperandTables = {0xf0, 0xcc, 0xaa};

  static constexpr uint8_t kAnd = 0xc0;
  static constexpr uint8_t kOr = 0xfc;
  static constexpr uint8_t kXor = 0x3c;
  static constexpr uint8_t kAndNot = 0x0c;

  uint8_t size = 0;
  uint8_t table = 0;  ///< Bit 4a + 2b + c is the result, as in VPTERNLOG and LOP3.
  std::array<uint32_t, 3> operands{};
  Location location = 0;
};

/// Applies a lookup table to three words, bit by bit.
[[nodiscard]] uint64_t apply_table(uint8_t table, uint64_t a, uint64_t b, uint64_t c);

/// Values are numbered with the inputs first, then the lookups.
struct LutNetwork {
  uint32_t inputs = 0;
  std::vector<Lut> luts;
  std::vector<uint32_t> outputs;

  [[nodiscard]] std::vector<bool> inputs_read() const;
  /// Runs 64 lanes.
  [[nodiscard]] std::vector<uint64_t> simulate(std::vector<uint64_t> input_values) const;
};

}  // namespace verilane
