// The kernel IR for lockstep kernels, which run a test bench in each element of a vector, or in each thread.
// It has the instructions of word kernels, in functions with branches and loops. A branch is taken if any
// lane wants it, so all that has an effect takes a mask. These kinds have meanings of their own:
//
//     State          what word or mask slot n holds now
//     Commit         slot n takes a, in all lanes
//     LaneNumber     the address of the lane's arena
//     Read           word a of Space n, in the lanes of mask b; 0 in the others
//     Write          where mask a is set, word b of Space n takes c. If m is 1, b is uniform and a row
//     Active         the mask that the function was given or, if n is 1, the lanes that have not ended
//     Any            whether mask a is set in any lane that runs with this one
//     Call           the vl::Call n for each lane of mask a, on the other operands; it gives `bits` Parts
//     Invoke         runs functions[n] for the lanes of mask a
//     If ... End     runs if any lane has mask a
//     Loop ... Until runs again while any lane has Until's mask a
//     Loop ... End   runs n times, and gives the number of the pass. If m is 1, no pass reads what another
//     writes
//
// A value can be used as far as the End or Until around it.
#pragma once
#include "codegen/ir/kernel/words.h"
#include "codegen/ir/program/program.h"
#include "runtime/lockstep/job.h"
#include "support/diagnostic.h"

namespace verilane::lockstep {

using words::Instruction;
using words::Kind;
using words::Value;

enum class Space : uint32_t {
  Rows,  ///< Each lane's own, with the words of a group's lanes side by side.
  Heap,
};

/// An instruction of the program that the host runs for a lane.
struct Question {
  enum class Purpose : uint8_t {
    Instruction,
    Forget,   ///< The process runs again, so its violations do not count.
    Flush,    ///< The time step is over, so the others do.
    Reached,  ///< Of the lane's counters from 32 times the first operand on, those in the second are not 0.
  };
  Purpose purpose = Purpose::Instruction;
  program::Instruction instruction;  ///< Without its operands.
  /// If these are given, the instruction's last operand is the Format of the last of these.
  std::optional<uint32_t> letters;
  std::vector<program::Type> operands;
  program::ScopeId scope = program::ScopeId::None;
  /// A question on violations has this, and the process's birth as a further first operand.
  program::RoutineId root = program::RoutineId::None;
  /// Print, Report, Check and Finish give one bit: whether the lane's verdict is settled.
  program::Type result;
};

struct Function {
  std::string name;
  std::vector<Instruction> code;
};

struct Plan {
  Isa isa = Isa::Portable;
  uint32_t lanes = 1;  ///< In a group.
  /// Each invokes only earlier ones. The last two start a lane and take it a step.
  std::vector<Function> functions;
  uint32_t word_slots = 0;
  uint32_t mask_slots = 0;
  uint32_t kept_words = 0;  ///< The first slots, which start at 0 and last from one step to the next.
  uint32_t kept_masks = 0;
  uint32_t rows = 0;
  uint32_t roots = 0;               ///< The handles that follow an arena's header.
  uint32_t most_pages = 0;          ///< That a lane's large memories can take from its arena.
  std::vector<uint32_t> constants;  ///< In the heap, from vl::kFirstConstant on.
  std::vector<Question> questions;
  std::vector<Diagnostic> remarks;

  [[nodiscard]] bool has_vectors() const { return isa != Isa::Cuda && lanes > 1; }
  [[nodiscard]] uint64_t instructions() const;
  /// How many run on a multiprocessor of a GPU: as many as leave each registers for its slots.
  [[nodiscard]] uint32_t warps() const;
};

/// Whether a word is plainly the same in all lanes, as the pass of a counted loop is. A Read at such an
/// address whose mask is the constant 1 needs no gather.
[[nodiscard]] bool is_uniform(std::span<const Instruction> code, Value word);

[[nodiscard]] std::string_view call_name(vl::Call call);

/// What is wrong with a plan, if anything.
[[nodiscard]] std::optional<std::string> find_defect(const Plan& plan);

}  // namespace verilane::lockstep
