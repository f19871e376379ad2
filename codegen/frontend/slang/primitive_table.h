// The table of a user-defined primitive (IEEE 1800 clause 29), and the flip-flop or latch that it describes.
#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace verilane::lowering {

/// A set of the values 0, 1 and x.
using Levels = uint8_t;
inline constexpr Levels kLow = 1;
inline constexpr Levels kHigh = 2;
inline constexpr Levels kUnknown = 4;
inline constexpr Levels kAnyLevel = kLow | kHigh | kUnknown;

inline constexpr size_t kMostSequentialInputs = 10;  ///< The standard asks for 9.

/// Holds if each input has one of its levels.
using Cube = std::vector<Levels>;
/// Holds if any of its cubes does.
using Cover = std::vector<Cube>;

/// A value that is x where neither holds.
struct Function {
  Cover ones;
  Cover zeros;
};

struct TableRow {
  /// From the symbols of the source. `state_symbol` is 0 in a combinational table.
  TableRow(std::string_view symbols, char state_symbol, char output_symbol);

  Cube inputs;                 ///< After the change, if there is an edge.
  std::optional<size_t> edge;  ///< The input that changes.
  Levels before = 0;           ///< That input's.
  Levels state = kAnyLevel;
  Levels output = 0;  ///< One level, or none to keep the state.
};

/// A sequential table as hardware. It is exact while the clock or gate and the inputs that set or clear are
/// 0 or 1. Otherwise the state is x, unless the table gives one value whatever the state and the data are.
struct Storage {
  /// Inputs of which the table only says that a change gives x. The rest leaves them out of account.
  std::vector<size_t> notifiers;
  std::optional<size_t> clock;  ///< None for a latch.
  bool rises = true;

  Cover loads;  ///< Where the inputs alone decide the state.
  /// A latch's state there. A flip-flop's state after its edge elsewhere, with the state as a last input.
  Function next;
  Cover clears;  ///< These three divide a flip-flop's `loads` by the state: 0, 1 and x.
  Cover sets;
  Cover spoils;
};

/// The state after each change of one input. The place of an entry has these digits in base 3, from the
/// lowest up: the state, that input before the change, and each input after it. There x is 0, and kLow and
/// kHigh stand for themselves, as they do in the entries.
[[nodiscard]] std::vector<uint8_t> transitions_of(const std::vector<TableRow>& rows, size_t inputs,
                                                  size_t changed);

/// Nothing if the table acts on more than one edge.
[[nodiscard]] std::optional<Storage> storage_of(const std::vector<TableRow>& rows, size_t inputs,
                                                Levels initial);

}  // namespace verilane::lowering
