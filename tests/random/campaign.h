#pragma once
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

namespace verilane::testing {

/// The seeds below `usual`, unless VERILANE_TEST_SEEDS=FIRST:COUNT asks for a campaign or for one failure.
inline std::vector<uint64_t> campaign_seeds(size_t usual) {
  const char* setting = std::getenv("VERILANE_TEST_SEEDS");
  const std::string range = setting != nullptr ? setting : "0:" + std::to_string(usual);
  std::vector<uint64_t> seeds(std::stoull(range.substr(range.find(':') + 1)));
  std::iota(seeds.begin(), seeds.end(), std::stoull(range));
  return seeds;
}

}  // namespace verilane::testing
