#include "codegen/ir/solver/reading.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace verilane::solver {
namespace {

using Operands = std::array<uint32_t, 6>;

Op op_of(const Node& node) { return static_cast<Op>(node.head & 255); }

BitName name_of(const Operands& place, uint32_t bit = 0) {
  return {place[0], place[1], place[2], place[3], place[4] + bit};
}

long double number_of(const Bits& value) {
  long double number = 0;
  for (size_t i = 0; i < value.words().size(); ++i)
    number += std::ldexp(static_cast<long double>(value.words()[i]), static_cast<int>(64 * i));
  return number;
}

bool have_common(const Word& a, const Word& b) {
  return std::ranges::any_of(a, [&](Literal each) { return std::ranges::binary_search(b, each); });
}

class Reader {
 public:
  Reader(Reading& reading, const Assignment& fixed) : r_(reading), fixed_(fixed) {}

  void run(std::span<const Node> nodes) {
    for (const Node& node : nodes)
      if (op_of(node) == Op::Resized) resized_.insert(name_of(node.operands));
    for (const Node& node : nodes) {
      touched_ = 0;
      terms_.push_back(read(op_of(node), node.head >> 8, node.operands));
      causes_.push_back(touched_);
    }
    std::erase_if(pins_, [](const Word& pin) { return pin.empty(); });
    // A pin waits while its bits depend on another's, as b does in `b == f(a); c == f(b);`.
    const bool must_all_wait = std::ranges::all_of(pins_, [&](const Word& pin) { return is_awaited(pin); });
    for (const Word& pin : pins_)
      if (must_all_wait || !is_awaited(pin)) r_.pinned.insert(r_.pinned.end(), pin.begin(), pin.end());
    r_.pinned = c_.support(r_.pinned);
  }

 private:
  static constexpr size_t kUnblocked = SIZE_MAX;

  /// From an Open to its Close.
  struct Stretch {
    size_t blocker = kUnblocked;  ///< The open pin that it follows.
    Causes causes = 0;            ///< Of all its pins.
  };

  const Word& term(uint32_t number) {
    touched_ |= causes_.at(number);
    return terms_[number];
  }
  [[nodiscard]] bool is_blocked() const { return stretches_.back().blocker != kUnblocked; }
  [[nodiscard]] bool is_awaited(const Word& pin) const {
    return std::ranges::any_of(pin, [&](Literal input) { return awaited_.contains(input); });
  }

  Bits value_of(uint32_t number) {
    Bits value(term(number).size());
    for (size_t i = 0; i < value.width(); ++i) value.set_bit(i, term(number)[i] == kTrue);
    return value;
  }

  /// A node that is no term gives any word.
  Word read(Op op, uint32_t width, const Operands& in) {
    width = std::max(width, 1U);
    switch (op) {
      case Op::Const:
        if (in[4] != 0) return unknown(width);
        return Circuit::constant(Bits::from_words(
            width, std::array{in[0] | uint64_t{in[1]} << 32, in[2] | uint64_t{in[3]} << 32}));
      case Op::Compute:
        return c_.compute(static_cast<program::Code>(in[0]), width, in[1], term(in[2]), term(in[3]),
                          term(in[4]));
      case Op::Read: return load(in);
      case Op::Declare: declare(in, width); break;
      case Op::Resized: pin(bits_at(name_of(in), Word(32)), false); break;
      case Op::Hold: add({.holds = term(in[0])[0]}, in); break;
      case Op::Choice: choices_.push_back(in); break;
      case Op::Dist: add(distribution(term(in[0]), in[5] != 0), in); break;
      case Op::Used: used_.push_back(in[0] | uint64_t{in[1]} << 32); break;
      case Op::Cycle: add_cycle(term(in[0])); break;
      case Op::Earlier:
      case Op::Later: {
        Word& side = op == Op::Earlier ? order_.first : order_.second;
        side.insert(side.end(), term(in[0]).begin(), term(in[0]).end());
        break;
      }
      case Op::Order:
        r_.orders.emplace_back(c_.support(std::exchange(order_.first, {})),
                               c_.support(std::exchange(order_.second, {})));
        break;
      case Op::DropSoft:
        std::erase_if(r_.rules, [&, inputs = c_.support(term(in[0]))](const Rule& rule) {
          return rule.is_soft && have_common(inputs, c_.support({&rule.holds, 1}));
        });
        break;
      case Op::Prefer:
        for (uint32_t i = 0; i < term(in[5]).size(); ++i)
          preferred_[name_of(in, i)] = term(in[5])[i] == kTrue;
        break;
      case Op::Keep: r_.preferred.push_back(std::exchange(preferred_, {})); break;
      case Op::Open: stretches_.push_back(stretches_.back()); break;
      case Op::Close: stretches_.resize(std::max<size_t>(stretches_.size() - 1, 1)); break;
      case Op::Pin: pin(term(in[0]), true); break;
    }
    return {kFalse};
  }

  /// Its bits do no harm where a constant or a random value takes their place.
  Word unknown(uint32_t width) {
    for (uint32_t i = 0; i < width; ++i) unknown_.push_back(c_.input());
    return {unknown_.end() - width, unknown_.end()};
  }

  void declare(const Operands& place, uint32_t width) {
    const bool is_size = (place[0] & 1) != 0;
    if (is_size && !resized_.contains(name_of(place))) return r_.declared.push_back(term(place[5]));
    Word& bits = r_.declared.emplace_back();
    for (uint32_t i = 0; i < width; ++i) {
      const auto [entry, is_new] = r_.random_bits.try_emplace(name_of(place, i));
      const auto known = fixed_.find(entry->first);
      if (is_new && (!is_size || i + 1 < width))  // No size is negative.
        entry->second = known == fixed_.end() ? c_.input() : known->second ? kTrue : kFalse;
      bits.push_back(entry->second);
    }
    if (is_size) r_.sizes.push_back(bits);
  }

