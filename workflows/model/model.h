#pragma once
#include "codegen/pipeline.h"
#include "sim/stimulus/stimulus_target.h"
#include "workflows/model/design.h"
#include "workflows/model/endings.h"

namespace verilane {

/// How a design is clocked and observed, as the user typed it.
struct ModelOptions {
  std::vector<std::string> clocks;  ///< `NAME` or `NAME:N`; empty to find the one clock.
  SamplePoint sample = SamplePoint::AfterEdge;
  std::vector<std::string> watches;  ///< Patterns for inputs and internal signals to record.
  std::string until;                 ///< A condition that ends a lane; empty for none.
  bool hazards = false;              ///< Also record a bit for each of the netlist's hazards.
  bool counts_toggles =
      false;  ///< Each named signal but the driven clocks gets an output with Effect::Count.
  /// Lanes end at assertions, assumptions and the conditions below too, and each row says at which.
  bool verdicts = false;
  std::string pass;
  std::vector<std::string> fail_on;
  Alteration alter;  ///< Changes the logic before any probe sees it.
};

/// What a stimulus drives. It is valid as long as the design is.
[[nodiscard]] StimulusTarget stimulus_target(const Design& design, const ModelOptions& options);

/// A design with its clocking and observed signals settled: what back ends are made for.
class Model {
 public:
  /// A probe may add outputs, logic and registers, but must keep the nodes that it finds.
  explicit Model(Design design, const ModelOptions& options = {}, const Alteration& probe = {});

  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] const Clocking& clocking() const { return clocking_; }
  [[nodiscard]] const std::vector<Signal>& watched() const { return watched_; }
  /// The terms of `--until`.
  [[nodiscard]] const std::vector<StopTerm>& stop() const { return stop_; }
  /// Empty unless verdicts were asked for.
  [[nodiscard]] const std::vector<Ending>& endings() const { return endings_; }
  /// The signals of a row: the outputs, the watched signals, any hazards, and last, if there are endings,
  /// one signal with a bit for each.
  [[nodiscard]] std::vector<Signal> results() const;
  /// Valid as long as the design is.
  [[nodiscard]] StimulusTarget stimulus_target() const;

  /// Its outputs are the results, then the effects.
  [[nodiscard]] const Graph& cycle_graph() const { return *cycle_graph_; }

  /// The passes that made the cycle graph.
  [[nodiscard]] const PassLog& log() const { return log_; }

  /// This model with other logic, and no endings.
  [[nodiscard]] Model with_graph(Graph cycle_graph) const;
  /// Whether the logic differs from the source's, so that only our own back ends can run it.
  [[nodiscard]] bool is_altered() const { return is_altered_; }

 private:
  Design design_;
  Clocking clocking_;
  std::vector<Signal> watched_;
  std::vector<StopTerm> stop_;
  std::vector<Ending> endings_;
  PassLog log_;
  std::shared_ptr<const Graph> cycle_graph_;

  bool is_altered_ = false;
};

}  // namespace verilane
