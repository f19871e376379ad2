// A flat module as Yosys gives it: wires, cells and arrays.
#pragma once
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace verilane::frontend {

/// One bit of a wire, numbered across the module, or one of three constants.
using Bit = uint32_t;
inline constexpr Bit kZero = 0;
inline constexpr Bit kOne = 1;
inline constexpr Bit kUndefined = 2;  ///< x or z
[[nodiscard]] constexpr bool is_constant(Bit bit) { return bit <= kUndefined; }

/// Lowest bit first.
using Sig = std::vector<Bit>;

enum class Direction { None, Input, Output, Inout };

struct Wire {
  std::string_view name;
  bool is_named = false;  ///< By the source, rather than by Yosys.
  Bit first = 0;
  uint32_t width = 1;
  int64_t first_index = 0;  ///< The lower bound of the declared range.
  bool ascending = false;   ///< Declared as [low:high].
  bool is_signed = false;
  Direction direction = Direction::None;
  int64_t port_number = 0;
  Sig initial;  ///< Empty if there is no initial value.
  std::string_view source;

  [[nodiscard]] Sig bits() const;
  /// `name`, `name[i]` or `name[i:j]`, in the indices of the declaration.
  [[nodiscard]] std::string part_name(Bit lowest, size_t count) const;
};

struct Cell {
  std::string_view type;
  std::string_view name;
  std::string_view source;  ///< Yosys's `src` attribute; may be empty.
  Sig output;               ///< Y, Q or a read port's DATA.
  std::vector<std::pair<std::string_view, Sig>>
      inputs;  ///< With ARST_VALUE, which may be too wide for a number.
  std::vector<std::pair<std::string_view, int64_t>> parameters;
  std::string array;      ///< For a memory port, the array's name.
  std::string_view text;  ///< The FLAVOR of a `$check` or the FORMAT of a `$print`, with its escapes.

  [[nodiscard]] bool has(std::string_view port) const;
  /// Empty if there is no such port.
  [[nodiscard]] const Sig& input(std::string_view port) const;
  /// Zero if there is no such parameter.
  [[nodiscard]] int64_t number(std::string_view parameter) const;
  [[nodiscard]] bool flag(std::string_view parameter) const { return number(parameter) != 0; }

  [[nodiscard]] bool is_multiplexer() const { return type == "$mux" || type == "$pmux"; }
  [[nodiscard]] bool is_tristate() const { return type == "$tribuf" || type == "$_TBUF_"; }
  /// Whether the cell is part of an `if` or `case` statement.
  [[nodiscard]] bool is_branch() const { return name.find("$procmux$") != std::string_view::npos; }
  /// What a multiplexer may put on one output bit: the default, then a bit for each select.
  [[nodiscard]] Sig choices(size_t offset) const;
};

struct Array {
  std::string_view name;
  bool is_named = false;
  uint32_t width = 1;
  uint32_t depth = 0;
  int64_t first_index = 0;
  std::string_view source;
};

/// Its names are views of the text that it was read from.
struct Netlist {
  std::string_view source;
  std::vector<Wire> wires;  ///< In the order of their bits.
  std::deque<Cell> cells;   ///< Adding one moves no other.
  std::vector<Array> arrays;
  std::vector<std::pair<Bit, Bit>> joins;  ///< Pairs of bits that are the same net.
  Bit bit_count = kUndefined + 1;

  /// Appends a wire and numbers its bits.
  Wire& add_wire(Wire wire);
  Bit add_bit() { return add_wire({}).first; }
  [[nodiscard]] const Wire& wire_of(Bit bit) const;
};

/// Which bits are the same net, and what drives each, as of its construction.
class Connectivity {
 public:
  struct Driver {
    const Cell* cell = nullptr;
    uint32_t offset = 0;  ///< In the cell's output.
  };

  explicit Connectivity(const Netlist& netlist);

  /// The one bit that stands for a net; a constant if the net is tied to one.
  [[nodiscard]] Bit net(Bit bit) const { return nets_[bit]; }
  [[nodiscard]] Sig nets(std::span<const Bit> bits) const;
  /// The last driver, if there are several.
  [[nodiscard]] Driver driver(Bit bit) const { return drivers_[nets_[bit]]; }

 private:
  std::vector<Bit> nets_;
  std::vector<Driver> drivers_;
};

}  // namespace verilane::frontend
