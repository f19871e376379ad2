#include "codegen/passes/batch/shape.h"

#include <fmt/core.h>

namespace verilane::batch {

std::string to_text(const KernelShape& shape) {
  std::string text = shape.has_results ? "results" : "quiet";
  for (const InputShape& input : shape.inputs)
    text += fmt::format(" {}:{}:{}:{}:{}:{}", static_cast<int>(input.kind), input.value.hex(),
                        input.random.low.hex(), input.random.span.hex(),
                        input.random.weight.value_or(UINT32_MAX), input.first_bit);
  return text;
}

std::string to_text(const RunShape& shape) {
  std::string text = fmt::format("{} {} {} {} {} ", shape.has_stop, shape.keeps_last_rows,
                                 shape.counts_toggles, shape.random_start, shape.keeps_all_state);
  for (const bool by_lane : shape.starts_by_lane) text += by_lane ? '1' : '0';
  for (const KernelShape& kernel : shape.kernels) text += "\n" + to_text(kernel);
  return text;
}

uint64_t result_bits(const Graph& graph, const RunShape& run) {
  uint64_t bits = 0;
  for (const Signal& output : graph.outputs) bits += output.width;
  return bits - (run.has_stop ? 1 : 0);
}

std::vector<uint32_t> input_offsets(const Graph& graph, const KernelShape& shape, InputShape::Kind kind) {
  std::vector<uint32_t> offsets = {0};
  for (size_t i = 0; i < shape.inputs.size(); ++i)
    offsets.push_back(offsets.back() + (shape.inputs[i].kind == kind ? words32(graph.inputs[i].width) : 0));
  return offsets;
}

}  // namespace verilane::batch
