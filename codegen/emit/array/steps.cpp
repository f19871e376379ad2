#include "codegen/emit/array/steps.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace verilane {
namespace {

/// The head of a step's loop.
std::string each(std::string_view variable, uint64_t count, std::optional<uint32_t> first_thread) {
  return first_thread ? fmt::format("VL_SHARE({}, {}, {})", variable, count, *first_thread)
                      : fmt::format("VL_EACH({}, {})", variable, count);
}

/// Spells one word or wiring node. Its variable is not `const`, for the reason that `write_logic` gives.
class NodeWriter {
 public:
  NodeWriter(Code& code, NodeId id, const ArrayPlan& plan, const ValueNames& names)
      : code_(code), id_(id), plan_(plan), names_(names), node_(graph_[id]) {}

  void write(step::Compute::Method method, const std::string& loop) {
    using Method = step::Compute::Method;
    const std::string target = names_.words(id_);
    const size_t count = storage_words(node_.width, node_.copies);
    switch (method) {
      case Method::Local: return statement(fmt::format("u64 {} = {};", names_.value(id_), narrow()));
      case Method::Single: return statement(fmt::format("if (vl::leader()) {}[0] = {};", target, narrow()));
      case Method::Words: {
        const bool clips = node_.copies == 1 && node_.width % 64 != 0;
        return statement(
            fmt::format("{} {}[i] = {};", loop, target,
                        clips ? fmt::format("vl::clip({}, i, {})", word("i"), node_.width) : word("i")));
      }
      case Method::Carry:
        return statement(fmt::format("if (vl::leader()) vl::{};", wide_arithmetic(target, count)));
      case Method::Deposit: return deposit(target, count);
      case Method::Transpose:
      case Method::Bytes: {
        const Node& array = node_.op == Op::Pack ? node(0) : node_;
        return statement(fmt::format("{} vl::{}{}<{}>({}, {}, i);", loop, op_name(node_.op),
                                     method == Method::Bytes ? "_byte" : "", shape(array), target, words(0)));
      }
    }
  }

 private:
  void statement(const std::string& text) { code_.add(text, graph_.locations[node_.location]); }

  /// Narrow parts are joined word by word. With a store each, 540 of them cost NVRTC over 8 s.
  void deposit(const std::string& target, size_t count) {
    statement("if (vl::leader()) {");
    code_.line("vl::clear({}, {});", target, count);
    std::map<size_t, std::vector<std::string>> terms;  // By word.
    for (size_t i = 0, offset = 0; i < node_.operands.size(); offset += node(i++).width) {
      if (node(i).width > 64) {
        code_.line("vl::deposit({}, {}, {}, {});", target, offset, words(i), node(i).width);
        continue;
      }
      terms[offset / 64].push_back(fmt::format("{} << {}", value(i), offset % 64));
      if (offset % 64 + node(i).width > 64)
        terms[offset / 64 + 1].push_back(fmt::format("{} >> {}", value(i), 64 - offset % 64));
    }
    for (const auto& [at, parts] : terms) code_.line("{}[{}] |= {};", target, at, fmt::join(parts, " | "));
    code_.add("}");
  }

  [[nodiscard]] NodeId id(size_t operand) const { return node_.operands[operand]; }
  [[nodiscard]] const Node& node(size_t operand) const { return graph_[id(operand)]; }
  std::string value(size_t operand) { return names_.value(id(operand)); }
  std::string words(size_t operand) { return names_.words(id(operand)); }
  [[nodiscard]] size_t length(size_t operand) const { return words_for(node(operand).width); }
  std::string field(size_t operand, const std::string& offset) {
    return fmt::format("vl::field({}, {}, {})", words(operand), length(operand), offset);
  }
  [[nodiscard]] std::string masked(const std::string& expression) const {
    return node_.width == 64 ? expression
                             : fmt::format("({}) & {}", expression, literal(low_mask(node_.width)));
  }

