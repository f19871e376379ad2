// For the fuzzer: says how a bench's compiled lanes differ from its interpreted ones, if they do.
#include <fmt/core.h>

#include "tests/backends/bench_comparison.h"

int main(int argc, char** argv) {
  using namespace verilane;
  std::vector<std::string> words(argv, argv + argc);
  const bool has_four_states = std::erase(words, "--four-state") != 0;
  const bool counts = std::erase(words, "--coverage") != 0;
  if (words.size() < 4) {
    fmt::print(stderr, "usage: compare_lanes plan|BACKEND SEEDS DESIGN... [--four-state] [--coverage]\n");
    return 2;
  }
  try {
    SimOptions options;
    options.limits = {.rounds = 2000, .loop_passes = 3'000'000, .call_depth = 2000, .heap_bytes = 1 << 24};
    options.engine.threads = 2;
    const std::optional<Isa> isa =
        words[1] == "plan" ? std::nullopt : isa_of(parse_backend(words[1]).value());
    if (counts) options.coverage.rank = "unwritten";
    const auto open = [&](CoverKinds kinds) {
      return Testbench::open(std::span(words).subspan(3), has_four_states, kinds);
    };
    const Testbench bench = open(options.coverage.kinds_for(program::Reading::Sim));
    std::string difference = testing::first_difference(bench, isa, std::stoull(words[2]), options);
    if (counts && difference.empty()) difference = testing::change_by_coverage(bench, open({}), options);
    fmt::print("{}", difference);
    return difference.empty() ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
