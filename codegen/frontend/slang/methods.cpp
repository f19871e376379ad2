// The built-in methods of strings, enums and arrays.
#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
namespace {

char sort_letter(const ast::Type& type) {
  return type.isString() ? 't' : type.isFloating() ? 'r' : type.isSigned() ? 's' : 'u';
}

const ast::Expression* with_clause(const ast::CallExpression& call) {
  return std::get<1>(call.subroutine).getIteratorInfo().first;
}

/// Of what a method that takes `with` compares or combines.
const ast::Type& key_type(const ast::CallExpression& call) {
  return with_clause(call) != nullptr ? *with_clause(call)->type
                                      : *call.arguments()[0]->type->getArrayElementType();
}

}  // namespace

Value Body::method(const ast::CallExpression& call) {
  const std::string_view name = call.getSubroutineName();
  if (name == "randomize") return randomize(call);
  if (name == "rand_mode" || name == "constraint_mode")
    return mode_method(*call.arguments()[0], call.arguments().subspan(1));
  if (call.arguments().empty()) design_.refuse(fmt::format("{}()", name));
  const ast::Expression& object = *call.arguments()[0];
  if (name == "index" && iterators_.contains(object.getSymbolReference()))
    return iterators_.at(object.getSymbolReference()).index;
  if (object.type->isString()) return string_method(call);
  if (object.type->isEnum()) return enum_method(call);
  if (object.type->isEvent()) return is_triggered(event_place(object));
  if (!object.type->isUnpackedArray())
    design_.refuse(fmt::format("the method {}() of '{}'", name, object.type->toString()));

  const Value array = place(object);
  if (const std::optional<Value> result = container_method(call, array)) return *result;
  if (name == "sum" || name == "product" || name == "and" || name == "or" || name == "xor")
    return reduce(call, array);
  if (name.starts_with("find") || name.starts_with("unique") || name == "min" || name == "max")
    return locate(call, array);
  if (name != "sort" && name != "rsort" && name != "reverse" && name != "shuffle")
    design_.refuse(fmt::format("the method {}()", name));
  reorder(call, array);
  return Value::None;
}

Value Body::character_at(Value text, Value index) {
  return b_.add(Code::BitsOfString, Type::bits(8),
                {b_.add(Code::Substring, Type::string(), {text, index, index})});
}

Value Body::with_character(Value text, Value index, Value character) {
  const Value length = b_.add(Code::Length, kInt, {text});
  const Value before = b_.add(Code::Substring, Type::string(), {text, b_.integer(0), plus(index, -1)});
  const Value after = b_.add(Code::Substring, Type::string(), {text, plus(index, 1), plus(length, -1)});
  const Value changed = b_.add(Code::JoinStrings, Type::string(),
                               {before, b_.add(Code::StringOfBits, Type::string(), {character}), after});
  const Value is_inside = b_.binary(Code::Less, index, length);
  return b_.mux(b_.binary(Code::And, is_inside, b_.any(character)), changed, text);
}

