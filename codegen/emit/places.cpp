#include "codegen/emit/places.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/ir/graph/graph.h"

namespace verilane {

std::string literal(uint64_t value) { return fmt::format("{:#x}ULL", value); }

std::string local_name(NodeId id) { return fmt::format("v{}", index_of(id)); }

Places::Places(const ArrayPlan& plan) : plan_(plan), layout_(plan.graph) {
  if (std::ranges::count(graph().nodes, Op::Gather, &Node::op) != 0) fixed_ = scratch_ = Arena(kGuardWords);
  for (uint32_t i = 0; i < graph().registers.size(); ++i)
    if (plan.facts.changes[i] && graph().registers[i].copies == 1 && graph().registers[i].width <= 64)
      narrow_registers_.push_back(i);
}

bool Places::is_local(NodeId id) const { return is_narrow(id) && !plan_.facts.invariant[index_of(id)]; }

std::string Places::value(NodeId id) {
  if (const Bits* constant = graph().constant(id)) return literal(constant->low_word());
  if (!is_local(id)) return words(id) + "[0]";
  spelled_locals_.push_back(id);
  return local_name(id);
}

std::string Places::words(NodeId id) {
  const Node& node = graph()[id];
  if (is_local(id) || (is_narrow(id) && node.op == Op::Const)) return fmt::format("vl::words({})", value(id));
  std::string& pointer = pointers_[id];
  if (!pointer.empty()) return pointer;
  if (node.op == Op::Const) return pointer = table("u64", to_storage(*graph().constant(id), node.copies));
  if (node.op == Op::State) return pointer = fmt::format("(state + {})", layout_.registers[node.param]);
  if (node.op == Op::Input)
    return pointer = fmt::format("in.template wide<u64>({}, {})", column_arguments(node.param),
                                 words_for(node.width));
  // A division needs room for the quotient and the remainder.
  const size_t size =
      storage_words(node.width, node.copies) * (node.op == Op::Div || node.op == Op::Rem ? 2 : 1);
  const bool invariant = plan_.facts.invariant[index_of(id)];
  return pointer = fmt::format("({} + {})", invariant ? "fixed" : "scratch",
                               (invariant ? fixed_ : scratch_).allocate(size));
}

std::string Places::word(NodeId id, const std::string& i) {
  return is_narrow(id) ? value(id) : fmt::format("{}[{}]", words(id), i);
}

std::string Places::plane(const PlaneOf& plane) {
  const uint32_t copies = graph()[plane.node].copies;
  if (copies > 1)
    return fmt::format("vl::vectors<P>({} + {})[at]", words(plane.node), plane.bit * plane_pitch(copies));
  return fmt::format("vl::splat<P>({} >> {})", word(plane.node, std::to_string(plane.bit / 64)),
                     plane.bit % 64);
}

std::string Places::register_member(size_t reg) const {
  if (registers_are_indexed())
    return fmt::format("words[{}]",
                       std::ranges::lower_bound(narrow_registers_, reg) - narrow_registers_.begin());
  return fmt::format("r{}_{}", reg, as_identifier(graph().registers[reg].name));
}

std::string Places::column_arguments(size_t input) {
  if (std::ranges::count(columns_, input) == 0) columns_.push_back(input);
  size_t bytes_before = 0;
  size_t column = 0;
  for (; columns_[column] != input; ++column)
    bytes_before += element_bytes(graph().inputs[columns_[column]].width);
  return fmt::format("{}, {}", column, bytes_before);
}

std::string Places::read_input(size_t input) {
  return fmt::format("in.template get<u{}>({})", 8 * element_bytes(graph().inputs[input].width),
                     column_arguments(input));
}

std::string Places::table(std::string_view type, const std::vector<uint64_t>& values) {
  const auto [entry, is_new] =
      table_names_.emplace(std::pair(type, values), fmt::format("kTable{}", table_names_.size()));
  if (!is_new) return entry->second;
  tables_.line("VL_TABLE {} {}[] = {{", type, entry->second);
  constexpr size_t kPerLine = 5;
  for (size_t i = 0; i < values.size(); i += kPerLine)
    tables_.line("{:#x},",
                 fmt::join(std::span(values).subspan(i, std::min(kPerLine, values.size() - i)), ", "));
  tables_.add("};");
  return entry->second;
}

}  // namespace verilane
