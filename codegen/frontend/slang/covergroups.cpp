#include "codegen/frontend/slang/covergroups.h"

#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

constexpr Type kReal = Type::bits(64);

const ast::CovergroupType& group_around(const ast::Symbol& member) {
  return member.kind == SymbolKind::CovergroupType ? member.as<ast::CovergroupType>()
                                                   : group_around(member.getParentScope()->asSymbol());
}

bool is_part_of_group(const ast::Symbol& member) {
  const SymbolKind owner = member.getParentScope()->asSymbol().kind;
  return owner == SymbolKind::CovergroupBody || owner == SymbolKind::Coverpoint ||
         owner == SymbolKind::CoverCross;
}

/// Its routines then take the object first, as methods do.
bool is_in_class(const ast::CovergroupType& type) { return owner_of(type) != nullptr; }

std::string name_of(const ast::CovergroupType& type) {
  if (!type.name.empty()) return std::string(type.name);
  for (const ast::ClassPropertySymbol& property :
       type.getParentScope()->membersOfType<ast::ClassPropertySymbol>())
    if (&property.getType() == &type)
      return fmt::format("{}::{}", type.getParentScope()->asSymbol().name, property.name);
  return "covergroup";
}

std::vector<const ast::FormalArgumentSymbol*> sample_arguments(const ast::CovergroupType& type) {
  std::vector<const ast::FormalArgumentSymbol*> formals;
  for (const ast::FormalArgumentSymbol& formal : type.membersOfType<ast::FormalArgumentSymbol>())
    if (formal.flags.has(ast::VariableFlags::CoverageSampleFormal)) formals.push_back(&formal);
  return formals;
}

VariableId add_parameter(Builder& b, Type type, Lifetime lifetime = Lifetime::Automatic) {
  const VariableId id = b.temporary(type);
  b.tables().program().variables[index_of(id)].lifetime = lifetime;
  ++b.routine().parameters;
  return id;
}

}  // namespace

Covergroups& Design::covergroups() {
  if (!covergroups_) covergroups_ = std::make_shared<Covergroups>(*this);
  return *covergroups_;
}

bool Covergroups::owns(const ast::SubroutineSymbol& method) { return is_part_of_group(method); }

std::string_view Covergroups::option_in(const ast::Expression& expression) {
  const auto* access = expression.as_if<ast::MemberAccessExpression>();
  const ast::Symbol* options = access == nullptr ? nullptr : access->value().getSymbolReference();
  if (const auto* inner = access == nullptr ? nullptr : access->value().as_if<ast::MemberAccessExpression>())
    options = &inner->member;
  return options != nullptr && is_part_of_group(*options) ? access->member.name : "";
}

void Covergroups::set_option(std::string_view name) const {
  if (name != "name" && name != "comment" && name != "goal")
    design_.refuse(fmt::format("setting the coverage option '{}' in a procedure", name),
                   "set it in the covergroup");
  design_.warn("coverage-ignored", fmt::format("the option '{}' has no effect on the report", name));
}

bool Covergroups::is_fixed(Body& body, const ast::Expression& place) {
  if (const auto* element = place.as_if<ast::ElementSelectExpression>())
    return body.traits_of(element->selector()).is_constant && is_fixed(body, element->value());
  if (const auto* range = place.as_if<ast::RangeSelectExpression>())
    return body.traits_of(range->left()).is_constant && is_fixed(body, range->value());
  const auto* access = place.as_if<ast::MemberAccessExpression>();
  return access == nullptr || (!follows_handle(place) && is_fixed(body, access->value()));
}

