#pragma once
#include "api/design.h"
#include "codegen/pipeline.h"
#include "sim/backend.h"
#include "sim/stimulus_target.h"

namespace verilane {

/// How a design is clocked and observed, as the user typed it.
struct ModelOptions {
  std::vector<std::string> clocks;  ///< `NAME` or `NAME:N`; empty to find the one clock.
  SamplePoint sample = SamplePoint::AfterEdge;
  std::vector<std::string> watches;  ///< Patterns for inputs and internal signals to record.
  std::string until;                 ///< A condition that ends a lane; empty for none.
  bool hazards = false;              ///< Also record a bit for each of the netlist's hazards.
};

/// A design with its clocking and observed signals settled: what back ends are made for.
class Model {
 public:
  explicit Model(Design design, const ModelOptions& options = {});

  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] const Clocking& clocking() const { return clocking_; }
  [[nodiscard]] const std::vector<Signal>& watched() const { return watched_; }
  [[nodiscard]] const std::vector<StopTerm>& stop() const { return stop_; }
  /// The signals of a row: the outputs, the watched signals, then any hazards.
  [[nodiscard]] std::vector<Signal> results() const;
  /// Valid as long as the design is.
  [[nodiscard]] StimulusTarget stimulus_target() const;

  /// Its outputs are the results, then the stop condition if there is one.
  [[nodiscard]] const Graph& cycle_graph() const { return *cycle_graph_; }
  [[nodiscard]] bool has_stop() const { return has_stop_; }
  /// The passes that made the cycle graph.
  [[nodiscard]] const PassLog& log() const { return log_; }

  /// This model with other logic, which only our own back ends can run.
  [[nodiscard]] Model with_graph(Graph cycle_graph, bool has_stop) const;
  [[nodiscard]] bool is_altered() const { return is_altered_; }

 private:
  Design design_;
  Clocking clocking_;
  std::vector<Signal> watched_;
  std::vector<StopTerm> stop_;
  PassLog log_;
  std::shared_ptr<const Graph> cycle_graph_;
  bool has_stop_ = false;
  bool is_altered_ = false;
};

}  // namespace verilane
