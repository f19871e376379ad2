// Nobody can tell how long a bench will run. So `auto` begins on the interpreter, and compiles once that has
// taken, or promises to take, as long as a compile. The lanes that have ended by then stand.
#include "workflows/sim/backends.h"

#include <fmt/core.h>

#include <atomic>
#include <mutex>

#include "codegen/passes/sequence/unfold.h"
#include "native/cpu.h"
#include "support/interrupt.h"
#include "workflows/sim/lane.h"
#include "workflows/sim/reference.h"

namespace verilane {
namespace {

/// Lets a lane start again, and shows only what it has not shown before.
class ResumingConsole final : public Console {
 public:
  explicit ResumingConsole(Console* console) : console_(console) {}

  void start_again() { output_.now = errors_.now = notes_.now = 0; }

  void print(std::string_view text) override { console_->print(text.substr(output_.repeated(text.size()))); }
  void display(std::string_view text) override {
    console_->display(text.substr(errors_.repeated(text.size())));
  }
  void note(const Diagnostic& diagnostic) override {
    if (notes_.repeated(1) == 0) console_->note(diagnostic);
  }
  void flush() override { console_->flush(); }

 private:
  struct Stream {
    uint64_t now = 0;
    uint64_t shown = 0;

    uint64_t repeated(uint64_t size) {
      const uint64_t old = std::min(size, shown - now);
      shown = std::max(shown, now += size);
      return old;
    }
  };
  Console* console_;
  Stream output_, errors_, notes_;
};

double compile_seconds(const program::Program& program) {
  constexpr double kLeastSeconds = 0.6;
  constexpr double kSecondsForInstruction = 0.6e-3;
  uint64_t instructions = 0;
  for (const program::Routine& routine : program.routines)
    instructions += std::ranges::count_if(routine.code, program::does_work, &program::Instruction::code);
  return kLeastSeconds + kSecondsForInstruction * static_cast<double>(instructions);
}

class BenchRun {
 public:
  BenchRun(const SimPlan& plan, const LaneTakers& takers, Monitor& monitor, WaveFile* waveform,
           Effort& effort)
      : plan_(plan),
        monitor_(monitor),
        waveform_(waveform),
        effort_(effort),
        console_(takers.console),
        takers_(takers) {
    if (takers.console != nullptr) takers_.console = &console_;
    takers_.take = [this, &takers](const LaneResult& lane) {
      left_ = {left_.first + 1, left_.count - 1};
      takers.take(lane);
    };
    takers_.take_error = [this, &takers](uint64_t lane, const Error& error) {
      if (plan_.is_alone()) throw Error(error);
      left_ = {left_.first + 1, left_.count - 1};
      takers.take_error(lane, error);
    };
  }

  void run() {
    const std::optional<BackendKind> named = plan_.options.backend;
    if (!named || !is_reference(*named))
      plan_.foreign->load(plan_.lanes().count > 1 || plan_.options.shard, plan_.options.engine.cache);
    if (named) {
      if (const std::optional<Diagnostic> reason = why_unavailable(*named))
        throw Error(Fault::Environment, *reason);
      if (is_reference(*named)) return run_reference(*named);
      return isa_of(*named) ? compile_and_run(*isa_of(*named)) : interpret(false);
    }
    if (plan_.foreign->has_effects()) {  // No lane may begin twice, so there can be no trial.
      if (left_.count <= plan_.options.engine.threads || !tries(native::best_isa())) interpret(false);
      return;
    }
    double seconds = 0;
    try {
      return interpret(waveform_ == nullptr);
    } catch (const TooSlow& slow) {
      seconds = slow.seconds;
    }
    if (gpu_pays(seconds) && tries(Isa::Cuda)) return;
    if (!tries(native::best_isa())) interpret(false);
  }

 private:
  struct TooSlow : std::exception {
    explicit TooSlow(double left) : seconds(left) {}
    double seconds;  ///< What the interpreter would still take, at least.
  };

  /// Times a stretch of work, however it ends.
  class Shift {
   public:
    Shift(BenchRun& run, BackendKind backend) : run_(run) {
      run.effort_.backend = backend;
      run.console_.start_again();
      if (!run.plan_.is_alone())
        std::ignore =
            run.monitor_.begin_run(backend_name(backend), static_cast<double>(run.plan_.lanes().count));
    }
    Shift(const Shift&) = delete;
    Shift& operator=(const Shift&) = delete;
    ~Shift() {
      run_.effort_.stats.compute_seconds = run_.effort_.stats.pipeline_seconds += watch.seconds();
      run_.monitor_.end_run();
    }

    const Stopwatch watch;

   private:
    BenchRun& run_;
    const InterruptWatch interrupts_;
  };

  [[nodiscard]] bool asks_for_scalar() const {
    return plan_.options.engine.form == KernelForm::Scalar || plan_.options.engine.form == KernelForm::Array;
  }

  [[nodiscard]] bool gpu_pays(double interpreter_seconds) const {
    constexpr uint64_t kLeastLanes = 4096;
    constexpr double kVectorGain = 100;
    constexpr double kGpuStartSeconds = 1;
    return left_.count >= kLeastLanes &&
           interpreter_seconds / kVectorGain > kGpuStartSeconds + compile_seconds_ && !asks_for_scalar() &&
           !plan_.foreign->imports_c() && !why_unavailable(BackendKind::Cuda);
  }

