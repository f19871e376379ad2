// Each cell means what its model in Yosys's simlib.v says, with 0 in place of x.
#include "codegen/frontend/operators.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/diagnostic.h"

namespace verilane::frontend {
namespace {

class OperatorImporter {
 public:
  OperatorImporter(Draft& draft, const Cell& cell) : draft_(draft), cell_(cell), build_(draft.builder()) {}

  NodeId import() {
    for (const auto family :
         {&OperatorImporter::selection, &OperatorImporter::arithmetic, &OperatorImporter::logic,
          &OperatorImporter::comparison, &OperatorImporter::shift})
      if (const NodeId value = (this->*family)(); value != NodeId::None) return build_.resize(value, width_);
    throw input_error("unsupported-cell", draft_.source_map().location(cell_.source, ""),
                      fmt::format("this needs Yosys's {} cell, which cannot be simulated", cell_.type));
  }

 private:
  [[nodiscard]] bool is(std::string_view type) const { return cell_.type == type; }
  [[nodiscard]] uint32_t size(std::string_view port) const { return cell_.input(port).size(); }
  [[nodiscard]] uint32_t widest_operand() const { return std::max({size("A"), size("B"), 1U}); }

  NodeId read(std::string_view port) { return draft_.read(cell_.input(port)); }
  [[nodiscard]] Sig resized(std::string_view port, uint32_t width, bool is_signed) const {
    Sig bits = cell_.input(port);
    bits.resize(width, is_signed && !bits.empty() ? bits.back() : kZero);
    return bits;
  }
  NodeId read(std::string_view port, uint32_t width, bool is_signed) {
    return draft_.read(resized(port, width, is_signed));
  }
  /// Operands are read in a fixed order, so that node numbers do not depend on the C++ compiler.
  std::pair<NodeId, NodeId> operands(uint32_t width) {
    return {read("A", width, both_signed_), read("B", width, both_signed_)};
  }
  NodeId combine(Op op, std::pair<NodeId, NodeId> pair) { return build_.binary(op, pair.first, pair.second); }

  NodeId zero(uint32_t width) { return build_.constant(width, 0); }
  NodeId sign(NodeId a) { return build_.extract(a, build_.width(a) - 1, 1); }
  NodeId negate(NodeId a) { return build_.binary(Op::Sub, zero(build_.width(a)), a); }
  NodeId negate_if(NodeId condition, NodeId a) { return build_.mux(condition, negate(a), a); }
  NodeId any(NodeId a) { return build_.width(a) == 1 ? a : build_.unary(Op::ReduceOr, a); }
  [[nodiscard]] bool may_be_negative(std::string_view port) const {
    return size(port) > 0 && draft_.connectivity().net(cell_.input(port).back()) != kZero;
  }

  NodeId selection() {
    if (cell_.is_multiplexer()) return multiplexer();
    if (cell_.is_tristate()) {
      const auto [enable, value] = std::pair{read(is("$tribuf") ? "EN" : "E"), read("A")};
      return build_.mux(enable, value, zero(width_));
    }
    if (!is("$bwmux") && !is("$bmux") && !is("$demux")) return NodeId::None;
    const auto [a, select] = std::pair{read("A"), read("S")};
    if (is("$bwmux")) return build_.blend(select, read("B"), a);
    return is("$bmux") ? build_.window(a, select, width_, width_) : demultiplexer(a, select);
  }

  /// At most one select of a `$pmux` is set.
  NodeId multiplexer() {
    NodeId value = read("A");
    for (size_t i = 0; i < size("S"); ++i) {
      const NodeId select = draft_.read_bit(cell_.input("S")[i]);
      value = build_.mux(select, draft_.read(std::span(cell_.input("B")).subspan(i * width_, width_)), value);
    }
    return value;
  }

  NodeId demultiplexer(NodeId a, NodeId select) {
    if (size("A") == 1) return build_.binary(Op::Shl, build_.resize(a, width_), select);
    std::vector<NodeId> words(width_ / size("A"));
    const NodeId decoded = build_.binary(Op::Shl, build_.constant(words.size(), 1), select);
    const NodeId nothing = zero(size("A"));
    for (uint32_t i = 0; i < words.size(); ++i)
      words[i] = build_.mux(build_.extract(decoded, i, 1), a, nothing);
    return build_.concat(std::move(words));
  }

  NodeId arithmetic() {
    if (is("$add")) return combine(Op::Add, operands(width_));
    if (is("$sub")) return combine(Op::Sub, operands(width_));
    if (is("$mul")) return combine(Op::Mul, operands(width_));
    if (is("$div")) return divide(Op::Div);
    if (is("$mod")) return divide(Op::Rem);
    if (is("$pow")) return power();
    if (is("$pos")) return read("A", width_, a_signed_);
    if (is("$neg")) return negate(read("A", width_, a_signed_));
    return NodeId::None;
  }

  /// A quotient is rounded towards zero, and a remainder has the dividend's sign.
  NodeId divide(Op op) {
    const auto [a, b] = operands(std::max(widest_operand(), width_));
    if (!both_signed_) return build_.binary(op, a, b);
    const NodeId magnitude = combine(op, {negate_if(sign(a), a), negate_if(sign(b), b)});
    return negate_if(op == Op::Rem ? sign(a) : combine(Op::Xor, {sign(a), sign(b)}), magnitude);
  }

