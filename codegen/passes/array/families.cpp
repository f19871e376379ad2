#include "codegen/passes/array/families.h"

#include <algorithm>
#include <charconv>
#include <list>
#include <map>
#include <set>

namespace verilane {
namespace {

/// A name as the text around its numbers: texts[0], numbers[0], texts[1] and so on.
struct SplitName {
  std::vector<std::string_view> texts;
  std::vector<uint64_t> numbers;
};

SplitName split_name(std::string_view name) {
  SplitName split;
  for (size_t at = 0; (at = name.find_first_of("0123456789")) != std::string_view::npos;) {
    split.texts.push_back(name.substr(0, at));
    const char* end = std::from_chars(&name[at], name.data() + name.size(), split.numbers.emplace_back()).ptr;
    name.remove_prefix(end - name.data());
  }
  split.texts.push_back(name);
  return split;
}

struct NamedItem {
  std::string name;
  uint64_t shape = 0;  ///< Only items of one shape are related.
};

/// Names in which enough sibling instances of a module are `MODULE#0`, `MODULE#1` and so on, unless they
/// differ only in their numbers already.
class FamilyNames {
 public:
  explicit FamilyNames(const Graph& graph) : own_(scope_prefixes(graph.scopes)) {
    std::vector<NamedScope> scopes = graph.scopes;
    std::map<std::pair<uint32_t, std::string_view>, std::vector<size_t>> siblings;
    for (size_t i = 1; i < scopes.size(); ++i)
      if (!scopes[i].module.empty()) siblings[{scopes[i].parent, graph.scopes[i].module}].push_back(i);
    for (const auto& [kind, instances] : siblings) {
      if (instances.size() < kFewestCopies) continue;
      std::map<std::vector<std::string_view>, size_t> patterns;
      size_t most_alike = 0;
      for (const size_t i : instances)
        most_alike = std::max(most_alike, ++patterns[split_name(graph.scopes[i].name).texts]);
      for (size_t k = 0; k < instances.size() && most_alike < kFewestCopies; ++k)
        scopes[instances[k]].name = std::string(kind.second) + '#' + std::to_string(k);
    }
    numbered_ = scope_prefixes(scopes);
  }

  [[nodiscard]] std::string of(const auto& item) const {
    return numbered_[item.scope] + item.name.substr(own_[item.scope].size());
  }

 private:
  std::vector<std::string> own_;
  std::vector<std::string> numbered_;
};

/// Which numbers count copies. One with few values, or one that indexes a variable inside an instance that
/// is itself repeated, instead tells a copy's own registers apart.
std::vector<bool> copy_numbers(const std::vector<SplitName>& names, const std::vector<uint32_t>& relatives) {
  constexpr size_t kFewestInstances = 4;
  constexpr size_t kFewestElements = 8;
  const SplitName& first = names[relatives[0]];
  std::vector<bool> counts_copies;
  bool instance_repeats = false;
  for (size_t i = 0; i < first.numbers.size(); ++i) {
    std::set<uint64_t> values;
    for (const uint32_t item : relatives) values.insert(names[item].numbers[i]);
    const bool names_instance =
        std::any_of(first.texts.begin() + static_cast<std::ptrdiff_t>(i) + 1, first.texts.end(),
                    [](std::string_view text) { return text.find('.') != std::string_view::npos; });
    counts_copies.push_back(names_instance ? values.size() >= kFewestInstances
                                           : values.size() >= kFewestElements && !instance_repeats);
    instance_repeats |= names_instance && counts_copies.back();
  }
  return counts_copies;
}

std::string family_name(const SplitName& name, const std::vector<bool>& counts_copies) {
  std::string text(name.texts[0]);
  for (size_t i = 0; i < name.numbers.size(); ++i)
    text.append(counts_copies[i] ? "*" : std::to_string(name.numbers[i])).append(name.texts[i + 1]);
  return text;
}

/// Items of one name, each with the numbers that count its copy.
struct Group {
  std::string name;
  std::vector<uint32_t> items;
  std::vector<std::vector<uint64_t>> places;
};

std::vector<Group> find_groups(const std::vector<NamedItem>& items) {
  std::vector<SplitName> names;
  std::map<std::pair<std::vector<std::string_view>, uint64_t>, std::vector<uint32_t>> alike;
  for (uint32_t i = 0; i < items.size(); ++i) {
    names.push_back(split_name(items[i].name));
    alike[{names.back().texts, items[i].shape}].push_back(i);
  }

  std::vector<Group> groups;
  for (auto& [pattern, relatives] : alike) {
    std::ranges::stable_sort(relatives,
                             [&](uint32_t a, uint32_t b) { return names[a].numbers < names[b].numbers; });
    const std::vector<bool> counts_copies = copy_numbers(names, relatives);
    std::map<std::string, Group> by_name;
    for (const uint32_t item : relatives) {
      Group& group = by_name[family_name(names[item], counts_copies)];
      std::vector<uint64_t> place;
      for (size_t i = 0; i < counts_copies.size(); ++i)
        if (counts_copies[i]) place.push_back(names[item].numbers[i]);
      if (!group.places.empty() && group.places.back() == place) continue;  // Such as `q1` and `q01`.
      group.items.push_back(item);
      group.places.push_back(std::move(place));
    }
    for (auto& [name, group] : by_name) {
      group.name = name;
      if (group.items.size() >= kFewestCopies) groups.push_back(std::move(group));
    }
  }
  return groups;
}

/// The values that each number takes. It has a copy for each combination, with the last number fastest.
struct Grid {
  std::vector<std::vector<uint64_t>> axes;

