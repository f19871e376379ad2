#include "codegen/elaborate/to_netlist.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "codegen/elaborate/marked_signals.h"
#include "codegen/elaborate/start_program.h"
#include "codegen/ir/graph/builder.h"
#include "codegen/ir/graph/message.h"
#include "codegen/ir/graph/verify.h"
#include "codegen/ir/interpret/simulation.h"
#include "codegen/passes/plain/counters.h"
#include "codegen/passes/plain/make_plain.h"
#include "codegen/passes/process/to_graph.h"

namespace verilane::program {
namespace {

constexpr uint64_t kLoopPassesAtStart = 20'000'000;  // Beside two for each byte of state, to fill it.
constexpr size_t kMostPrintedAtStart = size_t{1} << 24;

Statement::Kind statement_kind(CheckKind kind) {
  if (kind == CheckKind::Cover) return Statement::Kind::Cover;
  const bool assumes = kind == CheckKind::Assume || kind == CheckKind::HandledAssume;
  return assumes ? Statement::Kind::Assume : Statement::Kind::Assert;
}

std::string task_of(ReportKind kind) {
  constexpr std::array kTasks = {"$info", "$warning", "$error", "$fatal", "$warning", "$fatal"};
  return kTasks.at(static_cast<size_t>(kind));
}

bool fails_lane(ReportKind kind) { return kind >= ReportKind::Error && kind != ReportKind::Violation; }

std::string as_format(std::string_view text) {
  std::string format;
  for (const char c : text) format.append(c == '%' ? 2 : 1, c);
  return format;
}

/// Warns of what time 0 leaves out, such as what only `verilane sim` does, once for each kind.
class Omissions {
 public:
  explicit Omissions(std::vector<Diagnostic>& warnings) : warnings_(warnings) {}

  void add(const std::string& where, const std::string& what, std::string help = "use verilane sim") {
    if (said_.insert(what).second)
      warnings_.push_back({Severity::Warning, "sim-only", where, what, "", std::move(help)});
  }
  void add(const Diagnostic& warning) {
    if (said_.insert(warning.where + warning.message).second) warnings_.push_back(warning);
  }
  void add_file_output(const std::string& where) {
    add(where, "a design writes no files when it runs under a stimulus");
  }

 private:
  std::vector<Diagnostic>& warnings_;
  std::set<std::string> said_;
};

/// Runs time 0, and notes its effects.
class Start final : public Host {
 public:
  Start(const Program& design, const std::vector<std::string>& plusargs, DesignFiles& files,
        Omissions& omissions)
      : start_(start_program(design)),
        files_(files),
        omissions_(omissions),
        simulation_(start_.program, options_for(design, plusargs), *this) {
    simulation_.run_step();
    const Outcome& outcome = simulation_.outcome();
    if (outcome.end == Outcome::End::Stuck)
      throw input_error("too-large", where(outcome.location),
                        fmt::format("time 0 does not end: {}", outcome.reason),
                        "check the loop's condition; a design that makes its own time needs verilane sim");
    if (printed_ > kMostPrintedAtStart)
      throw input_error("too-large", where(first_initial_block()),
                        fmt::format("time 0 prints more than {} bytes", kMostPrintedAtStart),
                        "use verilane sim");
    if (outcome.end != Outcome::End::Finished) return;
    const bool stopped = outcome.failure && outcome.failure->kind == "stop";
    if (stopped || !outcome.failure)
      say(stopped ? Statement::Kind::Fail : Statement::Kind::Finish, stopped ? "$stop" : "$finish", "",
          outcome.location);
  }

  [[nodiscard]] const Simulation& simulation() const { return simulation_; }
  /// Whether time 0 has code that stores to it.
  [[nodiscard]] bool may_assign(VariableId variable) const { return start_.assigned.contains(variable); }

  void add_statements(Graph& graph) {
    end_text();
    verilane::Builder builder(graph);
    for (auto& [statement, fires] : statements_) {
      builder.set_location(statement.location);
      statement.fires = builder.constant(1, fires ? 1 : 0);
      statement.once = true;
      graph.statements.push_back(std::move(statement));
    }
    add_marks(builder, graph);
  }

  void print(std::string_view text) override {
    if (has_room_for(text.size())) text_ += text;
  }
  void print_error(std::string_view text) override { print(text); }

