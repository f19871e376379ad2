// The tasks that open, read and scan files, load memories and dump waveforms.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/respelling.h"

namespace verilane::lowering {
namespace {

/// What an array of any depth holds.
const ast::Type& word_of(const ast::Type& type) {
  return type.isUnpackedArray() ? word_of(*type.getArrayElementType()) : type;
}

}  // namespace

const ast::Scope* scope_named(const ast::Expression& expression) {
  const auto* named = expression.as_if<ast::ArbitrarySymbolExpression>();
  if (named == nullptr) return nullptr;
  if (const auto* instance = named->symbol->as_if<ast::InstanceSymbol>()) return &instance->body;
  return named->symbol->isScope() ? &named->symbol->as<ast::Scope>() : nullptr;
}

std::optional<Value> Body::file_task(const ast::CallExpression& call) {
  using enum FileAction;
  static const std::map<std::string_view, FileAction> actions = {{"$fclose", Close}, {"$fflush", Flush},
                                                                 {"$fgetc", Get},    {"$feof", IsAtEnd},
                                                                 {"$ftell", Tell},   {"$fseek", Seek}};
  static const std::map<std::string_view, DumpAction> dumps = {{"$dumpon", DumpAction::On},
                                                               {"$dumpoff", DumpAction::Off},
                                                               {"$dumpall", DumpAction::All},
                                                               {"$dumpflush", DumpAction::Flush}};
  const std::string_view name = call.getSubroutineName();
  const Arguments arguments = call.arguments();
  const ast::Type& text_type = design_.compilation().getStringType();
  const auto act = [&](FileAction action, std::vector<Value> operands) {
    return b_.add(Code::File, kInt, std::move(operands), static_cast<int64_t>(action));
  };

  if (const auto action = actions.find(name); action != actions.end()) {
    std::vector<Value> operands;
    for (const ast::Expression* argument : arguments) operands.push_back(int_of(*argument));
    return act(action->second, operands.empty() ? std::vector{b_.integer(0)} : operands);
  }
  if (name == "$fopen") {
    std::vector<Value> operands;
    for (const ast::Expression* argument : arguments) operands.push_back(string_of(*argument));
    return b_.add(Code::Open, kInt, std::move(operands));
  }
  for (const auto& [opener, mode] : kOpeners)
    if (name == opener) return b_.add(Code::Open, kInt, {string_of(*arguments[0]), b_.text(mode)});
  if (name == "$rewind") return act(Seek, {int_of(*arguments[0]), b_.integer(0), b_.integer(0)});
  if (name == "$ungetc") {
    const Value character = int_of(*arguments[0]);
    return act(Unget, {int_of(*arguments[1]), character});
  }
  if (name == "$ferror") {
    const Value descriptor = int_of(*arguments[0]);
    write_output(*arguments[1], b_.add(Code::FileError, Type::string(), {descriptor}), text_type);
    return act(ErrorNumber, {descriptor});
  }
  if (name == "$fgets") {
    const Type room = design_.type_of(*lvalue_of(*arguments[0]).type);
    const Value line =
        b_.add(Code::ReadLine, Type::string(),
               {int_of(*arguments[1]), b_.constant(32, room.is_bits() ? room.number / 8 : INT32_MAX)});
    const Value length = b_.add(Code::Length, kInt, {line});
    b_.when(b_.any(length), [&] { write_output(*arguments[0], line, text_type); });
    return length;
  }
  if (name == "$fscanf" || name == "$sscanf") return scan(arguments, name == "$fscanf");
  if (name == "$fread") return read_bytes(arguments);

  if (name == "$readmemh" || name == "$readmemb") {
    read_memory(arguments, name.back() == 'h' ? 4 : 1);
  } else if (name == "$writememh" || name == "$writememb") {
    write_memory(arguments, name.back());
  } else if (name == "$dumpfile") {
    b_.act(Code::DumpFile, {arguments.empty() ? b_.text("dump.vcd") : string_of(*arguments[0])});
  } else if (name == "$dumpvars" || name == kDumpVariables) {
    dump_variables(arguments);
  } else if (const auto dump = dumps.find(name); dump != dumps.end()) {
    b_.act(Code::DumpSwitch, {}, static_cast<int64_t>(dump->second));
  } else {
    return std::nullopt;
  }
  return Value::None;
}

/// A text or format with unknown bits gives -1 (IEEE 1800, 21.3.4.3).
Value Body::scan(Arguments arguments, bool reads_file) {
  Value is_known = b_.constant(1, 1);
  for (const ast::Expression* text : arguments.first(2).subspan(reads_file ? 1 : 0)) {
    if (!text->type->isIntegral() || !text->type->isFourState() || traits_of(*text).has_effects) continue;
    const Value bits = value(*text);
    is_known = b_.binary(Code::And, is_known, known(b_.binary(Code::Eq, bits, bits)));
  }
  const Value count = only_if(is_known, kInt, [&] {
    const Value input = reads_file ? int_of(*arguments[0]) : string_of(*arguments[0]);
    const Value tokens =
        b_.add(reads_file ? Code::ScanFile : Code::Scan, design_.tables().list_of(Type::string()),
               {input, scan_format(arguments.subspan(1))});
    return assign_tokens(spill(tokens), arguments.subspan(2));
  });
  return b_.mux(is_known, count, b_.integer(-1));
}

/// From the format and the variables after it. `%u` and `%z` are given their variable's width.
Value Body::scan_format(Arguments arguments) {
  if (!traits_of(*arguments[0]).is_constant) return string_of(*arguments[0]);
  std::string text = evaluate(*arguments[0]).convertToStr().str();
  size_t used = 0;
  for (size_t at = 0; (at = text.find('%', at)) != std::string::npos && at + 1 < text.size(); at += 2) {
    if (text[at + 1] == '%' || text[at + 1] == '*') continue;
    ++used;
    if (used < arguments.size() && std::string_view("uUzZ").find(text[at + 1]) != std::string_view::npos)
      text.insert(at + 1, std::to_string(design_.width_of(*lvalue_of(*arguments[used]).type)));
  }
  return b_.text(text);
}

/// Gives how many were assigned, or -1 if the input had ended.
Value Body::assign_tokens(Value tokens, Arguments outputs) {
  const auto token = [&](size_t i) {
    return b_.load(b_.add(Code::Element, Type::string(), {tokens, b_.constant(32, i)}));
  };
  const ast::Type& text_type = design_.compilation().getStringType();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Value field = token(i);
    b_.when(truth(field, text_type), [&] { assign_token(field, *outputs[i]); });
  }
  const Value count = b_.add(Code::Size, kInt, {tokens});
  const Value has_ended = b_.binary(Code::And, b_.invert(truth(token(0), text_type)), b_.any(count));
  return b_.mux(has_ended, b_.integer(-1), count);
}

