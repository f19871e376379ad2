// Walks the instances, and lowers their members and ports.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/cell_copies.h"
#include "codegen/frontend/slang/classes/heap.h"
#include "codegen/frontend/slang/covergroups.h"
#include "codegen/frontend/slang/user_primitives.h"

namespace verilane::lowering {
namespace {

int finest_precision(const ast::Scope& scope) {
  int finest = power_of_ten(scope.getTimeScale()->precision);
  for (const ast::Symbol& member : scope.members())
    if (const ast::Scope* inner = inner_scope(member)) finest = std::min(finest, finest_precision(*inner));
  return finest;
}

class HierarchyLowering {
 public:
  HierarchyLowering(Design& design, const CellCopies& cell_copies)
      : design_(design), cell_copies_(cell_copies) {}

  void lower() {
    ast::Compilation& compilation = design_.compilation();
    std::vector<const ast::Scope*> packages;
    for (const ast::CompilationUnitSymbol* unit : compilation.getRoot().compilationUnits) {
      for (const ast::PackageSymbol& package : unit->membersOfType<ast::PackageSymbol>())
        packages.push_back(&package);
      packages.push_back(unit);
    }
    int& precision = design_.program().precision;
    precision = INT_MAX;
    for (const ast::Scope* package : packages)
      precision = std::min(precision, power_of_ten(package->getTimeScale()->precision));
    for (const ast::InstanceSymbol* top : compilation.getRoot().topInstances)
      precision = std::min(precision, finest_precision(top->body));

    for (const ast::Scope* package : packages) lower_members(*package, true);
    for (const ast::InstanceSymbol* top : compilation.getRoot().topInstances) {
      refuse_black_box(*top);
      lower_members(top->body, false);
      if (design_.is_sim()) continue;
      for (const ast::Symbol* port : top->body.getPortList()) design_.attempt([&] { add_top_port(*port); });
    }
    design_.covergroups().finish();
    design_.finish_assertion_switches();
    design_.marks().finish(design_.tables());
    forget_undisabled_blocks();
    drop_quiet_notifiers(design_.program());
    if (Heap& heap = design_.heap(); !design_.has_failed() && heap.found() == heap.known()) {
      drop_repeated_null_checks(heap);
      follow_processes(heap);
      expose_roots(heap);
      add_collector(heap);
    }
  }

 private:
  /// In a package, a variable that nothing uses and nothing initialises is left out.
  void lower_members(const ast::Scope& scope, bool is_package) {
    design_.scope_of(scope);
    for (const ast::Symbol& member : scope.members()) {
      if (is_package && member.kind == SymbolKind::Variable &&
          member.as<ast::ValueSymbol>().getInitializer() == nullptr)
        continue;
      design_.look_at(member.location);
      design_.attempt([&] { lower_member(member); });
    }
  }

