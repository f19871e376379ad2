// The dump is JSON with one member a line. It runs to tens of megabytes and holds the source's strings in
// whatever encoding they have, so it is indexed by line instead of being loaded into a JSON library.
#include "codegen/frontend/outline.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "codegen/frontend/source_map.h"
#include "support/text.h"

namespace verilane::frontend {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// One value of the dump. Its descendants follow it directly in the same vector.
struct Item {
  std::string_view key;
  std::string_view text;  ///< Without quotes, but still escaped.
  size_t size = 1;        ///< Itself and its descendants.

  [[nodiscard]] std::vector<const Item*> children() const {
    std::vector<const Item*> all;
    for (const Item* child = this + 1; child < this + size; child += child->size) all.push_back(child);
    return all;
  }
  /// An empty item if there is no such member.
  const Item& operator[](std::string_view name) const {
    static const Item none;
    for (const Item* child = this + 1; child < this + size; child += child->size)
      if (child->key == name) return *child;
    return none;
  }
  [[nodiscard]] bool is(std::string_view kind) const { return (*this)["kind"].text == kind; }
  [[nodiscard]] std::string name() const { return unescape((*this)["name"].text); }
};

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
    if (const size_t colon = line.find("\": "); colon != kNowhere)
      item = {line.substr(1, colon - 1), line.substr(colon + 3)};
    if (item.text == "{" || item.text == "[") open.push_back(items.size());
    if (item.text.starts_with('"')) item.text = item.text.substr(1, item.text.size() - 2);
    items.push_back(item);
  }
  return items;
}

int64_t leading_number(std::string_view text, int base = 10) {
  int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, base);
  return value;
}

