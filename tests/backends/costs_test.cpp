#include "engine/costs.h"

#include "codegen/ir/graph/builder.h"
#include "tests/testing.h"

namespace verilane {
namespace {

/// For a chain of logic around a memory of 32-bit words.
KernelForm form_for(uint64_t lanes, uint32_t depth) {
  Graph graph{.clocks_lowered = true, .inputs = {{"a", 32}}};
  graph.memories.push_back({"ram", 32, depth, 0, Bits(size_t{depth} * 32), Bits(depth)});
  Builder builder(graph);
  NodeId value = builder.mem_read(0, builder.input(0));
  for (int i = 0; i < 100; ++i) value = builder.binary(Op::Xor, builder.invert(value), builder.input(0));
  graph.memories[0].writes.push_back({builder.input(0), value, builder.input(0)});
  const Target target = Target::of(Isa::Avx512);
  return CycleCosts(graph, target).faster_form(lanes, target);
}

TEST_CASE("batch kernels are chosen for many lanes, unless a frame's memories would be huge") {
  CHECK(form_for(2, 4096) == KernelForm::Array);
  CHECK(form_for(512, 4096) == KernelForm::Batch);
  CHECK(form_for(512, 8 << 20) == KernelForm::Array);
}

TEST_CASE("batch kernels are not chosen for logic that would slice into millions of gates") {
  Graph graph{.clocks_lowered = true, .inputs = {{"a", 200'000}, {"n", 18}}};
  Builder builder(graph);
  builder.binary(Op::Shl, builder.input(0), builder.input(1));
  const Target target = Target::of(Isa::Avx512);
  CHECK(CycleCosts(graph, target).faster_form(512, target) == KernelForm::Array);
}

}  // namespace
}  // namespace verilane
