#include "codegen/ir/graph/text.h"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "codegen/ir/graph/verify.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr std::array<std::string_view, 8> kStatementKinds = {"assert",  "assume", "cover",  "print",
                                                             "display", "fail",   "finish", "mark"};

constexpr std::array<std::string_view, 5> kOutputKinds = {"output", "log", "at_stop", "count", "stop"};

/// Quotes, percent signs and control characters are written as %XX.
std::string quote(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || c == '"' || c == '%') {
      out += fmt::format("%{:02x}", byte);
    } else {
      out += c;
    }
  }
  return out + '"';
}

std::string field(std::string_view keyword, NodeId id) {
  return id == NodeId::None ? "" : fmt::format("{} %{}", keyword, index_of(id));
}

std::string field(std::string_view keyword, const Bits& bits) {
  if (bits.is_zero()) return "";
  return fmt::format("{} {}", keyword, bits.is_ones() ? "ones" : bits.hex());
}

std::string shape(uint32_t width, uint32_t copies) {
  return copies == 1 ? std::to_string(width) : fmt::format("{}x{}", width, copies);
}

std::string place(Location location) { return location == 0 ? "\n" : fmt::format(" @ {}\n", location); }

std::string name_of(const auto& item) {
  return item.scope == 0 ? quote(item.name) : fmt::format("{} in {}", quote(item.name), item.scope);
}

std::string origins(const Register& reg) {
  std::string text;
  for (const Origin& origin : reg.origins)
    text += fmt::format(" from {} {} {} {} {}", quote(origin.name), origin.word, origin.width, origin.first,
                        origin.step);
  return text;
}

bool has_number(Op op) {
  return op == Op::Input || op == Op::State || op == Op::MemRead || op == Op::Window || op == Op::Extract;
}

std::string node_line(const Graph& graph, size_t index) {
  const Node& node = graph.nodes[index];
  std::string line = fmt::format("%{} = {} {}", index, op_name(node.op), shape(node.width, node.copies));
  for (const NodeId operand : node.operands) line += field("", operand);
  if (has_number(node.op)) line += fmt::format(" {}", node.param);
  if (node.op == Op::Const) line += " " + graph.constants[node.param].hex();
  if (node.op == Op::Gather) line += fmt::format(" {}", fmt::join(graph.copy_maps[node.param], " "));
  return line + place(node.location);
}

class Parser {
 public:
  explicit Parser(std::string file_name) : file_name_(std::move(file_name)) {}