  void report(ReportKind kind, std::string_view message, ScopeId /*scope*/, Location location) override {
    if (has_room_for(message.size() + sizeof(Noted)))
      say(fails_lane(kind) ? Statement::Kind::Fail : Statement::Kind::Print, task_of(kind), message,
          location);
  }

  void check(CheckKind kind, bool holds, std::string_view label, ScopeId scope, Location location) override {
    if (label == StartProgram::kWaits)
      throw input_error("timing-control", where(location),
                        "an initial block waits here, so the design makes its own time",
                        "run it with verilane sim; or make its clocks and resets inputs");
    if (label == StartProgram::kPrintsEarly)
      return omissions_.add(where(location), "an initial block prints only at time 0 under a stimulus");
    const auto [known, is_new] =
        checks_.try_emplace({location, scope, std::string(label)}, statements_.size());
    if (is_new)
      statements_.push_back(
          {{.kind = statement_kind(kind), .text = std::string(label), .location = location}});
    statements_[known->second].fires |= holds == (kind == CheckKind::Cover);
  }

  void mark(const Instruction& instruction, bool is_reached, uint64_t index, ScopeId scope) override {
    marks_[{&instruction, scope}][index] += is_reached ? 1 : 0;
  }

  std::FILE* open(const std::string& name, const std::string& mode, const std::string& place) override {
    if (mode.find_first_of("wa+") != std::string::npos) omissions_.add_file_output(place);
    return files_.open(name, mode, place);
  }

  void memory_file_problem(const Diagnostic& problem) override {
    Host::memory_file_problem(problem);
    omissions_.add(problem);
  }

  void dump(const Instruction& instruction, uint64_t /*depth*/) override {
    omissions_.add(where(instruction.location), "$dumpvars does nothing under a stimulus", "use --vcd");
  }

 private:
  struct Noted {
    Statement statement;
    bool fires = false;
  };

  /// Each has its count as its arguments. One that time 0 never came to is a hole, and so has a statement
  /// too.
  void add_marks(verilane::Builder& builder, Graph& graph) {
    for (const Routine& routine : start_.program.routines)
      for (const Instruction& step : routine.code) {
        if (!is_mark(step)) continue;
        for (uint64_t index = 0; const Point& point : points_of(step, start_.program, routine.scope)) {
          const uint64_t count = marks_[{&step, routine.scope}][index++];
          if (point.name.empty()) continue;
          graph.statements.push_back({.kind = Statement::Kind::Mark,
                                      .text = point_text(point),
                                      .fires = builder.constant(1, count != 0 ? 1 : 0),
                                      .arguments = builder.constant(64, count),
                                      .once = true,
                                      .location = step.location});
        }
      }
  }

  static SimulationOptions options_for(const Program& design, const std::vector<std::string>& plusargs) {
    SimulationOptions options = {plusargs};
    options.limits.loop_passes = kLoopPassesAtStart;
    for (const Variable& variable : design.variables)
      if (variable.type.is_bits()) options.limits.loop_passes += variable.type.number / 4;
    return options;
  }

  [[nodiscard]] const std::string& where(Location location) const {
    return start_.program.locations[location];
  }

  [[nodiscard]] Location first_initial_block() const {
    const std::vector<Routine>& routines = start_.program.routines;
    const auto found = std::ranges::find(routines, Routine::Kind::Initial, &Routine::kind);
    return found != routines.end() ? found->location : 0;
  }

  /// Past the limit the run goes on, so that an endless loop is refused as that, at its own line.
  bool has_room_for(size_t bytes) { return (printed_ += bytes) <= kMostPrintedAtStart; }

  void say(Statement::Kind kind, std::string task, std::string_view text, Location location) {
    if (!task.empty()) end_text();
    const Message message = {std::move(task), as_format(text)};
    statements_.push_back({{.kind = kind, .text = to_text(message), .location = location}, true});
  }

  void end_text() {
    if (!text_.empty()) say(Statement::Kind::Print, "", std::exchange(text_, {}), first_initial_block());
  }

