// Superword-level parallelism (Larsen and Amarasinghe, 2000) with thousands of copies: families of registers
// seed rows of nodes, one node a copy, and a row whose nodes do the same thing becomes one node over the
// rows of their operands. The result is built from finished nodes only, so no false loop can arise.
#include "codegen/passes/array/fold.h"

#include <algorithm>
#include <numeric>

#include "codegen/ir/graph/builder.h"
#include "codegen/passes/array/families.h"
#include "codegen/passes/word/rewrite.h"

namespace verilane {
namespace {

// Logic that brings the copies of an array together. Each takes a count, since one copy may stand for all.

[[nodiscard]] constexpr bool can_reduce(Op op) { return op >= Op::And && op <= Op::Add; }

NodeId side_by_side(Builder& builder, NodeId copies, uint32_t count) {
  return builder.copies(copies) > 1 ? builder.pack(copies) : builder.concat(std::vector(count, copies));
}

/// The And, Or, Xor or sum of all copies.
NodeId reduce_copies(Builder& builder, Op op, NodeId copies, uint32_t count) {
  if (op == Op::And) return builder.invert(reduce_copies(builder, Op::Or, builder.invert(copies), count));
  if (builder.width(copies) == 1)
    return builder.unary(op == Op::Or ? Op::ReduceOr : Op::ReduceXor, side_by_side(builder, copies, count));
  // Each step lays the upper half of the copies over the lower.
  for (uint32_t half = 0; count > 1; count = half) {
    half = (count + 1) / 2;
    std::vector<uint32_t> lower(half);
    std::vector<uint32_t> upper(half, kNoCopy);
    std::iota(lower.begin(), lower.end(), 0);
    std::iota(upper.begin(), upper.begin() + count / 2, half);
    const NodeId low = builder.gather(copies, lower);
    copies = builder.binary(op, low, builder.gather(copies, upper));
  }
  return copies;
}

/// An old node for each copy. NodeId::None marks a copy whose value nothing uses.
using Row = std::vector<NodeId>;

NodeId first_of(const Row& row) { return std::ranges::min(row); }

bool is_uniform(const Row& row) {
  return std::ranges::all_of(
      row, [first = first_of(row)](NodeId id) { return id == first || id == NodeId::None; });
}

/// Whether part `i` of each Concat repeats the top bit of the part below. Copies that read a wide word name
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
  const Bits zeros(size_t{first.width} * family.copies);
  Register merged{family.name, first.width, family.copies, zeros, zeros};
  merged.location = first.location;
  for (const auto& [item, position] : family.members) {
    const Register& member = graph.registers[item];
    merged.initial.insert(size_t{position} * merged.width, member.initial);
    merged.undefined.insert(size_t{position} * merged.width, member.undefined);
    for (Origin origin : member.all_origins()) {
      origin.first += position * merged.width;
      merged.origins.push_back(std::move(origin));
    }
  }
  return merged;
}

/// The registers only have the names of an array. Their rows come apart, and each part is as long as the
/// whole.
struct NoArray : std::exception {};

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
    trace_copies();
    // Arrays go first, so that the logic around them finds their nodes already folded.
    std::vector<NodeId> nexts;
    for (const Family& family : families) {
      Row next(family.copies, NodeId::None);
      for (const auto& [item, position] : family.members) next[position] = graph_.registers[item].next;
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
    std::optional<uint32_t> reads_copy;  ///< The first copy of an array that its value comes from.
    bool is_vector = false;              ///< It holds the copies of an array side by side.
    bool in_open_row = false;
  };

  /// Nodes of one kind can be built together.
  enum class Way { Single, Folded, Constant, Field, Operation };
  using Kind = std::pair<Way, std::vector<uint32_t>>;

  Note& note(NodeId id) { return notes_[index_of(id)]; }

