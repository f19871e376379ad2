// Superword-level parallelism (Larsen and Amarasinghe, 2000) with thousands of lanes: families of registers
// seed rows of nodes, one node a lane, and a row whose nodes do the same thing becomes one node over the
// rows of their operands. The result is built from finished nodes only, so no false loop can arise.
#include "codegen/passes/array/fold.h"

#include <algorithm>
#include <numeric>

#include "codegen/ir/graph/builder.h"
#include "codegen/passes/array/families.h"
#include "codegen/passes/word/rewrite.h"

namespace verilane {
namespace {

// Logic that brings the lanes of an array together. Each takes a count, since one copy may stand for all.

[[nodiscard]] constexpr bool can_reduce(Op op) { return op >= Op::And && op <= Op::Add; }

NodeId side_by_side(Builder& builder, NodeId lanes, uint32_t count) {
  return builder.copies(lanes) > 1 ? builder.pack(lanes) : builder.concat(std::vector(count, lanes));
}

/// The And, Or, Xor or sum of all lanes.
NodeId reduce_lanes(Builder& builder, Op op, NodeId lanes, uint32_t count) {
  if (op == Op::And) return builder.invert(reduce_lanes(builder, Op::Or, builder.invert(lanes), count));
  if (builder.width(lanes) == 1)
    return builder.unary(op == Op::Or ? Op::ReduceOr : Op::ReduceXor, side_by_side(builder, lanes, count));
  // Each step lays the upper half of the lanes over the lower.
  for (uint32_t half = 0; count > 1; count = half) {
    half = (count + 1) / 2;
    std::vector<uint32_t> lower(half);
    std::vector<uint32_t> upper(half, kNoCopy);
    std::iota(lower.begin(), lower.end(), 0);
    std::iota(upper.begin(), upper.begin() + count / 2, half);
    const NodeId low = builder.gather(lanes, lower);
    lanes = builder.binary(op, low, builder.gather(lanes, upper));
  }
  return lanes;
}

/// An old node for each lane. NodeId::None marks a lane whose value nothing uses.
using Row = std::vector<NodeId>;

NodeId first_of(const Row& row) { return std::ranges::min(row); }

bool is_uniform(const Row& row) {
  return std::ranges::all_of(
      row, [first = first_of(row)](NodeId id) { return id == first || id == NodeId::None; });
}

/// Whether part `i` of each Concat repeats the top bit of the part below. Lanes that read a wide word name
/// that bit differently from the others, and folding it by itself would hide that it is the sign.
bool all_extend_signs(const Graph& graph, const Row& row, size_t i) {
  const auto top_of = [&](NodeId id) {
    const Node& node = graph[id];
    return node.op == Op::Extract ? std::pair(node.operands[0], node.param + node.width)
                                  : std::pair(id, node.width);
  };
  return std::ranges::all_of(row, [&](NodeId id) {
    if (id == NodeId::None) return true;
    const Node& part = graph[graph[id].operands[i]];
    return part.op == Op::Repeat && top_of(part.operands[0]) == top_of(graph[id].operands[i - 1]);
  });
}

/// One register in place of a family's.
Register merged_register(const Graph& graph, const Family& family) {
  const Register& first = graph.registers[family.members[0].item];
  const Bits zeros(size_t{first.width} * family.lanes);
  Register merged{family.name, first.width, family.lanes, zeros, zeros};
  merged.location = first.location;
  for (const auto& [item, lane] : family.members) {
    const Register& member = graph.registers[item];
    merged.initial.insert(size_t{lane} * merged.width, member.initial);
    merged.undefined.insert(size_t{lane} * merged.width, member.undefined);
    for (Origin origin : member.all_origins()) {
      origin.first += lane * merged.width;
      merged.origins.push_back(std::move(origin));
    }
  }
  return merged;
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
    trace_lanes();
    // Arrays go first, so that the logic around them finds their nodes already folded.
    std::vector<NodeId> nexts;
    for (const Family& family : families) {
      Row next(family.lanes, NodeId::None);
      for (const auto& [item, lane] : family.members) next[lane] = graph_.registers[item].next;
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
    uint32_t readers = 0;
    std::optional<uint32_t> reads_lane;  ///< The first lane of an array that its value comes from.
    bool is_vector = false;              ///< It holds the lanes of an array side by side.
    bool in_open_row = false;
  };

  /// Nodes of one kind can be built together.
  enum class Way { Single, Folded, Constant, Field, Operation };
  using Kind = std::pair<Way, std::vector<uint32_t>>;

  Note& note(NodeId id) { return notes_[index_of(id)]; }

  std::vector<Family> merge_registers() {
    std::vector<NamedItem> names;
    names.reserve(graph_.registers.size());
    for (const Register& reg : graph_.registers)
      names.push_back({reg.copies == 1 ? std::string_view(reg.name) : "", reg.width});
    std::vector<Family> families = find_families(names);

    result_.registers.clear();
    std::vector<std::optional<uint32_t>> lane_of(graph_.registers.size());
    for (const Family& family : families) {
      for (const auto& [item, lane] : family.members) {
        new_register_[item] = result_.registers.size();
        lane_of[item] = lane;
      }
      result_.registers.push_back(merged_register(graph_, family));
    }
    for (size_t i = 0; i < graph_.registers.size(); ++i) {
      if (lane_of[i]) continue;
      new_register_[i] = result_.registers.size();
      result_.registers.push_back(graph_.registers[i]);
    }
    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      const Node& node = graph_.nodes[i];
      if (node.op != Op::State) continue;
      if (const std::optional<uint32_t> lane = lane_of[node.param])
        notes_[i] = {.array = builder_.state(new_register_[node.param]), .copy = *lane, .reads_lane = lane};
    }
    return families;
  }

