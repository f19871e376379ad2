#include "codegen/ir/program/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "codegen/ir/program/signature.h"
#include "codegen/ir/solver/problem.h"
#include "support/diagnostic.h"

namespace verilane::program {
namespace {

/// Offsets up to this can be summed along a place with no overflow.
constexpr int64_t kMaxOffset = INT64_MAX / (int64_t{2} * kMaxNesting);

struct Defect : std::runtime_error {
  using runtime_error::runtime_error;
};

void require(bool holds, const char* rule) {
  if (!holds) throw Defect{rule};
}

bool is_within(int64_t number, int64_t first, int64_t last) { return number >= first && number <= last; }
bool is_offset(int64_t number) { return is_within(number, -kMaxOffset, kMaxOffset); }
bool is_time_unit(int power) { return is_within(power, -15, 2); }
bool is_two_state(const Constant& constant) { return constant.x.width() == 0 && constant.z.width() == 0; }

/// Checks each entry of a table, and says in a defect which one it was.
void check_each(const auto& table, const auto& name_of, const auto& check) {
  for (size_t i = 0; i < table.size(); ++i) {
    try {
      check(table[i], i);
    } catch (const Defect& defect) {
      throw Defect{name_of(i) + ": " + defect.what()};
    }
  }
}

auto numbered(const char* what) {
  return [what](size_t i) { return fmt::format("{} {}", what, i); };
}

class Verifier {
 public:
  explicit Verifier(const Program& program) : program_(program) {}

  void check() {
    require(!program_.locations.empty(), "there are no locations");
    require(is_time_unit(program_.precision), "the precision is out of range");
    require(program_.reading == Reading::Run || program_.ports.empty(), "a bench has ports");
    check_each(program_.constants, numbered("constant"), [&](const auto& c, size_t) { check_constant(c); });
    check_nested(program_.aggregates, "aggregate");
    check_nested(program_.shapes, "shape");
    check_nested(program_.scopes, "scope");
    check_each(
        program_.variables,
        [&](size_t i) { return fmt::format("variable {} '{}'", i, program_.variables[i].name); },
        [&](const Variable& variable, size_t) { check_variable(variable); });
    check_each(program_.ports, numbered("port"), [&](const Port& port, size_t) {
      require(index_of(port.variable) < program_.variables.size(), "no such variable");
      const Variable& variable = program_[port.variable];
      require(variable.type.is_bits() && variable.lifetime == Lifetime::Static, "it is not static Bits");
    });
    owners_.assign(program_.variables.size(), nullptr);
    check_each(program_.routines, numbered("routine"), [&](const Routine& r, size_t) { check_head(r); });
    find_waiting_routines();
    check_each(program_.routines, numbered("routine"), [&](const Routine& r, size_t) { check_code(r); });
  }

 private:
  /// The code from an If, Else, Block or Loop to its Else or End.
  struct Region {
    size_t opener = 0;
    Code code = Code::Block;
  };
  /// What is known of an instruction that has been checked.
  struct Seen {
    size_t region = 0;     ///< Its opener's index plus one, or 0 at the top.
    bool is_open = false;  ///< Whether it opens a region that has not ended.
    uint32_t steps = 0;    ///< These three are of a place.
    bool is_static = false;
    bool has_only_parts = false;
  };

  void check_type(Type type, size_t aggregates) const {
    if (type.is_bits()) return require(is_within(type.number, 1, kMaxWidth), "a width is out of range");
    if (!type.is_aggregate()) return require(type == Type::string(), "a type is missing");
    require(type.number < aggregates, "no such aggregate");
    const std::vector<Type>& parts = program_[type].parts;
    if (type.kind == Type::Kind::List) require(parts.size() == 1, "a list needs one part");
    if (type.kind == Type::Kind::Map)
      require(parts.size() == 2 && !parts[0].is_aggregate(), "a map needs a plain key and an element");
  }

  void check_origin(ScopeId scope, Location location) const {
    require(index_of(scope) < program_.scopes.size(), "no such scope");
    require(location < program_.locations.size(), "no such location");
  }

  static void check_constant(const Constant& constant) {
    require(constant.value.width() >= 1 && constant.value.width() <= kMaxWidth, "its width is out of range");
    for (const Bits* unknown : {&constant.x, &constant.z}) {
      if (unknown->width() == 0) continue;
      require(unknown->width() == constant.value.width() && !unknown->is_zero(), "its x or z is ill formed");
      require((*unknown & constant.value).is_zero(), "a bit is 1 and also x or z");
    }
    if (constant.x.width() > 0 && constant.z.width() > 0)
      require((constant.x & constant.z).is_zero(), "a bit is both x and z");
  }

