#include "engine/costs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "support/memory.h"

namespace verilane {
namespace {

/// Seconds for each unit of Work. bench/calibrate.py fits them.
struct Rates {
  double run = 0;
  double compile = 0;
  double least_compile = 0;
};

/// For each instruction set, and for array, plane, word and scalar kernels, on Emerald Rapids and an H200.
constexpr std::array<std::array<Rates, 4>, 4> kRates = {{
    {{{0.25e-9, 1.0e-3, 0.2}, {0.38e-9, 0.22e-3, 0.2}, {0.58e-9, 0.7e-3, 0.4}, {0.18e-9, 0.8e-3, 0.35}}},
    {{{0.25e-9, 1.0e-3, 0.2}, {0.36e-9, 0.012e-3, 0.35}, {0.46e-9, 0.7e-3, 0.4}, {0.17e-9, 0.8e-3, 0.35}}},
    {{{0.25e-9, 1.0e-3, 0.2}, {0.36e-9, 0.012e-3, 0.35}, {0.36e-9, 0.8e-3, 0.4}, {0.16e-9, 0.8e-3, 0.35}}},
    {{{1.60e-9, 1.0e-3, 0.4}, {1.10e-9, 0.25e-3, 0.6}, {0.27e-9, 0.5e-3, 0.30}, {0.27e-9, 0.5e-3, 0.30}}},
}};

/// A GPU's warp that runs alone takes this much longer than its share of a full multiprocessor.
constexpr double kWarpsToFill = 5;

/// The instructions for one copy of a node, when sliced.
double sliced_cost(const Graph& graph, const Node& node) {
  if (node.operands.empty()) return node.op == Op::State ? 2.0 * node.width : 0;
  const double operand_width = graph[node.operands[0]].width;
  const double width = node.width;
  switch (node.op) {
    case Op::MemRead: {
      const Memory& memory = graph.memories[node.param];
      return std::min(1000.0 * words32(node.width),
                      width * memory.depth * (memory.writes.empty() ? 0.25 : 2));
    }
    case Op::Add:
    case Op::Sub: return 3 * width;
    case Op::Mul:
    case Op::Div:
    case Op::Rem: return std::min(2 * width * width, 150 * width);
    case Op::Shl:
    case Op::Window:
      if (graph.constant(node.operands[0]) != nullptr) return operand_width / 4;
      return operand_width +
             width * std::min<double>(graph[node.operands[1]].width, std::bit_width(node.width));
    case Op::Pick: return width * graph[node.operands[0]].copies;
    default: return works_per_copy(node.op) && node.op < Op::Extract ? std::max(width, operand_width) : 0;
  }
}

/// The instructions for one copy of a node, as 32-bit words.
double spelled_words(const Graph& graph, const Node& node) {
  const double words = words32(node.width);
  if (node.operands.empty()) return node.op == Op::State ? words : 0;
  const double operand_words = words32(graph[node.operands[0]].width);
  switch (node.op) {
    case Op::MemRead: return 20 * words;
    case Op::Add:
    case Op::Sub: return 5 * words - 4;
    case Op::Mul: return 4 * words * words;
    case Op::Div:
    case Op::Rem: return node.width <= 64 ? 300 : 2000 * words * words;
    case Op::Shl:
    case Op::Window:
      if (graph.constant(node.operands[0]) != nullptr) return 6 * words;
      return 2 * operand_words + words * (3 + std::bit_width(node.width / 32));
    case Op::Extract: return 0.5 * words;
    case Op::Concat: return static_cast<double>(node.operands.size()) - 1;
    default: return std::max(words, operand_words);
  }
}

/// Neighbouring operations on words often become one instruction, while masks must be moved about.
double word_cost(const Graph& graph, const Node& node) {
  const bool is_plain = node.op != Op::MemRead && node.op != Op::Div && node.op != Op::Rem;
  return spelled_words(graph, node) * (node.width == 1 ? 1.3 : is_plain ? 0.55 : 1);
}

/// The instructions for a node when one stimulus runs alone.
double array_cost(const Graph& graph, const Node& node, const Target& target) {
  const double bits = static_cast<double>(node.width) * node.copies;
  const bool transposes =
      (node.op == Op::Spread && node.width > 1) || (node.op == Op::Pack && graph[node.operands[0]].width > 1);
  if (node.op == Op::Const) return 0;
  if (transposes) return bits / 2;
  if (node.op == Op::Concat && node.copies == 1) return static_cast<double>(node.operands.size()) + bits / 64;
  if (node.copies == 1 || node.op == Op::Gather) return 1 + bits / (node.copies == 1 ? 64 : 40);
  // Neighbouring gates become one lookup, and their planes are seldom stored.
  return 0.7 * sliced_cost(graph, node) * static_cast<double>(ceil_div(node.copies, target.frame_lanes()));
}

/// Inputs, memory writes and counted bits, which are calls and so take next to no code.
double port_cost(const Graph& graph, KernelForm form) {
  double input_words = 0;
  double written_words = 0;
  for (const Signal& input : graph.inputs) input_words += input.width > 1 ? words32(input.width) : 0.1;
  for (const Memory& memory : graph.memories)
    written_words += memory.writes.empty() ? 0 : words32(memory.width);
  const double counted = graph.has(Effect::Count) ? graph.outputs_with(Effect::Count)[0].width : 0;
  if (form == KernelForm::Planes) return 400 * input_words + 600 * written_words + 5 * counted;
  if (has_words(form)) return 25 * input_words + 30 * written_words + 8 * counted;
  return 10 * input_words + 4 * written_words + counted;
}

uint64_t writable_bytes(const Graph& graph) {
  uint64_t bytes = 0;
  for (const Memory& memory : graph.memories)
    bytes += memory.writes.empty() ? 0 : memory.depth * element_bytes(memory.width);
  return bytes;
}

/// A word kernel touches all of its state in every cycle, which is slow once that outgrows the first cache.
double cache_slowdown(const Graph& graph, KernelForm form, const Target& target) {
  constexpr double kFirstCacheBytes = 32 << 10;
  constexpr double kSlowest = 6;
  if (form != KernelForm::Words || target.isa == Isa::Cuda) return 1;
  double words = 0;
  for (const Node& node : graph.nodes)
    if (node.op == Op::State && node.width > 1)
      words += static_cast<double>(words32(node.width)) * node.copies;
  return std::clamp(words * target.vector_bits / 8 / kFirstCacheBytes, 1.0, kSlowest);
}

/// The logic of a plane kernel is assembly, so its time to compile is mostly that of its ports' templates.
double seconds_to_compile_ports(const Graph& graph) {
  constexpr double kSecondsForShape = 0.25;
  std::set<std::pair<uint32_t, uint32_t>> shapes;
  for (const Memory& memory : graph.memories) shapes.emplace(std::bit_width(memory.depth - 1), memory.width);
  return kSecondsForShape * static_cast<double>(shapes.size());
}

bool is_gate(const Node& node) {
  return node.width == 1 && node.copies == 1 && node.op >= Op::Not && node.op <= Op::Xor;
}

bool fits(const Graph& graph, KernelForm form, const Target& target, const Work& work) {
  // Past this size a batch kernel might have more gates or instructions than are allowed.
  constexpr double kLargestBatch = 2e6;
  // Each thread's frame takes a 32nd of this for every page written. A GPU checks its own memory.
  constexpr uint64_t kLargestFrame = uint64_t{8} << 30;
  if (form == KernelForm::Array) return true;
  const auto is_too_deep = [](const Memory& memory) { return memory.depth > kDeepestWordMemory; };
  // The cost of a gate is no guess, so that needs less of a margin.
  const auto gates = form == KernelForm::Planes ? std::ranges::count_if(graph.nodes, is_gate) : 0;
  if (work.code - static_cast<double>(gates) / 2 >= kLargestBatch ||
      (has_words(form) && std::ranges::any_of(graph.memories, is_too_deep)))
    return false;
  return target.isa == Isa::Cuda ||
         writable_bytes(graph) * frame_lanes(form, target) <= std::min(kLargestFrame, memory_allowed() / 2);
}

/// How many times one cycle's work is done, one after another.
double rounds_of(KernelForm form, const Target& target, const JobSize& size) {
  const uint64_t frames = ceil_div(size.lanes, frame_lanes(form, target));
  if (target.isa != Isa::Cuda) {
    const uint64_t vectors = has_words(form) ? ceil_div(std::min<uint64_t>(size.lanes, kWordFrameLanes),
                                                        lanes_together(form, target))
                                             : 1;
    return static_cast<double>(ceil_div(frames, size.threads) * vectors);
  }
  if (form == KernelForm::Array) return static_cast<double>(size.lanes);
  return std::max(static_cast<double>(ceil_div(frames, size.multiprocessors)),
                  has_words(form) ? kWarpsToFill : 1);
}

}  // namespace

Work work_of(const Graph& graph, KernelForm form, const Target& target) {
  Work work;
  for (const Node& node : graph.nodes) {
    if (form == KernelForm::Array) {
      work.run += array_cost(graph, node, target);
      // A lookup is a shorter statement than a word's operation, and both are loops.
      work.code += node.op == Op::Const ? 0 : node.copies == 1 ? 1 : 1 + sliced_cost(graph, node) / 4;
      continue;
    }
    const double cost = (has_words(form) ? word_cost : sliced_cost)(graph, node) * node.copies;
    const bool is_call = node.op == Op::MemRead || node.op == Op::Div || node.op == Op::Rem;
    work.run += cost;
    work.code += is_call ? std::min(cost, 100.0 * node.copies) : cost;
    work.in_arrays += node.copies > 1 ? cost : 0;
  }
  work.run += port_cost(graph, form);
  return work;
}

std::vector<KernelForm> batch_forms(KernelForm form, const Target& target, const JobSize& size) {
  if (form > KernelForm::Batch) return {form};
  if (target.isa == Isa::Cuda || size.lanes >= target.vector_bits / 32)
    return {KernelForm::Planes, KernelForm::Words};
  return {KernelForm::Planes, KernelForm::Words, KernelForm::Scalar};
}

Estimate estimate(const Graph& graph, KernelForm form, const Target& target, const JobSize& size) {
  constexpr double kSecondsToCopyByte = 0.3e-9;
  const size_t column = form == KernelForm::Array    ? 0
                        : form == KernelForm::Planes ? 1
                        : form == KernelForm::Words  ? 2
                                                     : 3;
  const Rates& rates = kRates.at(static_cast<size_t>(target.isa)).at(column);
  const Work work = work_of(graph, form, target);
  // An array kernel starts each lane from a copy of its memories. A frame copies a 32nd at each first write.
  const double copied =
      static_cast<double>(writable_bytes(graph) * ceil_div(size.lanes, size.threads)) *
      (form == KernelForm::Array ? 1 : std::min(1.0, static_cast<double>(size.cycles) / 32));
  constexpr double kSecondsForRandomBit = 2e-9;
  const double made_by_host = form == KernelForm::Array
                                  ? size.random_bits * static_cast<double>(ceil_div(size.lanes, size.threads))
                                  : 0;
  const double run_seconds =
      kSecondsForRandomBit * made_by_host +
      rates.run * work.run * cache_slowdown(graph, form, target) * rounds_of(form, target, size) *
          static_cast<double>(size.cycles) +
      (target.isa == Isa::Cuda && form != KernelForm::Array ? 0 : kSecondsToCopyByte * copied);
  const double compile_seconds =
      rates.least_compile + rates.compile * work.code +
      (form == KernelForm::Planes && target.isa != Isa::Cuda ? seconds_to_compile_ports(graph) : 0);
  const bool is_cached = size.is_cached && size.is_cached(target.isa, form);
  return {form, work.run, is_cached ? 0 : compile_seconds,
          fits(graph, form, target, work) ? run_seconds : HUGE_VAL};
}

Estimate best_of(std::span<const Estimate> estimates) {
  constexpr double kSecondsUnnoticed = 0.4;
  Estimate best = std::ranges::min(estimates, {}, &Estimate::seconds);
  for (const double soonest = best.seconds(); const Estimate& other : estimates)
    if (other.seconds() <= soonest + kSecondsUnnoticed && other.run_seconds < best.run_seconds) best = other;
  return best;
}

double interpreter_seconds(const Graph& graph, const JobSize& size) {
  constexpr double kSecondsForNode = 40e-9;
  constexpr double kSecondsForWord = 4e-9;
  double cycle = 0;
  for (const Node& node : graph.nodes) {
    const auto words = static_cast<double>(words_for(node.width));
    const bool is_square = node.op == Op::Mul || node.op == Op::Div || node.op == Op::Rem;
    cycle += kSecondsForNode + kSecondsForWord * (words - 1) * (is_square ? words : 1);
  }
  return cycle * static_cast<double>(size.lanes) * static_cast<double>(size.cycles);
}

}  // namespace verilane