  std::string narrow() {
    const bool wide_operand = !node_.operands.empty() && (node(0).copies > 1 || node(0).width > 64);
    const auto infix = [&](std::string_view op) { return fmt::format("{} {} {}", value(0), op, value(1)); };
    const auto compare = [&](std::string_view name) {
      return fmt::format("vl::{}({}, {}, {})", name, words(0), words(1), length(0));
    };
    switch (node_.op) {
      case Op::Input:
        return fmt::format("in.template get<u{}>({})", 8 * element_bytes(node_.width),
                           names_.column(plan_.home(id_).index));
      case Op::State: return "r." + names_.member(node_.param);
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
      case Op::Shl: return masked(fmt::format("vl::shift_left({}, {})", value(0), names_.saturated(id(1))));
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

  std::string window_offset() { return fmt::format("{} * {}", names_.saturated(id(1)), node_.param); }

  /// Word `i` of the result, perhaps with stray bits above its width.
  std::string word(const std::string& i) {
    const auto of = [&](size_t operand) { return names_.word(id(operand), i); };
    const std::string first_bit = "64LL * " + i;
    switch (node_.op) {
      case Op::Not: return "~" + of(0);
      case Op::And: return of(0) + " & " + of(1);
      case Op::Or: return of(0) + " | " + of(1);
      case Op::Xor: return of(0) + " ^ " + of(1);
      case Op::Mux: return fmt::format("{} ? {} : {}", value(0), of(1), of(2));
      case Op::Repeat: return "0 - " + value(0);
      case Op::Shl: return field(0, first_bit + " - " + names_.saturated(id(1)));
      case Op::Window: return field(0, first_bit + " + " + window_offset());
      case Op::Extract: return field(0, fmt::format("{} + {}", first_bit, node_.param));
      case Op::Concat: {
        std::vector<std::string> parts;
        for (size_t j = 0, offset = 0; j < node_.operands.size(); offset += node(j++).width)
          parts.push_back(field(j, fmt::format("{} - {}", first_bit, offset)));
        return fmt::format("{}", fmt::join(parts, " | "));
      }
      case Op::MemRead: {
        const std::string address = names_.saturated(id(0));
        return fmt::format("{} < {} ? state[{} + {} * {} + {}] : 0", address,
                           graph_.memories[node_.param].depth, plan_.layout.memories[node_.param], address,
                           words_for(node_.width), i);
      }
      case Op::Spread: return field(0, first_bit);
      case Op::Pack:
        return node(0).width == 1 ? of(0) : fmt::format("vl::pack_narrow({}, {})", words(0), shape(node(0)));
      default:
        return fmt::format("vl::pick({}, {}, {}, {})", words(0), shape(node(0)), names_.saturated(id(1)), i);
    }
  }

  static std::string shape(const Node& array) {
    return fmt::format("{}, {}, {}", array.width, array.copies, plane_pitch(array.copies));
  }

  std::string wide_arithmetic(const std::string& target, size_t count) {
    const std::string operands = fmt::format("{}, {}, {}", words(0), words(1), node_.width);
    switch (node_.op) {
      case Op::Add: return fmt::format("add({}, {}, 0)", target, operands);
      case Op::Sub: return fmt::format("add({}, {}, ~0ULL)", target, operands);
      case Op::Mul: return fmt::format("multiply({}, {})", target, operands);
      case Op::Div: return fmt::format("divide({0}, {0} + {1}, {2})", target, count, operands);
      default: return fmt::format("divide({0} + {1}, {0}, {2})", target, count, operands);
    }
  }

  Code& code_;
  NodeId id_;
  const ArrayPlan& plan_;
  const ValueNames& names_;
  const Graph& graph_ = plan_.graph;
  const Node& node_;
};

struct StepWriter {
  void operator()(const step::Compute& compute) const {
    NodeWriter(code, compute.node, plan, names)
        .write(compute.method, each("i", items_of(compute, graph), first_thread));
  }

  void operator()(const PlaneLoop& loop) const {
    code.add(each("at", ceil_div(loop.copies, plane_bits), first_thread) + " {",
             fmt::format("{} copies", loop.copies));
    code.add("typedef vl::Plane P;");
    const std::vector<std::string> outputs =
        write_logic(code, loop.logic, graph, plan.target.logic,
                    [&](size_t input) { return names.plane(loop.reads[input]); });
    auto output = outputs.begin();
    for (const NodeId result : loop.results)
      for (uint32_t bit = 0; bit < graph[result].width; ++bit)
        code.line("{} = {};", names.plane({result, bit}), *output++);
    for (const uint32_t reg : loop.registers)
      for (uint32_t bit = 0; bit < graph.registers[reg].width; ++bit)
        code.add(fmt::format("{} = {};", names.state_plane(reg, bit), *output++),
                 fmt::format("{} bit {}", graph.registers[reg].name, bit));
    code.add("}");
  }

  void operator()(const step::Shift& shift) const {
    const Node& node = graph[shift.node];
    const bool is_kept = plan.home(shift.node).kind == Home::Kind::Thread;
    const size_t pitch = plane_pitch(graph[node.operands[0]].copies);
    for (const auto& [first, end, shifts] : shift.ranges) {
      std::vector<std::string> terms;
      for (const auto& [by, mask, strays] : shifts) {
        const std::string term = strays ? fmt::format("vl::shifted_within<{}, {}>(from, at)", by, 2 * pitch)
                                        : fmt::format("vl::shifted<{}>(from, at)", by);
        terms.push_back(!mask     ? term
                        : is_kept ? fmt::format("({} & r.{})", term, mask_name(shift.node, first, by))
                                  : fmt::format("({} & vl::vectors<vl::Plane>(kTable{})[i])", term, *mask));
      }
      if (terms.empty()) terms.emplace_back("vl::fill<vl::Plane>(0)");
      const uint64_t vectors = ceil_div(end - first, plane_bits);
      const std::string_view location = graph.locations[node.location];
      if (is_kept) {
        code.add(fmt::format("{} VL_UNROLL for (unsigned bit = 0; bit < {}; ++bit) {{",
                             each("i", vectors, first_thread.value_or(0) + first / plane_bits), node.width),
                 location);
      } else if (first_thread) {
        code.add(each("item", vectors * node.width, first_thread) + " {", location);
        code.line("const unsigned i = item % {0}, bit = item / {0};", vectors);
      } else {
        code.add(
            fmt::format("VL_EACH(i, {}) for (unsigned bit = 0; bit < {}; ++bit) {{", vectors, node.width),
            location);
      }
      code.line("const u64* from = {} + bit * {};", names.words(node.operands[0]), pitch);
      code.line("const unsigned at = {} + i;", first / plane_bits);
      code.line("{} = {};",
                is_kept ? fmt::format("t{}[bit]", index_of(shift.node))
                        : fmt::format("vl::vectors<vl::Plane>({} + bit * {})[at]", names.words(shift.node),
                                      plane_pitch(node.copies)),
                fmt::join(terms, " | "));
      code.add("}");
    }
  }

  void operator()(const step::Pick& pick) const {
    const Node& node = graph[pick.node];
    const std::string loop =
        each("i", words_for(node.copies) * (first_thread ? node.width : 1), first_thread);
    code.add(fmt::format("{} vl::{}{}, {}, {}>({}, {}, kTable{}, kTable{}, i);", loop,
                         first_thread ? fmt::format("gather_word<{}, ", pick.moves_each) : "gather<",
                         node.width, plane_pitch(node.copies), plane_pitch(graph[node.operands[0]].copies),
                         names.words(pick.node), names.words(node.operands[0]), pick.starts, pick.moves),
             graph.locations[node.location]);
  }

  void operator()(const step::Move& move) const {
    code.add(fmt::format("{} {} = {};", each("i", words_for(graph[move.value].width), first_thread),
                         names.word(move.value, "i", move.to), names.word(move.value, "i", move.from)),
             move.name);
  }

  void operator()(const step::WriteMemory& write) const {
    const Memory& memory = graph.memories[write.memory];
    const std::string address = names.saturated(write.port.address);
    code.add(fmt::format("if ({} < {}) {} {{", address, memory.depth,
                         each("i", words_for(memory.width), first_thread)),
             memory.name);
    code.line("u64& word = state[{} + {} * {} + i];", plan.layout.memories[write.memory], address,
              words_for(memory.width));
    code.line("word ^= (word ^ {}) & {};", names.word(write.port.data, "i"),
              names.word(write.port.mask, "i"));
    code.add("}");
  }

  void operator()(const step::Commit& commit) const {
    code.line("r.{} = {};", names.member(commit.reg), names.value(graph.registers[commit.reg].next));
  }

  void operator()(const step::Pass& pass) const {
    pass.is_taken ? code.line("u64 {} = passed[{}];", names.value(pass.value), pass.slot)
                  : code.line("passed[{}] = {};", pass.slot, names.value(pass.value));
  }

  void operator()(const step::Barrier& /*barrier*/) const {
    code.add(plan.target.isa == Isa::Cuda ? "vl::meet();" : "vl::sync();");
  }

  void operator()(const step::When& when) const {
    code.line("if (__builtin_expect({} != 0, 0)) {{", names.value(when.condition));
    write_steps(code, when.steps, plan, names);
    code.add("}");
  }

  Code& code;
  const ArrayPlan& plan;
  const ValueNames& names;
  std::optional<uint32_t> first_thread;
  const Graph& graph = plan.graph;
  size_t plane_bits = plan.target.isa == Isa::Cuda ? 32 : plan.target.vector_bits;
};

}  // namespace

std::string literal(uint64_t value) { return fmt::format("{:#x}ULL", value); }

std::string mask_name(NodeId node, size_t first_copy, int64_t by) {
  return fmt::format("mask{}_{}_{}{}", index_of(node), first_copy, by < 0 ? "down" : "up", std::abs(by));
}

ValueNames::ValueNames(const ArrayPlan& plan) : plan_(plan) {
  for (size_t bytes_before = 0; const uint32_t input : plan.columns) {
    columns_.push_back(fmt::format("{}, {}", columns_.size(), bytes_before));
    bytes_before += element_bytes(graph_.inputs[input].width);
  }
}

std::string ValueNames::words(NodeId id, const Home& home) const {
  switch (home.kind) {
    case Home::Kind::Table: return fmt::format("kTable{}", home.index);
    case Home::Kind::Column:
      return fmt::format("in.template wide<u64>({}, {})", column(home.index), words_for(graph_[id].width));
    case Home::Kind::State: return fmt::format("(state + {})", home.index);
    case Home::Kind::Fixed: return fmt::format("(fixed + {})", home.index);
    case Home::Kind::Scratch: return fmt::format("(scratch + {})", home.index);
    case Home::Kind::Row: return fmt::format("(row + {})", home.index);
    default: return fmt::format("vl::words({})", value(id));
  }
}

std::string ValueNames::word(NodeId id, const std::string& i, const Home& home) const {
  if (home.kind == Home::Kind::Literal) return literal(graph_.constant(id)->low_word());
  if (home.kind == Home::Kind::Local) return fmt::format("v{}", index_of(id));
  return fmt::format("{}[{}]", words(id, home), graph_[id].width <= 64 && graph_[id].copies == 1 ? "0" : i);
}

std::string ValueNames::saturated(NodeId id) const {
  const uint32_t width = graph_[id].width;
  return width <= 32 ? value(id) : fmt::format("vl::saturate({}, {})", words(id), words_for(width));
}

std::string ValueNames::plane(const PlaneOf& plane) const {
  const uint32_t copies = graph_[plane.node].copies;
  if (plan_.home(plane.node).kind == Home::Kind::Thread)
    return fmt::format("t{}[{}]", index_of(plane.node), plane.bit);
  if (copies > 1)
    return fmt::format("vl::vectors<P>({} + {})[at]", words(plane.node), plane.bit * plane_pitch(copies));
  return fmt::format("vl::splat<P>({} >> {})", word(plane.node, std::to_string(plane.bit / 64)),
                     plane.bit % 64);
}

std::string ValueNames::state_plane(uint32_t reg, uint32_t bit) const {
  return fmt::format("vl::vectors<P>(state + {})[at]",
                     plan_.layout.registers[reg] + bit * plane_pitch(graph_.registers[reg].copies));
}

std::string ValueNames::member(size_t reg) const {
  const std::vector<uint32_t>& narrow = plan_.narrow_registers;
  if (plan_.register_table)
    return fmt::format("words[{}]", std::ranges::lower_bound(narrow, reg) - narrow.begin());
  return fmt::format("r{}_{}", reg, as_identifier(graph_.registers[reg].name));
}

void write_steps(Code& code, std::span<const Step> steps, const ArrayPlan& plan, const ValueNames& names) {
  for (const Step& step : steps) std::visit(StepWriter{code, plan, names, step.first_thread}, step);
}

}  // namespace verilane
