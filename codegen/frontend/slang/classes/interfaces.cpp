// Virtual interfaces. Code that uses one is made once for each instance that it can stand for, behind a
// branch. So each copy names static signals, and waits on them as cheaply as any other code does.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

const ast::InstanceSymbol& model_of(const ast::Expression& handle) {
  return handle.type->getCanonicalType().as<ast::VirtualInterfaceType>().iface;
}

/// slang finds members in an instance of its own making. This is the same member of a real one.
const ast::Symbol& counterpart(const ast::Symbol& member, const ast::InstanceSymbol& model,
                               const ast::InstanceSymbol& real) {
  if (&member == &model) return real;
  if (const auto* body = member.as_if<ast::InstanceBodySymbol>())
    return counterpart(*body->parentInstance, model, real).as<ast::InstanceSymbol>().body;
  const ast::Scope& scope = *member.getParentScope();
  const auto& twin = counterpart(scope.asSymbol(), model, real).as<ast::Scope>();
  if (const ast::Symbol* named = member.name.empty() ? nullptr : twin.find(member.name)) return *named;
  auto other = twin.members().begin();
  for (auto own = scope.members().begin(); &*own != &member; ++own) ++other;
  return *other;
}

}  // namespace

const ast::InstanceSymbol* Body::instance_behind(const ast::Expression& handle) const {
  for (const auto& [chosen, instance] : instances_)
    if (chosen == &handle || chosen->isEquivalentTo(handle)) return instance;
  return nullptr;
}

const ast::Symbol& Body::member_behind(const ast::Expression& handle, const ast::Symbol& member) const {
  return counterpart(member, model_of(handle), *instance_behind(handle));
}

const ast::Symbol* Body::symbol_of(const ast::Expression& expression) const {
  if (ast::ValueExpressionBase::isKind(expression.kind))
    return &expression.as<ast::ValueExpressionBase>().symbol;
  if (const auto* named = expression.as_if<ast::ArbitrarySymbolExpression>()) return named->symbol;
  const auto* access = expression.as_if<ast::MemberAccessExpression>();
  if (access == nullptr || !access->value().type->isVirtualInterface() ||
      instance_behind(access->value()) == nullptr)
    return nullptr;
  return &member_behind(access->value(), access->member);
}

const ast::Symbol* Body::root_symbol_of(const ast::Expression& expression) const {
  const ast::Expression* whole = whole_of(expression);
  return whole != nullptr ? root_symbol_of(*whole) : symbol_of(expression);
}

const ast::Expression* Body::open_interface(const ast::Expression& expression) const {
  const auto if_open = [&](const ast::Expression& handle) {
    return handle.type->isVirtualInterface() && instance_behind(handle) == nullptr ? &handle : nullptr;
  };
  if (const ast::Expression* whole = whole_of(expression)) return open_interface(*whole);
  if (const auto* access = expression.as_if<ast::MemberAccessExpression>()) return if_open(access->value());

  // These need their operands' places.
  std::vector<const ast::Expression*> places;
  if (const auto* assignment = expression.as_if<ast::AssignmentExpression>()) {
    places = {&assignment->left()};
  } else if (const auto* unary = expression.as_if<ast::UnaryExpression>();
             unary != nullptr && ast::OpInfo::isLValue(unary->op)) {
    places = {&unary->operand()};
  } else if (const auto* call = expression.as_if<ast::CallExpression>()) {
    if (call->thisClass() != nullptr && if_open(*call->thisClass()) != nullptr) return call->thisClass();
    if (!call->getSubroutineName().starts_with('$') || call->hasOutputArgs())
      places.assign(call->arguments().begin(), call->arguments().end());
  }
  for (size_t i = 0; i < places.size(); ++i) {
    if (const auto* parts = places[i]->as_if<ast::ConcatenationExpression>())
      places.insert(places.end(), parts->operands().begin(), parts->operands().end());
    if (const ast::Expression* found = open_interface(*places[i])) return found;
  }
  return nullptr;
}

const ast::Expression* Body::open_interface(const ast::TimingControl& control) const {
  const ast::Expression* found = nullptr;
  auto finder = ast::makeVisitor([&](auto& visitor, const ast::MemberAccessExpression& access) {
    if (found == nullptr) found = open_interface(access);
    visitor.visitDefault(access);
  });
  control.visit(finder);
  return found;
}

void Body::for_each_instance(const ast::Expression& handle, const std::function<void()>& lower) {
  const Value number = value(handle);
  const std::vector<const ast::InstanceSymbol*>& all = heap().known().interfaces;
  b_.block([&](Value end) {
    for (size_t i = 0; i < all.size(); ++i) {
      if (!all[i]->body.hasSameType(model_of(handle).body)) continue;
      b_.when(b_.binary(Code::Eq, number, b_.constant(kInterface.number, i + 1)), [&] {
        auto chosen = instances_;
        chosen.emplace_back(&handle, all[i]);
        const Scoped inside(instances_, chosen);
        lower();
        b_.exit(end);
      });
    }
    report(b_, ReportKind::Fatal,
           fmt::format("a virtual interface '{}' is null", model_of(handle).getDefinition().name));
  });
}

/// The triggers are those of one instance, so the wait cannot follow the handle to another.
void Body::await_through(const ast::Expression& handle, const ast::TimingControl& control) {
  if (traits_of(handle).has_effects) return for_each_instance(handle, [&] { await(control); });
  const Value before = value(handle);
  for_each_instance(handle, [&] { await(control); });
  b_.when(b_.invert(b_.binary(Code::Eq, before, value(handle))), [&] {
    report(b_, ReportKind::Warning,
           "a virtual interface changed during this wait, which kept to the old instance");
  });
}

Value Body::through_interface(const ast::Expression& handle, const ast::Expression& expression) {
  const bool is_wanted = &expression != discarded_ && !expression.type->isVoid();
  const Value result = is_wanted ? spill(nothing_of(b_, design_.type_of(*expression.type))) : Value::None;
  for_each_instance(handle, [&] {
    if (const Value made = value(expression); is_wanted) b_.store(result, made);
  });
  return is_wanted ? b_.load(result) : Value::None;
}

Value Body::interface_value(const ast::Symbol& symbol, const ast::Type& type) {
  if (const auto* array = symbol.as_if<ast::InstanceArraySymbol>()) {
    std::vector<Value> parts;
    for (const ast::Symbol* element : array->elements)
      parts.push_back(interface_value(*element, *type.getArrayElementType()));
    if (array->range.isDescending()) std::ranges::reverse(parts);
    return assemble(type, std::move(parts));
  }
  const auto* instance = symbol.as_if<ast::InstanceSymbol>();
  if (instance == nullptr || !type.isVirtualInterface())
    design_.refuse(fmt::format("using '{}' as a value", symbol.name));
  const size_t number = position_among(heap().found().interfaces, instance) + 1;
  if (number >> design_.width_of(type) != 0)
    design_.fail("too-large", fmt::format("virtual interfaces stand for more than {} instances", number - 1));
  return b_.constant(kInterface.number, number);
}

}  // namespace verilane::lowering