  /// For a table whose entries refer to earlier ones, which `check_entry` passes to `refer`.
  void check_nested(const auto& table, const char* what) const {
    std::vector<uint32_t> depths(table.size(), 1);
    check_each(table, numbered(what), [&](const auto& entry, size_t i) {
      check_entry(entry, i, [&](size_t other) {
        require(other < i, "it refers to one that is not earlier");
        depths[i] = std::max(depths[i], depths[other] + 1);
        require(depths[i] <= kMaxNesting, "it nests too deeply");
      });
    });
  }

  void check_entry(const Aggregate& aggregate, size_t index, const auto& refer) const {
    for (const Type part : aggregate.parts) {
      if (part.is_aggregate()) refer(part.number);
      check_type(part, index);
    }
  }

  void check_entry(const Shape& shape, size_t /*index*/, const auto& refer) const {
    require(is_within(shape.width, 1, kMaxWidth), "its width is out of range");
    if (shape.kind == Shape::Kind::PackedArray || shape.kind == Shape::Kind::UnpackedArray) {
      refer(index_of(shape.element));
      const uint64_t length = std::abs(int64_t{shape.left} - shape.right) + 1;
      require(length * program_[shape.element].width == shape.width, "its elements do not fill it");
    } else {
      require(shape.element == ShapeId::None, "it has an element, but is no array");
    }
    for (const Shape::Member& member : shape.members) {
      refer(index_of(member.shape));
      require(uint64_t{member.offset} + program_[member.shape].width <= shape.width, "a member lies outside");
    }
  }

  void check_entry(const Scope& scope, size_t index, const auto& refer) const {
    if (scope.parent != ScopeId::None) refer(index_of(scope.parent));
    require(is_time_unit(scope.time_unit), "its time unit is out of range");
    check_origin(static_cast<ScopeId>(index), scope.location);
  }

  void check_variable(const Variable& variable) const {
    check_origin(variable.scope, variable.location);
    check_type(variable.type, program_.aggregates.size());
    const bool is_static = variable.lifetime == Lifetime::Static;
    require(variable.net == Net::None || (is_static && variable.type.is_bits()), "a net is not static Bits");
    if (variable.shape != ShapeId::None) {
      require(index_of(variable.shape) < program_.shapes.size(), "no such shape");
      require(variable.type == Type::bits(program_[variable.shape].width), "its shape has another width");
    }
    if (variable.initial == ConstantId::None) return;
    require(index_of(variable.initial) < program_.constants.size(), "no such constant");
    const Constant& initial = program_[variable.initial];
    require(is_static && variable.type == Type::bits(initial.value.width()),
            "its initial value does not fit");
    require(!program_.is_plain || is_two_state(initial), "a plain program has x or z");
  }

  void check_head(const Routine& routine) {
    check_origin(routine.scope, routine.location);
    require(routine.parameters <= routine.locals.size(), "it has more parameters than locals");
    for (size_t i = 0; i < routine.locals.size(); ++i) {
      const size_t local = index_of(routine.locals[i]);
      require(local < owners_.size(), "no such local");
      require(owners_[local] == nullptr, "a local is listed twice");
      owners_[local] = &routine;
      const Lifetime lifetime = program_.variables[local].lifetime;
      require(lifetime != Lifetime::Static, "a local is static");
      require(lifetime != Lifetime::Reference || i < routine.parameters, "a reference is no parameter");
    }
    if (routine.kind != Routine::Kind::Subroutine)
      require(routine.parameters == 0 && routine.result == VariableId::None,
              "a process has parameters or a result");
    if (routine.result != VariableId::None)
      require(is_automatic_of(routine, index_of(routine.result)), "its result is no automatic local");
  }

  [[nodiscard]] bool is_automatic_of(const Routine& routine, size_t variable) const {
    return variable < owners_.size() && owners_[variable] == &routine &&
           program_.variables[variable].lifetime == Lifetime::Automatic;
  }

  void find_waiting_routines() {
    const size_t count = program_.routines.size();
    std::vector<std::vector<size_t>> callers(count);
    std::vector<size_t> found;
    for (size_t i = 0; i < count; ++i)
      for (const Instruction& instruction : program_.routines[i].code) {
        if (suspends(instruction.code)) found.push_back(i);
        if (instruction.code == Code::Call && static_cast<size_t>(instruction.n) < count)
          callers[instruction.n].push_back(i);
      }
    waits_.assign(count, false);
    while (!found.empty()) {
      const size_t routine = found.back();
      found.pop_back();
      if (!waits_[routine]) found.insert(found.end(), callers[routine].begin(), callers[routine].end());
      waits_[routine] = true;
    }
  }

