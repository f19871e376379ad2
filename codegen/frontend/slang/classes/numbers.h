// Arithmetic on counts, for samplers. No result wraps, and constants are folded and kept as narrow as they
// can be.
#pragma once
#include "codegen/frontend/slang/classes/constraints.h"

namespace verilane::lowering {

class Numbers {
 public:
  explicit Numbers(Body& body) : body_(body), b_(body.builder()) {}

  /// What `make` gives or, if that can be told now, a constant in place of all its code.
  Value folded(const std::function<Value()>& make);
  /// Has `folded` take the variable to hold this value, or stop doing so.
  void assume(VariableId variable, std::optional<Bits> value) { assumed_[variable] = std::move(value); }
  [[nodiscard]] const Bits* assumption(VariableId variable) const;
  [[nodiscard]] bool is(Value a, uint64_t number) const;

  Value of(uint64_t number) { return trimmed(b_.constant(64, number)); }
  Value power_of_two(uint32_t exponent);
  Value fitted(Value a, uint32_t width) { return body_.resize(a, width, false); }
  Value invert(Value bit) { return body_.compute(Code::Not, kBit, {bit}); }
  Value both(Value a, Value b);
  Value either(Value a, Value b) { return invert(both(invert(a), invert(b))); }
  Value less(Value a, Value b);
  Value choose(Value condition, Value a, Value b);
  Value least(Value a, Value b) { return choose(less(a, b), a, b); }
  Value most(Value a, Value b) { return choose(less(a, b), b, a); }
  Value sum(Value a, Value b);
  /// 0 if b is the greater.
  Value excess(Value a, Value b);
  Value product(Value a, Value b);
  Value quotient(Value a, Value b);

  /// A random number below a bound that is not 0. Its bias is under one part in 65,536.
  Value below(Value bound);
  /// Runs `take` for each weight, with one bit and how far into that weight the draw fell. The last whose bit
  /// is 1 has been drawn.
  void pick(const std::vector<Value>& weights, Value total,
            const std::function<void(size_t, Value, Value)>& take);

 private:
  [[nodiscard]] std::optional<Bits> value_of(Value value) const;
  Value trimmed(Value a);
  Value at_width(Code code, uint32_t width, Value a, Value b);

  Body& body_;
  Builder& b_;
  std::map<VariableId, std::optional<Bits>> assumed_;
};

}  // namespace verilane::lowering
