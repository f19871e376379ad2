// Settling the combinational logic, and following x through it for as long as a first value can be an event.
#pragma once
#include "codegen/passes/sequence/bodies.h"

namespace verilane::program {

class Settling {
 public:
  /// Only says what it listens to.
  explicit Settling(Stage& stage);

  void write(Writer& w, Bodies& bodies);
  void end_step(Writer& w);
  /// Runs some routines that never wait, in functions that are short enough to compile quickly.
  void write_all(Writer& w, std::span<const uint32_t> actors,
                 const std::function<void(Writer&, uint32_t)>& write_one, bool is_harmless = false);
  /// Runs a pure routine.
  void write_pure(Writer& w, Bodies& bodies, uint32_t actor);

 private:
  /// What exact routines have changed is told only once all has settled.
  struct Noted {
    VariableId is_noted;
    VariableId value;
    VariableId known;
  };

  [[nodiscard]] Extents stores_of(std::span<const uint32_t> actors) const;
  void write_pure_cluster(Writer& w, Bodies& bodies, const Cluster& cluster, VariableId is_dirty);
  void write_exact(Writer& w, Bodies& bodies, uint32_t actor);
  void sweep(Writer& w, const Cluster& cluster, const std::function<Value()>& once);
  /// Runs them, and reveals what they have worked out.
  void run_and_reveal(Writer& w, std::span<const uint32_t> actors, const std::function<void()>& run);
  void reveal(Writer& w, uint32_t actor, bool despite_x);
  void trace(Writer& w, uint32_t actor);

  Stage& s_;
  std::vector<VariableId> dirty_clusters_;
  std::map<uint32_t, VariableId> dirty_actors_;
  std::map<uint32_t, Noted> noted_;  ///< By watch.
  std::vector<uint32_t> revealers_;  ///< The routines with results whose x is followed, in order.
  VariableId is_tracing_;
  VariableId is_first_step_;
};

}  // namespace verilane::program
