#include "codegen/passes/sequence/arrays/fold_arrays.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <set>

#include "codegen/ir/kernel/shape.h"
#include "codegen/passes/array/families.h"
#include "codegen/passes/sequence/arrays/graph_code.h"
#include "codegen/passes/sequence/arrays/region_graph.h"

namespace verilane::program {
namespace {

/// In operations on words.
struct Cost {
  uint64_t length = 0;
  double work = 0;

  void add(const Routine& routine) {
    constexpr uint64_t kLongestCopy = 128;  // A wider value is moved by a loop.
    constexpr double kShareOfBranch = 0.5;
    std::vector<double> runs = {1};
    for (const Instruction& step : routine.code) {
      if (step.code == Code::Loop) runs.push_back(runs.back() * static_cast<double>(step.n));
      if (step.code == Code::If) runs.push_back(runs.back() * kShareOfBranch);
      if (step.code == Code::End) runs.pop_back();
      const bool is_access = step.code == Code::Load || step.code == Code::Store;
      if ((!does_work(step.code) && !is_access) || step.code == Code::Not || step.code == kInside) continue;
      // An instruction of AVX-512 or a GPU takes about two gates, and any inversions.
      const double weight = is_access ? 2 : step.code <= Code::Xor ? 0.5 : 1;
      const uint64_t words =
          words32(std::max((is_access ? routine[step.operands[0]] : step).type.number, 1U));
      length += std::min(words, kLongestCopy);
      work += runs.back() * weight * static_cast<double>(words);
    }
  }
};

/// The inputs that these nodes read.
std::set<uint32_t> inputs_behind(const Graph& graph, const std::vector<NodeId>& roots) {
  std::set<uint32_t> inputs;
  const std::vector<bool> is_read = cone_of(graph, roots);
  for (size_t i = 0; i < is_read.size(); ++i)
    if (is_read[i] && graph.nodes[i].op == Op::Input) inputs.insert(graph.nodes[i].param);
  return inputs;
}

std::vector<NodeId> values_of(const RegionGraph::Updates& updates) {
  std::vector<NodeId> values;
  for (const auto& [reg, value] : updates) values.push_back(value);
  return values;
}

/// Writes the program without its region, the stand-ins, and their code.
class Folding {
 public:
  Folding(const Survey& survey, const ArrayRegion& region, const RegionGraph& folded, CopyLayout layout)
      : s_(survey),
        region_(region),
        graph_(folded.graph),
        made_{survey.source},
        code_(graph_, layout, tables_) {
    made_.tick = add_variable("$tick", 1);
    for (const auto* actors : {&region.logic, &region.clearers})
      for (const uint32_t actor : *actors) remove(actor);
    for (const Extent& input : region.inputs) inputs_.push_back(settled(input));
    add_domains(folded.domains);
    add_outputs();
  }

  [[nodiscard]] const Cost& cost() const { return cost_; }
  FoldedArrays take() { return std::move(made_); }

  /// Whether a path through logic leads from a stand-in back to it, which in the source it need not have
  /// done.
  [[nodiscard]] bool has_cycle() const {
    const interpret::Network network(made_.program);
    const std::vector<interpret::Network::Ranked>& ranked = network.ranked();
    for (size_t rank = 0; rank < ranked.size(); ++rank)
      if (index_of(ranked[rank].routine) >= s_.source.routines.size() &&
          (ranked[rank].cycle_end != rank + 1 || (rank > 0 && ranked[rank - 1].cycle_end > rank)))
        return true;
    return false;
  }

 private:
  using Script = std::function<void(Builder&)>;
  enum class Runs : uint8_t { Always, Rarely };

  void remove(uint32_t actor) {
    Routine& routine = made_.program.routines[index_of(s_.actors[actor].source)];
    routine = {.scope = routine.scope, .location = routine.location};
  }

  VariableId add_variable(std::string name, uint32_t width) {
    return tables_.add(Variable{.name = std::move(name), .scope = ScopeId{0}, .type = Type::bits(width)});
  }

  Routine routine_of(Routine::Kind kind, const Script& write) {
    Routine routine{.kind = kind, .scope = ScopeId{0}, .location = region_.location};
    Builder builder(tables_, routine);
    write(builder);
    return routine;
  }

  RoutineId add_logic(const Script& write) {
    Routine routine = routine_of(Routine::Kind::Assign, write);
    cost_.add(routine);
    return tables_.add(std::move(routine));
  }

