#include "codegen/frontend/signed_selects.h"

#include <algorithm>

namespace verilane::frontend {
namespace {

bool is_select(const Item& item) { return item.is("ElementSelect") || item.is("RangeSelect"); }

/// A typedef is printed from its address on.
bool has_typedef(const Item& item) { return item["type"].text.find_first_of("0123456789") == 0; }

/// An element of `logic signed [1:0][8:1]` is given the range [7:0].
bool has_lost_range(const Item& element) {
  const std::string_view array = element["value"]["type"].text;
  const size_t inner = array.find("][");
  if (!element.is("ElementSelect") || has_typedef(element) || has_typedef(element["value"]) ||
      inner == std::string_view::npos || array.find_first_of("${") != std::string_view::npos)
    return false;
  return !element["type"].text.ends_with(array.substr(inner + 1));
}

/// A select from a signed typedef is taken for signed, and so is arithmetic on it.
class SignFinder {
 public:
  explicit SignFinder(const SyntaxTree& tree) : tree_(tree) {}

  /// The select whose sign changes what this expression does with its operands; null if there is none.
  [[nodiscard]] const Item* harming(const Item& item) const {
    if (item.is("ElementSelect")) return culprit(item["selector"]);
    if (item.is("RangeSelect")) return culprit(item["left"]);
    if (item.is("Conversion")) return extends_sign(item) ? culprit(item["operand"]) : nullptr;
    if (!item.is("BinaryOp") && !item.is("ConditionalOp")) return nullptr;
    const std::string_view op = item["op"].text;
    if (op == "ArithmeticShiftRight") return culprit(item["left"]);
    if (op.starts_with("Logical") || op == "ArithmeticShiftLeft") return nullptr;
    const bool reads_sign = op == "Divide" || op == "Mod" || op == "Power" || op.find("Than") != op.npos;
    return reads_sign || extends_sign(item["left"]) || extends_sign(item["right"]) ? either_side(item)
                                                                                   : nullptr;
  }

 private:
  [[nodiscard]] bool extends_sign(const Item& item) const {
    return item.is("Conversion") && tree_.is_signed(item["type"].text) &&
           tree_.bits_of(item["type"].text) > tree_.bits_of(item["operand"]["type"].text);
  }

  /// The select that makes an expression signed when it should not be.
  [[nodiscard]] const Item* culprit(const Item& item) const {
    if (item.size == 1 || !tree_.is_signed(item["type"].text)) return nullptr;
    if (is_select(item)) {
      const bool is_packed = tree_.resolved(item["value"]["type"].text).find("$[") == std::string::npos;
      return is_packed && has_typedef(item["value"]) && !has_typedef(item) ? &item : nullptr;
    }
    if (item.is("UnaryOp")) return culprit(item["operand"]);
    if (item["op"].text.find("Shift") != std::string_view::npos) return culprit(item["left"]);
    return item.is("BinaryOp") || item.is("ConditionalOp") ? either_side(item) : nullptr;
  }

  [[nodiscard]] const Item* either_side(const Item& item) const {
    const Item* left = culprit(item["left"]);
    return left != nullptr ? left : culprit(item["right"]);
  }

  const SyntaxTree& tree_;
};

}  // namespace

std::optional<MisreadSelect> find_misread_select(const SyntaxTree& tree, const Item& expression) {
  if (is_select(expression) && has_lost_range(expression["value"]))
    return MisreadSelect{expression.first_name(), "would lose the inner range of a signed array",
                         "declare that range as [N:0], or the array unsigned"};
  if (const Item* select = SignFinder(tree).harming(expression))
    return MisreadSelect{select->first_name(), "would be signed, because its type is a signed typedef",
                         "wrap the select in $unsigned(), or in $signed() if that is what it means"};
  return std::nullopt;
}

}  // namespace verilane::frontend