  Graph parse(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
      ++line_number_;
      rest_ = trim(line);
      if (!rest_.empty()) parse_item();
      if (!rest_.empty()) fail("the end of the line");
    }
    if (const auto defect = find_defect(graph_)) throw input_error("bad-graph", file_name_, *defect);
    return std::move(graph_);
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw input_error("bad-graph", fmt::format("{}:{}", file_name_, line_number_),
                      fmt::format("expected {}", expected));
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = trim(rest_.substr(taken.size()));
    return taken;
  }
  std::string_view word() { return take(rest_.find(' ')); }

  bool accept(std::string_view keyword) {
    if (!rest_.starts_with(keyword) || (rest_.size() > keyword.size() && rest_[keyword.size()] != ' '))
      return false;
    take(keyword.size());
    return true;
  }

  template <class Number = uint32_t>
  Number number(std::string_view text, int base = 10) const {
    Number value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc() || end != text.data() + text.size()) fail("a number");
    return value;
  }

  std::string quoted() {
    const size_t close = rest_.find('"', 1);
    if (!rest_.starts_with('"') || close == std::string_view::npos) fail("a quoted name");
    const std::string_view body = take(close + 1).substr(1, close - 1);
    if (body.find('%') == std::string_view::npos) return std::string(body);
    std::string text;
    for (size_t i = 0; i < body.size(); i += body[i] == '%' ? 3 : 1)
      text += body[i] == '%' ? static_cast<char>(number(body.substr(i + 1, 2), 16)) : body[i];
    return text;
  }

  NodeId node_id() {
    if (!rest_.starts_with('%')) fail("a node");
    return NodeId{number(word().substr(1))};
  }
  NodeId node_field(std::string_view keyword) { return accept(keyword) ? node_id() : NodeId::None; }
  uint32_t scope() { return accept("in") ? number(word()) : 0; }
  Location location() { return accept("@") ? number(word()) : 0; }

  Bits bits(size_t width) {
    if (accept("ones")) return Bits::ones(width);
    std::optional<Bits> value = Bits::from_hex(width, word());
    if (!value) fail("a hexadecimal value that fits");
    return std::move(*value);
  }
  Bits bits_field(std::string_view keyword, size_t width) {
    return accept(keyword) ? bits(width) : Bits(width);
  }

  size_t read_shape(uint32_t& width, uint32_t& count, uint64_t most_bits = kMaxValueBits) {
    const std::string_view text = word();
    const size_t cross = text.find('x');
    width = number(text.substr(0, cross));
    count = cross != std::string_view::npos ? number(text.substr(cross + 1)) : 1;
    if (uint64_t{width} * count > most_bits) fail("a smaller size");
    return size_t{width} * count;
  }

  uint32_t width_within(uint64_t most) {
    const uint32_t width = number(word());
    if (width == 0 || width > most) fail(fmt::format("a width from 1 to {}", most));
    return width;
  }

  Signal signal(bool has_value) {
    std::string name = quoted();
    const uint32_t home = scope();
    Signal read = {std::move(name), width_within(kMaxValueBits), accept("signed")};
    read.is_marked = read.width % 3 == 0 && accept("marked");
    read.value = has_value ? node_field("=") : NodeId::None;
    read.scope = home;
    return read;
  }

  void parse_item() {
    if (rest_.starts_with('%')) return parse_node();
    if (accept("register")) return parse_register();
    if (accept("memory")) return parse_memory();
    if (accept("input")) return graph_.inputs.push_back(signal(false));
    for (size_t effect = 0; effect < kOutputKinds.size(); ++effect) {
      if (!accept(kOutputKinds.at(effect))) continue;
      graph_.outputs.emplace_back(signal(true)).effect = static_cast<Effect>(effect);
      return;
    }
    if (accept("net")) return graph_.nets.push_back(signal(true));
    if (accept("hazard")) return graph_.hazards.push_back({quoted(), node_id(), location()});
    for (size_t kind = 0; kind < kStatementKinds.size(); ++kind)
      if (accept(kStatementKinds.at(kind)))
        return graph_.statements.push_back({static_cast<Statement::Kind>(kind), quoted(), node_id(),
                                            node_field("clock"), node_field("arguments"), accept("once"),
                                            location()});
    if (accept("scope")) return graph_.scopes.push_back({quoted(), scope(), quoted()});
    if (accept("location")) return graph_.locations.push_back(quoted());
    if (!graph_.memories.empty() && accept("write"))
      return graph_.memories.back().writes.push_back({node_id(), node_id(), node_id(), node_field("clock")});
    if (!accept("graph")) fail("an item");
    graph_.name = quoted();
    graph_.clocks_lowered = accept("lowered");
  }

  void parse_node() {
    if (index_of(node_id()) != graph_.nodes.size() || !accept("=")) fail("the next node's number and '='");
    Node node;
    for (const std::string_view name = word(); op_name(node.op) != name;) {
      if (node.op == Op::Pick) fail("an operation");
      node.op = static_cast<Op>(static_cast<int>(node.op) + 1);
    }
    const size_t total = read_shape(node.width, node.copies);
    while (rest_.starts_with('%')) node.operands.push_back(node_id());
    if (has_number(node.op)) node.param = number(word());
    if (node.op == Op::Const) {
      node.param = graph_.constants.size();
      graph_.constants.push_back(bits(total));
    }
    if (node.op == Op::Gather) {
      node.param = graph_.copy_maps.size();
      std::vector<uint32_t>& map = graph_.copy_maps.emplace_back();
      while (map.size() < node.copies) map.push_back(number(word()));
    }
    node.location = location();
    graph_.nodes.push_back(std::move(node));
  }

  void parse_register() {
    Register& reg = graph_.registers.emplace_back();
    reg.name = quoted();
    reg.scope = scope();
    const size_t total = read_shape(reg.width, reg.copies);
    reg.initial = bits_field("initial", total);
    reg.undefined = bits_field("undefined", total);
    reg.next = node_field("next");
    reg.clock = node_field("clock");
    reg.load = node_field("load");
    reg.load_value = node_field("value");
    while (accept("from"))
      reg.origins.push_back({quoted(), number(word()), width_within(total), number(word()), number(word())});
    reg.location = location();
  }

  void parse_memory() {
    Memory& memory = graph_.memories.emplace_back();
    memory.name = quoted();
    memory.scope = scope();
    const size_t total = read_shape(memory.width, memory.depth, kMaxMemoryBits);
    memory.first_index = accept("from") ? number<int64_t>(word()) : 0;
    memory.initial = bits_field("initial", total);
    memory.undefined = bits_field("undefined", memory.depth);
    memory.is_dumped = accept("dumped");
    memory.location = location();
  }

  std::string file_name_;
  size_t line_number_ = 0;
  std::string_view rest_;
  Graph graph_;
};

}  // namespace

