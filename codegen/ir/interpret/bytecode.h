// The compact form in which routines run.
//
// Every variable, constant and value has a *slot* in one of three arrays: Bits in words, other values in
// items, and variables that are reached through a Reference in references. A routine has one set of slots,
// its *frame*, so an operand is a plain index. A call that finds the frame in use sets the other's contents
// aside.
#pragma once
#include "codegen/ir/interpret/network.h"

namespace verilane::program::interpret {

/// The fields `to`, a, b and c of an Op are slots of words, unless it says otherwise here.
enum class Opcode : uint8_t {
  // Of one word. They are as the Codes of their names, and cut their results to `mask`.
  Extract,  ///< a >> shift
  Not,
  And,
  Or,
  Xor,
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  Eq,
  Less,
  ReduceOr,
  ReduceXor,
  Mux,
  Shl,
  Shr,
  Append,  ///< a | b << shift
  // For these three, `shift` is the count of bits above a's sign.
  SignedShr,
  SignedLess,
  SignedExtend,

  // These put a << shift in the bits `mask` of `to`.
  Splice,      ///< of an automatic variable
  Store,       ///< of the static variable c
  StoreLater,  ///< likewise

  // The narrow place that `shift` Steps from steps[b] on lead to, in the variable c whose slot is `to`.
  LoadIndexed,  ///< into a
  SpliceIndexed,
  StoreIndexed,
  StoreIndexedLater,

  // On the List in references[to], which is a whole variable.
  ListSize,      ///< into a
  LoadElement,   ///< its narrow element b, into a
  StoreElement,  ///< likewise, from a

  // These go on at ops[to].
  Jump,
  JumpIfEqual,  ///< a to b
  JumpUnlessEqual,
  Repeat,  ///< backwards

  Call,
  Return,
  Wait,     ///< on triggers[a] up to triggers[b]
  Control,  ///< Another instruction on processes.
  General,  ///< Any other instruction.
};

struct Op {
  Opcode code = Opcode::General;
  uint8_t shift = 0;
  uint32_t to = 0;
  uint32_t a = 0;
  uint32_t b = 0;
  uint32_t c = 0;
  Value source = Value::None;  ///< The instruction that it comes from.
  uint64_t mask = 0;
};

/// Moves a place by `offset + index * stride` bits. Any move but 0 to `room` leaves the place around it.
struct Step {
  int32_t offset = 0;
  int32_t stride = 0;
  uint32_t index = 0;       ///< A slot.
  uint32_t sign_shift = 0;  ///< The count of bits above a signed index.
  uint32_t room = 0;
};

struct Trigger {
  Code code = Code::After;
  uint32_t watch = kNone;  ///< None for After, and for a place that is known only when the Wait runs.
  Value operand = Value::None;
};

struct SlotRange {
  uint32_t first = 0;
  uint32_t end = 0;
};

/// Where a variable lives.
struct Home {
  uint32_t slot = 0;
  bool is_in_words = true;        ///< Or else in references.
  uint32_t sampled_slot = kNone;  ///< Of its copy from the start of the time step.
};

struct Translation {
  /// The ops of a Block that some Disable names.
  struct Block {
    ScopeId scope = ScopeId::None;
    uint32_t first = 0;
    uint32_t end = 0;
  };
  const Routine* routine = nullptr;
  uint32_t first_op = 0;
  uint32_t end_op = 0;
  std::vector<uint32_t> slots;  ///< For each instruction's result.
  SlotRange words;
  SlotRange items;
  SlotRange references;
  std::vector<Block> blocks;  ///< Outer ones first.
};

struct Bytecode {
  static constexpr uint32_t kZeroSlot = 0;

  std::vector<Op> ops;
  std::vector<Step> steps;
  std::vector<Trigger> triggers;
  std::vector<Translation> routines;
  std::vector<Home> homes;
  std::vector<uint32_t> constant_slots;  ///< kNone for those that no instruction uses.
  uint32_t static_words = 0;             ///< The slots of static variables come first.
  uint32_t words = 1;
  uint32_t items = 0;  ///< The first ones are the program's texts.
  uint32_t references = 0;

  const Translation& operator[](RoutineId id) const { return routines[index_of(id)]; }
  const Home& operator[](VariableId id) const { return homes[index_of(id)]; }
};

[[nodiscard]] Bytecode translate(const Program& program, const Network& network);

}  // namespace verilane::program::interpret