  void check_code(const Routine& routine) {
    seen_.assign(routine.code.size(), {});
    regions_.clear();
    const auto name_of = [&](size_t i) {
      const Instruction& instruction = routine.code[i];
      const bool is_located = instruction.location != 0 && instruction.location < program_.locations.size();
      return fmt::format("instruction {} ({}{})", i, signature_of(instruction.code).name,
                         is_located ? ", from " + program_.locations[instruction.location] : "");
    };
    check_each(routine.code, name_of, [&](const Instruction& instruction, size_t index) {
      const Signature& signature = signature_of(instruction.code);
      require(instruction.location < program_.locations.size(), "no such location");
      check_structure(instruction, index);
      check_number(signature.n, instruction.n);
      check_number(signature.m, instruction.m);
      if (instruction.type != Type{}) check_type(instruction.type, program_.aggregates.size());
      check_operands(routine, instruction, signature.operands);
      if (instruction.code != Code::Call) check_result(routine, instruction, signature.result);
      if (is_place(instruction.code)) note_place(instruction, seen_[index]);
      check_computation(routine, instruction);
      check_access(routine, instruction);
      check_control(routine, instruction);
    });
    require(regions_.empty(), "an End is missing");
  }

  void check_structure(const Instruction& instruction, size_t index) {
    for (const Value operand : instruction.operands) {
      require(index_of(operand) < index, "an operand does not come before it");
      const size_t region = seen_[index_of(operand)].region;
      require(region == 0 || seen_[region - 1].is_open, "an operand's block has ended");
    }
    const Code code = instruction.code;
    if (code == Code::Else || code == Code::End) {
      require(!regions_.empty() && (code == Code::End || regions_.back().code == Code::If),
              "it ends nothing");
      seen_[regions_.back().opener].is_open = false;
      regions_.pop_back();
    }
    seen_[index].region = regions_.empty() ? 0 : regions_.back().opener + 1;
    if (code >= Code::If && code <= Code::Loop) {
      seen_[index].is_open = true;
      regions_.push_back({index, code});
    }
  }

  [[nodiscard]] bool is_valid(Number kind, int64_t number) const {
    const auto index = static_cast<size_t>(number);
    switch (kind) {
      case Number::Unused: return number == 0;
      case Number::Flag: return index <= 1;
      case Number::Integer: return true;
      case Number::Letter: return number == 'u' || number == 's' || number == 'r' || number == 't';
      case Number::Strengths: return std::max(index & 15, index >> 4) <= index_of(Strength::Supply);
      case Number::Constant: return index < program_.constants.size();
      case Number::Text: return index < program_.texts.size();
      case Number::Variable: return index < program_.variables.size();
      case Number::Routine: return index < program_.routines.size();
      case Number::Scope: return index < program_.scopes.size();
      case Number::ScopeOrNone: return number == -1 || index < program_.scopes.size();
      default: return index < words_of(kind).size();
    }
  }

  void check_number(Number kind, int64_t number) const {
    require(is_valid(kind, number), "a number is out of range");
  }

  [[nodiscard]] static bool is_value(const Instruction& instruction) {
    return instruction.type != Type{} && !is_place(instruction.code);
  }

  [[nodiscard]] bool fits(const Routine& routine, const Instruction& instruction, char letter,
                          const Instruction& operand) const {
    const Type::Kind kind = operand.type.kind;
    switch (letter) {
      case '.': return true;
      case 't': return is_trigger(operand.code);
      case 'p': return is_place(operand.code);
      case 'P': return is_place(operand.code) && kind == Type::Kind::Bits;
      case 'C': return is_place(operand.code) && (kind == Type::Kind::List || kind == Type::Kind::Map);
      case 'v': return is_value(operand);
      case 'b': return is_value(operand) && kind == Type::Kind::Bits;
      case 'L': return is_value(operand) && kind == Type::Kind::List;
      default:
        return is_value(operand) && operand.type == type_of_letter(program_, routine, instruction, letter);
    }
  }

  void check_operands(const Routine& routine, const Instruction& instruction,
                      std::string_view letters) const {
    bool is_rest_optional = false;
    const auto repeats = [&] { return letters.size() > 1 && letters[1] == '*'; };
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      if (letters.starts_with('?')) {
        is_rest_optional = true;
        letters.remove_prefix(1);
      }
      require(!letters.empty(), "it has too many operands");
      if (!fits(routine, instruction, letters[0], routine[instruction.operands[i]]))
        throw Defect{fmt::format("operand {} is of the wrong kind or type", i + 1)};
      if (!repeats()) letters.remove_prefix(1);
    }
    require(letters.empty() || is_rest_optional || letters[0] == '?' || repeats(), "it has too few operands");
  }