void Body::assign_token(Value token, const ast::Expression& output) {
  const ast::Type& type = *lvalue_of(output).type;
  if (type.isFloating())
    return write_output(output, b_.add(Code::RealOfToken, Type::bits(64), {token}),
                        design_.compilation().getRealType());
  if (type.isIntegral()) {
    const Value number = b_.add(Code::BitsOfToken, design_.type_of(type), {token});
    return write_output(output, type.isFourState() ? number : known(number), type);
  }
  const Value last = plus(b_.add(Code::Length, kInt, {token}), -1);
  write_output(output, b_.add(Code::Substring, Type::string(), {token, b_.integer(1), last}),
               design_.compilation().getStringType());
}

Value Body::read_bytes(Arguments arguments) {
  const ast::Expression& destination = lvalue_of(*arguments[0]);
  const ast::Type& type = *destination.type;
  if (type.isAssociativeArray() ||
      !(type.isUnpackedArray() ? *type.getArrayElementType() : type).isIntegral())
    design_.refuse(fmt::format("$fread into '{}'", type.toString()));
  const Value where = place(destination);
  const Value descriptor = int_of(*arguments[1]);
  const Value total = spill(b_.integer(0));
  b_.block([&](Value end) {
    const auto fill = [&](Value word) {
      const int64_t bytes = static_cast<int64_t>(ceil_div(b_.width(word), 8));
      count_up(b_.constant(32, bytes), [&](Value i) {
        const Value byte = b_.add(Code::File, kInt, {descriptor}, static_cast<int64_t>(FileAction::Get));
        b_.exit_if(b_.extract(byte, 31, 1), end);
        b_.store(b_.add(Code::Index, Type::bits(8), {word, i}, 8 * (bytes - 1), -8), b_.extract(byte, 0, 8));
        b_.store(total, plus(b_.load(total), 1));
      });
    };
    if (!type.isUnpackedArray()) return fill(where);
    const ast::Expression* start = optional_argument(arguments, 2);
    const ast::Expression* count = optional_argument(arguments, 3);
    const Value first =
        start == nullptr
            ? b_.integer(0)
            : plus(int_of(*start), type.hasFixedRange() ? -int64_t{type.getFixedRange().lower()} : 0);
    const Value room = b_.binary(Code::Sub, length_of(where, type), first);
    const Value wanted = count == nullptr ? room : int_of(*count);
    b_.exit_if(b_.extract(first, 31, 1), end);
    count_up(b_.mux(b_.binary(Code::SignedLess, wanted, room), wanted, room), [&](Value i) {
      fill(word_at(where, design_.width_of(word_of(type)), b_.binary(Code::Add, first, i)));
    });
  });
  return b_.load(total);
}

/// Words count from the lowest address, through all dimensions.
Value Body::word_at(Value memory, uint32_t width, Value position) {
  if (b_.type(memory).is_bits()) return b_.add(Code::Index, Type::bits(width), {memory, position}, 0, width);
  const Type row = b_.program()[b_.type(memory)].parts.back();
  if (!row.is_bits()) design_.refuse("a memory file for an array with an inner dimension of no fixed size");
  if (b_.type(memory).kind == Type::Kind::Map)
    position = resize(position, b_.program()[b_.type(memory)].parts[0].number, true);
  if (row.number == width) return b_.add(Code::Element, row, {memory, position});
  const Value words = b_.constant(b_.width(position), row.number / width);
  const Value outer = b_.add(Code::Element, row, {memory, b_.binary(Code::Div, position, words)});
  return word_at(outer, width, b_.binary(Code::Rem, position, words));
}

