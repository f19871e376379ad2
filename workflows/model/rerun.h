#pragma once
#include "sim/results/row_visitor.h"
#include "workflows/model/simulator.h"

namespace verilane {

/// A job that has run, to be run again for more than its rows: a waveform, messages, memories or coverage.
/// So the first run pays for none of these, and lanes still end where they did.
struct Rerun {
  const Design& design;
  const Setup& setup;
  Stimulus stimulus;
  Monitor& monitor;

  /// Runs it with the results that `probe` chooses.
  void visit(const Alteration& probe, RowVisitor::Visit each_row) const {
    const Model model(design, setup.model, probe);
    RowVisitor sink(model.results(), std::move(each_row));
    simulate(settle_backend(setup, model, stimulus, monitor), model, stimulus, setup.engine, sink, monitor);
  }
};

}  // namespace verilane
