#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "codegen/ir/program/signature.h"
#include "codegen/ir/program/text.h"

namespace verilane::program {
namespace {

/// Deeper operands get a line of their own, and deeper blocks no more indent.
constexpr uint32_t kMaxPrintedDepth = 24;
/// Longer constants and texts are given by number.
constexpr size_t kMaxInlineLength = 80;

bool can_be_label(std::string_view name) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, is_letter);
}

std::string in_quotes(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\')
      out += {'\\', c};
    else if (c == '\n')
      out += "\\n";
    else if (c < ' ' || c > '~')
      out += fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
    else
      out += c;
  }
  return out + '"';
}

std::string spelling_of(const Constant& constant) {
  std::string text = fmt::format("{}'h{}", constant.value.width(), constant.value.hex());
  if (constant.x.width() > 0) text += "'x" + constant.x.hex();
  if (constant.z.width() > 0) text += "'z" + constant.z.hex();
  return text;
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  std::string print() && {
    put("program ", program_.reading, program_.is_plain ? " plain" : "", " precision ", program_.precision,
        '\n');
    for (size_t i = 1; i < program_.locations.size(); ++i)
      put("location ", in_quotes(program_.locations[i]), '\n');
    constants_ = list("constant ", '#', program_.constants, spelling_of);
    texts_ = list("string ", '&', program_.texts, in_quotes);
    for (const Aggregate& aggregate : program_.aggregates) print_aggregate(aggregate);
    for (const Shape& shape : program_.shapes) print_shape(shape);
    for (uint32_t i = 0; i < program_.scopes.size(); ++i) print_scope(ScopeId{i});
    for (uint32_t i = 0; i < program_.variables.size(); ++i) print_variable(VariableId{i});
    for (const Port& port : program_.ports)
      put("port ", in_quotes(port.name), ' ', port.direction, ' ', port.variable,
          port.is_signed ? " signed\n" : "\n");
    for (uint32_t i = 0; i < program_.routines.size(); ++i) print_routine(RoutineId{i});
    return std::move(out_);
  }

 private:
  /// Where an instruction stands in the text.
  struct Layout {
    uint32_t uses = 0;
    uint32_t first = 0;  ///< The first instruction of those that are written inside it, or itself.
    uint32_t depth = 0;
    bool is_inside = false;
  };

  void put(const auto&... parts) { (put_one(parts), ...); }
  void put_one(std::string_view text) { out_ += text; }
  void put_one(char c) { out_ += c; }
  void put_one(std::integral auto number) {
    const fmt::format_int digits(number);
    out_.append(digits.data(), digits.size());
  }
  template <class Enum>
  requires std::is_enum_v<Enum>
  void put_one(Enum value) { out_ += words_of<Enum>()[index_of(value)]; }
  void put_one(ScopeId id) { put_label(program_[id].name, index_of(id)); }
  void put_one(VariableId id) { put_label(program_[id].name, index_of(id)); }
  void put_one(RoutineId id) { put("r.", index_of(id)); }
  void put_one(Type type) {
    if (type.is_bits()) return put(type.number);
    put(type.kind);
    if (type.is_aggregate()) put('#', type.number);
  }
  void put_label(std::string_view name, size_t index) { put(can_be_label(name) ? name : "_", '.', index); }
  void put_name(std::string_view name) {
    if (!can_be_label(name)) put(" named ", in_quotes(name));
  }
  template <class Item>
  void put_list(std::string_view word, std::span<const Item> items) {
    put(word, '(');
    for (const Item& item : items) put(&item == items.data() ? "" : " ", item);
    put(')');
  }
  void put_scope(ScopeId scope) {
    if (scope != scope_) put(" in ", scope);
    scope_ = scope;
  }
  void end_line(Location location) {
    if (location != location_) put(" @", location);
    location_ = location;
    put('\n');
  }

  /// Lists a table, and gives the way to refer to each entry. A spelling stands for the first that has it.
  std::vector<std::string> list(std::string_view word, char mark, const auto& table, const auto& spell) {
    std::vector<std::string> references;
    std::unordered_set<std::string> taken;
    for (const auto& entry : table) {
      std::string spelling = spell(entry);
      put(word, spelling, '\n');
      const bool is_inline = spelling.size() <= kMaxInlineLength && taken.insert(spelling).second;
      references.push_back(is_inline ? std::move(spelling) : mark + std::to_string(references.size()));
    }
    return references;
  }

  void print_aggregate(const Aggregate& aggregate) {
    put_list<Type>("aggregate", aggregate.parts);
    if (aggregate.length != 0) put(" length ", aggregate.length);
    put(aggregate.is_key_signed ? " signed\n" : "\n");
  }

  void print_shape(const Shape& shape) {
    put("shape ", shape.kind, ' ', shape.width, shape.is_signed ? " signed" : "");
    if (shape.left != 0 || shape.right != 0) put(" range ", shape.left, ' ', shape.right);
    if (shape.element != ShapeId::None) put(" element ", index_of(shape.element));
    for (const Shape::Member& member : shape.members)
      put(" member ", in_quotes(member.name), ' ', member.offset, ' ', index_of(member.shape));
    put('\n');
  }

  void print_scope(ScopeId id) {
    const Scope& scope = program_[id];
    put("scope ", id, ' ', scope.kind);
    put_name(scope.name);
    if (!scope.indices.empty()) put_list<int64_t>(" indices", scope.indices);
    if (!scope.module.empty()) put(" module ", in_quotes(scope.module));
    if (scope.parent != ScopeId::None) put(" under ", scope.parent);
    if (scope.time_unit != 0) put(" unit ", scope.time_unit);
    end_line(scope.location);
  }

  void print_variable(VariableId id) {
    const Variable& variable = program_[id];
    put("var ", id, ' ', variable.type);
    put_name(variable.name);
    put_scope(variable.scope);
    if (variable.shape != ShapeId::None) put(" shape ", index_of(variable.shape));
    if (variable.lifetime != Lifetime::Static) put(' ', variable.lifetime);
    if (variable.net != Net::None) put(" net ", variable.net);
    if (variable.is_four_state) put(" four_state");
    if (variable.is_uncounted) put(" uncounted");
    if (variable.initial != ConstantId::None) put(" initial ", constants_[index_of(variable.initial)]);
    end_line(variable.location);
  }

  void print_routine(RoutineId id) {
    const Routine& routine = program_[id];
    put("routine ", id, ' ', routine.kind);
    put_scope(routine.scope);
    if (routine.is_reactive) put(" reactive");
    if (routine.is_primitive) put(" primitive");
    const std::span<const VariableId> locals = routine.locals;
    if (routine.parameters > 0) put_list(" parameters", locals.first(routine.parameters));
    if (routine.parameters < locals.size()) put_list(" locals", locals.subspan(routine.parameters));
    if (routine.result != VariableId::None) put(" result ", routine.result);
    end_line(routine.location);

    lay_out(routine);
    uint32_t indent = 1;
    for (uint32_t i = 0; i < routine.code.size(); ++i) {
      if (layouts_[i].is_inside) continue;
      const Instruction& instruction = routine.code[i];
      if (instruction.code == Code::Else || instruction.code == Code::End) --indent;
      out_.append(size_t{2} * std::min(indent, kMaxPrintedDepth), ' ');
      if (instruction.code >= Code::If && instruction.code <= Code::Loop) ++indent;
      if (layouts_[i].uses > 0) put('%', i, " = ");
      print_instruction(routine, instruction);
      end_line(instruction.location);
    }
  }

  /// An operand is written inside its only user, if reading that gives the same order and location.
  void lay_out(const Routine& routine) {
    layouts_.assign(routine.code.size(), {});
    for (const Instruction& instruction : routine.code)
      for (const Value operand : instruction.operands) ++layouts_[index_of(operand)].uses;
    for (uint32_t i = 0; i < routine.code.size(); ++i) {
      const Instruction& user = routine.code[i];
      Layout& layout = layouts_[i];
      layout.first = i;
      for (size_t k = user.code == Code::Exit ? 0 : user.operands.size(); k-- > 0;) {
        const Value operand = user.operands[k];
        Layout& inner = layouts_[index_of(operand)];
        if (index_of(operand) + 1 != layout.first || inner.uses != 1 || inner.depth == kMaxPrintedDepth ||
            routine[operand].location != user.location)
          continue;
        inner.is_inside = true;
        layout.first = inner.first;
        layout.depth = std::max(layout.depth, inner.depth + 1);
      }
    }
  }

  void print_instruction(const Routine& routine, const Instruction& instruction) {
    const Signature& signature = signature_of(instruction.code);
    put(signature.name);
    if (implied_type(program_, routine, instruction) != instruction.type) put(':', instruction.type);
    if (signature.n != Number::Unused && (signature.n != Number::ScopeOrNone || instruction.n != -1)) {
      put('[');
      print_number(signature.n, instruction.n);
      if (signature.m != Number::Unused) {
        put(' ');
        print_number(signature.m, instruction.m);
      }
      put(']');
    }
    for (const Value operand : instruction.operands) {
      put(' ');
      print_operand(routine, operand);
    }
  }

  void print_number(Number kind, int64_t number) {
    switch (kind) {
      case Number::Flag:
      case Number::Integer: return put(number);
      case Number::Letter: return put('"', static_cast<char>(number), '"');
      case Number::Strengths:
        return put(static_cast<Strength>(number & 15), ' ', static_cast<Strength>(number >> 4));
      case Number::Constant: return put(constants_[number]);
      case Number::Text: return put(texts_[number]);
      case Number::Variable: return put(static_cast<VariableId>(number));
      case Number::Routine: return put(static_cast<RoutineId>(number));
      case Number::Scope:
      case Number::ScopeOrNone: return put(static_cast<ScopeId>(number));
      default: return put(words_of(kind)[number]);
    }
  }

  void print_operand(const Routine& routine, Value operand) {
    if (!layouts_[index_of(operand)].is_inside) return put('%', index_of(operand));
    const Instruction& inner = routine[operand];
    if (inner.code == Code::Const || inner.code == Code::Text || inner.code == Code::Variable)
      return print_number(signature_of(inner.code).n, inner.n);
    if (inner.code == Code::Load) {
      put('*');
      return print_operand(routine, inner.operands[0]);
    }
    put('(');
    print_instruction(routine, inner);
    put(')');
  }

  const Program& program_;
  std::string out_;
  std::vector<std::string> constants_;
  std::vector<std::string> texts_;
  std::vector<Layout> layouts_;
  ScopeId scope_ = ScopeId{0};
  Location location_ = 0;
};

}  // namespace

std::string to_text(const Program& program) { return Printer(program).print(); }

}  // namespace verilane::program
