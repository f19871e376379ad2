// Gates, switches and user-defined primitives.
#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
namespace {

using Row = ast::PrimitiveSymbol::TableEntry;

/// What a row of a table asks of one input. Without an edge, `before` is 0.
struct Condition {
  char before = 0;
  char after = '?';
};

std::vector<Condition> conditions_of(const Row& row) {
  std::vector<Condition> conditions;
  for (size_t i = 0; i < row.inputs.size(); ++i) {
    const char symbol = static_cast<char>(std::tolower(row.inputs[i]));
    if (symbol == '(') {
      conditions.push_back({row.inputs[i + 1], row.inputs[i + 2]});
      i += 3;
    } else if (symbol == 'r' || symbol == 'p') {
      conditions.push_back({'0', '1'});
    } else if (symbol == 'f' || symbol == 'n') {
      conditions.push_back({'1', '0'});
    } else {
      conditions.push_back(symbol == '*' ? Condition{'?', '?'} : Condition{0, symbol});
    }
  }
  return conditions;
}

class PrimitiveLowering {
 public:
  PrimitiveLowering(Design& design, const ast::PrimitiveInstanceSymbol& instance)
      : design_(design),
        instance_(instance),
        type_(instance.primitiveType),
        ports_(instance.getPortConnections()),
        body_(design, Routine::Kind::Assign, *instance.getParentScope()),
        b_(body_.builder()),
        driver_{instance.getDriveStrength(), instance.getDelay()} {}

  void lower() {
    if (type_.primitiveKind == ast::PrimitiveSymbol::UserDefined) {
      if (ports_.size() != type_.ports.size()) design_.refuse("a primitive with a port left open");
      drive(0, type_.isSequential ? b_.load(sequential_state())
                                  : look_up(b_, inputs(body_), b_.constant(unknown(1))));
    } else if (type_.primitiveKind == ast::PrimitiveSymbol::NInput) {
      drive(0, logic_gate());
    } else if (type_.primitiveKind == ast::PrimitiveSymbol::NOutput) {
      const Value inverse = b_.invert(input(ports_.size() - 1));
      const Value output =
          type_.name == "not" ? inverse : b_.invert(inverse);  // A buffer does not pass z on.
      for (size_t i = 0; i + 1 < ports_.size(); ++i) drive(i, output);
    } else if (type_.name == "tran") {
      b_.act(Code::Connect, {body_.pieces_of(body_.target(lvalue_of(*ports_[0])))[0],
                             body_.pieces_of(body_.target(lvalue_of(*ports_[1])))[0]});
    } else if (type_.primitiveKind == ast::PrimitiveSymbol::BiDiSwitch) {
      design_.refuse(fmt::format("the switch '{}'", type_.name), "drive each direction with a bufif1");
    } else if (type_.name.starts_with("pull")) {
      driver_.strengths = {driver_.strengths.first.value_or(ast::DriveStrength::Pull),
                           driver_.strengths.second.value_or(ast::DriveStrength::Pull)};
      for (size_t i = 0; i < ports_.size(); ++i) drive(i, b_.constant(1, type_.name == "pullup" ? 1 : 0));
    } else {
      drive(0, controlled_gate());
    }
    body_.finish();
  }

 private:
  Value input(size_t port) { return body_.value(*ports_[port]); }

  std::vector<Value> inputs(Body& body) const {
    std::vector<Value> values;
    for (const ast::Expression* port : ports_.subspan(1)) values.push_back(body.value(*port));
    return values;
  }

  void drive(size_t port, Value bit) {
    const Value given = body_.output_value(*ports_[port], bit, design_.compilation().getLogicType());
    body_.drive(body_.target(lvalue_of(*ports_[port])), given, driver_);
  }

  Value logic_gate() {
    const std::string_view name = type_.name;
    const Code code = name.ends_with("and") ? Code::And : name.starts_with('x') ? Code::Xor : Code::Or;
    Value result = ports_.size() == 2 ? b_.invert(b_.invert(input(1))) : input(1);
    for (size_t i = 2; i < ports_.size(); ++i) result = b_.binary(code, result, input(i));
    return name.starts_with('n') || name == "xnor" ? b_.invert(result) : result;
  }

