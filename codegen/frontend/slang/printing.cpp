// The tasks that make text: $display and its family, $sformatf, and the severity tasks.
#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
namespace {

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) out.append(c == '%' ? 2 : 1, c);
  return out;
}

char letter_of(const ast::Type& type) {
  if (type.isString()) return 't';
  if (type.isFloating()) return 'r';
  return type.isSigned() ? 's' : 'u';
}

bool is_printable(const ast::Type& type) { return !type.isAggregate() && !type.isEvent() && !type.isVoid(); }

std::string time_text(int power) {
  constexpr std::array kUnits = {"s", "ms", "us", "ns", "ps", "fs"};
  const int unit = (2 - power) / 3;
  return fmt::format("1{}{}", std::string(power + 3 * unit, '0'), kUnits.at(unit));
}

/// The name of a task of the $display family, taken apart.
struct PrintName {
  std::string_view stem;
  bool has_file = false;
  char radix = 'd';
};

std::optional<PrintName> parse_print_name(std::string_view name) {
  PrintName parsed = {.has_file = name.starts_with("$f")};
  name.remove_prefix(parsed.has_file ? 2 : 1);
  for (const std::string_view stem : {"display", "write", "strobe", "monitor", "swrite"}) {
    if (!name.starts_with(stem) || name.size() > stem.size() + 1) continue;
    parsed.stem = stem;
    if (name.size() > stem.size()) parsed.radix = name.back();
    return parsed;
  }
  return std::nullopt;
}

}  // namespace

/// A format with a specifier for each of its operands.
struct Body::Message {
  std::string text;
  std::vector<Value> operands;
  std::string letters;

  void add(std::string_view specifier, Value operand, char letter) {
    text += specifier;
    operands.push_back(operand);
    letters += letter;
  }
};

Value Body::format(std::string_view text, const std::vector<Value>& operands, const std::string& letters) {
  std::vector<Value> all = {b_.text(text)};
  all.insert(all.end(), operands.begin(), operands.end());
  return b_.add(Code::Format, Type::string(), std::move(all), design_.tables().text(letters));
}

void Body::add_argument(Message& message, const std::string& specifier, const ast::Expression& argument) {
  const ast::Type& type = *argument.type;
  if (argument.kind == ExpressionKind::EmptyArgument) {
    message.text += ' ';
  } else if (const auto* named = argument.as_if<ast::ArbitrarySymbolExpression>()) {
    message.text += escaped(named->symbol->getHierarchicalPath());
  } else if (std::tolower(specifier.back()) == 's' && type.isByteArray()) {
    message.add(specifier, string_of(argument), 't');
  } else if (std::tolower(specifier.back()) == 's' && type.isEnum()) {
    message.add(specifier, pattern_text(value(argument), type), 't');
  } else if (std::tolower(specifier.back()) == 'p' || !is_printable(type)) {
    message.add("%s", pattern_text(value(argument), type), 't');
  } else {
    message.add(specifier, value(argument), letter_of(type));
  }
}

/// Gives the arguments that the format leaves.
Arguments Body::add_format(Message& message, std::string_view text, Arguments arguments) {
  while (!text.empty()) {
    const size_t start = std::min(text.find('%'), text.size());
    const size_t end = text.find_first_not_of("0123456789.-+ #", start + 1);
    message.text += text.substr(0, start);
    if (end == std::string_view::npos) {
      message.text += escaped(text.substr(start));
      break;
    }
    std::string specifier(text.substr(start, end + 1 - start));
    text.remove_prefix(end + 1);
    const int letter = std::tolower(specifier.back());
    if (letter == 'm' || letter == 'l') {
      const ast::DefinitionSymbol* module = scope_->asSymbol().getDeclaringDefinition();
      const std::string name = letter == 'm'
                                   ? path_of(b_.program(), design_.scope_of(*scope_))
                                   : fmt::format("work.{}", module != nullptr ? module->name : "$unit");
      specifier.back() = 's';
      if (specifier.size() > 2) {
        message.add(specifier, b_.text(name), 't');
      } else {
        message.text += escaped(name);
      }
    } else if (letter == '%' || arguments.empty()) {
      message.text += letter == '%' ? "%%" : escaped(specifier);
    } else {
      if (letter == 'v') design_.warn("strength-ignored", "%v shows every driven value as strong");
      add_argument(message, specifier, *arguments.front());
      arguments = arguments.subspan(1);
    }
  }
  return arguments;
}