std::string to_text(const Graph& graph) {
  std::string text = fmt::format("graph {}{}\n", quote(graph.name), graph.clocks_lowered ? " lowered" : "");
  const auto write_signals = [&](std::string_view keyword, std::span<const Signal> signals) {
    for (const Signal& signal : signals)
      text += fmt::format("{} {} {}{}{}{}\n", keyword, name_of(signal), signal.width,
                          signal.is_signed ? " signed" : "", signal.is_marked ? " marked" : "",
                          field(" =", signal.value));
  };
  for (size_t i = 1; i < graph.locations.size(); ++i) text += "location " + quote(graph.locations[i]) + "\n";
  for (const auto& [name, parent, module] : std::span(graph.scopes).subspan(1))
    text += fmt::format("scope {} in {} {}\n", quote(name), parent, quote(module));
  write_signals("input", graph.inputs);
  for (size_t i = 0; i < graph.nodes.size(); ++i) text += node_line(graph, i);
  for (const Register& reg : graph.registers)
    text += fmt::format("register {} {}{}{}{}{}{}{}{}{}", name_of(reg), shape(reg.width, reg.copies),
                        field(" initial", reg.initial), field(" undefined", reg.undefined),
                        field(" next", reg.next), field(" clock", reg.clock), field(" load", reg.load),
                        field(" value", reg.load_value), origins(reg), place(reg.location));
  for (const Memory& memory : graph.memories) {
    text += fmt::format("memory {} {} from {}{}{}{}{}", name_of(memory), shape(memory.width, memory.depth),
                        memory.first_index, field(" initial", memory.initial),
                        field(" undefined", memory.undefined), memory.is_dumped ? " dumped" : "",
                        place(memory.location));
    for (const WritePort& port : memory.writes)
      text += fmt::format("write{}{}{}{}\n", field("", port.address), field("", port.data),
                          field("", port.mask), field(" clock", port.clock));
  }
  for (const Signal& output : graph.outputs)
    write_signals(kOutputKinds.at(static_cast<size_t>(output.effect)), {&output, 1});
  write_signals("net", graph.nets);
  for (const Hazard& hazard : graph.hazards)
    text += "hazard " + quote(hazard.what) + field("", hazard.happens) + place(hazard.location);
  for (const Statement& statement : graph.statements)
    text += fmt::format("{} {}{}{}{}{}{}", kStatementKinds.at(static_cast<size_t>(statement.kind)),
                        quote(statement.text), field("", statement.fires), field(" clock", statement.clock),
                        field(" arguments", statement.arguments), statement.once ? " once" : "",
                        place(statement.location));
  return text;
}

Graph parse_graph(std::string_view text, const std::string& file_name) {
  return Parser(file_name).parse(text);
}

}  // namespace verilane
