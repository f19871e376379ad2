#include "codegen/passes/process/drivers.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/passes/process/feedback.h"
#include "codegen/passes/process/names.h"
#include "codegen/passes/process/prover.h"
#include "codegen/passes/process/triggers.h"

namespace verilane::process {
namespace {

/// One process's part in some bits.
struct Source : Activation::Write {
  size_t process = 0;
  NodeId opens = NodeId::None;  ///< Of a latch.
};

/// Bits that have the same sources throughout, in the order of their processes.
using Span = std::vector<Source>;

class DriverBuilder {
 public:
  DriverBuilder(Setting& setting, std::span<const Activation> activations)
      : setting_(setting),
        program_(setting.program),
        graph_(setting.graph),
        draft_(setting.draft),
        activations_(activations),
        triggers_(setting, activations) {}

  std::vector<Conflict> run(const std::map<VariableId, size_t>& memories) {
    // Logic goes first, since a register asks which of its values are constant, and which clocks are one.
    std::vector<Span> held;
    for (Span& span : find_spans()) {
      const auto is_clocked = [&](const Source& source) { return !process(source).edges.empty(); };
      const bool drives_input = setting_.usage(variable(span[0])).is_input;
      if (drives_input ||
          (span.size() > 1 && !(wire(span[0]).is_read && std::ranges::all_of(span, is_clocked)))) {
        add_conflict(span);
      } else if (is_clocked(span[0])) {
        add_leaves(span, held);
      } else {
        add_logic(span[0], held);
      }
    }
    std::ranges::stable_sort(held, {}, [](const Span& span) { return span[0].process; });
    for (const Span& span : held) add_state(span);
    for (size_t i = 0; i < activations_.size(); ++i) {
      add_effects(i, memories);
      add_postponed(i);
    }
    return std::move(conflicts_);
  }

 private:
  [[nodiscard]] const Process& process(const Source& source) const {
    return setting_.survey.processes[source.process];
  }
  [[nodiscard]] Location location(const Source& source) const { return process(source).routine->location; }
  Wire& wire(const Source& source) { return draft_[source.wire]; }
  VariableId variable(const Source& source) { return wire(source).variable; }
  [[nodiscard]] uint32_t width(const Source& source) const { return draft_.width(source.value); }
  [[nodiscard]] uint32_t end(const Source& source) const { return source.first + width(source); }

  Source part(Source source, uint32_t first, uint32_t end) {
    source.value = draft_.extract(source.value, first - source.first, end - first);
    source.first = first;
    return source;
  }

  std::vector<Span> find_spans() {
    std::vector<Source> sources;
    for (size_t i = 0; i < activations_.size(); ++i)
      for (const Activation::Write& write : activations_[i].writes) sources.push_back({write, i});
    std::ranges::stable_sort(sources, {},
                             [](const Source& source) { return std::pair(source.wire, source.first); });
    std::vector<Span> spans;
    Span open;
    uint32_t at = 0;
    for (auto next = sources.begin(); next != sources.end() || !open.empty();) {
      const WireId id = open.empty() ? next->wire : open[0].wire;
      if (open.empty()) at = next->first;
      for (; next != sources.end() && next->wire == id && next->first == at; ++next) open.push_back(*next);
      uint32_t until = next != sources.end() && next->wire == id ? next->first : UINT32_MAX;
      for (const Source& source : open) until = std::min(until, end(source));
      Span& span = spans.emplace_back();
      for (const Source& source : open) span.push_back(part(source, at, until));
      std::ranges::sort(span, {}, &Source::process);
      at = until;
      std::erase_if(open, [&](const Source& source) { return end(source) == at; });
    }
    return spans;
  }

  /// State that nothing can see is left out.
  void add_leaves(const Span& span, std::vector<Span>& held) {
    const VariableId id = variable(span[0]);
    if (!wire(span[0]).is_read && (!is_named(program_, id) || setting_.usage(id).is_scratch)) return;
    for (uint32_t first = span[0].first, until = 0; first < end(span[0]); first = until) {
      until = std::min(leaf_at(program_, id, first).end, end(span[0]));
      Span& leaf = held.emplace_back();
      for (const Source& source : span) leaf.push_back(part(source, first, until));
    }
  }

