#include <fmt/core.h>

#include "codegen/ir/graph/builder.h"
#include "codegen/passes/array/families.h"
#include "codegen/passes/array/pack_picks.h"
#include "tests/passes/workbench.h"

namespace verilane::testing {
namespace {

using Row = std::vector<NodeId>;
constexpr uint32_t kLanes = 100;

/// An array of 4-bit registers, to which a test gives next values and an output.
struct ArrayFixture {
  Graph graph{.clocks_lowered = true, .inputs = {{"shared", 4}, {"wide", 4 * kLanes}}};
  Builder builder{graph};
  NodeId shared = builder.input(0);
  NodeId wide = builder.input(1);
  Row q;

  ArrayFixture() {
    for (uint32_t k = 0; k < kLanes; ++k) {
      graph.registers.push_back({fmt::format("lanes[{}].q", k), 4, 1, Bits(4, k), Bits(4)});
      q.push_back(builder.state(k));
    }
  }

  /// Each register adds `step(k)` to itself. The meaning must hold.
  Graph folded(const std::function<NodeId(uint32_t)>& step, NodeId output) {
    for (uint32_t k = 0; k < kLanes; ++k) graph.registers[k].next = builder.binary(Op::Add, q[k], step(k));
    graph.outputs = {{"y", builder.width(output), false, output}};
    PassLog log;
    Graph after = to_array_graph(graph, {}, log);
    check_same_meaning(graph, after);
    return after;
  }
  Graph folded(const std::function<NodeId(uint32_t)>& step) { return folded(step, builder.concat(q)); }
};

TEST_CASE_FIXTURE(ArrayFixture,
                  "shared values, constants and parts of a word reach the lanes without a gather") {
  const Graph after = folded([&](uint32_t k) {
    const NodeId mine = builder.binary(Op::And, builder.extract(wide, 4 * k, 4), builder.constant(4, k));
    return builder.binary(Op::Xor, mine, shared);
  });
  CHECK(after.registers.size() == 1);
  CHECK(after.registers[0].name == "lanes[*].q");
  CHECK(after.nodes.size() == 9);
  CHECK(count_of(after, Op::Gather) == 0);
}

TEST_CASE_FIXTURE(ArrayFixture, "a neighbour is one gather, whatever enters at the edge") {
  NodeId edge = shared;
  SUBCASE("a ring") { edge = q.back(); }
  SUBCASE("a zero") { edge = builder.constant(4, 0); }
  SUBCASE("an input") { edge = shared; }
  const Graph after = folded([&](uint32_t k) { return k == 0 ? edge : q[k - 1]; });
  CHECK(count_of(after, Op::Gather) == 1);
  CHECK(count_of(after, Op::Mux) == (edge == shared ? 1 : 0));
}

TEST_CASE_FIXTURE(ArrayFixture, "a readout multiplexer picks a lane") {
  const Graph after =
      folded([&](uint32_t) { return shared; }, builder.window(builder.concat(q), shared, 4, 4));
  CHECK(count_of(after, Op::Pick) == 1);
  CHECK(count_of(after, Op::Pack) == 0);
}

TEST_CASE_FIXTURE(ArrayFixture,
                  "lanes that select consecutive elements share a window, unless an index can wrap") {
  uint32_t bits = 0;
  SUBCASE("wrapping") { bits = 7; }
  SUBCASE("with room") { bits = 32; }
  const NodeId start = builder.resize(builder.extract(wide, 0, 7), bits);
  const Graph after = folded([&](uint32_t k) {
    return builder.window(wide, builder.binary(Op::Add, start, builder.constant(bits, k)), 4, 4);
  });
  CHECK(count_of(after, Op::Spread) == (bits == 7 ? 0 : 1));
}

TEST_CASE_FIXTURE(ArrayFixture, "a sum over the lanes halves them step by step") {
  NodeId sum = builder.resize(shared, 32);
  for (const NodeId term : q) sum = builder.binary(Op::Add, sum, builder.resize(term, 32));
  CHECK(count_of(folded([&](uint32_t) { return shared; }, sum), Op::Add) == 1 + 7 + 1);
}

TEST_CASE_FIXTURE(ArrayFixture,
                  "a combinational chain across lanes stays ordinary logic, and reads the lanes packed") {
  NodeId carry = shared;
  const Graph after = folded([&](uint32_t k) { return carry = builder.binary(Op::Sub, q[k], carry); });
  CHECK(after.registers.size() == 1);
  CHECK(count_of(after, Op::Sub) >= kLanes - 1);

  const Graph packed = pack_picks(after);
  check_same_meaning(after, packed);
  CHECK(count_of(packed, Op::Pick) == 0);
}

std::vector<Family> families_of(const std::vector<std::string>& names) {
  Graph graph;
  for (const std::string& name : names) graph.registers.push_back({name});
  return register_families(graph);
}

TEST_CASE("instances of one module are a family whatever their names, and those of several are not") {
  Graph graph;
  for (uint32_t i = 0; i < 26; ++i) {
    const std::string name(2, static_cast<char>('a' + i));
    graph.scopes.push_back({name, 0, "cell"});
    graph.registers.push_back({.name = name + ".q", .scope = i + 1});
  }
  const std::vector<Family> families = register_families(graph);
  REQUIRE(families.size() == 1);
  CHECK(families[0].copies == 26);
  for (NamedScope& scope : graph.scopes) scope.module = scope.name;
  CHECK(register_families(graph).empty());
}

TEST_CASE("a grid's families line up, in numeric order, though each lacks an edge") {
  std::vector<std::string> names;
  for (int i = 0; i < 12 * 12; ++i) {
    if (i % 12 != 11) names.push_back(fmt::format("rows[{}].cells[{}].right", i / 12, i % 12));
    if (i / 12 != 0) names.push_back(fmt::format("rows[{}].cells[{}].up", i / 12, i % 12));
  }
  const std::vector<Family> families = families_of(names);
  REQUIRE(families.size() == 2);
  for (const Family& family : families) {
    CHECK(family.copies == 12 * 12);
    CHECK(family.members.size() == 12 * 11);
    for (const Family::Member& member : family.members)
      REQUIRE(names[member.item].starts_with(
          fmt::format("rows[{}].cells[{}]", member.copy / 12, member.copy % 12)));
  }
}

TEST_CASE("a copy's own array counts no copies, and a triangle leaves none empty") {
  std::vector<std::string> own;
  std::vector<std::string> triangle;
  for (int i = 0; i < 30 * 30; ++i) {
    own.push_back(fmt::format("lanes[{}].taps[{}]", i / 30, i % 30));
    if (i % 30 <= i / 30) triangle.push_back(fmt::format("rows[{}].cells[{}].q", i / 30, i % 30));
  }
  CHECK(families_of(own).size() == 30);
  CHECK(families_of(triangle).at(0).copies == triangle.size());
}

}  // namespace
}  // namespace verilane::testing
