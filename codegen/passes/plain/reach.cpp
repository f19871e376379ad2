#include "codegen/passes/plain/reach.h"

#include <algorithm>
#include <numeric>

#include "codegen/passes/plain/first_values.h"

namespace verilane::program {
namespace {

int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

bool is_indexed(Code code) { return code == Code::Index || code == Code::SignedIndex; }

/// Whether an operation gives x when an operand has any.
bool is_tainted(Code code) {
  return (code >= Code::Not && code <= Code::Log2 && code != Code::CountOnes) || code == Code::MatchPattern;
}

}  // namespace

bool holds_bits(const Program& program, Type type) {
  if (!type.is_aggregate()) return type.is_bits();
  const std::span<const Type> parts = program[type].parts;
  return std::ranges::any_of(parts.subspan(type.kind == Type::Kind::Map ? 1 : 0),
                             [&](Type part) { return holds_bits(program, part); });
}

IndexRange range_of_index(const Routine& routine, const Instruction& step) {
  const int64_t width = step.type.number;
  const int64_t room = int64_t{routine[step.operands[0]].type.number} - width;
  if (step.m == 0) return {.can_miss = true};
  const auto [near, far] = step.m > 0 ? std::pair(-step.n, room - step.n) : std::pair(room - step.n, -step.n);
  IndexRange range = {-floor_div(-near, step.m), floor_div(far, step.m),
                      step.n % width == 0 && step.m % width == 0 && room % width == 0};
  const Instruction& index = routine[step.operands[1]];
  const bool is_signed = step.code == Code::SignedIndex && index.code != Code::Extend;
  const uint32_t bits = (index.code == Code::Extend ? routine[index.operands[0]] : index).type.number;
  const int64_t half = int64_t{1} << std::min(bits - 1, 60U);
  range.can_miss = range.first > (is_signed ? -half : 0) || range.last < (is_signed ? half : 2 * half) - 1;
  return range;
}

class Reach::Finder {
 public:
  Finder(Reach& reach, const Program& program, const FourStateOptions& options, size_t nodes)
      : reach_(reach),
        program_(program),
        options_(options),
        is_unknown_(reach.is_unknown_),
        may_float_(nodes),
        is_told_(reach.floats_),
        is_open_(nodes, 1),
        leaders_(nodes) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  void run() {
    FirstValues first = find_first_values(program_);
    seed_variables(first.is_never_seen);
    for (routine_ = 0; routine_ < program_.routines.size(); ++routine_) {
      const Routine& routine = program_.routines[routine_];
      for (uint32_t i = 0; i < routine.code.size(); ++i) add_flows(routine, Value{i});
      reach_.is_copy_.push_back(first.is_simple_logic[routine_] && join_if_copy(routine));
    }
    spread(may_float_, moves_, is_open_);
    taints_.insert(taints_.end(), moves_.begin(), moves_.end());
    std::ranges::transform(is_unknown_, may_float_, is_unknown_.begin(), std::bit_or());
    spread(is_unknown_, taints_, is_open_);
    for (const auto& [a, b] : compared_)
      if (is_unknown_[a] != 0 && is_unknown_[b] != 0) is_told_[a] = is_told_[b] = 1;
    for (auto& [from, to] : moves_) std::swap(from, to);
    spread(is_told_, moves_, may_float_);
    choose_rails(first.is_never_seen);
  }

 private:
  [[nodiscard]] uint32_t node(Value value) const { return reach_.node(routine_, value); }
  [[nodiscard]] uint32_t root(Value place) const {
    return index_of(extent_of(program_.routines[routine_], place).variable);
  }
  [[nodiscard]] static bool has_two_states(const Variable& variable) {
    return !variable.is_four_state && !variable.is_hidden();
  }

  uint32_t leader_of(uint32_t node) {
    while (leaders_[node] != node) node = leaders_[node] = leaders_[leaders_[node]];
    return node;
  }
  void give_same_rails(uint32_t a, uint32_t b) { leaders_[leader_of(a)] = leader_of(b); }
  void join(uint32_t a, uint32_t b) {
    moves_.insert(moves_.end(), {{a, b}, {b, a}});
    give_same_rails(a, b);
  }
  /// An aggregate cannot be given rails as it goes, so it has them wherever it comes from.
  void move(uint32_t from, uint32_t to, Type type) {
    if (type.is_bits()) return moves_.push_back({from, to});
    if (holds_bits(program_, type)) join(from, to);
  }

