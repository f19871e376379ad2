#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <unordered_map>

#include "codegen/ir/program/signature.h"
#include "codegen/ir/program/text.h"
#include "codegen/ir/program/verify.h"
#include "support/diagnostic.h"

namespace verilane::program {
namespace {

/// Of parentheses and of types within types, which are read by recursion.
constexpr uint32_t kMaxReadDepth = 256;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr auto kWordCharacters = [] {
  std::array<bool, 256> table{};
  for (const char c : std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$.'"))
    table[c] = true;
  return table;
}();

/// Reads the words, numbers and marks of a text, passing over blanks and comments.
class Cursor {
 public:
  Cursor(std::string_view text, const std::string& file_name) : text_(text), file_name_(file_name) {}

  [[noreturn]] void fail(const std::string& message) const {
    const auto line = std::count(text_.begin(), text_.begin() + at_, '\n') + 1;
    throw input_error("bad-program", fmt::format("{}:{}", file_name_, line), message);
  }

  /// The next character, or a newline at the end.
  char peek() {
    for (; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == '/' && text_.substr(at_).starts_with("//")) {
        at_ = std::min(text_.find('\n', at_), text_.size());
        break;
      }
      if (c != ' ' && c != '\t' && c != '\r') return c;
    }
    return '\n';
  }
  bool is_at_word() { return kWordCharacters[static_cast<uint8_t>(peek())]; }
  bool is_at_statement_end() { return peek() == '\n' || peek() == ';'; }
  /// Moves to the next statement, and says whether there is one.
  bool find_statement() {
    while (is_at_statement_end() && at_ < text_.size()) ++at_;
    return at_ < text_.size();
  }
  bool accept(char mark) {
    const bool is_there = peek() == mark;
    at_ += is_there ? 1 : 0;
    return is_there;
  }
  void expect(char mark) {
    if (!accept(mark)) fail(fmt::format("expected '{}'", mark));
  }

  std::string_view word() {
    if (!is_at_word()) fail("expected a word");
    const size_t start = at_;
    while (at_ < text_.size() && kWordCharacters[static_cast<uint8_t>(text_[at_])]) ++at_;
    return text_.substr(start, at_ - start);
  }
  bool accept(std::string_view wanted) {
    if (peek() != wanted[0]) return false;
    const size_t start = at_;
    if (word() == wanted) return true;
    at_ = start;
    return false;
  }
  size_t choice(Words words) {
    const std::string_view given = word();
    const auto found = std::ranges::find(words, given);
    if (found == words.end()) fail(fmt::format("'{}' has no meaning here", given));
    return found - words.begin();
  }
  template <class Enum>
  Enum choice() {
    return static_cast<Enum>(choice(words_of<Enum>()));
  }

  template <class Integer>
  Integer number() {
    peek();
    Integer value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc{}) fail("expected a number that fits");
    at_ = end - text_.data();
    return value;
  }

  std::string string() {
    expect('"');
    std::string out;
    for (char c = next_in_string(); c != '"'; c = next_in_string()) out += c == '\\' ? escaped() : c;
    return out;
  }

 private:
  char next_in_string() {
    if (at_ == text_.size() || text_[at_] == '\n') fail("a string does not end");
    return text_[at_++];
  }
  char escaped() {
    const char c = next_in_string();
    if (c == 'n' || c == 't') return c == 'n' ? '\n' : '\t';
    if (c == '"' || c == '\\') return c;
    const auto byte =
        c == 'x' ? Bits::from_hex(8, std::string{next_in_string(), next_in_string()}) : std::nullopt;
    if (!byte) fail("a string has a bad escape");
    return static_cast<char>(byte->low_word());
  }

