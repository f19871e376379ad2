// Assembly, because compilers take minutes on the logic of a processor and gain nothing: it has no loops or
// branches, and its registers are already allocated.
#include "codegen/emit/batch/pieces.h"

#include <algorithm>

#include "support/text.h"

namespace verilane::batch {
namespace {

using Kind = Instruction::Kind;

uint32_t registers_used(std::span<const Instruction> instructions) {
  uint32_t count = 1;
  for (const Instruction& instruction : instructions)
    if (!instruction.target.is_slot) count = std::max(count, instruction.target.index + 1);
  return count;
}

/// A place in the source, made safe for the comments and strings of assembly inside a C++ string.
std::string inert(std::string place) {
  for (char& c : place)
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '.' && c != '/' && c != ':' && c != '-')
      c = '_';
  return place;
}

/// A comment for each change of source line.
class SourceLines {
 public:
  explicit SourceLines(const Graph& graph) : graph_(graph) {}

  std::string after(const Instruction& instruction) {
    if (instruction.location == 0 || instruction.location == last_) return "";
    last_ = instruction.location;
    return fmt::format("  // {}", inert(graph_.locations[last_]));
  }

 private:
  const Graph& graph_;
  Location last_ = 0;
};

std::string x86_lookup(const Instruction& lut, const std::string& target,
                       const std::array<std::string, 3>& operands, bool wide) {
  static const std::map<uint8_t, std::string_view> plain = {
      {Lut::kAnd, "vpand"}, {Lut::kOr, "vpor"}, {Lut::kXor, "vpxor"}, {Lut::kAndNot, "vpandn"}};
  if (lut.size == 2 && plain.contains(lut.table))
    return fmt::format("{}{} {}, {}, {}", plain.at(lut.table), wide ? "d" : "", operands[1], operands[0],
                       target);
  if (lut.size == 0 && lut.table == 0) return fmt::format("vpxor{0} {1}, {1}, {1}", wide ? "d" : "", target);
  if (!wide)
    return lut.size == 0 ? fmt::format("vmovdqa %ymm15, {}", target)
                         : fmt::format("vpxor {}, %ymm15, {}", operands[0], target);
  // With fewer than three operands, they take the last places and the target's old value is ignored.
  const auto& [first, second, third] = Lut::kOperandTables;
  const auto table = static_cast<uint8_t>(
      lut.size == 3 ? lut.table : apply_table(lut.table, lut.size == 2 ? second : third, third, first));
  return fmt::format("vpternlogd ${:#04x}, {}, {}, {}", table, lut.size > 0 ? operands[lut.size - 1] : target,
                     lut.size > 1 ? operands[lut.size - 2] : target, target);
}

/// Moves one group of slots, and returns its size. The piece's operands are the thread's own address for each
/// size of group: on the chip, then off it.
size_t write_ptx_copy(Code& code, std::span<const Instruction> copies, const Plan& plan) {
  const bool stores = copies[0].target.is_slot;
  const uint32_t slot = (stores ? copies[0].target : copies[0].operands[0]).index;
  const size_t size = plan.group_sizes[slot];
  const bool on_chip = slot < plan.shared_slots;
  const std::string address = fmt::format("[%{}+{}]", (on_chip ? 0 : 3) + size / 2,
                                          uint64_t{slot - (on_chip ? 0 : plan.shared_slots)} * kGpuSlotBytes);
  std::string values;
  for (const Instruction& copy : copies.first(size))
    values +=
        fmt::format("{}p{}", values.empty() ? "" : ", ", (stores ? copy.operands[0] : copy.target).index);
  if (size > 1) values = "{" + values + "}";
  code.line("{}.{}{}.b32 {}, {};", stores ? "st" : "ld", on_chip ? "shared" : "global",
            size > 1 ? fmt::format(".v{}", size) : "", stores ? address : values, stores ? values : address);
  return size;
}

}  // namespace

LineTable::LineTable(const Graph& graph, bool for_profilers) {
  for (const std::string& location : graph.locations) {
    const std::string place = inert(location);
    const size_t colon = place.rfind(':');
    const uint64_t line = colon == std::string::npos ? 0 : parse_decimal(place.substr(colon + 1)).value_or(0);
    std::string& directive = directives_.emplace_back();
    if (colon == 0 || line == 0 || line > INT32_MAX) continue;
    directive = "# at " + place;
    if (!for_profilers) continue;
    const size_t file = files_.emplace(place.substr(0, colon), files_.size() + 1).first->second;
    directive = fmt::format(".loc {} {}  # {}", file, line, place);
  }
}

void LineTable::declare(Code& code) const {
  std::vector<std::string_view> names(files_.size());
  for (const auto& [name, number] : files_) names[number - 1] = name;
  for (size_t i = 0; i < names.size(); ++i) code.line("asm(R\"(.file {} \"{}\")\");", i + 1, names[i]);
}

