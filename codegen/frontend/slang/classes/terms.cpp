// Turns code that tests constraints into code that describes them. It still computes each value, and beside
// each that depends on a random variable it makes a term. A branch on such a value takes both arms under a
// guard. Whatever the solver has no node for uses the value, and pins the term.
#include "codegen/frontend/slang/classes/constraints.h"

namespace verilane::lowering {
namespace {

using solver::Op;
using Values = std::vector<Value>;

constexpr Code kNote{210};
/// Of a table that a random index selects from, as a multiplexer.
constexpr uint32_t kWidestTable = 4096;

bool is_index(Code code) { return code == Code::Index || code == Code::SignedIndex; }

class Expresser {
 public:
  Expresser(Heap& heap, Builder& b, size_t start, const std::set<VariableId>& random)
      : heap_(heap), b_(b), start_(start), random_(random), old_{.code = b.routine().code} {}

  void run() {
    survey();
    while (spread()) continue;
    const Location location = b_.location();
    b_.routine().code.resize(start_);
    for (auto& [variable, shadow] : shadows_) {
      shadow = b_.temporary(kInt);
      b_.store(shadow, constant_term(nothing_of(b_, b_.program()[variable].type)));
    }
    for (size_t at = start_; at < old_.code.size(); ++at) {
      b_.set_location(old_.code[at].location);
      now_.push_back(lower(at));
    }
    b_.set_location(location);
  }

 private:
  struct Use {
    size_t first = SIZE_MAX;
    size_t last = 0;
    bool is_plain = true;  ///< It is only loaded, and stored whole.
  };
  struct Guard {
    Value bit = Value::None;
    Value term = Value::None;
  };
  /// An open If, Block or Loop.
  struct Level {
    size_t at = 0;
    Guard outer;
    Value condition = Value::None;  ///< None unless both arms are taken.
  };

  [[nodiscard]] VariableId root_of(Value old) const { return program::root_of(old_, old); }
  [[nodiscard]] bool escapes(VariableId variable, size_t branch) const {
    return !uses_.contains(variable) || uses_.at(variable).first < branch ||
           uses_.at(variable).last > ends_.at(branch);
  }

  [[nodiscard]] bool is_handle(const Instruction& load) const {
    return heap_.random_object_arrays().contains(root_of(load.operands[0]));
  }

  [[nodiscard]] static bool has_node(const Routine& routine, const Instruction& step) {
    const bool is_known = (step.code >= Code::Not && step.code <= Code::Same) ||
                          step.code == Code::MatchPattern || step.code == Code::Known;
    return is_known && step.type.is_bits() &&
           std::ranges::all_of(step.operands, [&](Value each) { return routine[each].type.is_bits(); });
  }

  // Which locals need terms.

  void survey() {
    std::vector<size_t> open;
    for (size_t at = start_; at < old_.code.size(); ++at) {
      const Instruction& step = old_.code[at];
      if (opens_region(step.code)) open.push_back(at);
      if (step.code == Code::End) {
        ends_[open.back()] = at;
        open.pop_back();
      }
      for (const Value operand : is_place(step.code) ? Values() : step.operands) {
        if (!is_place(old_[operand].code) || b_.program()[root_of(operand)].lifetime != Lifetime::Automatic)
          continue;
        Use& use = uses_[root_of(operand)];
        use = {std::min(use.first, at), at,
               use.is_plain && (step.code == Code::Load ||
                                (step.code == Code::Store && old_[operand].code == Code::Variable &&
                                 old_[operand].type.is_bits()))};
      }
    }
  }

  [[nodiscard]] bool can_take_both_arms(size_t branch) const {
    if (old_.code[ends_.at(branch) - 1].code == Code::Report) return false;  // It tests for null.
    for (size_t at = branch; at < ends_.at(branch); ++at) {
      const Instruction& step = old_.code[at];
      if (step.code == Code::Exit && index_of(step.operands[0]) < branch) return false;
      if (step.code < Code::Store || step.code > Code::Resize) continue;
      const VariableId root = root_of(step.operands[0]);
      if (escapes(root, branch) && (!uses_.contains(root) || !uses_.at(root).is_plain)) return false;
    }
    return true;
  }