  void lower_member(const ast::Symbol& member) {
    start_classes(member);
    if (member.isType()) return;
    switch (member.kind) {
      case SymbolKind::Variable: design_.variable_of(member.as<ast::ValueSymbol>()); return;
      case SymbolKind::Net: return lower_net(member.as<ast::NetSymbol>());
      case SymbolKind::ContinuousAssign: return lower_assign(member.as<ast::ContinuousAssignSymbol>());
      case SymbolKind::ProceduralBlock:
        return Body::process(design_, member.as<ast::ProceduralBlockSymbol>());
      case SymbolKind::Instance: return lower_instance(member.as<ast::InstanceSymbol>());
      case SymbolKind::PrimitiveInstance: {
        const auto& instance = member.as<ast::PrimitiveInstanceSymbol>();
        if (instance.primitiveType.primitiveKind == ast::PrimitiveSymbol::UserDefined)
          return user_primitives_.lower(instance);
        return lower_gate(design_, instance);
      }
      case SymbolKind::InstanceArray:
      case SymbolKind::GenerateBlock:
      case SymbolKind::GenerateBlockArray:
        if (const ast::Scope* inner = inner_scope(member)) lower_members(*inner, false);
        return;
      case SymbolKind::ClockingBlock: {
        const auto& block = member.as<ast::ClockingBlockSymbol>();
        if (!design_.is_sim() && block.membersOfType<ast::ClockVarSymbol>().empty())
          return;  // It only names a clock.
        Body body(design_, Routine::Kind::Always, block);
        body.run_clocking(block);
        body.finish();
        return;
      }
      case SymbolKind::NetAlias: {
        const Arguments nets = member.as<ast::NetAliasSymbol>().getNetReferences();
        Body body(design_, Routine::Kind::Assign, *member.getParentScope());
        for (const ast::Expression* net : nets.subspan(1))
          connect(body, body.target(*nets[0]), body.target(*net));
        body.finish();
        return;
      }
      case SymbolKind::SpecifyBlock: return lower_members(member.as<ast::Scope>(), false);
      case SymbolKind::SystemTimingCheck:
        pass_delayed_signals(member.as<ast::SystemTimingCheckSymbol>());
        [[fallthrough]];
      case SymbolKind::TimingPath:
      case SymbolKind::PulseStyle:
        design_.warn("specify-ignored", "path delays and timing checks have no effect");
        return;
      case SymbolKind::UninstantiatedDef:
        design_.fail("unknown-module", fmt::format("unknown module '{}'",
                                                   member.as<ast::UninstantiatedDefSymbol>().definitionName));
      case SymbolKind::CheckerInstance:
        if (!design_.ignores_assertions()) lower_checker(member.as<ast::CheckerInstanceSymbol>());
        return;

      // These are lowered where they are used, or slang has already done what they say.
      case SymbolKind::Subroutine:
      case SymbolKind::StatementBlock:
      case SymbolKind::Port:
      case SymbolKind::MultiPort:
      case SymbolKind::InterfacePort:
      case SymbolKind::Modport:
      case SymbolKind::Package:
      case SymbolKind::Definition:
      case SymbolKind::Primitive:
      case SymbolKind::Parameter:
      case SymbolKind::TypeParameter:
      case SymbolKind::Specparam:
      case SymbolKind::DefParam:
      case SymbolKind::Genvar:
      case SymbolKind::TransparentMember:
      case SymbolKind::EmptyMember:
      case SymbolKind::ExplicitImport:
      case SymbolKind::WildcardImport:
      case SymbolKind::ForwardingTypedef:
      case SymbolKind::NetType:
      case SymbolKind::ElabSystemTask:
      case SymbolKind::GenericClassDef:
      case SymbolKind::MethodPrototype:
      case SymbolKind::Sequence:
      case SymbolKind::Property:
      case SymbolKind::LetDecl:
      case SymbolKind::AssertionPort:
      case SymbolKind::Checker:
      case SymbolKind::AnonymousProgram:
      case SymbolKind::ConfigBlock: return;
      default: design_.refuse(fmt::format("a member of the kind {}", toString(member.kind)));
    }
  }

  /// A class that nothing uses does nothing, but for the initialisers of its static properties.
  void start_classes(const ast::Symbol& member) {
    if (const auto* generic = member.as_if<ast::GenericClassDefSymbol>()) {
      std::multimap<std::string, const ast::Type*> in_order;
      for (const ast::Type& type : generic->specializations()) in_order.emplace(type.toString(), &type);
      for (const auto& [name, type] : in_order) start_classes(*type);
    } else if (const auto* type = member.as_if<ast::ClassType>();
               type != nullptr && !type->isUninstantiated) {
      for (const ast::Symbol& inner : type->members()) start_classes(inner);
    } else if (const auto* property = member.as_if<ast::ClassPropertySymbol>()) {
      if (!needs_object(member) && property->getInitializer() != nullptr) design_.variable_of(*property);
    }
  }

