#include "codegen/ir/kernel/array.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "codegen/ir/graph/text.h"
#include "codegen/ir/graph/verify.h"

namespace verilane {
namespace {

class ArrayVerifier {
 public:
  explicit ArrayVerifier(const ArrayPlan& plan) : plan_(plan), has_value_(plan.graph.nodes.size()) {}

  std::optional<std::string> run() {
    if (plan_.homes.size() != has_value_.size() || plan_.cycle.empty()) return "the plan is incomplete";
    check(plan_.setup);
    for (const std::vector<Step>& function : plan_.cycle) check(function);
    if (plan_.stream) for_each_node(*plan_.stream, [&](NodeId id) { read(id); });
    return defect_;
  }

 private:
  using Kind = Home::Kind;

  void check(const std::vector<Step>& function) {
    for (const NodeId local : std::exchange(locals_, {})) has_value_[index_of(local)] = false;
    check_steps(function);
  }

  void check_steps(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      if (const auto* when = std::get_if<step::When>(&step)) {
        read(when->condition);
        std::vector<bool> before = has_value_;
        check_steps(when->steps);
        has_value_ = std::move(before);
        continue;
      }
      for_each_node(
          step, plan_.graph, [&](NodeId id) { read(id); }, [&](NodeId id) { define(id); });
      if (const auto* move = std::get_if<step::Move>(&step))
        require(fits(move->value, move->to), move->value, "is moved out of bounds");
      if (const auto* pass = std::get_if<step::Pass>(&step)) {
        passed_.resize(plan_.passed_locals, NodeId::None);
        const bool is_inside = pass->slot < passed_.size();
        require(is_inside && (!pass->is_taken || passed_[pass->slot] == pass->value), pass->value,
                "is not in its slot");
        if (is_inside) passed_[pass->slot] = pass->value;
      }
    }
  }

  void read(NodeId id) {
    const Kind kind = plan_.home(id).kind;
    require(fits(id, plan_.home(id)), id, "has no home that holds it");
    require(has_value_[index_of(id)] ||
                (kind != Kind::Local && kind != Kind::Fixed && kind != Kind::Scratch && kind != Kind::Thread),
            id, "is read before it is computed");
  }

  void define(NodeId id) {
    has_value_[index_of(id)] = true;
    if (plan_.home(id).kind == Kind::Local) locals_.push_back(id);
    read(id);
  }

  [[nodiscard]] bool fits(NodeId id, const Home& home) const {
    const uint64_t words = storage_words(plan_.graph[id].width, plan_.graph[id].copies);
    switch (home.kind) {
      case Kind::None: return false;
      case Kind::Literal:
      case Kind::Local: return words == 1;
      case Kind::Table:
        return home.index < plan_.tables.size() && plan_.tables[home.index].elements.size() == words;
      case Kind::Column: return home.index < plan_.columns.size();
      case Kind::State: return home.index + words <= plan_.layout.words;
      case Kind::Fixed: return 8 * (home.index + words) <= plan_.launch.fixed_bytes;
      case Kind::Scratch: return 8 * (home.index + words) <= plan_.launch.slot_bytes;
      case Kind::Row: return home.index + words <= plan_.row.words;
      case Kind::Thread:
        return plan_.graph[id].copies <= 32 * plan_.launch.threads && plan_.cycle.size() == 1;
    }
    return false;
  }

  void require(bool holds, NodeId id, std::string_view otherwise) {
    if (!holds && !defect_) defect_ = fmt::format("%{} {}", index_of(id), otherwise);
  }

  const ArrayPlan& plan_;
  std::vector<bool> has_value_;
  std::vector<NodeId> locals_;  ///< Of the function that is being checked.
  std::vector<NodeId> passed_;
  std::optional<std::string> defect_;
};

std::string text_of(const Home& home) {
  constexpr std::array kNames = {"none",  "literal", "local",   "table", "column",
                                 "state", "fixed",   "scratch", "row",   "thread"};
  const std::string name = kNames.at(static_cast<size_t>(home.kind));
  return home.is_scalar() ? name : fmt::format("{}[{}]", name, home.index);
}

std::string text_of(const step::Compute& compute) {
  constexpr std::array kNames = {"local", "single", "words", "carry", "deposit", "transpose", "bytes"};
  return kNames.at(static_cast<size_t>(compute.method));
}
std::string text_of(const PlaneLoop& loop) {
  return fmt::format("loop copies {} lookups {} registers ({})", loop.copies, loop.logic.luts.size(),
                     fmt::join(loop.registers, " "));
}
std::string text_of(const step::Shift& shift) {
  std::string text = "shift";
  for (const step::Shift::Range& range : shift.ranges) {
    text += fmt::format(" from {} by", range.first);
    for (const step::Shift::Term& term : range.terms) text += fmt::format(" {}", term.by);
  }
  return text;
}
std::string text_of(const step::Pick& pick) {
  return fmt::format("pick table[{}] table[{}]", pick.starts, pick.moves);
}
std::string text_of(const step::Move& move) {
  return fmt::format("move {} to {}", text_of(move.from), text_of(move.to));
}
std::string text_of(const step::WriteMemory& write) { return fmt::format("write memory {}", write.memory); }
std::string text_of(const step::Commit& commit) { return fmt::format("commit register {}", commit.reg); }
std::string text_of(const step::Pass& pass) {
  return fmt::format("{} slot {}", pass.is_taken ? "take" : "give", pass.slot);
}
std::string text_of(const step::Barrier& /*barrier*/) { return "barrier"; }
std::string text_of(const step::When& when) { return fmt::format("when %{}", index_of(when.condition)); }

std::string text_of(const std::vector<Step>& steps, const ArrayPlan& plan, const std::string& indent = "  ") {
  std::string text;
  for (const Step& step : steps) {
    text += indent + std::visit([](const auto& kind) { return text_of(kind); }, step);
    if (const auto* when = std::get_if<step::When>(&step)) {
      text += '\n' + text_of(when->steps, plan, indent + "  ");
      continue;
    }
    NodeId last = NodeId::None;  // A loop reads many planes of one node.
    for_each_node(
        step, plan.graph,
        [&](NodeId id) { text += std::exchange(last, id) == id ? "" : fmt::format(" %{}", index_of(id)); },
        [&](NodeId id) { text += fmt::format(" -> %{} in {}", index_of(id), text_of(plan.home(id))); });
    text += step.first_thread.value_or(0) != 0 ? fmt::format(" from thread {}\n", *step.first_thread) : "\n";
  }
  return text;
}

}  // namespace

