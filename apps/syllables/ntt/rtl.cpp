#include <bit>

#include "apps/syllables/columns.h"
#include "apps/syllables/ntt/ntt.h"
#include "apps/syllables/ntt/tables.h"
#include "support/diagnostic.h"

namespace verilane::syllables {
namespace {

/// From `start` to `done`, as the design's own comment states it.
uint64_t solving_cycles(uint64_t alphabet_size) {
  const uint64_t size = transform_size(alphabet_size);
  const uint64_t transform = std::countr_zero(size) * size / 2;
  return (alphabet_size + 1) * (2 * size + transform) + alphabet_size * (transform + alphabet_size);
}

}  // namespace

Solution ntt_in_rtl(const Problem& problem, const Model& model, BackendKind backend,
                    const EngineOptions& options) {
  const uint64_t size = problem.alphabet_size();
  const std::span<const Signal> inputs = model.cycle_graph().inputs;
  const Held on{Bits(1, 1)};
  Stimulus stimulus;
  add_segment(stimulus, inputs, 1, false, {{"load", on}, {"vowels", frozen_rows(problem.vowels)}});
  add_segment(stimulus, inputs, size * size, false, {});
  add_segment(stimulus, inputs, problem.length, false, {{"valid", on}, {"symbol", symbol_rows(problem)}});
  add_segment(stimulus, inputs, 1, false, {{"start", on}});
  add_segment(stimulus, inputs, solving_cycles(size), false, {});
  add_segment(stimulus, inputs, size, true, {{"shift", counting_rows(size)}});

  RowCollector rows;
  Solution solution{.stats = make_backend(backend, model, options)->run(stimulus, rows, {})};
  for (size_t k = 0; k < size; ++k) {
    if (rows.words[2 * k] == 0) throw internal_error("the NTT design was not done in time");
    solution.answers.push_back(rows.words[2 * k + 1]);
  }
  return solution;
}

}  // namespace verilane::syllables