Value Body::string_method(const ast::CallExpression& call) {
  static const std::map<std::string_view, const char*> readers = {
      {"atoi", "d"}, {"atohex", "h"}, {"atooct", "o"}, {"atobin", "b"}, {"atoreal", "f"}};
  static const std::map<std::string_view, const char*> writers = {
      {"itoa", "%0d"}, {"hextoa", "%0h"}, {"octtoa", "%0o"}, {"bintoa", "%0b"}, {"realtoa", "%g"}};
  const std::string_view name = call.getSubroutineName();
  const Arguments arguments = call.arguments();
  const Type string = Type::string();
  if (const auto writer = writers.find(name); writer != writers.end()) {
    const Value text = name == "realtoa" ? format(writer->second, {real_of(*arguments[1])}, "r")
                                         : format(writer->second, {int_of(*arguments[1])}, "s");
    write(target(*arguments[0]), text);
    return Value::None;
  }
  const Value text = value(*arguments[0]);
  if (const auto reader = readers.find(name); reader != readers.end()) {
    const Value token = b_.add(Code::JoinStrings, string, {b_.text(reader->second), text});
    return known(b_.add(name == "atoreal" ? Code::RealOfToken : Code::BitsOfToken,
                        design_.type_of(*call.type), {token}));
  }
  if (name == "len") return b_.add(Code::Length, kInt, {text});
  if (name == "toupper" || name == "tolower")
    return b_.add(Code::ChangeCase, string, {text}, name == "toupper" ? 1 : 0);
  if (name == "compare") return b_.add(Code::Compare, kInt, {text, string_of(*arguments[1])});
  if (name == "icompare")
    return b_.add(Code::Compare, kInt,
                  {b_.add(Code::ChangeCase, string, {text}),
                   b_.add(Code::ChangeCase, string, {string_of(*arguments[1])})});
  const Value index = int_of(*arguments[1]);
  if (name == "substr") return b_.add(Code::Substring, string, {text, index, int_of(*arguments[2])});
  if (name == "getc") return character_at(text, index);
  if (name != "putc") design_.refuse(fmt::format("the method {}()", name));
  const Value changed =
      with_character(text, index, value_as(*arguments[2], design_.compilation().getByteType()));
  write(target(*arguments[0]), changed);
  return Value::None;
}

/// Empty if no name has the value.
Value Body::enum_name(Value value, const ast::Type& type) {
  Value name = b_.text("");
  for (const ast::EnumValueSymbol& member : type.getCanonicalType().as<ast::EnumType>().values()) {
    const Value is_it = same(value, constant(member.getValue(), type), type);
    name = b_.mux(is_it, b_.text(member.name), name);
  }
  return name;
}

Value Body::enum_method(const ast::CallExpression& call) {
  const std::string_view name = call.getSubroutineName();
  const ast::Type& type = *call.arguments()[0]->type;
  const Value given = value(*call.arguments()[0]);
  if (name == "name") return enum_name(given, type);
  std::vector<Value> members;
  for (const ast::EnumValueSymbol& member : type.getCanonicalType().as<ast::EnumType>().values())
    members.push_back(constant(member.getValue(), type));
  if (name == "first" || name == "last") return name == "first" ? members.front() : members.back();
  const Value count = b_.constant(32, members.size());
  if (name == "num") return count;

  Value steps =
      compute(Code::Rem, call.arguments().size() > 1 ? int_of(*call.arguments()[1]) : b_.integer(1), count);
  if (name == "prev") steps = compute(Code::Sub, count, steps);
  Value position = count;  // Past the table, where a value with no name finds the default.
  for (size_t i = 0; i < members.size(); ++i) {
    const Value reached = compute(Code::Rem, plus(steps, static_cast<int64_t>(i)), count);
    position = b_.mux(same(given, members[i], type), reached, position);
  }
  return load(b_.add(Code::Index, b_.type(given), {spill(join(members)), position}, 0, b_.width(given)),
              type);
}

void Body::append(Value list, Value element) {
  b_.act(Code::Insert, {list, b_.add(Code::Size, kInt, {list}), element});
}

std::optional<Value> Body::container_method(const ast::CallExpression& call, Value array) {
  const std::string_view name = call.getSubroutineName();
  const Arguments arguments = call.arguments();
  const ast::Type& type = *arguments[0]->type;
  const ast::Type& element = *type.getArrayElementType();
  const auto index = [&] {
    return type.isAssociativeArray() ? key_of(*arguments[1], type) : position_in(array, *arguments[1]);
  };
  if (name == "size" || name == "num") return length_of(array, type);
  if (name == "exists")
    return resize(b_.add(Code::HasKey, kBit, {as_sampled(array), index()}), design_.width_of(*call.type),
                  false);
  if (name == "first" || name == "last" || name == "next" || name == "prev") return step_key(call, array);
  if (name == "pop_front" || name == "pop_back") {
    const Value position = name == "pop_front" ? b_.integer(0) : plus(b_.add(Code::Size, kInt, {array}), -1);
    const Value taken = b_.load(element_at(array, type, position));
    b_.act(Code::Erase, {array, position});
    return taken;
  }
  if (name == "delete" && arguments.size() == 1) {
    b_.store(array, default_of(type));
  } else if (name == "delete") {
    b_.act(Code::Erase, {array, index()});
  } else if (name == "push_back") {
    append(array, value_as(*arguments[1], element));
  } else if (name == "push_front" || name == "insert") {
    b_.act(Code::Insert,
           {array, name == "insert" ? index() : b_.integer(0), value_as(*arguments.back(), element)});
  } else {
    return std::nullopt;
  }
  keep_bound(array, type);
  return Value::None;
}

