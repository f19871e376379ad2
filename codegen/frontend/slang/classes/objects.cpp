// Properties, constructors, methods and casts, and events that are handles.
#include <slang/syntax/AllSyntax.h>

#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

constexpr int kImplicitConstructor = -1;

const ast::SubroutineSymbol* method_of(const ast::ClassType& type, std::string_view name) {
  const ast::Symbol* found = type.find(name);
  return found == nullptr ? nullptr : found->as_if<ast::SubroutineSymbol>();
}

bool is_virtual(const ast::SubroutineSymbol& method) {
  return std::ranges::any_of(ancestry_of(*owner_of(method)), [&](const ast::ClassType* type) {
    const ast::SubroutineSymbol* own = method_of(*type, method.name);
    return own != nullptr &&
           (own->isVirtual() || (own->getPrototype() != nullptr && own->getPrototype()->isVirtual()));
  });
}

/// As in `super.f()` and `base::f()`, which slang does not tell from `f()`.
bool names_its_class(const ast::CallExpression& call) {
  namespace syntax = slang::syntax;
  const syntax::SyntaxNode* node = call.syntax;
  if (call.thisClass() != nullptr || node == nullptr) return false;
  while (const auto* outer = node->as_if<syntax::ParenthesizedExpressionSyntax>()) node = outer->expression;
  if (const auto* invocation = node->as_if<syntax::InvocationExpressionSyntax>()) node = invocation->left;
  return node->kind == syntax::SyntaxKind::ScopedName &&
         node->getFirstToken().kind != slang::parsing::TokenKind::LocalKeyword;
}

/// A copy of the object does not share it.
bool is_own_covergroup(const ast::ClassPropertySymbol& property) {
  return property.getType().isCovergroup() && property.getType().getCanonicalType().name.empty();
}

bool calls_base(const ast::SubroutineSymbol& constructor) {
  bool found = false;
  constructor.getBody().visit(
      ast::makeVisitor([&](auto&, const ast::NewClassExpression& made) { found |= made.isSuperClass; }));
  return found;
}

}  // namespace

bool is_this(const ast::Symbol& symbol) {
  return symbol.kind == SymbolKind::Variable && symbol.name == "this";
}

bool needs_object(const ast::Symbol& symbol) {
  if (const auto* property = symbol.as_if<ast::ClassPropertySymbol>())
    return property->lifetime == ast::VariableLifetime::Automatic;
  const auto* method = symbol.as_if<ast::SubroutineSymbol>();
  return method != nullptr && owner_of(symbol) != nullptr && !method->flags.has(ast::MethodFlags::Static);
}

bool holds_events(const ast::Type& type) {
  if (type.isUnpackedArray()) return holds_events(*type.getArrayElementType());
  if (!type.isUnpackedStruct()) return type.isEvent();
  return std::ranges::any_of(fields_of(type),
                             [](const ast::FieldSymbol* field) { return holds_events(field->getType()); });
}

bool follows_handle(const ast::Expression& expression) {
  const auto* access = expression.as_if<ast::MemberAccessExpression>();
  if (access == nullptr) return false;
  const auto* name = access->value().as_if<ast::NamedValueExpression>();
  return access->value().type->isVirtualInterface() ||
         (needs_object(access->member) && (name == nullptr || !is_this(name->symbol)));
}

void Body::add_this() {
  this_ = b_.temporary(kHandle);
  ++routine_.parameters;
}

/// A forked child gets a copy.
Value Body::self() {
  if (subject_ != Value::None) return subject_;
  if (this_ == VariableId::None) {
    if (outer_ == nullptr) design_.refuse("using a member of an object in this place");
    this_ = static_cast<VariableId>(routine_[outer_->pass_to(*this, outer_->self())].n);
    design_.program().variables[index_of(this_)].name = "$t";
  }
  return b_.load(this_);
}