  std::string_view text_;
  const std::string& file_name_;
  size_t at_ = 0;
};

/// One part of a constant's spelling, such as `hff` or `b10xz`.
bool read_digits(Constant& constant, char base, std::string_view digits) {
  const size_t width = constant.value.width();
  if (base == 'b') {
    constant.x = constant.z = Bits(width);
    if (digits.empty() || digits.size() > width) return false;
    for (size_t i = 0; i < digits.size(); ++i) {
      const char digit = digits[digits.size() - 1 - i];
      if (digit != '0')
        (digit == '1' ? constant.value : digit == 'x' ? constant.x : constant.z).set_bit(i, true);
    }
    return digits.find_first_not_of("01xz") == std::string_view::npos;
  }
  if (base == 'd') {
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    constant.value = Bits(width, value);
    return error == std::errc{} && end == digits.data() + digits.size() && value <= low_mask(width);
  }
  if (base != 'h' && base != 'x' && base != 'z') return false;
  std::optional<Bits> bits =
      digits.empty() && base != 'h' ? Bits::ones(width) : Bits::from_hex(width, digits);
  if (bits) (base == 'h' ? constant.value : base == 'x' ? constant.x : constant.z) = std::move(*bits);
  return bits.has_value();
}

std::optional<Constant> constant_spelled(std::string_view spelling) {
  uint32_t width = 0;
  spelling.remove_prefix(std::from_chars(spelling.data(), spelling.data() + spelling.size(), width).ptr -
                         spelling.data());
  if (width == 0 || width > kMaxWidth || spelling.empty()) return std::nullopt;
  Constant constant{Bits(width)};
  while (!spelling.empty()) {
    const std::string_view part = spelling.substr(0, spelling.find('\'', 1));
    if (part.size() < 2 || part[0] != '\'' || !read_digits(constant, part[1], part.substr(2)))
      return std::nullopt;
    spelling.remove_prefix(part.size());
  }
  if (constant.x.is_zero()) constant.x = {};
  if (constant.z.is_zero()) constant.z = {};
  return constant;
}

using Labels = std::unordered_map<std::string_view, uint32_t>;

/// The labels of a table's entries. The printer ends each with its entry's number, and those need no hashing.
class TableLabels {
 public:
  [[nodiscard]] std::optional<uint32_t> find(std::string_view label) const {
    if (const size_t number = number_in(label); number < all_.size() && all_[number] == label) return number;
    const auto found = others_.find(label);
    return found != others_.end() ? std::optional(found->second) : std::nullopt;
  }
  void add_next(std::string_view label) {
    if (number_in(label) != all_.size()) others_.emplace(label, all_.size());
    all_.push_back(label);
  }

 private:
  static size_t number_in(std::string_view label) {
    size_t number = SIZE_MAX;
    std::from_chars(label.data() + (label.rfind('.') + 1), label.data() + label.size(), number);
    return number;
  }

  std::vector<std::string_view> all_;
  Labels others_;
};

const Labels& codes_by_name() {
  static const Labels codes = [] {
    Labels labels;
    for (uint32_t i = 0; i < kCodeCount; ++i) labels.emplace(signature_of(static_cast<Code>(i)).name, i);
    return labels;
  }();
  return codes;
}

class Parser {
 public:
  Parser(std::string_view text, const std::string& file_name) : in_(text, file_name) {}

  Program parse() && {
    if (!in_.find_statement() || !in_.accept("program")) in_.fail("expected 'program'");
    program_.reading = in_.choice<Reading>();
    program_.is_plain = in_.accept("plain");
    if (in_.accept("precision")) program_.precision = in_.number<int>();
    end_statement();
    while (in_.find_statement()) statement();
    end_routine();
    for (Routine& routine : program_.routines)
      for (Instruction& instruction : routine.code)
        if (signature_of(instruction.code).n == Number::Routine)
          instruction.n = look_up(routines_, callees_[instruction.n], "routine");
    return std::move(program_);
  }

 private:
  void statement() {
    if (in_.accept('%')) {
      const std::string_view label = in_.word();
      in_.expect('=');
      const bool is_spelled_out = in_.is_at_word() && !is_digit(in_.peek());
      define(values_, label, index_of(is_spelled_out ? instruction(in_.word()) : operand()));
      return end_instructions();
    }
    const std::string_view word = in_.word();
    if (word == "var") return variable();
    if (word == "routine") return routine();
    if (word == "scope") return scope();
    if (word == "port") {
      Port port{in_.string(), in_.choice<Port::Direction>()};
      port.variable = variable_id();
      port.is_signed = in_.accept("signed");
      program_.ports.push_back(std::move(port));
    } else if (word == "constant") {
      add_constant(in_.word());
    } else if (word == "string") {
      add(texts_, program_.texts, in_.string());
    } else if (word == "location") {
      program_.locations.push_back(in_.string());
    } else if (word == "aggregate") {
      aggregate();
    } else if (word == "shape") {
      shape();
    } else {
      instruction(word);
      return end_instructions();
    }
    end_statement();
  }