  std::vector<Family> merge_registers() {
    std::vector<Family> families = register_families(graph_);

    result_.registers.clear();
    std::vector<std::optional<uint32_t>> copy_of(graph_.registers.size());
    for (const Family& family : families) {
      for (const auto& [item, position] : family.members) {
        new_register_[item] = result_.registers.size();
        copy_of[item] = position;
      }
      result_.registers.push_back(merged_register(graph_, family));
    }
    for (size_t i = 0; i < graph_.registers.size(); ++i) {
      if (copy_of[i]) continue;
      new_register_[i] = result_.registers.size();
      result_.registers.push_back(graph_.registers[i]);
    }
    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      const Node& node = graph_.nodes[i];
      if (node.op != Op::State) continue;
      if (const std::optional<uint32_t> position = copy_of[node.param])
        notes_[i] = {
            .array = builder_.state(new_register_[node.param]), .copy = *position, .reads_copy = position};
    }
    return families;
  }

  void trace_copies() {
    for_each_root(graph_, [&](NodeId root) { ++note(root).readers; });
    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      const Node& node = graph_.nodes[i];
      Note& mine = notes_[i];
      mine.is_vector = node.op == Op::Pack;
      for (const NodeId id : node.operands) {
        Note& theirs = note(id);
        ++theirs.readers;
        mine.is_vector |= theirs.is_vector && works_per_bit(node.op);
        if (!mine.reads_copy) mine.reads_copy = theirs.reads_copy;
        if (node.op == Op::Extract &&
            (theirs.is_vector || (theirs.reads_copy && graph_[id].width / node.width >= kFewestCopies)))
          mine.reads_copy = node.param / node.width;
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
      // Copies side by side, as in a wide output or a readout, seed a row too.
      const auto end = std::find_if(at, node.operands.end(), [&](NodeId part) {
        return !note(part).reads_copy || graph_[part].width != graph_[*at].width;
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

  /// A chain or tree that combines a term from each copy seeds a row too. NodeId::None if `root` is none.
  NodeId reduction(NodeId root) {
    const Node& node = graph_[root];
    if (!can_reduce(node.op) || !note(root).reads_copy) return NodeId::None;
    Row terms;
    std::vector<NodeId> others;
    for (std::vector<NodeId> pending = node.operands; !pending.empty();) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (graph_[id].op == node.op && note(id).readers == 1 && note(id).array == NodeId::None &&
          note(id).reads_copy) {
        pending.insert(pending.end(), graph_[id].operands.begin(), graph_[id].operands.end());
      } else {
        (note(id).reads_copy ? terms : others).push_back(id);
      }
    }
    if (terms.size() < kFewestCopies) return NodeId::None;
    std::ranges::stable_sort(terms, {}, [&](NodeId id) { return note(id).reads_copy; });
    const NodeId copies = array(terms);
    builder_.set_location(node.location);
    NodeId total = reduce_copies(builder_, node.op, copies, terms.size());
    for (const NodeId other : others) total = builder_.binary(node.op, total, single(other));
    return total;
  }

  /// A node whose copy k is row[k], or one with a single copy if that serves every copy.
  NodeId array(const Row& row) {
    if (is_uniform(row)) return single(first_of(row));
    if (const auto known = arrays_.find(row); known != arrays_.end()) return known->second;

    // Copies at an array's edge differ from the rest: build each kind apart, and select by copy.
    NodeId result = NodeId::None;
    for (const auto& [way, part] : sort_by_kind(row)) {
      work_ += row.size();
      if (work_ > kLeastWork + kWorkForNode * graph_.nodes.size()) throw NoArray();
      const NodeId value = build(way, part);
      Bits copies(row.size());
      for (size_t k = 0; k < row.size(); ++k) copies.set_bit(k, part[k] != NodeId::None);
      result =
          result == NodeId::None ? value : builder_.mux(builder_.constant(copies, row.size()), value, result);
    }
    return arrays_[row] = result;
  }

  Kind kind_of(NodeId id, const std::map<NodeId, size_t>& fields) {
    const Node& node = graph_[id];
    if (note(id).array != NodeId::None) return {Way::Folded, {static_cast<uint32_t>(note(id).array)}};
    if (node.op == Op::Const) return {Way::Constant, {}};
    // A node met again below its own row is part of a chain across copies, which must run copy by copy.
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

    std::map<Kind, std::vector<size_t>> copies_by_kind;
    for (size_t k = 0; k < row.size(); ++k)
      if (row[k] != NodeId::None) copies_by_kind[kind_of(row[k], fields)].push_back(k);

    std::vector<std::pair<Way, Row>> parts;
    Row strays(row.size(), NodeId::None);
    for (const auto& [kind, copies] : copies_by_kind) {
      const bool rare = copies.size() < std::max(kFewestInKind, row.size() / 1024);
      const bool stray = kind.first == Way::Single || (rare && kind.first != Way::Constant);
      Row& part = stray ? strays : parts.emplace_back(kind.first, Row(row.size(), NodeId::None)).second;
      for (const size_t k : copies) part[k] = row[k];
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

  /// Parts of one word, evenly spaced: the word is spread over the copies.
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
      const NodeId copies =
          builder_.spread(builder_.resize(builder_.extract(word, low + done, inside), count * step), count);
      pieces.push_back(builder_.extract(copies, 0, std::min(step, model.width - done)));
    }
    return gather(builder_.concat(pieces), row, [&](NodeId id) { return (graph_[id].param - low) / step; });
  }

  NodeId operation(const Row& row) {
    const Node& model = graph_[first_of(row)];
    const auto for_each_copy = [&](auto visit) {
      for (uint32_t k = 0; k < row.size(); ++k)
        if (row[k] != NodeId::None) visit(k, note(row[k]));
    };
    for_each_copy([](uint32_t, Note& note) { note.in_open_row = true; });
    std::vector<NodeId> operands;
    for (size_t i = 0; i < model.operands.size(); ++i) {
      Row below = row;
      for_each_copy([&](uint32_t k, Note&) { below[k] = graph_[row[k]].operands[i]; });
      if (model.op == Op::Concat && i > 0 && all_extend_signs(graph_, row, i)) {
        const NodeId sign = builder_.extract(operands.back(), builder_.width(operands.back()) - 1, 1);
        operands.push_back(builder_.repeat(sign, graph_[model.operands[i]].width));
      } else {
        operands.push_back(array(below));
      }
    }
    const NodeId folded = builder_.add_like(graph_, model, operands);
    for_each_copy([&](uint32_t k, Note& note) {
      note.in_open_row = false;
      if (note.array != NodeId::None) return;
      note.array = folded;
      note.copy = k;
    });
    return folded;
  }

  /// The last resort: each copy's value is computed by itself.
  NodeId singles(const Row& row) {
    std::vector<NodeId> values;
    std::map<NodeId, uint32_t> places;
    for (const NodeId id : row)
      if (id != NodeId::None && places.emplace(id, values.size()).second) values.push_back(single(id));
    return gather(builder_.spread(builder_.concat(values), values.size()), row,
                  [&](NodeId id) { return places[id]; });
  }

  static constexpr size_t kFewestInKind = 4;
  static constexpr uint64_t kLeastWork = uint64_t{1} << 24;
  static constexpr uint64_t kWorkForNode = 32;

  const Graph& graph_;
  Graph result_;
  Builder builder_;
  std::vector<Note> notes_;
  std::vector<uint32_t> new_register_;
  std::map<Row, NodeId> arrays_;
  uint64_t work_ = 0;  ///< The places in all the rows that were built.
};

}  // namespace

Graph fold(const Graph& graph) try { return Folder(graph).run(); } catch (const NoArray&) {
  return graph;
}

}  // namespace verilane