Value Covergroups::make(Body& body, const ast::NewCovergroupExpression& expression) {
  const auto& type = expression.type->getCanonicalType().as<ast::CovergroupType>();
  if (is_finishing_) design_.refuse("making a covergroup while one is sampled");
  if (type.getBaseGroup() != nullptr) design_.refuse("a covergroup that extends another");
  const Routine::Kind kind = body.routine_.kind;
  Site site{.type = &type,
            .name = name_of(type),
            .is_single = kind == Routine::Kind::Initializer ||
                         (kind == Routine::Kind::Initial && body.loops_.empty())};
  std::vector<Value> operands;
  if (is_in_class(type)) operands.push_back(body.self());
  for (size_t i = 0; const ast::FormalArgumentSymbol* formal : type.getArguments()) {
    const ast::Expression& actual = *expression.arguments[i++];
    if (formal->direction == ArgumentDirection::Ref) {
      if (body.traits_of(actual).is_local || !is_fixed(body, actual))
        design_.refuse(
            "a covergroup's ref argument that uses an automatic variable, an index that varies or a handle");
      site.references[formal] = &actual;
    } else if (const slang::ConstantValue known =
                   body.traits_of(actual).is_constant ? body.evaluate(actual) : nullptr) {
      site.constants[formal] = known;
    } else {
      site.kept.push_back(formal);
      operands.push_back(body.value_as(actual, formal->getType()));
    }
  }
  site.group = bins::read_group(design_, type, site.constants);
  // A listener that needs its arguments cannot begin before `new`.
  if (type.getCoverageEvent() != nullptr && !site.kept.empty() && design_.is_sim()) site.is_single = false;
  const auto is_unlike = [&](const Site& other) {
    return other.type == &type && other.constants != site.constants;
  };
  if (site.group.is_per_instance || (!site.group.merges_instances && std::ranges::any_of(sites_, is_unlike)))
    site.name += fmt::format("({})", site.group.instance.empty()
                                         ? std::to_string(std::ranges::count(sites_, &type, &Site::type))
                                         : site.group.instance);
  std::ranges::replace_if(
      site.name, [](unsigned char c) { return c < ' '; }, ' ');
  site.made = design_.add_hidden("$made", type, kInt);
  site.make = design_.tables().add(Routine{});
  site.sample = design_.tables().add(Routine{});
  Builder& b = body.b_;
  const Value instance = b.add(Code::Call, kInt, std::move(operands), index_of(site.make));
  sites_.push_back(std::move(site));
  return b.concat({b.constant(32, sites_.size()), instance,
                   is_in_class(type) ? b.resize(body.self(), 32) : b.constant(32, 0)});
}

Value Covergroups::call(Body& body, const ast::CallExpression& call) {
  const ast::SubroutineSymbol& symbol = *std::get<0>(call.subroutine);
  const ast::CovergroupType& type = group_around(symbol);
  const bool is_of_item = symbol.getParentScope()->asSymbol().kind != SymbolKind::CovergroupBody;
  const bool is_query = symbol.name.ends_with("coverage");
  if (is_finishing_) design_.refuse("a method of a covergroup that is called while one is sampled");
  if (is_of_item && !is_query) design_.refuse("starting or stopping one coverpoint or cross");
  if (symbol.name == "set_inst_name") {
    design_.warn("coverage-ignored",
                 "set_inst_name has no effect on the report; set option.name to a constant");
    return Value::None;
  }
  Builder& b = body.b_;
  const ast::Expression* object = call.thisClass();
  if (object != nullptr && is_of_item) object = &object->as<ast::MemberAccessExpression>().value();
  if (object == nullptr && symbol.name != "get_coverage")
    design_.refuse("calling a covergroup's method from inside it");
  std::vector<Value> operands = {symbol.name == "get_coverage" ? b.constant(kCovergroup.number, 0)
                                                               : body.value(*object)};
  for (size_t i = 0; const ast::Expression* argument : call.arguments()) {
    const bool is_given = argument->kind != ExpressionKind::IntegerLiteral;
    operands.push_back(!is_query  ? body.value_as(*argument, symbol.getArguments()[i++]->getType())
                       : is_given ? body.place(lvalue_of(*argument))
                                  : body.spill(b.integer(0)));
  }
  auto method = std::ranges::find(methods_, &symbol, &Method::symbol);
  if (method == methods_.end())
    method = methods_.insert(method, {&type, &symbol, design_.tables().add(Routine{})});
  return b.add(Code::Call, is_query ? kReal : Type(), std::move(operands), index_of(method->routine));
}

bool Covergroups::is_called(const Site& site, std::string_view ending) const {
  return std::ranges::any_of(methods_, [&](const Method& each) {
    return each.type == site.type && each.symbol->name.ends_with(ending);
  });
}

Value Covergroups::field(Builder& b, Site& site, Value instance, const std::string& name, Type type) {
  const auto [found, is_new] = site.fields.try_emplace(name);
  if (is_new)
    found->second =
        design_.add_hidden("$field", *site.type, site.is_single ? type : b.tables().list_of(type));
  return site.is_single ? b.variable(found->second)
                        : b.add(Code::Element, type, {b.variable(found->second), instance});
}

Value Covergroups::tally_field(Builder& b, Site& site, Value instance, const std::string& name, Type type) {
  if (!site.group.merges_instances) return field(b, site, instance, name, type);
  const auto first = std::ranges::find(sites_, site.type, &Site::type) - sites_.begin();
  const Value place = b.variable(design_.global(fmt::format("$merged{}.{}", first, name), *site.type, type));
  if (b.type(place) != type) design_.refuse("merging instances whose bins differ");
  return place;
}

void Covergroups::define(RoutineId id, Body& body) {
  design_.program().routines[index_of(id)] = std::move(body.routine_);
}