  void assign(const ast::Scope& scope, const std::function<Target(Body&)>& left, const ast::Expression& right,
              const ast::Type& type, const Driver& driver) {
    Body body(design_, Routine::Kind::Assign, scope);
    if (!driver.is_port) body.mark_choices_in(right);
    const Value given = body.value_as(right, type);
    body.drive(left(body), given, driver);
    body.finish();
  }

  void lower_net(const ast::NetSymbol& net) {
    design_.variable_of(net);
    const ast::Expression* initializer = net.getInitializer();
    if (const auto* reference = net.getFirstPortBackref();
        reference != nullptr && reference->port->direction == ArgumentDirection::Out &&
        initializer == nullptr)
      initializer = reference->port->getInitializer();
    if (initializer == nullptr) return;
    assign(*net.getParentScope(), [&](Body& body) { return Target{.place = body.place_of(net)}; },
           *initializer, net.getType(), {net.getDriveStrength(), net.getDelay()});
  }

  void lower_assign(const ast::ContinuousAssignSymbol& symbol) {
    if (symbol.getAssignment().bad()) design_.fail("verilog-error", "this assignment has no meaning");
    const auto& assignment = symbol.getAssignment().as<ast::AssignmentExpression>();
    Body body(design_, Routine::Kind::Assign, *symbol.getParentScope());
    const Value given = body.assigned_value(assignment);
    body.drive(body.target(assignment.left()), given, {symbol.getDriveStrength(), symbol.getDelay()});
    body.finish();
  }

  /// Cell libraries compute with the copies that `$setuphold` and `$recrem` make of their signals.
  void pass_delayed_signals(const ast::SystemTimingCheckSymbol& check) {
    constexpr size_t kFirstDelayed = 7;
    const auto arguments = check.getArguments();
    for (size_t i = kFirstDelayed; i < arguments.size(); ++i) {
      if (arguments[i].expr == nullptr) continue;
      const ast::Expression& copy = lvalue_of(*arguments[i].expr);
      Body body(design_, Routine::Kind::Assign, *check.getParentScope());
      const Target left = body.target(copy);
      if (!delayed_signals_.insert(extent_of(body.builder().routine(), body.pieces_of(left)[0])).second)
        continue;
      body.drive(left, body.value_as(*arguments[i - kFirstDelayed].expr, *copy.type), {});
      body.finish();
    }
  }

  void refuse_black_box(const ast::InstanceSymbol& instance) const {
    for (const ast::AttributeSymbol* attribute :
         design_.compilation().getAttributes(instance.getDefinition()))
      if (attribute->name == "blackbox" && attribute->getValue().isTrue() && !design_.is_sim())
        design_.fail("black-box",
                     fmt::format("the module '{}' is a black box", instance.getDefinition().name),
                     "give it a body");
  }

  void lower_instance(const ast::InstanceSymbol& instance) {
    refuse_black_box(instance);
    const CellPattern::Mark start = CellPattern::mark(design_.program());
    lower_members(instance.body, false);
    const auto copies = cell_copies_.find(instance.getSyntax());
    const auto varying = copies != cell_copies_.end() ? varying_ports(instance) : std::vector<VaryingPort>();
    const auto varies = [&](const ast::PortConnection* connection) {
      return std::ranges::any_of(varying,
                                 [&](const VaryingPort& each) { return each.port == &connection->port; });
    };
    for (const ast::PortConnection* connection : instance.getPortConnections())
      if (!varies(connection)) lower_connection(instance, *connection);
    if (copies != cell_copies_.end()) lower_cell_copies(design_, instance, varying, start, copies->second);
    for (const ast::PortConnection* connection : instance.getPortConnections())
      if (varies(connection)) lower_connection(instance, *connection);
  }

  /// slang has put the actual arguments in the place of its inputs.
  void lower_checker(const ast::CheckerInstanceSymbol& checker) {
    for (const ast::Symbol& member : checker.body.members()) {
      const auto* variable = member.as_if<ast::VariableSymbol>();
      if (member.kind == SymbolKind::FormalArgument) design_.refuse("a checker with an output");
      if (variable != nullptr && variable->flags.has(ast::VariableFlags::CheckerFreeVariable))
        design_.refuse("a free variable of a checker");
    }
    lower_members(checker.body, false);
  }

