#include <fmt/core.h>

#include "codegen/ir/graph/builder.h"
#include "engine/prepare.h"
#include "tests/testing.h"

namespace verilane {
namespace {

KernelForm form_for(const Graph& graph, const JobSize& size, Isa isa = Isa::Avx512) {
  PassLog log;
  return to_kernel_graph(graph, {}, size, Target::of(isa), KernelForm::Auto, log).form;
}

/// A ring of registers, each of which takes an operation of two others.
Graph ring(uint32_t registers, uint32_t width, Op op) {
  Graph graph{.clocks_lowered = true, .inputs = {{"a", width}}};
  Builder builder(graph);
  for (uint32_t i = 0; i < registers; ++i)
    graph.registers.push_back({fmt::format("q{}", i), width, 1, Bits(width), Bits(width)});
  for (uint64_t i = 0; i < registers; ++i) {
    const NodeId before = i == 0 ? builder.input(0) : builder.state(i - 1);
    graph.registers[i].next = builder.binary(op, before, builder.state((i * i * 7 + 3) % registers));
  }
  graph.outputs.push_back({"y", width, false, builder.state(registers - 1)});
  return graph;
}

TEST_CASE("arithmetic runs as words, and single bits as planes, once there are lanes to fill them") {
  for (const Isa isa : {Isa::Avx2, Isa::Avx512, Isa::Cuda})
    CHECK(form_for(ring(8, 32, Op::Mul), JobSize::endless(1 << 20, 1), isa) == KernelForm::Words);
  CHECK(form_for(ring(300, 1, Op::Xor), JobSize::endless(1 << 20, 1)) == KernelForm::Planes);
  CHECK(form_for(ring(8, 32, Op::Add), JobSize::endless(16, 1)) == KernelForm::Words);
}

TEST_CASE("one lane runs as scalar code") {
  CHECK(form_for(ring(8, 32, Op::Add), JobSize::endless(1, 1)) == KernelForm::Scalar);
}

TEST_CASE("kernels that are in the cache cost no time to compile") {
  const Graph graph = ring(3000, 32, Op::Mul);
  const TempDir folder;
  const EngineOptions options{.cache = Cache(folder / "cache"), .threads = 1};
  const auto form_with = [&](uint64_t more_cycles, const Drive& drive) {
    PassLog log;
    const Stimulus stimulus{.lanes = 32, .segments = {{0, 10 + more_cycles, {drive}}}};
    return to_kernel_graph(graph, stimulus, Target::of(Isa::Avx512), options, log);
  };
  const Drive random = Random{1, RandomShape::uniform(32)};
  const KernelGraph cold = form_with(0, random);
  const KernelForm other = cold.form == KernelForm::Words ? KernelForm::Planes : KernelForm::Words;
  note_compiled(graph, {.lanes = 32, .segments = {{0, 10, {random}}}}, Isa::Avx512, other, options);
  const KernelGraph warm = form_with(5, Random{2, RandomShape::uniform(32)});
  CHECK(warm.form == other);
  CHECK(best_of(warm.estimates).compile_seconds == 0);
  CHECK(form_with(0, Held{Bits(32, 7)}).form == cold.form);  // That needs other kernels.
}

TEST_CASE("a long lane that forgets its past gets array kernels, whose cycles idle threads can share") {
  Graph pipeline = ring(8, 32, Op::Add);
  JobSize size = JobSize::endless(1, 16);
  size.long_stretch = KernelShape::general(pipeline);
  CHECK(form_for(pipeline, size) == KernelForm::Scalar);
  Builder builder(pipeline);
  for (size_t i = 0; i < pipeline.registers.size(); ++i)
    pipeline.registers[i].next =
        builder.binary(Op::Add, builder.input(0), i == 0 ? builder.input(0) : builder.state(i - 1));
  CHECK(form_for(pipeline, size) == KernelForm::Array);
}

TEST_CASE("an array is judged by the kernel of its long segment, which may leave out a costly output") {
  constexpr uint32_t kCopies = 1024;
  Graph graph{.clocks_lowered = true, .inputs = {{"a", 24}}};
  Builder builder(graph);
  std::vector<NodeId> sums;
  for (uint32_t i = 0; i < kCopies; ++i) {
    graph.registers.push_back({fmt::format("sum[{}]", i), 24, 1, Bits(24, i), Bits(24)});
    sums.push_back(graph.registers[i].next = builder.binary(Op::Add, builder.state(i), builder.input(0)));
  }
  graph.outputs.push_back({"y", 24 * kCopies, false, builder.concat(sums)});
  JobSize size = JobSize::endless(1, 1);
  size.long_stretch = KernelShape{KernelShape::general(graph).inputs, false};
  CHECK(form_for(graph, size) == KernelForm::Array);
}

TEST_CASE("a netlist of numbered registers gets the kernels that compile soonest, even for one lane") {
  for (const uint64_t lanes : {1, 512, 1'000'000}) {
    Graph netlist = ring(10'000, 1, Op::Xor);
    Builder builder(netlist);
    for (size_t i = 1; i < netlist.registers.size(); ++i) {  // Logic that differs from one to the next.
      NodeId& next = netlist.registers[i].next;
      next = builder.binary(i * i % 7 < 3 ? Op::And : Op::Xor, next,
                            netlist.registers[i * i * i % 9973 % i].next);
    }
    CHECK(form_for(netlist, {lanes, 1000}) == KernelForm::Planes);
  }
}

TEST_CASE("batch kernels are not chosen if a frame's memories would be huge, or the logic too large") {
  const Target target = Target::of(Isa::Avx512);
  const auto can_run = [&](const Graph& graph, KernelForm form) {
    return estimate(graph, form, target, {512, 1000}).run_seconds < 1e6;
  };
  Graph deep = ring(2, 32, Op::Add);
  deep.memories.push_back({.name = "ram", .width = 32, .depth = 8 << 20, .writes = {{}}});
  CHECK(!can_run(deep, KernelForm::Planes));
  CHECK(can_run(deep, KernelForm::Array));

  Graph wide{.clocks_lowered = true, .inputs = {{"a", 200'000}, {"n", 18}}};
  Builder builder(wide);
  builder.binary(Op::Shl, builder.input(0), builder.input(1));
  CHECK(!can_run(wide, KernelForm::Planes));
  CHECK(can_run(wide, KernelForm::Array));
}

TEST_CASE("the interpreter's estimate grows with the width") {
  CHECK(interpreter_seconds(ring(4, 16384, Op::Add), {}) > 20 * interpreter_seconds(ring(4, 8, Op::Add), {}));
}

}  // namespace
}  // namespace verilane
