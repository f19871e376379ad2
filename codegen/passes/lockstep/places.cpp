#include <algorithm>
#include <bit>

#include "codegen/ir/kernel/shape.h"
#include "codegen/passes/lockstep/function.h"

namespace verilane::lockstep {

using Op = program::Code;

// Bits.

const Home* FunctionLowering::home_of(Old place) const {
  const Home& home = homes_[program::root_of(routine_, place)];
  return home.kind == Home::Kind::Handle ? nullptr : &home;
}

/// Whether it is a Spot.
bool FunctionLowering::is_direct(Old place) const {
  const Step& step = routine_[place];
  if (step.code == Op::Variable || step.code == Op::Element || step.code == Op::Field) return true;
  if (!is_direct(step.operands[0])) return false;
  if (step.code == Op::Part)
    return step.n >= 0 && step.n + step.type.number <= routine_[step.operands[0]].type.number;
  const Home* home = home_of(place);
  const Positions positions(routine_, step);
  return (home == nullptr || home->kind > Home::Kind::Slots) && positions.count() > 0 &&
         positions.are_inside && positions.stride % (home == nullptr ? 32 : home->pitch) == 0;
}

/// Whether it is an Index that may begin anywhere in a long run of words.
bool FunctionLowering::is_flat(Old place) const {
  constexpr uint32_t kWidestWhole = 256;
  const Old outer = routine_[place].operands[0];
  const Home* home = home_of(place);
  return is_direct(outer) && routine_[outer].type.number > kWidestWhole &&
         (home == nullptr || (home->kind > Home::Kind::Slots && home->pitch % 32 == 0));
}

FunctionLowering::Choice FunctionLowering::choose(const Step& step, const Positions& positions) {
  const Rope& index = (*this)[step.operands[1]];
  const bool is_signed = step.code == Op::SignedIndex;
  const auto extended = [&](const Rope& a, uint32_t width) {
    return is_signed ? sign_extended(a, width) : b_.extract(a, 0, width);
  };
  const Value word = b_.word_of(extended(index.part(0, 32), 32));
  const Value number = step.m >= 0 ? b_.binary(Kind::Sub, word, b_.word(positions.lowest_index))
                                   : b_.binary(Kind::Sub, b_.word(positions.highest_index), word);
  const auto last = static_cast<uint32_t>(positions.count() - 1);
  const bool is_sure = stays_inside(routine_[step.operands[1]]);
  Value is_valid = positions.is_every_index || b_.ones(number) <= last || is_sure
                       ? b_.mask(true)
                       : b_.invert(b_.binary(Kind::Less, b_.word(last), number));
  if (index.width() > 32)
    is_valid = b_.both(is_valid, b_.equal(index, extended(index.part(0, 32), index.width())));
  const Rope cut = as_rope(number, std::bit_width(step.m == 0 ? 0 : last));
  return {cut, step.m == 0 ? b_.mask(true) : is_valid, is_sure ? number : b_.word_of(cut)};
}

FunctionLowering::Spot FunctionLowering::spot_of(Old place, bool is_stored) {
  const Step& step = routine_[place];
  if (step.code == Op::Variable) return {home_of(place), b_.word(0), b_.mask(true), 0, step.type.number};
  if (step.code == Op::Element || step.code == Op::Field) {
    const Value address = address_of(place, is_stored);
    return {nullptr, address, b_.binary(Kind::Overlap, address, address), 0, step.type.number};
  }
  Spot spot = spot_of(step.operands[0], is_stored);
  if (step.code == Op::Part) {
    spot.first_bit += step.n;
    return spot;
  }
  const Positions positions(routine_, step);
  const auto [number, is_valid, word] = choose(step, positions);
  const uint32_t pitch = spot.home == nullptr ? 32 : spot.home->pitch;
  const Value move = b_.binary(Kind::Mul, word, b_.word(positions.stride / pitch * words32(pitch)));
  return {spot.home, b_.binary(Kind::Add, spot.word, move), b_.both(spot.is_valid, is_valid),
          spot.first_bit + positions.first_bit};
}

Rope FunctionLowering::load_part(Old outer, int64_t first, uint32_t width) {
  const int64_t low = std::max<int64_t>(first, 0);
  const int64_t high = std::min<int64_t>(first + width, routine_[outer].type.number);
  if (low >= high) return zeros(width);
  Rope result = zeros(low - first);
  if (is_direct(outer)) {
    Spot spot = spot_of(outer, false);
    spot.first_bit += low;
    result.append(read(spot, high - low));
  } else {
    result.append(load(outer).part(low, high - low));
  }
  return b_.extract(result, 0, width);
}

Rope FunctionLowering::load(Old place) {
  const Step& step = routine_[place];
  const uint32_t width = step.type.number;
  if (is_direct(place)) return read(spot_of(place, false), width);
  if (step.code == Op::Part) return load_part(step.operands[0], step.n, width);
  const Positions positions(routine_, step);
  if (positions.count() == 0) return zeros(width);
  if (is_flat(place)) return access_flat(step, nullptr);
  const auto [number, is_valid, word] = choose(step, positions);
  const Rope all =
      load_part(step.operands[0], positions.first_bit, positions.stride * (positions.count() - 1) + width);
  return b_.mux(is_valid, number.width() == 0 ? all : b_.window(all, number, positions.stride, width),
                zeros(width));
}

void FunctionLowering::store_part(Old outer, int64_t first, const Rope& value) {
  const int64_t outer_width = routine_[outer].type.number;
  const int64_t low = std::clamp<int64_t>(first, 0, outer_width);
  const int64_t high = std::clamp<int64_t>(first + value.width(), low, outer_width);
  const Rope inside = value.part(low - first, high - low);
  if (is_direct(outer)) {
    Spot spot = spot_of(outer, true);
    spot.first_bit += low;
    return write(spot, inside);
  }
  const Rope old = load(outer);
  Rope changed = old.part(0, low);
  changed.append(inside);
  changed.append(old.part(high, outer_width));
  store(outer, changed);
}

Rope FunctionLowering::shifted_up(const Rope& value, uint32_t width, Value amount) {
  return b_.shift_left(b_.extract(value, 0, width),
                       as_rope(amount, std::max<uint32_t>(std::bit_width(b_.ones(amount)), 1)));
}

void FunctionLowering::store(Old place, const Rope& value) {
  constexpr int64_t kMostChoices = 16;
  const Step& step = routine_[place];
  if (home_of(place) != nullptr && !home_of(place)->is_read) return;
  if (is_direct(place)) return write(spot_of(place, true), value);
  const Old outer = step.operands[0];
  if (step.code == Op::Part) return store_part(outer, step.n, value);
  const Positions positions(routine_, step);
  if (positions.count() == 0 || step.m == 0)
    return store_part(outer, step.m == 0 ? step.n : INT32_MIN, value);
  if (is_flat(place)) return void(access_flat(step, &value));
  const Choice choice = choose(step, positions);
  if (is_direct(outer) && home_of(place) != nullptr && home_of(place)->kind == Home::Kind::Slots &&
      positions.count() <= kMostChoices && positions.stride > 1) {
    for (int64_t i = 0; i < positions.count(); ++i)
      under(b_.both(choice.is_valid, b_.binary(Kind::Equal, b_.word_of(choice.number), b_.word(i))),
            [&] { store_part(outer, positions.first_bit + i * positions.stride, value); });
    return;
  }
  const uint32_t span = positions.stride * (positions.count() - 1) + value.width();
  const Value amount = b_.binary(Kind::Mul, b_.word_of(choice.number), b_.word(positions.stride));
  const Rope old = load_part(outer, positions.first_bit, span);
  const Rope bits = shifted_up(words::WordBuilder::repeat(choice.is_valid, value.width()), span, amount);
  const Rope difference =
      b_.bitwise(Kind::And, bits, b_.bitwise(Kind::Xor, old, shifted_up(value, span, amount)));
  store_part(outer, positions.first_bit, b_.bitwise(Kind::Xor, old, difference));
}

/// Loads, or else stores. A word is touched only if it has a bit that lies inside.
Rope FunctionLowering::access_flat(const Step& step, const Rope* stored) {
  const Positions positions(routine_, step);
  const uint32_t width = step.type.number;
  const Spot outer = spot_of(step.operands[0], stored != nullptr);
  const Choice choice = choose(step, positions);
  const auto plus = [&](Value a, int64_t number) {
    return b_.binary(Kind::Add, a, b_.word(static_cast<uint32_t>(number)));
  };
  const Value move = b_.binary(Kind::Mul, b_.word_of(choice.number), b_.word(positions.stride));
  Rope inside = words::WordBuilder::repeat(b_.both(choice.is_valid, outer.is_valid), width);
  if (!positions.are_inside) {
    const auto not_negative = [&](Value a) {
      return b_.select(b_.binary(Kind::Overlap, a, b_.word(1U << 31)), b_.word(0), a);
    };
    const Value below = not_negative(b_.binary(Kind::Sub, b_.word(-positions.first_bit), move));
    const Value above =
        not_negative(plus(move, positions.first_bit + width - routine_[step.operands[0]].type.number));
    inside = b_.bitwise(Kind::And, shifted_up(inside, width, below), shift_right(inside, as_rope(above)));
  }
  const int64_t bias = words32(width);
  const Value bit = plus(move, outer.first_bit + positions.first_bit + 32 * bias);
  const Value first = plus(b_.binary(Kind::Add, outer.word, b_.binary(Kind::Right, bit, b_.word(5))), -bias);
  const Value shift = b_.both(bit, b_.word(31));
  const std::vector<Value> bits = b_.words_of(shifted_up(inside, width + 31, shift));
  std::vector<Value> data = stored == nullptr ? bits : b_.words_of(shifted_up(*stored, width + 31, shift));
  for (uint32_t i = 0; i < bits.size(); ++i) {
    const Spot spot{outer.home, 0, b_.binary(Kind::Overlap, bits[i], bits[i])};
    if (stored != nullptr) write_word(spot, plus(first, i), data[i], bits[i]);
    if (stored == nullptr) data[i] = b_.both(read_word(spot, plus(first, i)), bits[i]);
  }
  return b_.window(b_.rope(data, width + 31), as_rope(shift, 5), 1, width);
}

/// Gives `visit` each word's address, the first of those bits in it, their count, how many came before, and
/// whether the word has no others.
void FunctionLowering::each_word(
    const Spot& spot, uint32_t width,
    const std::function<void(Value, uint32_t, uint32_t, uint32_t, bool)>& visit) {
  const uint32_t pitch = spot.home == nullptr ? 32 : spot.home->pitch;
  for (uint32_t done = 0; done < width;) {
    const int64_t bit = spot.first_bit + done;
    const uint32_t within = bit % pitch;
    const uint32_t rest = std::min(32 - within % 32, pitch - within);
    const uint32_t count = std::min(rest, width - done);
    visit(b_.binary(Kind::Add, spot.word, b_.word(bit / pitch * words32(pitch) + within / 32)), within % 32,
          count, done, within % 32 == 0 && (count == rest || bit + count == spot.end_bit));
    done += count;
  }
}

Rope FunctionLowering::read(const Spot& spot, uint32_t width) {
  Rope result;
  if (spot.home == nullptr || spot.home->kind > Home::Kind::Slots) {
    each_word(spot, width, [&](Value address, uint32_t first, uint32_t count, uint32_t, bool) {
      result.append({read_word(spot, address), first, count});
    });
    return result;
  }
  if (spot.home->kind == Home::Kind::Fixed)
    return spot.home->fixed == nullptr ? zeros(width)
                                       : b_.constant(spot.home->fixed->extract(spot.first_bit, width));
  const std::vector<Home::Field>& fields = spot.home->fields;
  auto field = std::ranges::upper_bound(fields, spot.first_bit, {}, &Home::Field::first) - 1;
  for (uint32_t skipped = spot.first_bit - field->first; result.width() < width; ++field, skipped = 0)
    result.append(as_rope(cache_.load(field->slot), field->bits).part(skipped, width - result.width()));
  return result;
}

void FunctionLowering::write(const Spot& spot, const Rope& value) {
  if (spot.home == nullptr || spot.home->kind > Home::Kind::Slots) {
    each_word(spot, value.width(),
              [&](Value address, uint32_t first, uint32_t count, uint32_t done, bool is_whole) {
                write_word(spot, address,
                           b_.binary(Kind::Left, b_.word_of(value.part(done, count)), b_.word(first)),
                           b_.word(is_whole ? UINT32_MAX : low_mask(count) << first));
              });
    return;
  }
  const std::vector<Home::Field>& fields = spot.home->fields;
  auto field = std::ranges::upper_bound(fields, spot.first_bit, {}, &Home::Field::first) - 1;
  for (uint32_t skipped = spot.first_bit - field->first, done = 0; done < value.width();
       ++field, skipped = 0) {
    const Rope part = value.part(done, field->bits - skipped);
    Rope all = part;
    if (part.width() < field->bits) {
      const Rope old = as_rope(cache_.load(field->slot), field->bits);
      all = old.part(0, skipped);
      all.append(part);
      all.append(old.part(all.width(), field->bits));
    }
    cache_.store(field->slot, field->bits == 1 ? b_.mask_of(all) : b_.word_of(all), condition_);
    done += part.width();
  }
}

/// Whether all lanes may go to that address, even those that do not run.
bool FunctionLowering::is_same_in_all(const Spot& spot, Value address) const {
  return spot.home != nullptr && is_uniform(b_.code(), address) &&
         (b_.constant(spot.is_valid) == 1U || (spot.home->kind == Home::Kind::Rows && b_.constant(address)));
}

Value FunctionLowering::read_word(const Spot& spot, Value address) {
  const uint32_t ones = low_mask(std::min(spot.home == nullptr ? 32 : spot.home->pitch, 32U));
  const auto read_in = [&](Space space, Value at, uint32_t possible) {
    const bool is_row = is_same_in_all(spot, at);
    const Value value = b_.add({Kind::Read,
                                false,
                                {at, is_row ? b_.mask(true) : b_.both(active(), spot.is_valid)},
                                static_cast<uint32_t>(space),
                                writes_},
                               possible);
    return is_row ? b_.select(spot.is_valid, value, b_.word(0)) : value;
  };
  if (spot.home == nullptr) return read_in(Space::Heap, address, ones);
  const auto from_base = [&](Value offset) { return b_.binary(Kind::Add, offset, b_.word(spot.home->base)); };
  if (b_.constant(spot.is_valid) == 0U) return b_.word(0);
  if (spot.home->kind == Home::Kind::Rows) return read_in(Space::Rows, from_base(address), ones);
  if (spot.home->kind == Home::Kind::Constant)
    return read_in(Space::Heap, from_base(address), spot.home->base == 0 ? 0 : ones);
  const Value page =
      read_in(Space::Rows, from_base(b_.binary(Kind::Right, address, b_.word(vl::kPageShift))), UINT32_MAX);
  return read_in(Space::Heap, b_.binary(Kind::Add, page, b_.both(address, b_.word(vl::kPageWords - 1))),
                 ones);
}

void FunctionLowering::write_word(const Spot& spot, Value address, Value data, Value bits) {
  if (b_.constant(bits) != UINT32_MAX) {
    const Value old = read_word(spot, address);
    data = b_.either(b_.both(old, b_.invert(bits)), b_.both(data, bits));
  }
  const auto write_in = [&](Space space, Value at, Value word) {
    if (b_.constant(active()) != 0U)
      b_.add({Kind::Write,
              false,
              {active(), at, word},
              static_cast<uint32_t>(space),
              space == Space::Rows && is_same_in_all(spot, at) ? 1U : 0U});
    ++writes_;
  };
  const auto is_set = [&](Value word) { return b_.binary(Kind::Overlap, word, word); };
  under(spot.is_valid, [&] {
    if (spot.home == nullptr) return write_in(Space::Heap, address, data);
    const auto from_base = [&](Value offset) {
      return b_.binary(Kind::Add, offset, b_.word(spot.home->base));
    };
    if (spot.home->kind == Home::Kind::Rows) return write_in(Space::Rows, from_base(address), data);
    // A page that has only ever been given zeros is the shared one.
    const Value row = from_base(b_.binary(Kind::Right, address, b_.word(vl::kPageShift)));
    Value page = b_.add({Kind::Read, false, {row, active()}, static_cast<uint32_t>(Space::Rows), ++writes_});
    const Value lacks_page = b_.both(b_.invert(is_set(page)), is_set(data));
    under(lacks_page, [&] {
      const Value taken = act(vl::Call::NewPage, {b_.word(0)}, 1)[0];
      write_in(Space::Rows, row, taken);
      page = b_.select(lacks_page, taken, page);
    });
    under(is_set(page), [&] {
      write_in(Space::Heap, b_.binary(Kind::Add, page, b_.both(address, b_.word(vl::kPageWords - 1))), data);
    });
  });
}

}  // namespace verilane::lockstep