  StartProgram start_;
  DesignFiles& files_;
  Omissions& omissions_;
  std::vector<Noted> statements_;
  std::map<std::tuple<Location, ScopeId, std::string>, size_t> checks_;
  std::map<std::pair<const Instruction*, ScopeId>, std::map<uint64_t, uint64_t>>
      marks_;         ///< Counts by index.
  std::string text_;  ///< Printed since the last statement.
  size_t printed_ = 0;
  Simulation simulation_;
};

using FailureActions = std::map<const Instruction*, const Instruction*>;

/// The Reports and Finishes that run just when an assertion or assumption has failed, each with that Check,
/// which is what ends the lane then.
FailureActions find_failure_actions(const Program& program) {
  FailureActions actions;
  for (const Routine& routine : program.routines) {
    const Instruction* latest = nullptr;
    struct Level {
      const Instruction* failed = nullptr;
      const Instruction* failed_after_else = nullptr;
    };
    std::vector<Level> levels(1);
    for (const Instruction& instruction : routine.code) {
      const Code code = instruction.code;
      if (code == Code::Check && static_cast<CheckKind>(instruction.n) != CheckKind::Cover &&
          !is_mark(instruction)) {
        latest = &instruction;
      } else if (opens_region(code)) {
        const bool tests =
            code == Code::If && latest != nullptr && instruction.operands[0] == latest->operands[0];
        levels.push_back({levels.back().failed, tests ? latest : nullptr});
        latest = nullptr;
      } else if (code == Code::Else) {
        if (levels.back().failed_after_else != nullptr)
          levels.back().failed = levels.back().failed_after_else;
      } else if (code == Code::End) {
        levels.pop_back();
      } else if ((code == Code::Report || code == Code::Finish) && levels.back().failed != nullptr) {
        actions[&instruction] = levels.back().failed;
      }
    }
  }
  return actions;
}

using UnknownBits = std::map<VariableId, Bits>;

/// The x and z in the variables' constant initial values, which a plain program has lost.
UnknownBits unknown_in_initials(const Program& source) {
  UnknownBits unknown;
  for (size_t i = 0; i < source.variables.size(); ++i) {
    if (source.variables[i].initial == ConstantId::None) continue;
    const auto& [value, x, z] = source[source.variables[i].initial];
    if (x.width() + z.width() > 0)
      unknown[static_cast<VariableId>(i)] = x.resized(value.width()) | z.resized(value.width());
  }
  return unknown;
}

class AfterStart final : public Surroundings {
 public:
  AfterStart(const Program& design, const Start& start, const UnknownBits& unknown,
             const std::vector<std::string>& plusargs, Omissions& omissions)
      : design_(design), start_(start), unknown_(unknown), plusargs_(plusargs), omissions_(omissions) {}

  StartingValue starting_value(VariableId id) override {
    if (start_.may_assign(id)) return {start_.simulation().read(id), start_.simulation().unknown_bits(id)};
    const Variable& variable = design_[id];
    const uint32_t width = variable.type.number;
    if (variable.initial == ConstantId::None)
      return {Bits(width), variable.is_four_state ? Bits::ones(width) : Bits()};
    const auto unknown = unknown_.find(id);
    return {design_[variable.initial].value, unknown != unknown_.end() ? unknown->second : Bits()};
  }

  std::string starting_text(VariableId id) override {
    return start_.may_assign(id) ? start_.simulation().read_text(id) : "";
  }
  std::string scan_plusarg(const std::string& format) override {
    return program::scan_plusarg(plusargs_, format);
  }
  bool has_plusarg(const std::string& prefix) override { return program::has_plusarg(plusargs_, prefix); }

  std::optional<Statement> describe(const Saying& effect) override {
    const Instruction& instruction = *effect.instruction;
    if (instruction.code == Code::Check)
      return Statement{statement_kind(static_cast<CheckKind>(instruction.n)), design_.texts[instruction.m]};

    Message message = {.format = effect.format,
                       .scope = path_of(design_, effect.scope),
                       .time_unit = design_[effect.scope].time_unit,
                       .time_format = start_.simulation().time_format()};
    for (const Saying::Argument& argument : effect.arguments)
      message.arguments.push_back({argument.letter, argument.is_time ? 0 : argument.width});
    Statement::Kind kind = Statement::Kind::Print;
    const bool is_action = failure_actions_.contains(&instruction);
    if (is_action) {
      const Instruction& check = *failure_actions_.at(&instruction);
      message.check = check_key(design_.locations[check.location], design_.texts[check.m]);
    }
    if (instruction.code == Code::Finish) {
      if (is_action) return std::nullopt;
      message.task = instruction.n == 1 ? "$stop" : "$finish";
      kind = instruction.n == 1 ? Statement::Kind::Fail : Statement::Kind::Finish;
    } else if (instruction.code == Code::Report) {
      message.task = task_of(static_cast<ReportKind>(instruction.n));
      if (fails_lane(static_cast<ReportKind>(instruction.n)) && !is_action) kind = Statement::Kind::Fail;
    } else if (!is_terminal(effect.descriptor)) {
      omissions_.add_file_output(design_.locations[instruction.location]);
      return std::nullopt;
    }
    return Statement{kind, to_text(message)};
  }

