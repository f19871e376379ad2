#include "codegen/frontend/outline.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/frontend/source_map.h"
#include "codegen/frontend/syntax_tree.h"

namespace verilane::frontend {
namespace {

std::string constant_string(std::string_view escaped) {
  const std::string text = unescape(escaped);
  if (text.starts_with('"')) return text.substr(1, text.size() - 2);
  std::string bytes = constant_bytes(text);
  std::erase(bytes, '\0');
  return {bytes.rbegin(), bytes.rend()};
}

class OutlineReader {
 public:
  explicit OutlineReader(const SyntaxTree& tree) : tree_(tree) {}

  Outline read() {
    for (const Item* member : tree_.root()["members"].children())
      if (member->is("Instance")) read_top(*member);
    visit(tree_.root());
    outline_.skippable = find_skippable_effects(tree_);
    return std::move(outline_);
  }

 private:
  void read_top(const Item& instance) {
    outline_.tops.push_back(instance.name());
    outline_.modules[""] = instance.name();
    for (const Item* member : instance["body"]["members"].children()) {
      if (member->is("Port"))
        outline_.ports.push_back({member->name(), tree_.is_signed((*member)["type"].text)});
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
    if (std::optional<MisreadSelect> select = find_misread_select(tree_, item)) {
      select->module = unescape(module_);
      outline_.misread_select = std::move(select);
    }
    const std::string_view outer = module_;
    if (kind == "InstanceBody") module_ = item["name"].text;
    const std::string_view dead = item.dead_branch();
    for (const Item* child = &item + 1; child < &item + item.size; child += child->size)
      if (child->size > 1 && child->key != dead) visit(*child);
    module_ = outer;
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
    if (body.is("Invalid")) return;  // slang has an error of its own for it.
    if (std::optional<AsyncReset> reset = read_async_reset(tree_, body)) {
      reset->module = unescape(module_);
      outline_.async_resets.push_back(std::move(*reset));
    }
    const bool has_head =
        block["procedureKind"].text != "Initial" && body.is("Timed") && !is_delay(body["timing"]);
    const Item& rest = has_head ? body["stmt"] : body;
    std::string variable;
    bool waits = false;
    std::set<const Item*> called;
    for (std::vector<const Item*> pending = {&rest}; !pending.empty();) {
      const Item& item = *pending.back();
      pending.pop_back();
      const Item& control = item[item.is("Assignment") ? "timingControl" : "timing"];
      waits |=
          item.is("Wait") || (control.size > 1 && !(has_head && item.is("Assignment") && is_delay(control)));
      if (item.is("Assignment")) variable = item["left"].first_name();
      if (const Item* callee = tree_.callee_of(item); callee != nullptr && called.insert(callee).second)
        pending.push_back(callee);
      const std::string_view dead = item.dead_branch();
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
    if ((kind == "Inside" && has_variable_member(item["rangeList"])) ||
        (kind == "Case" && item["condition"].text != "Normal" &&
         std::ranges::any_of(item["items"].children(),
                             [](const Item* arm) { return has_variable_member((*arm)["expressions"]); })))
      suspect(kind == "Inside" || item["condition"].text == "Inside" ? "inside" : item["expr"].first_name(),
              "a match with wildcards against a variable");
    if (kind == "Subroutine" && std::ranges::any_of(item.subtree(), [&](const Item& part) {
          return part.key == "subroutine" && part.text.starts_with(item["addr"].text);
        }))
      suspect(item.name(), "a recursion whose depth is not constant");
    if (kind == "SignalEvent" && item["edge"].text != "None" &&
        tree_.bits_of(item["expr"]["type"].text).value_or(1) > 1)
      suspect(item["expr"].first_name(), "an edge of a vector");
  }

  static bool has_variable_member(const Item& list) {
    return std::ranges::any_of(list.children(), [](const Item* member) {
      return !member->is("ValueRange") && (*member)["constant"].text.empty();
    });
  }

  static bool is_delay(const Item& control) { return control["kind"].text.starts_with("Delay"); }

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
    const std::string type = tree_.resolved(target["type"].text);
    const size_t unpacked = type.find("$[");
    if (unpacked == std::string_view::npos) return;
    const Dimension range = Dimension::first_in(type.substr(unpacked));
    const auto address = [&](size_t index, int64_t otherwise) {
      return index < arguments.size() ? constant_number((*arguments[index])["constant"].text) : otherwise;
    };
    std::optional<uint64_t> word_bits = tree_.bits_of(type);
    if (word_bits) *word_bits /= range.size();
    outline_.image_loads.insert({constant_string((*arguments[0])["constant"].text),
                                 call["subroutine"].text == "$readmemh", symbol_name(target["symbol"].text),
                                 word_bits, address(2, range.low()), address(3, range.high()),
                                 type.find('[', unpacked + 2) != std::string_view::npos});
  }

  void read_index(const Item& select) {
    if (tree_.resolved(select["value"]["type"].text).find("$[") == std::string::npos) return;
    const std::string_view type = select["selector"]["type"].text;
    if (const std::optional<uint64_t> bits = tree_.bits_of(type)) {
      Outline::IndexSigns& signs = outline_.index_signs[{tree_.path_of(select["value"]), *bits}];
      // A constant is the same either way, unless its top bit is set.
      const std::string_view constant = select["selector"]["constant"].text;
      if (!constant.empty() && !constant.starts_with('-') &&
          std::cmp_less(std::bit_width<uint64_t>(constant_number(constant)), *bits))
        return;
      (tree_.is_signed(type) ? signs.some_signed : signs.some_unsigned) = true;
    }
  }

  const SyntaxTree& tree_;
  Outline outline_;
  std::string_view module_;  ///< The one being visited.
};

}  // namespace

Outline parse_outline(std::string_view dump) {
  const SyntaxTree tree(dump);
  return tree.empty() ? Outline() : OutlineReader(tree).read();
}

}  // namespace verilane::frontend
