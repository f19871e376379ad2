// Lowers the instances that were kept from slang, from the pattern of their model.
#include "codegen/frontend/slang/cell_copies.h"

#include <slang/syntax/AllSyntax.h>

#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
namespace {

namespace syntax = slang::syntax;

class CopyLowering {
 public:
  CopyLowering(Design& design, const ast::InstanceSymbol& model, const std::vector<VaryingPort>& ports,
               CellPattern::Mark start)
      : design_(design),
        scope_(*model.getParentScope()),
        ports_(ports),
        pattern_(design.tables(), start, pins()) {}

  void lower(const syntax::HierarchicalInstanceSyntax& instance) {
    const slang::parsing::Token name = instance.decl->name;
    design_.look_at(name.location());
    if (scope_.find(name.valueText()) != nullptr)
      design_.fail("verilog-error", fmt::format("redefinition of '{}'", name.valueText()));
    CellPattern::Copy copy = {name.valueText()};
    const auto signal = [&](size_t pin) { return signal_on(*instance.connections[ports_[pin].position]); };
    for (size_t pin = 0; pin < ports_.size(); ++pin) {
      const Extent bits = bits_named(*signal(pin));
      copy.signals.push_back(
          bits.variable != VariableId::None && pattern_.can_collapse(pin, bits) ? bits : Extent());
    }
    pattern_.add_copy(copy);
    for (size_t pin = 0; pin < ports_.size(); ++pin)
      if (copy.signals[pin].variable == VariableId::None) add_port(*ports_[pin].port, *signal(pin));
  }

 private:
  VariableId inside_of(const ast::PortSymbol& port) {
    return design_.variable_of(port.internalSymbol->as<ast::ValueSymbol>());
  }

  std::vector<CellPattern::Pin> pins() {
    std::vector<CellPattern::Pin> pins;
    for (const VaryingPort& each : ports_)
      pins.push_back({inside_of(*each.port), each.port->direction == ArgumentDirection::Out});
    return pins;
  }

  /// The usual cases, without the memory that slang's expressions would take. No variable for any other.
  Extent bits_named(const syntax::ExpressionSyntax& signal) {
    const ast::Symbol* symbol = scope_.find(signal.getFirstToken().valueText());
    if (symbol == nullptr || (symbol->kind != SymbolKind::Net && symbol->kind != SymbolKind::Variable))
      return {};
    const ast::Type& type = symbol->as<ast::ValueSymbol>().getType();
    const VariableId variable = design_.variable_of(symbol->as<ast::ValueSymbol>());
    if (!type.isIntegral() || design_.driven_side(variable) != variable) return {};
    const auto* selected = signal.as_if<syntax::IdentifierSelectNameSyntax>();
    if (selected == nullptr) return {variable, 0, type.getBitWidth()};
    const syntax::ExpressionSyntax& number =
        *selected->selectors[0]->selector->as<syntax::BitSelectSyntax>().expr;
    const std::optional<int32_t> index = number.getFirstToken().intValue().as<int32_t>();
    const slang::ConstantRange range = type.getFixedRange();
    if (!type.isPackedArray() || range.width() != type.getBitWidth() || !index ||
        !range.containsPoint(*index))
      return {};
    const auto bit = static_cast<uint32_t>(range.translateIndex(*index));
    return {variable, bit, bit + 1};
  }

  void add_port(const ast::PortSymbol& port, const syntax::ExpressionSyntax& signal) {
    design_.look_at(signal.getFirstToken().location());
    const ast::Expression& outside =
        ast::Expression::bind(signal, ast::ASTContext(scope_, ast::LookupLocation::max));
    if (outside.bad() || !outside.type->isIntegral() || !port.getType().isIntegral())
      design_.refuse("this connection to a cell of a large netlist", "connect a vector of bits to one");
    Body body(design_, Routine::Kind::Assign, scope_);
    Builder& b = body.builder();
    const VariableId inside = pattern_.variable_for(inside_of(port));
    if (port.direction == ArgumentDirection::In) {
      const Value given = body.value_as(outside, port.getType());
      body.drive({.place = b.variable(inside)}, given, {.is_port = true});
    } else {
      const Value given = body.convert(b.load(inside), port.getType(), *outside.type);
      body.drive(body.target(outside), given, {.is_port = true});
    }
    body.finish();
  }

  Design& design_;
  const ast::Scope& scope_;
  const std::vector<VaryingPort>& ports_;
  CellPattern pattern_;
};

}  // namespace

std::vector<VaryingPort> varying_ports(const ast::InstanceSymbol& model) {
  std::vector<VaryingPort> ports;
  const auto& connections = model.getSyntax()->as<syntax::HierarchicalInstanceSyntax>().connections;
  for (size_t i = 0; i < connections.size(); ++i) {
    if (signal_on(*connections[i]) == nullptr) continue;
    const auto* named = connections[i]->as_if<syntax::NamedPortConnectionSyntax>();
    const auto listed = model.body.getPortList();
    const ast::Symbol* port = named != nullptr    ? model.body.findPort(named->name.valueText())
                              : i < listed.size() ? listed[i]
                                                  : nullptr;
    if (port != nullptr && port->kind == SymbolKind::Port && !port->as<ast::PortSymbol>().isNullPort)
      ports.push_back({i, &port->as<ast::PortSymbol>()});
  }
  return ports;
}

void lower_cell_copies(Design& design, const ast::InstanceSymbol& model,
                       const std::vector<VaryingPort>& ports, CellPattern::Mark start,
                       const CellCopies::mapped_type& copies) {
  design.look_at(model.location);
  design.warn(
      "cells-merged",
      fmt::format("the design has over {} cells, so the nets inside them have no names", kMostNamedCells));
  CopyLowering lowering(design, model, ports, start);
  for (const syntax::HierarchicalInstanceSyntax* copy : copies)
    design.attempt([&] { lowering.lower(*copy); });
}

}  // namespace verilane::lowering
