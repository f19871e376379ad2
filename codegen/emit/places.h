#pragma once
#include <map>

#include "codegen/emit/code.h"
#include "codegen/emit/state_layout.h"
#include "codegen/passes/array_kernel.h"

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
  /// Whether locals are members of `v`, because the cycle is too long for one function.
  [[nodiscard]] bool locals_are_shared() const {
    return plan_.cycle.size() > kLongestFunction && !plan_.stream;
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

  Arena& fixed() { return fixed_; }
  Arena& scratch() { return scratch_; }
  [[nodiscard]] const Code& tables() const { return tables_; }
  /// The inputs read so far, in the order of their columns.
  [[nodiscard]] const std::vector<uint32_t>& columns() const { return columns_; }

  /// g++ -O2 takes about a millisecond a statement up to here, and then grows faster than linearly.
  static constexpr size_t kLongestFunction = 2000;

 private:
  std::string column_arguments(size_t input);

  const ArrayPlan& plan_;
  StateLayout layout_;
  Arena fixed_;
  Arena scratch_;
  Code tables_;
  std::map<NodeId, std::string> pointers_;
  std::map<std::pair<std::string_view, std::vector<uint64_t>>, std::string> table_names_;
  std::vector<uint32_t> columns_;
};

[[nodiscard]] std::string literal(uint64_t value);

}  // namespace verilane
