#include "codegen/ir/graph/verify.h"

#include <fmt/core.h>

#include <algorithm>

namespace verilane {
namespace {

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph) {}

  [[nodiscard]] std::optional<std::string> find_defect() const {
    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      const Node& node = graph_.nodes[i];
      if (std::ranges::any_of(node.operands, [&](NodeId operand) { return index_of(operand) >= i; }))
        return fmt::format("%{} reads a node that does not come before it", i);
      if (!sized(node.width, node.copies) || !located(node) || !copies_agree(node) || !widths_agree(node))
        return fmt::format("%{} is a malformed {}", i, op_name(node.op));
    }
    const std::vector<NamedScope>& scopes = graph_.scopes;
    std::vector<size_t> prefix_lengths(scopes.size());
    for (size_t i = 1; i < scopes.size(); ++i) {
      if (scopes[i].parent >= i) return fmt::format("scope {} comes before its parent", i);
      prefix_lengths[i] = prefix_lengths[scopes[i].parent] + scopes[i].name.size() + 1;
    }
    const auto in_scope = [&](const auto& item) {
      const std::string_view name = item.name;
      if (item.scope >= scopes.size() || name.size() < prefix_lengths[item.scope]) return false;
      for (uint32_t i = item.scope; i != 0; i = scopes[i].parent)
        if (name[prefix_lengths[i] - 1] != '.' ||
            !name.substr(prefix_lengths[scopes[i].parent]).starts_with(scopes[i].name))
          return false;
      return true;
    };
    for (const Signal& input : graph_.inputs)
      if (!sized(input.width, 1)) return fmt::format("input '{}' is malformed", input.name);
    for (const auto* signals : {&graph_.outputs, &graph_.nets})
      for (const Signal& signal : *signals)
        if (!holds(signal.value, signal.width) || !in_scope(signal))
          return fmt::format("signal '{}' is malformed", signal.name);
    if (!effects_are_sound()) return "the outputs' effects are malformed";
    for (const Hazard& hazard : graph_.hazards)
      if (!holds(hazard.happens, 1) || !located(hazard)) return "a hazard is malformed";
    for (const Statement& statement : graph_.statements)
      if (!well_formed(statement)) return "a statement is malformed";
    for (const Register& reg : graph_.registers)
      if (!well_formed(reg) || !in_scope(reg)) return fmt::format("register '{}' is malformed", reg.name);
    for (const Memory& memory : graph_.memories)
      if (!well_formed(memory) || !in_scope(memory))
        return fmt::format("memory '{}' is malformed", memory.name);
    return std::nullopt;
  }

 private:
  static bool sized(uint64_t width, uint64_t copies) {
    return width * copies > 0 && width * copies <= kMaxValueBits;
  }
  [[nodiscard]] bool located(const auto& item) const { return item.location < graph_.locations.size(); }

  [[nodiscard]] bool effects_are_sound() const {
    if (!std::ranges::is_sorted(graph_.outputs, {}, &Signal::effect)) return false;
    const std::span<const Signal> stops = graph_.outputs_with(Effect::Stop);
    return graph_.outputs_with(Effect::Count).size() <= 1 &&
           (stops.empty() || (stops.size() == 1 && stops[0].width == 1));
  }

  [[nodiscard]] bool is_clock(NodeId id) const { return holds(id, 1) || holds(id, 2); }
  /// A width of 0 stands for any.
  [[nodiscard]] bool holds(NodeId id, uint32_t width, uint32_t copies = 1) const {
    return index_of(id) < graph_.nodes.size() && (width == 0 || graph_[id].width == width) &&
           (graph_[id].copies == 1 || graph_[id].copies == copies);
  }

  [[nodiscard]] bool well_formed(const Statement& statement) const {
    return holds(statement.fires, 1) && (statement.clock == NodeId::None || is_clock(statement.clock)) &&
           (statement.arguments == NodeId::None || holds(statement.arguments, 0)) && located(statement);
  }

  [[nodiscard]] bool takes(const Node& node, std::initializer_list<uint32_t> widths) const {
    return std::ranges::equal(node.operands, widths, [&](NodeId id, uint32_t width) {
      return width == 0 || graph_[id].width == width;
    });
  }

  [[nodiscard]] bool copies_agree(const Node& node) const {
    uint32_t most = 1;
    for (const NodeId operand : node.operands) most = std::max(most, graph_[operand].copies);
    if (works_per_copy(node.op))
      return most == node.copies &&
             std::ranges::all_of(node.operands, [&](NodeId operand) { return holds(operand, 0, most); });
    switch (node.op) {
      case Op::Const:
      case Op::State: return true;
      case Op::Spread: return most == 1 && node.copies > 1;
      case Op::Gather: return most > 1 && node.copies > 1;
      case Op::Pack: return most > 1 && node.copies == 1;
      case Op::Pick: return most > 1 && node.copies == 1 && holds(node.operands.back(), 0);
      default: return most == 1 && node.copies == 1;
    }
  }

  [[nodiscard]] bool widths_agree(const Node& node) const {
    const uint32_t width = node.width;
    const uint32_t param = node.param;
    const Node& a = node.operands.empty() ? node : graph_[node.operands[0]];
    switch (node.op) {
      case Op::Const:
        return takes(node, {}) && param < graph_.constants.size() &&
               graph_.constants[param].width() == size_t{width} * node.copies;
      case Op::Input:
        return takes(node, {}) && param < graph_.inputs.size() && graph_.inputs[param].width == width;
      case Op::State:
        return takes(node, {}) && param < graph_.registers.size() && graph_.registers[param].width == width &&
               graph_.registers[param].copies == node.copies;
      case Op::MemRead:
        return takes(node, {0}) && param < graph_.memories.size() && graph_.memories[param].width == width;
      case Op::Not: return takes(node, {width});
      case Op::Eq:
      case Op::Less: return takes(node, {a.width, a.width}) && width == 1;
      case Op::ReduceOr:
      case Op::ReduceXor: return takes(node, {0}) && width == 1;
      case Op::Mux: return takes(node, {1, width, width});
      case Op::Shl:
      case Op::Pick: return takes(node, {width, 0});
      case Op::Window: return takes(node, {0, 0}) && sized(param, 1);
      case Op::Extract: return takes(node, {0}) && uint64_t{param} + width <= a.width;
      case Op::Concat: {
        uint64_t total = 0;
        for (const NodeId operand : node.operands) total += graph_[operand].width;
        return total == width;
      }
      case Op::Repeat: return takes(node, {1});
      case Op::Spread: return takes(node, {width * node.copies});
      case Op::Pack: return takes(node, {0}) && a.width * a.copies == width;
      case Op::Gather:
        return takes(node, {width}) && param < graph_.copy_maps.size() &&
               graph_.copy_maps[param].size() == node.copies &&
               std::ranges::all_of(graph_.copy_maps[param],
                                   [&](uint32_t copy) { return copy < a.copies || copy == kNoCopy; });
      default: return takes(node, {width, width});
    }
  }

  [[nodiscard]] bool well_formed(const Register& reg) const {
    const size_t bits = size_t{reg.width} * reg.copies;
    if (!sized(reg.width, reg.copies) || !located(reg) || reg.initial.width() != bits ||
        reg.undefined.width() != bits)
      return false;
    for (const Origin& origin : reg.origins)
      if (origin.first + (uint64_t{origin.width} - 1) * origin.step >= bits) return false;
    const bool unclocked = reg.clock == NodeId::None;
    const bool unloaded = reg.load == NodeId::None && reg.load_value == NodeId::None;
    if (graph_.clocks_lowered) return unclocked && unloaded && holds(reg.next, reg.width, reg.copies);
    return reg.copies == 1 &&
           (unclocked ? reg.next == NodeId::None : is_clock(reg.clock) && holds(reg.next, reg.width)) &&
           (unloaded || (holds(reg.load, 1) && holds(reg.load_value, reg.width)));
  }

  [[nodiscard]] bool well_formed(const Memory& memory) const {
    const auto port_is_sound = [&](const WritePort& port) {
      return holds(port.address, 0) && holds(port.data, memory.width) && holds(port.mask, memory.width) &&
             (graph_.clocks_lowered ? port.clock == NodeId::None : is_clock(port.clock));
    };
    const size_t bits = size_t{memory.width} * memory.depth;
    return bits > 0 && located(memory) && memory.initial.width() == bits &&
           memory.undefined.width() == memory.depth && std::ranges::all_of(memory.writes, port_is_sound);
  }

  const Graph& graph_;
};

}  // namespace

std::optional<std::string> find_defect(const Graph& graph) { return Verifier(graph).find_defect(); }

}  // namespace verilane