/// A constant such as `-3`, `8'd200` or `40'h642e686578`, as bytes, lowest first.
std::string constant_bytes(std::string_view text) {
  const size_t tick = text.find('\'');
  unsigned base = 10;
  if (tick != kNowhere) {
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

std::string constant_string(std::string_view escaped) {
  const std::string text = unescape(escaped);
  if (text.starts_with('"')) return text.substr(1, text.size() - 2);
  std::string bytes = constant_bytes(text);
  std::erase(bytes, '\0');
  return {bytes.rbegin(), bytes.rend()};
}

struct Range {
  int64_t low;
  int64_t high;
};

/// The first `[a:b]` in a type.
Range first_range(std::string_view type) {
  const int64_t left = leading_number(type.substr(type.find('[') + 1));
  const int64_t right = leading_number(type.substr(type.find(':', type.find('[')) + 1));
  return {std::min(left, right), std::max(left, right)};
}

class OutlineReader {
 public:
  Outline read(const std::vector<Item>& items) {
    for (const Item& item : items) {
      if (item.is("TypeAlias")) aliases_[item["addr"].text] = item["target"].text;
      if (item.is("EnumType")) aliases_[item["addr"].text] = item["baseType"].text;
      if (item.is("Subroutine")) subroutines_[item["addr"].text] = &item;
    }
    for (const Item* member : items.front()["members"].children())
      if (member->is("Instance")) read_top(*member);
    visit(items.front());
    return std::move(outline_);
  }

 private:
  /// A typedef or an enumeration is printed as its address and path, then any dimensions.
  [[nodiscard]] std::string resolved(std::string_view type) const {
    const auto alias = aliases_.find(type.substr(0, type.find(' ')));
    if (alias == aliases_.end()) return std::string(type);
    const size_t name = type.rfind('.') + 1;
    const size_t dimensions = std::min({type.find("$[", name), type.find('[', name), type.size()});
    return resolved(alias->second) + std::string(type.substr(dimensions));
  }

  [[nodiscard]] bool is_signed(std::string_view printed) const {
    const std::string type = resolved(printed);
    if (type.find("$[") != kNowhere) return false;
    const std::string head = type.substr(0, type.find_first_of("[{"));
    return head.ends_with(" signed") || head == "byte" || head == "shortint" || head == "int" ||
           head == "longint" || head == "integer";
  }

  /// Empty for a structure.
  static std::optional<uint64_t> bits_of(std::string_view type) {
    static const std::map<std::string_view, uint64_t> kWidths = {
        {"bit", 1},       {"logic", 1}, {"reg", 1},      {"byte", 8},
        {"shortint", 16}, {"int", 32},  {"integer", 32}, {"longint", 64}};
    const auto element = kWidths.find(type.substr(0, type.find_first_of(" [$")));
    if (element == kWidths.end()) return std::nullopt;
    uint64_t bits = element->second;
    for (size_t at = 0; (at = type.find('[', at + 1)) != kNowhere;) {
      const Range range = first_range(type.substr(at));
      bits *= range.high - range.low + 1;
    }
    return bits;
  }

  static std::string symbol_name(const Item& value) {
    const std::string_view symbol = value["symbol"].text;
    return unescape(symbol.substr(symbol.find(' ') + 1));
  }

  void read_top(const Item& instance) {
    outline_.tops.push_back(instance.name());
    outline_.modules[""] = instance.name();
    for (const Item* member : instance["body"]["members"].children()) {
      if (member->is("Port")) outline_.ports.push_back({member->name(), is_signed((*member)["type"].text)});
      if (member->is("Parameter") && (*member)["isLocal"].text == "false")
        outline_.parameters.push_back(member->name());
    }
  }

  void visit(const Item& item) {
    const std::string_view kind = item["kind"].text;
    if (item["isUninstantiated"].text == "true") return;
    if (kind == "Net") read_net(item);
    if (kind == "ProceduralBlock") read_process(item);
    read_suspect(item, kind);
    if (kind == "Instance" || kind == "InstanceArray") read_instance(item);
    if (kind == "Call" && item["subroutine"].text.starts_with("$readmem")) read_image_load(item);
    if (kind == "ElementSelect") read_index(item);
    const std::string_view outer = module_;
    if (kind == "InstanceBody") module_ = item["name"].text;
    const std::string_view dead = kind == "Conditional" ? dead_branch(item) : "none";
    for (const Item* child = &item + 1; child < &item + item.size; child += child->size)
      if (child->size > 1 && child->key != dead) visit(*child);
    module_ = outer;
  }

  static std::string_view dead_branch(const Item& conditional) {
    const std::vector<const Item*> conditions = conditional["conditions"].children();
    const std::string_view value = conditions.size() == 1 ? (*conditions[0])["expr"]["constant"].text : "";
    if (value.empty()) return "none";
    return constant_bytes(value).empty() ? "ifTrue" : "ifFalse";
  }

  void read_net(const Item& net) {
    const std::string_view type = net["netType"]["name"].text;
    for (const std::string_view special : {"tri0", "tri1", "trireg", "wand", "wor", "triand", "trior"})
      if (type == special) outline_.special_net = {net.name(), unescape(module_)};
  }

  /// --ignore-timing drops every timing control but the event at the head of an `always`. After that event,
  /// only a delay inside an assignment can go: the value is read before it.
  void read_process(const Item& block) {
    const Item& body = block["body"];
    const bool has_head =
        block["procedureKind"].text != "Initial" && body.is("Timed") && !is_delay(body["timing"]);
    const Item& rest = has_head ? body["stmt"] : body;
    std::string variable;
    bool waits = false;
    std::set<std::string_view> called;
    for (std::vector<const Item*> pending = {&rest}; !pending.empty();) {
      const Item& item = *pending.back();
      pending.pop_back();
      const Item& control = item[item.is("Assignment") ? "timingControl" : "timing"];
      waits |=
          item.is("Wait") || (control.size > 1 && !(has_head && item.is("Assignment") && is_delay(control)));
      if (item.is("Assignment")) variable = first_name(item["left"]);
      const std::string_view callee = item["subroutine"].text;
      if (const auto task = subroutines_.find(callee.substr(0, callee.find(' ')));
          task != subroutines_.end() && called.insert(callee).second)
        pending.push_back(&(*task->second)["body"]);
      const std::string_view dead = item.is("Conditional") ? dead_branch(item) : "none";
      for (const Item* child : item.children())
        if (child->size > 1 && child->key != dead) pending.push_back(child);
    }
    if (waits && !variable.empty() && !outline_.timed_variable)
      outline_.timed_variable = {variable, unescape(module_)};
  }

  void read_suspect(const Item& item, std::string_view kind) {
    const auto suspect = [&](const std::string& word, const char* description) {
      outline_.suspect = {{word, unescape(module_)}, description};
    };
    if (kind == "Variable" && (item["type"].text.starts_with("real") || item["type"].text == "shortreal"))
      suspect(item.name(), "a real variable");
    if (kind == "Block" && item["blockKind"].text.starts_with("Join")) suspect("fork", "a parallel block");
    if (kind == "SignalEvent" && item["edge"].text != "None" &&
        bits_of(resolved(item["expr"]["type"].text)).value_or(1) > 1)
      suspect(first_name(item["expr"]), "an edge of a vector");
  }

  static bool is_delay(const Item& control) { return control["kind"].text.starts_with("Delay"); }

  static std::string first_name(const Item& target) {
    const Item* symbol = std::ranges::find(&target, &target + target.size, "symbol", &Item::key);
    return symbol == &target + target.size ? "" : unescape(symbol->text.substr(symbol->text.find(' ') + 1));
  }

  void read_instance(const Item& instance) {
    const Item* element = &instance;
    while (element->is("InstanceArray") && (*element)["members"].size > 1)
      element = &(*element)["members"] + 1;
    if (!instance.name().empty()) outline_.modules[instance.name()] = (*element)["body"].name();
  }

  void read_image_load(const Item& call) {
    const std::vector<const Item*> arguments = call["arguments"].children();
    if (arguments.size() < 2) return;
    const Item& target = (*arguments[1])["left"];
    const std::string type = resolved(target["type"].text);
    const size_t unpacked = type.find("$[");
    if (unpacked == kNowhere) return;
    const Range range = first_range(type.substr(unpacked));
    const auto address = [&](size_t index, int64_t otherwise) {
      return index < arguments.size() ? constant_number((*arguments[index])["constant"].text) : otherwise;
    };
    std::optional<uint64_t> word_bits = bits_of(type);
    if (word_bits) *word_bits /= range.high - range.low + 1;
    outline_.image_loads.insert({constant_string((*arguments[0])["constant"].text),
                                 call["subroutine"].text == "$readmemh", symbol_name(target), word_bits,
                                 address(2, range.low), address(3, range.high),
                                 type.find('[', unpacked + 2) != kNowhere});
  }

  void read_index(const Item& select) {
    const std::string array = symbol_name(select["value"]);
    const std::string_view type = select["selector"]["type"].text;
    const std::optional<uint64_t> bits = bits_of(resolved(type));
    if (array.empty() || !bits) return;
    bool& all_signed = outline_.signed_indices.emplace(std::pair(array, *bits), true).first->second;
    all_signed = all_signed && is_signed(type);
  }

  Outline outline_;
  std::string_view module_;  ///< The one being visited.
  std::unordered_map<std::string_view, std::string_view> aliases_;
  std::unordered_map<std::string_view, const Item*> subroutines_;  ///< By address.
};

}  // namespace

Outline parse_outline(std::string_view dump) {
  const std::vector<Item> items = index_lines(dump);
  return items.empty() ? Outline() : OutlineReader().read(items);
}

}  // namespace verilane::frontend
