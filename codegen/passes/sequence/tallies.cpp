// Rises are counted for 32 bits at once, in a few planes that are emptied before they can overflow.
#include "codegen/passes/sequence/tallies.h"

#include <ranges>

namespace verilane::program {
namespace {

constexpr uint32_t kPlanes = 7;
constexpr Type kCount = Type::bits(32);

Value word_in(Writer& w, VariableId variable, Value index) {
  return w.add(Code::Index, kCount, {w.variable(variable), index}, 0, 32);
}

Value times(Writer& w, Value number, uint32_t factor) {
  return w.binary(Code::Mul, number, w.constant(32, factor));
}
Value bit_of(Writer& w, Value word, Value bit) {
  return w.both(w.binary(Code::Shr, word, bit), w.integer(1));
}

/// Visits each bit of the sample: its word, its place in that, and its number.
void each_bit(Writer& w, uint32_t words, const std::function<void(Value, Value, Value)>& visit) {
  repeat(w, words, Passes::Ordered, [&](Value word) {
    repeat(w, 32, Passes::Ordered, [&](Value bit) {
      visit(word, bit, w.add(kInside, kCount, {w.binary(Code::Add, times(w, word, 32), bit)}));
    });
  });
}

}  // namespace

Tallies::Tallies(Stage& stage) : s_(stage), counters_(*stage.wishes.counters) {
  if (counters_.sample != VariableId::None) {
    words_ = s_.shop.sequence.program[counters_.sample].type.number / 32;
    before_ = add_words("sample_before", words_);
    rises_ = add_words("rises", 32 * words_);
    while (planes_.size() < kPlanes) planes_.push_back(add_words("recent_rises", words_));
    carry_ = s_.shop.define("carry_rises", [&](Writer& w) { write_carry(w); });
  }
  hand_in_ = s_.shop.define("hand_in", [&](Writer& w) { write_hand_in(w); });
}

VariableId Tallies::add_words(const std::string& name, uint32_t words) {
  return s_.shop.variable(name, 32 * words);
}

void Tallies::count_changes(Writer& w) {
  // A bit rises in at most every other sample.
  constexpr uint32_t kMostSamples = 2 * ((1 << kPlanes) - 1);
  repeat(w, words_, Passes::Ordered, [&](Value word) {
    const Value now = w.load(word_in(w, counters_.sample, word));
    const Value risen = w.both(now, w.invert(w.load(word_in(w, before_, word))));
    w.store(word_in(w, before_, word), now);
    // A loop of one pass is a branch that no later pass takes away.
    w.when(w.any(risen), [&] {
      repeat(w, 1, Passes::Ordered, [&](Value) {
        Value carry = risen;
        for (const VariableId plane : planes_) {
          const Value old = w.load(word_in(w, plane, word));
          w.store(word_in(w, plane, word), w.binary(Code::Xor, old, carry));
          carry = w.both(old, carry);
        }
      });
    });
  });
  w.store(samples_, w.plus(w.load(samples_), 1));
  w.when(w.add(kVote, Type::bits(1), {w.is(w.load(samples_), kMostSamples)}), [&] { w.call(carry_); });
}

void Tallies::write_carry(Writer& w) {
  each_bit(w, words_, [&](Value word, Value bit, Value number) {
    Value recent = w.integer(0);
    for (const VariableId plane : planes_ | std::views::reverse)
      recent = w.either(w.binary(Code::Add, recent, recent), bit_of(w, w.load(word_in(w, plane, word)), bit));
    const Value sum = w.binary(Code::Add, w.load(word_in(w, rises_, number)), recent);
    w.store(word_in(w, rises_, number), w.mux(w.less(sum, recent), w.constant(32, UINT32_MAX), sum));
  });
  repeat(w, words_, Passes::Ordered, [&](Value word) {
    for (const VariableId plane : planes_) w.store(word_in(w, plane, word), w.integer(0));
  });
  w.set(samples_, 0);
}

/// Those of the bits that fill the sample's last word are 0.
void Tallies::each_counter(Writer& w, const Visit& visit) const {
  repeat(w, counters_.first_flag, Passes::Ordered,
         [&](Value number) { visit(number, w.load(word_in(w, counters_.counts, number))); });
  for (uint32_t first = counters_.first_flag; first < counters_.first_change; first += 32) {
    const uint32_t count = std::min(counters_.first_change - first, 32U);
    const Value flags =
        w.resize(w.load(w.part(w.variable(counters_.flags), first - counters_.first_flag, count)), 32);
    repeat(w, count, Passes::Ordered, [&](Value bit) { visit(w.plus(bit, first), bit_of(w, flags, bit)); });
  }
  each_bit(w, words_, [&](Value word, Value bit, Value number) {
    const Value rises = w.load(word_in(w, rises_, number));
    const Value counter = w.plus(times(w, number, 2), counters_.first_change);
    visit(counter, rises);
    visit(w.plus(counter, 1), w.binary(Code::Sub, rises, bit_of(w, w.load(word_in(w, before_, word)), bit)));
  });
}

void Tallies::write_hand_in(Writer& w) {
  const VariableId is_witness = w.temporary(Type::bits(1));
  w.set(is_witness, 0);
  w.set(has_handed_in_, 1);
  if (carry_ != RoutineId::None) w.call(carry_);
  each_counter(w, [&](Value counter, Value count) {
    w.when(w.any(count), [&] { w.raise(is_witness, w.add(kTally, Type::bits(1), {counter, count})); });
  });
  if (!s_.wishes.witnesses) return;

  // The counters come in order, so the host is told of 32 at a time.
  const VariableId number = w.temporary(kCount);
  const VariableId reached = w.temporary(kCount);
  const auto tell = [&] {
    w.when(w.any(w.load(reached)), [&] {
      s_.ask(w, {.purpose = lockstep::Question::Purpose::Reached}, {w.load(number), w.load(reached)});
    });
    w.set(reached, 0);
  };
  w.when(w.load(is_witness), [&] {
    w.set(reached, 0);
    each_counter(w, [&](Value counter, Value count) {
      const Value bit = w.both(counter, w.integer(31));
      w.store(number, w.binary(Code::Shr, counter, w.integer(5)));
      w.store(reached, w.either(w.load(reached), w.binary(Code::Shl, w.resize(w.any(count), 32), bit)));
      w.when(w.is(bit, 31), tell);
    });
    tell();
  });
}

void Tallies::hand_in(Writer& w) {
  w.when(w.invert(w.load(has_handed_in_)), [&] { w.call(hand_in_); });
}

}  // namespace verilane::program