  Location end_statement() {
    if (in_.accept('@'))
      location_ = in_.peek() == '"' ? location_named(in_.string()) : in_.number<Location>();
    if (!in_.is_at_statement_end()) in_.fail("expected the end of the statement");
    return location_;
  }

  Location location_named(std::string name) {
    for (; indexed_locations_ < program_.locations.size(); ++indexed_locations_)
      locations_.emplace(program_.locations[indexed_locations_], indexed_locations_);
    return intern(locations_, program_.locations, std::move(name));
  }

  void end_instructions() {
    end_statement();
    for (; located_ < draft_.code.size(); ++located_) draft_.code[located_].location = location_;
  }

  /// Code is gathered in one draft, so that each routine's own is allocated once and at its size.
  void end_routine() {
    if (!program_.routines.empty())
      program_.routines.back().code.assign(std::move_iterator(draft_.code.begin()),
                                           std::move_iterator(draft_.code.end()));
    draft_.code.clear();
    located_ = 0;
    if (!values_.empty()) values_ = Labels();
  }

  void define(Labels& labels, std::string_view label, size_t index) const {
    if (!labels.emplace(label, index).second) in_.fail(fmt::format("'{}' is defined twice", label));
  }
  uint32_t look_up(const Labels& labels, std::string_view label, std::string_view what) const {
    const auto found = labels.find(label);
    if (found == labels.end()) in_.fail(fmt::format("there is no {} '{}'", what, label));
    return found->second;
  }
  void define(TableLabels& labels, std::string_view label) const {
    if (labels.find(label)) in_.fail(fmt::format("'{}' is defined twice", label));
    labels.add_next(label);
  }
  uint32_t look_up(const TableLabels& labels, std::string_view label, std::string_view what) const {
    const std::optional<uint32_t> found = labels.find(label);
    if (!found) in_.fail(fmt::format("there is no {} '{}'", what, label));
    return *found;
  }
  VariableId variable_id() { return VariableId{look_up(variables_, in_.word(), "variable")}; }
  ScopeId scope_id() { return ScopeId{look_up(scopes_, in_.word(), "scope")}; }
  static std::string name_in(std::string_view label) { return std::string(label.substr(0, label.find('.'))); }

  template <class Entry>
  static uint32_t add(auto& known, std::vector<Entry>& table, Entry entry) {
    known.emplace(entry, table.size());
    table.push_back(std::move(entry));
    return table.size() - 1;
  }
  template <class Entry>
  static uint32_t intern(auto& known, std::vector<Entry>& table, Entry entry) {
    const auto found = known.find(entry);
    return found != known.end() ? found->second : add(known, table, std::move(entry));
  }

  uint32_t add_constant(std::string_view spelling) {
    std::optional<Constant> constant = constant_spelled(spelling);
    if (!constant) in_.fail(fmt::format("'{:.40}' is no constant", spelling));
    constants_.emplace(spelling, program_.constants.size());
    program_.constants.push_back(std::move(*constant));
    return program_.constants.size() - 1;
  }
  uint32_t constant() {
    if (in_.accept('#')) return in_.number<uint32_t>();
    const std::string_view spelling = in_.word();
    const auto found = constants_.find(spelling);
    return found != constants_.end() ? found->second : add_constant(spelling);
  }
  uint32_t text() {
    return in_.accept('&') ? in_.number<uint32_t>() : intern(texts_, program_.texts, in_.string());
  }

  void in_parentheses(const auto& read_item) {
    in_.expect('(');
    while (!in_.accept(')')) read_item();
  }
  auto nested(const auto& read) {
    if (++depth_ > kMaxReadDepth) in_.fail("this nests too deeply");
    const auto result = read();
    --depth_;
    return result;
  }

