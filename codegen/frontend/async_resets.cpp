#include "codegen/frontend/async_resets.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane::frontend {
namespace {

std::optional<int64_t> known_number(const Item& expression) {
  const std::string_view text = expression["constant"].text;
  return text.empty() ? std::nullopt : std::optional(constant_number(text));
}

/// The first and last index that a select takes, if they are constant.
std::optional<Dimension> selected_indices(const Item& select) {
  const bool is_element = select.is("ElementSelect");
  const std::optional<int64_t> left = known_number(select[is_element ? "selector" : "left"]);
  const std::optional<int64_t> right = is_element ? left : known_number(select["right"]);
  if (!left || !right) return std::nullopt;
  const std::string_view kind = select["selectionKind"].text;
  if (kind == "IndexedUp") return Dimension{*left, *left + *right - 1};
  if (kind == "IndexedDown") return Dimension{*left, *left - *right + 1};
  return Dimension{*left, *right};
}

Selection selection_of(const SyntaxTree& tree, const Item& expression) {
  if (!expression.is("ElementSelect") && !expression.is("RangeSelect") && !expression.is("MemberAccess"))
    return {tree.path_of(expression)};
  Selection selection = selection_of(tree, expression["value"]);
  const std::optional<Dimension> whole = tree.outer_dimension(expression["value"]["type"].text);
  const std::optional<Dimension> part = selected_indices(expression);
  selection.is_exact &= whole && part && part->low() >= whole->low() && part->high() <= whole->high();
  if (whole && part && selection.is_exact) {
    const int64_t first =
        whole->left < whole->right ? whole->right - part->high() : part->low() - whole->right;
    selection.steps.push_back({first, part->size(), whole->size()});
  }
  return selection;
}

class ResetBranchReader {
 public:
  explicit ResetBranchReader(const SyntaxTree& tree) : tree_(tree) {}

  /// `surely` is false inside a loop, a task or a choice that is not constant.
  void read(const Item& item, bool surely) {
    if (item.is("Assignment")) return read_write(item["left"], item["right"]["constant"].text, surely);
    if (const Item* callee = tree_.callee_of(item); callee != nullptr && called_.insert(callee).second)
      read(*callee, false);
    const std::string_view kind = item["kind"].text;
    const std::string_view dead = item.dead_branch();
    const bool is_straight =
        kind.empty() || kind == "Block" || kind == "List" || kind == "ExpressionStatement" || dead != "none";
    for (const Item* child : item.children())
      if (child->size > 1 && child->key != dead) read(*child, surely && is_straight);
  }

  std::vector<AsyncReset::Write> writes;

 private:
  void read_write(const Item& target, std::string_view value, bool surely) {
    for (const Item* part : target["operands"].children()) read_write(*part, value, false);
    Selection selection = selection_of(tree_, target);
    selection.is_exact &= surely && !value.empty() && value.find('{') == std::string_view::npos;
    if (!selection.path.empty()) writes.push_back({std::move(selection), std::string(value)});
  }

  const SyntaxTree& tree_;
  std::set<const Item*> called_;
};

/// The `if` that follows any declarations and assignments at the head of a process.
const Item* last_statement(const Item* statement) {
  if (statement->is("Block")) return last_statement(&(*statement)["body"]);
  const std::vector<const Item*> list = (*statement)["list"].children();
  return list.empty() ? statement : last_statement(list.back());
}

/// Also for an unpacked constant, as in `'{4'b0,4'b0}`.
bool is_all_zero(std::string_view constant) {
  return !constant.empty() && std::ranges::all_of(split(constant, ','), [](std::string_view element) {
    return constant_bytes(element.substr(element.rfind('{') + 1)).empty();
  });
}

Sig constant_bits(std::string_view constant, size_t width) {
  const std::string bytes = constant_bytes(constant);
  Sig bits;
  for (bool inverts = false; bits.size() < width;) {  // Negating inverts the bits above the lowest 1.
    const size_t i = bits.size();
    const bool is_set = i / 8 < bytes.size() && (bytes[i / 8] >> i % 8 & 1) != 0;
    bits.push_back(is_set != inverts ? kOne : kZero);
    inverts |= is_set && constant.starts_with('-');
  }
  return bits;
}

class ResetRestorer {
 public:
  ResetRestorer(Netlist& netlist, SourceMap& source_map) : netlist_(netlist), source_map_(source_map) {
    for (const Wire& wire : netlist.wires)
      if (wire.is_named) first_bits_[wire.name] = wire.first;
    for (Cell& cell : netlist.cells)
      if (cell.type == "$buf" && std::ranges::all_of(cell.input("A"), is_constant))
        for (size_t i = 0; i < cell.output.size(); ++i)
          ties_[cell.output[i]] = {&cell.output[i], cell.input("A")[i]};
  }