  /// Returns whether it found more.
  bool spread() {
    const size_t known = shadows_.size();
    std::vector<bool> is_random(old_.code.size());
    std::vector<size_t> branches;
    for (size_t at = 0; at < old_.code.size(); ++at) {
      const Instruction& step = old_.code[at];
      const bool has_random =
          std::ranges::any_of(step.operands, [&](Value each) { return is_random[index_of(each)]; });
      const auto named = static_cast<VariableId>(step.n);
      if (step.code == Code::Variable) is_random[at] = random_.contains(named) || shadows_.contains(named);
      if (step.code == Code::Element || step.code == Code::Field || step.code == Code::Size)
        is_random[at] = is_random[index_of(step.operands[0])];
      if (step.code == Code::Part || is_index(step.code)) is_random[at] = has_random;
      if (at < start_) continue;
      if (has_node(old_, step) || (step.code == Code::Load && step.type.is_bits() && !is_handle(step)))
        is_random[at] = has_random;
      if (step.code == Code::If && has_random && can_take_both_arms(at)) branches.push_back(at);
      if (!branches.empty() && ends_.at(branches.back()) == at) branches.pop_back();
      if (step.code != Code::Store) continue;
      const VariableId root = root_of(step.operands[0]);
      if (uses_.contains(root) && uses_.at(root).is_plain &&
          (is_random[index_of(step.operands[1])] || (!branches.empty() && escapes(root, branches.back()))))
        shadows_.try_emplace(root);
    }
    return shadows_.size() > known;
  }

  // Nodes.

  Value node(Op op, uint32_t width, Values words) {
    words.insert(words.begin(), b_.constant(32, width << 8 | static_cast<uint32_t>(op)));
    const Value whole = b_.resize(b_.concat(std::move(words)), solver::kNodeBits);
    return heap_.call(b_, "add_node", {whole}, kInt, [&](Builder& b, const Values& given) {
      const Value list = b.variable(problem_of(heap_));
      append_to(b, list, given[0]);
      return size_of(b, list);
    });
  }

  Value compute(Code code, uint32_t width, const Values& terms, int64_t n = 0) {
    Values words = {b_.constant(32, index_of(code)), b_.constant(32, n)};
    words.insert(words.end(), terms.begin(), terms.end());
    return node(Op::Compute, width, std::move(words));
  }

  Value known(Value value) {
    const Constant* given = b_.constant_of(value);
    return given != nullptr ? b_.constant(Bits(given->value)) : b_.unary(Code::Known, value);
  }

  /// Not turns z to x, and in two states leaves neither. The test has no location, since the source does not
  /// ask for it and should get no warning.
  Value has_x_or_z(Value value) {
    if (b_.constant_of(value) != nullptr) return b_.constant(1, 0);
    const Value bits = b_.unary(Code::XBits, b_.invert(value));
    b_.routine().code.back().location = 0;
    return b_.any(bits);
  }

  Value constant_term(Value value) {
    const Value is_unknown = has_x_or_z(value);
    value = known(value);
    Value term = Value::None;
    for (uint32_t done = 0; done < b_.width(value); done += solver::kConstBits) {
      const uint32_t width = std::min(b_.width(value) - done, solver::kConstBits);
      const Value part =
          node(Op::Const, width, {b_.resize(b_.extract(value, done, width), solver::kConstBits), is_unknown});
      term = done == 0 ? part : compute(Code::Concat, done + width, {term, part});
    }
    return term;
  }

  Value term_of(Value value) { return terms_.contains(value) ? terms_.at(value) : constant_term(value); }

  void pin(Value value) {
    if (terms_.contains(value)) node(Op::Pin, 0, {terms_.at(value)});
  }