double ArrayPlan::instructions_per_cycle() const {
  if (stream) return static_cast<double>(stream->many_cycles.logic.luts.size()) / stream->many_cycles.cycles;
  size_t count = 0;
  for (const std::vector<Step>& function : cycle)
    for (const Step& step : function)
      if (const auto* loop = std::get_if<PlaneLoop>(&step)) count += loop->logic.luts.size();
  return static_cast<double>(count);
}

uint64_t items_of(const step::Compute& compute, const Graph& graph) {
  const Node& node = graph[compute.node];
  switch (compute.method) {
    case step::Compute::Method::Words: return storage_words(node.width, node.copies);
    case step::Compute::Method::Transpose:
      return words_for(node.op == Op::Pack ? graph[node.operands[0]].copies : node.copies);
    case step::Compute::Method::Bytes:
      return node.op == Op::Pack ? 8 * words_for(node.width) : node.width * ceil_div(node.copies, 8);
    default: return 0;
  }
}

void for_each_node(const Step& step, const Graph& graph, const VisitNode& read, const VisitNode& define) {
  const auto compute = [&](NodeId id) {
    std::ranges::for_each(graph[id].operands, std::cref(read));
    define(id);
  };
  if (const auto* word = std::get_if<step::Compute>(&step)) compute(word->node);
  if (const auto* shift = std::get_if<step::Shift>(&step)) compute(shift->node);
  if (const auto* pick = std::get_if<step::Pick>(&step)) compute(pick->node);
  if (const auto* loop = std::get_if<PlaneLoop>(&step)) {
    const std::vector<bool> is_read = loop->logic.inputs_read();
    for (size_t i = 0; i < loop->reads.size(); ++i)
      if (is_read[i]) read(loop->reads[i].node);
    std::ranges::for_each(loop->results, std::cref(define));
  }
  if (const auto* move = std::get_if<step::Move>(&step)) read(move->value);
  if (const auto* write = std::get_if<step::WriteMemory>(&step))
    for (const NodeId part : {write->port.address, write->port.data, write->port.mask}) read(part);
  if (const auto* commit = std::get_if<step::Commit>(&step)) read(graph.registers[commit->reg].next);
  if (const auto* pass = std::get_if<step::Pass>(&step)) (pass->is_taken ? define : read)(pass->value);
  if (const auto* when = std::get_if<step::When>(&step)) {
    read(when->condition);
    for (const Step& inner : when->steps) for_each_node(inner, graph, read, define);
  }
}

void for_each_node(const StreamPlan& stream, const VisitNode& read) {
  for (const auto& [id, window] : stream.windows) read(window.word);
  for (const Feed& feed : stream.feeds)
    read(stream.windows.contains(feed.node) ? stream.windows.at(feed.node).index : feed.node);
  for (const StreamLogic* body : {&stream.many_cycles, &stream.one_cycle, &stream.flush}) {
    const std::vector<bool> is_read = body->logic.inputs_read();
    for (size_t i = 0; i < body->reads.size(); ++i)
      if (is_read[i] && body->reads[i].from == StreamRead::From::Fixed) read(body->reads[i].plane.node);
  }
}

std::optional<std::string> find_defect(const ArrayPlan& plan) {
  if (std::optional<std::string> defect = find_defect(plan.graph)) return defect;
  return ArrayVerifier(plan).run();
}

std::string to_text(const ArrayPlan& plan) {
  std::string text = to_text(plan.graph);
  text += fmt::format("array kernel for {} columns ({}) counters ({})\nsetup\n{}", isa_name(plan.target.isa),
                      fmt::join(plan.columns, " "), fmt::join(plan.counters, " "), text_of(plan.setup, plan));
  for (const std::vector<Step>& function : plan.cycle) text += "cycle\n" + text_of(function, plan);
  if (!plan.stream) return text;
  const StreamPlan& stream = *plan.stream;
  text += fmt::format("stream copies {} feeds {} tallies {} planes {}\n", plan.launch.copies,
                      stream.feeds.size(), stream.tallies, stream.tally_planes);
  for (const auto& [id, window] : stream.windows)
    text +=
        fmt::format("  window %{} banks {} words {}\n", index_of(id), window.alignment, window.bank_words);
  for (const StreamLogic* body : {&stream.many_cycles, &stream.one_cycle, &stream.flush})
    text += fmt::format("  body cycles {} lookups {}\n", body->cycles, body->logic.luts.size());
  return text;
}

}  // namespace verilane