Value Body::step_key(const ast::CallExpression& call, Value map) {
  const std::string_view name = call.getSubroutineName();
  const ast::Expression& variable = lvalue_of(call.arguments()[1]->unwrapImplicitConversions());
  const ast::Type& key = *call.arguments()[0]->type->getAssociativeIndexType();
  const int64_t backwards = name == "last" || name == "prev" ? 1 : 0;
  std::vector<Value> operands = {map};
  if (name == "next" || name == "prev") operands.push_back(value_as(variable, key));
  const Value found = b_.add(Code::NextKey, design_.type_of(key), operands, backwards);
  const Value exists = operands.size() == 1 ? b_.any(b_.add(Code::Size, kInt, {map}))
                                            : b_.invert(b_.binary(Code::Eq, found, operands[1]));
  b_.when(exists, [&] { write_output(variable, found, key); });
  const bool is_cut =
      key.isIntegral() && variable.type->isIntegral() && variable.type->getBitWidth() < key.getBitWidth();
  return resize(exists, 32, is_cut);
}

/// From left to right. The visit gets each element's place, and its index as the source counts.
void Body::for_each(Value array, const ast::Type& type, const Visit& visit) {
  if (type.hasFixedRange()) {
    const slang::ConstantRange range = type.getFixedRange();
    return count_up(length_of(array, type), [&](Value i) {
      const Value index = b_.binary(range.isDescending() ? Code::Sub : Code::Add, b_.integer(range.left), i);
      visit(element_at(array, type, i), index);
    });
  }
  array = as_sampled(array);
  const Aggregate parts = b_.program()[b_.type(array)];
  const auto size = [&] { return b_.add(Code::Size, kInt, {array}); };
  const bool is_map = type.isAssociativeArray();
  const Value cursor = spill(is_map ? b_.add(Code::NextKey, parts.parts[0], {array}) : b_.integer(0));
  b_.loop([&](Value end) {
    const Value index = b_.load(cursor);
    b_.exit_if(b_.invert(is_map ? b_.any(size()) : b_.binary(Code::Less, index, size())), end);
    visit(b_.add(Code::Element, parts.parts.back(), {array, index}), index);
    const Value next = is_map ? b_.add(Code::NextKey, parts.parts[0], {array, index}) : plus(index, 1);
    if (is_map) b_.exit_if(b_.binary(Code::Eq, next, index), end);
    b_.store(cursor, next);
  });
}

/// The element itself if the call has no `with`.
Value Body::with_value(const ast::CallExpression& call, Value element, Value index) {
  const auto [clause, iterator] = std::get<1>(call.subroutine).getIteratorInfo();
  if (clause == nullptr) return load(element);
  iterators_[iterator] = {element, index};
  return value(*clause);
}

Value Body::reduce(const ast::CallExpression& call, Value array) {
  static const std::map<std::string_view, Code> codes = {
      {"sum", Code::Add}, {"product", Code::Mul}, {"and", Code::And}, {"or", Code::Or}, {"xor", Code::Xor}};
  const Code code = codes.at(call.getSubroutineName());
  const Value result = spill(b_.constant(design_.width_of(*call.type), 0));
  const Value has_begun = spill(b_.constant(1, 0));
  for_each(array, *call.arguments()[0]->type, [&](Value element, Value index) {
    const Value item = convert(with_value(call, element, index), key_type(call), *call.type);
    const Value combined = b_.binary(code, b_.load(result), item);
    b_.store(result, b_.mux(b_.load(has_begun), combined, item));
    b_.store(has_begun, b_.constant(1, 1));
  });
  return b_.load(result);
}