  Value operation_term(const Instruction& step) {
    const uint32_t width = step.type.number;
    const Values& in = step.operands;
    Value term = term_of(in[0]);
    if (step.code == Code::Known) return term;
    if (step.code == Code::Concat) {
      for (const Value part : std::span(in).subspan(1))
        term = compute(Code::Concat, 0, {term, term_of(part)});
      return term;
    }
    const Constant* pattern = step.code == Code::MatchPattern ? b_.constant_of(in[1]) : nullptr;
    if (pattern != nullptr) {
      const size_t bits = pattern->value.width();
      const Value cares = b_.constant(~(pattern->x.resized(bits) | pattern->z.resized(bits)));
      term = compute(Code::And, bits, {term, constant_term(cares)});
    }
    Values terms = {term};
    for (const Value operand : std::span(in).subspan(1)) terms.push_back(term_of(operand));
    return compute(step.code >= Code::Same ? Code::Eq : step.code, width, terms, step.n);
  }

  // Places, in the new code.

  [[nodiscard]] bool is_in_random(Value place) const {
    return random_.contains(extent_of(b_.routine(), place).variable);
  }

  /// The key itself if it fits, or else how many come before it. One that is missing comes last.
  Value number_of_key(Value array, Value key) {
    if (b_.type(key).is_bits() && b_.width(key) <= 32) return b_.resize(known(key), 32);
    const Value count = b_.variable(b_.temporary(kInt));
    b_.store(count, b_.integer(0));
    b_.block([&](Value end) {
      for_each_element(b_, array, [&](Value, Value other) {
        b_.exit_if(known(b_.binary(Code::Eq, other, key)), end);
        add_to(b_, count, 1);
      });
    });
    return b_.load(count);
  }

  Values address_of(Value place, bool is_size) {
    Values indices;
    Value offset = b_.constant(64, 0);
    for (; b_.routine()[place].code != Code::Variable; place = b_.routine()[place].operands[0]) {
      const Instruction step = b_.routine()[place];
      if (step.code == Code::Field) indices.insert(indices.begin(), b_.constant(32, step.n));
      if (step.code == Code::Element)
        indices.insert(indices.begin(), number_of_key(step.operands[0], step.operands[1]));
      if (step.code == Code::Part || is_index(step.code))
        offset = b_.binary(Code::Add, offset, b_.constant(64, step.n));
      if (!is_index(step.code)) continue;
      const Value index = b_.resize(known(step.operands[1]), 64, step.code == Code::SignedIndex);
      offset = b_.binary(Code::Add, offset, b_.binary(Code::Mul, index, b_.constant(64, step.m)));
    }
    if (indices.size() > solver::kMostIndices)
      heap_.design().refuse("a random array that is nested this deeply");
    Values words = {b_.constant(32, solver::root_word(b_.routine()[place].n, indices.size(), is_size))};
    indices.resize(solver::kMostIndices, b_.integer(0));
    words.insert(words.end(), indices.begin(), indices.end());
    const Value is_outside = b_.any(b_.extract(offset, 31, 33));
    words.push_back(b_.mux(is_outside, b_.integer(INT32_MIN), b_.extract(offset, 0, 32)));
    return words;
  }

  Value place_node(Op op, Value place, bool is_size, Value value) {
    Values words = address_of(place, is_size);
    if (value != Value::None) words.push_back(constant_term(value));
    return node(op, is_size ? 32 : b_.width(place), std::move(words));
  }

  /// Whether bits outside its outer place are sure to have no random bit's name.
  [[nodiscard]] bool has_address(Value place) const {
    const Instruction& step = b_.routine()[place];
    if (step.code != Code::Part && !is_index(step.code)) return true;
    const Instruction& outer = b_.routine()[step.operands[0]];
    const int64_t width = step.type.number;
    if (step.code == Code::Part)
      return step.n >= 0 && step.n + width <= outer.type.number && has_address(step.operands[0]);
    return outer.code != Code::Part && !is_index(outer.code) && !terms_.contains(step.operands[1]) &&
           b_.width(step.operands[1]) <= 32 && step.n % width == 0 && step.m % width == 0;
  }