  Word bits_at(BitName name, Word otherwise) {
    const Causes cause = cause_of(name);
    auto found = r_.random_bits.lower_bound(name);
    for (Literal& bit : otherwise) {
      if (found != r_.random_bits.end() && found->first == name) {
        bit = found++->second;
        touched_ |= bit <= kTrue ? cause : 0;
      }
      ++name[4];
    }
    return otherwise;
  }

  /// An element exists only once the sizes of the arrays around it are known.
  Word load(const Operands& place) {
    BitName size = {};
    for (uint32_t indices = 0; indices < (place[0] >> 1 & kMostIndices); ++indices) {
      size[0] = root_word(place[0] >> 3, indices, true);
      if (resized_.contains(size)) pin(bits_at(size, Word(32)), true);
      size[indices + 1] = place[indices + 1];
    }
    return bits_at(name_of(place), term(place[5]));
  }

  void pin(const Word& word, bool blocks) {
    Word inputs = c_.support(word);
    stretches_.back().causes |= touched_;
    if (is_blocked() || inputs.empty()) return;
    pins_unknown_ |= have_common(inputs, unknown_);
    if (blocks) stretches_.back().blocker = pins_.size();
    pins_.push_back(std::move(inputs));
  }

  void add(Rule rule, const Operands& in) {
    rule.guard = term(in[1])[0];
    rule.holds = c_.either(rule.guard ^ 1, rule.holds);
    rule.origin = {in[2], in[3]};
    rule.is_soft = in[4] != 0;
    rule.causes = touched_ | stretches_.back().causes;
    if (pins_unknown_ ||
        (!is_blocked() && !unknown_.empty() && have_common(c_.support({&rule.holds, 1}), unknown_)))
      throw MeetsUnknown(rule.origin);
    if (!is_blocked()) return r_.rules.push_back(std::move(rule));
    r_.waiter = rule.origin;
    for (const Literal input : c_.support({&rule.holds, 1}))
      if (!std::ranges::binary_search(pins_[stretches_.back().blocker], input)) awaited_.insert(input);
  }

  Rule distribution(const Word& subject, bool is_signed) {
    Rule rule = {.holds = kFalse, .subject = subject, .reads = c_.support(subject)};
    for (Literal& bit : rule.subject)
      if (bit > kTrue && !c_.is_input(bit)) bit = c_.input();
    for (const Operands& in : std::exchange(choices_, {})) {
      Choice choice = {value_of(in[0]).resized(subject.size()), value_of(in[1]).resized(subject.size())};
      const Word low = Circuit::constant(choice.low);
      const Word high = Circuit::constant(choice.high);
      choice.size = number_of(choice.high - choice.low) + 1;
      choice.weight = number_of(value_of(in[2])) / (in[3] != 0 ? choice.size : 1);
      if (choice.weight == 0 || c_.less(high, low, is_signed) == kTrue) continue;
      const Literal is_below = c_.less(rule.subject, low, is_signed);
      choice.is_taken = c_.either(is_below, c_.less(high, rule.subject, is_signed)) ^ 1;
      rule.holds = c_.either(rule.holds, choice.is_taken);
      rule.choices.push_back(std::move(choice));
    }
    rule.holds = c_.both(rule.holds, c_.equal(rule.subject, subject));
    return rule;
  }

  void add_cycle(const Word& bits) {
    std::ranges::sort(used_);
    r_.cycles.push_back({bits, is_among(bits, std::min<size_t>(bits.size(), 64), used_) ^ 1});
    used_.clear();
  }

  /// Of the lowest bits, and sorted values that are alike above them.
  Literal is_among(const Word& bits, size_t count, std::span<const uint64_t> values) {
    if (values.empty() || count == 0) return values.empty() ? kFalse : kTrue;
    if (count < 64 && values.size() == uint64_t{1} << count) return kTrue;
    const size_t zeros =
        std::ranges::partition_point(values, [&](uint64_t each) { return (each >> (count - 1) & 1) == 0; }) -
        values.begin();
    const Word low = {is_among(bits, count - 1, values.first(zeros))};
    const Word high = {is_among(bits, count - 1, values.subspan(zeros))};
    return c_.compute(program::Code::Mux, 1, 0, {bits[count - 1]}, high, low)[0];
  }

  Reading& r_;
  Circuit& c_ = r_.circuit;
  const Assignment& fixed_;
  std::vector<Word> terms_ = {{kTrue}};
  std::vector<Causes> causes_ = {0};  ///< Of each term.
  Causes touched_ = 0;                ///< Of the node in hand.
  Word unknown_;                      ///< The Inputs that stand for x and z.
  bool pins_unknown_ = false;
  std::set<BitName> resized_;
  std::vector<Word> pins_;  ///< The Inputs of each that follows no other.
  std::vector<Stretch> stretches_ = {{}};
  std::set<Literal> awaited_;  ///< The Inputs of the rules that were left out.
  std::vector<Operands> choices_;
  std::vector<uint64_t> used_;
  std::pair<Word, Word> order_;
  Assignment preferred_;
};

}  // namespace

Reading::Reading(std::span<const Node> nodes, const Assignment& fixed) { Reader(*this, fixed).run(nodes); }

}  // namespace verilane::solver
