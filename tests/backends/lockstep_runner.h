#pragma once
#include "codegen/ir/kernel/lockstep.h"
#include "engine/machine.h"

namespace verilane::testing {

/// Interprets a lockstep kernel's plan, so that the passes and the runtime are tested without a compiler.
class LockstepInterpreter final : public HostProcessor {
 public:
  /// The plan must outlive it.
  explicit LockstepInterpreter(const lockstep::Plan& plan);
};

}  // namespace verilane::testing
