// The dump is JSON with one member a line. It runs to tens of megabytes and holds the source's strings in
// whatever encoding they have, so it is indexed by line instead of being loaded into a JSON library.
#include "codegen/frontend/syntax_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "codegen/frontend/scanning.h"
#include "codegen/frontend/source_map.h"

namespace verilane::frontend {
namespace {

std::vector<Item> index_lines(std::string_view dump) {
  std::vector<Item> items;
  items.reserve(std::ranges::count(dump, '\n') + 1);
  std::vector<size_t> open;
  for (size_t at = 0, end = 0; at < dump.size(); at = end + 1) {
    end = std::min(dump.size(), dump.find('\n', at));
    while (at < end && dump[at] == ' ') ++at;
    std::string_view line = dump.substr(at, end - at);
    if (line.ends_with(',')) line.remove_suffix(1);
    if (line.empty()) continue;
    if ((line == "}" || line == "]") && !open.empty()) {
      items[open.back()].size = items.size() - open.back();
      open.pop_back();
      continue;
    }
    Item item = {.text = line};
    if (const size_t colon = line.find("\": "); colon != std::string_view::npos)
      item = {line.substr(1, colon - 1), line.substr(colon + 3)};
    if (item.text == "{" || item.text == "[") open.push_back(items.size());
    if (item.text.starts_with('"')) item.text = item.text.substr(1, item.text.size() - 2);
    items.push_back(item);
  }
  return items;
}

}  // namespace

std::string_view address_in(std::string_view symbol) { return symbol.substr(0, symbol.find(' ')); }

std::string symbol_name(std::string_view symbol) { return unescape(symbol.substr(symbol.find(' ') + 1)); }

std::vector<const Item*> Item::children() const {
  std::vector<const Item*> all;
  for (const Item* child = this + 1; child < this + size; child += child->size) all.push_back(child);
  return all;
}

const Item& Item::operator[](std::string_view name) const {
  static const Item none;
  for (const Item* child = this + 1; child < this + size; child += child->size)
    if (child->key == name) return *child;
  return none;
}

std::string Item::name() const { return unescape((*this)["name"].text); }

std::string Item::first_name() const {
  const Item* symbol = std::ranges::find(this, this + size, "symbol", &Item::key);
  return symbol == this + size ? "" : symbol_name(symbol->text);
}

std::string_view Item::dead_branch() const {
  if (!is("Conditional")) return "none";
  const std::vector<const Item*> conditions = (*this)["conditions"].children();
  const std::string_view value = conditions.size() == 1 ? (*conditions[0])["expr"]["constant"].text : "";
  if (value.empty()) return "none";
  return constant_bytes(value).empty() ? "ifTrue" : "ifFalse";
}

Dimension Dimension::first_in(std::string_view type) {
  return {leading_number(type.substr(type.find('[') + 1)),
          leading_number(type.substr(type.find(':', type.find('[')) + 1))};
}

SyntaxTree::SyntaxTree(std::string_view dump) : items_(index_lines(dump)) {
  if (empty()) return;
  for (const Item& item : items_) {
    if (item.is("TypeAlias")) aliases_[item["addr"].text] = item["target"].text;
    if (item.is("EnumType")) aliases_[item["addr"].text] = item["baseType"].text;
    if (item.is("Subroutine")) subroutines_[item["addr"].text] = &item;
  }
  std::unordered_map<std::string, std::string_view> type_parameters;
  add_type_parameters(root(), "", type_parameters);
  for (const Item* member : root()["members"].children())
    if (member->is("Instance")) add_paths(*member, "");
}

// A use of a type parameter has an address that nothing declares, and then a path such as `module.T`.
void SyntaxTree::add_type_parameters(const Item& item, std::string_view module,
                                     std::unordered_map<std::string, std::string_view>& latest) {
  if (item.is("InstanceBody")) module = item["name"].text;
  for (const Item* child = &item + 1; child < &item + item.size; child += child->size) {
    if (child->size > 1) add_type_parameters(*child, module, latest);
    const std::string_view type = child->text;
    if ((child->key != "type" && child->key != "target") || type.find_first_of("0123456789") != 0) continue;
    const std::string_view path = type.substr(type.find(' ') + 1);
    const std::string_view name = path.substr(path.rfind('.') + 1);
    const auto found = latest.find(
        fmt::format("{}.{}", path.substr(0, path.find('.')), name.substr(0, name.find_first_of("$["))));
    if (found != latest.end() && address_in(found->second) != address_in(type))
      aliases_.emplace(address_in(type), found->second);
  }
  if (item.is("TypeParameter")) latest[fmt::format("{}.{}", module, item["name"].text)] = item["type"].text;
}

void SyntaxTree::add_paths(const Item& scope, const std::string& prefix) {
  const bool is_instance_array = scope.is("InstanceArray");
  int64_t index = is_instance_array ? Dimension::first_in(scope["range"].text).low() : 0;
  for (const Item* member : (scope.is("Instance") ? scope["body"] : scope)["members"].children()) {
    const std::string_view kind = (*member)["kind"].text;
    const bool is_signal = kind == "Variable" || kind == "Net";
    if (!is_signal && kind != "Instance" && (*member)["members"].size == 1) continue;
    std::string path = prefix + (prefix.empty() ? "" : ".") + member->name();
    if (is_instance_array) path = fmt::format("{}[{}]", prefix, index++);
    if (scope.is("GenerateBlockArray"))  // A block's first member is its genvar's value.
      path = fmt::format("{}[{}]", prefix, constant_number((&(*member)["members"])[1]["value"].text));
    if (is_signal) {
      paths_[(*member)["addr"].text] = std::move(path);
    } else {
      add_paths(*member, path);
    }
  }
}

// A typedef or an enumeration is printed as its address and path, then any dimensions.
std::string SyntaxTree::resolved(std::string_view type) const {
  const auto alias = aliases_.find(address_in(type));
  if (alias == aliases_.end()) return std::string(type);
  const size_t name = type.rfind('.') + 1;
  const size_t dimensions = std::min({type.find("$[", name), type.find('[', name), type.size()});
  return resolved(alias->second) + std::string(type.substr(dimensions));
}

bool SyntaxTree::is_signed(std::string_view printed) const {
  const std::string type = resolved(printed);
  if (type.find("$[") != std::string_view::npos) return false;
  const std::string head = type.substr(0, type.find_first_of("[{"));
  return head.ends_with(" signed") || head == "byte" || head == "shortint" || head == "int" ||
         head == "longint" || head == "integer";
}

std::optional<uint64_t> SyntaxTree::bits_of(std::string_view printed) const {
  const std::string spelt = resolved(printed);
  const std::string_view type = spelt;
  static const std::map<std::string_view, uint64_t> kWidths = {{"bit", 1},      {"logic", 1},     {"reg", 1},
                                                               {"byte", 8},     {"shortint", 16}, {"int", 32},
                                                               {"integer", 32}, {"longint", 64}};
  const auto element = kWidths.find(type.substr(0, type.find_first_of(" [$")));
  if (element == kWidths.end()) return std::nullopt;
  uint64_t bits = element->second;
  for (size_t at = 0; (at = type.find('[', at + 1)) != std::string_view::npos;) {
    bits *= Dimension::first_in(type.substr(at)).size();
  }
  return bits;
}

std::optional<Dimension> SyntaxTree::outer_dimension(std::string_view type) const {
  const std::string_view tail = type.substr(type.find_last_of(".}") + 1);
  if (const size_t unpacked = tail.find("$["); unpacked != std::string_view::npos)
    return Dimension::first_in(tail.substr(unpacked));
  if (tail.find('[') != std::string_view::npos) return Dimension::first_in(tail);
  const auto alias = aliases_.find(address_in(type));
  return alias == aliases_.end() ? std::nullopt : outer_dimension(alias->second);
}

std::string SyntaxTree::path_of(const Item& expression) const {
  const auto found = paths_.find(address_in(expression["symbol"].text));
  return found == paths_.end() ? "" : found->second;
}

const Item* SyntaxTree::callee_of(const Item& expression) const {
  const auto found = subroutines_.find(address_in(expression["subroutine"].text));
  return found == subroutines_.end() ? nullptr : found->second;
}

std::string constant_bytes(std::string_view text) {
  const size_t tick = text.find('\'');
  unsigned base = 10;
  if (tick != std::string_view::npos) {
    const size_t letter = text.find_first_of("bdh", tick);
    if (text[letter] != 'd') base = text[letter] == 'b' ? 2 : 16;
    text.remove_prefix(letter + 1);
  }
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    uint64_t carry = leading_number(text.substr(i, 1), 16);
    for (char& byte : bytes) {
      carry += static_cast<unsigned char>(byte) * uint64_t{base};
      byte = static_cast<char>(carry);
      carry >>= 8;
    }
    if (carry != 0) bytes += static_cast<char>(carry);
  }
  return bytes;
}

int64_t constant_number(std::string_view text) {
  const std::string bytes = constant_bytes(text).substr(0, 4);
  int64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) value |= int64_t{static_cast<unsigned char>(bytes[i])} << 8 * i;
  return text.starts_with('-') ? -value : value;
}

}  // namespace verilane::frontend
