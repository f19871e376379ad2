// Tasks and functions: the source's own, and the system's on numbers, chance and the course of a run.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"
#include "codegen/frontend/slang/covergroups.h"
#include "codegen/ir/program/foreign.h"

namespace verilane::lowering {
namespace {

bool lies_in_queue(const ast::Expression& place) {
  const ast::Expression* whole = whole_of(place);
  return whole != nullptr && (whole->type->isQueue() || lies_in_queue(*whole));
}

}  // namespace

bool Body::is_by_reference(const ast::FormalArgumentSymbol& formal) const {
  return formal.direction == ArgumentDirection::Ref ||
         (formal.getType().isEvent() && !heap().is_handle(formal.getType()));
}

bool Body::is_output(const ast::FormalArgumentSymbol& formal) const {
  return !is_by_reference(formal) && formal.direction != ArgumentDirection::In;
}

Routine Body::subroutine(const ast::SubroutineSymbol& symbol) {
  subroutine_ = &symbol;
  if (needs_object(symbol)) add_this();
  const auto add_stand_in = [&](const ast::ValueSymbol& variable, Lifetime lifetime) {
    return routine_.locals.emplace_back(
        design_.tables().add(Variable{.name = "$" + std::string(variable.name),
                                      .scope = routine_.scope,
                                      .type = design_.type_of(variable.getType()),
                                      .lifetime = lifetime,
                                      .is_four_state = variable.getType().isFourState(),
                                      .location = routine_.location}));
  };
  const auto is_static = [&](const ast::VariableSymbol& variable) {
    return design_.repairs().is_static(variable);
  };

  // A static variable outlives the call, so a parameter stands in for it and is copied. So may an output that
  // holds handles, in a forked child, and the caller keeps those alive only until the call ends.
  std::vector<std::pair<const ast::FormalArgumentSymbol*, VariableId>> copied;
  for (const ast::FormalArgumentSymbol* formal : symbol.getArguments()) {
    const Lifetime lifetime =
        is_by_reference(*formal) || is_output(*formal) ? Lifetime::Reference : Lifetime::Automatic;
    const bool gives_handles =
        is_output(*formal) && holds_handles(b_.program(), design_.type_of(formal->getType()));
    if (gives_handles || (is_static(*formal) && !is_by_reference(*formal))) {
      copied.emplace_back(formal, add_stand_in(*formal, lifetime));
    } else {
      add_local(*formal, lifetime);
    }
  }
  routine_.parameters = routine_.locals.size();
  for (const auto& [formal, parameter] : copied)
    if (!is_static(*formal)) add_local(*formal, Lifetime::Automatic);
  const ast::VariableSymbol* result = symbol.getReturnType().isVoid() ? nullptr : symbol.returnValVar;
  if (result != nullptr) {
    routine_.result = is_static(*result) ? add_stand_in(*result, Lifetime::Automatic)
                                         : add_local(*result, Lifetime::Automatic);
    if (!is_static(*result) && has_member_defaults(result->getType()))
      b_.store(routine_.result, default_of(result->getType()));
  }

  for (const auto& [formal, parameter] : copied)
    if (formal->direction != ArgumentDirection::Out) b_.store(place_of(*formal), b_.load(parameter));
  if (symbol.flags.has(ast::MethodFlags::Constructor)) begin_constructor(*owner_of(symbol));
  named_block(symbol, [&](Value end) {
    return_block_ = end;
    marked_block(symbol.location, symbol.getBody());
  });
  for (const auto& [formal, parameter] : copied)
    if (is_output(*formal)) b_.store(parameter, b_.load(place_of(*formal)));
  if (result != nullptr && is_static(*result))
    b_.store(routine_.result, b_.load(design_.variable_of(*result)));
  return std::move(routine_);
}

Value Body::call(const ast::CallExpression& call) {
  if (call.isSystemCall()) return system_call(call);
  const ast::SubroutineSymbol& named = *std::get<0>(call.subroutine);
  if (Covergroups::owns(named)) return design_.covergroups().call(*this, call);
  if (owner_of(named) != nullptr) return method_call(call);
  const ast::Expression* handle = call.thisClass();
  if (handle != nullptr && !handle->type->isVirtualInterface())
    design_.refuse(fmt::format("the method '{}'", named.name));
  const auto& callee = handle != nullptr ? member_behind(*handle, named).as<ast::SubroutineSymbol>() : named;
  if (callee.flags.has(ast::MethodFlags::DPIImport)) return call_import(call, callee);
  if (callee.flags.has(ast::MethodFlags::BuiltIn | ast::MethodFlags::InterfaceExtern |
                       ast::MethodFlags::ModportExport))
    design_.refuse(fmt::format("calling '{}'", callee.name));
  const RoutineId id = design_.routine_of(callee);
  const Type type = callee.getReturnType().isVoid() ? Type() : design_.type_of(callee.getReturnType());
  const Scoped defaults(default_subject_, Value::None);
  return invoke(named, call.arguments(), [&](std::vector<Value> operands) {
    return b_.add(Code::Call, type, std::move(operands), index_of(id));
  });
}

Value Body::invoke(const ast::SubroutineSymbol& callee, Arguments arguments,
                   const std::function<Value(std::vector<Value>)>& run) {
  const auto formals = callee.getArguments();
  std::vector<Value> operands;
  std::map<size_t, Target> inouts;  // Their indices are computed once.
  for (size_t i = 0; i < formals.size(); ++i) {
    const ast::Expression& actual = lvalue_of(*arguments[i]);
    const ast::Type& type = formals[i]->getType();
    const bool is_default = arguments[i] == formals[i]->getDefaultValue() && default_subject_ != Value::None;
    const Scoped members(subject_, is_default ? default_subject_ : subject_);
    if (type.isEvent() && (actual.type->isNull() || formals[i]->direction == ArgumentDirection::Out))
      note_shared_event();
    if (is_by_reference(*formals[i])) {
      if (!have_one_layout(*actual.type, type))
        design_.refuse("a ref argument whose elements run in the opposite direction");
      operands.push_back(place(actual));
      if (callee.subroutineKind == ast::SubroutineKind::Task && lies_in_queue(actual))
        design_.warn("queue-reference",
                     "this ref argument keeps to its index, though the queue's elements may move");
    } else if (formals[i]->direction == ArgumentDirection::InOut) {
      inouts[i] = target(actual);
      operands.push_back(spill(convert(read(inouts[i]), *actual.type, type)));
    } else if (is_output(*formals[i])) {
      operands.push_back(spill(default_of(type)));
    } else {
      operands.push_back(value_as(*arguments[i], type));
    }
  }
  const Value result = run(operands);
  for (size_t i = 0; i < formals.size(); ++i) {
    if (!is_output(*formals[i])) continue;
    const Value given = output_value(*arguments[i], b_.load(operands[i]), formals[i]->getType());
    write(inouts.contains(i) ? inouts[i] : target(lvalue_of(*arguments[i])), given);
  }
  return result;
}

Value Body::system_call(const ast::CallExpression& call) {
  if (const Value given = stand_in_ ? stand_in_(call) : Value::None; given != Value::None)
    return b_.load(given);
  if (!call.getSubroutineName().starts_with('$')) return method(call);
  for (const auto lower : {&Body::numeric_function, &Body::print_task, &Body::control_task,
                           &Body::random_function, &Body::file_task, &Body::sampled_function}) {
    const std::optional<Value> result = (this->*lower)(call);
    if (!result) continue;
    const bool is_number = *result != Value::None && call.type->isIntegral();
    return is_number ? resize(*result, call.type->getBitWidth(), false) : *result;
  }
  design_.look_at(call.sourceRange.start());
  design_.refuse(call.getSubroutineName());
}

std::optional<Value> Body::numeric_function(const ast::CallExpression& call) {
  using enum RealFunction;
  static const std::map<std::string_view, RealFunction> maths = {
      {"$ln", Ln},       {"$log10", Log10}, {"$exp", Exp},     {"$sqrt", Sqrt}, {"$floor", Floor},
      {"$ceil", Ceil},   {"$sin", Sin},     {"$cos", Cos},     {"$tan", Tan},   {"$asin", Asin},
      {"$acos", Acos},   {"$atan", Atan},   {"$sinh", Sinh},   {"$cosh", Cosh}, {"$tanh", Tanh},
      {"$asinh", Asinh}, {"$acosh", Acosh}, {"$atanh", Atanh}, {"$pow", Pow},   {"$atan2", Atan2},
      {"$hypot", Hypot}};
  const std::string_view name = call.getSubroutineName();
  const Arguments arguments = call.arguments();
  if (const auto found = maths.find(name); found != maths.end()) {
    std::vector<Value> operands;
    for (const ast::Expression* argument : arguments) operands.push_back(real_of(*argument));
    return real_math(found->second, std::move(operands));
  }
  const auto ones = [&] { return b_.add(Code::CountOnes, kInt, {fixed_stream_of(*arguments[0])}); };
  if (name == "$signed" || name == "$unsigned") return value(*arguments[0]);
  if (name == "$clog2")
    return b_.add(Code::Log2, kInt,
                  {arguments[0]->type->isFloating() ? int_of(*arguments[0]) : value(*arguments[0])});
  if (name == "$countones") return ones();
  if (name == "$countbits") return count_bits(arguments);
  if (name == "$onehot" || name == "$onehot0") {
    const Value count = ones();
    return name == "$onehot" ? b_.binary(Code::Eq, count, b_.integer(1))
                             : b_.binary(Code::Less, count, b_.integer(2));
  }
  if (name == "$isunknown") {
    const Value bits = fixed_stream_of(*arguments[0]);
    return b_.any(b_.concat({b_.unary(Code::XBits, bits), b_.unary(Code::ZBits, bits)}));
  }
  if (name == "$rtoi")
    return compute(Code::BitsOfReal, kInt, {real_math(Truncate, {real_of(*arguments[0])})});
  if (name == "$itor" || name == "$realtobits") return real_of(*arguments[0]);
  if (name == "$bitstoreal") return value_as(*arguments[0], design_.long_type());
  if (name == "$shortrealtobits") return compute(Code::FloatOfReal, kInt, {real_of(*arguments[0])});
  if (name == "$bitstoshortreal") return compute(Code::RealOfFloat, Type::bits(64), {int_of(*arguments[0])});
  if (name == "$bits") return b_.add(Code::Size, kInt, {spill(bit_list(stream_of(*arguments[0])))});
  if (name == "$size" || name == "$left" || name == "$right" || name == "$low" || name == "$high" ||
      name == "$increment")
    return array_query(call);
  if (name == "$cast") return cast(call);
  return std::nullopt;
}

Value Body::count_bits(Arguments arguments) {
  const Value bits = fixed_stream_of(*arguments[0]);
  const Value x = b_.unary(Code::XBits, bits);
  const Value z = b_.unary(Code::ZBits, bits);
  const Value one = b_.unary(Code::Known, bits);
  const Value zero = b_.invert(b_.binary(Code::Or, one, b_.binary(Code::Or, x, z)));
  Value counted = b_.constant(b_.width(bits), 0);
  for (const ast::Expression* control : arguments.subspan(1)) {
    const Value bit = resize(value(*control), 1, false);
    const Value is_x = b_.unary(Code::XBits, bit);
    const Value is_z = b_.unary(Code::ZBits, bit);
    const Value chosen = b_.mux(is_x, x, b_.mux(is_z, z, b_.mux(bit, one, zero)));
    counted = b_.binary(Code::Or, counted, chosen);
  }
  return b_.add(Code::CountOnes, kInt, {counted});
}

/// What slang could not answer: the dimension, or its size, is known only at run time.
Value Body::array_query(const ast::CallExpression& call) {
  const std::string_view name = call.getSubroutineName();
  const Arguments arguments = call.arguments();
  const auto of_range = [&](slang::ConstantRange range) {
    const std::map<std::string_view, int32_t> answers = {
        {"$size", range.width()}, {"$left", range.left},    {"$right", range.right},
        {"$low", range.lower()},  {"$high", range.upper()}, {"$increment", range.isDescending() ? 1 : -1}};
    return b_.integer(answers.at(name));
  };
  const auto of_outermost = [&](const ast::Type& type) {
    if (type.isAssociativeArray() && name != "$size")
      design_.refuse(fmt::format("{} of an associative array", name));
    if (name == "$left" || name == "$low" || name == "$increment")
      return b_.integer(name == "$increment" ? -1 : 0);
    return plus(length_of(place(*arguments[0]), type), name == "$size" ? 0 : -1);
  };
  const ast::Type* type = arguments[0]->type;
  const Value first = type->hasFixedRange() ? of_range(type->getFixedRange()) : of_outermost(*type);
  if (arguments.size() == 1) return first;

  const Value wanted = int_of(*arguments[1]);
  Value answer = b_.mux(b_.binary(Code::Eq, wanted, b_.integer(1)), first, b_.constant(unknown(32)));
  for (int32_t dimension = 2; (type = type->getArrayElementType()) != nullptr; ++dimension) {
    if (!type->hasFixedRange() || type->isScalar()) continue;
    const Value own = of_range(type->getFixedRange());
    answer = b_.mux(b_.binary(Code::Eq, wanted, b_.integer(dimension)), own, answer);
  }
  return answer;
}

Value Body::cast(const ast::CallExpression& call) {
  const ast::Expression& destination = lvalue_of(*call.arguments()[0]);
  const ast::Expression& source = *call.arguments()[1];
  const ast::Type& type = destination.type->getCanonicalType();
  const Value given = value(source);
  const Value converted = convert(given, *source.type, type);
  Value fits = b_.constant(1, 1);
  if (type.isClass()) fits = fits_class(converted, type);
  if (type.isEnum()) {
    fits = b_.any(b_.add(Code::Length, kInt, {enum_name(converted, type)}));
    if (source.type->isIntegral() && b_.width(given) > b_.width(converted))
      fits = b_.binary(Code::And, fits,
                       b_.binary(Code::Eq, resize(converted, b_.width(given), type.isSigned()), given));
  }
  b_.when(fits, [&] { write(target(destination), converted); });
  if (&call == discarded_)
    b_.when(b_.invert(known(fits)), [&] {
      b_.act(Code::Report, {b_.text("$cast has no such value to give")},
             static_cast<int64_t>(ReportKind::Error));
    });
  return known(fits);
}

/// The bound has 64 bits, as the result has.
Value Body::random_below(Value bound) {
  const Value drawn = resize(b_.add(Code::Urandom, kInt), 96, false);
  return b_.extract(b_.binary(Code::Mul, drawn, resize(bound, 96, false)), 32, 64);
}

std::optional<Value> Body::random_function(const ast::CallExpression& call) {
  using enum Distribution;
  static const std::map<std::string_view, Distribution> distributions = {{"$random", Random},
                                                                         {"$dist_uniform", Uniform},
                                                                         {"$dist_normal", Normal},
                                                                         {"$dist_exponential", Exponential},
                                                                         {"$dist_poisson", Poisson},
                                                                         {"$dist_chi_square", ChiSquare},
                                                                         {"$dist_t", T},
                                                                         {"$dist_erlang", Erlang}};
  const std::string_view name = call.getSubroutineName();
  const Arguments arguments = call.arguments();
  if (name == "$random" && arguments.empty()) return b_.add(Code::Random, kInt);
  if (const auto found = distributions.find(name); found != distributions.end()) {
    const ast::Expression& seed = lvalue_of(arguments[0]->unwrapImplicitConversions());
    std::vector<Value> operands = {int_of(seed)};
    for (size_t i = 1; i < 3; ++i)
      operands.push_back(i < arguments.size() ? int_of(*arguments[i]) : b_.integer(0));
    const Value drawn =
        b_.add(Code::Draw, Type::bits(64), std::move(operands), static_cast<int64_t>(found->second));
    if (seed.getSymbolReference() != nullptr && !traits_of(seed).is_constant)
      write_output(seed, b_.extract(drawn, 32, 32), design_.compilation().getIntType());
    return b_.extract(drawn, 0, 32);
  }
  if (name == "$urandom") {
    if (!arguments.empty()) {
      const ast::Expression& seed = lvalue_of(arguments[0]->unwrapImplicitConversions());
      b_.add(Code::Reseed, Type::bits(64), {int_of(seed)});
      // Benches that pass the same variable again expect another number, as from $random.
      const ast::Symbol* root = seed.getSymbolReference();
      if (root != nullptr && root->kind == SymbolKind::Variable)
        write_output(seed, b_.add(Code::Urandom, kInt), design_.compilation().getIntType());
    }
    return b_.add(Code::Urandom, kInt);
  }
  if (name != "$urandom_range") return std::nullopt;
  const Value a = int_of(*arguments[0]);
  const Value b = arguments.size() > 1 ? int_of(*arguments[1]) : b_.integer(0);
  const Value is_swapped = b_.binary(Code::Less, a, b);
  const Value low = b_.mux(is_swapped, a, b);
  const Value span = plus(resize(b_.binary(Code::Sub, b_.mux(is_swapped, b, a), low), 64, false), 1);
  return b_.binary(Code::Add, low, b_.extract(random_below(span), 0, 32));
}

std::optional<Value> Body::control_task(const ast::CallExpression& call) {
  const std::string_view name = call.getSubroutineName();
  const Arguments arguments = call.arguments();
  const uint64_t unit = design_.is_sim() ? ticks_per_unit() : 1;  // Hardware counts in its own units.
  if (name == "$time" || name == "$stime")
    return unit == 1
               ? now()
               : b_.binary(Code::Div, plus(now(), static_cast<int64_t>(unit / 2)), b_.constant(64, unit));
  if (name == "$realtime") {
    const Value elapsed = b_.add(Code::RealOfBits, Type::bits(64), {now()});
    return unit == 1 ? elapsed : real_math(RealFunction::Div, {elapsed, real(static_cast<double>(unit))});
  }
  if (name == "$test$plusargs") return b_.add(Code::HasPlusarg, kBit, {string_of(*arguments[0])});
  if (name == "$value$plusargs") {
    const Value token = b_.add(Code::ScanPlusarg, Type::string(), {string_of(*arguments[0])});
    const Value is_found = truth(token, design_.compilation().getStringType());
    b_.when(is_found, [&] { assign_token(token, *arguments[1]); });
    return is_found;
  }
  if (name == "$finish" || name == "$stop" || name == "$exit") {
    b_.act(Code::Finish, {}, name == "$stop" ? 1 : 0);
  } else if (name == "$deposit") {
    const ast::Expression& destination = lvalue_of(*arguments[0]);
    const Value given = value_as(*arguments[1], *destination.type);
    write(target(destination), given);
  } else if (name == "$sdf_annotate") {
    design_.warn("specify-ignored", "path delays and timing checks have no effect");
  } else if (name.starts_with("$assert")) {
    switch_assertions(name, arguments);
  } else if (std::ranges::count(kToolTasks, name) != 0 || name == "$dumplimit") {
    design_.warn("ignored-task", fmt::format("{} has no effect", name));
  } else if (name == "$system" && design_.is_sim()) {
    return b_.add(Code::Foreign, kInt, {arguments.empty() ? b_.text("") : string_of(*arguments[0])},
                  design_.tables().text(kSystemCall), static_cast<int64_t>(ForeignStep::Call));
  } else if (name != "$static_assert") {  // slang has checked that one.
    return std::nullopt;
  }
  return Value::None;
}

}  // namespace verilane::lowering