  void lower_connection(const ast::InstanceSymbol& instance, const ast::PortConnection& connection) {
    const ast::Expression* outside =
        connection.port.kind == SymbolKind::InterfacePort ? nullptr : connection.getExpression();
    // slang connects an open output to its own initialiser.
    if (const auto* port = connection.port.as_if<ast::PortSymbol>();
        port != nullptr && port->direction == ArgumentDirection::Out && outside == port->getInitializer())
      return;
    design_.look_at(outside != nullptr ? outside->sourceRange.start() : instance.location);
    design_.attempt([&] {
      if (outside != nullptr) return lower_port(instance, connection.port, *outside);
      pull_open_input(instance, connection.port);
    });
  }

  static const ast::Type& type_of(const ast::Symbol& port) {
    return port.kind == SymbolKind::Port ? port.as<ast::PortSymbol>().getType()
                                         : port.as<ast::MultiPortSymbol>().getType();
  }

  static ArgumentDirection direction_of(const ast::Symbol& port) {
    return port.kind == SymbolKind::Port ? port.as<ast::PortSymbol>().direction
                                         : port.as<ast::MultiPortSymbol>().direction;
  }

  static bool is_null(const ast::Symbol& port) {
    return port.kind == SymbolKind::Port && port.as<ast::PortSymbol>().isNullPort;
  }

  Target inside_of(Body& body, const ast::Symbol& symbol) const {
    if (const auto* several = symbol.as_if<ast::MultiPortSymbol>()) {
      Target whole;
      for (const ast::PortSymbol* port : several->ports) {
        if (port->direction != several->direction) design_.refuse("a port whose parts differ in direction");
        whole.parts.push_back(inside_of(body, *port));
      }
      return whole;
    }
    const auto& port = symbol.as<ast::PortSymbol>();
    if (port.getInternalExpr() != nullptr) return body.target(lvalue_of(*port.getInternalExpr()));
    return {.place = body.place_of(port.internalSymbol->as<ast::ValueSymbol>())};
  }

  void lower_port(const ast::InstanceSymbol& instance, const ast::Symbol& port,
                  const ast::Expression& outside) {
    if (is_null(port) || direction_of(port) == ArgumentDirection::Ref) return;
    const ast::Type& type = type_of(port);
    if (direction_of(port) == ArgumentDirection::In)
      return assign(*instance.getParentScope(), [&](Body& body) { return inside_of(body, port); }, outside,
                    type, {.is_port = true});

    Body body(design_, Routine::Kind::Assign, *instance.getParentScope());
    if (direction_of(port) == ArgumentDirection::InOut) {
      if (!have_one_layout(type, *lvalue_of(outside).type))
        design_.refuse("an inout port whose elements run in the opposite direction");
      connect(body, inside_of(body, port), body.target(lvalue_of(outside)));
    } else {
      const auto* single = port.as_if<ast::PortSymbol>();
      const ast::Expression* shown = single != nullptr ? single->getInternalExpr() : nullptr;
      const Value given = body.output_value(
          outside, shown != nullptr ? body.value(lvalue_of(*shown)) : body.read(inside_of(body, port)), type);
      body.drive(body.target(lvalue_of(outside)), given, {.is_port = true});
    }
    body.finish();
  }

  void pull_open_input(const ast::InstanceSymbol& instance, const ast::Symbol& port) {
    const ast::UnconnectedDrive pull = instance.getDefinition().unconnectedDrive;
    if (pull == ast::UnconnectedDrive::None || port.kind == SymbolKind::InterfacePort || is_null(port) ||
        direction_of(port) != ArgumentDirection::In)
      return;
    Body body(design_, Routine::Kind::Assign, instance.body);
    const Bits zeros(design_.width_of(type_of(port)));
    const Value level = body.builder().constant(pull == ast::UnconnectedDrive::Pull1 ? ~zeros : zeros);
    body.drive(inside_of(body, port), level, {{ast::DriveStrength::Pull, ast::DriveStrength::Pull}});
    body.finish();
  }

