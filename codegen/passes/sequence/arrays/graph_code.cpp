// Nodes with one copy are ordinary values. Logic on copies stays inside the loop that needs it, and only what
// moves between copies is stored.
#include "codegen/passes/sequence/arrays/graph_code.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "codegen/passes/gates/slice.h"
#include "codegen/passes/sequence/writer.h"

namespace verilane::program {
namespace {

/// Past this, a part-select reads words from memory.
constexpr uint32_t kWidestShifted = 256;

Code code_of(Op op) {
  static_assert(static_cast<int>(Op::Shl) - static_cast<int>(Op::Not) ==
                static_cast<int>(Code::Shl) - static_cast<int>(Code::Not));
  return static_cast<Code>(static_cast<int>(op) - static_cast<int>(Op::Not) + static_cast<int>(Code::Not));
}

/// The one-copy selects, each with its level, without which a node's value cannot matter.
using Guard = std::set<std::pair<NodeId, bool>>;

std::vector<std::optional<Guard>> find_guards(const Graph& graph, const std::vector<NodeId>& roots) {
  constexpr size_t kMostSelects = 4;
  std::vector<std::optional<Guard>> guards(graph.nodes.size());
  for (const NodeId root : roots) guards[index_of(root)].emplace();
  for (size_t i = guards.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    for (size_t side = 0; side < node.operands.size() && guards[i]; ++side) {
      Guard here = *guards[i];
      if (node.op == Op::Mux && side != 0 && graph[node.operands[0]].copies == 1 &&
          here.size() < kMostSelects)
        here.emplace(node.operands[0], side == 1);
      std::optional<Guard>& theirs = guards[index_of(node.operands[side])];
      if (theirs) std::erase_if(here, [&](const auto& select) { return !theirs->contains(select); });
      theirs = std::move(here);
    }
  }
  return guards;
}

}  // namespace

class GraphCode::TaskWriter {
 public:
  TaskWriter(const GraphCode& code, const Task& task, Routine& routine)
      : code_(code),
        task_(task),
        graph_(code.graph_),
        b_(code.tables_, routine),
        columns_(b_, code.layout_) {}

  void run() {
    std::vector<NodeId> roots;
    for (const auto& [index, next] : task_.registers) roots.push_back(next);
    for (const auto& [variable, node] : task_.results) roots.push_back(node);
    guards_ = find_guards(graph_, roots);

    // A loop reads only the copy that it stores, so all else is worked out before any register changes.
    std::vector<std::pair<VariableId, Value>> stores;
    for (const auto& [variable, node] : task_.results) stores.emplace_back(variable, single(node));
    std::map<uint32_t, Targets> by_copies;
    for (const auto& [index, next] : task_.registers) {
      const Register& reg = graph_.registers[index];
      if (reg.copies == 1) {
        stores.emplace_back(code_.registers_[index].variables[0], single(next));
      } else {
        by_copies[reg.copies].emplace_back(code_.registers_[index], next);
        prepare(next);
      }
    }
    for (const auto& [copies, targets] : by_copies) write_loop(targets);
    for (const auto& [variable, value] : stores) b_.store(variable, value);
  }

 private:
  using Targets = std::vector<std::pair<Columns, NodeId>>;

  void locate(NodeId id) { b_.set_location(graph_[id].location); }

  /// Whatever `write` needs must have been written, since no value may come out of a branch.
  void if_needed(NodeId id, const std::function<void()>& write) {
    Value is_needed = b_.constant(1, 1);
    for (const auto& [select, level] : *guards_[index_of(id)])
      is_needed = b_.binary(Code::And, is_needed, level ? single(select) : b_.invert(single(select)));
    locate(id);
    guards_[index_of(id)]->empty() ? write() : b_.when(is_needed, write);
  }

  // Nodes with one copy.

  [[nodiscard]] bool is_wide_window(const Node& node) const {
    return node.op == Op::Window && graph_[node.operands[0]].width > kWidestShifted;
  }

  [[nodiscard]] bool has_own_place(const Node& node) const {
    return node.op <= Op::State || node.op == Op::Pack || is_wide_window(node);
  }

  /// Where its value lies.
  Value place(NodeId id) {
    if (!places_.contains(id)) {
      const Extent made = store_single(id);
      places_[id] = made;
    }
    return b_.place_of(places_[id]);
  }

  Extent store_single(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::Input) return task_.inputs[node.param];
    if (node.op == Op::State) return {code_.registers_[node.param].variables[0], 0, node.width};
    if (node.op == Op::Pack) {
      const Columns& from = stored(node.operands[0]);
      const Extent to = columns_.room_to_pack(from);
      if_needed(id, [&] { columns_.pack(to, from); });
      return to;
    }
    if (is_wide_window(node)) {
      const VariableId to = columns_.scratch(round_up(node.width, 32));
      const Value from =
          has_own_place(graph_[node.operands[0]]) ? place(node.operands[0]) : single(node.operands[0]);
      const Value index = single(node.operands[1]);
      if_needed(id, [&] { columns_.window(to, from, index, node.param); });
      return {to, 0, node.width};
    }
    const VariableId to = columns_.scratch(node.width);
    if (const Bits* value = graph_.constant(id)) {
      const ConstantId initial = b_.tables().constant({*value});
      b_.tables().program().variables[index_of(to)].initial = initial;
    } else {
      b_.store(to, single(id));
    }
    return {to, 0, node.width};
  }

