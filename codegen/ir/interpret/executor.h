// Runs one process until it waits or ends. executor.cpp has the ops, calls and forks, and instructions.cpp
// has whatever has no op of its own.
#pragma once
#include <unordered_map>

#include "codegen/ir/interpret/files.h"
#include "codegen/ir/interpret/state.h"

namespace verilane::program::interpret {

/// Thrown when a limit on one time step is passed.
struct Stuck : std::runtime_error {
  Stuck(Location at, const std::string& reason) : std::runtime_error(reason), location(at) {}
  Location location;
};

/// What the instructions leave for the end of the time step, or of the run.
struct Agenda {
  struct Violation {
    RoutineId root = RoutineId::None;
    uint64_t birth = 0;
    std::string message;
    ScopeId scope = ScopeId::None;
    Location location = 0;
  };
  struct Deferred {
    uint64_t spawner_birth = 0;
    Process* process = nullptr;  ///< It has its spawner's root.
  };
  std::vector<Deferred> deferred;
  std::vector<RoutineId> postponed;
  std::vector<Violation> violations;
  Outcome outcome;
  uint64_t finishes = 0;
};

class Executor {
 public:
  Executor(const Program& program, const SimulationOptions& options, Host& host, const Bytecode& bytecode,
           const Items& items, uint64_t& heap_bytes, Scheduler& scheduler, State& state, Agenda& agenda);

  /// Starts or resumes it. Returns whether it came to the end of its routine.
  bool run(Process& process);
  /// Renews the limit on loops.
  void begin_step();
  void flush_files() { files_.act(FileAction::Flush, 0); }
  [[nodiscard]] const TimeFormat& time_format() const { return time_format_; }

 private:
  /// The call that last had a frame. It may have ended since.
  struct Tenant {
    Process* process = nullptr;
    size_t depth = 0;
  };
  /// The outermost loop or call that has been seen to run since the limit came near.
  struct Suspect {
    size_t depth = SIZE_MAX;
    ptrdiff_t nesting = 0;  ///< Lower for a loop that ends later in its routine.
    Location location = 0;
  };

  // executor.cpp
  [[nodiscard]] int64_t locate(const Op& op) const;
  bool run_indexed(const Op& op);
  void run_on_list(const Op& op);
  void count_pass(const Op& op) {
    if (++passes_ > near_passes_ || work_ > near_work_) accuse(op);
  }
  void accuse(const Op& op);
  void check_heap(Value at, uint64_t more = 0) const;
  [[nodiscard]] Location location_of(Value value) const;

  void evict(const Translation& code);
  const Op* enter(const Translation& code, std::span<Argument> arguments);
  const Op* resume();
  void gather(const Instruction& instruction, std::vector<Argument>& arguments);
  const Op* call(const Op& op);
  const Op* leave();
  void wait(const Op& op);
  /// These two return whether the process goes on.
  bool control(const Instruction& instruction);
  bool disable(ScopeId scope);
  void spawn(const Instruction& instruction);
  vl::RandomStream& random_stream();

  // instructions.cpp
  /// Returns whether the process goes on.
  bool perform(Value value);
  bool compute_wide(const Instruction& instruction, uint64_t* result);
  void compute(const Instruction& instruction, Value value);
  void access(const Instruction& instruction, Value value);
  void store_later(const Instruction& instruction);
  void edit_aggregate(const Instruction& instruction, Value value);
  [[nodiscard]] Item next_key(const Instruction& instruction, const Map& map, Type type) const;
  [[nodiscard]] Item sort(const Instruction& instruction) const;
  [[nodiscard]] Item solve(const Instruction& instruction) const;
  [[nodiscard]] Item format(const Instruction& instruction);
  [[nodiscard]] Item read_memory_file(const Instruction& instruction);
  bool act(const Instruction& instruction, Value value);
  void use_file(const Instruction& instruction, Value value);
  bool report(const Instruction& instruction);
  void fail(const Instruction& instruction, const char* kind, const std::string& message);
  void finish(const Instruction& instruction);

  void resolve(Value place, Reference& result, bool is_sampled = false) const;
  [[nodiscard]] int64_t index_value(Value value, bool is_signed) const;
  [[nodiscard]] TextContext text_context();
  [[nodiscard]] Item list_of(Tokens tokens) const;

  // The values of the routine that is running.
  [[nodiscard]] const Routine& routine() const { return *code_->routine; }
  [[nodiscard]] Type type_of(Value value) const { return routine()[value].type; }
  [[nodiscard]] uint64_t* words_of(Value value) const { return &state_.words[code_->slots[index_of(value)]]; }
  [[nodiscard]] int32_t int_of(Value value) const { return static_cast<int32_t>(*words_of(value)); }
  [[nodiscard]] Bits bits_of(Value value) const;
  [[nodiscard]] const std::string& text_of(Value value) const;
  [[nodiscard]] Item item_of(Value value) const;
  void set(Value value, Item item) const;
  void set(Value value, const Bits& bits) const { std::ranges::copy(bits.words(), words_of(value)); }
  void set_number(Value value, uint64_t number) const;
  void set_text(Value value, std::string text) const { set(value, items_.make(std::move(text))); }

  const Program& program_;
  const SimulationOptions& options_;
  Host& host_;
  const Bytecode& bytecode_;
  const Items& items_;
  uint64_t& heap_bytes_;
  Scheduler& scheduler_;
  State& state_;
  Agenda& agenda_;

  Process* process_ = nullptr;
  const Translation* code_ = nullptr;
  std::vector<Tenant> tenants_;

  uint64_t passes_ = 0;
  uint64_t work_ = 0;  ///< In ops.
  uint64_t near_passes_;
  uint64_t near_work_;
  Suspect suspect_;

  Files files_;
  TimeFormat time_format_;
  vl::StandardRandom random_;
  std::unordered_map<RoutineId, vl::RandomStream> random_streams_;
  std::vector<uint64_t> stream_keys_;
  std::unordered_map<ScopeId, std::string> paths_;

  // Kept between uses only for their storage.
  Reference place_;
  std::vector<Argument> arguments_;
  std::vector<FormatArgument> format_arguments_;
};

}  // namespace verilane::program::interpret