  /// Joins the two bit for bit from the right, as far as both go.
  void connect(Body& body, const Target& one, const Target& other) const {
    Builder& b = body.builder();
    const std::vector<Value> others = body.pieces_of(other);
    uint32_t start = 0;
    for (const Value piece : body.pieces_of(one)) {
      uint32_t other_start = 0;
      for (const Value other_piece : others) {
        const uint32_t first = std::max(start, other_start);
        const uint32_t end = std::min(start + b.width(piece), other_start + b.width(other_piece));
        for (const Value side : {piece, other_piece})
          if (b.program()[extent_of(b.routine(), side).variable].net == Net::None)
            design_.refuse("joining a variable to a net");
        if (first < end)
          b.act(Code::Connect, {b.part(piece, first - start, end - first),
                                b.part(other_piece, first - other_start, end - first)});
        other_start += b.width(other_piece);
      }
      start += b.width(piece);
    }
  }

  /// A port is its own variable where that has the flat layout, and otherwise a hidden one beside it.
  void add_top_port(const ast::Symbol& port) {
    design_.look_at(port.location);
    if (port.kind == SymbolKind::InterfacePort || direction_of(port) == ArgumentDirection::Ref)
      design_.refuse("an interface or a ref as a port of the top module",
                     "wrap the module in one with plain ports");
    if (is_null(port)) return;
    if (port.name.empty()) design_.refuse("a port of the top module that has no name");
    const ast::Type& type = type_of(port);
    const ArgumentDirection direction = direction_of(port);
    const auto* single = port.as_if<ast::PortSymbol>();
    VariableId variable = VariableId::None;
    if (single != nullptr && single->getInternalExpr() == nullptr && is_in_stream_order(type)) {
      variable = design_.variable_of(single->internalSymbol->as<ast::ValueSymbol>());
      (void)design_.width_of(type);
    } else {
      if (direction == ArgumentDirection::InOut)
        design_.refuse("an inout port of the top module that is not a plain vector");
      variable = design_.add_hidden("$port", *port.getParentScope(), Type::bits(design_.width_of(type)));
      Body body(design_, Routine::Kind::Assign, *port.getParentScope());
      const Target inside = inside_of(body, port);
      if (direction == ArgumentDirection::In) {
        body.drive(inside, body.restream(body.builder().load(variable), type), {});
      } else {
        body.builder().store(variable, body.restream(body.read(inside), type));
      }
      body.finish();
    }
    constexpr std::array kInSlangsOrder = {Port::Direction::Input, Port::Direction::Output,
                                           Port::Direction::Inout};
    design_.program().ports.push_back({std::string(port.name), kInSlangsOrder[static_cast<size_t>(direction)],
                                       type.isIntegral() && type.isSigned(), variable});
  }

  /// A block is cheaper to run if no Disable has to find it.
  void forget_undisabled_blocks() {
    std::set<int64_t> disabled;
    for (const Routine& routine : design_.program().routines)
      for (const Instruction& step : routine.code)
        if (step.code == Code::Disable) disabled.insert(step.n);
    for (Routine& routine : design_.program().routines)
      for (Instruction& step : routine.code)
        if (step.code == Code::Block && !disabled.contains(step.n)) step.n = -1;
  }

  Design& design_;
  const CellCopies& cell_copies_;
  UserPrimitives user_primitives_{design_};
  std::set<Extent> delayed_signals_;
};

}  // namespace

void lower_hierarchy(Design& design, const CellCopies& cell_copies) {
  HierarchyLowering(design, cell_copies).lower();
}

}  // namespace verilane::lowering
