// A design with more lanes than the alphabet has symbols still serves it. Its ring is loaded with the vowels
// over and over, and a lane is right if its window never reaches the ring's end, where the pattern breaks.
// Starting the pattern further on in each pass gives those lanes the next shifts.
#include "apps/syllables/direct.h"

#include <algorithm>

#include "apps/syllables/built_in.h"
#include "apps/syllables/columns.h"
#include "apps/syllables/designs.h"
#include "support/stopwatch.h"
#include "support/tools.h"

namespace verilane::syllables {
namespace {

uint32_t shifts_per_pass(uint32_t alphabet_size, uint32_t lanes) {
  return lanes == alphabet_size ? lanes : std::min(alphabet_size, lanes - alphabet_size + 1);
}

/// Whether the extra passes of the built-in design would take longer than compiling one of the right size.
bool worth_compiling(const Problem& problem, Isa isa, const EngineOptions& options) {
  constexpr double kCompileSeconds = 10;
  const double cycles_per_second = isa == Isa::Cuda ? 5e10 : 1.5e8 * options.threads;
  const double extra_passes = passes_needed(problem.alphabet_size(), kLargestAlphabet) - 1;
  return extra_passes * static_cast<double>(problem.length) / cycles_per_second > kCompileSeconds &&
         find_tool(Tool::Frontend) && (isa == Isa::Cuda || find_tool(Tool::Cxx));
}

Solution run_elaborated(const Problem& problem, BackendKind backend, EngineOptions options) {
  options.specialise_from = 1;  // A kernel for each step, so that the same kernels serve every problem.
  const Stopwatch watch;
  const Model model = direct_model(problem.alphabet_size(), options.cache);
  const double elaborate_seconds = watch.seconds();
  RowCollector answers;
  RunStats stats = make_backend(backend, model, options)
                       ->run(direct_stimulus(problem, model.cycle_graph().inputs), answers, {});
  stats.compile_seconds += elaborate_seconds;
  return {std::move(answers.words), stats};
}

}  // namespace

Solution solve_directly(const Problem& problem, BackendKind backend, const EngineOptions& options) {
  const std::optional<Isa> isa = isa_of(backend);
  if (isa && has_built_in() && !worth_compiling(problem, *isa, options))
    return run_built_in(problem, *isa, options);
  return run_elaborated(problem, backend, options);
}

uint32_t passes_needed(uint32_t alphabet_size, uint32_t lanes) {
  return ceil_div(alphabet_size, shifts_per_pass(alphabet_size, lanes));
}

std::vector<Pass> plan_passes(const Problem& problem, uint32_t lanes) {
  const uint32_t size = problem.alphabet_size();
  const uint32_t step = shifts_per_pass(size, lanes);
  std::vector<Pass> passes;
  for (uint32_t first_shift = 0; first_shift < size; first_shift += step) {
    Bits ring(lanes);
    for (uint32_t i = 0; i < lanes; ++i) ring.set_bit(i, problem.vowels.bit((first_shift + i) % size));
    passes.push_back({std::move(ring), first_shift, std::min(step, size - first_shift)});
  }
  return passes;
}

Stimulus direct_stimulus(const Problem& problem, std::span<const Signal> inputs) {
  const uint32_t lanes = std::ranges::find(inputs, "vowels", &Signal::name)->width;
  const Held on{Bits(1, 1)};
  const Rows symbols = symbol_rows(problem);
  const Rows shifts = counting_rows(problem.alphabet_size());
  Stimulus stimulus;
  for (const Pass& pass : plan_passes(problem, lanes)) {
    add_segment(stimulus, inputs, 1, false, {{"load", on}, {"vowels", frozen_rows(pass.ring)}});
    add_segment(stimulus, inputs, problem.length, false, {{"valid", on}, {"symbol", symbols}});
    add_segment(stimulus, inputs, pass.shifts, true, {{"shift", shifts}});
  }
  return stimulus;
}

}  // namespace verilane::syllables
