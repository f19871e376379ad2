#include "codegen/passes/families.h"

#include <algorithm>
#include <charconv>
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

/// Which numbers count lanes. One with few values, or one that indexes a variable inside an instance that
/// is itself repeated, instead tells a lane's own registers apart.
std::vector<bool> lane_numbers(const std::vector<SplitName>& names, const std::vector<uint32_t>& relatives) {
  constexpr size_t kFewestValues = 8;
  const SplitName& first = names[relatives[0]];
  std::vector<bool> counts_lanes;
  bool instance_repeats = false;
  for (size_t i = 0; i < first.numbers.size(); ++i) {
    std::set<uint64_t> values;
    for (const uint32_t item : relatives) values.insert(names[item].numbers[i]);
    const bool names_instance =
        std::any_of(first.texts.begin() + static_cast<std::ptrdiff_t>(i) + 1, first.texts.end(),
                    [](std::string_view text) { return text.find('.') != std::string_view::npos; });
    counts_lanes.push_back(values.size() >= kFewestValues && (names_instance || !instance_repeats));
    instance_repeats |= names_instance && counts_lanes.back();
  }
  return counts_lanes;
}

std::string family_name(const SplitName& name, const std::vector<bool>& counts_lanes) {
  std::string text(name.texts[0]);
  for (size_t i = 0; i < name.numbers.size(); ++i)
    text.append(counts_lanes[i] ? "*" : std::to_string(name.numbers[i])).append(name.texts[i + 1]);
  return text;
}

}  // namespace

std::vector<Family> find_families(const std::vector<NamedItem>& items) {
  std::vector<SplitName> names;
  std::map<std::pair<std::vector<std::string_view>, uint64_t>, std::vector<uint32_t>> alike;
  for (uint32_t i = 0; i < items.size(); ++i) {
    names.push_back(split_name(items[i].name));
    alike[{names.back().texts, items[i].shape}].push_back(i);
  }

  std::vector<Family> families;
  for (auto& [pattern, relatives] : alike) {
    std::ranges::stable_sort(relatives,
                             [&](uint32_t a, uint32_t b) { return names[a].numbers < names[b].numbers; });
    const std::vector<bool> counts_lanes = lane_numbers(names, relatives);
    std::map<std::string, std::vector<uint32_t>> by_name;
    for (const uint32_t item : relatives) by_name[family_name(names[item], counts_lanes)].push_back(item);
    for (auto& [name, members] : by_name)
      if (members.size() >= kFewestCopies) families.push_back({name, std::move(members)});
  }
  return families;
}

}  // namespace verilane
