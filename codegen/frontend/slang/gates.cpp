// Gates and switches.
#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
namespace {

bool is_supply(const ast::Expression* port) {
  const ast::Symbol* symbol = lvalue_of(*port).getSymbolReference();
  const auto* net = symbol != nullptr ? symbol->as_if<ast::NetSymbol>() : nullptr;
  return net != nullptr &&
         (net->netType.netKind == ast::NetType::Supply0 || net->netType.netKind == ast::NetType::Supply1);
}

class GateLowering {
 public:
  GateLowering(Design& design, const ast::PrimitiveInstanceSymbol& instance)
      : design_(design),
        instance_(instance),
        type_(instance.primitiveType),
        ports_(instance.getPortConnections()),
        body_(design, Routine::Kind::Assign, *instance.getParentScope()),
        b_(body_.builder()),
        driver_{instance.getDriveStrength(), instance.getDelay()} {}

  void lower() {
    if (type_.primitiveKind == ast::PrimitiveSymbol::NInput) {
      drive(0, logic_gate());
    } else if (type_.primitiveKind == ast::PrimitiveSymbol::NOutput) {
      const Value inverse = b_.invert(input(ports_.size() - 1));
      const Value output =
          type_.name == "not" ? inverse : b_.invert(inverse);  // A buffer does not pass z on.
      for (size_t i = 0; i + 1 < ports_.size(); ++i) drive(i, output);
    } else if (type_.name == "tran") {
      if (std::ranges::any_of(ports_, is_supply))  // The switch would weaken it.
        design_.refuse("a 'tran' on a supply net", "drive the other side with an assignment");
      b_.act(Code::Connect,
             {body_.pieces_of(body_.target(lvalue_of(*ports_[0])))[0],
              body_.pieces_of(body_.target(lvalue_of(*ports_[1])))[0]},
             1);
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
    const ast::Symbol* source = ports_[1]->getSymbolReference();
    if (name.ends_with("mos") && source != nullptr && source->kind == SymbolKind::Net &&
        !is_supply(ports_[1]))
      design_.warn("strength-ignored", "a MOS switch drives as if its input were strong");
    if (name.starts_with('r')) driver_.strengths = {ast::DriveStrength::Pull, ast::DriveStrength::Pull};
    const Location location = b_.location();
    b_.set_location(0);  // By this make_plain knows that it is a gate, and not the source, that deals in z.
    if (name.ends_with("mos"))  // It passes z on even if its control is x.
      conducts = b_.binary(Code::And, conducts, b_.invert(b_.unary(Code::ZBits, data)));
    const Value output = b_.mux(conducts, data, b_.constant(floating(1)));
    b_.set_location(location);
    return output;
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

void lower_gate(Design& design, const ast::PrimitiveInstanceSymbol& instance) {
  GateLowering(design, instance).lower();
}

}  // namespace verilane::lowering