  Value controlled_gate() {
    const std::string_view name = type_.name;
    Value data = input(1);
    if (!name.ends_with("mos")) data = name.starts_with("not") ? b_.invert(data) : b_.invert(b_.invert(data));
    Value conducts = name.ends_with('0') || name.ends_with("pmos") ? b_.invert(input(2)) : input(2);
    if (name.ends_with("cmos")) conducts = b_.binary(Code::Or, conducts, b_.invert(input(3)));
    if (name.starts_with('r')) driver_.strengths = {ast::DriveStrength::Pull, ast::DriveStrength::Pull};
    return b_.mux(conducts, data, b_.constant(floating(1)));
  }

  /// With a state, `changed` says which input has just left its value in `before`. Rows of levels win over
  /// rows with an edge.
  Value look_up(Builder& b, const std::vector<Value>& values, Value otherwise, Value state = Value::None,
                size_t changed = 0) const {
    Value result = otherwise;
    for (const bool takes_edges : {true, false}) {
      for (const Row& row : type_.table) {
        if (row.isEdgeSensitive != takes_edges) continue;
        Value matches = b.constant(1, 1);
        bool can_match = true;
        const auto require = [&](Value bit, char symbol) {
          can_match = can_match && std::tolower(symbol) != 'x';
          if (symbol == '0' || symbol == '1')
            matches = b.binary(Code::And, matches, symbol == '1' ? bit : b.invert(bit));
        };
        const std::vector<Condition> conditions = conditions_of(row);
        for (size_t i = 0; i < values.size(); ++i) {
          require(values[i], conditions[i].after);
          if (conditions[i].before == 0) continue;
          can_match = can_match && i == changed;
          require(b.invert(values[i]), conditions[i].before);
        }
        if (state != Value::None) require(state, row.state);
        if (!can_match) continue;
        const bool is_known = row.output == '0' || row.output == '1';
        result = b.mux(matches,
                       row.output == '-' ? state
                       : is_known        ? b.constant(1, row.output - '0')
                                         : otherwise,
                       result);
      }
    }
    return result;
  }

  /// A process takes the inputs' changes one at a time.
  VariableId sequential_state() {
    if (!design_.is_sim())
      design_.refuse("a sequential primitive in a design that is run by cycles",
                     "describe it with an always block");
    const ast::Scope& scope = *instance_.getParentScope();
    const VariableId state = design_.add_hidden("$state", scope, kBit);
    const VariableId seen = design_.add_hidden("$seen", scope, Type::bits(ports_.size() - 1));
    if (type_.initVal != nullptr)
      design_.program().variables[index_of(state)].initial =
          design_.tables().constant(constant_of(type_.initVal->integer().resize(1)));
    Body process(design_, Routine::Kind::Always, scope);
    Builder& b = process.builder();
    const std::vector<Value> present = inputs(process);
    const std::set<Extent> reads = process.reads_since(0);
    const auto seen_bit = [&](size_t i) { return b.part(b.variable(seen), static_cast<int64_t>(i), 1); };
    const auto step = [&](size_t changed, bool holds_otherwise) {
      std::vector<Value> values;
      for (size_t i = 0; i < present.size(); ++i) values.push_back(b.load(seen_bit(i)));
      const Value held = b.load(state);
      b.store(state, look_up(b, values, holds_otherwise ? held : b.constant(1, 0), held, changed));
    };
    for (size_t i = 0; i < present.size(); ++i) {
      b.when(b.binary(Code::Xor, present[i], b.load(seen_bit(i))), [&] {
        b.store(seen_bit(i), present[i]);
        step(i, false);
      });
    }
    step(present.size(), true);  // Levels act at time 0 too.
    process.await_change(reads);
    process.finish();
    return state;
  }

  Design& design_;
  const ast::PrimitiveInstanceSymbol& instance_;
  const ast::PrimitiveSymbol& type_;
  Arguments ports_;
  Body body_;
  Builder& b_;
  Driver driver_;
};

}  // namespace

void lower_primitive(Design& design, const ast::PrimitiveInstanceSymbol& instance) {
  PrimitiveLowering(design, instance).lower();
}

}  // namespace verilane::lowering