Value Body::locate(const ast::CallExpression& call, Value array) {
  const std::string_view name = call.getSubroutineName();
  const ast::Type& keys = key_type(call);
  const Value found = spill(default_of(*call.type));
  const Value seen = spill(b_.add(Code::Default, design_.tables().list_of(design_.type_of(keys))));
  const auto seen_at = [&](Value i) {
    return b_.load(b_.add(Code::Element, design_.type_of(keys), {seen, i}));
  };
  // An x is neither 1 nor 0, and so tells one key from another.
  Type identity = design_.type_of(keys);
  if (identity.is_bits() && keys.isFourState()) identity.number *= 2;
  const Value met =
      identity.is_aggregate()
          ? Value::None
          : spill(b_.add(Code::Default, design_.tables().aggregate(Type::Kind::Map, {{identity, kBit}})));
  const bool keeps_one = name == "min" || name == "max" || name.starts_with("find_last");
  for_each(array, *call.arguments()[0]->type, [&](Value element, Value index) {
    const Value key = with_value(call, element, index);
    const Value is_empty = b_.invert(b_.any(b_.add(Code::Size, kInt, {found})));
    Value is_wanted = Value::None;
    if (name.starts_with("find")) {
      is_wanted = name.starts_with("find_first") ? b_.binary(Code::And, truth(key, keys), is_empty)
                                                 : truth(key, keys);
    } else if (keeps_one) {
      const Value best = seen_at(b_.integer(0));
      is_wanted =
          b_.binary(Code::Or, is_empty, name == "min" ? less(key, best, keys) : less(best, key, keys));
    } else if (!identity.is_aggregate()) {
      const Value own = identity == b_.type(key) ? key : b_.concat({known(key), known(b_.invert(key))});
      is_wanted = b_.invert(b_.add(Code::HasKey, kBit, {met, own}));
      b_.store(b_.add(Code::Element, kBit, {met, own}), b_.constant(1, 1));
    } else {
      const Value is_new = spill(b_.constant(1, 1));
      count_up(b_.add(Code::Size, kInt, {seen}), [&](Value i) {
        b_.when(same(seen_at(i), key, keys), [&] { b_.store(is_new, b_.constant(1, 0)); });
      });
      is_wanted = b_.load(is_new);
    }
    b_.when(is_wanted, [&] {
      if (keeps_one)
        for (const Value list : {found, seen}) b_.act(Code::Resize, {list, b_.integer(0)});
      append(found, name.ends_with("_index") ? index : load(element));
      append(seen, key);
    });
  });
  return b_.load(found);
}

/// Each is a sort, by the elements, by their positions or by chance.
void Body::reorder(const ast::CallExpression& call, Value array) {
  const std::string_view name = call.getSubroutineName();
  const ast::Type& type = *call.arguments()[0]->type;
  const bool has_keys = name.ends_with("sort");
  const Type element_type = design_.type_of(*type.getArrayElementType());
  const Value items = spill(b_.add(Code::Default, design_.tables().list_of(element_type)));
  const Type key = has_keys ? design_.type_of(key_type(call)) : kInt;
  if (key.is_aggregate()) design_.refuse("sorting by this kind of value");
  const Value keys = spill(b_.add(Code::Default, design_.tables().list_of(key)));
  for_each(array, type, [&](Value element, Value index) {
    append(keys, has_keys            ? with_value(call, element, index)
                 : name == "shuffle" ? b_.add(Code::Urandom, kInt)
                                     : b_.add(Code::Size, kInt, {keys}));
    append(items, b_.load(element));
  });
  const Value sorted =
      spill(b_.add(Code::Sort, b_.type(items), {b_.load(items), b_.load(keys)},
                   has_keys ? sort_letter(key_type(call)) : 'u', name.starts_with('r') ? 1 : 0));
  count_up(length_of(array, type), [&](Value i) {
    const Value item = b_.load(b_.add(Code::Element, element_type, {sorted, i}));
    b_.store(element_at(array, type, i), item);
  });
}

}  // namespace verilane::lowering
