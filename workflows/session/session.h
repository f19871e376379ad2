// A design stepped by a program. Values are elements, as in a Column; library/ checks and converts users'
// arrays.
#pragma once
#include <map>

#include "workflows/session/build.h"

namespace verilane {

struct SessionOptions {
  uint64_t lanes = 1;
  std::optional<BackendKind> backend;  ///< Empty for the widest that this CPU runs.
  std::vector<std::string> clocks;
  SamplePoint sample = SamplePoint::AfterEdge;
  std::vector<std::string> watches;  ///< Patterns for the nets that will be read, which spares later builds.
  Unobserved unobserved = Unobserved::Keep;
  std::optional<uint64_t> init_seed;
  EngineOptions engine;
  std::function<void()> checkpoint;  ///< Called during runs, and may throw.
};

struct SessionRun {
  uint64_t cycles = 1;
  std::map<size_t, Drive> drives;  ///< Rows or Random, by input. The other inputs keep their values.
  std::vector<std::pair<std::string, LaneTarget>> records;  ///< Signals, and zeroed room for their rows.
  std::string until;
};

/// An assertion or assumption, and the lanes that have broken it.
struct BrokenCheck {
  Ending check;
  std::vector<uint64_t> lanes;
};

class Session {
 public:
  Session(Design design, SessionOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] uint64_t lanes() const { return options_.lanes; }
  [[nodiscard]] uint64_t cycle() const { return cycle_; }
  [[nodiscard]] BackendKind backend() const { return backend_; }
  [[nodiscard]] const StimulusTarget& target() const { return target_; }
  /// A port or a net; otherwise throws `unknown-signal`.
  [[nodiscard]] const Signal& signal(std::string_view name) const;

  /// Its value once the inputs have settled, with the driven clocks low.
  void read(const Signal& signal, LaneTarget target);
  /// Throws `not-settable` unless it is an input or consists of registers.
  void write(const Signal& signal, LaneSource source);
  /// The memory is numbered as in the netlist.
  void read(const MemoryPart& part, LaneTarget target);
  void write(const MemoryPart& part, LaneSource source);

  /// With `until`, returns the cycles that each lane ran before it stopped, or 0 if it did not.
  std::vector<uint64_t> run(const SessionRun& run);

  [[nodiscard]] LaneStates take(LaneRange lanes);
  void restore(const LaneStates& states);
  [[nodiscard]] std::vector<BrokenCheck> broken_checks();

 private:
  /// The build, usable from this thread.
  Build& build();
  void rebuild(Needs needs);
  void choose_form(uint64_t cycles);
  void allow_writes(const std::vector<std::string>& roms);
  /// The outputs that carry the probes.
  std::vector<size_t> outputs_for(const std::vector<Probe>& probes);
  [[nodiscard]] std::optional<size_t> input_of(const Signal& signal) const;
  void settle();
  [[nodiscard]] std::vector<InputFeed> feeds_for(const SessionRun& run);

  Design design_;
  SessionOptions options_;
  BackendKind backend_;
  Clocking clocking_;
  StimulusTarget target_;
  std::map<std::string_view, const Signal*> signals_;
  Needs needs_;
  std::unique_ptr<Build> build_;
  uint64_t cycle_ = 0;
  uint64_t short_runs_ = 0;               ///< Since the last long one.
  std::map<size_t, ByteBuffer> settled_;  ///< By output; empty since the state last changed, or complete.
  std::vector<std::vector<InputFeed>>
      specialised_;  ///< The constant inputs for which kernels have been made.
};

}  // namespace verilane