/// Gives the body the arguments of `new` that are no references.
void Covergroups::bind_values(Body& body, Site& site, Value instance) {
  Builder& b = body.b_;
  for (const ast::FormalArgumentSymbol* formal : site.type->getArguments()) {
    const ast::Type& type = formal->getType();
    if (site.references.contains(formal) || !(design_.is_sim() || design_.type_of(type).is_bits())) continue;
    const Value given =
        site.constants.contains(formal)
            ? body.constant(site.constants[formal], type)
            : b.load(field(b, site, instance, std::string(formal->name) + "=", design_.type_of(type)));
    b.store(body.add_local(*formal, Lifetime::Automatic), given);
  }
}

void Covergroups::write_sample(Site& site) {
  Body body(design_, Routine::Kind::Subroutine, *site.type);
  Builder& b = body.b_;
  body.marks_lines_ = false;
  if (is_in_class(*site.type)) body.add_this();
  const VariableId number = add_parameter(b, kInt);
  for (const ast::FormalArgumentSymbol* formal : sample_arguments(*site.type))
    body.add_local(*formal, Lifetime::Automatic);
  body.routine_.parameters = body.routine_.locals.size();
  const Value instance = b.load(number);
  bind_values(body, site, instance);
  for (const ast::FormalArgumentSymbol* formal : site.type->getArguments())
    if (site.references.contains(formal)) {
      const Value given = body.value_as(*site.references[formal], formal->getType());
      b.store(body.add_local(*formal, Lifetime::Automatic), given);
    }
  b.when(is_called(site, "stop") ? b.invert(b.load(field(b, site, instance, "stopped", kBit)))
                                 : b.constant(1, 1),
         [&] { count_hits(site, body, instance); });
  define(site.sample, body);
}

/// Waits for the group's event, and samples.
void Covergroups::listen(Body& body, Site& site, Value instance) {
  if (design_.is_sim()) bind_values(body, site, instance);
  for (const auto& [formal, actual] : site.references)
    if (const auto* named = actual->as_if<ast::NamedValueExpression>())
      body.locals_[formal] = design_.variable_of(named->symbol);
  body.await(*site.type->getCoverageEvent());
  Builder& b = body.b_;
  b.when(b.any(b.load(site.made)), [&] {
    std::vector<Value> operands = {instance == Value::None ? b.integer(0) : instance};
    if (is_in_class(*site.type)) operands.insert(operands.begin(), body.self());
    b.act(Code::Call, std::move(operands), index_of(site.sample));
  });
}

void Covergroups::write_make(Site& site) {
  Body body(design_, Routine::Kind::Subroutine, *site.type);
  Builder& b = body.b_;
  if (is_in_class(*site.type)) body.add_this();
  std::vector<VariableId> parameters;
  for (const ast::ValueSymbol* formal : site.kept)
    parameters.push_back(add_parameter(b, design_.type_of(formal->getType())));
  body.routine_.result = b.temporary(kInt);
  const Value instance = b.load(site.made);
  const Value count = body.plus(instance, 1);
  b.store(body.routine_.result, instance);
  b.store(site.made, count);
  for (const auto& [name, list] : site.fields)
    if (!site.is_single) b.act(Code::Resize, {b.variable(list), count});
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Value given = b.load(parameters[i]);
    b.store(field(b, site, instance, std::string(site.kept[i]->name) + "=", b.type(given)), given);
  }
  if (site.type->getCoverageEvent() != nullptr && site.is_single) {
    Body listener(design_, Routine::Kind::Always, *site.type);
    listen(listener, site, Value::None);
    listener.finish();
  } else if (site.type->getCoverageEvent() != nullptr) {
    Body listener(design_, Routine::Kind::Subroutine, *site.type, &body);
    const Value own = listener.b_.load(body.pass_to(listener, instance));
    listener.b_.loop([&](Value) { listen(listener, site, own); });
    body.spawn(listener, true);
  }
  define(site.make, body);
}

void Covergroups::each_site(Body& body, const Method& method, Value handle,
                            const std::function<void(Site&, Value)>& visit) {
  Builder& b = body.b_;
  const Value number = b.extract(handle, 0, 32);
  b.when(b.invert(b.any(number)), [&] {
    b.act(Code::Report,
          {b.text(fmt::format("{}() is called on a covergroup that is null", method.symbol->name))},
          static_cast<int64_t>(ReportKind::Fatal));
  });
  for (size_t i = 0; i < sites_.size(); ++i)
    if (sites_[i].type == method.type)
      b.when(b.binary(Code::Eq, number, b.constant(32, i + 1)),
             [&] { visit(sites_[i], b.extract(handle, 32, 32)); });
}

