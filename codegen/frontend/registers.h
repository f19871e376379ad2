#pragma once
#include "codegen/frontend/draft.h"

namespace verilane::frontend {

[[nodiscard]] bool is_register(const Cell& cell);

/// Turns flip-flop and latch cells into registers named after their variables.
class RegisterImporter {
 public:
  /// Adds the registers and binds the nets that they drive.
  explicit RegisterImporter(Draft& draft);

  /// Gives each its inputs, once every cell is defined. Refuses an asynchronous load of a changing value.
  void connect();

 private:
  /// The part of a cell that holds neighbouring bits of one variable, or several one-bit latches that do.
  struct Part {
    const Cell* cell = nullptr;
    size_t offset = 0;
    Sig bits;
    Sig data;
    size_t index = 0;  ///< In the graph's registers.
  };

  void add_bit(const Cell& cell, size_t offset);
  void declare(Part& part);
  void connect_flip_flop(const Part& part, Register& reg);
  void connect_latch(const Part& part, Register& reg);
  void require_fixed(NodeId value, const Register& reg);
  const std::optional<Bits>& fixed_value(NodeId id);

  Draft& draft_;
  std::vector<Part> parts_;
  std::unordered_map<NodeId, std::optional<Bits>> fixed_values_;
};

}  // namespace verilane::frontend
