// verilane's C++ interface. docs/api.md is its manual. Every failure is a verilane::Error with a diagnostic.
#pragma once
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "support/design_sources.h"
#include "support/diagnostic.h"

namespace verilane {

class Design;
struct LaneStates;
struct Testbench;

[[nodiscard]] std::string_view version();

/// Integers in row-major order. A value of over 64 bits takes a last axis of 64-bit words, low word first.
/// Copies share their items.
class Array {
 public:
  using Shape = std::vector<size_t>;

  Array() : Array(0) {}
  /// One value, with an empty shape.
  template <std::integral T>
  Array(T value) : Array(std::vector{+value}, {}) {}
  template <std::integral T>
  Array(std::vector<T> values) : Array(std::move(values), std::nullopt) {}
  /// Throws `bad-shape` unless the shape holds just that many values.
  template <std::integral T>
  Array(std::vector<T> values, std::initializer_list<size_t> shape)
      : Array(std::move(values), std::optional<Shape>(shape)) {}
  /// Items of 1, 2, 4 or 8 bytes, aligned to their size. With `view`, the way to pass them without a copy.
  Array(std::shared_ptr<const void> items, size_t item_bytes, bool is_signed, Shape shape);

  /// The items must outlive the array.
  template <std::integral T>
  [[nodiscard]] static Array view(const T* items, Shape shape) {
    return {{std::shared_ptr<void>(), items}, sizeof(T), std::is_signed_v<T>, std::move(shape)};
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] size_t size() const;
  [[nodiscard]] size_t item_bytes() const { return item_bytes_; }
  [[nodiscard]] bool is_signed() const { return is_signed_; }
  [[nodiscard]] const void* data() const { return items_.get(); }
  /// Counts through all axes. A negative item gives its two's complement.
  [[nodiscard]] uint64_t operator[](size_t index) const;
  [[nodiscard]] std::vector<uint64_t> to_vector() const;

 private:
  template <std::integral T>
  Array(std::vector<T> values, std::optional<Shape> shape)
      : item_bytes_(sizeof(T)),
        is_signed_(std::is_signed_v<T>),
        shape_(std::move(shape).value_or(Shape{values.size()})) {
    require_size(values.size());
    const auto owner = std::make_shared<std::vector<T>>(std::move(values));
    items_ = {owner, owner->data()};
  }
  void require_size(size_t count) const;

  std::shared_ptr<const void> items_;
  size_t item_bytes_;
  bool is_signed_;
  Shape shape_;
};

struct SignalInfo {
  std::string name;  ///< Below the top module, as in `core.pc`.
  uint32_t width = 1;
  bool is_signed = false;
};

struct MemoryInfo {
  std::string name;
  uint32_t width = 1;
  uint32_t depth = 1;
  int64_t first_index = 0;  ///< The source's index of word 0.
};

/// An elaborated design. Copies share it, and any number of threads and simulators may use it.
class CompiledDesign {
 public:
  /// The tag tells it from that of release 0.1.0, whose DesignSources had fewer members.
  [[gnu::abi_tag("plusargs")]] explicit CompiledDesign(const DesignSources& sources);
  /// Takes DESIGN as the commands do: one `.vlane` file, or sources with `--top`, `-G`, `-f` and the rest,
  /// and plusargs.
  [[nodiscard]] static CompiledDesign open(const std::vector<std::string>& arguments);
  /// For verilane's own tests and tools. As a constructor, it would crash g++ 13 where `Design` is
  /// incomplete.
  [[nodiscard]] static CompiledDesign of(const Design& design);

  /// Writes a `.vlane` file.
  void save(const std::filesystem::path& path) const;

  [[nodiscard]] std::string top() const;
  [[nodiscard]] std::vector<SignalInfo> inputs() const;
  [[nodiscard]] std::vector<SignalInfo> outputs() const;
  /// The internal signals.
  [[nodiscard]] std::vector<SignalInfo> signals() const;
  [[nodiscard]] std::vector<MemoryInfo> memories() const;
  [[nodiscard]] std::vector<Diagnostic> warnings() const;

 private:
  friend class Simulator;
  CompiledDesign() = default;
  std::shared_ptr<const Design> design_;
};

/// The registers, memories and inputs of some lanes, and the cycle. Any back end can restore it.
class Snapshot {
 public:
  [[nodiscard]] static Snapshot load(const std::filesystem::path& path);
  void save(const std::filesystem::path& path) const;

  [[nodiscard]] uint64_t lanes() const;
  [[nodiscard]] uint64_t cycle() const;

