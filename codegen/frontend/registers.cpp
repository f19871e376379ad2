#include "codegen/frontend/registers.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/ir/evaluate.h"
#include "support/diagnostic.h"

namespace verilane::frontend {
namespace {

Sig slice(const Sig& bits, size_t offset, size_t count) { return {&bits[offset], &bits[offset] + count}; }

/// slang names the cell of an array element or a structure's field after it, which beats a bit range.
std::string register_name(const Cell& cell, const Wire& wire, const Sig& bits) {
  const std::string prefix = fmt::format("$driver${}", wire.name);
  const bool is_member = cell.name.starts_with(prefix) && bits.size() == cell.output.size() &&
                         bits.size() < wire.width &&
                         cell.name.find(':', prefix.size()) == std::string_view::npos;
  if (is_member) return fmt::format("{}{}", wire.name, cell.name.substr(prefix.size()));
  return wire.part_name(bits[0], bits.size());
}

std::vector<bool> nets_in_use(const Netlist& netlist, const Connectivity& connectivity) {
  std::vector<bool> used(netlist.bit_count);
  for (const Cell& cell : netlist.cells)
    for (const auto& [port, bits] : cell.inputs)
      for (const Bit bit : bits) used[connectivity.net(bit)] = true;
  for (const Wire& wire : netlist.wires)
    for (uint32_t i = 0; wire.is_named && i < wire.width; ++i) used[connectivity.net(wire.first + i)] = true;
  return used;
}

}  // namespace

bool is_register(const Cell& cell) {
  return std::ranges::count(std::initializer_list<std::string_view>{"$dff", "$dffe", "$adff", "$aldff",
                                                                    "$dffsr", "$dlatch", "$adlatch"},
                            cell.type) != 0;
}

RegisterImporter::RegisterImporter(Draft& draft) : draft_(draft) {
  // The older reader leaves flip-flops on its own temporaries, which nothing reads.
  const std::vector<bool> used = nets_in_use(draft.netlist(), draft.connectivity());
  for (const Cell& cell : draft.netlist().cells)
    for (size_t i = 0; i < cell.output.size() && is_register(cell); ++i)
      if (!is_constant(cell.output[i]) && used[draft.connectivity().net(cell.output[i])]) add_bit(cell, i);
  for (Part& part : parts_) declare(part);
}

void RegisterImporter::add_bit(const Cell& cell, size_t offset) {
  const Bit bit = cell.output[offset];
  const auto continues = [&](const Part& part) {
    if (part.bits.back() + 1 != bit || draft_.netlist().wire_of(bit).first == bit) return false;
    if (part.cell == &cell) return cell.type != "$dffsr" && part.offset + part.bits.size() == offset;
    return cell.type == "$dlatch" && part.cell->type == "$dlatch" &&
           cell.flag("EN_POLARITY") == part.cell->flag("EN_POLARITY") &&
           draft_.representative(cell.input("EN")[0]) == draft_.representative(part.cell->input("EN")[0]);
  };
  if (parts_.empty() || !continues(parts_.back())) parts_.push_back({&cell, offset});
  parts_.back().bits.push_back(bit);
  parts_.back().data.push_back(cell.input("D")[offset]);
}

void RegisterImporter::declare(Part& part) {
  const Wire& wire = draft_.netlist().wire_of(part.bits[0]);
  const auto width = static_cast<uint32_t>(part.bits.size());
  Register reg = {register_name(*part.cell, wire, part.bits), width, 1, Bits(width), Bits(width)};
  for (uint32_t i = 0; i < width; ++i) {
    const Bit initial = wire.initial.empty() ? kUndefined : wire.initial[part.bits[i] - wire.first];
    reg.initial.set_bit(i, initial == kOne);
    reg.undefined.set_bit(i, initial == kUndefined);
  }
  reg.location = draft_.locate(part.cell->source);
  part.index = draft_.graph().registers.size();
  draft_.graph().registers.push_back(reg);
  const NodeId state = draft_.builder().state(part.index);
  draft_.bind(part.bits, state);
  if (wire.is_named && width < wire.width) draft_.graph().nets.push_back({reg.name, width, false, state});
}

void RegisterImporter::connect() {
  for (const Part& part : parts_) {
    draft_.locate(part.cell->source);
    Register& reg = draft_.graph().registers[part.index];
    if (part.cell->has("ARST")) {
      reg.load = draft_.read_control(*part.cell, "ARST");
      reg.load_value = draft_.read(slice(part.cell->input("ARST_VALUE"), part.offset, reg.width));
    }
    if (part.cell->has("CLK")) {
      connect_flip_flop(part, reg);
    } else {
      connect_latch(part, reg);
    }
  }
}

void RegisterImporter::connect_flip_flop(const Part& part, Register& reg) {
  const Cell& cell = *part.cell;
  Builder& build = draft_.builder();
  reg.clock = draft_.read_control(cell, "CLK");
  reg.next = draft_.read(part.data);
  if (cell.has("EN"))
    reg.next = build.mux(draft_.read_control(cell, "EN"), reg.next, build.state(part.index));
  if (cell.has("ALOAD")) {
    Sig value = draft_.connectivity().nets(slice(cell.input("AD"), part.offset, reg.width));
    reg.load = draft_.read_control(cell, "ALOAD");
    reg.load_value = draft_.read(value);
    for (size_t i = 0; i < value.size(); ++i)
      if (value[i] == draft_.connectivity().net(part.bits[i])) value[i] = kZero;  // It only keeps its value.
    require_fixed(draft_.read(value), reg);
  }
  if (cell.has("SET")) {
    // Yosys builds each control as a chain of multiplexers, one for each trigger, over the values loaded.
    for (const Cell* link = draft_.connectivity().driver(cell.input("SET")[part.offset]).cell;
         link != nullptr && link->type == "$mux";
         link = draft_.connectivity().driver(link->input("A")[0]).cell)
      require_fixed(draft_.read(link->input("B")), reg);
    const NodeId set = build.extract(draft_.read_control(cell, "SET"), part.offset, 1);
    const NodeId clear = build.extract(draft_.read_control(cell, "CLR"), part.offset, 1);
    reg.load = build.binary(Op::Or, set, clear);
    reg.load_value = build.invert(clear);
  }
}

void RegisterImporter::connect_latch(const Part& part, Register& reg) {
  Builder& build = draft_.builder();
  const NodeId open = draft_.read_control(*part.cell, "EN");
  const NodeId data = draft_.read(part.data);
  const bool has_reset = reg.load != NodeId::None;
  reg.load_value = has_reset ? build.mux(reg.load, reg.load_value, data) : data;
  reg.load = has_reset ? build.binary(Op::Or, reg.load, open) : open;
}

/// The netlist follows the value for as long as the load lasts, while Verilog takes it only at edges.
void RegisterImporter::require_fixed(NodeId value, const Register& reg) {
  if (fixed_value(value)) return;
  throw input_error("async-load", draft_.graph().locations[reg.location],
                    fmt::format("'{}' is loaded asynchronously with a value that can change", reg.name),
                    "reset it to a constant, or load it on the clock edge");
}

const std::optional<Bits>& RegisterImporter::fixed_value(NodeId id) {
  const auto [entry, is_new] = fixed_values_.try_emplace(id);
  std::optional<Bits>& value = entry->second;
  if (!is_new) return value;
  if (const Draft::Placeholder* placeholder = draft_.placeholder(id))
    return value = fixed_value(placeholder->value);
  const Node& node = draft_.graph()[id];
  if (node.op == Op::Input || node.op == Op::State || node.op == Op::MemRead) return value;
  std::vector<const Bits*> operands;
  for (const NodeId operand : node.operands) {
    const std::optional<Bits>& known = fixed_value(operand);
    if (!known) return value;
    if (node.op == Op::Mux) return value = fixed_value(node.operands[known->is_zero() ? 2 : 1]);
    operands.push_back(&*known);
  }
  return value = evaluate(draft_.graph(), node, operands);
}

}  // namespace verilane::frontend