  uint32_t add_code(Routine routine, Runs runs = Runs::Always) {
    const double work = cost_.work;
    cost_.add(routine);
    if (runs == Runs::Rarely) cost_.work = work;
    made_.code.push_back(std::move(routine));
    return made_.code.size() - 1;
  }
  uint32_t add_code(const Script& write) { return add_code(routine_of(Routine::Kind::Subroutine, write)); }
  static void call(Builder& b, uint32_t code) { b.act(Code::Call, {}, code); }

  /// The region's logic now runs with its processes, and must not see what others store in the same round.
  Extent settled(const Extent& input) {
    if (s_.writers_in_rounds({&input, 1}).empty()) return input;
    const VariableId copy = add_variable("$settled", input.end - input.first);
    add_logic([&](Builder& b) { b.store(copy, b.load(b.place_of(input))); });
    return {copy, 0, input.end - input.first};
  }

  /// The code for a domain's edge, and that for the commit after it.
  using EdgeAndCommit = std::pair<uint32_t, uint32_t>;

  EdgeAndCommit through_pending(const RegionGraph::Domain& domain) {
    const uint32_t edge = add_code(code_.write({inputs_, domain.at_edge}));
    return {edge, add_code(code_.write({inputs_, domain.at_commit}))};
  }

  /// An edge only notes the inputs, and the commit does its work. That passes over the state once where the
  /// other way takes three times, and the other way is left for a second edge before the commit.
  EdgeAndCommit in_place(const RegionGraph::Domain& domain) {
    std::vector<Extent> noted = inputs_;
    const std::set<uint32_t> read = inputs_behind(graph_, values_of(domain.at_edge));
    for (const uint32_t i : read)
      noted[i] = {add_variable("$noted", graph_.inputs[i].width), 0, graph_.inputs[i].width};
    const VariableId has_noted = add_variable("$has_noted", 1);
    const VariableId is_pending = add_variable("$is_pending", 1);
    const uint32_t both = add_code(code_.write({noted, domain.in_place}));
    const uint32_t catch_up = add_code(code_.write({noted, domain.catch_up}), Runs::Rarely);
    const uint32_t edge = add_code(code_.write({noted, domain.at_edge}), Runs::Rarely);
    const uint32_t commit = add_code(code_.write({noted, domain.at_commit}), Runs::Rarely);
    const uint32_t note = add_code([&](Builder& b) {
      b.when(b.load(has_noted), [&] {
        b.when(b.invert(b.load(is_pending)), [&] { call(b, catch_up); });
        call(b, edge);
        b.store(is_pending, b.constant(1, 1));
      });
      for (const uint32_t i : read) b.store(b.place_of(noted[i]), b.load(b.place_of(inputs_[i])));
      b.store(has_noted, b.constant(1, 1));
    });
    return {note, add_code([&](Builder& b) {
              b.when(
                  b.load(is_pending),
                  [&] {
                    call(b, edge);
                    call(b, commit);
                  },
                  [&] { call(b, both); });
              for (const VariableId flag : {has_noted, is_pending}) b.store(flag, b.constant(1, 0));
            })};
  }

  /// Only one can work in place, since it must commit before the others do.
  void add_domains(const std::vector<RegionGraph::Domain>& domains) {
    std::vector<size_t> order(domains.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](size_t i) {
      uint64_t bits = 0;
      for (const auto& [reg, value] : domains[i].in_place) bits += graph_.registers[reg].initial.width();
      return bits;
    });
    std::vector<std::pair<VariableId, uint32_t>> commits;
    for (const size_t i : order) {
      const double work = cost_.work;
      const auto [edge, commit] =
          i == order[0] && !domains[i].in_place.empty() ? in_place(domains[i]) : through_pending(domains[i]);
      const VariableId has_run = commits.emplace_back(add_variable("$has_run", 1), commit).first;
      const uint32_t code = add_code([&, edge = edge](Builder& b) {
        call(b, edge);
        b.store(has_run, b.constant(1, 1));
      });
      made_.parts.push_back(
          {add_process(region_.domains[i], domains[i]), code, static_cast<uint64_t>(cost_.work - work)});
    }
    made_.commit = add_code([&](Builder& b) {
      for (const auto& commit : commits) {
        b.when(b.load(commit.first), [&] { call(b, commit.second); });
        b.store(commit.first, b.constant(1, 0));
      }
    });
  }

  /// It takes the place of the domain's first.
  RoutineId add_process(const std::vector<uint32_t>& actors, const RegionGraph::Domain& domain) {
    Routine stand_in = routine_of(Routine::Kind::Always, [&](Builder& b) {
      std::vector<Value> triggers;
      for (const Event& event : s_.first_events(actors[0]))
        triggers.push_back(b.act(event.code, {b.place_of(event.extent)}));
      b.wait(triggers);
      for (const uint32_t input : inputs_behind(graph_, values_of(domain.at_edge)))
        b.load(b.place_of(inputs_[input]));
      b.act(Code::StoreLater, {b.variable(made_.tick), b.invert(b.load(made_.tick))});
    });
    stand_in.scope = s_.source_of(actors[0]).scope;
    stand_in.location = s_.source_of(actors[0]).location;
    for (const uint32_t actor : actors) remove(actor);
    const RoutineId first = s_.actors[actors[0]].source;
    made_.program.routines[index_of(first)] = std::move(stand_in);
    return first;
  }

