#include "library/elements.h"
#include "support/memory.h"
#include "workflows/sim/sim.h"

namespace verilane {
namespace {

class Recorder final : public Console {
 public:
  Recorder(SimOutcome& outcome, const std::function<void()>& checkpoint)
      : outcome_(outcome), checkpoint_(checkpoint) {}

  void print(std::string_view text) override { outcome_.text += text; }
  void display(std::string_view text) override { outcome_.errors += text; }
  void note(const Diagnostic& diagnostic) override { outcome_.warnings.push_back(diagnostic); }
  void tally(uint64_t /*passed*/, uint64_t /*failing*/) override {
    constexpr double kSecondsBetween = 0.05;
    if (!checkpoint_ || since_.seconds() < kSecondsBetween) return;
    checkpoint_();
    since_ = {};
  }

 private:
  SimOutcome& outcome_;
  const std::function<void()>& checkpoint_;
  Stopwatch since_;
};

SimOptions sim_options(const SimRequest& request) {
  for (const auto& [name, count] :
       {std::pair("seeds", request.seeds), {"max_failures", request.max_failures}})
    if (count == 0) throw input_error("bad-option", name, "it must be at least 1");
  SimOptions options{.seeds = request.seeds,
                     .seed = request.seed,
                     .lane = request.lane,
                     .tests = request.tests,
                     .map = request.map,
                     .fail_texts = request.fail_texts,
                     .pass_texts = request.pass_texts,
                     .stop_passes = request.stop_passes,
                     .timeout = request.timeout,
                     .max_failures = request.max_failures,
                     .vcd = request.vcd,
                     .logs = request.logs,
                     .keep_logs = request.keep_logs,
                     .backend = parse_backend(request.backend),
                     .engine = {.cache = Cache()}};
  if (!request.lane_memory.empty())
    options.limits.heap_bytes = parse_size(request.lane_memory, "lane_memory");
  options.engine.form = static_cast<KernelForm>(choice_of("kernels", request.kernels, kKernelFormNames));
  options.engine.device = request.device;
  if (request.threads != 0) options.engine.threads = request.threads;
  return options;
}

}  // namespace

CompiledBench CompiledBench::open(const std::vector<std::string>& arguments, const std::string& init,
                                  bool four_state) {
  Testbench bench = Testbench::open(arguments, four_state);
  if (choice_of("init", init, "zero|random") == 1) bench.start_at_random();
  CompiledBench compiled;
  compiled.bench_ = std::make_shared<Testbench>(std::move(bench));
  return compiled;
}

std::vector<Diagnostic> CompiledBench::warnings() const { return bench_->warnings; }

SimOutcome CompiledBench::run(const SimRequest& request) const {
  SimOutcome outcome;
  Recorder recorder(outcome, request.checkpoint);
  std::vector<uint8_t> status;
  std::vector<uint64_t> time;
  const SimResult result = sim(*bench_, sim_options(request), recorder, [&](const SimEnd& end) {
    status.push_back(end.verdict == Verdict::Passed   ? SimOutcome::Passed
                     : end.verdict == Verdict::Failed ? SimOutcome::Failed
                                                      : SimOutcome::TimedOut);
    time.push_back(end.time);
  });
  if (!result.errors.empty()) throw Error(Fault::Input, result.errors[0]);
  outcome.status = std::move(status);
  outcome.time = std::move(time);
  outcome.precision = result.precision;
  outcome.backend = backend_name(result.effort.backend);
  for (const auto& [lanes, end] : result.groups)
    outcome.groups.push_back({lanes, end.reason, end.where, end.lane, end.time, end.test, end.message});
  return outcome;
}

}  // namespace verilane
