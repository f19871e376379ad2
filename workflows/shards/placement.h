#pragma once
#include <functional>

#include "workflows/model/shard.h"

namespace verilane {

/// What `--shard` and the launcher say of this process.
struct Placement {
  Shard shard;
  bool is_auto = false;
  uint64_t host_rank = 0;   ///< Its number among the shards on its host or, if that is unknown, among all.
  bool lacks_srun = false;  ///< It is the one process of a Slurm job that has several tasks.

  [[nodiscard]] int device(size_t gpus) const { return static_cast<int>(host_rank % gpus); }
};

/// As `getenv`.
using Variables = std::function<const char*(const char*)>;

/// Reads `I/N`, `auto` or `auto/N`; see docs/clusters.md. Throws the input error `bad-option` or
/// `no-launcher`.
[[nodiscard]] Placement place_shard(const std::string& option, const Variables& environment);

}  // namespace verilane