Value Body::object(const ast::Expression& handle, std::string_view member) {
  const auto* name = handle.as_if<ast::NamedValueExpression>();
  if (name != nullptr && is_this(name->symbol) && !stand_in_) return self();
  const Value given = value(handle);
  b_.when(b_.invert(b_.any(given)),
          [&] { report(b_, ReportKind::Fatal, fmt::format("'{}' is used through a null handle", member)); });
  return given;
}

Value Body::property_place(const ast::ValueSymbol& property, Value handle) {
  const VariableId id = needs_object(property) ? heap().column_of(property) : design_.variable_of(property);
  const bool is_random =
      property.getRandMode() != ast::RandMode::None || heap().known().named_random.contains(&property);
  if (is_random && !property.getType().isClass()) heap().random_members().insert(id);
  if (is_random && class_within(property.getType()) != nullptr) heap().random_object_arrays().insert(id);
  if (needs_object(property)) return Heap::at(b_, id, handle);
  heap().add_static_member(id);
  return b_.variable(id);
}

const ast::Symbol* Body::member_named(const ast::Expression& expression) const {
  const auto* access = expression.as_if<ast::MemberAccessExpression>();
  return access != nullptr ? &access->member : symbol_of(expression);
}

Value Body::member_place(const ast::MemberAccessExpression& access) {
  if (!access.member.isValue()) design_.refuse(fmt::format("the member '{}'", access.member.name));
  const auto& member = access.member.as<ast::ValueSymbol>();
  return needs_object(member) ? property_place(member, object(access.value(), member.name))
                              : place_of(member);
}

// Construction.

Value Body::new_object(const ast::NewClassExpression& expression) {
  const auto* call = expression.constructorCall() == nullptr
                         ? nullptr
                         : &expression.constructorCall()->as<ast::CallExpression>();
  if (expression.isSuperClass) {
    begin_object(*owner_of(*subroutine_), call);
    return Value::None;
  }
  (void)design_.type_of(*expression.type);
  const ast::ClassType& type =
      class_of(call != nullptr ? *owner_of(*std::get<0>(call->subroutine)) : *expression.type);
  position_among(heap().found().classes, &type);
  const Value handle = heap().allocate(b_, heap().kind_of(type));
  seed_object(type, handle);
  construct(type, handle, call);
  return handle;
}

/// With no call, the arguments are their defaults.
void Body::construct(const ast::ClassType& type, Value handle, const ast::CallExpression* call) {
  if (const ast::SubroutineSymbol* constructor = type.getConstructor()) {
    if (constructor->flags.has(ast::MethodFlags::DefaultedSuperArg))
      design_.refuse("'default' among a constructor's arguments");
    std::vector<const ast::Expression*> defaults;
    for (const ast::FormalArgumentSymbol* formal : constructor->getArguments())
      defaults.push_back(formal->getDefaultValue());
    const Arguments arguments = call != nullptr ? call->arguments() : Arguments(defaults);
    if (constructor->flags.has(ast::MethodFlags::BuiltIn))
      return construct_built_in(type, handle, *arguments[0]);
    invoke(*constructor, arguments, [&](std::vector<Value> operands) {
      operands.insert(operands.begin(), handle);
      return b_.act(Code::Call, std::move(operands), index_of(design_.routine_of(*constructor)));
    });
    return;
  }
  call_made(type, kImplicitConstructor, {handle}, {}, [&](Body& body, const std::vector<Value>&) {
    body.begin_constructor(type);
    return Value::None;
  });
}

Value Body::call_made(const ast::ClassType& type, int purpose, const std::vector<Value>& arguments,
                      Type result, const std::function<Value(Body&, const std::vector<Value>&)>& script) {
  RoutineId& id = heap().routine_for(&type, purpose);
  if (id == RoutineId::None) {
    id = design_.tables().add(Routine{});
    Body body(design_, Routine::Kind::Subroutine, type);
    body.add_this();
    std::vector<Value> places;
    for (const Value argument : std::span(arguments).subspan(1)) {
      const VariableId own = body.b_.temporary(b_.type(argument));
      design_.program().variables[index_of(own)].lifetime = Lifetime::Reference;
      places.push_back(body.b_.variable(own));
      ++body.routine_.parameters;
    }
    if (const Value made = script(body, places); made != Value::None) {
      body.routine_.result = body.b_.temporary(result);
      body.b_.store(body.routine_.result, made);
    }
    design_.program().routines[index_of(id)] = std::move(body.routine_);
  }
  return b_.add(Code::Call, result, arguments, index_of(id));
}