/// Whether it is a string literal or, as Icarus also takes for text, a constant that only joins or chooses
/// among such. Whatever else is computed from one is a number, though slang calls it an implicit string.
bool Body::is_spelled_out(const ast::Expression& expression) {
  if (!expression.isImplicitString()) return false;
  if (const auto* conversion = expression.as_if<ast::ConversionExpression>())
    return conversion->isImplicit() && is_spelled_out(conversion->operand());
  if (const auto* joined = expression.as_if<ast::ConcatenationExpression>())
    return std::ranges::all_of(joined->operands(), [&](const auto* part) { return is_spelled_out(*part); });
  if (const auto* repeated = expression.as_if<ast::ReplicationExpression>())
    return is_spelled_out(repeated->concat());
  if (const auto* choice = expression.as_if<ast::ConditionalExpression>()) {
    const ast::Expression& condition = *choice->conditions[0].expr;
    return traits_of(condition).is_constant && !evaluate(condition).hasUnknown() &&
           is_spelled_out(evaluate(condition).isTrue() ? choice->left() : choice->right());
  }
  if (!ast::ValueExpressionBase::isKind(expression.kind))
    return expression.kind == ExpressionKind::StringLiteral;
  const ast::ValueSymbol& symbol = expression.as<ast::ValueExpressionBase>().symbol;
  return symbol.kind == SymbolKind::Parameter &&
         (symbol.getInitializer() == nullptr || is_spelled_out(*symbol.getInitializer()));
}

/// Each literal among the arguments is a format for those after it.
Value Body::message(Arguments arguments, char radix, std::string_view ending, bool starts_with_format) {
  Message made;
  for (bool is_format = starts_with_format; !arguments.empty(); is_format = false) {
    const ast::Expression& argument = *arguments.front();
    arguments = arguments.subspan(1);
    const bool is_literal = !argument.type->isString() && is_spelled_out(argument);
    if (is_literal || (is_format && traits_of(argument).is_constant)) {
      const auto* literal = argument.as_if<ast::StringLiteral>();
      arguments = add_format(
          made,
          literal != nullptr ? std::string(literal->getValue()) : evaluate(argument).convertToStr().str(),
          arguments);
      continue;
    }
    const char letter = letter_of(*argument.type);
    add_argument(made, {'%', letter == 't' ? 's' : letter == 'r' ? 'g' : radix}, argument);
  }
  return format(made.text + std::string(ending), made.operands, made.letters);
}

/// As $sformatf, whose format may be known only at run time.
Value Body::formatted(Arguments arguments) {
  if (traits_of(*arguments[0]).is_constant) return message(arguments, 'd', "", true);
  Message made = {.operands = {string_of(*arguments[0])}};
  for (const ast::Expression* argument : arguments.subspan(1)) add_argument(made, "%d", *argument);
  return b_.add(Code::Format, Type::string(), std::move(made.operands), design_.tables().text(made.letters));
}

/// As `%p` prints it.
Value Body::pattern_text(Value value, const ast::Type& type) {
  if (type.isString()) return format("\"%s\"", {value}, "t");
  if (type.isEvent() || type.isVoid()) design_.refuse("printing this kind of value");
  if (type.isClass() || type.isVirtualInterface()) return object_text(value, type);
  if (type.isEnum()) {
    const Value name = enum_name(value, type);
    const Value is_named = truth(name, design_.compilation().getStringType());
    return b_.mux(is_named, name, format("%0d", {value}, {letter_of(type)}));
  }
  if (!type.isAggregate() && !type.isStruct())
    return format(type.isFloating() ? "%g" : "%0d", {value}, {letter_of(type)});

  const Value whole = spill(value);
  const Value text = spill(b_.text(""));
  const auto add = [&](Value label, Value item) {
    const Value so_far = b_.load(text);
    const Value is_first = b_.invert(truth(so_far, design_.compilation().getStringType()));
    const Value none = b_.text("");
    const Value separator = b_.mux(is_first, none, b_.text(", "));
    b_.store(text, b_.add(Code::JoinStrings, Type::string(), {so_far, separator, label, item}));
  };
  if (type.isUnpackedArray()) {
    for_each(whole, type, [&](Value element, Value index) {
      const ast::Type* key = type.getAssociativeIndexType();
      const Value label = !type.isAssociativeArray() ? b_.text("")
                          : key == nullptr           ? format("%0d:", {index}, "u")
                                                     : format("%s:", {pattern_text(index, *key)}, "t");
      add(label, pattern_text(b_.load(element), *type.getArrayElementType()));
    });
  } else {
    for (const ast::FieldSymbol* field : fields_of(type)) {
      const Value item = pattern_text(b_.load(field_place(whole, type, *field)), field->getType());
      add(b_.text(fmt::format("{}:", field->name)), item);
      if (type.isUnion()) break;
    }
  }
  return format("'{%s}", {b_.load(text)}, "t");
}

