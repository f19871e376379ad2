#include "codegen/passes/process/wiring.h"

#include <algorithm>

namespace verilane::process {
namespace {

/// Neighbouring bits of `base` or, if it repeats, one of them.
struct Strand {
  NodeId base = NodeId::None;
  uint32_t offset = 0;
  uint32_t width = 0;
  bool repeats = false;

  bool take(const Strand& next) {
    if (base != next.base) return false;
    if (offset == next.offset && (repeats || width == 1) && (next.repeats || next.width == 1)) {
      repeats = true;
    } else if (repeats || next.repeats || offset + width != next.offset) {
      return false;
    }
    width += next.width;
    return true;
  }
};

Strand strand_of(const Graph& graph, NodeId id) {
  const bool repeats = graph[id].op == Op::Repeat;
  const NodeId inner = repeats ? graph[id].operands[0] : id;
  if (graph[inner].op != Op::Extract) return {inner, 0, graph[id].width, repeats};
  return {graph[inner].operands[0], graph[inner].param, graph[id].width, repeats};
}

}  // namespace

NodeId Wiring::add(Node node) {
  if (node.op == Op::Extract) return cut(std::move(node));
  if (node.op == Op::Concat) return join(node);
  if (node.op == Op::Repeat && literal(node.operands[0]) != nullptr)
    return constant(is_zero(node.operands[0]) ? Bits(node.width) : Bits::ones(node.width));
  return add_verbatim(std::move(node));
}

NodeId Wiring::slice(NodeId a, int64_t offset, uint32_t width) {
  const int64_t first = std::max<int64_t>(offset, 0);
  const int64_t end = std::min<int64_t>(offset + width, this->width(a));
  if (first >= end) return zeros(width);
  const NodeId inside = extract(a, first, end - first);
  return resize(first == offset ? inside : concat({zeros(first - offset), inside}), width);
}

std::vector<Wiring::Cut> Wiring::cuts_of(NodeId whole, uint32_t offset, uint32_t width) {
  constexpr size_t kLongestScanned = 16;
  const std::vector<NodeId>& parts = graph()[whole].operands;
  size_t i = 0;
  uint32_t start = 0;
  if (parts.size() > kLongestScanned) {
    std::vector<uint32_t>& ends = ends_[whole];
    while (ends.size() < parts.size())
      ends.push_back((ends.empty() ? 0 : ends.back()) + this->width(parts[ends.size()]));
    i = std::ranges::upper_bound(ends, offset) - ends.begin();
    start = ends[i] - this->width(parts[i]);
  }
  std::vector<Cut> cuts;
  for (; start < offset + width; start += this->width(parts[i++])) {
    const uint32_t from = std::max(start, offset);
    const uint32_t to = std::min(start + this->width(parts[i]), offset + width);
    if (from < to) cuts.push_back({parts[i], from - start, to - from});
  }
  return cuts;
}

NodeId Wiring::cut(Node node) {
  const NodeId a = node.operands[0];
  if (literal(a) != nullptr) return constant(literal(a)->extract(node.param, node.width));
  if (is(a, Op::Extract)) return extract(operand(a), graph()[a].param + node.param, node.width);
  if (is(a, Op::Repeat)) return repeat(operand(a), node.width);
  if (!is(a, Op::Concat)) return add_verbatim(std::move(node));
  std::vector<NodeId> parts;
  for (const Cut& part : cuts_of(a, node.param, node.width))
    parts.push_back(extract(part.node, part.offset, part.width));
  return concat(std::move(parts));
}

NodeId Wiring::join(const Node& node) {
  std::vector<NodeId> flat;
  for (const NodeId part : node.operands) {
    if (is(part, Op::Concat)) {
      flat.insert(flat.end(), graph()[part].operands.begin(), graph()[part].operands.end());
    } else {
      flat.push_back(part);
    }
  }
  std::vector<NodeId> parts;
  for (size_t first = 0, end = 1; first < flat.size(); first = end++) {
    const bool is_literal = literal(flat[first]) != nullptr;
    Strand run = strand_of(graph(), flat[first]);
    for (; is_literal && end < flat.size() && literal(flat[end]) != nullptr; ++end)
      run.width += width(flat[end]);
    while (!is_literal && end < flat.size() && run.take(strand_of(graph(), flat[end]))) ++end;
    if (end == first + 1) {
      parts.push_back(flat[first]);
    } else if (is_literal) {
      Bits value(run.width);
      for (size_t i = first, at = 0; i < end; at += width(flat[i++])) value.insert(at, *literal(flat[i]));
      parts.push_back(constant(value));
    } else {
      parts.push_back(run.repeats ? repeat(extract(run.base, run.offset, 1), run.width)
                                  : extract(run.base, run.offset, run.width));
    }
  }
  return parts.size() == 1 ? parts[0] : add_verbatim({Op::Concat, node.width, 1, 0, std::move(parts)});
}

}  // namespace verilane::process