/// Of one instance's coverpoint or cross or, if the item is its body, of them all. `totals` are the places
/// that count the covered bins and all bins.
Value Covergroups::percentage(Body& body, Site& site, Value instance, const ast::Symbol& item,
                              std::array<Value, 2> totals) {
  Builder& b = body.b_;
  Value sum = body.real(0);
  double weights = 0;
  const auto add = [&](const auto& each, size_t bins) {
    if (bins == 0 || (each.symbol != &item && item.kind != SymbolKind::CovergroupBody)) return;
    const Value covered = body.known(b.load(tally_field(b, site, instance, "covered." + each.name, kInt)));
    b.store(totals[0], b.binary(Code::Add, b.load(totals[0]), covered));
    b.store(totals[1], body.plus(b.load(totals[1]), static_cast<int64_t>(bins)));
    const double weight = each.symbol == &item ? 1 : each.options.weight_if(site.group.merges_instances);
    const Value share = body.real_math(RealFunction::Mul,
                                       {b.add(Code::RealOfBits, kReal, {covered}), body.real(100 * weight)});
    sum = body.real_math(
        RealFunction::Add,
        {sum, body.real_math(RealFunction::Div, {share, body.real(static_cast<double>(bins))})});
    weights += weight;
  };
  for (const bins::Coverpoint& point : site.group.coverpoints) add(point, point.bins.size());
  for (const bins::Cross& cross : site.group.crosses)
    add(cross, cross.names().size() - std::ranges::count(cross.automatic, ""));
  return weights == 0 ? body.real(site.group.options.weight == 0 ? 100 : 0)
                      : body.real_math(RealFunction::Div, {sum, body.real(weights)});
}

/// A type's coverage is the weighted mean of its instances'.
void Covergroups::write_query(Body& body, const Method& method, Value handle) {
  Builder& b = body.b_;
  const std::array totals = {b.variable(add_parameter(b, kInt, Lifetime::Reference)),
                             b.variable(add_parameter(b, kInt, Lifetime::Reference))};
  const ast::Symbol& item = method.symbol->getParentScope()->asSymbol();
  const VariableId result = body.routine_.result = b.temporary(kReal);
  for (const Value total : totals) b.store(total, b.integer(0));
  b.store(result, body.real(0));
  if (method.symbol->name == "get_inst_coverage")
    return each_site(body, method, handle, [&](Site& site, Value instance) {
      b.store(result, percentage(body, site, instance, item, totals));
    });
  const Value weights = body.spill(body.real(0));
  for (Site& site : sites_) {
    if (site.type != method.type) continue;
    if (site.group.merges_instances)
      return b.store(result, percentage(body, site, Value::None, item, totals));
    body.count_up(b.load(site.made), [&](Value instance) {
      const Value weight = body.real(site.group.options.weight);
      const Value share =
          body.real_math(RealFunction::Mul, {percentage(body, site, instance, item, totals), weight});
      b.store(result, body.real_math(RealFunction::Add, {b.load(result), share}));
      b.store(weights, body.real_math(RealFunction::Add, {b.load(weights), weight}));
    });
  }
  b.when(b.any(b.load(weights)), [&] {
    b.store(result, body.real_math(RealFunction::Div, {b.load(result), b.load(weights)}));
  });
}

void Covergroups::write_method(const Method& method) {
  Body body(design_, Routine::Kind::Subroutine, *method.type);
  Builder& b = body.b_;
  const Value handle = b.load(add_parameter(b, kCovergroup));
  const std::string_view name = method.symbol->name;
  if (name.ends_with("coverage")) {
    write_query(body, method, handle);
    return define(method.routine, body);
  }
  std::vector<Value> operands;
  if (is_in_class(*method.type)) operands.push_back(b.extract(handle, 64, kHandle.number));
  const size_t own = operands.size();
  operands.emplace_back();
  for (const ast::FormalArgumentSymbol* formal : method.symbol->getArguments())
    operands.push_back(b.load(add_parameter(b, design_.type_of(formal->getType()))));
  each_site(body, method, handle, [&](Site& site, Value instance) {
    if (name != "sample")
      return b.store(field(b, site, instance, "stopped", kBit), b.constant(1, name == "stop" ? 1 : 0));
    operands[own] = instance;
    b.act(Code::Call, operands, index_of(site.sample));
  });
  define(method.routine, body);
}

void Covergroups::finish() {
  is_finishing_ = true;
  const auto each = [&](auto& items, const auto& write) {
    for (auto& item : items) {
      design_.look_at(item.type->location);
      design_.attempt([&] { (this->*write)(item); });
    }
  };
  each(sites_, &Covergroups::write_sample);
  each(methods_, &Covergroups::write_method);
  each(sites_, &Covergroups::write_make);  // Last, since it makes room in every field.
}

}  // namespace verilane::lowering