  void trace_lanes() {
    for_each_root(graph_, [&](NodeId root) { ++note(root).readers; });
    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      const Node& node = graph_.nodes[i];
      Note& mine = notes_[i];
      mine.is_vector = node.op == Op::Pack;
      for (const NodeId id : node.operands) {
        Note& theirs = note(id);
        ++theirs.readers;
        mine.is_vector |= theirs.is_vector && works_per_bit(node.op);
        if (!mine.reads_lane) mine.reads_lane = theirs.reads_lane;
        if (node.op == Op::Extract &&
            (theirs.is_vector || (theirs.reads_lane && graph_[id].width / node.width >= kFewestCopies)))
          mine.reads_lane = node.param / node.width;
      }
    }
  }

  NodeId single(NodeId id) {
    if (note(id).single == NodeId::None) note(id).single = build_single(id);
    return note(id).single;
  }

  NodeId build_single(NodeId id) {
    const Node& node = graph_[id];
    if (note(id).array != NodeId::None) return builder_.gather(note(id).array, {note(id).copy});
    if (node.op == Op::State) return builder_.state(new_register_[node.param]);
    if (const NodeId total = reduction(id); total != NodeId::None) return total;
    std::vector<NodeId> operands;
    for (auto at = node.operands.begin(); at != node.operands.end();) {
      // Lanes side by side, as in a wide output or a readout, seed a row too.
      const auto end = std::find_if(at, node.operands.end(), [&](NodeId part) {
        return !note(part).reads_lane || graph_[part].width != graph_[*at].width;
      });
      if (end - at >= static_cast<std::ptrdiff_t>(kFewestCopies)) {
        operands.push_back(side_by_side(builder_, array(Row(at, end)), end - at));
        at = end;
      } else {
        operands.push_back(single(*at++));
      }
    }
    if (node.op == Op::Concat && operands.size() == 1) return operands[0];
    return builder_.add_like(graph_, node, operands);
  }

  /// A chain or tree that combines a term from each lane seeds a row too. NodeId::None if `root` is none.
  NodeId reduction(NodeId root) {
    const Node& node = graph_[root];
    if (!can_reduce(node.op) || !note(root).reads_lane) return NodeId::None;
    Row terms;
    std::vector<NodeId> others;
    for (std::vector<NodeId> pending = node.operands; !pending.empty();) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (graph_[id].op == node.op && note(id).readers == 1 && note(id).array == NodeId::None &&
          note(id).reads_lane) {
        pending.insert(pending.end(), graph_[id].operands.begin(), graph_[id].operands.end());
      } else {
        (note(id).reads_lane ? terms : others).push_back(id);
      }
    }
    if (terms.size() < kFewestCopies) return NodeId::None;
    std::ranges::stable_sort(terms, {}, [&](NodeId id) { return note(id).reads_lane; });
    const NodeId lanes = array(terms);
    builder_.set_location(node.location);
    NodeId total = reduce_lanes(builder_, node.op, lanes, terms.size());
    for (const NodeId other : others) total = builder_.binary(node.op, total, single(other));
    return total;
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
    std::vector<uint32_t> map(row.size(), kNoCopy);
    bool moves = builder_.copies(source) != row.size();
    for (uint32_t k = 0; k < row.size(); ++k) {
      if (row[k] == NodeId::None) continue;
      map[k] = copy_of(row[k]);
      moves |= map[k] != k;
    }
    return moves && builder_.copies(source) > 1 ? builder_.gather(source, map) : source;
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
    // Most of a word is best spread as all of it: rows then share that, and it cancels a Pack.
    if (low % step == 0 && builder_.width(word) % step == 0 && 2 * (high - low) > builder_.width(word)) {
      low = 0;
      high = builder_.width(word) - static_cast<uint32_t>(round_up(model.width, step));
    }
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
      if (model.op == Op::Concat && i > 0 && all_extend_signs(graph_, row, i)) {
        const NodeId sign = builder_.extract(operands.back(), builder_.width(operands.back()) - 1, 1);
        operands.push_back(builder_.repeat(sign, graph_[model.operands[i]].width));
      } else {
        operands.push_back(array(below));
      }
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
    std::vector<NodeId> values;
    std::map<NodeId, uint32_t> places;
    for (const NodeId id : row)
      if (id != NodeId::None && places.emplace(id, values.size()).second) values.push_back(single(id));
    return gather(builder_.spread(builder_.concat(values), values.size()), row,
                  [&](NodeId id) { return places[id]; });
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