/// The lowest and the highest address, as ints.
std::pair<Value, Value> Body::addresses_of(Value memory, const ast::Type& type) {
  if (type.isAssociativeArray()) return {b_.integer(0), b_.integer(INT32_MAX)};
  if (!type.hasFixedRange()) return {b_.integer(0), plus(length_of(memory, type), -1)};
  return {b_.integer(type.getFixedRange().lower()), b_.integer(type.getFixedRange().upper())};
}

void Body::read_memory(Arguments arguments, uint32_t digit_bits) {
  const ast::Expression& memory = lvalue_of(*arguments[1]);
  const ast::Type& type = *memory.type;
  const uint32_t width = design_.width_of(word_of(type));
  const Value where = target(memory).place;
  const auto [lowest, highest] = addresses_of(where, type);
  std::vector<Value> operands = {string_of(*arguments[0]), resize(lowest, 64, true),
                                 resize(highest, 64, true)};
  for (size_t i = 2; optional_argument(arguments, i) != nullptr; ++i)
    operands.push_back(value_as(*arguments[i], design_.long_type()));
  const Type entry = Type::bits(width + 64);
  const Value image = spill(b_.add(Code::ReadImage, design_.tables().list_of(entry), std::move(operands),
                                   digit_bits, design_.width_of(*type.getArrayElementType()) / width));
  count_up(b_.add(Code::Size, kInt, {image}), [&](Value i) {
    const Value loaded = b_.load(b_.add(Code::Element, entry, {image, i}));
    const Value word = word_at(where, width, b_.extract(loaded, width, 32));
    const Value bits = b_.extract(loaded, 0, width);
    b_.store(word, word_of(type).isFourState() ? bits : known(bits));
  });
}

void Body::write_memory(Arguments arguments, char radix) {
  const ast::Expression& memory = lvalue_of(*arguments[1]);
  const ast::Type& type = *memory.type;
  if (type.isAssociativeArray()) design_.refuse("writing an associative array to a memory file");
  const uint32_t width = design_.width_of(word_of(type));
  const Value words = b_.constant(32, design_.width_of(*type.getArrayElementType()) / width);
  const Value where = place(memory);
  const std::pair<Value, Value> range = addresses_of(where, type);
  const Value first = optional_argument(arguments, 2) != nullptr ? int_of(*arguments[2]) : range.first;
  const Value last = optional_argument(arguments, 3) != nullptr ? int_of(*arguments[3]) : range.second;
  const Value name = string_of(*arguments[0]);
  const Value file = b_.add(Code::Open, kInt, {name, b_.text("w")});
  b_.when(b_.invert(b_.any(file)), [&] {
    b_.act(Code::Report, {format("cannot write '%s'", {name}, "t")},
           static_cast<int64_t>(ReportKind::Refusal));
  });
  const Value runs_down = arguments.size() > 3 ? b_.binary(Code::SignedLess, last, first) : b_.constant(1, 0);
  const Value minus_one = b_.integer(-1);
  const Value step = b_.mux(runs_down, minus_one, b_.integer(1));
  count_up(plus(b_.binary(Code::Mul, b_.binary(Code::Sub, last, first), step), 1), [&](Value i) {
    const Value row =
        b_.binary(Code::Sub, b_.binary(Code::Add, first, b_.binary(Code::Mul, i, step)), range.first);
    count_up(words, [&](Value k) {
      const Value word =
          b_.load(word_at(where, width, b_.binary(Code::Add, b_.binary(Code::Mul, row, words), k)));
      b_.act(Code::Print, {file, format(fmt::format("%{}\n", radix), {word}, "u")});
    });
  });
  b_.add(Code::File, kInt, {file}, static_cast<int64_t>(FileAction::Close));
}

void Body::dump_variables(Arguments arguments) {
  const Value depth = arguments.empty() ? b_.integer(0) : int_of(*arguments[0]);
  if (arguments.size() <= 1) {
    b_.act(Code::DumpScope, {depth}, -1);
    return;
  }
  for (const ast::Expression* argument : arguments.subspan(1)) {
    const auto* named = argument->as_if<ast::ArbitrarySymbolExpression>();
    const ast::Symbol* symbol = named != nullptr ? named->symbol.get() : argument->getSymbolReference();
    if (const ast::Scope* scope = scope_named(*argument)) {
      b_.act(Code::DumpScope, {depth}, index_of(design_.scope_of(*scope)));
    } else if (symbol != nullptr && (symbol->kind == SymbolKind::Net ||
                                     (symbol->kind == SymbolKind::Variable &&
                                      design_.repairs().is_static(symbol->as<ast::VariableSymbol>())))) {
      b_.act(Code::DumpVariable, {}, index_of(design_.variable_of(symbol->as<ast::ValueSymbol>())));
    } else {
      design_.refuse("dumping anything but a scope or a static variable");
    }
  }
}

}  // namespace verilane::lowering
