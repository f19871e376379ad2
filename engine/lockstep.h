// Runs a bench's lanes in a lockstep kernel. Only a bounded number of them exist at a time.
#pragma once
#include "codegen/ir/kernel/lockstep.h"
#include "engine/machine.h"

namespace verilane::lockstep {

/// The world as the lanes see it.
class Outside {
 public:
  virtual ~Outside() = default;

  /// Appends the answer's value. Several threads call it at once, for different lanes. It must not throw.
  virtual vl::Answer answer(uint64_t lane, uint64_t time, const Question& question,
                            std::span<const uint32_t> operands, std::vector<uint32_t>& value) = 0;
  // One thread at a time calls the others.
  /// The lane has given up its place. From Outgrown on, it will run again from its start.
  virtual void leave(const vl::Ending& ending) = 0;
  /// Is given each lane's last end, in order. It and `look_in` stop the run by throwing.
  virtual void take(const vl::Ending& ending) = 0;
  /// Is called between launches, a few times a second.
  virtual void look_in() {}
  /// Is given the coverage of some lanes. Threads call it at once.
  virtual void add(std::span<const vl::Sum> /*sums*/) {}
  /// All lanes have been taken, and their coverage added.
  virtual void finish() {}
};

struct Lanes {
  uint64_t first = 0;
  uint64_t count = 1;
  uint64_t seeds = 1;  ///< In each test.
  std::vector<uint64_t> test_seeds;
  uint64_t timeout = UINT64_MAX;
  uint64_t heap_bytes = 0;
  uint32_t counters = 0;
  uint32_t most_at_once = UINT32_MAX;
  bool may_run_again = true;  ///< If not, it gets all the room that it could need.
};

/// The processor must have loaded the plan's kernel, and no other.
void run_lanes(const Plan& plan, const Processor& processor, const Lanes& lanes, Outside& outside);

}  // namespace verilane::lockstep
