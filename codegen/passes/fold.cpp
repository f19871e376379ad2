// Superword-level parallelism (Larsen and Amarasinghe, 2000) with thousands of lanes: families of registers
// seed rows of nodes, one node a lane, and a row whose nodes do the same thing becomes one node over the
// rows of their operands. The result is built from finished nodes only, so no false loop can arise.
#include "codegen/passes/fold.h"

#include <algorithm>
#include <numeric>

#include "codegen/passes/families.h"
#include "codegen/passes/rewrite.h"

namespace verilane {
namespace {

/// An old node for each lane. NodeId::None marks a lane whose value nothing uses.
using Row = std::vector<NodeId>;

NodeId first_of(const Row& row) { return std::ranges::min(row); }

bool is_uniform(const Row& row) {
  return std::ranges::all_of(
      row, [first = first_of(row)](NodeId id) { return id == first || id == NodeId::None; });
}

/// A lane map that reads `sources` where they are given, and elsewhere goes on with the last shift, since
/// each distinct shift costs a pass over the array.
std::vector<uint32_t> lane_map(const std::vector<int64_t>& sources, int64_t source_copies) {
  const auto first = std::ranges::find_if(sources, [](int64_t source) { return source >= 0; });
  int64_t shift = *first - (first - sources.begin());
  std::vector<uint32_t> map;
  for (int64_t k = 0; k < std::ssize(sources); ++k) {
    if (sources[k] >= 0) shift = sources[k] - k;
    map.push_back(((k + shift) % source_copies + source_copies) % source_copies);
  }
  return map;
}

class Folder {
 public:
  explicit Folder(const Graph& graph)
      : graph_(graph),
        result_(without_nodes(graph)),
        builder_(result_),
        notes_(graph.nodes.size()),
        new_register_(graph.registers.size()) {}

  Graph run() {
    const std::vector<Family> families = merge_registers();
    // Arrays go first, so that the logic around them finds their nodes already folded.
    std::vector<NodeId> nexts;
    for (const Family& family : families) {
      Row next;
      for (const uint32_t member : family.members) next.push_back(graph_.registers[member].next);
      nexts.push_back(array(next));
    }
    for_each_root(result_, [&](NodeId& root) { root = single(root); });
    for (size_t i = 0; i < nexts.size(); ++i) result_.registers[i].next = nexts[i];
    return std::move(result_);
  }

 private:
  struct Note {
    NodeId single = NodeId::None;  ///< Its value as one copy.
    NodeId array = NodeId::None;   ///< A folded node that holds it, as `copy`.
    uint32_t copy = 0;
    bool in_open_row = false;
    bool reads_array = false;
  };

  /// Nodes of one kind can be built together.
  enum class Way { Single, Folded, Constant, Field, Operation };
  using Kind = std::pair<Way, std::vector<uint32_t>>;

  Note& note(NodeId id) { return notes_[index_of(id)]; }

  std::vector<Family> merge_registers() {
    std::vector<NamedItem> names;
    names.reserve(graph_.registers.size());
    for (const Register& reg : graph_.registers) names.push_back({reg.name, reg.width});
    std::vector<Family> families = find_families(names);

    result_.registers.clear();
    std::vector<int64_t> copy_of(graph_.registers.size(), -1);
    for (const Family& family : families) {
      Register merged = graph_.registers[family.members[0]];
      merged.name = family.name;
      merged.next = NodeId::None;
      merged.origins.clear();
      merged.copies = family.members.size();
      merged.initial = merged.undefined = Bits(size_t{merged.width} * merged.copies);
      for (uint32_t k = 0; k < merged.copies; ++k) {
        const uint32_t member = family.members[k];
        merged.initial.insert(size_t{k} * merged.width, graph_.registers[member].initial);
        merged.undefined.insert(size_t{k} * merged.width, graph_.registers[member].undefined);
        for (Origin origin : graph_.registers[member].all_origins()) {
          origin.first += k * merged.width;
          merged.origins.push_back(std::move(origin));
        }
        new_register_[member] = result_.registers.size();
        copy_of[member] = k;
      }
      result_.registers.push_back(std::move(merged));
    }
    for (size_t i = 0; i < graph_.registers.size(); ++i) {
      if (copy_of[i] >= 0) continue;
      new_register_[i] = result_.registers.size();
      result_.registers.push_back(graph_.registers[i]);
    }

    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      const Node& node = graph_.nodes[i];
      notes_[i].reads_array =
          std::ranges::any_of(node.operands, [&](NodeId id) { return note(id).reads_array; });
      if (node.op != Op::State || copy_of[node.param] < 0) continue;
      notes_[i] = {.array = builder_.state(new_register_[node.param]),
                   .copy = static_cast<uint32_t>(copy_of[node.param]),
                   .reads_array = true};
    }
    return families;
  }

