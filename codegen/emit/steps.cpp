#include "codegen/emit/steps.h"

#include <fmt/format.h>

#include "codegen/emit/gather.h"

namespace verilane {
namespace {

/// Spells one word or wiring node.
class NodeWriter {
 public:
  NodeWriter(Code& code, NodeId id, Places& places)
      : code_(code), id_(id), places_(places), graph_(places.graph()), node_(graph_[id]) {}

  void write() {
    const bool is_source = node_.op == Op::Const || node_.op == Op::State || node_.op == Op::Input;
    if (places_.is_local(id_)) {
      statement(fmt::format("const u64 {} = {};", places_.value(id_), narrow()));
    } else if (!is_source) {
      write_to_memory();
      code_.add("vl::sync();");
    }
  }

 private:
  void statement(const std::string& text) { code_.add(text, graph_.locations[node_.location]); }

  [[nodiscard]] NodeId id(size_t operand) const { return node_.operands[operand]; }
  [[nodiscard]] const Node& node(size_t operand) const { return graph_[id(operand)]; }
  std::string value(size_t operand) { return places_.value(id(operand)); }
  std::string words(size_t operand) { return places_.words(id(operand)); }
  [[nodiscard]] size_t length(size_t operand) const { return words_for(node(operand).width); }
  std::string field(size_t operand, const std::string& offset) {
    return fmt::format("vl::field({}, {}, {})", words(operand), length(operand), offset);
  }
  [[nodiscard]] std::string masked(const std::string& expression) const {
    return node_.width == 64 ? expression
                             : fmt::format("({}) & {}", expression, literal(low_mask(node_.width)));
  }

  std::string narrow() {
    const bool wide_operand = !node_.operands.empty() && !places_.is_narrow(id(0));
    const auto infix = [&](std::string_view op) { return fmt::format("{} {} {}", value(0), op, value(1)); };
    const auto compare = [&](std::string_view name) {
      return fmt::format("vl::{}({}, {}, {})", name, words(0), words(1), length(0));
    };
    switch (node_.op) {
      case Op::Input: return places_.read_input(node_.param);
      case Op::State: return "r." + places_.register_member(node_.param);
      case Op::Add: return masked(infix("+"));
      case Op::Sub: return masked(infix("-"));
      case Op::Mul: return masked(infix("*"));
      case Op::Div: return fmt::format("{} != 0 ? {} : 0", value(1), infix("/"));
      case Op::Rem: return fmt::format("{} != 0 ? {} : 0", value(1), infix("%"));
      case Op::Eq: return wide_operand ? compare("equal") : infix("==");
      case Op::Less: return wide_operand ? compare("less") : infix("<");
      case Op::ReduceOr:
        return wide_operand ? fmt::format("vl::any({}, {})", words(0), length(0)) : value(0) + " != 0";
      case Op::ReduceXor: return fmt::format("vl::parity({}, {})", words(0), length(0));
      case Op::Shl: return masked(fmt::format("vl::shift_left({}, {})", value(0), saturated(places_, id(1))));
      case Op::Window:
        return masked(wide_operand ? word("0")
                                   : fmt::format("vl::shift_right({}, {})", value(0), window_offset()));
      case Op::Extract:
        return masked(wide_operand ? word("0") : fmt::format("{} >> {}", value(0), node_.param));
      case Op::Concat: return narrow_concat();
      case Op::Not:
      case Op::Repeat:
      case Op::Pack: return masked(word("0"));
      default: return word("0");
    }
  }

  std::string narrow_concat() {
    std::vector<std::string> parts;
    for (size_t i = 0, offset = 0; i < node_.operands.size(); offset += node(i++).width)
      parts.push_back(offset == 0 ? value(i) : fmt::format("{} << {}", value(i), offset));
    return fmt::format("{}", fmt::join(parts, " | "));
  }

  std::string window_offset() { return fmt::format("{} * {}", saturated(places_, id(1)), node_.param); }

  /// Word `i` of the result, perhaps with stray bits above its width.
  std::string word(const std::string& i) {
    const auto of = [&](size_t operand) { return places_.word(id(operand), i); };
    const std::string first_bit = "64LL * " + i;
    switch (node_.op) {
      case Op::Not: return "~" + of(0);
      case Op::And: return of(0) + " & " + of(1);
      case Op::Or: return of(0) + " | " + of(1);
      case Op::Xor: return of(0) + " ^ " + of(1);
      case Op::Mux: return fmt::format("{} ? {} : {}", value(0), of(1), of(2));
      case Op::Repeat: return "0 - " + value(0);
      case Op::Shl: return field(0, first_bit + " - " + saturated(places_, id(1)));
      case Op::Window: return field(0, first_bit + " + " + window_offset());
      case Op::Extract: return field(0, fmt::format("{} + {}", first_bit, node_.param));
      case Op::Concat: {
        std::vector<std::string> parts;
        for (size_t j = 0, offset = 0; j < node_.operands.size(); offset += node(j++).width)
          parts.push_back(field(j, fmt::format("{} - {}", first_bit, offset)));
        return fmt::format("{}", fmt::join(parts, " | "));
      }
      case Op::MemRead: {
        const std::string address = saturated(places_, id(0));
        return fmt::format("{} < {} ? state[{} + {} * {} + {}] : 0", address,
                           graph_.memories[node_.param].depth, places_.layout().memories[node_.param],
                           address, words_for(node_.width), i);
      }
      case Op::Spread: return field(0, first_bit);
      case Op::Pack:
        return node(0).width == 1 ? of(0) : fmt::format("vl::pack_narrow({}, {})", words(0), shape(node(0)));
      default:
        return fmt::format("vl::pick({}, {}, {}, {})", words(0), shape(node(0)), saturated(places_, id(1)),
                           i);
    }
  }

