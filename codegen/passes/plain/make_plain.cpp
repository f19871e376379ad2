#include "codegen/passes/plain/make_plain.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/passes/plain/steps.h"

namespace verilane::program {
namespace {

/// Finds whether bits have any bearing on an output, a memory or an effect.
class Observers {
 public:
  explicit Observers(const Program& program)
      : program_(program), readers_(program.variables.size()), is_visited_(program.routines.size()) {
    for (size_t i = 0; i < program.routines.size(); ++i)
      for (const Instruction& instruction : program.routines[i].code)
        if (instruction.code < Code::Declare ? instruction.code >= Code::Load : !is_store(instruction.code))
          for (const Value operand : instruction.operands)
            if (is_place(program.routines[i][operand].code))
              add_reader(extent_of(program.routines[i], operand), i);
    for (const Port& port : program.ports)
      if (port.direction == Port::Direction::Output)
        add_reader({port.variable, 0, program[port.variable].type.number}, kOutside);
  }

  /// Once this has said yes, it must not be asked again.
  bool see(std::vector<Extent> pending) {
    while (!pending.empty()) {
      const Extent bits = pending.back();
      pending.pop_back();
      for (const auto& [read, reader] : readers_[index_of(bits.variable)]) {
        if (read.first >= bits.end || bits.first >= read.end) continue;
        if (reader == kOutside) return true;
        if (is_visited_[reader]) continue;
        is_visited_[reader] = true;
        const Routine& routine = program_.routines[reader];
        if (routine.kind == Routine::Kind::Subroutine) return true;
        for (const Instruction& instruction : routine.code) {
          if (instruction.code == Code::Call || instruction.code >= Code::Print) return true;
          if (is_store(instruction.code)) pending.push_back(extent_of(routine, instruction.operands[0]));
        }
      }
    }
    return false;
  }

 private:
  static constexpr size_t kOutside = SIZE_MAX;

  static bool is_store(Code code) { return code == Code::Store || code == Code::StoreLater; }
  void add_reader(const Extent& read, size_t reader) {
    readers_[index_of(read.variable)].emplace_back(read, reader);
  }

  const Program& program_;
  std::vector<std::vector<std::pair<Extent, size_t>>> readers_;
  std::vector<bool> is_visited_;
};

/// A driver that can be x counts as one that floats, since designs use either for "not mine".
void refuse_conflicts(const Program& program, const Unknowns& unknowns, std::vector<Contest> contests) {
  std::optional<Observers> observers;
  for (Contest& contest : contests) {
    std::erase_if(contest.drivers,
                  [&](const Contest::Driver& driver) { return unknowns.possible(driver.variable) != 0; });
    if (contest.drivers.size() < 2) continue;
    if (!observers) observers.emplace(program);
    if (!observers->see(contest.nets)) continue;
    const VariableId net = contest.nets[0].variable;
    const std::string path = path_of(program, net);  // Hardware is named from below its top.
    Diagnostic error = {
        .name = "conflicting-drivers",
        .where = program.locations[program[net].location],
        .message = fmt::format("'{}' has more than one driver", path.substr(path.find('.') + 1)),
        .help = "assign it in one place, or let all but one driver be z"};
    for (const Contest::Driver& driver : contest.drivers)
      error.detail += fmt::format("{}: note: it is driven here\n", program.locations[driver.location]);
    throw Error(Fault::Input, std::move(error));
  }
}

/// The first place in the first `count` routines where a bench shows that it counts on four states.
std::optional<Diagnostic> find_four_state_use(const Program& program, const Unknowns& unknowns,
                                              size_t count) {
  const auto warning = [&](Location location, const std::string& what) {
    return Diagnostic{.severity = Severity::Warning,
                      .name = "two-state",
                      .where = program.locations[location],
                      .message = what + ", but the simulation has two states",
                      .help = "add --four-state"};
  };
  for (size_t r = 0; r < count; ++r)
    for (const Instruction& instruction : program.routines[r].code) {
      if (instruction.location == 0) continue;  // The compiler's own, as in a table or a sampler.
      const auto is_literal = [&](Value value) {
        return (unknowns.possible(r, value) & (kLiteralX | kLiteralZ)) != 0;
      };
      if (instruction.code == Code::XBits || instruction.code == Code::ZBits ||
          (instruction.code == Code::Same && std::ranges::any_of(instruction.operands, is_literal)))
        return warning(instruction.location, "this tests for x or z");
    }
  for (uint32_t i = 0; i < program.variables.size(); ++i) {
    const Variable& variable = program.variables[i];
    if (!variable.is_hidden() && program[variable.scope].kind != Scope::Kind::Subroutine &&
        (unknowns.possible(VariableId{i}) & kLiteralZ) != 0)
      return warning(variable.location,
                     fmt::format("the variable '{}' is given z", path_of(program, VariableId{i})));
  }
  return std::nullopt;
}

}  // namespace

Program make_plain(Program program, std::vector<Diagnostic>& warnings) {
  if (program.is_plain) return program;
  const size_t source_routines = program.routines.size();
  Tables tables(program);
  lower_delays(tables);
  std::vector<Contest> contests = lower_nets(tables, States::Two);
  lower_forces(tables);  // After nets: a force overrides the resolved value.
  const Unknowns unknowns(program);
  if (program.reading == Reading::Run)
    refuse_conflicts(program, unknowns, std::move(contests));
  else if (auto warning = find_four_state_use(program, unknowns, source_routines))
    warnings.push_back(std::move(*warning));
  lower_unknowns(tables, unknowns);
  fold_tables(tables);
  if (program.reading == Reading::Sim) tabulate_cases(tables);
  program.is_plain = true;
  return program;
}

}  // namespace verilane::program