  NodeId single(NodeId id) {
    if (note(id).single == NodeId::None) note(id).single = build_single(id);
    return note(id).single;
  }

  NodeId build_single(NodeId id) {
    const Node& node = graph_[id];
    if (note(id).array != NodeId::None) return builder_.gather(note(id).array, {note(id).copy});
    if (node.op == Op::State) return builder_.state(new_register_[node.param]);
    std::vector<NodeId> operands;
    for (auto at = node.operands.begin(); at != node.operands.end();) {
      // Lanes side by side, as in a wide output or a readout, seed a row too.
      const auto end = std::find_if(at, node.operands.end(), [&](NodeId part) {
        return !note(part).reads_array || graph_[part].width != graph_[*at].width;
      });
      if (end - at >= static_cast<std::ptrdiff_t>(kFewestCopies)) {
        const NodeId lanes = array(Row(at, end));
        operands.push_back(builder_.copies(lanes) > 1 ? builder_.pack(lanes)
                                                      : builder_.concat(std::vector(end - at, lanes)));
        at = end;
      } else {
        operands.push_back(single(*at++));
      }
    }
    if (node.op == Op::Concat && operands.size() == 1) return operands[0];
    return builder_.add_like(graph_, node, operands);
  }

  /// A node whose copy k is row[k], or one with a single copy if that serves every lane.
  NodeId array(const Row& row) {
    if (is_uniform(row)) return single(first_of(row));
    if (const auto known = arrays_.find(row); known != arrays_.end()) return known->second;

    // Lanes at an array's edge differ from the rest: build each kind apart, and select by lane.
    NodeId result = NodeId::None;
    for (const auto& [way, part] : sort_by_kind(row)) {
      const NodeId value = build(way, part);
      Bits lanes(row.size());
      for (size_t k = 0; k < row.size(); ++k) lanes.set_bit(k, part[k] != NodeId::None);
      result =
          result == NodeId::None ? value : builder_.mux(builder_.constant(lanes, row.size()), value, result);
    }
    return arrays_[row] = result;
  }

  Kind kind_of(NodeId id, const std::map<NodeId, size_t>& fields) {
    const Node& node = graph_[id];
    if (note(id).array != NodeId::None) return {Way::Folded, {static_cast<uint32_t>(note(id).array)}};
    if (node.op == Op::Const) return {Way::Constant, {}};
    // A node met again below its own row is part of a chain across lanes, which must run lane by lane.
    if (!works_per_copy(node.op) || note(id).in_open_row) return {Way::Single, {}};
    if (node.op == Op::Extract && fields.at(node.operands[0]) >= kFewestInKind)
      return {Way::Field, {static_cast<uint32_t>(node.operands[0])}};
    std::vector<uint32_t> shape = {static_cast<uint32_t>(node.op), node.param};
    for (const NodeId operand : node.operands) shape.push_back(graph_[operand].width);
    return {Way::Operation, shape};
  }

  std::vector<std::pair<Way, Row>> sort_by_kind(const Row& row) {
    Row distinct = row;
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    std::map<NodeId, size_t> fields;  // How many different extracts each node has in this row.
    for (const NodeId id : distinct)
      if (id != NodeId::None && graph_[id].op == Op::Extract) ++fields[graph_[id].operands[0]];

    std::map<Kind, std::vector<size_t>> lanes_by_kind;
    for (size_t k = 0; k < row.size(); ++k)
      if (row[k] != NodeId::None) lanes_by_kind[kind_of(row[k], fields)].push_back(k);

    std::vector<std::pair<Way, Row>> parts;
    Row strays(row.size(), NodeId::None);
    for (const auto& [kind, lanes] : lanes_by_kind) {
      const bool rare = lanes.size() < std::max(kFewestInKind, row.size() / 1024);
      const bool stray = kind.first == Way::Single || (rare && kind.first != Way::Constant);
      Row& part = stray ? strays : parts.emplace_back(kind.first, Row(row.size(), NodeId::None)).second;
      for (const size_t k : lanes) part[k] = row[k];
    }
    if (first_of(strays) != NodeId::None) parts.emplace_back(Way::Single, strays);
    return parts;
  }