  void check_result(const Routine& routine, const Instruction& instruction, char letter) const {
    const Type type = instruction.type;
    require(implied_type(program_, routine, instruction).value_or(type) == type &&
                (letter == '-' || type != Type{}) && (letter != 'b' || type.is_bits()) &&
                (letter != 'L' || type.kind == Type::Kind::List),
            "its type is wrong or missing");
  }

  void note_place(const Instruction& instruction, Seen& place) const {
    if (instruction.code == Code::Variable) {
      place.is_static = program_.variables[instruction.n].lifetime == Lifetime::Static;
      place.has_only_parts = true;
      return;
    }
    const Seen& outer = seen_[index_of(instruction.operands[0])];
    place.steps = outer.steps + 1;
    place.is_static = outer.is_static;
    place.has_only_parts = outer.has_only_parts && instruction.code == Code::Part;
    require(place.steps <= kMaxNesting, "the place nests too deeply");
    require(is_offset(instruction.n) && is_offset(instruction.m), "an offset is out of range");
  }

  [[nodiscard]] static bool is_of_letter(Type type, int64_t letter) {
    if (letter == 't') return type == Type::string();
    if (letter == 'U' || letter == 'S') return type.is_bits() && type.number % 3 == 0;
    return letter == 'r' ? type == Type::bits(64) : type.is_bits() && (letter == 'u' || letter == 's');
  }

  void check_computation(const Routine& routine, const Instruction& instruction) const {
    const std::vector<Value>& operands = instruction.operands;
    const auto type = [&](size_t i) { return routine[operands[i]].type; };
    const int64_t n = instruction.n;
    const int64_t width = instruction.type.number;
    const Code code = instruction.code;
    if ((code >= Code::Same && code <= Code::Known) || (code >= Code::Drive && code <= Code::Release))
      require(!program_.is_plain, "a plain program has none");
    switch (code) {
      case Code::Const:
        return require(!program_.is_plain || is_two_state(program_.constants[n]),
                       "a plain program has x or z");
      case Code::Extract:
        return require(is_within(n, 0, type(0).number - width), "it lies outside its operand");
      case Code::Power: return require(is_within(n, 0, 3), "a number is out of range");
      case Code::Extend:
      case Code::SignedExtend: return require(width >= type(0).number, "it narrows");
      case Code::Replicate: return require(width % type(0).number == 0, "the copies do not fill it");
      case Code::Reverse: return require(n > 0 && width % n == 0, "the blocks do not fill it");
      case Code::RealMath:
        return require(operands.size() == (n >= static_cast<int64_t>(RealFunction::Add) ? 2 : 1),
                       "the function takes another number of operands");
      case Code::Format:
        require(program_.texts[n].size() == operands.size() - 1, "it needs a letter for each operand");
        for (size_t i = 1; i < operands.size(); ++i)
          require(is_of_letter(type(i), program_.texts[n][i - 1]), "a letter does not suit its operand");
        return;
      case Code::Foreign:
        for (size_t i = 0; i < operands.size(); ++i)
          require(!type(i).is_aggregate(), "it takes no aggregate");
        return require(!instruction.type.is_aggregate() && program_.reading == Reading::Sim,
                       "only a bench has it, with no aggregate");
      case Code::Scan:
      case Code::ScanFile:
        return require(program_[instruction.type].parts[0] == Type::string(), "it gives a list of strings");
      case Code::Sort:
        return require(is_of_letter(program_[type(1)].parts[0], n), "the keys are of another kind");
      case Code::Solve:
        return require(program_[type(0)].parts[0] == Type::bits(solver::kNodeBits) &&
                           type(1) == instruction.type && program_[type(1)].parts[0] == Type::bits(64),
                       "its lists are of other elements");
      case Code::Make: {
        const bool is_list = instruction.type.kind == Type::Kind::List;
        require(is_list || instruction.type.kind == Type::Kind::Record, "it makes a list or a record");
        const std::vector<Type>& parts = program_[instruction.type].parts;
        require(is_list || parts.size() == operands.size(), "it needs an operand for each field");
        for (size_t i = 0; i < operands.size(); ++i)
          require(type(i) == parts[is_list ? 0 : i], "an operand has the wrong type");
        return;
      }
      case Code::ReadImage: {
        const Type element = program_[instruction.type].parts[0];
        require(element.is_bits() && element.number > 64, "its elements need a word and a position");
        return require(
            is_within(n, 1, 31) && is_within(n % 8, 1, 4) && is_within(instruction.m, 1, kMaxWidth),
            "a number is out of range");
      }
      default: return;
    }
  }

