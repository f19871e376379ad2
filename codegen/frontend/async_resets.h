// slang makes a flip-flop only of a bit that the clocked branch assigns. A bit that only the asynchronous
// reset assigns is tied to its initial value, and the reset's value is left in the syntax tree alone.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "codegen/frontend/netlist.h"
#include "codegen/frontend/source_map.h"
#include "codegen/frontend/syntax_tree.h"

namespace verilane::frontend {

/// Some bits of a variable or a net.
struct Selection {
  /// Takes `count` of `size` equal parts, from the `first`.
  struct Step {
    int64_t first = 0;
    int64_t count = 1;
    int64_t size = 1;

    bool operator==(const Step&) const = default;
  };

  std::string path;
  std::vector<Step> steps;
  bool is_exact = true;  ///< If not, any of these bits may be meant.

  bool operator==(const Selection&) const = default;
};

struct AsyncReset {
  struct Write {
    Selection target;
    std::string value;  ///< As slang prints it; empty if it is not constant.
  };

  Selection trigger;
  bool is_active_high = true;
  std::vector<Write> writes;
  std::string module;
};

/// What the reset branch of a process's body does, if it has one.
[[nodiscard]] std::optional<AsyncReset> read_async_reset(const SyntaxTree& tree, const Item& body);

/// Makes each such bit a latch that the reset opens. Throws `reset-only` where its value is not known.
void restore_reset_only_bits(Netlist& netlist, std::span<const AsyncReset> resets, SourceMap& source_map);

}  // namespace verilane::frontend
