#pragma once
#include <map>

#include "codegen/ir/kernel/batch.h"

namespace verilane::testing {

/// Runs the plan of a batch kernel for any target on one lane, and fails the test if two warps race.
/// All inputs must be PerLane.
class PlanRunner {
 public:
  PlanRunner(const Graph& graph, const RunShape& run, const StatePlanes& state, const batch::Plan& plan);

  /// Runs one cycle and returns its outputs.
  std::vector<Bits> step(const std::vector<Bits>& inputs);

 private:
  struct Warp {
    std::vector<const batch::Piece*> pieces;
    size_t piece = 0;
    size_t instruction = 0;
    std::map<uint32_t, bool> registers;
  };

  /// Runs to a barrier or the end of the phase. Returns whether it was a barrier.
  bool advance(Warp& warp);
  void call(const batch::Call<uint32_t>& call);
  bool load(uint32_t slot);
  void store(uint32_t slot, bool value);
  Bits load_word(const std::vector<uint32_t>& slots);

  const Graph& graph_;
  const batch::Plan& plan_;
  batch::MemoryLayout layout_;
  std::vector<Bits> memories_;
  std::map<uint32_t, bool> slots_;
  std::vector<uint32_t> input_words_;
  Bits results_;
  uint32_t warp_ = 0;
  std::map<uint32_t, uint64_t> readers_;  ///< For each slot, a bit for each warp, since the last barrier.
  std::map<uint32_t, uint64_t> writers_;
};

}  // namespace verilane::testing
