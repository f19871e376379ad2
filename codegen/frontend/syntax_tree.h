// The output of `read_slang --dump-ast`.
#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace verilane::frontend {

/// One value of the dump. Its descendants follow it directly in the same vector.
struct Item {
  std::string_view key;
  std::string_view text;  ///< Without quotes, but still escaped.
  size_t size = 1;        ///< Itself and its descendants.

  [[nodiscard]] std::vector<const Item*> children() const;
  [[nodiscard]] std::span<const Item> subtree() const { return {this, size}; }
  /// An empty item if there is no such member.
  const Item& operator[](std::string_view name) const;
  [[nodiscard]] bool is(std::string_view kind) const { return (*this)["kind"].text == kind; }
  [[nodiscard]] std::string name() const;
  /// The first variable that an expression mentions, without its path.
  [[nodiscard]] std::string first_name() const;
  /// The branch of a conditional statement that a constant condition rules out, or "none".
  [[nodiscard]] std::string_view dead_branch() const;
};

/// A dimension, as in `[left:right]`.
struct Dimension {
  int64_t left = 0;
  int64_t right = 0;

  /// The first in the text of a type.
  static Dimension first_in(std::string_view type);
  [[nodiscard]] int64_t low() const { return std::min(left, right); }
  [[nodiscard]] int64_t high() const { return std::max(left, right); }
  [[nodiscard]] int64_t size() const { return high() - low() + 1; }
};

/// Its items are views of the dump.
class SyntaxTree {
 public:
  explicit SyntaxTree(std::string_view dump);

  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] const Item& root() const { return items_.front(); }

  /// The text of a type, with typedefs and enumerations spelt out.
  [[nodiscard]] std::string resolved(std::string_view type) const;
  [[nodiscard]] bool is_signed(std::string_view printed) const;
  /// Empty for a structure.
  [[nodiscard]] std::optional<uint64_t> bits_of(std::string_view printed) const;
  /// The dimension that a select on this type indexes.
  [[nodiscard]] std::optional<Dimension> outer_dimension(std::string_view type) const;
  /// The netlist's name for the variable or net that an expression names; empty if it names none.
  [[nodiscard]] std::string path_of(const Item& expression) const;
  /// The function or task that an expression calls; null if it calls none.
  [[nodiscard]] const Item* callee_of(const Item& expression) const;

 private:
  void add_type_parameters(const Item& item, std::string_view module,
                           std::unordered_map<std::string, std::string_view>& latest);
  void add_paths(const Item& scope, const std::string& prefix);

  std::vector<Item> items_;
  // All three are by address.
  std::unordered_map<std::string_view, std::string_view> aliases_;
  std::unordered_map<std::string_view, const Item*> subroutines_;
  std::unordered_map<std::string_view, std::string> paths_;
};

// A symbol is printed as its address, then its name.
[[nodiscard]] std::string_view address_in(std::string_view symbol);
[[nodiscard]] std::string symbol_name(std::string_view symbol);

/// The magnitude of a constant such as `-3`, `8'd200` or `40'h642e686578`, as bytes, lowest first. An x is 0.
[[nodiscard]] std::string constant_bytes(std::string_view text);
/// The low 32 bits of that, with the sign.
[[nodiscard]] int64_t constant_number(std::string_view text);

}  // namespace verilane::frontend
