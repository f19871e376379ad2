#pragma once
#include <string>
#include <vector>

#include "engine/job.h"

namespace verilane {

struct Finding {
  std::string subject;
  std::string text;
};

struct Installation {
  std::vector<Finding> tools;     ///< Each one's path and version, or how to get it.
  std::vector<Finding> backends;  ///< Whether each can run here, and if not, why.
  std::vector<Finding> machine;   ///< Threads, GPUs and the cache.
};

[[nodiscard]] Installation examine_installation(const EngineOptions& options);

}  // namespace verilane
