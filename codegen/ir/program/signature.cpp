#include "codegen/ir/program/signature.h"

#include <algorithm>

namespace verilane::program {
namespace {

constexpr Signature kSignatures[kCodeCount] = {
    {Code::Const, "const", "", '*', Number::Constant},
    {Code::Text, "text", "", 's', Number::Text},
    {Code::Not, "not", "b", 'a'},
    {Code::And, "and", "ba", 'a'},
    {Code::Or, "or", "ba", 'a'},
    {Code::Xor, "xor", "ba", 'a'},
    {Code::Add, "add", "ba", 'a'},
    {Code::Sub, "sub", "ba", 'a'},
    {Code::Mul, "mul", "ba", 'a'},
    {Code::Div, "div", "ba", 'a'},
    {Code::Rem, "rem", "ba", 'a'},
    {Code::Eq, "eq", "va", '1'},
    {Code::Less, "less", "ba", '1'},
    {Code::ReduceOr, "reduce_or", "b", '1'},
    {Code::ReduceXor, "reduce_xor", "b", '1'},
    {Code::Mux, "mux", "1==", '*'},
    {Code::Shl, "shl", "bb", 'a'},
    {Code::Extract, "extract", "b", 'b', Number::Integer},
    {Code::Concat, "concat", "bb*", '*'},
    {Code::Shr, "shr", "bb", 'a'},
    {Code::SignedShr, "signed_shr", "bb", 'a'},
    {Code::SignedDiv, "signed_div", "ba", 'a'},
    {Code::SignedRem, "signed_rem", "ba", 'a'},
    {Code::SignedLess, "signed_less", "ba", '1'},
    {Code::Power, "power", "bb", 'a', Number::Integer},
    {Code::Extend, "extend", "b", 'b'},
    {Code::SignedExtend, "signed_extend", "b", 'b'},
    {Code::Replicate, "replicate", "b", 'b'},
    {Code::Reverse, "reverse", "b", 'a', Number::Integer},
    {Code::CountOnes, "count_ones", "b", 'i'},
    {Code::Log2, "log2", "b", 'i'},
    {Code::Same, "same", "va", '1'},
    {Code::MatchZ, "match_z", "ba", '1'},
    {Code::MatchX, "match_x", "ba", '1'},
    {Code::MatchPattern, "match_pattern", "ba", '1'},
    {Code::XBits, "x_bits", "b", 'a'},
    {Code::ZBits, "z_bits", "b", 'a'},
    {Code::Known, "known", "b", 'a'},
    {Code::RealMath, "real_math", "l?l", 'l', Number::RealFunction},
    {Code::RealEq, "real_eq", "ll", '1'},
    {Code::RealLess, "real_less", "ll", '1'},
    {Code::RealOfBits, "real_of_bits", "b", 'l', Number::Flag},
    {Code::BitsOfReal, "bits_of_real", "l", 'b'},
    {Code::RealOfFloat, "real_of_float", "i", 'l'},
    {Code::FloatOfReal, "float_of_real", "l", 'i'},
    {Code::StringOfBits, "string_of_bits", "b", 's'},
    {Code::BitsOfString, "bits_of_string", "s", 'b'},
    {Code::JoinStrings, "join_strings", "s*", 's'},
    {Code::Length, "length", "s", 'i'},
    {Code::Substring, "substring", "sii", 's'},
    {Code::Compare, "compare", "ss", 'i'},
    {Code::ChangeCase, "change_case", "s", 's', Number::Flag},
    {Code::Format, "format", "sv*", 's', Number::Text},
    {Code::Scan, "scan", "ss", 'L'},
    {Code::BitsOfToken, "bits_of_token", "s", 'b', Number::Integer},
    {Code::RealOfToken, "real_of_token", "s", 'l'},
    {Code::Default, "default", "", 'v'},
    {Code::Make, "make", "v*", 'v'},
    {Code::Sort, "sort", "LL", 'a', Number::Letter, Number::Flag},
    {Code::Variable, "variable", "", '*', Number::Variable},
    {Code::Part, "part", "P", 'b', Number::Integer},
    {Code::Index, "index", "Pb", 'b', Number::Integer, Number::Integer},
    {Code::SignedIndex, "signed_index", "Pb", 'b', Number::Integer, Number::Integer},
    {Code::Element, "element", "Ck", 'e'},
    {Code::Field, "field", "p", '*', Number::Integer},
    {Code::Load, "load", "p", 'a'},
    {Code::Sampled, "sampled", "p", 'a'},
    {Code::Size, "size", "C", 'i'},
    {Code::HasKey, "has_key", "Ck", '1'},
    {Code::NextKey, "next_key", "C?k", 'k', Number::Flag},
    {Code::Declare, "declare", "", '-', Number::Variable},
    {Code::Store, "store", "pa"},
    {Code::StoreLater, "store_later", "pa?l"},
    {Code::Insert, "insert", "Cie"},
    {Code::Erase, "erase", "Ck"},
    {Code::Resize, "resize", "Ci"},
    {Code::Drive, "drive", "pa?lll", '-', Number::Strengths, Number::Flag},
    {Code::Connect, "connect", "PP", '-', Number::Flag},
    {Code::Force, "force", "ppa", '-', Number::Flag},
    {Code::Release, "release", "p", '-', Number::Flag},
    {Code::If, "if", "1"},
    {Code::Else, "else", ""},
    {Code::Block, "block", "", '-', Number::ScopeOrNone},
    {Code::Loop, "loop", ""},
    {Code::End, "end", ""},
    {Code::Exit, "exit", "."},
    {Code::Call, "call", ".*", '*', Number::Routine},
    {Code::Rises, "rises", "P?P"},
    {Code::Falls, "falls", "P?P"},
    {Code::Changes, "changes", "p"},
    {Code::After, "after", "l"},
    {Code::Wait, "wait", "t*", '1'},
    {Code::AwaitObserved, "await_observed", ""},
    {Code::Spawn, "spawn", ".*", '-', Number::Routine, Number::Integer},
    {Code::Join, "join", "", '-', Number::Integer, Number::Integer},
    {Code::WaitFork, "wait_fork", ""},
    {Code::DisableFork, "disable_fork", ""},
    {Code::Kill, "kill", "l"},
    {Code::Disable, "disable", "", '-', Number::Scope},
    {Code::Postpone, "postpone", "", '-', Number::Routine},
    {Code::Now, "now", "", 'l'},
    {Code::Self, "self", "", 'l'},
    {Code::IsAlive, "is_alive", "l", '1'},
    {Code::Print, "print", "is"},
    {Code::Report, "report", "s", '-', Number::ReportKind},
    {Code::Check, "check", "1?b", '-', Number::CheckKind, Number::Text},
    {Code::Finish, "finish", "", '-', Number::Flag},
    {Code::SetTimeFormat, "set_time_format", "iisi"},
    {Code::Random, "random", "", 'i'},
    {Code::Urandom, "urandom", "", 'i'},
    {Code::Reseed, "reseed", "b", 'l'},
    {Code::Draw, "draw", "i?ii", 'l', Number::Distribution},
    {Code::HasPlusarg, "has_plusarg", "s", '1'},
    {Code::ScanPlusarg, "scan_plusarg", "s", 's'},
    {Code::Solve, "solve", "LLl", 'L'},
    {Code::Open, "open", "s?s", 'i'},
    {Code::File, "file", "i?ii", 'i', Number::FileAction},
    {Code::FileError, "file_error", "i", 's'},
    {Code::ReadLine, "read_line", "ii", 's'},
    {Code::ScanFile, "scan_file", "is", 'L'},
    {Code::ReadImage, "read_image", "sll?ll", 'L', Number::Integer, Number::Integer},
    {Code::Foreign, "foreign", "v*", 'v', Number::Text, Number::Integer},
    {Code::DumpFile, "dump_file", "s"},
    {Code::DumpScope, "dump_scope", "b", '-', Number::ScopeOrNone},
    {Code::DumpVariable, "dump_variable", "", '-', Number::Variable},
    {Code::DumpSwitch, "dump_switch", "", '-', Number::DumpAction},
};
static_assert(std::ranges::all_of(kSignatures, [](const Signature& signature) {
  return &signature == &kSignatures[index_of(signature.code)];
}));

}  // namespace

const Signature& signature_of(Code code) { return kSignatures[index_of(code)]; }

std::optional<Type> type_of_letter(const Program& program, const Routine& routine,
                                   const Instruction& instruction, char letter) {
  const Type a = instruction.operands.empty() ? Type{} : routine[instruction.operands[0]].type;
  switch (letter) {
    case '-': return Type{};
    case '1': return Type::bits(1);
    case 'i': return Type::bits(32);
    case 'l': return Type::bits(64);
    case 's': return Type::string();
    case 'a': return a;
    case '=': return instruction.type;
    case 'k': return a.kind == Type::Kind::Map ? program[a].parts.front() : Type::bits(32);
    case 'e': return a.kind == Type::Kind::Map || a.kind == Type::Kind::List ? program[a].parts.back() : a;
    default: return std::nullopt;
  }
}

std::optional<Type> implied_type(const Program& program, const Routine& routine,
                                 const Instruction& instruction) {
  const auto n = static_cast<uint64_t>(instruction.n);
  const auto operand = [&](size_t i) {
    return i < instruction.operands.size() ? routine[instruction.operands[i]].type : Type{};
  };
  switch (instruction.code) {
    case Code::Const:
      return n < program.constants.size() ? Type::bits(program.constants[n].value.width()) : Type{};
    case Code::Variable: return n < program.variables.size() ? program.variables[n].type : Type{};
    case Code::Mux: return operand(1);
    case Code::Call: return Type{};
    case Code::Field: {
      const bool exists = operand(0).kind == Type::Kind::Record && n < program[operand(0)].parts.size();
      return exists ? program[operand(0)].parts[n] : Type{};
    }
    case Code::Concat: {
      uint64_t width = 0;
      for (const Value part : instruction.operands) width += routine[part].type.number;
      return Type::bits(std::min<uint64_t>(width, UINT32_MAX));
    }
    default: return type_of_letter(program, routine, instruction, signature_of(instruction.code).result);
  }
}

template <>
Words words_of<RealFunction>() {
  static constexpr std::string_view kWords[] = {
      "negate", "short", "truncate", "floor", "ceil", "sqrt", "exp",   "ln",   "log10", "sin",
      "cos",    "tan",   "asin",     "acos",  "atan", "sinh", "cosh",  "tanh", "asinh", "acosh",
      "atanh",  "add",   "sub",      "mul",   "div",  "pow",  "atan2", "hypot"};
  return kWords;
}

template <>
Words words_of<ReportKind>() {
  static constexpr std::string_view kWords[] = {"info", "warning", "error", "fatal", "violation", "refusal"};
  return kWords;
}

template <>
Words words_of<CheckKind>() {
  static constexpr std::string_view kWords[] = {"assert",         "assume",         "cover",
                                                "handled_assert", "handled_assume", "mark"};
  return kWords;
}

template <>
Words words_of<Distribution>() {
  static constexpr std::string_view kWords[] = {"random",  "uniform",    "normal", "exponential",
                                                "poisson", "chi_square", "t",      "erlang"};
  return kWords;
}

template <>
Words words_of<FileAction>() {
  static constexpr std::string_view kWords[] = {"close",     "flush", "get",  "unget",
                                                "is_at_end", "tell",  "seek", "error_number"};
  return kWords;
}

template <>
Words words_of<DumpAction>() {
  static constexpr std::string_view kWords[] = {"on", "off", "all", "flush"};
  return kWords;
}

template <>
Words words_of<Net>() {
  static constexpr std::string_view kWords[] = {"none", "wire",    "and",     "or",    "tri0",
                                                "tri1", "supply0", "supply1", "trireg"};
  return kWords;
}

template <>
Words words_of<Strength>() {
  static constexpr std::string_view kWords[] = {"high_z", "weak", "pull", "strong", "supply"};
  return kWords;
}

template <>
Words words_of<Lifetime>() {
  static constexpr std::string_view kWords[] = {"static", "automatic", "reference"};
  return kWords;
}

template <>
Words words_of<Reading>() {
  static constexpr std::string_view kWords[] = {"run", "sim"};
  return kWords;
}

template <>
Words words_of<Type::Kind>() {
  static constexpr std::string_view kWords[] = {"none", "bits", "string", "list", "map", "record"};
  return kWords;
}

template <>
Words words_of<Shape::Kind>() {
  static constexpr std::string_view kWords[] = {"bit",          "real",           "event",
                                                "packed_array", "unpacked_array", "structure"};
  return kWords;
}

template <>
Words words_of<Scope::Kind>() {
  static constexpr std::string_view kWords[] = {"package", "instance", "generate", "block", "subroutine"};
  return kWords;
}

template <>
Words words_of<Routine::Kind>() {
  static constexpr std::string_view kWords[] = {"subroutine", "initializer", "assign",  "star", "comb",
                                                "latch",      "always",      "initial", "final"};
  return kWords;
}

template <>
Words words_of<Port::Direction>() {
  static constexpr std::string_view kWords[] = {"input", "output", "inout"};
  return kWords;
}

Words words_of(Number number) {
  switch (number) {
    case Number::RealFunction: return words_of<RealFunction>();
    case Number::ReportKind: return words_of<ReportKind>();
    case Number::CheckKind: return words_of<CheckKind>();
    case Number::Distribution: return words_of<Distribution>();
    case Number::FileAction: return words_of<FileAction>();
    case Number::DumpAction: return words_of<DumpAction>();
    default: return {};
  }
}

}  // namespace verilane::program