  /// Grows to hold the group too, unless that would leave a third of the copies empty for it.
  bool take(const Group& group) {
    std::vector<std::vector<uint64_t>> grown = axes;
    if (grown.size() != group.places[0].size()) return false;
    uint64_t count = 1;
    for (size_t i = 0; i < grown.size(); ++i) {
      std::set<uint64_t> values(grown[i].begin(), grown[i].end());
      for (const std::vector<uint64_t>& place : group.places) values.insert(place[i]);
      grown[i].assign(values.begin(), values.end());
      count *= values.size();
      if (2 * count > 3 * group.items.size()) return false;
    }
    axes = std::move(grown);
    return true;
  }

  [[nodiscard]] uint32_t copy_of(const std::vector<uint64_t>& place) const {
    size_t copy = 0;
    for (size_t i = 0; i < axes.size(); ++i)
      copy = copy * axes[i].size() + (std::ranges::lower_bound(axes[i], place[i]) - axes[i].begin());
    return copy;
  }

  [[nodiscard]] uint32_t copies() const {
    size_t count = 1;
    for (const std::vector<uint64_t>& axis : axes) count *= axis.size();
    return count;
  }
};

std::vector<Family> find_families(const std::vector<NamedItem>& items) {
  std::vector<Group> groups = find_groups(items);
  std::ranges::stable_sort(groups, std::greater{}, [](const Group& group) { return group.items.size(); });
  std::list<Grid> grids;
  std::vector<const Grid*>
      grid_of;  // Null for a group as sparse as a triangle, whose copies are just counted.
  for (const Group& group : groups) {
    grids.push_back({std::vector<std::vector<uint64_t>>(group.places[0].size())});
    const auto grid = std::ranges::find_if(grids, [&](Grid& candidate) { return candidate.take(group); });
    grid_of.push_back(grid == grids.end() ? nullptr : &*grid);
    if (grid_of.back() != &grids.back()) grids.pop_back();
  }

  std::vector<Family> families;
  for (const Group& group : groups) {
    const Grid* grid = grid_of[families.size()];
    Family& family = families.emplace_back(Family{group.name});
    family.copies = grid != nullptr ? grid->copies() : group.items.size();
    for (uint32_t i = 0; i < group.items.size(); ++i)
      family.members.push_back({group.items[i], grid != nullptr ? grid->copy_of(group.places[i]) : i});
  }
  return families;
}

}  // namespace

std::vector<Family> register_families(const Graph& graph) {
  const FamilyNames names(graph);
  std::vector<NamedItem> items;
  for (const Register& reg : graph.registers)
    items.push_back({reg.copies == 1 ? names.of(reg) : "", reg.width});
  return find_families(items);
}

std::vector<Family> memory_families(const Graph& graph) {
  const FamilyNames names(graph);
  std::vector<NamedItem> items;
  for (const Memory& memory : graph.memories)
    items.push_back({names.of(memory), uint64_t{memory.depth} << 32 | memory.width});
  return find_families(items);
}

}  // namespace verilane