  /// Returns false if this machine or the compiler fails it.
  bool tries(Isa isa) {
    const uint64_t first = left_.first;
    try {
      compile_and_run(isa);
      return true;
    } catch (const Error& error) {
      const std::string& name = error.diagnostic().name;
      if (!is_compiling_ && (isa != Isa::Cuda || (name != "gpu-failed" && name != "out-of-memory"))) throw;
      if (error.fault() != Fault::Environment && name != "too-large") throw;
      if (left_.first != first && plan_.bench.counters.size != 0)
        throw;  // The counts of those lanes are lost.
      monitor_.note(isa == Isa::Cuda ? cpu_instead(error)
                                     : Diagnostic{Severity::Note, "interpreter-instead", "",
                                                  "interpreting, since " + error.diagnostic().message});
      return false;
    }
  }

  void interpret(bool may_give_way) {
    constexpr double kLeastTrialSeconds = 0.1;
    const Shift shift(*this, BackendKind::Interp);
    const LaneRange lanes = left_;
    const unsigned threads = std::min<uint64_t>(lanes.count, plan_.options.engine.threads);
    std::mutex mutex;
    LaneWishes wishes{takers_.console, waveform_, plan_.is_alone(), plan_.is_alone()};
    wishes.look_in = [&](bool can_start_again) {
      const std::unique_lock lock(mutex, std::try_to_lock);
      if (!lock) return;
      takers_.look_in();
      const double spent = shift.watch.seconds();
      if (!may_give_way || !can_start_again || spent < kLeastTrialSeconds) return;
      const double left = spent * static_cast<double>(left_.count) /
                          static_cast<double>(std::max<uint64_t>(lanes.count - left_.count, threads));
      if (left > compile_seconds_) throw TooSlow(left);
    };
    run_each([&](uint64_t lane) { return interpret_lane(plan_, lane, wishes); },
             [&](const LaneResult& result) {
               if (const std::scoped_lock lock(mutex); true) takers_.take(result);
               if (left_.count != 0) wishes.look_in(true);
             });
  }

  void run_reference(BackendKind kind) {
    effort_.backend = kind;
    const Stopwatch watch;
    const ReferenceProgram program = compile_on_reference(plan_, kind);
    effort_.stats.compile_seconds += watch.seconds();
    if (left_.count == 0) return;
    if (const std::string cause = other_randomness(plan_, kind, left_.first + left_.count - 1);
        !cause.empty() && !plan_.options.is_part)
      monitor_.note({Severity::Warning, "other-random-numbers", "",
                     fmt::format("{} draws other numbers on {}, so a lane there is not the lane of that "
                                 "number on our back ends",
                                 cause, backend_name(kind)),
                     "", "to compare lanes, draw with $random(seed) from a plusarg such as +seed={seed}"});
    const Shift shift(*this, kind);
    run_each([&](uint64_t lane) { return run_on_reference(plan_, program, lane, takers_.console); },
             [&](const LaneResult& result) {
               takers_.take(result);
               takers_.look_in();
             });
  }

  /// A lane's error is raised in its turn, so that which one is seen does not depend on the threads.
  void run_each(const std::function<LaneResult(uint64_t)>& run,
                const std::function<void(const LaneResult&)>& take) {
    const LaneRange lanes = left_;
    const unsigned threads = std::min<uint64_t>(lanes.count, plan_.options.engine.threads);
    run_in_order(lanes.count, threads, [&](uint64_t index, unsigned /*worker*/) -> std::function<void()> {
      try {
        return [&, result = std::make_shared<LaneResult>(run(lanes.first + index))] { take(*result); };
      } catch (const Error& error) {
        return [&, index, error] { takers_.take_error(lanes.first + index, error); };
      }
    });
  }

  void compile_and_run(Isa isa) {
    const EngineOptions& engine = plan_.options.engine;
    effort_.backend = backend_of(isa);
    if (left_.count == 0) return;
    if (waveform_ != nullptr && plan_.foreign->has_effects())
      throw input_error("conflicting-options", "",
                        "the waveform's replay would repeat the calls outside Verilog",
                        "use --backend interp");
    // A vector costs a few times what one lane does, however few of its lanes run.
    const bool is_scalar =
        asks_for_scalar() || (engine.form == KernelForm::Auto && left_.count <= engine.threads);
    const Stopwatch watch;
    is_compiling_ = true;
    const lockstep::Plan kernel = plan_kernel(plan_, isa,
                                              isa == Isa::Cuda ? kWordFrameLanes
                                              : is_scalar      ? 1
                                                               : Target::of(isa).vector_bits / 32);
    effort_.stats.generate_seconds += watch.seconds();
    for (const Diagnostic& remark : kernel.remarks) monitor_.note(remark);
    const std::unique_ptr<Processor> processor = make_processor(isa, engine);
    load_kernel(plan_, kernel, *processor);
    is_compiling_ = false;
    effort_.stats.compile_seconds += watch.seconds();

    // The replay comes first, so that it finds the files as they were.
    if (waveform_ != nullptr)
      std::ignore = interpret_lane(
          plan_, left_.first,
          {.waveform = waveform_, .goes_on = true, .look_in = [&](bool) { takers_.look_in(); }});
    const Shift shift(*this, backend_of(isa));
    run_compiled(plan_, kernel, *processor, left_, takers_);
  }

  const SimPlan& plan_;
  Monitor& monitor_;
  WaveFile* waveform_;
  Effort& effort_;
  ResumingConsole console_;
  LaneTakers takers_;
  LaneRange left_ = plan_.lanes();
  const double compile_seconds_ = compile_seconds(plan_.bench.program);
  bool is_compiling_ = false;
};

}  // namespace

void run_bench(const SimPlan& plan, const LaneTakers& takers, Monitor& monitor, WaveFile* waveform,
               Effort& effort) {
  BenchRun(plan, takers, monitor, waveform, effort).run();
}

}  // namespace verilane