 private:
  friend class Simulator;
  explicit Snapshot(LaneStates states);
  std::shared_ptr<const LaneStates> states_;
};

/// Those with a command-line option of the same name mean what that does.
struct SimulatorOptions {
  uint64_t lanes = 1;
  std::string backend = "auto";  ///< `auto` is the widest that this CPU runs; ask for `cuda` by name.
  std::vector<std::string> clocks = {};
  std::string sample = "after-edge";  ///< Where `record` and `until` look.
  /// Internal signals that will be read. Any other costs a compile at first.
  std::vector<std::string> watch = {};
  /// `observed` drops the state that no output, assertion or watch depends on, as the commands do.
  std::string keep = "all";
  uint64_t seed = 0;
  std::string init = "zero";
  unsigned threads = 0;  ///< 0 for all.
  int device = 0;
  std::string kernels = "auto";
  /// Called about 20 times a second during a run. If it throws, the run ends there, with `cycle()` right.
  std::function<void()> checkpoint = {};
};

struct RunRequest {
  std::optional<uint64_t> cycles = {};  ///< By default, as many as `inputs` have.
  /// Shaped `(cycles)` or `(lanes, cycles)`. Other inputs keep their values, and these then keep their last.
  std::map<std::string, Array> inputs = {};
  std::vector<std::string> random =
      {};  ///< Inputs that take the values that `--random` gives in those cycles.
  std::vector<std::string> record = {};
  std::string until =
      {};  ///< Each lane stops after the first cycle in which this holds, for the rest of the run.
};

struct Trace {
  std::map<std::string, Array> signals;  ///< Shaped `(lanes, cycles)`; 0 once a lane has stopped.
  Array stopped_after;  ///< With `until`, the cycles that each lane ran, or 0 if it did not stop.
};

/// An `assert` or `assume` of the design, and the lanes that have broken it.
struct Failure {
  std::string name;
  std::string where;
  bool is_assumption = false;
  std::vector<uint64_t> lanes;
};

/// Lanes of one design, stepped together. One thread may use it at a time; another gets `simulator-busy`.
class Simulator {
 public:
  explicit Simulator(const CompiledDesign& design, const SimulatorOptions& options = {});
  Simulator(Simulator&& other) noexcept;
  Simulator& operator=(Simulator&& other) noexcept;
  ~Simulator();

  [[nodiscard]] uint64_t lanes() const;
  [[nodiscard]] std::string backend() const;
  /// The cycles run so far.
  [[nodiscard]] uint64_t cycle() const;
  [[nodiscard]] SignalInfo signal(std::string_view name) const;
  [[nodiscard]] MemoryInfo memory(std::string_view name) const;

  /// Sets an input or a register to one value, or to one for each lane. A value that does not fit is refused.
  void set(std::string_view name, const Array& values);
  /// Any port or internal signal, for each lane, as it stands: the inputs have settled and the clock is low.
  [[nodiscard]] Array get(std::string_view name);

  /// Takes `(words)` or `(lanes, words)`. Words count from 0.
  void set_memory(std::string_view name, const Array& words, uint64_t first = 0);
  /// Gives `(lanes, words)`; by default, to the memory's end.
  [[nodiscard]] Array get_memory(std::string_view name, uint64_t first = 0,
                                 std::optional<uint64_t> count = {});
  /// As `--load`: an image for all lanes, or a pattern that matches one for each.
  void load_memory(std::string_view name, const std::filesystem::path& file);

  void step(uint64_t cycles = 1);
  Trace run(const RunRequest& request);
  /// Returns `Trace::stopped_after`.
  Array run_until(const std::string& condition, uint64_t most_cycles);
  /// Lanes run on after a failure. What they have broken is part of their state.
  [[nodiscard]] std::vector<Failure> failures();

  /// Of all lanes, or of one. A snapshot whose lanes agree can be restored into any number of lanes.
  [[nodiscard]] Snapshot snapshot(std::optional<uint64_t> lane = {});
  void restore(const Snapshot& snapshot);
  /// Copies one lane's state to all.
  void broadcast(uint64_t lane);

 private:
  class Internals;
  std::unique_ptr<Internals> internals_;
};

/// Each means what `verilane sim`'s option of that name does. An empty text asks for nothing.
struct SimRequest {
  std::optional<uint64_t> seeds = {};
  uint64_t seed = 0;
  std::optional<uint64_t> lane = {};
  std::filesystem::path tests = {};
  std::string map = {};
  std::vector<std::string> fail_texts = {};
  std::vector<std::string> pass_texts = {};
  bool stop_passes = false;
  std::string timeout = {};
  std::string lane_memory = {};
  std::optional<uint64_t> max_failures = {};
  std::filesystem::path logs = {};
  bool keep_logs = false;
  std::filesystem::path vcd = {};
  std::string backend = "auto";
  std::string kernels = "auto";
  unsigned threads = 0;  ///< 0 for all.
  int device = 0;
  std::function<void()> checkpoint = {};  ///< Called often during a run. If it throws, the run ends there.
};

/// The lanes that failed, or timed out, for one reason at one place. The rest is of the earliest.
struct FailureGroup {
  uint64_t lanes = 0;
  std::string reason;
  std::string where;
  uint64_t lane = 0;
  uint64_t time = 0;
  std::string test;
  std::string message;
};

struct SimOutcome {
  enum Status : uint8_t { Passed, Failed, TimedOut };
  Array status;       ///< Of each lane that ran.
  Array time;         ///< Of its first failure, or else of its end.
  int precision = 0;  ///< Times are in ticks of ten to this power of seconds.
  std::vector<FailureGroup> groups;
  std::string backend;
  std::vector<Diagnostic> warnings;
  std::string text;    ///< The standard output of a lane that ran alone.
  std::string errors;  ///< Its standard error.
};

/// A test bench that makes its own clocks and time. Any number of threads may run it.
class CompiledBench {
 public:
  /// Takes DESIGN and plusargs as `verilane sim` does.
  [[nodiscard]] static CompiledBench open(const std::vector<std::string>& arguments,
                                          const std::string& init = "zero", bool four_state = false);

  [[nodiscard]] std::vector<Diagnostic> warnings() const;
  [[nodiscard]] SimOutcome run(const SimRequest& request) const;

 private:
  CompiledBench() = default;
  std::shared_ptr<const Testbench> bench_;
};

}  // namespace verilane
