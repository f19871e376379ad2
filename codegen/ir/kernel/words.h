// The kernel IR for word kernels, which give each lane one element of a vector or one thread of a GPU. It is
// straight-line code over 32-bit words and one-bit masks. All is decided here, and the printer only spells
// it.
#pragma once
#include "codegen/ir/kernel/batch.h"

namespace verilane::words {

/// The number of the instruction that computes it.
using Value = uint32_t;

/// Operands are called a, b, c and d in order.
enum class Kind : uint8_t {
  Const,        ///< n. Unless m is 0, it is loaded from pool[m - 1].
  State,        ///< fields[n], as the cycle began.
  Noise,        ///< `bits` random bits of input n, from bit m up.
  LaneNumber,   ///< Word n of the lane's number.
  SharedInput,  ///< Word n of the cycle's shared inputs.
  LaneInput,    ///< Word n of the lane's inputs.

  // These four take and give either words or masks.
  Not,
  And,
  Or,
  Xor,

  Add,
  Sub,
  Mul,
  MulHigh,  ///< The upper half of a * b.
  Left,     ///< a << b; 0 if b is 32 or more.
  Right,    ///< Likewise.
  Select,   ///< a ? b : c, where a is a mask.
  Equal,
  Less,
  Overlap,  ///< (a & b) != 0
  Lookup,   ///< tables[n][a]
  Read,     ///< Address a of columns[n], which lies inside.

  // Arithmetic on two numbers of `bits` bits, whose words are the operands. Its Parts follow it at once.
  Multiply,
  Divide,
  Remainder,
  Part,  ///< Word n of the result of a.

  // Effects.
  Write,   ///< Where mask a is set, address b of columns[n] takes c, or just the bits of it that d selects.
  Record,  ///< Word n of the trace is a.
  Count,   ///< Counts the toggles of `bits` bits of a, as the counted bits from n up.
  Finish,  ///< Stops the lanes of mask a, and notes all that end in this cycle.
  Keep,    ///< For those lanes, `bits` bits of a become the last outputs from bit n up.
  Commit,  ///< fields[n] takes a. Nothing reads its State afterwards.

  // Only lockstep kernels have these; lockstep.h defines them.
  // clang-format off
  Active, Any, Call, Invoke, If, Loop, Until, End,
  // clang-format on
};

[[nodiscard]] constexpr bool has_effect(Kind kind) { return kind >= Kind::Write; }
[[nodiscard]] constexpr bool is_wide(Kind kind) { return kind >= Kind::Multiply && kind <= Kind::Remainder; }

struct Instruction {
  Kind kind = Kind::Const;
  bool is_mask = false;
  std::vector<Value> operands;
  uint32_t n = 0;
  uint32_t m = 0;
  uint32_t bits = 0;
  Location location = 0;
  bool is_predicate = false;  ///< A mask that a GPU keeps in one of its few one-bit registers.
};

/// Whether a GPU computes a mask as a predicate, whatever it then keeps it in.
[[nodiscard]] bool is_test(const Instruction& instruction, std::span<const Instruction> code);

/// Up to 32 bits of a register. Between launches they are state planes, as in any batch kernel.
struct Field {
  uint32_t first_plane = 0;
  uint32_t bits = 0;
  bool is_mask = false;
  bool changes = false;
  uint32_t slot = 0;  ///< Words and masks are numbered apart.
};

struct Table {
  uint32_t element_bytes = 4;
  std::vector<uint32_t> elements;  ///< A power of two of them.
};

/// Instructions that are skipped unless the mask `test` is `if_set` in one of the lanes that run together.
struct Branch {
  Value test = 0;
  bool if_set = true;
  uint32_t first = 0;
  uint32_t end = 0;
  /// Its values that are read after it, but for those that an outer branch lists. They are 0 if it is
  /// skipped.
  std::vector<Value> results;
};

struct Plan {
  Target target;
  std::vector<Instruction> code;
  std::vector<Field> fields;
  std::vector<Table> tables;
  std::vector<uint32_t> pool;
  std::vector<batch::MemoryColumn> columns;

  std::vector<uint32_t> function_ends;  ///< Where each function of the cycle ends.
  /// For each instruction, the slot that takes its value to later functions.
  std::vector<std::optional<uint32_t>> slots;
  uint32_t word_slots = 0;
  uint32_t mask_slots = 0;
  uint32_t vector_bytes = 0;  ///< Of the slots of the lanes that run together; 0 if they are local variables.
  uint32_t block_cycles = 0;  ///< Random values are made for this many at once.

  uint32_t planes = 0;
  uint32_t lane_words = 0;
  uint32_t trace_words = 0;
  uint32_t counted_bits = 0;
  vl::Kernel launch;
  uint32_t together = 0;         ///< The lanes of a frame that run together.
  std::vector<Branch> branches;  ///< In order, outer ones first. Each lies within one function.
};

/// Roughly the machine instructions that it takes.
[[nodiscard]] uint32_t cost_of(const Instruction& instruction);

/// What is wrong with a plan, if anything.
[[nodiscard]] std::optional<std::string> find_defect(const Plan& plan);

/// The text form: an item a line.
[[nodiscard]] std::string to_text(const Plan& plan);

}  // namespace verilane::words
