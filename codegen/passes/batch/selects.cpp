#include "codegen/passes/batch/selects.h"

#include <algorithm>

namespace verilane::batch {
namespace {

/// In a narrower multiplexer the conditions cost more than they save.
constexpr uint32_t kNarrowestJoined = 4;

}  // namespace

SelectTrees::SelectTrees(const Graph& graph, Gates& gates, Slicer& slicer, Logic logic)
    : graph_(graph), gates_(gates), slicer_(slicer), logic_(logic) {
  count_readers();
}

void SelectTrees::count_readers() {
  for (const Node& node : graph_.nodes) readers_.emplace_back(node.width);
  const auto add = [&](NodeId id, size_t bit, unsigned count) {
    uint8_t& known = readers_[index_of(id)][bit];
    known = std::min(known + count, 2U);
  };
  const auto read_whole = [&](NodeId id) {
    for (size_t bit = 0; bit < graph_[id].width; ++bit) add(id, bit, 2);
  };
  for_each_root(graph_, read_whole);
  for (size_t i = graph_.nodes.size(); i-- > 0;) {
    const Node& node = graph_.nodes[i];
    const std::vector<uint8_t>& own = readers_[i];
    if (node.op == Op::Extract) {
      for (size_t bit = 0; bit < node.width; ++bit) add(node.operands[0], node.param + bit, own[bit]);
    } else if (node.op == Op::Concat) {
      auto count = own.begin();
      for (const NodeId part : node.operands)
        for (size_t bit = 0; bit < graph_[part].width; ++bit) add(part, bit, *count++);
    } else if (node.op == Op::Mux) {
      read_whole(node.operands[0]);
      const unsigned count = node.width < kNarrowestJoined ? 2 : 1;
      for (size_t bit = 0; bit < node.width; ++bit)
        for (const size_t arm : {1, 2}) add(node.operands[arm], bit, own[bit] != 0 ? count : 0);
    } else {
      std::ranges::for_each(node.operands, read_whole);
    }
  }
}

SelectTrees::Bit SelectTrees::behind_wiring(Bit bit) {
  const Node& node = graph_[bit.node];
  if (node.op == Op::Extract) return behind_wiring({node.operands[0], bit.index + node.param});
  if (node.op != Op::Concat) return bit;
  std::vector<uint32_t>& starts = offsets_[bit.node];
  for (size_t i = starts.size(); i < node.operands.size(); ++i)
    starts.push_back(i == 0 ? 0 : starts.back() + graph_[node.operands[i - 1]].width);
  const size_t part = std::ranges::upper_bound(starts, bit.index) - starts.begin() - 1;
  return behind_wiring({node.operands[part], bit.index - starts[part]});
}

void SelectTrees::collect(Bit mux, Wire path, std::vector<Leaf>& leaves) {
  const Node& node = graph_[mux.node];
  const Wire select = slicer_(node.operands[0])[0];
  for (const size_t arm : {1, 2}) {
    gates_.set_location(node.location);
    const Wire taken = gates_.both(path, select.invert_if(arm == 2));
    if (taken == kLow) continue;
    const Bit below = behind_wiring({node.operands[arm], mux.index});
    const Node& source = graph_[below.node];
    if (source.op == Op::Mux && source.width >= kNarrowestJoined &&
        readers_[index_of(below.node)][below.index] == 1) {
      collect(below, taken, leaves);
    } else {
      leaves.push_back({slicer_(below.node)[below.index], {taken}});
    }
  }
}

Wire SelectTrees::join(std::vector<Leaf> leaves) {
  // Kept in the tree's order, which is the same for each bit, so that the bits share their conditions.
  std::vector<Leaf> distinct;
  std::unordered_map<uint32_t, size_t> position;
  for (Leaf& leaf : leaves) {
    const auto [entry, is_new] = position.emplace(leaf.value.code, distinct.size());
    if (is_new) {
      distinct.push_back(std::move(leaf));
    } else {
      distinct[entry->second].paths.push_back(leaf.paths[0]);
    }
  }
  const auto condition = [&](const Leaf& leaf) {
    Wire any = kLow;
    for (const Wire path : leaf.paths) any = gates_.either(any, path);
    return any;
  };
  if (position.contains(kLow.code) || (logic_ == Logic::TwoInput && distinct.size() > 2)) {
    Wire sum = kLow;
    for (const Leaf& leaf : distinct)
      if (leaf.value != kLow) sum = gates_.either(sum, gates_.both(condition(leaf), leaf.value));
    return sum;
  }
  // The value with the most paths needs no condition.
  const auto fallback =
      std::ranges::max_element(distinct, {}, [](const Leaf& leaf) { return leaf.paths.size(); });
  Wire chain = fallback->value;
  for (const Leaf& leaf : distinct)
    if (&leaf != &*fallback) chain = gates_.choose(condition(leaf), leaf.value, chain);
  return chain;
}

std::optional<Wires> SelectTrees::slice(NodeId mux) {
  const Node& node = graph_[mux];
  if (node.width < kNarrowestJoined) return std::nullopt;
  Wires wires(node.width, kLow);
  for (uint32_t bit = 0; bit < node.width; ++bit) {
    // Any other bit is unread, or inside a larger tree. Slicing it too would be quadratic in a chain's
    // length.
    if (readers_[index_of(mux)][bit] < 2) continue;
    std::vector<Leaf> leaves;
    collect({mux, bit}, kHigh, leaves);
    gates_.set_location(node.location);
    wires[bit] = join(std::move(leaves));
  }
  return wires;
}

}  // namespace verilane::batch