  void check_access(const Routine& routine, const Instruction& instruction) const {
    const std::vector<Value>& operands = instruction.operands;
    const auto type = [&](size_t i) { return routine[operands[i]].type; };
    const auto place = [&](size_t i) -> const Seen& { return seen_[index_of(operands[i])]; };
    const Code code = instruction.code;
    if (code >= Code::Drive && code <= Code::Release) {
      for (size_t i = 0; i < (code == Code::Connect || code == Code::Force ? 2 : 1); ++i)
        require(place(i).is_static && place(i).has_only_parts && type(i) == type(0),
                "its places must be static, of one type, and have no step but Part");
      require(code >= Code::Force || routine.kind == Routine::Kind::Assign,
              "it is outside an Assign routine");
    }
    switch (code) {
      case Code::Variable:
        return require(program_.variables[instruction.n].lifetime == Lifetime::Static ||
                           owners_[instruction.n] == &routine,
                       "the variable is neither static nor a local");
      case Code::Declare:
        return require(is_automatic_of(routine, instruction.n), "it needs an automatic local");
      case Code::Sampled: return require(place(0).is_static, "its place is not static");
      case Code::HasKey:
      case Code::NextKey: return require(type(0).kind == Type::Kind::Map, "it needs a map");
      case Code::Insert:
      case Code::Resize: return require(type(0).kind == Type::Kind::List, "it needs a list");
      case Code::Rises:
      case Code::Falls: require(type(0).number == 1, "an edge is of one bit"); [[fallthrough]];
      case Code::Changes: return require(place(0).has_only_parts, "its place has a step other than Part");
      default: return;
    }
  }

  void check_control(const Routine& routine, const Instruction& instruction) const {
    const std::vector<Value>& operands = instruction.operands;
    const Code code = instruction.code;
    if (routine.is_combinational())
      require(!suspends(code) && (code != Code::Call || !waits_[instruction.n]),
              "a combinational process waits");
    switch (code) {
      case Code::Exit: {
        const Code target = routine[operands[0]].code;
        return require(
            (target == Code::Block || target == Code::Loop) && seen_[index_of(operands[0])].is_open,
            "its operand is no Block or Loop around it");
      }
      case Code::Wait:
        return require(
            std::ranges::count(operands, Code::After, [&](Value v) { return routine[v].code; }) <= 1,
            "it has several Afters");
      case Code::Join: return require(is_within(instruction.m, 0, instruction.n), "a number is out of range");
      case Code::Postpone: require(!waits_[instruction.n], "the routine waits"); [[fallthrough]];
      case Code::Call: return check_call(routine, instruction);
      case Code::Spawn:
        require(is_within(instruction.m, 0, 2), "a number is out of range");
        return check_call(routine, instruction);
      default: return;
    }
  }

  void check_call(const Routine& routine, const Instruction& instruction) const {
    const Routine& callee = program_.routines[instruction.n];
    require(callee.kind == Routine::Kind::Subroutine, "it runs no subroutine");
    require(instruction.operands.size() == callee.parameters, "it needs an operand for each parameter");
    for (size_t i = 0; i < callee.parameters; ++i) {
      const Variable& parameter = program_[callee.locals[i]];
      const Instruction& operand = routine[instruction.operands[i]];
      if (operand.type != parameter.type ||
          is_place(operand.code) != (parameter.lifetime == Lifetime::Reference))
        throw Defect{fmt::format("operand {} does not suit its parameter", i + 1)};
    }
    if (instruction.code == Code::Call)
      require(instruction.type == (callee.result == VariableId::None ? Type{} : program_[callee.result].type),
              "its type is not that of the result");
  }

  const Program& program_;
  std::vector<const Routine*> owners_;  ///< Of each variable that is a local.
  std::vector<bool> waits_;             ///< Whether each routine may wait, itself or in a callee.
  std::vector<Seen> seen_;
  std::vector<Region> regions_;
};

}  // namespace

std::optional<std::string> find_defect(const Program& program) {
  try {
    Verifier(program).check();
    return std::nullopt;
  } catch (const Defect& defect) {
    return defect.what();
  }
}

void verify(const Program& program) {
  if (const auto defect = find_defect(program)) throw internal_error("ill-formed program: " + *defect);
}

}  // namespace verilane::program