void Body::begin_constructor(const ast::ClassType& type) {
  if (type.getConstructor() != nullptr && calls_base(*type.getConstructor())) return;
  const ast::Expression* call = type.getBaseConstructorCall();
  begin_object(type, call == nullptr ? nullptr : &call->as<ast::CallExpression>());
}

/// The base comes first, and then the initialisers (IEEE 1800, 8.7).
void Body::begin_object(const ast::ClassType& type, const ast::CallExpression* base_call) {
  if (const ast::ClassType* base = base_of(type)) construct(*base, self(), base_call);
  const Location outer = b_.location();
  for (const ast::ClassPropertySymbol& property : type.membersOfType<ast::ClassPropertySymbol>()) {
    const ast::Expression* initializer = property.getInitializer();
    if (!needs_object(property) || (initializer == nullptr && !has_member_defaults(property.getType())))
      continue;
    design_.look_at(property.location);
    b_.set_location(design_.location());
    design_.attempt([&] {
      const Value first = initializer != nullptr ? value_as(*initializer, property.getType())
                                                 : default_of(property.getType());
      b_.store(property_place(property, self()), first);
    });
  }
  b_.set_location(outer);
}

/// The copy is of the object's own class, whatever the handle's is (IEEE 1800, 8.12).
Value Body::copy_object(const ast::CopyClassExpression& expression) {
  const Value source = object(expression.sourceExpr(), "new");
  const Value made = spill(b_.constant(kHandle.number, 0));
  heap().dispatch(b_, source, heap().classes_under(*expression.sourceExpr().type),
                  [&](const ast::ClassType& type) {
                    for (const ast::ClassPropertySymbol& property : type.properties())
                      if (holds_events(property.getType()) && needs_object(property) && note_shared_event())
                        make_events(property_place(property, source), property.getType());
                    b_.store(made, heap().copy(b_, heap().kind_of(type), source));
                    for (const ast::ClassPropertySymbol& property : type.properties())
                      if (is_own_covergroup(property))
                        b_.store(property_place(property, b_.load(made)), default_of(property.getType()));
                  });
  return b_.load(made);
}

// Methods.

Value Body::receiver_of(const ast::CallExpression& call, const ast::Expression* handle) {
  if (handle != nullptr) return object(*handle, call.getSubroutineName());
  const Value place = stand_in_ ? stand_in_(call) : Value::None;
  return place != Value::None ? b_.load(place) : self();
}

