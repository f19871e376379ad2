// The values and steps of an array kernel, as C++.
#pragma once
#include "codegen/emit/code.h"
#include "codegen/ir/kernel/array.h"

namespace verilane {

[[nodiscard]] std::string literal(uint64_t value);

/// The member of `Registers` in which a GPU's thread has the mask of one term of a shift.
[[nodiscard]] std::string mask_name(NodeId node, size_t first_copy, int64_t by);

class ValueNames {
 public:
  explicit ValueNames(const ArrayPlan& plan);

  /// A node of up to 64 bits, as a u64.
  [[nodiscard]] std::string value(NodeId id) const { return word(id, "0"); }
  /// A pointer to a node's words.
  [[nodiscard]] std::string words(NodeId id) const { return words(id, plan_.home(id)); }
  [[nodiscard]] std::string words(NodeId id, const Home& home) const;
  /// Word `i` of a node that is not an array.
  [[nodiscard]] std::string word(NodeId id, const std::string& i) const {
    return word(id, i, plan_.home(id));
  }
  [[nodiscard]] std::string word(NodeId id, const std::string& i, const Home& home) const;
  /// A value that is used as an index, held below 2^32.
  [[nodiscard]] std::string saturated(NodeId id) const;
  /// A plane's vector `at`, of type P.
  [[nodiscard]] std::string plane(const PlaneOf& plane) const;
  /// The like for a plane of an array register.
  [[nodiscard]] std::string state_plane(uint32_t reg, uint32_t bit) const;
  /// A narrow register, as a member of `Registers`.
  [[nodiscard]] std::string member(size_t reg) const;
  /// The arguments that find a column.
  [[nodiscard]] const std::string& column(size_t index) const { return columns_[index]; }

 private:
  const ArrayPlan& plan_;
  const Graph& graph_ = plan_.graph;
  std::vector<std::string> columns_;
};

void write_steps(Code& code, std::span<const Step> steps, const ArrayPlan& plan, const ValueNames& names);

}  // namespace verilane