  void add_conflict(const Span& span) {
    const VariableId id = variable(span[0]);
    Diagnostic error = {Severity::Error,
                        "conflicting-drivers",
                        setting_.where(location(span.back())),
                        fmt::format("'{}' has more than one driver", name_of(program_, id)),
                        "",
                        "assign it in one place, or let all but one driver be z"};
    for (const Source& other : std::span(span).first(std::min<size_t>(span.size() - 1, 8)))
      error.detail += fmt::format("{}: note: it is also driven here\n", setting_.where(location(other)));
    if (setting_.usage(id).is_input) throw Error(Fault::Input, std::move(error));
    const uint32_t bits = width(span[0]);
    conflicts_.push_back({id, graph_.registers.size(), std::move(error)});
    wire(span[0]).drivers[span[0].first] = add_hidden(Bits(bits), location(span[0]));
  }

  // Logic and latches.

  bool always_holds(NodeId condition) {
    if (draft_.literal(condition) != nullptr) return draft_.is_ones(condition);
    const auto [entry, is_new] = tautologies_.try_emplace(condition);
    if (is_new) entry->second = Prover(draft_, SIZE_MAX, 20'000).never_holds(draft_.invert(condition));
    return entry->second;
  }

  /// In `f(f(x))`, what a static function holds can reach its own latch by way of the inner call. What it
  /// then keeps depends on how often a simulator runs the process, so 0 serves as well.
  void cut_nested_calls(const Source& source, Update& update) {
    Cofactor cleared(draft_, {source.wire, 0, wire(source).width}, false);
    const std::pair cut = {cleared(update.happens), cleared(update.value)};
    draft_.set_location(location(source));
    if (cut == std::pair(update.happens, update.value)) return;
    std::tie(update.happens, update.value) = cut;
    warn_of_static(source);
  }

  void warn_of_static(const Source& source) {
    setting_.warn("shared-static", program_[variable(source)].location,
                  fmt::format("'{}' can keep a value between calls, which do not all share it",
                              name_of(program_, variable(source))),
                  "assign it on every path, or make the subroutine automatic");
  }

  void add_logic(const Source& source, std::vector<Span>& held) {
    if (!source.may_keep) {
      wire(source).drivers[source.first] = source.value;
      return;
    }
    draft_.set_location(location(source));
    for (Update update : FeedbackTracer(draft_, source.wire).trace(source.value, source.first)) {
      if (update.value == NodeId::None) continue;
      if (always_holds(update.happens)) {
        wire(source).drivers[update.first] = update.value;
        continue;
      }
      if (setting_.usage(variable(source)).is_local) cut_nested_calls(source, update);
      add_leaves({{{source.wire, update.first, update.value}, source.process, update.happens}}, held);
      const program::Variable& declared = program_[variable(source)];
      if (process(source).routine->kind == program::Routine::Kind::Comb && wire(source).is_read &&
          !declared.is_hidden())
        setting_.warn("comb-latch", location(source),
                      fmt::format("'{}' is not assigned on every path, so it is a latch", declared.name),
                      "give it a value at the top of the block");
    }
  }

  // Registers.

  NodeId add_hidden(const Bits& initial, Location where) {
    const auto bits = static_cast<uint32_t>(initial.width());
    graph_.registers.push_back(
        {fmt::format("$held{}", graph_.registers.size()), bits, 1, initial, Bits(bits)});
    graph_.registers.back().location = where;
    return draft_.state(graph_.registers.size() - 1);
  }

  /// The register that holds the bits, and drives their wire. It lasts until the next is added.
  Register& add_register(const Source& source) {
    const VariableId id = variable(source);
    const program::StartingValue& start = setting_.start_of(id);
    const uint32_t bits = width(source);
    std::string name = name_of(program_, id) + part_name(program_, id, source.first, bits);
    if (const size_t earlier = names_[name]++; earlier > 0) name += fmt::format("${}", earlier);
    graph_.registers.push_back({std::move(name), bits, 1, start.value.extract(source.first, bits),
                                start.unknown.extract(source.first, bits)});
    graph_.registers.back().location = location(source);
    graph_.registers.back().scope = setting_.scope_of(id);
    wire(source).drivers[source.first] = draft_.state(graph_.registers.size() - 1);
    return graph_.registers.back();
  }

  /// Offers a register that holds only part of a variable as a net of its own.
  void name_part(const Source& source, size_t index) {
    const Register& reg = graph_.registers[index];
    const bool is_whole = part_name(program_, variable(source), source.first, reg.width).empty();
    if (!is_whole && is_named(program_, variable(source)) && source.wire == wire_of(variable(source)))
      graph_.nets.push_back(
          {reg.name, reg.width, false, wire(source).drivers[source.first], Effect::None, reg.scope});
  }

  void add_state(const Span& span) {
    const Source& source = span[0];
    draft_.set_location(location(source));
    if (source.wire != wire_of(variable(source))) warn_of_static(source);
    const size_t index = graph_.registers.size();
    if (source.opens != NodeId::None) {
      Register& reg = add_register(source);
      reg.load = source.opens;
      reg.load_value = source.value;
    } else if (span.size() > 1 || !add_flip_flop(source)) {
      add_edge_registers(span);
    } else {
      return;
    }
    if (!conflicts_.empty() && conflicts_.back().stand_in == index) return;
    name_part(source, index);
  }

  /// Whether it is constant, perhaps by way of ports.
  bool is_fixed(NodeId id) {
    if (const auto [entry, is_new] = fixed_.try_emplace(id, false); !is_new) return entry->second;
    if (const std::optional<Tap> tap = draft_.tap_of(id)) {
      const NodeId driver = draft_.driver_of(*tap);
      return fixed_[id] = driver != NodeId::None && is_fixed(driver);
    }
    const Node node = draft_.node(id);
    return fixed_[id] = (node.op == Op::Const || works_per_copy(node.op)) &&
                        std::ranges::all_of(node.operands, [&](NodeId operand) { return is_fixed(operand); });
  }

  /// The usual shape: every trigger but one is a reset, under which the bits keep their values or take
  /// constants. Such resets act by level. Returns false for any other shape.
  bool add_flip_flop(const Source& source) {
    std::vector<Edge> edges = process(source).edges;
    std::vector<std::pair<NodeId, Update>> resets;  // Each with its level, the strongest first.
    NodeId next = source.value;
    for (size_t i = 0; i < edges.size() && edges.size() > 1;) {
      const Edge edge = edges[i++];
      if (!triggers_.is_control(source.process, edge) ||
          std::ranges::count(edges, Edge{edge.variable, edge.bit, !edge.rises}) != 0)
        continue;
      const std::vector<Update> updates =
          FeedbackTracer(draft_, source.wire)
              .trace(triggers_.given(source.process, edge, true, next), source.first);
      if (updates.size() > 1) {
        for (const Update& update : updates)
          add_state({part(source, update.first, update.first + update.width)});
        return true;
      }
      if (updates[0].value != NodeId::None && !(is_fixed(updates[0].happens) && is_fixed(updates[0].value)))
        continue;
      resets.emplace_back(triggers_.level_of(edge), updates[0]);
      next = triggers_.given(source.process, edge, false, next);
      std::erase(edges, edge);
      i = 0;
    }
    if (edges.size() > 1 && wire(source).is_read) return false;
    // What nothing reads, such as a temporary, need not bring further clocks into the design.
    const Edge clock = std::ranges::min(
        edges, {}, [&](const Edge& edge) { return triggers_.is_control(source.process, edge); });

    NodeId load = draft_.bit(false);
    NodeId load_value = NodeId::None;
    for (auto reset = resets.rbegin(); reset != resets.rend(); ++reset) {
      const auto& [level, update] = *reset;
      if (!draft_.is_ones(update.happens)) next = source.value;
      load = draft_.is_ones(update.happens) ? draft_.either(level, load)
                                            : draft_.mux(level, update.happens, load);
      if (update.value != NodeId::None)
        load_value = load_value == NodeId::None ? update.value : draft_.mux(level, update.value, load_value);
    }
    next = triggers_.given(source.process, clock, true, next);
    Register& reg = add_register(source);
    reg.clock = triggers_.clock_of(source.process, clock);
    reg.next = next;
    reg.load = load_value == NodeId::None ? NodeId::None : load;
    reg.load_value = load_value;
    name_part(source, graph_.registers.size() - 1);
    return true;
  }

  /// One edge of one signal, by whatever names processes know it.
  struct Tick {
    NodeId origin = NodeId::None;
    bool rises = true;
    std::map<size_t, Edge> edges;  ///< By process.
  };

  std::vector<Tick> ticks_of(const Span& span) {
    std::vector<Tick> ticks;
    for (const Source& source : span)
      for (const Edge& edge : process(source).edges) {
        const NodeId origin = draft_.origin_of(triggers_.signal_of(edge));
        auto tick = std::ranges::find(ticks, std::pair(origin, edge.rises),
                                      [](const Tick& each) { return std::pair(each.origin, each.rises); });
        if (tick == ticks.end()) tick = ticks.insert(tick, {origin, edge.rises});
        tick->edges.emplace(source.process, edge);
      }
    return ticks;
  }

  /// Whether `tick` comes in the step in which `other` does. An edge samples a latch's value from before the
  /// step, so one that is always open tells what a signal was.
  NodeId comes_with(const Tick& tick, const Tick& other) {
    if (tick.origin == other.origin) return draft_.bit(tick.rises == other.rises);
    const auto [entry, is_new] = earlier_levels_.try_emplace(tick.origin);
    if (is_new) {
      const auto& [number, edge] = *tick.edges.begin();
      entry->second = add_hidden(setting_.start_of(edge.variable).value.extract(edge.bit, 1),
                                 setting_.survey.processes[number].routine->location);
      graph_.registers.back().load = draft_.bit(true);
      graph_.registers.back().load_value = tick.origin;
    }
    const auto [high, low] =
        tick.rises ? std::pair(tick.origin, entry->second) : std::pair(entry->second, tick.origin);
    return draft_.both(high, draft_.invert(low));
  }

  /// Processes that run together are taken in order, which is right unless one could see another's blocking
  /// store, and is surely a mistake if both always store.
  bool collide(const Span& span, const Tick& tick, const std::vector<std::vector<Update>>& updates) {
    size_t certain = 0;
    for (size_t i = 0; i < span.size() && tick.edges.size() > 1; ++i) {
      if (!tick.edges.contains(span[i].process)) continue;
      certain +=
          std::ranges::all_of(updates[i], [&](const Update& each) { return draft_.is_ones(each.happens); });
      if (span[i].is_blocking || certain > 1) return true;
    }
    return false;
  }

  /// The bits' value after `ticks[0]`, and any of the others that come with it.
  NodeId value_after(const Span& span, std::span<const Tick> ticks,
                     const std::vector<std::vector<Update>>& updates) {
    NodeId value = draft_.read({span[0].wire, span[0].first, width(span[0])});
    for (const bool is_blocking : {true, false})
      for (size_t i = 0; i < span.size(); ++i) {
        const size_t number = span[i].process;
        if (span[i].is_blocking != is_blocking) continue;
        NodeId runs = draft_.bit(false);
        for (const Tick& tick : ticks)
          if (tick.edges.contains(number) && !draft_.is_ones(runs))
            runs = draft_.either(runs, comes_with(tick, ticks[0]));
        const auto edge = ticks[0].edges.find(number);
        const auto now = [&](NodeId id) {
          return edge == ticks[0].edges.end() ? id : triggers_.given(number, edge->second, true, id);
        };
        std::vector<NodeId> parts;
        for (const Update& update : updates[i]) {
          parts.push_back(draft_.extract(value, update.first - span[0].first, update.width));
          if (update.value == NodeId::None) continue;
          const NodeId happens = draft_.both(runs, now(update.happens));
          parts.back() = draft_.mux(happens, now(update.value), parts.back());
        }
        value = draft_.concat(std::move(parts));
      }
    return value;
  }

  /// Any other shape acts on its edges. A register has one clock, so each edge gets a register, and the value
  /// is the exclusive or of them all. If several edges come together, the first acts for all.
  void add_edge_registers(const Span& span) {
    const std::vector<Tick> ticks = ticks_of(span);
    FeedbackTracer tracer(draft_, span[0].wire);
    std::vector<std::vector<Update>> updates;
    for (const Source& source : span) updates.push_back(tracer.trace(source.value, source.first));
    if (std::ranges::any_of(ticks, [&](const Tick& tick) { return collide(span, tick, updates); }))
      return add_conflict(span);

    const size_t first = graph_.registers.size();
    add_register(span[0]);
    NodeId sum = draft_.state(first);
    for (size_t i = 1; i < ticks.size(); ++i)
      sum = draft_.binary(Op::Xor, sum, add_hidden(Bits(width(span[0])), location(span[0])));
    wire(span[0]).drivers[span[0].first] = sum;
    for (size_t i = 0; i < ticks.size(); ++i) {
      const NodeId own = draft_.state(first + i);
      NodeId next = value_after(span, std::span(ticks).subspan(i), updates);
      if (ticks.size() > 1) next = draft_.binary(Op::Xor, next, draft_.binary(Op::Xor, sum, own));
      for (size_t earlier = 0; earlier < i; ++earlier)
        next = draft_.mux(comes_with(ticks[earlier], ticks[i]), own, next);
      const auto& [number, edge] = *ticks[i].edges.begin();
      graph_.registers[first + i].clock = triggers_.clock_of(number, edge);
      graph_.registers[first + i].next = next;
    }
  }

  // Memories and statements.

  void add_effects(size_t number, const std::map<VariableId, size_t>& memories) {
    const std::vector<Edge>& edges = setting_.survey.processes[number].edges;
    for (const auto& [variable, port] : activations_[number].ports)
      for (const Edge& edge : edges) {
        const auto now = [&](NodeId id) { return triggers_.given(number, edge, true, id); };
        if (draft_.is_zero(now(port.mask))) continue;
        graph_.memories[memories.at(variable)].writes.push_back(
            {now(port.address), now(port.data), now(port.mask), triggers_.clock_of(number, edge)});
      }
    for (const Statement& statement : activations_[number].statements) {
      if (edges.empty()) graph_.statements.push_back(statement);
      for (const Edge& edge : edges) {
        const NodeId fires = triggers_.given(number, edge, true, statement.fires);
        if (draft_.is_zero(fires) && triggers_.is_control(number, edge)) continue;
        Statement& added = graph_.statements.emplace_back(statement);
        added.fires = fires;
        added.arguments = triggers_.given(number, edge, true, statement.arguments);
        added.clock = triggers_.clock_of(number, edge);
      }
    }
  }

  /// A register that flips at the process's edge makes an edge of its own, which sees the new values.
  void add_postponed(size_t number) {
    const Process& own = setting_.survey.processes[number];
    for (const auto& [is_reached, statements] : activations_[number].postponed) {
      for (Statement statement : own.edges.empty() ? statements : std::vector<Statement>()) {
        statement.fires = draft_.both(is_reached, statement.fires);
        graph_.statements.push_back(statement);
      }
      for (const Edge& edge : own.edges) {
        const NodeId happens = triggers_.given(number, edge, true, is_reached);
        if (draft_.is_zero(happens)) continue;
        const NodeId flips = add_hidden(Bits(1), own.routine->location);
        graph_.registers.back().clock = triggers_.clock_of(number, edge);
        graph_.registers.back().next = draft_.binary(Op::Xor, flips, happens);
        for (const NodeId clock : {flips, draft_.invert(flips)})
          for (const Statement& statement : statements)
            graph_.statements.emplace_back(statement).clock = clock;
      }
    }
  }

  Setting& setting_;
  const program::Program& program_;
  Graph& graph_;
  Draft& draft_;
  std::span<const Activation> activations_;
  Triggers triggers_;
  std::vector<Conflict> conflicts_;
  std::unordered_map<std::string, size_t> names_;
  std::unordered_map<NodeId, bool> tautologies_;
  std::unordered_map<NodeId, bool> fixed_;
  std::unordered_map<NodeId, NodeId> earlier_levels_;
};

}  // namespace

std::vector<Conflict> add_drivers(Setting& setting, std::span<const Activation> activations,
                                  const std::map<VariableId, size_t>& memories) {
  return DriverBuilder(setting, activations).run(memories);
}

}  // namespace verilane::process