  Type type() {
    if (is_digit(in_.peek())) return Type::bits(in_.number<uint32_t>());
    Type read{in_.choice<Type::Kind>()};
    if (!read.is_aggregate()) return read;
    if (in_.accept('#')) {
      read.number = in_.number<uint32_t>();
    } else {
      Aggregate aggregate;
      for (in_.expect('<'); !in_.accept('>');) aggregate.parts.push_back(nested([&] { return type(); }));
      read.number = intern(aggregates_, program_.aggregates, std::move(aggregate));
    }
    // Types are implied before the verifier runs, and that looks into aggregates.
    if (read.number >= program_.aggregates.size() ||
        (read.kind != Type::Kind::Record && program_[read].parts.empty()))
      in_.fail("there is no such aggregate");
    return read;
  }

  void aggregate() {
    Aggregate read;
    in_parentheses([&] { read.parts.push_back(type()); });
    if (in_.accept("length")) read.length = in_.number<uint32_t>();
    read.is_key_signed = in_.accept("signed");
    add(aggregates_, program_.aggregates, std::move(read));
  }

  void shape() {
    Shape read{in_.choice<Shape::Kind>(), in_.number<uint32_t>(), in_.accept("signed")};
    if (in_.accept("range")) {
      read.left = in_.number<int32_t>();
      read.right = in_.number<int32_t>();
    }
    if (in_.accept("element")) read.element = ShapeId{in_.number<uint32_t>()};
    while (in_.accept("member"))
      read.members.push_back({in_.string(), in_.number<uint32_t>(), ShapeId{in_.number<uint32_t>()}});
    program_.shapes.push_back(std::move(read));
  }

  /// Reads the words after a declaration, in any order. `read` says whether it knows one.
  Location attributes(const auto& read) {
    while (in_.is_at_word())
      if (const std::string_view word = in_.word(); !read(word))
        in_.fail(fmt::format("'{}' has no meaning here", word));
    return end_statement();
  }

  void scope() {
    const std::string_view label = in_.word();
    Scope read{in_.choice<Scope::Kind>(), name_in(label)};
    read.location = attributes([&](std::string_view word) {
      // clang-format off
      if (word == "named") read.name = in_.string();
      else if (word == "indices") in_parentheses([&] { read.indices.push_back(in_.number<int64_t>()); });
      else if (word == "module") read.module = in_.string();
      else if (word == "under") read.parent = scope_id();
      else if (word == "unit") read.time_unit = in_.number<int>();
      else return false;
      // clang-format on
      return true;
    });
    define(scopes_, label);
    program_.scopes.push_back(std::move(read));
  }

  void variable() {
    const std::string_view label = in_.word();
    Variable read{.name = name_in(label), .type = type()};
    read.location = attributes([&](std::string_view word) {
      // clang-format off
      if (word == "named") read.name = in_.string();
      else if (word == "in") scope_ = scope_id();
      else if (word == "shape") read.shape = ShapeId{in_.number<uint32_t>()};
      else if (word == "automatic") read.lifetime = Lifetime::Automatic;
      else if (word == "reference") read.lifetime = Lifetime::Reference;
      else if (word == "net") read.net = in_.choice<Net>();
      else if (word == "four_state") read.is_four_state = true;
      else if (word == "uncounted") read.is_uncounted = true;
      else if (word == "initial") read.initial = ConstantId{constant()};
      else return false;
      // clang-format on
      return true;
    });
    read.scope = scope_;
    define(variables_, label);
    program_.variables.push_back(std::move(read));
  }

  void routine() {
    end_routine();
    define(routines_, in_.word());
    Routine read{in_.choice<Routine::Kind>()};
    read.location = attributes([&](std::string_view word) {
      // clang-format off
      if (word == "in") scope_ = scope_id();
      else if (word == "reactive") read.is_reactive = true;
      else if (word == "primitive") read.is_primitive = true;
      else if (word == "parameters") in_parentheses([&] { read.locals.insert(read.locals.begin() + read.parameters++, variable_id()); });
      else if (word == "locals") in_parentheses([&] { read.locals.push_back(variable_id()); });
      else if (word == "result") read.result = variable_id();
      else return false;
      // clang-format on
      return true;
    });
    read.scope = scope_;
    if (read.result != VariableId::None && std::ranges::count(read.locals, read.result) == 0)
      read.locals.push_back(read.result);
    program_.routines.push_back(std::move(read));
  }