  /// Outputs that read different inputs stay apart, since one may lead to an input of the other.
  void add_outputs() {
    constexpr size_t kMostApart = 16;
    std::map<std::set<uint32_t>, std::vector<size_t>> groups;
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      const std::set<uint32_t> inputs = inputs_behind(graph_, {graph_.outputs[i].value});
      (groups.size() < kMostApart || groups.contains(inputs) ? groups[inputs] : groups.rbegin()->second)
          .push_back(i);
    }
    for (const auto& group : groups) {
      GraphCode::Task task{inputs_};
      const RoutineId stand_in = add_logic([&](Builder& b) {
        std::vector<NodeId> values;
        for (const size_t i : group.second) values.push_back(graph_.outputs[i].value);
        for (const uint32_t input : inputs_behind(graph_, values)) b.load(b.place_of(inputs_[input]));
        b.load(made_.tick);
        for (const size_t i : group.second) {
          const VariableId result = add_variable("$result", graph_.outputs[i].width);
          task.results.emplace_back(result, graph_.outputs[i].value);
          b.store(b.place_of(region_.outputs[i]), b.load(result));
        }
      });
      const double work = cost_.work;
      const uint32_t code = add_code(code_.write(task));
      made_.parts.push_back({stand_in, code, static_cast<uint64_t>(cost_.work - work)});
    }
  }

  const Survey& s_;
  const ArrayRegion& region_;
  const Graph& graph_;
  FoldedArrays made_;
  Tables tables_{made_.program};
  GraphCode code_;
  Cost cost_;
  std::vector<Extent> inputs_;
};

/// Code that is spelled out takes about a second to compile for each few thousand operations, and long code
/// waits for its instructions to be fetched.
bool pays(const Cost& folded, uint64_t spelled_work) {
  constexpr uint64_t kSlowToCompile = 10000;
  return spelled_work >= kLeastFoldedWork && folded.length < 2 * spelled_work &&
         folded.work <= static_cast<double>(spelled_work * (spelled_work > kSlowToCompile ? 4 : 2));
}

FoldedArrays fold_best(const Survey& survey, const ArrayRegion& region) {
  const RegionGraph folded = fold_region(survey, region);
  std::unique_ptr<Folding> best;
  for (const CopyLayout layout : {CopyLayout::Sliced, CopyLayout::Words}) {
    const Graph& graph = folded.graph;
    if (!std::ranges::all_of(graph.nodes,
                             [&](const Node& node) { return GraphCode::can_write(graph, node, layout); }))
      continue;
    auto made = std::make_unique<Folding>(survey, region, folded, layout);
    if (!pays(made->cost(), folded.spelled_work)) continue;
    if (!best || made->cost().work < best->cost().work) best = std::move(made);
  }
  if (!best) throw input_error("too-large", "", "loops over them would cost more");
  if (best->has_cycle())
    throw input_error("comb-loop", "", "logic leads from their results back to their inputs");
  return best->take();
}

}  // namespace

std::optional<FoldedArrays> fold_arrays(const Program& program, const Wishes& wishes,
                                        std::vector<Diagnostic>& remarks) {
  if (!may_have_arrays(program)) return std::nullopt;
  Program unfolded_program = program;
  unfolded_program.routines.clear();
  Tables tables(unfolded_program);
  const Unfolded unfolded = unfold(program, tables);
  const Survey survey(program, unfolded_program, unfolded, wishes, Survey::Copies::Keep);
  const ArrayRegion region = find_array_region(survey, wishes, remarks);
  if (region.domains.empty()) return std::nullopt;
  try {
    return fold_best(survey, region);
  } catch (const Error& error) {
    if (error.fault() != Fault::Input) throw;
    uint64_t work = 0;
    for (const std::vector<uint32_t>& domain : region.domains)
      for (const uint32_t actor : domain) work += survey.of(actor).size;
    for (const uint32_t actor : region.logic) work += survey.of(actor).size;
    if (region.copies >= kFewestCopies && work >= 4 * kLeastFoldedWork)
      remarks.push_back(not_folded(program, region.location, region.copies, error.diagnostic().message));
    return std::nullopt;
  }
}

}  // namespace verilane::program
