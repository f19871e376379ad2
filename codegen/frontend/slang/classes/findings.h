// What code for classes depends on, but only the whole design can tell. The design is lowered again until
// lowering finds nothing new, so that the last time knows all of it from the start.
#pragma once
#include <algorithm>
#include <set>
#include <vector>

namespace slang::ast {
enum class EdgeKind;
class ClassType;
class InstanceSymbol;
class Symbol;
class ValueSymbol;
}  // namespace slang::ast

namespace verilane::lowering {

/// A property that some `@` names.
struct Awaited {
  const slang::ast::ValueSymbol* property = nullptr;
  slang::ast::EdgeKind edge{};

  bool operator==(const Awaited&) const = default;
};

struct Findings {
  std::vector<const slang::ast::ClassType*> classes;          ///< Those that `new` makes.
  std::vector<const slang::ast::InstanceSymbol*> interfaces;  ///< Those that a virtual interface is given.
  std::set<const slang::ast::Symbol*> switched;               ///< By rand_mode() or constraint_mode().
  std::set<const slang::ast::Symbol*> named_random;           ///< The arguments of an object's randomize().
  std::set<const slang::ast::Symbol*> polling;  ///< Processes that assign what their own events read.
  std::vector<Awaited> awaited;
  bool assigns_events = false;  ///< Every event is then a handle, which costs more.
  bool has_untyped_mailbox = false;
  bool seeds_objects = false;  ///< Every object then has a random stream of its own.

  bool operator==(const Findings&) const = default;
};

/// Adds it if it is new, and gives its position.
template <class Item>
size_t position_among(std::vector<Item>& items, Item item) {
  const auto position = static_cast<size_t>(std::ranges::find(items, item) - items.begin());
  if (position == items.size()) items.push_back(item);
  return position;
}

}  // namespace verilane::lowering