  static std::string shape(const Node& array) {
    return fmt::format("{}, {}, {}", array.width, array.copies, plane_pitch(array.copies));
  }

  void write_to_memory() {
    constexpr size_t kMostFields = 4;
    const std::string target = places_.words(id_);
    const size_t count = storage_words(node_.width, node_.copies);
    const auto serial = [&](std::string_view name, const std::string& results, std::string_view tail = "") {
      statement(fmt::format("if (vl::leader()) vl::{}({}, {}, {}, {}{});", name, results, words(0), words(1),
                            node_.width, tail));
    };
    if (places_.is_narrow(id_))
      return statement(fmt::format("if (vl::leader()) {}[0] = {};", target, narrow()));
    if (const Node& array = node_.op == Op::Pack ? node(0) : node_; array.copies > 1 && array.width > 1)
      return statement(fmt::format("VL_EACH(i, {}) vl::{}<{}>({}, {}, i);", words_for(array.copies),
                                   op_name(node_.op), shape(array), target, words(0)));
    if (node_.op == Op::Add) return serial("add", target, ", 0");
    if (node_.op == Op::Sub) return serial("add", target, ", ~0ULL");
    if (node_.op == Op::Mul) return serial("multiply", target);
    if (node_.op == Op::Div) return serial("divide", fmt::format("{0}, {0} + {1}", target, count));
    if (node_.op == Op::Rem) return serial("divide", fmt::format("{0} + {1}, {0}", target, count));
    if (node_.op == Op::Concat && node_.operands.size() > kMostFields) {
      statement("if (vl::leader()) {");
      code_.line("vl::clear({}, {});", target, count);
      for (size_t i = 0, offset = 0; i < node_.operands.size(); offset += node(i++).width)
        code_.line("vl::deposit({}, {}, {}, {});", target, offset, words(i), node(i).width);
      return code_.add("}");
    }
    const bool clips = node_.copies == 1 && node_.width % 64 != 0;
    statement(fmt::format("VL_EACH(i, {}) {}[i] = {};", count, target,
                          clips ? fmt::format("vl::clip({}, i, {})", word("i"), node_.width) : word("i")));
  }

  Code& code_;
  NodeId id_;
  Places& places_;
  const Graph& graph_;
  const Node& node_;
};

void write_loop(Code& code, const PlaneLoop& loop, Places& places, const Target& target) {
  const Graph& graph = places.graph();
  code.add(fmt::format("VL_EACH(at, {}) {{",
                       ceil_div(loop.copies, target.isa == Isa::Cuda ? 32 : target.vector_bits)),
           fmt::format("{} lanes", loop.copies));
  code.add("typedef vl::Plane P;");
  const std::vector<std::string> outputs = write_logic(
      code, loop.logic, graph, target.logic, [&](size_t input) { return places.plane(loop.reads[input]); });
  auto output = outputs.begin();
  for (const NodeId result : loop.results)
    for (uint32_t bit = 0; bit < graph[result].width; ++bit)
      code.line("{} = {};", places.plane({result, bit}), *output++);
  for (const uint32_t reg : loop.registers)
    for (uint32_t bit = 0; bit < graph.registers[reg].width; ++bit)
      code.add(fmt::format("vl::vectors<P>(state + {})[at] = {};",
                           places.layout().registers[reg] + bit * plane_pitch(loop.copies), *output++),
               fmt::format("{} bit {}", graph.registers[reg].name, bit));
  code.add("}");
  code.add("vl::sync();");
}

}  // namespace

std::string saturated(Places& places, NodeId id) {
  const uint32_t width = places.graph()[id].width;
  return width <= 32 ? places.value(id)
                     : fmt::format("vl::saturate({}, {})", places.words(id), words_for(width));
}

void write_step(Code& code, const Step& step, Places& places, const Target& target) {
  if (const auto* loop = std::get_if<PlaneLoop>(&step)) {
    // Other threads of a GPU block may still be reading the registers that this loop overwrites.
    if (!loop->registers.empty()) code.add("vl::sync();");
    write_loop(code, *loop, places, target);
  } else if (places.graph()[std::get<NodeId>(step)].op == Op::Gather) {
    write_gather(code, std::get<NodeId>(step), places, target);
    code.add("vl::sync();");
  } else {
    NodeWriter(code, std::get<NodeId>(step), places).write();
  }
}

}  // namespace verilane