  void restore(const AsyncReset& reset) {
    std::map<Bit, Bit> values;
    for (const auto& [target, value] : reset.writes) {
      const Sig bits = bits_of(target);
      if (std::ranges::none_of(bits, [&](Bit bit) { return ties_.contains(bit); })) continue;
      const Sig constant = target.is_exact ? constant_bits(value, bits.size()) : Sig();
      const bool clears = is_all_zero(value);
      for (size_t i = 0; i < bits.size(); ++i) {
        if (!ties_.contains(bits[i])) continue;
        Bit& known = values.emplace(bits[i], start_of(bits[i])).first->second;
        if (target.is_exact) {
          known = constant[i];
        } else if (!clears || known != kZero) {
          known = kUndefined;
        }
      }
    }
    for (const auto& [bit, value] : values)
      if (value != start_of(bit)) add_latch(reset, bit, value);
  }

 private:
  struct Tie {
    Bit* output = nullptr;
    Bit initial = kUndefined;
  };

  [[nodiscard]] Bit start_of(Bit bit) const { return ties_.at(bit).initial == kOne ? kOne : kZero; }

  [[nodiscard]] Sig bits_of(const Selection& selection) const {
    const auto found = first_bits_.find(selection.path);
    if (found == first_bits_.end()) return {};
    Bit first = found->second;
    uint32_t width = netlist_.wire_of(first).width;
    for (const Selection::Step& step : selection.steps) {
      first += width / step.size * step.first;
      width = width / step.size * step.count;
    }
    return Wire{.first = first, .width = width}.bits();
  }

  void add_latch(const AsyncReset& reset, Bit bit, Bit value) {
    const Sig trigger = bits_of(reset.trigger);
    Wire& wire = netlist_.wires[&netlist_.wire_of(bit) - netlist_.wires.data()];
    if (value == kUndefined || trigger.size() != 1) {
      const std::string name(wire.name.substr(wire.name.rfind('.') + 1));
      throw input_error(
          "reset-only", source_map_.first_mention(name.substr(0, name.find('[')), reset.module),
          fmt::format("some bits of '{}' are assigned only by an asynchronous reset, and Yosys drops them",
                      name),
          fmt::format("begin the clocked branch with {0} <= {0};", name));
    }
    const Tie& tie = ties_.at(bit);
    wire.initial.resize(wire.width, kUndefined);
    wire.initial[bit - wire.first] = tie.initial;
    *tie.output = netlist_.add_bit();
    netlist_.cells.push_back({.type = "$dlatch",
                              .output = {bit},
                              .inputs = {{"EN", trigger}, {"D", {value}}},
                              .parameters = {{"EN_POLARITY", reset.is_active_high ? 1 : 0}}});
  }

  Netlist& netlist_;
  SourceMap& source_map_;
  std::unordered_map<std::string_view, Bit> first_bits_;
  std::unordered_map<Bit, Tie> ties_;
};

}  // namespace

std::optional<AsyncReset> read_async_reset(const SyntaxTree& tree, const Item& body) {
  const Item& choice = *last_statement(&body["stmt"]);
  if (!choice.is("Conditional")) return std::nullopt;
  for (const Item* event : body["timing"]["events"].children()) {
    const Selection trigger = selection_of(tree, (*event)["expr"]);
    const auto is_trigger = [&](const Item& item) { return selection_of(tree, item) == trigger; };
    if ((*event)["edge"].text == "None" || trigger.path.empty() ||
        std::ranges::none_of(choice["conditions"].subtree(), is_trigger))
      continue;
    ResetBranchReader reader(tree);
    reader.read(choice["ifTrue"], true);
    return AsyncReset{trigger, (*event)["edge"].text == "PosEdge", std::move(reader.writes)};
  }
  return std::nullopt;
}

void restore_reset_only_bits(Netlist& netlist, std::span<const AsyncReset> resets, SourceMap& source_map) {
  if (resets.empty()) return;
  ResetRestorer restorer(netlist, source_map);
  for (const AsyncReset& reset : resets) restorer.restore(reset);
}

}  // namespace verilane::frontend
