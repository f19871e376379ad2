// A bench as a *sequence*: a program with no processes, in which the scheduler is ordinary code.
//
// It has no wait, trigger, spawn, nonblocking store, reference, recursion or effect, and its routines have no
// parameters or results. One routine starts a lane, and another is called until the lane has ended.
#pragma once
#include "codegen/ir/interpret/simulation.h"
#include "codegen/ir/kernel/lockstep.h"
#include "codegen/passes/plain/counters.h"
#include "support/diagnostic.h"

namespace verilane::program {

// The codes that only a sequence has.
/// The answer to questions[n]. Its last operand is the time.
inline constexpr Code kAsk{200};
/// Ends the lane at location a and time b, with the vl::End c. Its loops stop, and it asks nothing more.
inline constexpr Code kEnd{201};
/// From bit 0 up: the lane's stream, the first seed of its $random, and its timeout.
inline constexpr Code kGiven{202};
/// Whether bit a is set in this lane, or perhaps in one that runs with it. No result may depend on which.
inline constexpr Code kVote{203};
/// The int a, which as an index is sure to leave its place inside the one around it.
inline constexpr Code kInside{204};
/// As a routine's first instruction: whether bit variables[n] is set in a lane of the vector that does not
/// run it.
inline constexpr Code kInOthers{205};
/// Adds b to the job's counter a. Gives whether no earlier lane is yet known to have added to it.
inline constexpr Code kTally{206};

/// A Loop whose n is not 0 has no Exit, and runs n times. It gives the number of the pass, which is an index
/// like those of kInside. Its m is 1 if no pass reads what another stores.
[[nodiscard]] inline bool is_counted(const Instruction& step) {
  return step.code == Code::Loop && step.n != 0;
}
[[nodiscard]] inline bool stays_inside(const Instruction& index) {
  return index.code == kInside || is_counted(index);
}

/// Whether copies of a List or Record stand for the same one, so that a store shows through all. Its
/// Aggregate says so with the flag that otherwise only a Map has.
[[nodiscard]] inline bool is_shared(const Program& program, Type type) {
  return type.is_aggregate() && type.kind != Type::Kind::Map && program[type].is_key_signed;
}

struct Sequence {
  struct Function {
    std::string name;
    bool is_harmless = false;  ///< It may as well run in lanes that do not call it.
  };
  Program program;                  ///< Its Automatic variables need not last from one step to the next.
  std::vector<Function> functions;  ///< For each routine.
  std::vector<lockstep::Question> questions;
  RoutineId start = RoutineId::None;
  RoutineId step = RoutineId::None;
  std::vector<Diagnostic> remarks;  ///< On the arrays that could not be folded.
};

/// What a run will look at. The rest is left out.
struct Wishes {
  bool output = true;    ///< The text on standard output.
  bool messages = true;  ///< Standard error, with the messages that fail no lane.
  bool is_alone = true;  ///< The lane goes on after a failure, and may dump waveforms.
  bool stop_passes = false;
  bool has_company = false;  ///< Other lanes run with each, so that it can pay to wait for them.
  bool has_vectors = false;  ///< So a store costs more if it must leave some lanes alone.
  SimulationLimits limits;
  /// Each lane hands these in as it ends, or with the time step of its first failure. One that is stuck does
  /// not.
  const Counters* counters = nullptr;
  bool witnesses = false;  ///< A lane that may be the first to reach a point says which it has reached.
};

/// Needs a plain program that was read for `sim`. The sequence does just what the interpreter does.
/// It recurses as deep as the logic is, so it needs a large stack.
[[nodiscard]] Sequence make_sequence(const Program& program, const Wishes& wishes);

/// Whether it costs so much that a kernel should branch around it.
[[nodiscard]] constexpr bool needs_branch(Code code) {
  return code == Code::Loop || code == Code::Call || code == kAsk || code == kEnd || code == kInOthers ||
         code == kTally || code == Code::Element || code == Code::Field ||
         (code >= Code::Insert && code <= Code::Resize) || (code >= Code::StringOfBits && code <= Code::Sort);
}

/// Lets the branches around short routines become choices. Routines that nothing calls are emptied.
void inline_short_routines(Sequence& sequence);

/// For each variable, whether it is better kept in memory than in registers.
[[nodiscard]] std::vector<bool> find_memories(const Program& program);

/// Turns copies, comparisons and logic on values as large as memories into loops. The start then gives
/// variables their initial values, so only those that nothing writes still have one.
void loop_over_large_values(Sequence& sequence);

}  // namespace verilane::program