  int64_t number(Number kind) {
    switch (kind) {
      case Number::Unused: in_.fail("it takes no such number");
      case Number::Flag:
      case Number::Integer: return in_.number<int64_t>();
      case Number::Letter: return in_.peek() == '"' ? in_.string()[0] : in_.number<int64_t>();
      case Number::Strengths: {
        const auto zero = in_.choice<Strength>();
        return strengths(zero, in_.choice<Strength>());
      }
      case Number::Constant: return constant();
      case Number::Text: return text();
      case Number::Variable: return index_of(variable_id());
      case Number::Routine: callees_.push_back(in_.word()); return callees_.size() - 1;
      case Number::Scope:
      case Number::ScopeOrNone: return in_.peek() == '-' ? in_.number<int64_t>() : index_of(scope_id());
      default: return in_.choice(words_of(kind));
    }
  }

  int64_t omitted_number(Number kind) {
    if (kind == Number::ScopeOrNone) return -1;
    if (kind == Number::Strengths) return strengths(Strength::Strong, Strength::Strong);
    if (kind == Number::Text) return intern(texts_, program_.texts, std::string());
    if (kind > Number::Integer) in_.fail("a number in brackets is missing");
    return 0;
  }

  Value instruction(std::string_view name) {
    Instruction read{static_cast<Code>(look_up(codes_by_name(), name, "code"))};
    const Signature& signature = signature_of(read.code);
    if (in_.accept(':'))
      read.type = type();
    else if (read.code == Code::Scan || read.code == Code::ScanFile)
      read.type = {Type::Kind::List, intern(aggregates_, program_.aggregates, Aggregate{{Type::string()}})};
    const bool has_numbers = in_.accept('[');
    read.n = has_numbers ? number(signature.n) : omitted_number(signature.n);
    read.m = has_numbers && in_.peek() != ']' ? number(signature.m) : omitted_number(signature.m);
    if (has_numbers) in_.expect(']');

    const size_t first = operands_.size();
    while (!in_.is_at_statement_end() && in_.peek() != ')' && in_.peek() != '@')
      operands_.push_back(operand());
    read.operands.assign(operands_.begin() + first, operands_.end());
    operands_.resize(first);
    return append(std::move(read));
  }

  Value operand() {
    if (in_.accept('%')) return Value{look_up(values_, in_.word(), "value")};
    if (in_.accept('*')) return append({Code::Load, {}, {nested([&] { return operand(); })}});
    if (in_.accept('(')) {
      const Value inner = nested([&] { return instruction(in_.word()); });
      in_.expect(')');
      return inner;
    }
    const char next = in_.peek();
    const Code code = next == '"' || next == '&'      ? Code::Text
                      : next == '#' || is_digit(next) ? Code::Const
                                                      : Code::Variable;
    return append({.code = code, .n = number(signature_of(code).n)});
  }

  Value append(Instruction read) {
    if (program_.routines.empty()) in_.fail("an instruction stands outside a routine");
    if (read.type == Type{}) {
      const std::optional<Type> implied = implied_type(program_, draft_, read);
      if (!implied) in_.fail(fmt::format("'{}' needs a type", signature_of(read.code).name));
      read.type = *implied;
    }
    draft_.code.push_back(std::move(read));
    return static_cast<Value>(draft_.code.size() - 1);
  }

  Cursor in_;
  Program program_;
  Routine draft_;
  size_t located_ = 0;  ///< How many of the draft's instructions have their location.
  std::vector<Value> operands_;
  TableLabels scopes_, variables_, routines_;
  Labels values_, constants_;
  std::vector<std::string_view> callees_;  ///< Until the end, a routine's number is an index into these.
  std::unordered_map<std::string, uint32_t> texts_, locations_;
  size_t indexed_locations_ = 1;
  std::map<Aggregate, uint32_t> aggregates_;
  ScopeId scope_ = ScopeId{0};
  Location location_ = 0;
  uint32_t depth_ = 0;
};

}  // namespace

Program parse_program(std::string_view text, const std::string& file_name) {
  Program program = Parser(text, file_name).parse();
  if (const auto defect = find_defect(program)) throw input_error("bad-program", file_name, *defect);
  return program;
}

}  // namespace verilane::program
