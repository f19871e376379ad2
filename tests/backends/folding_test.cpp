// Arrays as elaboration really leaves them, however they are written.
#include "sim/stimulus/random.h"
#include "tests/backends/workbench.h"

namespace verilane::testing {
namespace {

constexpr std::array kWaysToCount = {"syllables_instances", "syllables_inline", "syllables_loop",
                                     "syllables_packed", "syllables_planes"};

TEST_CASE("the flagship becomes an equally short stream kernel however it is written") {
  std::vector<std::string> costs;
  for (const std::string name : kWaysToCount) {
    CAPTURE(name);
    const std::optional<Design> design = test_design(name);
    if (!design) return;
    PassLog log;
    const Graph graph = to_array_graph(Model(*design).cycle_graph(), {}, log);
    const KernelShape counting{
        {InputShape::constant(Bits(1, 0)), {}, InputShape::constant(Bits(1, 1)), {}, {}}, false};
    const Kernel kernel = compile_array_kernel(graph, counting, Target::of(Isa::Avx2));
    CHECK(kernel.launch.copies != 0);
    CHECK(kernel.launch.warm_up == 1U);
    costs.push_back(kernel.remarks.back().text);
    CHECK(costs.back() == costs.front());
  }
}

TEST_CASE("grids, chains, sums and shifting vectors fold to no more nodes than they did") {
  for (const auto& [name, most_nodes] :
       {std::pair{"gallery", 180U}, {"odd_arrays", 185U}, {"lanes_ring", 20U}}) {
    const std::optional<Design> design = test_design(name);
    if (!design) return;
    PassLog log;
    CHECK(to_array_graph(Model(*design).cycle_graph(), {}, log).nodes.size() <= most_nodes);
  }
}

ARRAY_TEST(ways_to_count,
           "the flagship counts the same however it is written, in chunks on several threads") {
  const std::optional<Design> plain = test_design(kWaysToCount[0]);
  if (!plain) return;
  const auto random = [](uint32_t width) {
    return Random{random_key(width, "port"), RandomShape::uniform(width)};
  };
  const Drive low = Held{Bits(1, 0)};
  const Drive high = Held{Bits(1, 1)};
  const Drive below_lanes = Random{1, {Bits(12), Bits(12, 69)}};
  Stimulus stimulus{.init_seed = 1};
  stimulus.segments = {{0, 1, {high, random(70), low, below_lanes, below_lanes}, false},
                       {1, 50'001, {low, Held{Bits(70)}, high, below_lanes, below_lanes}, false},
                       {50'002, 200, {low, Held{Bits(70)}, random(1), below_lanes, below_lanes}, true}};
  subject.options.threads = 1;
  const Outcome expected = subject.run(Model(*plain), stimulus);
  CHECK(expected.rows.value(0, 50'002, 0).low_word() > 10'000);
  subject.options.threads = 3;
  for (const std::string name : kWaysToCount) {
    CAPTURE(name);
    if (const std::optional<Design> design = test_design(name))
      CHECK_EQ(first_difference(subject.run(Model(*design), stimulus).rows, expected.rows), "");
  }
}

}  // namespace
}  // namespace verilane::testing