  /// Of what a place of Bits holds. None if that is not random.
  Value load_term(Value place) {
    const Instruction step = b_.routine()[place];
    if (is_in_random(place) && has_address(place)) return place_node(Op::Read, place, false, b_.load(place));
    if (step.code == Code::Variable) {
      const auto shadow = shadows_.find(static_cast<VariableId>(step.n));
      return shadow == shadows_.end() ? Value::None : b_.load(shadow->second);
    }
    if (step.code != Code::Part && !is_index(step.code)) return Value::None;
    Value outer = load_term(step.operands[0]);
    const bool moves = is_index(step.code) && terms_.contains(step.operands[1]);
    if (outer == Value::None && moves && b_.width(step.operands[0]) > kWidestTable) pin(step.operands[1]);
    if (outer == Value::None && (!moves || b_.width(step.operands[0]) > kWidestTable)) return Value::None;
    if (outer == Value::None) outer = constant_term(b_.load(step.operands[0]));
    return window(step, outer);
  }

  /// Zeros below the outer place let the window begin before it.
  Value window(const Instruction& step, Value outer) {
    const uint32_t width = step.type.number;
    const uint32_t wide = is_index(step.code) ? std::max(b_.width(step.operands[1]) + 34, 64U) : 64;
    const auto number = [&](int64_t value) {
      return constant_term(b_.resize(b_.constant(64, value), wide, true));
    };
    Value amount = number(step.n + width);
    if (is_index(step.code)) {
      const Value index = compute(step.code == Code::Index ? Code::Extend : Code::SignedExtend, wide,
                                  {term_of(step.operands[1])});
      amount = compute(Code::Add, wide, {amount, compute(Code::Mul, wide, {index, number(step.m)})});
    }
    const Value padded = compute(Code::Concat, 0, {constant_term(b_.constant(width, 0)), outer});
    return compute(Code::Extract, width, {compute(Code::Shr, 0, {padded, amount})});
  }

  /// Pins all that a place holds.
  void pin_place(Value place) {
    const Type type = b_.type(place);
    if (type.is_bits()) {
      if (const Value term = load_term(place); term != Value::None) node(Op::Pin, 0, {term});
    } else if (!is_in_random(place) || !type.is_aggregate()) {
      return;
    } else if (type.kind == Type::Kind::Record) {
      for (int64_t field = 0; const Type part : std::vector(b_.program()[type].parts))
        pin_place(b_.add(Code::Field, part, {place}, field++));
    } else {
      node(Op::Pin, 0, {place_node(Op::Read, place, true, size_of(b_, place))});
      for_each_element(b_, place, [&](Value element, Value) { pin_place(element); });
    }
  }

  // Instructions.

  Value lower(size_t at) {
    Instruction step = old_.code[at];
    for (Value& operand : step.operands)
      if (index_of(operand) >= start_) operand = now_[index_of(operand) - start_];
    const auto keep = [&] { return b_.add(step.code, step.type, step.operands, step.n, step.m); };
    if (step.code == kNote) return lower_note(step);
    if (step.code >= Code::If && step.code <= Code::End && lower_structure(step, at)) return Value::None;
    if (step.code == Code::Store && shadows_.contains(root_of(old_.code[at].operands[0]))) return store(step);

    Value term = Value::None;
    if (has_node(b_.routine(), step)) {
      if (std::ranges::any_of(step.operands, [&](Value each) { return terms_.contains(each); }))
        term = operation_term(step);
    } else if (step.code == Code::Load && step.type.is_bits()) {
      term = load_term(step.operands[0]);  // That of a handle only pins its array's size.
      if (is_handle(old_.code[at])) term = Value::None;
    } else if (step.code == Code::Size) {
      if (is_in_random(step.operands[0])) term = place_node(Op::Read, step.operands[0], true, keep());
    } else if (!is_index(step.code)) {
      const bool reads_all = step.code == Code::Load || step.code == Code::Call;
      for (const Value operand : step.operands)
        reads_all&& is_place(b_.routine()[operand].code) ? pin_place(operand) : pin(operand);
    }
    const Value made = keep();
    if (term != Value::None) terms_[made] = term;
    return made;
  }

