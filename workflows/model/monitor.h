#pragma once
#include "sim/backend.h"
#include "support/diagnostic.h"

namespace verilane {

/// Hears how a workflow is going. This one ignores it all.
class Monitor {
 public:
  virtual ~Monitor() = default;
  virtual void note(const Diagnostic& /*diagnostic*/) {}
  /// What the design itself prints.
  virtual void display(std::string_view /*text*/) {}
  /// A run of at most that many lane-cycles begins. The result must be callable.
  virtual Progress begin_run(std::string_view /*backend*/, double /*lane_cycles*/) {
    return [](uint64_t) {};
  }
  /// How many lanes of a bench have ended in each way so far. Those are then its run's work.
  virtual void tally(uint64_t /*passed*/, uint64_t /*failing*/) {}
  virtual void end_run() {}
};

}  // namespace verilane
