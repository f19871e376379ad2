#include "codegen/frontend/hazards.h"

#include <algorithm>

namespace verilane::frontend {
namespace {

/// Looks through an inverter, which is how slang indexes an ascending range.
std::optional<bool> known_value(const Connectivity& connectivity, Bit bit) {
  const auto [cell, offset] = connectivity.driver(bit);
  const bool is_inverted = cell != nullptr && cell->type == "$not" && offset < cell->input("A").size();
  const Bit net = connectivity.net(is_inverted ? cell->input("A")[offset] : bit);
  if (!is_constant(net)) return std::nullopt;
  return (net == kOne) != is_inverted;
}

bool is_undefined(Bit bit) { return bit == kUndefined; }

/// slang reads an element with a `$bmux` padded with x, then multiplexers that choose x when the index is
/// out of range. The hazard is built in the same shape, with 1 for x. None stands for "never".
class HazardFinder {
 public:
  explicit HazardFinder(Draft& draft) : draft_(draft), build_(draft.builder()) {}

  void find() {
    for (const Cell& cell : draft_.netlist().cells) {
      if (cell.output.empty()) continue;
      draft_.locate(cell.source);
      if (cell.type == "$div" || cell.type == "$mod") add("division by zero", cell, divides_by_zero(cell));
      if (cell.type == "$shiftx" && !is_write(cell)) add("out-of-range select", cell, part_select(cell));
      if (cell.type == "$bmux") selects_[&cell] = element_select(cell);
      if (cell.type == "$mux") guard(cell);
    }
    for (const Cell& cell : draft_.netlist().cells)
      if (selects_.contains(&cell)) add("out-of-range select", cell, selects_[&cell]);
  }

 private:
  void add(std::string what, const Cell& cell, NodeId happens) {
    if (happens == NodeId::None) return;
    draft_.graph().hazards.push_back({std::move(what), happens, draft_.locate(cell.source)});
  }

  [[nodiscard]] const Cell* driver(const Sig& bits) const {
    return bits.empty() ? nullptr : draft_.connectivity().driver(bits[0]).cell;
  }

  /// slang moves the data of a write into place by the negated index.
  [[nodiscard]] bool is_write(const Cell& shift) const {
    const Cell* index = driver(shift.input("B"));
    return index != nullptr && index->type == "$neg" && index->source == shift.source;
  }

  NodeId divides_by_zero(const Cell& cell) {
    if (bounds_of(draft_, cell.input("B"), false).low > 0) return NodeId::None;
    return build_.equals(draft_.read(cell.input("B")), 0);
  }

  /// Whether `index` lies outside `allowed`, whose numbers are not negative.
  NodeId outside(const Sig& index, bool is_signed, Bounds allowed) {
    const Bounds bounds = bounds_of(draft_, index, is_signed);
    if (bounds.low >= allowed.low && bounds.high <= allowed.high) return NodeId::None;
    const NodeId value = draft_.read(index);
    const NodeId too_low = build_.below(value, allowed.low);
    const NodeId too_high = build_.invert(build_.below(value, std::max<int64_t>(allowed.high + 1, 0)));
    const NodeId either = build_.binary(Op::Or, too_low, too_high);
    return bounds.low < 0 ? build_.binary(Op::Or, either, draft_.read_bit(index.back())) : either;
  }

  /// The positions between the runs of x that pad a value.
  static Bounds unpadded(const Sig& bits) {
    return {std::ranges::find_if_not(bits, is_undefined) - bits.begin(),
            bits.rend() - std::find_if_not(bits.rbegin(), bits.rend(), is_undefined) - 1};
  }

  NodeId part_select(const Cell& cell) {
    const auto [low, high] = unpadded(cell.input("A"));
    const auto width = static_cast<int64_t>(cell.output.size());
    return outside(cell.input("B"), cell.flag("B_SIGNED"), {low, high + 1 - width});
  }

  NodeId element_select(const Cell& cell) {
    const auto [low, high] = unpadded(cell.input("A"));
    const auto width = static_cast<int64_t>(cell.output.size());
    return outside(cell.input("S"), false, {low / width, high / width});
  }

  /// Takes over the hazards of its arms, if this multiplexer is part of the same select.
  void guard(const Cell& mux) {
    const auto is_select = [&](const Sig& arm) {
      return selects_.contains(driver(arm)) && driver(arm)->source == mux.source;
    };
    if (!is_select(mux.input("A")) && !is_select(mux.input("B"))) return;
    const auto take = [&](const Sig& arm) {
      if (is_select(arm)) return selects_.extract(driver(arm)).mapped();
      return std::ranges::all_of(arm, is_undefined) ? build_.constant(1, 1) : NodeId::None;
    };
    const NodeId if_zero = take(mux.input("A"));
    const NodeId if_one = take(mux.input("B"));
    if (const std::optional<bool> choice = outcome(mux.input("S"))) {
      selects_[&mux] = *choice ? if_one : if_zero;
      return;
    }
    const NodeId never = build_.constant(1, 0);
    selects_[&mux] = build_.mux(draft_.read(mux.input("S")), if_one == NodeId::None ? never : if_one,
                                if_zero == NodeId::None ? never : if_zero);
  }

  /// The result of a range check, if the index is too narrow to change it.
  [[nodiscard]] std::optional<bool> outcome(const Sig& condition) const {
    const Cell* test = driver(condition);
    if (test == nullptr || (test->type != "$lt" && test->type != "$ge"))
      return known_value(draft_.connectivity(), condition[0]);
    const Bounds a = bounds_of(draft_, test->input("A"), test->flag("A_SIGNED"));
    const Bounds b = bounds_of(draft_, test->input("B"), test->flag("B_SIGNED"));
    if (a.high >= b.low && a.low < b.high) return std::nullopt;
    return (a.high < b.low) == (test->type == "$lt");
  }

  Draft& draft_;
  Builder& build_;
  std::unordered_map<const Cell*, NodeId> selects_;
};

}  // namespace

Bounds bounds_of(const Draft& draft, const Sig& bits, bool is_signed) {
  constexpr int64_t kFar = int64_t{1} << 60;
  Bounds bounds;
  for (size_t i = bits.size(); i-- > 0;) {
    const std::optional<bool> known = known_value(draft.connectivity(), bits[i]);
    const int64_t weight = is_signed && i + 1 == bits.size() ? -1 : 1;
    const int64_t least = known.value_or(false) ? weight : 0;
    const int64_t most = known.value_or(true) ? weight : 0;
    bounds.low = std::clamp(bounds.low * 2 + std::min(least, most), -kFar, kFar);
    bounds.high = std::clamp(bounds.high * 2 + std::max(least, most), -kFar, kFar);
  }
  return bounds;
}

void add_operator_hazards(Draft& draft) { HazardFinder(draft).find(); }

}  // namespace verilane::frontend
