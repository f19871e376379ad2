#include "codegen/frontend/side_effects.h"

#include <algorithm>
#include <map>
#include <set>

#include "codegen/frontend/source_map.h"

namespace verilane::frontend {
namespace {

/// Each is printed as its address, then its name.
using Symbols = std::set<std::string_view>;

void add_targets(const Item& target, Symbols& symbols) {
  if (!target["symbol"].text.empty()) symbols.insert(target["symbol"].text);
  for (const Item* child : target.children())
    if (child->size > 1 && child->key != "selector" && child->key != "left" && child->key != "right")
      add_targets(*child, symbols);
}

/// The variables that this one expression assigns, its operands aside.
Symbols assigned_by(const Item& expression) {
  Symbols symbols;
  if (expression.is("Assignment")) add_targets(expression["left"], symbols);
  if (expression["op"].text.ends_with("crement")) add_targets(expression["operand"], symbols);
  return symbols;
}

bool is_short_circuit(const Item& expression) {
  const std::string_view op = expression["op"].text;
  return op == "LogicalAnd" || op == "LogicalOr" || op == "LogicalImplication";
}

class EffectFinder {
 public:
  explicit EffectFinder(const SyntaxTree& tree) : tree_(tree) {}

  SkippableEffects find() {
    visit(tree_.root(), false);
    // Functions often borrow the module's `integer i`, which is harmless if only loops over it mention it.
    for (const std::string_view symbol : mentioned_outside_loops_)
      if (const auto write = written_by_calls_.find(symbol); write != written_by_calls_.end())
        found_.write = write->second;
    return found_;
  }

 private:
  struct CallEffects {
    Symbols writes;  ///< Those that the caller can see.
    bool asserts = false;
  };

  [[nodiscard]] SkippableEffect here(std::string_view symbol) const {
    return {symbol_name(symbol), unescape(module_)};
  }

  [[nodiscard]] bool is_counting(std::string_view symbol) const {
    return std::ranges::find(counters_, symbol) != counters_.end();
  }

  void visit(const Item& item, bool may_be_skipped) {
    if (item["isUninstantiated"].text == "true") return;
    if (may_be_skipped) read_skippable(item);
    const std::string_view outer_module = module_;
    const size_t outer_counters = counters_.size();
    if (item.is("InstanceBody")) module_ = item["name"].text;
    for (const Item* initializer : item["initializers"].children())
      for (const std::string_view counter : assigned_by(*initializer)) counters_.push_back(counter);
    const std::string_view dead = item.dead_branch();
    const bool is_choice = item.is("ConditionalOp");
    const bool skips_right = is_choice || is_short_circuit(item);
    for (const Item* child = &item + 1; child < &item + item.size; child += child->size) {
      const bool skips = (skips_right && child->key == "right") || (is_choice && child->key == "left");
      if (child->size > 1 && child->key != dead) visit(*child, may_be_skipped || skips);
      if ((child->key == "symbol" || child->key == "internalSymbol") && !is_counting(child->text))
        mentioned_outside_loops_.push_back(child->text);
    }
    counters_.resize(outer_counters);
    module_ = outer_module;
  }

  void read_skippable(const Item& expression) {
    for (const std::string_view symbol : assigned_by(expression)) found_.write = here(symbol);
    const Item* callee = tree_.callee_of(expression);
    if (callee == nullptr) return;
    const CallEffects& effects = effects_of(*callee);
    if (effects.asserts) found_.assertion = here(expression["subroutine"].text);
    for (const std::string_view symbol : effects.writes) {
      if (is_counting(symbol)) found_.write = here(symbol);
      written_by_calls_.emplace(symbol, here(symbol));
    }
  }

  const CallEffects& effects_of(const Item& subroutine) {
    const auto [entry, is_new] = effects_.try_emplace(&subroutine);
    if (!is_new) return entry->second;
    CallEffects effects;
    std::set<std::string_view> locals;
    std::set<const Item*> reached = {&subroutine};
    for (std::vector<const Item*> pending = {&subroutine}; !pending.empty();) {
      const Item& function = *pending.back();
      pending.pop_back();
      for (const Item& part : function.subtree()) {
        if (part["direction"].text != "Ref") locals.insert(part["addr"].text);
        effects.writes.merge(assigned_by(part));
        effects.asserts |= part.is("ImmediateAssertion");
        if (const Item* callee = tree_.callee_of(part); callee != nullptr && reached.insert(callee).second)
          pending.push_back(callee);
      }
    }
    std::erase_if(effects.writes,
                  [&](std::string_view symbol) { return locals.contains(address_in(symbol)); });
    return entry->second = std::move(effects);
  }

  const SyntaxTree& tree_;
  SkippableEffects found_;
  std::map<const Item*, CallEffects> effects_;
  std::map<std::string_view, SkippableEffect> written_by_calls_;
  std::vector<std::string_view> mentioned_outside_loops_;
  std::vector<std::string_view> counters_;  ///< Of the loops being visited.
  std::string_view module_;
};

}  // namespace

SkippableEffects find_skippable_effects(const SyntaxTree& tree) { return EffectFinder(tree).find(); }

}  // namespace verilane::frontend