 private:
  static bool is_terminal(uint32_t descriptor) {
    constexpr uint32_t kFile = uint32_t{1} << 31;
    return descriptor < kFile ? descriptor % 2 == 1 : descriptor == kFile + 1 || descriptor == kFile + 2;
  }

  const Program& design_;
  const Start& start_;
  const UnknownBits& unknown_;
  const std::vector<std::string>& plusargs_;
  Omissions& omissions_;
  FailureActions failure_actions_ = find_failure_actions(design_);
};

/// A node with no place takes that of a reader, or else the top module's.
void complete_locations(Graph& graph, Location top) {
  for (Node& node : graph.nodes | std::views::reverse) {
    if (node.location == 0) node.location = top;
    for (const NodeId operand : node.operands)
      if (graph[operand].location == 0) graph.nodes[verilane::index_of(operand)].location = node.location;
  }
}

/// Every pass copies the table, of which half is the declarations of wires in a gate-level netlist.
void drop_unused_locations(Graph& graph) {
  std::vector<Location> numbers(graph.locations.size());
  const auto for_each_location = [&](const auto& visit) {
    const auto each = [&](auto&... tables) {
      (std::ranges::for_each(tables, [&](auto& item) { visit(item.location); }), ...);
    };
    each(graph.nodes, graph.registers, graph.memories, graph.hazards, graph.statements);
  };
  for_each_location([&](Location location) { numbers[location] = location; });
  std::vector<std::string> used(1);
  for (Location& number : numbers)
    if (number != 0) used.push_back(std::move(graph.locations[std::exchange(number, used.size())]));
  for_each_location([&](Location& location) { location = numbers[location]; });
  graph.locations = std::move(used);
}

}  // namespace
}  // namespace verilane::program

namespace verilane {

Graph to_netlist(program::Program source, const NetlistOptions& options, DesignFiles& files,
                 std::vector<Diagnostic>& warnings) {
  using namespace program;
  UnknownBits unknown;
  Program design = std::move(source);
  CoverKinds marked = options.marked;
  marked.add(CoverKind::Vacuity);
  choose_marks(design, marked);
  if (const auto& inputs = options.unknown_inputs) {
    const FourStates states =
        make_plain_in_four_states(design, {.unknown_inputs = *inputs, .shows_all = true});
    expose_rails(design, states, *inputs);
  } else {
    unknown = unknown_in_initials(design);
    design = make_plain(std::move(design), warnings);
  }
  Omissions omissions(warnings);
  for (const Routine& routine : design.routines)
    if (routine.kind == Routine::Kind::Final)
      omissions.add(design.locations[routine.location], "a final block does not run under a stimulus");

  Start start(design, options.plusargs, files, omissions);
  AfterStart surroundings(design, start, unknown, options.plusargs, omissions);
  Graph graph = to_graph(design, surroundings, options.forcible_nets, warnings);
  start.add_statements(graph);
  if (options.unknown_inputs) mark_signals(graph, *options.unknown_inputs);
  const auto top = std::ranges::find_if(design.scopes, [](const Scope& scope) {
    return scope.kind == Scope::Kind::Instance && scope.parent == ScopeId::None;
  });
  if (top == design.scopes.end()) throw input_error("bad-program", "", "the program has no top module");
  graph.name = top->module;
  complete_locations(graph, top->location);
  drop_unused_locations(graph);
  if (const auto defect = find_defect(graph))
    throw internal_error("the design's graph is unsound: " + *defect);
  return graph;
}

}  // namespace verilane