  Value single(NodeId id) {
    if (!singles_.contains(id)) {
      const Value made = compute_single(id);
      singles_[id] = made;
    }
    return singles_[id];
  }

  Value compute_single(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::Const) return b_.constant(*graph_.constant(id));
    if (has_own_place(node)) return b_.load(place(id));
    if (node.op == Op::Spread) return single(node.operands[0]);
    if (node.op == Op::Gather || node.op == Op::Pick) {
      const Columns& from = stored(node.operands[0]);
      const Value copy =
          node.op == Op::Pick ? single(node.operands[1]) : b_.constant(32, graph_.copy_maps[node.param][0]);
      locate(id);
      return columns_.pick(from, copy);
    }
    return operate(id, [&](NodeId operand) { return single(operand); });
  }

  /// An operation that works on each copy alone.
  Value operate(NodeId id, const std::function<Value(NodeId)>& value_of) {
    const Node& node = graph_[id];
    const Type type = Type::bits(node.width);
    const bool reads_place = node.op == Op::Window && graph_[node.operands[0]].copies == 1;
    std::vector<Value> in;
    for (const NodeId operand : node.operands)
      in.push_back(reads_place && in.empty() ? place(operand) : value_of(operand));
    locate(id);
    switch (node.op) {
      case Op::Extract: return b_.extract(in[0], node.param, node.width);
      case Op::Concat: return b_.concat(in);
      case Op::Repeat: return b_.replicate(in[0], node.width);
      case Op::Window:
        if (!reads_place) {
          const Value own = b_.variable(columns_.scratch(b_.width(in[0])));
          b_.store(own, std::exchange(in[0], own));
        }
        return b_.load(b_.add(Code::Index, type, in, 0, node.param));
      default: return b_.add(code_of(node.op), type, in);
    }
  }

  // Nodes with several.

  [[nodiscard]] bool is_worked_out_in_loop(NodeId id) const {
    return graph_[id].copies > 1 && works_per_copy(graph_[id].op) && !stored_.contains(id);
  }

  /// Writes all that a loop over this node will read.
  void prepare(NodeId id) {
    const Node& node = graph_[id];
    if (!prepared_.insert(id).second) return;
    if (node.copies == 1) return void(single(id));
    if (!is_worked_out_in_loop(id)) return void(stored(id));
    if (node.op == Op::Window && graph_[node.operands[0]].copies == 1 && code_.layout_ == CopyLayout::Words)
      place(node.operands[0]);
    for (const NodeId operand : node.operands) prepare(operand);
  }

  const Columns& stored(NodeId id) {
    if (!stored_.contains(id)) {
      Columns made = store_copies(id);
      stored_[id] = std::move(made);
    }
    return stored_[id];
  }

  Columns store_copies(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::State && node.copies > 1) return code_.registers_[node.param];
    Columns to = columns_.make(node.width, node.copies, graph_.constant(id));
    if (node.op == Op::Const) return to;
    if (node.copies == 1 || works_per_copy(node.op)) {
      prepare(id);
      if_needed(id, [&] { write_loop({{to, id}}); });
    } else if (node.op == Op::Spread) {
      const Value from = place(node.operands[0]);
      if_needed(id, [&] { columns_.spread(to, from); });
    } else {
      const Columns& from = stored(node.operands[0]);
      if_needed(id, [&] { columns_.gather(to, from, graph_.copy_maps[node.param]); });
    }
    return to;
  }

  void write_loop(const Targets& targets) {
    code_.layout_ == CopyLayout::Sliced ? write_sliced_loop(targets) : write_word_loop(targets);
  }

  void write_word_loop(const Targets& targets) {
    repeat(b_, targets[0].first.copies, Passes::Independent, [&](Value copy) {
      std::map<NodeId, Value> values;
      const std::function<Value(NodeId)> value_of = [&](NodeId id) {
        if (graph_[id].copies == 1) return singles_.at(id);
        if (values.contains(id)) return values[id];
        std::vector<Value> parts;
        if (is_worked_out_in_loop(id)) {
          parts.push_back(operate(id, value_of));
        } else {
          for (const VariableId column : stored_.at(id).variables)
            parts.push_back(b_.load(columns_.word(column, copy)));
        }
        return values[id] = b_.resize(b_.concat(parts), graph_[id].width);
      };
      std::vector<Value> results;
      for (const auto& [to, id] : targets) results.push_back(b_.resize(value_of(id), round_up(to.width, 32)));
      for (size_t i = 0; i < targets.size(); ++i)
        for (uint32_t first = 0; const VariableId column : targets[i].first.variables)
          b_.store(columns_.word(column, copy), b_.extract(results[i], 32 * first++, 32));
    });
  }

  /// What a gate's input is: a column, or else a word that is the same in every pass.
  struct Source {
    VariableId column = VariableId::None;
    Value word = Value::None;
  };

  std::optional<Wires> sources_of(NodeId id, Gates& gates, std::vector<Source>& sources) {
    const Node& node = graph_[id];
    // Looking through wiring shows which bits are equal, as those of a sign's extension are.
    if (is_worked_out_in_loop(id) || (node.copies == 1 && (node.op == Op::Concat || node.op == Op::Repeat)))
      return std::nullopt;
    Wires wires;
    for (uint32_t bit = 0; bit < node.width; ++bit) {
      if (const std::optional<Wire> same = constant_plane(graph_, id, bit)) {
        wires.push_back(*same);
        continue;
      }
      wires.push_back(gates.input());
      // A repeated bit would become a choice in the loop, which keeps a compiler from giving that to a
      // vector.
      sources.push_back(node.copies > 1
                            ? Source{stored_.at(id).variables[bit]}
                            : Source{.word = b_.binary(Code::Sub, b_.constant(32, 0),
                                                       b_.resize(b_.extract(single(id), bit, 1), 32))});
    }
    return wires;
  }

  void write_sliced_loop(const Targets& targets) {
    Gates gates;
    std::vector<Source> sources;
    Slicer slicer(graph_, gates, [&](NodeId id) { return sources_of(id, gates, sources); });
    std::vector<std::pair<VariableId, Wire>> stores;
    for (const auto& [to, id] : targets)
      for (size_t bit = 0; const Wire wire : slicer(id)) stores.emplace_back(to.variables[bit++], wire);
    std::map<VariableId, uint32_t> readers;
    for (uint32_t gate = 0; gate < gates.size(); ++gate)
      if (gates[gate].kind == Gate::Kind::Input) readers[sources[gates[gate].a.code].column] = gate;

    repeat(b_, columns_.words_for(targets[0].first.copies), Passes::Independent, [&](Value index) {
      std::vector<Value> values(gates.size(), Value::None);
      const std::function<Value(Wire)> value_of = [&](Wire wire) {
        const Gate& gate = gates[wire.gate()];
        Value& value = values[wire.gate()];
        if (value == Value::None && gate.is_logic()) {
          const Value a = value_of(gate.a);
          const Value b = value_of(gate.b);
          b_.set_location(gate.location);
          value = b_.binary(gate.kind == Gate::Kind::And ? Code::And : Code::Xor, a, b);
        } else if (value == Value::None && gate.kind == Gate::Kind::Input) {
          const Source& source = sources[gate.a.code];
          value = source.word != Value::None ? source.word : b_.load(columns_.word(source.column, index));
        } else if (value == Value::None) {
          value = b_.constant(32, 0);
        }
        return wire.inverted() ? b_.invert(value) : value;
      };
      // Each result is stored at once, which keeps few alive. Later ones may need what it replaces.
      for (const auto& [column, wire] : stores) {
        const Value result = value_of(wire);
        if (readers.contains(column)) value_of({2 * readers[column]});
        b_.store(columns_.word(column, index), result);
      }
    });
  }

  const GraphCode& code_;
  const Task& task_;
  const Graph& graph_;
  Builder b_;
  ColumnWriter columns_;
  std::vector<std::optional<Guard>> guards_;
  std::map<NodeId, Value> singles_;
  std::map<NodeId, Extent> places_;
  std::map<NodeId, Columns> stored_;
  std::set<NodeId> prepared_;
};