  void seed(uint32_t node, const Constant& constant) {
    is_unknown_[node] |= constant.x.width() > 0 ? 1 : 0;
    may_float_[node] |= constant.z.width() > 0 ? 1 : 0;
  }

  void seed_variables(const std::vector<bool>& is_never_seen) {
    std::vector<bool> is_given(program_.variables.size());
    for (const Routine& routine : program_.routines)
      for (const VariableId parameter : std::span(routine.locals).first(routine.parameters))
        is_given[index_of(parameter)] = true;
    for (const Port& port : program_.ports) {
      const size_t variable = index_of(port.variable);
      is_told_[variable] = 1;
      if (port.direction != Port::Direction::Input) continue;
      is_given[variable] = true;
      may_float_[variable] = std::ranges::count(options_.unknown_inputs, port.name);
    }
    for (uint32_t i = 0; i < program_.variables.size(); ++i) {
      const Variable& variable = program_.variables[i];
      is_told_[i] |= options_.shows_all ? 1 : 0;
      if (!holds_bits(program_, variable.type) || (variable.type.is_bits() && has_two_states(variable))) {
        is_open_[i] = 0;
      } else if (variable.initial != ConstantId::None) {
        seed(i, program_[variable.initial]);
      } else if (variable.is_four_state) {
        is_unknown_[i] = !variable.type.is_bits() || (!is_given[i] && !is_never_seen[i]) ? 1 : 0;
      }
    }
  }

  void add_load(const Routine& routine, const Instruction& load, uint32_t self) {
    const uint32_t variable = root(load.operands[0]);
    if (load.type.is_bits() && has_two_states(program_.variables[variable])) return;
    move(variable, self, load.type);
    for (const Instruction* step = &routine[load.operands[0]]; step->code != Code::Variable;
         step = &routine[step->operands[0]]) {
      if (step->operands.size() > 1 && load.type.is_bits())
        taints_.emplace_back(node(step->operands[1]), self);
      // Where only some bits can lie outside, the rail finds them.
      if (step->code == Code::Part &&
          (step->n < 0 || step->n + step->type.number > routine[step->operands[0]].type.number))
        is_unknown_[variable] = 1;
      if (const IndexRange range = is_indexed(step->code) ? range_of_index(routine, *step) : IndexRange();
          range.can_miss)
        is_unknown_[range.is_aligned ? self : variable] = 1;
    }
  }

  void add_call(const Routine& routine, const Instruction& call, uint32_t self) {
    const Routine& callee = program_.routines[call.n];
    if (call.code == Code::Call && callee.result != VariableId::None)
      move(index_of(callee.result), self, call.type);
    for (size_t i = 0; i < call.operands.size(); ++i) {
      const Instruction& operand = routine[call.operands[i]];
      if (!is_place(operand.code))
        move(node(call.operands[i]), index_of(callee.locals[i]), operand.type);
      else if (holds_bits(program_, operand.type))
        join(root(call.operands[i]), index_of(callee.locals[i]));
    }
  }

  [[nodiscard]] bool can_give_x(const Routine& routine, const Instruction& step) const {
    const bool divides = step.code == Code::Div || step.code == Code::Rem || step.code == Code::SignedDiv ||
                         step.code == Code::SignedRem;
    if (!divides && (step.code != Code::Power || (step.n & 2) == 0)) return false;
    const Instruction& right = routine[step.operands[1]];
    if (right.code != Code::Const) return true;
    const Bits& value = program_.constants[right.n].value;
    return divides ? value.is_zero() : value.bit(value.width() - 1);
  }

