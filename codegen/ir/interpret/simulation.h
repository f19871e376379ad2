// The event interpreter. It settles what a plain program means, in the order that docs/semantics.md gives.
#pragma once
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir/program/foreign.h"
#include "codegen/ir/program/program.h"
#include "support/diagnostic.h"

namespace verilane::program {

class Simulation;
struct TimeFormat;

struct SimulationLimits {
  /// In one time step. More of either is taken for a loop that never ends, and the lane has timed out.
  uint64_t rounds = 1'000'000;
  uint64_t loop_passes = 200'000'000;  ///< Calls count too, and a long pass counts as several.
  /// Passing either of these is the input error `call-depth` or `lane-memory`.
  uint32_t call_depth = 100'000;
  uint64_t heap_bytes = uint64_t{1} << 30;  ///< In strings, lists, maps, frames and pending events.
};

/// What went on in one time step until a limit stopped it.
enum class Runaway : uint8_t { Loop, Processes, Stores, Logic, Postponed };

[[nodiscard]] std::string stuck_reason(Runaway runaway, const SimulationLimits& limits);
[[nodiscard]] Error heap_error(const std::string& where, const SimulationLimits& limits);
[[nodiscard]] Error depth_error(const std::string& where, const SimulationLimits& limits);

struct SimulationOptions {
  std::vector<std::string> plusargs;  ///< Without their `+`.
  uint64_t seed = 0;
  uint64_t lane = 0;
  std::optional<uint64_t> timeout;  ///< In ticks. Nothing later than this runs.
  bool stop_passes = false;
  SimulationLimits limits;
};

/// What a simulation asks of the world around it. Any of these may throw, which ends the simulation.
class Host {
 public:
  virtual ~Host() = default;

  /// Text for standard output.
  virtual void print(std::string_view /*text*/) {}
  /// Text that the program writes to the descriptor of standard error.
  virtual void print_error(std::string_view /*text*/) {}
  /// The program asks that what it has printed be shown now.
  virtual void flush() {}
  /// Any kind but a Refusal, which is thrown.
  virtual void report(ReportKind /*kind*/, std::string_view /*message*/, ScopeId /*scope*/, Location) {}
  /// Every Mark that runs.
  virtual void mark(const Instruction& /*mark*/, bool /*is_reached*/, uint64_t /*index*/, ScopeId) {}
  /// Every other Check that runs, whether it holds or not.
  virtual void check(CheckKind /*kind*/, bool /*holds*/, std::string_view /*label*/, ScopeId, Location) {}

  /// As fopen, for $fopen and memory files. The simulation closes the file. By default, one that is only read
  /// is sought in the working directory, and then beside the source at `where`, which is "file:line".
  virtual std::FILE* open(const std::string& name, const std::string& mode, const std::string& where);
  /// A memory file is missing (`unreadable-file`, at the call), or has a `bad-memory-file` or
  /// `memory-file-too-large` fault (at its own line). If this returns, what can be loaded is loaded.
  /// One with fewer words than were asked for, or with none, has only the warning `memory-file-short`, and
  /// one that looks like bytes has `memory-file-bytes`.
  virtual void memory_file_problem(const Diagnostic& problem) {
    if (problem.severity == Severity::Error) throw Error(Fault::Input, problem);
  }

  /// A Foreign. Its bits may have any width.
  virtual ForeignValue foreign(const Instruction& /*instruction*/, std::vector<ForeignValue>&& /*operands*/) {
    throw internal_error("this host has no foreign functions");
  }

  /// DumpScope, DumpVariable or DumpSwitch. `depth` is DumpScope's.
  virtual void dump(const Instruction& /*instruction*/, uint64_t /*depth*/) {}
  virtual void name_dump_file(const std::string& /*name*/) {}
  /// A time step has ended. `changed` holds those variables given to `Simulation::watch` that it stored to.
  virtual void end_step(std::span<const Extent> /*changed*/) {}
};

struct Outcome {
  enum class End : uint8_t {
    None,         ///< There is more to run.
    Finished,     ///< by $finish, $stop or $fatal
    OutOfEvents,  ///< Only `run` ends so.
    TimedOut,     ///< The next event lies past the timeout. Only `run` ends so.
    Stuck,        ///< A limit on one time step was passed, at `location`.
  };
  /// The first $fatal, $stop or $error, or failed Assert or Assume.
  struct Failure {
    uint64_t time = 0;
    Location location = 0;
    std::string kind;  ///< "fatal", "stop", "error", "assert" or "assume"
    std::string message;
  };
  End end = End::None;
  Location location = 0;  ///< Of what finished, or what is stuck.
  std::string reason;     ///< For Stuck.
  std::optional<Failure> failure;
};

/// One lane of a plain program. The program and the host must outlive it.
class Simulation {
 public:
  /// Nothing runs yet. Variables have their `initial` values.
  Simulation(const Program& program, SimulationOptions options, Host& host);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  /// Runs to the end, and then the Final routines.
  const Outcome& run();

  /// Runs until nothing is left to do at this time, through the postponed region. The first call starts with
  /// the Initializers. It may be called again at the same time, after a `write`. Does nothing after the end.
  void run_step();
  /// When something is next due, after `run_step`.
  [[nodiscard]] std::optional<uint64_t> next_time() const;
  /// Begins a new time step, which must not lie past `next_time`.
  void advance_to(uint64_t time);
  /// Runs the Final routines, once.
  void run_finals();

  [[nodiscard]] uint64_t now() const;
  [[nodiscard]] const Outcome& outcome() const;

  [[nodiscard]] const TimeFormat& time_format() const;
  /// What a static string holds.
  [[nodiscard]] std::string read_text(VariableId variable) const;

  /// These take static variables that are Bits.
  [[nodiscard]] Bits read(VariableId variable) const;
  [[nodiscard]] Bits read(const Extent& extent) const;
  /// As a blocking store, whose consequences the next `run_step` runs. Before the first, it is like an
  /// initial value, and makes no event.
  void write(VariableId variable, const Bits& value);
  /// Whether it is a four-state variable that nothing has given a value yet, so that the source has it at x.
  [[nodiscard]] bool is_unknown(VariableId variable) const;
  /// The same for each bit.
  [[nodiscard]] Bits unknown_bits(VariableId variable) const;
  /// From now on, Host::end_step hears of its changes.
  void watch(VariableId variable);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace verilane::program