GraphCode::GraphCode(const Graph& graph, CopyLayout layout, Tables& tables)
    : graph_(graph), layout_(layout), tables_(tables) {
  Routine unused;
  Builder builder(tables, unused);
  for (const Register& reg : graph.registers)
    registers_.push_back(reg.copies > 1
                             ? ColumnWriter(builder, layout).make(reg.width, reg.copies, &reg.initial)
                             : Columns{{tables.add(Variable{.name = '$' + reg.name,
                                                            .scope = ScopeId{0},
                                                            .type = Type::bits(reg.width),
                                                            .initial = tables.constant({reg.initial})})}});
}

Routine GraphCode::write(const Task& task) {
  Routine routine{.scope = ScopeId{0}};
  TaskWriter(*this, task, routine).run();
  return routine;
}

bool GraphCode::can_write(const Graph& graph, const Node& node, CopyLayout layout) {
  constexpr uint32_t kWidestInCopy = 1024;
  constexpr uint32_t kWidestSlicedTable = 8192;
  const bool is_sliced = node.copies > 1 && layout == CopyLayout::Sliced;
  if (node.copies > 1 && node.width > kWidestInCopy) return false;
  if (node.op == Op::Mul) return node.width <= (is_sliced ? 64 : 256);
  if (node.op == Op::Div || node.op == Op::Rem) return node.width <= 64;
  return node.op != Op::MemRead &&
         (node.op != Op::Window || !is_sliced || graph[node.operands[0]].width <= kWidestSlicedTable);
}

}  // namespace verilane::program