  void add_flows(const Routine& routine, Value value) {
    const Instruction& step = routine[value];
    const std::vector<Value>& operands = step.operands;
    const uint32_t self = node(value);
    const auto type = [&](size_t i) { return routine[operands[i]].type; };
    if (!holds_bits(program_, step.type)) is_open_[self] = 0;
    for (const Value operand : moved_operands(step)) move(node(operand), self, step.type);
    if (is_tainted(step.code) && step.type.is_bits())
      for (const Value operand : operands) taints_.emplace_back(node(operand), self);
    if (can_give_x(routine, step)) is_unknown_[self] = 1;
    switch (step.code) {
      case Code::Const: return seed(self, program_.constants[step.n]);
      case Code::BitsOfToken:
      case Code::ReadImage: may_float_[self] = 1; return;
      case Code::Same: compared_.emplace_back(node(operands[0]), node(operands[1])); [[fallthrough]];
      case Code::Eq:
        if (!type(0).is_bits()) move(node(operands[0]), node(operands[1]), type(0));
        return;
      case Code::MatchZ:
      case Code::XBits:
      case Code::ZBits:
      case Code::Format:
        for (const Value operand : operands) is_told_[node(operand)] = 1;
        return;
      case Code::Make:
        for (const Value operand : operands) move(node(operand), self, routine[operand].type);
        return;
      case Code::Sort: return move(node(operands[0]), self, step.type);
      case Code::Load:
      case Code::Sampled: return add_load(routine, step, self);
      case Code::Store:
        if (operands.size() > 2) may_float_[root(operands[0])] = 1;
        [[fallthrough]];
      case Code::StoreLater: return move(node(operands[1]), root(operands[0]), type(1));
      case Code::Insert: return move(node(operands[2]), root(operands[0]), type(2));
      case Code::Call:
      case Code::Spawn: return add_call(routine, step, self);
      case Code::Changes: is_told_[root(operands[0])] = 1; return;
      case Code::Rises:
      case Code::Falls: edges_.emplace_back(root(operands[0]), step.location); return;
      default: return;
    }
  }

  bool join_if_copy(const Routine& routine) {
    const std::vector<Instruction>& code = routine.code;
    if (routine.kind != Routine::Kind::Assign || code.size() != 4 || code[3].code != Code::Store ||
        !routine[code[3].operands[0]].type.is_bits() || routine[code[3].operands[1]].code != Code::Load ||
        std::ranges::count(code, Code::Variable, &Instruction::code) != 2)
      return false;
    give_same_rails(root(code[3].operands[0]), root(routine[code[3].operands[1]].operands[0]));
    return true;
  }

  void choose_rails(const std::vector<bool>& is_never_seen) {
    constexpr uint8_t kHasVector = 1;
    constexpr uint8_t kHasAggregate = 2;
    constexpr uint8_t kHasEdge = 4;
    const size_t count = program_.variables.size();
    std::vector<uint8_t> classes(leaders_.size());
    for (uint32_t i = 0; i < count; ++i) {
      const Type type = program_.variables[i].type;
      classes[leader_of(i)] |= !type.is_bits() ? kHasAggregate : type.number > 1 ? kHasVector : 0;
    }
    for (const auto& [variable, location] : edges_) {
      if (is_unknown_[variable] != 0 && (classes[leader_of(variable)] & kHasAggregate) != 0)
        throw input_error("unsupported", program_.locations[location],
                          "in four states, an edge of a reference into a queue or array is not supported");
      classes[leader_of(variable)] |= is_unknown_[variable] != 0 ? kHasEdge : 0;
    }
    for (uint32_t i = 0; i < count; ++i) {
      const Variable& variable = program_.variables[i];
      const bool is_shown = options_.shows_all && is_never_seen[i] && variable.is_four_state &&
                            variable.lifetime == Lifetime::Static && variable.net == Net::None &&
                            variable.initial == ConstantId::None && !variable.is_hidden();
      const uint8_t kind = classes[leader_of(i)];
      const Roles rail = kind == 0 || (kind & kHasEdge) != 0 ? kLow : kKnown;
      reach_.rails_.push_back(is_unknown_[i] == 0 && !is_shown ? 0
                                                               : rail | (is_told_[i] != 0 ? kFloating : 0));
    }
  }

  Reach& reach_;
  const Program& program_;
  const FourStateOptions& options_;
  size_t routine_ = 0;
  std::vector<uint8_t>& is_unknown_;
  std::vector<uint8_t> may_float_;
  std::vector<uint8_t>& is_told_;  ///< Something tells its z from x.
  std::vector<uint8_t> is_open_;   ///< It can hold x.
  std::vector<uint32_t> leaders_;  ///< Of the nodes that must choose alike between `known` and `low`.
  std::vector<Flow> moves_;
  std::vector<Flow> taints_;  ///< Along these, z becomes x.
  std::vector<Flow> compared_;
  std::vector<std::pair<uint32_t, Location>> edges_;
};

Reach::Reach(const Program& program, const FourStateOptions& options) {
  size_t count = program.variables.size();
  for (const Routine& routine : program.routines) {
    starts_.push_back(count);
    count += routine.code.size();
  }
  is_unknown_.resize(count);
  floats_.resize(count);
  Finder(*this, program, options, count).run();
}

}  // namespace verilane::program