  NodeId power() {
    const bool may_invert = cell_.flag("B_SIGNED") && may_be_negative("B");
    const NodeId value = natural_power(draft_.connectivity().nets(cell_.input("B")));
    if (!may_invert) return value;
    // A negative exponent gives 0, unless the base is 1 or -1: then only its parity counts, as it has above.
    const NodeId base = read("A", size("A") + 1, a_signed_);
    const NodeId is_unit = combine(Op::Or, {build_.equals(base, 1), build_.equals(negate(base), 1)});
    const NodeId vanishes = combine(Op::And, {sign(read("B")), build_.invert(is_unit)});
    return build_.mux(vanishes, zero(width_), value);
  }

  /// Squares and multiplies. After as many squarings as it has bits, a number is 0 or 1 and stays so.
  NodeId natural_power(Sig exponent) {
    while (!exponent.empty() && exponent.back() == kZero) exponent.pop_back();
    NodeId square = read("A", width_, a_signed_);
    NodeId value = build_.constant(width_, 1);
    if (const Bits* base = build_.graph().constant(square); base != nullptr && base->saturated() == 2)
      return build_.binary(Op::Shl, value, draft_.read(exponent));
    for (size_t i = 0; i < exponent.size() && i <= width_; ++i) {
      const NodeId take =
          any(draft_.read(std::span(exponent).subspan(i, i < width_ ? 1 : exponent.size() - i)));
      value = build_.mux(take, build_.binary(Op::Mul, value, square), value);
      square = build_.binary(Op::Mul, square, square);
    }
    return value;
  }

  NodeId logic() {
    if (is("$not")) return build_.invert(read("A", width_, a_signed_));
    if (is("$and")) return combine(Op::And, operands(width_));
    if (is("$or")) return combine(Op::Or, operands(width_));
    if (is("$xor")) return combine(Op::Xor, operands(width_));
    if (is("$xnor")) return build_.invert(combine(Op::Xor, operands(width_)));
    if (is("$logic_not")) return build_.invert(any(read("A")));
    if (is("$logic_and")) return combine(Op::And, {any(read("A")), any(read("B"))});
    if (is("$logic_or")) return combine(Op::Or, {any(read("A")), any(read("B"))});
    if (is("$reduce_or") || is("$reduce_bool")) return any(read("A"));
    if (is("$reduce_xor")) return build_.unary(Op::ReduceXor, read("A"));
    if (is("$reduce_xnor")) return build_.invert(build_.unary(Op::ReduceXor, read("A")));
    if (is("$reduce_and") && size("A") == 0) return build_.constant(1, 1);
    if (is("$reduce_and")) return combine(Op::Eq, {read("A"), build_.constant(Bits::ones(size("A")))});
    return NodeId::None;
  }

  NodeId comparison() {
    if (is("$eq") || is("$eqx")) return equal();
    if (is("$ne") || is("$nex")) return build_.invert(equal());
    if (is("$lt")) return less("A", "B");
    if (is("$gt")) return less("B", "A");
    if (is("$ge")) return build_.invert(less("A", "B"));
    if (is("$le")) return build_.invert(less("B", "A"));
    return NodeId::None;
  }

  /// `===` and a case item take a literal x at its word, and no two-state value is x.
  NodeId equal() {
    const uint32_t width = widest_operand();
    if (is("$eqx") || is("$nex") || cell_.is_branch()) {
      const auto is_literal_x = [](Bit bit) { return bit == kUndefined; };
      if (!std::ranges::equal(resized("A", width, both_signed_), resized("B", width, both_signed_), {},
                              is_literal_x, is_literal_x))
        return zero(1);
    }
    return combine(Op::Eq, operands(width));
  }

  /// Flipping the sign bits turns signed order into unsigned order.
  NodeId less(std::string_view left, std::string_view right) {
    const uint32_t width = widest_operand();
    const auto [a, b] = std::pair{read(left, width, both_signed_), read(right, width, both_signed_)};
    if (!both_signed_) return build_.binary(Op::Less, a, b);
    Bits top(width);
    top.set_bit(width - 1, true);
    const NodeId flip = build_.constant(top);
    return combine(Op::Less, {build_.binary(Op::Xor, a, flip), build_.binary(Op::Xor, b, flip)});
  }

  NodeId shift() {
    if (is("$shl") || is("$sshl")) return combine(Op::Shl, {read("A", width_, a_signed_), read("B")});
    if (!is("$shr") && !is("$sshr") && !is("$shift") && !is("$shiftx")) return NodeId::None;
    const bool extends = a_signed_ && !is("$shiftx");
    const NodeId a = extends ? read("A", std::max(size("A"), width_), true) : read("A");
    const NodeId amount = read("B");
    if (is("$sshr") && a_signed_) {
      const NodeId fill = build_.repeat(sign(a), build_.width(a));
      const NodeId shifted = build_.window(build_.binary(Op::Xor, a, fill), amount, 1, build_.width(a));
      return build_.binary(Op::Xor, shifted, fill);
    }
    const NodeId down = build_.window(a, amount, 1, width_);
    if (is("$shr") || is("$sshr") || !cell_.flag("B_SIGNED") || !may_be_negative("B")) return down;
    const NodeId up = combine(Op::Shl, {build_.resize(a, width_), negate(amount)});
    return build_.mux(sign(amount), up, down);
  }

  Draft& draft_;
  const Cell& cell_;
  Builder& build_;
  uint32_t width_ = cell_.output.size();
  bool a_signed_ = cell_.flag("A_SIGNED");
  bool both_signed_ = a_signed_ && cell_.flag("B_SIGNED");
};

}  // namespace

NodeId import_operator(Draft& draft, const Cell& cell) { return OperatorImporter(draft, cell).import(); }

}  // namespace verilane::frontend
