#include "codegen/ir/kernel/shape.h"

#include <fmt/format.h>

#include "support/text.h"

namespace verilane {

std::string_view form_name(KernelForm form) {
  return split(kKernelFormNames, '|').at(static_cast<size_t>(form));
}

uint32_t frame_lanes(KernelForm form, const Target& target) {
  return form == KernelForm::Array ? 1 : has_words(form) ? kWordFrameLanes : target.frame_lanes();
}

uint32_t lanes_together(KernelForm form, const Target& target) {
  return target.isa == Isa::Cuda ? kWordFrameLanes : form == KernelForm::Scalar ? 1 : target.vector_bits / 32;
}

std::string to_text(const RunShape& shape) {
  std::string text = fmt::format("{} {} {} {} ", static_cast<int>(shape.form), shape.keeps_last_rows,
                                 shape.random_start, shape.keeps_all_state);
  for (const bool by_lane : shape.starts_by_lane) text += by_lane ? '1' : '0';
  for (const KernelShape& kernel : shape.kernels) {
    text += kernel.has_results ? "\nresults" : "\nquiet";
    for (const InputShape& input : kernel.inputs)
      text += fmt::format(" {}:{}:{}:{}:{}:{}", static_cast<int>(input.kind), input.value.hex(),
                          input.random.low.hex(), input.random.span.hex(),
                          input.random.weight.value_or(UINT32_MAX), input.first_bit);
  }
  return text;
}

std::vector<uint32_t> input_offsets(const Graph& graph, const KernelShape& shape, InputShape::Kind kind) {
  std::vector<uint32_t> offsets = {0};
  for (size_t i = 0; i < shape.inputs.size(); ++i)
    offsets.push_back(offsets.back() + (shape.inputs[i].kind == kind ? words32(graph.inputs[i].width) : 0));
  return offsets;
}

RowLayout::RowLayout(const Graph& graph, KernelForm form, bool has_results)
    : has_stop(graph.has(Effect::Stop)) {
  const bool is_array = form == KernelForm::Array;
  uint32_t end = 0;
  for (const Signal& output : graph.outputs) {
    if (output.effect == Effect::None && !has_results) continue;
    const Field field{end, output.width};
    end += is_array ? round_up(output.width, 64) : output.width;
    if (output.effect == Effect::None) results.push_back(field);
    if (output.effect == Effect::Log) logged.push_back(field);
    if (output.effect == Effect::AtStop) at_stop.push_back(field);
    if (output.effect == Effect::Count) counted = field;
    if (is_array || output.effect <= Effect::Log) traced_bits = end;
    if (is_array || output.effect <= Effect::AtStop) kept_bits = end;
  }
}

StatePlanes StatePlanes::all_of(const Graph& graph) {
  StatePlanes planes;
  for (uint32_t reg = 0; reg < graph.registers.size(); ++reg)
    for (uint32_t bit = 0; bit < graph.registers[reg].width; ++bit) planes.bits.push_back({reg, bit});
  return planes;
}

}  // namespace verilane