void write_portable_piece(Code& code, const PieceText& piece) {
  const auto name = [](Place place) {
    return place.is_slot ? fmt::format("slots[{}]", place.index) : fmt::format("r{}", place.index);
  };
  code.line("static VL_OUTLINE void {}(vl::Plane* slots) {{", piece.name);
  std::string registers = "r0";
  for (uint32_t i = 1; i < registers_used(piece.instructions); ++i) registers += fmt::format(", r{}", i);
  code.add("typedef vl::Plane P;");
  code.line("P {};", registers);
  SourceLines lines(piece.graph);
  for (const Instruction& instruction : piece.instructions) {
    const std::array operands = {name(instruction.operands[0]), name(instruction.operands[1]), std::string()};
    const std::string value =
        instruction.kind == Kind::Copy
            ? operands[0]
            : spell_lookup({instruction.size, instruction.table}, Logic::TwoInput, operands);
    code.line("{} = {};{}", name(instruction.target), value, lines.after(instruction));
  }
  code.add("}");
}

void write_x86_piece(Code& code, const PieceText& piece, Isa isa, const LineTable& lines) {
  const bool wide = isa == Isa::Avx512;
  constexpr std::array<const char*, Instruction::kBases> kBases = {"%rax", "%rcx", "%rdx", "%rsi",
                                                                   "%r8",  "%r9",  "%r10", "%r11"};
  const int64_t slot_bytes = wide ? 64 : 32;
  std::array<int64_t, Instruction::kBases> base_slots{};
  const auto name = [&](Place place, uint8_t base) {
    if (!place.is_slot) return fmt::format("%{}mm{}", wide ? 'z' : 'y', place.index);
    if (base == Instruction::kNoBase) return fmt::format("{}(%rdi)", place.index * slot_bytes);
    return fmt::format("{}({})", (place.index - base_slots.at(base)) * slot_bytes, kBases.at(base));
  };
  code.line("extern \"C\" __attribute__((visibility(\"hidden\"))) void {}(vl::Plane* slots);", piece.name);
  // In a section of its own, or its last line would run on over the compiler's code.
  code.line(
      "asm(R\"(.pushsection .text.logic, \"ax\"; .p2align 6; .globl {0}; .hidden {0}; .type {0}, @function; "
      "{0}:",
      piece.name);
  if (!wide) code.add("vpcmpeqd %ymm15, %ymm15, %ymm15");
  Location last = 0;
  for (const Instruction& instruction : piece.instructions) {
    if (instruction.location != last && !lines.directive(instruction.location).empty()) {
      last = instruction.location;
      code.add(lines.directive(last));
    }
    if (instruction.kind == Kind::Base) {
      base_slots.at(instruction.base) = instruction.target.index;
      code.line("lea {}, {}", name(instruction.target, Instruction::kNoBase), kBases.at(instruction.base));
      continue;
    }
    std::array<std::string, 3> operands;
    for (size_t i = 0; i < instruction.size; ++i)
      operands[i] = name(instruction.operands[i], instruction.base);
    const std::string target = name(instruction.target, instruction.base);
    code.add(instruction.kind == Kind::Copy
                 ? fmt::format("vmovdqa{} {}, {}", wide ? "32" : "", operands[0], target)
                 : x86_lookup(instruction, target, operands, wide));
  }
  code.line("ret; .size {0}, . - {0}; .popsection)\");", piece.name);
}

void write_ptx_piece(Code& code, const PieceText& piece, const Plan& plan) {
  code.line("static VL_OUTLINE void {}(u32 on_chip, u32* off_chip) {{", piece.name);
  code.add("asm volatile(R\"({");
  code.line(".reg .b32 p<{}>;", registers_used(piece.instructions));
  SourceLines lines(piece.graph);
  for (size_t i = 0; i < piece.instructions.size(); ++i) {
    const Instruction& instruction = piece.instructions[i];
    const auto operand = [&](size_t j) {
      return j < instruction.size ? fmt::format("p{}", instruction.operands[j].index) : "0";
    };
    if (instruction.kind == Kind::Lut) {
      code.line("lop3.b32 p{}, {}, {}, {}, {:#04x};{}", instruction.target.index, operand(0), operand(1),
                operand(2), instruction.table, lines.after(instruction));
    } else if (instruction.kind == Kind::Copy) {
      i += write_ptx_copy(code, piece.instructions.subspan(i), plan) - 1;
    } else if (plan.warps > 1) {
      code.add("barrier.sync 0;");
    }
  }
  code.add(R"text(})" ::)text");
  code.add(
      R"("r"(on_chip + vl::group() * 4), "r"(on_chip + vl::group() * 8), "r"(on_chip + vl::group() * 16),)");
  code.add(
      R"("l"(off_chip + vl::group()), "l"(off_chip + vl::group() * 2), "l"(off_chip + vl::group() * 4) : "memory");)");
  code.add("}");
}

}  // namespace verilane::batch