/// One $monitor is active at a time, and each $fmonitor is once it has run.
void Body::monitor(Arguments arguments, char radix, bool has_file) {
  const Type number = kInt;
  const VariableId active = has_file ? design_.add_hidden("$descriptor", *scope_, number)
                                     : design_.global("$monitor", *scope_, number);
  const VariableId is_off = design_.global("$monitor_off", *scope_, kBit);
  const VariableId restarts = design_.global("$monitor_restarts", *scope_, number);
  const VariableId is_due = design_.add_hidden("$due", *scope_, kBit);
  const auto own = static_cast<int32_t>(index_of(is_due) + 1);
  const Arguments shown = arguments.subspan(has_file ? 1 : 0);
  const auto is_active = [&](Builder& b) {
    if (has_file) return b.any(b.load(active));
    const Value is_own = b.binary(Code::Eq, b.load(active), b.integer(own));
    return b.binary(Code::And, is_own, b.invert(b.load(is_off)));
  };

  Body printer(design_, Routine::Kind::Subroutine, *scope_);
  Builder& p = printer.b_;
  p.when(is_active(p), [&] {
    const Value descriptor = has_file ? p.load(active) : p.integer(1);
    p.act(Code::Print, {descriptor, printer.message(shown, radix, "\n")});
  });
  p.store(is_due, p.constant(1, 0));
  const RoutineId print = printer.finish();
  const auto schedule = [&](Builder& b) {
    b.when(b.invert(b.load(is_due)), [&] {
      b.store(is_due, b.constant(1, 1));
      b.act(Code::Postpone, {}, index_of(print));
    });
  };

  Body watcher(design_, Routine::Kind::Always, *scope_);
  Builder& w = watcher.b_;
  std::vector<Value> triggers = {w.act(Code::Changes, {w.variable(restarts)})};
  for (const ast::Expression* argument : shown) {
    const auto* function = argument->as_if<ast::CallExpression>();
    const bool is_time =
        function != nullptr && function->isSystemCall() && function->getSubroutineName().ends_with("time");
    if (is_time || traits_of(*argument).is_constant || argument->kind == ExpressionKind::EmptyArgument)
      continue;
    const Value where = watcher.watched_place(*argument);
    if (where == Value::None) design_.refuse("monitoring this kind of value");
    triggers.push_back(w.act(Code::Changes, {where}));
  }
  w.wait(std::move(triggers));
  w.when(is_active(w), [&] { schedule(w); });
  watcher.finish();

  b_.store(active, has_file ? int_of(*arguments[0]) : b_.integer(own));
  schedule(b_);
}

std::optional<Value> Body::print_task(const ast::CallExpression& call) {
  static const std::map<std::string_view, ReportKind> severities = {{"$info", ReportKind::Info},
                                                                    {"$warning", ReportKind::Warning},
                                                                    {"$error", ReportKind::Error},
                                                                    {"$fatal", ReportKind::Fatal}};
  const std::string_view name = call.getSubroutineName();
  const Arguments arguments = call.arguments();
  const ast::Type& text_type = design_.compilation().getStringType();

  if (name == "$sformatf" || name == "$psprintf") return formatted(arguments);
  if (name == "$sformat") {
    write_output(*arguments[0], formatted(arguments.subspan(1)), text_type);
  } else if (const auto severity = severities.find(name); severity != severities.end()) {
    const bool has_number = name == "$fatal" && !arguments.empty() && !arguments[0]->isImplicitString();
    b_.act(Code::Report, {message(arguments.subspan(has_number ? 1 : 0), 'd', "")},
           static_cast<int64_t>(severity->second));
  } else if (name == "$monitoron" || name == "$monitoroff") {
    b_.store(design_.global("$monitor_off", *scope_, kBit), b_.constant(1, name == "$monitoroff" ? 1 : 0));
    const VariableId restarts = design_.global("$monitor_restarts", *scope_, kInt);
    if (name == "$monitoron") b_.store(restarts, plus(b_.load(restarts), 1));
  } else if (name == "$timeformat") {
    const auto number = [&](size_t i, int32_t otherwise) {
      return i < arguments.size() ? int_of(*arguments[i]) : b_.integer(otherwise);
    };
    b_.act(Code::SetTimeFormat,
           {number(0, b_.program().precision), number(1, 0),
            arguments.size() > 2 ? string_of(*arguments[2]) : b_.text(""), number(3, 20)});
  } else if (name == "$printtimescale") {
    const ast::Scope* scope =
        scope_->getContainingInstance() != nullptr ? scope_->getContainingInstance() : scope_;
    if (!arguments.empty()) scope = scope_named(*arguments[0]);
    if (scope == nullptr) design_.refuse("$printtimescale of anything but a scope");
    const slang::TimeScale scale = *scope->getTimeScale();
    const std::string line = fmt::format(
        "Time scale of ({}) is {} / {}\n", escaped(path_of(b_.program(), design_.scope_of(*scope))),
        time_text(power_of_ten(scale.base)), time_text(power_of_ten(scale.precision)));
    b_.act(Code::Print, {b_.integer(1), format(line, {}, "")});
  } else if (const std::optional<PrintName> task = parse_print_name(name)) {
    const auto print = [&](Body& body) {
      const Value descriptor = task->has_file ? body.int_of(*arguments[0]) : body.b_.integer(1);
      body.b_.act(Code::Print, {descriptor, body.message(arguments.subspan(task->has_file ? 1 : 0),
                                                         task->radix, task->stem == "write" ? "" : "\n")});
    };
    if (task->stem == "swrite") {
      write_output(*arguments[0], message(arguments.subspan(1), task->radix, ""), text_type);
    } else if (task->stem == "monitor") {
      monitor(arguments, task->radix, task->has_file);
    } else if (task->stem == "strobe") {
      Body later(design_, Routine::Kind::Subroutine, *scope_);
      print(later);
      b_.act(Code::Postpone, {}, index_of(later.finish()));
    } else {
      print(*this);
    }
  } else {
    return std::nullopt;
  }
  return Value::None;
}

}  // namespace verilane::lowering