Value Body::method_call(const ast::CallExpression& call) {
  const ast::SubroutineSymbol& callee = *std::get<0>(call.subroutine);
  // Of a random handle, it is the handle's own mode and not that of the object's variables (IEEE 1800, 18.8).
  if (const ast::Symbol* member = call.thisClass() != nullptr ? member_named(*call.thisClass()) : nullptr;
      callee.name == "rand_mode" && member != nullptr && member->getRandMode() != ast::RandMode::None) {
    mode_method(*call.thisClass(), call.arguments());
    return Value::None;
  }
  const Type type = callee.getReturnType().isVoid() ? Type() : design_.type_of(callee.getReturnType());
  const Value handle = needs_object(callee) ? receiver_of(call, call.thisClass()) : Value::None;
  if (callee.flags.has(ast::MethodFlags::BuiltIn)) return built_in_call(call, handle);

  std::vector<const ast::SubroutineSymbol*> bodies = {&callee};
  std::vector<Classes> groups = {{}};
  if (handle != Value::None && is_virtual(callee) && !names_its_class(call)) {
    bodies.clear();
    groups.clear();
    for (const ast::ClassType* each :
         heap().classes_under(call.thisClass() != nullptr ? *call.thisClass()->type : *owner_of(callee))) {
      const size_t group = position_among(bodies, method_of(*each, callee.name));
      groups.resize(bodies.size());
      groups[group].push_back(each);
    }
  }
  const Scoped defaults(default_subject_, handle);
  return invoke(callee, call.arguments(), [&](std::vector<Value> operands) {
    if (handle != Value::None) operands.insert(operands.begin(), handle);
    const auto run = [&](size_t i) {
      return b_.add(Code::Call, type, operands, index_of(design_.routine_of(*bodies[i])));
    };
    if (bodies.size() == 1) return run(0);
    const Value result = type == Type() ? Value::None : spill(nothing_of(b_, type));
    heap().dispatch(b_, handle, groups, [&](size_t i) {
      if (const Value made = run(i); result != Value::None) b_.store(result, made);
    });
    return result == Value::None ? result : b_.load(result);
  });
}

/// Null fits any handle.
Value Body::fits_class(Value handle, const ast::Type& type) {
  return b_.binary(Code::Or, b_.invert(b_.any(handle)),
                   heap().is_any_of(b_, handle, heap().classes_under(type)));
}

/// The properties of its static type. Other objects show only as numbers, since they may form a circle.
Value Body::object_text(Value handle, const ast::Type& type) {
  const Value text = spill(b_.text("null"));
  b_.when(b_.any(handle), [&] {
    if (is_printing_object_ || !type.isClass()) return b_.store(text, format("@%0h", {handle}, "u"));
    const Scoped inside(is_printing_object_, true);
    std::vector<Value> parts = {b_.text("'{")};
    for (const ast::ClassPropertySymbol& property : class_of(type).properties()) {
      if (property.getType().isEvent() || property.getType().isCovergroup()) continue;
      parts.push_back(b_.text(fmt::format("{}{}:", parts.size() > 1 ? ", " : "", property.name)));
      parts.push_back(
          pattern_text(load(property_place(property, handle), property.getType()), property.getType()));
    }
    parts.push_back(b_.text("}"));
    b_.store(text, b_.add(Code::JoinStrings, Type::string(), std::move(parts)));
  });
  return b_.load(text);
}

// Events.

bool Body::note_shared_event() {
  if (!design_.is_sim()) design_.refuse("making one event stand for another", "use `verilane sim`");
  heap().found().assigns_events = true;
  return heap().known().assigns_events;
}

Value Body::event_handle(Value place) {
  b_.when(b_.invert(b_.any(known(b_.load(place)))),
          [&] { b_.store(place, heap().allocate(b_, heap().kind_named("event"))); });
  return known(b_.load(place));
}

void Body::make_events(Value place, const ast::Type& type) {
  if (type.isEvent()) {
    event_handle(place);
  } else if (type.isUnpackedArray()) {
    for_each(place, type, [&](Value element, Value) { make_events(element, *type.getArrayElementType()); });
  } else {
    for (const ast::FieldSymbol* field : fields_of(type))
      if (holds_events(field->getType())) make_events(field_place(place, type, *field), field->getType());
  }
}

/// A null event lies in no slot, so it is never triggered.
Value Body::event_place(const ast::Expression& event) {
  if (!heap().is_handle(*event.type)) return place(event);
  const Value handle = value(event);
  const Value is_null = b_.binary(Code::Eq, handle, b_.constant(kHandle.number, kNullEvent));
  const Value column =
      b_.variable(heap().column(heap().kind_named("event"), "triggers", Type::bits(kEventBits)));
  const Value slot = Heap::slot_of(b_, handle);
  return element_of(b_, column, b_.binary(Code::Or, slot, b_.replicate(is_null, 32)));
}

}  // namespace verilane::lowering