  /// Returns whether that replaces it.
  bool lower_structure(const Instruction& step, size_t at) {
    if (opens_region(step.code)) {
      const bool takes_both =
          step.code == Code::If && terms_.contains(step.operands[0]) && can_take_both_arms(at);
      levels_.push_back({at, guard_, takes_both ? step.operands[0] : Value::None});
    }
    const Level level = levels_.back();
    if (step.code == Code::End) levels_.pop_back();
    if (level.condition == Value::None) return false;
    guard_ = level.outer;
    if (step.code == Code::End) return true;
    Guard own = {known(level.condition), terms_.at(level.condition)};
    if (step.code == Code::Else) own = {b_.invert(own.bit), compute(Code::Not, 1, {own.term})};
    guard_ = guard_.bit == Value::None ? own
                                       : Guard{b_.binary(Code::And, guard_.bit, own.bit),
                                               compute(Code::And, 1, {guard_.term, own.term})};
    return true;
  }

  Value store(const Instruction& step) {
    const auto variable = static_cast<VariableId>(b_.routine()[step.operands[0]].n);
    Value value = step.operands[1];
    Value term = term_of(value);
    const auto branch = std::ranges::find_if(
        levels_.rbegin(), levels_.rend(), [](const Level& level) { return level.condition != Value::None; });
    if (branch != levels_.rend() && escapes(variable, branch->at)) {
      value = b_.mux(guard_.bit, value, b_.load(variable));
      term = compute(Code::Mux, b_.width(value), {guard_.term, term, b_.load(shadows_.at(variable))});
    }
    b_.store(variable, value);
    b_.store(shadows_.at(variable), term);
    return Value::None;
  }

  Value lower_note(const Instruction& step) {
    const auto op = static_cast<Op>(step.n);
    Values in = step.operands;
    switch (op) {
      case Op::Declare:
        return place_node(op, in[0], step.m != 0, step.m != 0 ? size_of(b_, in[0]) : Value::None);
      case Op::Resized: return is_in_random(in[0]) ? place_node(op, in[0], true, Value::None) : Value::None;
      case Op::Prefer: return place_node(op, in[0], step.m != 0, in[1]);
      case Op::Used: break;
      case Op::Choice:
        for (Value& operand : std::span(in).first(3)) {
          pin(operand);
          operand = constant_term(operand);
        }
        break;
      default:
        if (!in.empty()) in[0] = term_of(in[0]);
        if (op == Op::Hold || op == Op::Dist)
          in.insert(in.begin() + 1, guard_.term != Value::None ? guard_.term : b_.integer(0));
    }
    return node(op, 0, std::move(in));
  }

  Heap& heap_;
  Builder& b_;
  const size_t start_;
  const std::set<VariableId>& random_;
  const Routine old_;
  std::map<VariableId, Use> uses_;
  std::map<size_t, size_t> ends_;
  std::map<VariableId, VariableId> shadows_;  ///< Each holds the term of its local's value.

  Values now_;
  std::map<Value, Value> terms_;
  std::vector<Level> levels_;
  Guard guard_;
};

}  // namespace

VariableId problem_of(Heap& heap) {
  return heap.global("$problem", heap.design().tables().list_of(Type::bits(solver::kNodeBits)));
}

void note(Builder& b, Op op, std::vector<Value> operands, bool is_size) {
  b.act(kNote, std::move(operands), static_cast<int64_t>(op), is_size ? 1 : 0);
}

void express_as_terms(Heap& heap, Builder& b, size_t start, const std::set<VariableId>& random) {
  Expresser(heap, b, start, random).run();
}

}  // namespace verilane::lowering