  NodeId build(Way way, const Row& row) {
    if (is_uniform(row)) return single(first_of(row));
    switch (way) {
      case Way::Folded:
        return gather(note(first_of(row)).array, row, [&](NodeId id) { return note(id).copy; });
      case Way::Constant: return constants(row);
      case Way::Field: return fields(row);
      case Way::Operation: return operation(row);
      default: return singles(row);
    }
  }

  template <class CopyOf>
  NodeId gather(NodeId source, const Row& row, CopyOf copy_of) {
    std::vector<int64_t> sources;
    for (const NodeId id : row) sources.push_back(id == NodeId::None ? -1 : int64_t{copy_of(id)});
    return builder_.gather(source, lane_map(sources, builder_.copies(source)));
  }

  NodeId constants(const Row& row) {
    const NodeId first = first_of(row);
    const size_t width = graph_[first].width;
    Bits values(width * row.size());
    for (size_t k = 0; k < row.size(); ++k)
      values.insert(k * width, *graph_.constant(row[k] == NodeId::None ? first : row[k]));
    return builder_.constant(values, row.size());
  }

  /// Parts of one word, evenly spaced: the word is spread over the lanes.
  NodeId fields(const Row& row) {
    const Node& model = graph_[first_of(row)];
    uint32_t low = model.param;
    uint32_t high = model.param;
    uint32_t step = 0;
    for (const NodeId id : row) {
      if (id == NodeId::None) continue;
      low = std::min(low, graph_[id].param);
      high = std::max(high, graph_[id].param);
      step =
          std::gcd(step, std::max(graph_[id].param, model.param) - std::min(graph_[id].param, model.param));
    }
    const NodeId word = single(model.operands[0]);
    builder_.set_location(model.location);
    const uint32_t count = (high - low) / step + 1;
    std::vector<NodeId> pieces;  // More than one where neighbours' fields overlap.
    for (uint32_t done = 0; done < model.width; done += step) {
      const uint32_t inside = std::min(count * step, builder_.width(word) - low - done);
      const NodeId lanes =
          builder_.spread(builder_.resize(builder_.extract(word, low + done, inside), count * step), count);
      pieces.push_back(builder_.extract(lanes, 0, std::min(step, model.width - done)));
    }
    return gather(builder_.concat(pieces), row, [&](NodeId id) { return (graph_[id].param - low) / step; });
  }

  NodeId operation(const Row& row) {
    const Node& model = graph_[first_of(row)];
    const auto for_each_lane = [&](auto visit) {
      for (uint32_t k = 0; k < row.size(); ++k)
        if (row[k] != NodeId::None) visit(k, note(row[k]));
    };
    for_each_lane([](uint32_t, Note& lane) { lane.in_open_row = true; });
    std::vector<NodeId> operands;
    for (size_t i = 0; i < model.operands.size(); ++i) {
      Row below = row;
      for_each_lane([&](uint32_t k, Note&) { below[k] = graph_[row[k]].operands[i]; });
      operands.push_back(array(below));
    }
    const NodeId folded = builder_.add_like(graph_, model, operands);
    for_each_lane([&](uint32_t k, Note& lane) {
      lane.in_open_row = false;
      if (lane.array != NodeId::None) return;
      lane.array = folded;
      lane.copy = k;
    });
    return folded;
  }

  /// The last resort: each lane's value is computed by itself.
  NodeId singles(const Row& row) {
    std::vector<NodeId> parts;
    const uint32_t width = graph_[first_of(row)].width;
    for (auto at = row.begin(); at != row.end();) {
      const auto used = std::find_if(at, row.end(), [](NodeId id) { return id != NodeId::None; });
      parts.push_back(used == at ? single(*at) : builder_.constant(width * (used - at), 0));
      at = used == at ? at + 1 : used;
    }
    return builder_.spread(builder_.concat(parts), row.size());
  }

  static constexpr size_t kFewestInKind = 4;

  const Graph& graph_;
  Graph result_;
  Builder builder_;
  std::vector<Note> notes_;
  std::vector<uint32_t> new_register_;
  std::map<Row, NodeId> arrays_;
};

}  // namespace

Graph fold(const Graph& graph) { return Folder(graph).run(); }

}  // namespace verilane
