#pragma once
#include <map>
#include <utility>

#include "codegen/emit/code.h"
#include "codegen/ir/graph/state_layout.h"
#include "codegen/passes/array/array_kernel.h"

namespace verilane {

/// Where each value of an array kernel lives, as C++ expressions. Changing words of up to 64 bits are local
/// variables; everything else is in one of three buffers: `state`, `fixed` (invariants) and `scratch`.
class Places {
 public:
  explicit Places(const ArrayPlan& plan);

  [[nodiscard]] const Graph& graph() const { return plan_.graph; }
  [[nodiscard]] const StateLayout& layout() const { return layout_; }
  [[nodiscard]] bool is_narrow(NodeId id) const { return graph()[id].copies == 1 && graph()[id].width <= 64; }
  /// Whether the node is a narrow value that lives only within a cycle.
  [[nodiscard]] bool is_local(NodeId id) const;
  /// The narrow registers that change, in order. A kernel keeps them in its `Registers`.
  [[nodiscard]] const std::vector<uint32_t>& narrow_registers() const { return narrow_registers_; }
  /// Whether `Registers` is one array, for a loop to load and store: g++ is quadratic in a run of such
  /// copies.
  [[nodiscard]] bool registers_are_indexed() const {
    constexpr size_t kMostNamedRegisters = 500;
    return narrow_registers_.size() > kMostNamedRegisters && !plan_.stream;
  }

  /// A narrow node as a u64.
  std::string value(NodeId id);
  /// Any node as a pointer to its words.
  std::string words(NodeId id);
  /// Word `i` of a node that is not an array.
  std::string word(NodeId id, const std::string& i);
  /// A plane's vector `at`, of type P.
  std::string plane(const PlaneOf& plane);
  /// A narrow changing register, as a member of `Registers`.
  [[nodiscard]] std::string register_member(size_t reg) const;
  /// The call that reads a narrow input.
  std::string read_input(size_t input);
  /// Names a constant array.
  std::string table(std::string_view type, const std::vector<uint64_t>& values);

  /// The locals spelled since the last call.
  std::vector<NodeId> take_spelled_locals() { return std::exchange(spelled_locals_, {}); }

  Arena& fixed() { return fixed_; }
  Arena& scratch() { return scratch_; }
  [[nodiscard]] const Code& tables() const { return tables_; }
  /// The inputs read so far, in the order of their columns.
  [[nodiscard]] const std::vector<uint32_t>& columns() const { return columns_; }

 private:
  std::string column_arguments(size_t input);

  const ArrayPlan& plan_;
  StateLayout layout_;
  std::vector<uint32_t> narrow_registers_;
  Arena fixed_;
  Arena scratch_;
  Code tables_;
  std::map<NodeId, std::string> pointers_;
  std::map<std::pair<std::string_view, std::vector<uint64_t>>, std::string> table_names_;
  std::vector<uint32_t> columns_;
  std::vector<NodeId> spelled_locals_;
};

[[nodiscard]] std::string literal(uint64_t value);
[[nodiscard]] std::string local_name(NodeId id);

}  // namespace verilane
