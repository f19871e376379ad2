// Libraries write one flip-flop in many ways, with levels or with edges, so the rows are not matched against
// patterns. The table is run instead, to find the states that it can have at each point of its inputs. Where
// there is just one, it loads. Every change that leads elsewhere must keep the state, but for the clock's
// edge.
#include "codegen/frontend/slang/primitive_table.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <functional>
#include <utility>

namespace verilane::lowering {
namespace {

constexpr Levels kBinary = kLow | kHigh;
constexpr std::array kEachLevel = {kLow, kHigh, kUnknown};

Levels levels_of(char symbol) {
  switch (std::tolower(symbol)) {
    case '0': return kLow;
    case '1': return kHigh;
    case 'x': return kUnknown;
    case 'b': return kBinary;
    default: return kAnyLevel;
  }
}

/// A level for each input, as the digits of a number in base 3.
using Corner = uint32_t;

Corner weight_of(size_t input) { return input == 0 ? 1 : 3 * weight_of(input - 1); }
Levels level_at(Corner point, size_t input) { return kEachLevel.at(point / weight_of(input) % 3); }
Corner with_level(Corner point, size_t input, Levels level) {
  return point + (std::countr_zero(level) - std::countr_zero(level_at(point, input))) * weight_of(input);
}

bool all_points(const Cube& cube, const std::function<bool(Corner)>& holds, size_t input = 0,
                Corner point = 0) {
  if (input == cube.size()) return holds(point);
  return std::ranges::all_of(kEachLevel, [&](Levels level) {
    return (cube[input] & level) == 0 || all_points(cube, holds, input + 1, with_level(point, input, level));
  });
}

void for_each_point(const Cube& cube, const std::function<void(Corner)>& visit) {
  all_points(cube, [&](Corner point) { return visit(point), true; });
}

bool contains(const Cube& cube, Corner point) {
  for (size_t i = 0; i < cube.size(); ++i, point /= 3)
    if ((cube[i] & kEachLevel.at(point % 3)) == 0) return false;
  return true;
}

/// Covers the points whose value is one of `wanted`. A value of 0 may be covered or not.
Cover cover_of(const std::vector<Levels>& values, size_t inputs, Levels wanted) {
  const auto may_cover = [&](Corner point) { return (values[point] & ~wanted) == 0; };
  Cover cover;
  for (Corner point = 0; point < values.size(); ++point) {
    if (values[point] == 0 || !may_cover(point) ||
        std::ranges::any_of(cover, [&](const Cube& cube) { return contains(cube, point); }))
      continue;
    Cube& cube = cover.emplace_back();
    for (size_t i = 0; i < inputs; ++i) cube.push_back(level_at(point, i));
    for (const Levels added : {kAnyLevel, kLow, kHigh, kUnknown})
      for (Levels& levels : cube) {
        const Levels before = std::exchange(levels, levels | added);
        if (levels != before && !all_points(cube, may_cover)) levels = before;
      }
  }
  return cover;
}

Function function_of(const std::vector<Levels>& values, size_t inputs) {
  return {cover_of(values, inputs, kHigh), cover_of(values, inputs, kLow)};
}

/// The state after `input` has gone from `before` to its level at `point`. Levels win over edges.
Levels next_state(const std::vector<TableRow>& rows, Corner point, size_t input, Levels before,
                  Levels state) {
  Levels next = kUnknown;
  for (const TableRow& row : rows) {
    if (row.edge && (row.edge != input || (row.before & before) == 0)) continue;
    if ((row.state & state) == 0 || !contains(row.inputs, point)) continue;
    next = row.output != 0 ? row.output : state;
    if (!row.edge) break;
  }
  return next;
}

class Explorer {
 public:
  Explorer(const std::vector<TableRow>& rows, size_t inputs, Levels initial)
      : rows_(rows), inputs_(inputs), initial_(initial), binary_(inputs, kBinary), all_(inputs, kAnyLevel) {
    for (size_t i = 0; i < inputs; ++i) {
      const auto only_spoils = [&](const TableRow& row) {
        return row.edge == i ? row.output == kUnknown : row.inputs[i] == kAnyLevel;
      };
      if (!std::ranges::all_of(rows, only_spoils)) continue;
      notifiers_.push_back(i);
      binary_[i] = all_[i] = kUnknown;
    }
  }

  /// Tables often lack a row for some way into a load, such as a start with the clear input on. If
  /// `fills_gaps`, a point that has one value or else x loads that value.
  std::optional<Storage> reduce(bool fills_gaps) {
    states_ = reachable(binary_, true);
    for (Levels& states : states_)
      if (fills_gaps && std::has_single_bit<Levels>(states & kBinary)) states &= kBinary;
    Storage storage = {notifiers_};
    if (!find_clock(storage)) return std::nullopt;
    find_controls(storage.clock);
    std::vector<Levels> loaded = reachable(all_, false);
    if (storage.clock) loaded = for_any_data(std::move(loaded));

    std::vector<Levels> opens(states_.size());
    for_each_point(all_, [&](Corner point) {
      Levels& value = loaded[point];
      if (!std::has_single_bit(value)) value = kUnknown;
      if (!has_unknown_control(point)) {
        const Corner plain = without_unknowns(point);
        if (!loads(plain) || storage.clock || plain == point) value = loads(plain) ? states_[plain] : 0;
      }
      opens[point] = value != 0 ? kHigh : kLow;
    });
    storage.loads = cover_of(opens, inputs_, kHigh);
    if (storage.clock) {
      add_flip_flop(storage, std::move(loaded));
    } else {
      storage.next = function_of(loaded, inputs_);
    }
    return storage;
  }

 private:
  [[nodiscard]] Levels step(Corner point, size_t input, Levels before, Levels state) const {
    return next_state(rows_, point, input, before, state);
  }

  /// Calls `visit(input, point after)` for each change that stays inside `space`.
  void for_each_change(const Cube& space, Corner from,
                       const std::function<void(size_t, Corner)>& visit) const {
    for (size_t i = 0; i < inputs_; ++i)
      for (const Levels level : kEachLevel)
        if ((space[i] & level) != 0 && level != level_at(from, i)) visit(i, with_level(from, i, level));
  }

  /// The states in which the inputs can leave it, as they go from x to each point in any order.
  [[nodiscard]] std::vector<Levels> after_start() const {
    std::vector<Levels> states(weight_of(inputs_));
    states.back() = initial_;
    for (Corner from = states.size(); from-- > 0;)
      for (const Levels state : kEachLevel)
        if ((states[from] & state) != 0)
          for_each_change(all_, from, [&](size_t input, Corner to) {
            if (level_at(from, input) == kUnknown) states[to] |= step(to, input, kUnknown, state);
          });
    return states;
  }

  /// The states at each point that follow from the start, or from a change that overwrites any state.
  [[nodiscard]] std::vector<Levels> reachable(const Cube& space, bool may_start_unknown) const {
    std::vector<Levels> states(weight_of(inputs_));
    std::vector<std::pair<Corner, Levels>> pending;
    const auto reach = [&](Corner point, Levels state) {
      if ((std::exchange(states[point], states[point] | state) & state) == 0)
        pending.emplace_back(point, state);
    };
    const std::vector<Levels> started = after_start();
    for_each_point(space, [&](Corner from) {
      for (const Levels state : kEachLevel)
        if (state == kUnknown ? started[from] == state && may_start_unknown : (started[from] & state) != 0)
          reach(from, state);
      for_each_change(space, from, [&](size_t input, Corner to) {
        const Levels next = step(to, input, level_at(from, input), kLow);
        if (next == step(to, input, level_at(from, input), kHigh)) reach(to, next);
      });
    });
    while (!pending.empty()) {
      const std::pair<Corner, Levels> at = pending.back();
      pending.pop_back();
      for_each_change(space, at.first, [&](size_t input, Corner to) {
        reach(to, step(to, input, level_at(at.first, input), at.second));
      });
    }
    return states;
  }

  [[nodiscard]] bool loads(Corner point) const { return std::has_single_bit(states_[point]); }

  [[nodiscard]] bool keeps(Corner from, size_t input, Corner to, Levels states) const {
    return std::ranges::all_of(kEachLevel, [&](Levels state) {
      return (states & state) == 0 || step(to, input, level_at(from, input), state) == state;
    });
  }

  /// False if there are several.
  bool find_clock(Storage& storage) const {
    bool is_alone = true;
    for_each_point(binary_, [&](Corner from) {
      for_each_change(binary_, from, [&](size_t input, Corner to) {
        if (loads(to) || keeps(from, input, to, states_[from] != 0 ? states_[from] : kAnyLevel)) return;
        const bool rises = level_at(to, input) == kHigh;
        is_alone = is_alone && (!storage.clock || (storage.clock == input && storage.rises == rises));
        storage.clock = input;
        storage.rises = rises;
      });
    });
    return is_alone;
  }

  /// The inputs that decide whether it loads, and those that disturb it as they pass through x.
  void find_controls(std::optional<size_t> clock) {
    is_control_.assign(inputs_, false);
    if (clock) is_control_[*clock] = true;
    for_each_point(binary_, [&](Corner from) {
      for_each_change(binary_, from, [&](size_t input, Corner to) {
        const Corner unknown = with_level(from, input, kUnknown);
        const bool disturbs = !keeps(from, input, unknown, kBinary) || !keeps(unknown, input, from, kBinary);
        if (loads(from) ? !loads(to) || (clock && states_[from] != states_[to]) : disturbs)
          is_control_[input] = true;
      });
    });
  }

  [[nodiscard]] bool has_unknown_control(Corner point) const {
    for (size_t i = 0; i < inputs_; ++i)
      if (is_control_[i] && level_at(point, i) == kUnknown) return true;
    return false;
  }

  [[nodiscard]] Corner without_unknowns(Corner point) const {
    for (size_t i = 0; i < inputs_; ++i)
      if ((binary_[i] & level_at(point, i)) == 0) point = with_level(point, i, kLow);
    return point;
  }

  /// A flip-flop's loads must not read its data, which as a rule depends on its state.
  [[nodiscard]] std::vector<Levels> for_any_data(std::vector<Levels> states) const {
    for (size_t i = 0; i < inputs_; ++i)
      for (Corner point = 0; point < states.size() && !is_control_[i]; ++point)
        for (const Levels level : kEachLevel)
          if ((all_[i] & level_at(point, i)) != 0) states[point] |= states[with_level(point, i, level)];
    return states;
  }

  void add_flip_flop(Storage& storage, std::vector<Levels> loaded) const {
    const size_t clock = storage.clock.value_or(0);
    std::vector<Levels> next(3 * loaded.size());
    for_each_point(all_, [&](Corner point) {
      if (loaded[point] != 0) return;
      loaded[point] = kAnyLevel;
      if (level_at(point, clock) != (storage.rises ? kHigh : kLow)) return;
      for (const Levels state : kEachLevel)
        next[with_level(point, inputs_, state)] = step(point, clock, storage.rises ? kLow : kHigh, state);
    });
    storage.next = function_of(next, inputs_ + 1);
    storage.clears = cover_of(loaded, inputs_, kLow);
    storage.sets = cover_of(loaded, inputs_, kHigh);
    storage.spoils = cover_of(loaded, inputs_, kUnknown);
  }

  const std::vector<TableRow>& rows_;
  size_t inputs_;
  Levels initial_;
  Cube binary_;  ///< In these two, notifiers stay x.
  Cube all_;
  std::vector<size_t> notifiers_;
  std::vector<Levels> states_;  ///< At the points of `binary_`.
  std::vector<bool> is_control_;
};

}  // namespace

TableRow::TableRow(std::string_view symbols, char state_symbol, char output_symbol)
    : state(levels_of(state_symbol)), output(output_symbol == '-' ? 0 : levels_of(output_symbol)) {
  const auto add_edge = [&](Levels from, Levels to) {
    edge = inputs.size();
    before = from;
    inputs.push_back(to);
  };
  for (size_t i = 0; i < symbols.size(); ++i) {
    switch (std::tolower(symbols[i])) {
      case '(':
        add_edge(levels_of(symbols[i + 1]), levels_of(symbols[i + 2]));
        i += 3;
        break;
      case 'r': add_edge(kLow, kHigh); break;
      case 'f': add_edge(kHigh, kLow); break;
      case 'p': add_edge(kLow | kUnknown, kHigh | kUnknown); break;
      case 'n': add_edge(kHigh | kUnknown, kLow | kUnknown); break;
      case '*': add_edge(kAnyLevel, kAnyLevel); break;
      default: inputs.push_back(levels_of(symbols[i]));
    }
  }
}

std::vector<uint8_t> transitions_of(const std::vector<TableRow>& rows, size_t inputs, size_t changed) {
  constexpr std::array kByDigit = {kUnknown, kLow, kHigh};
  std::vector<uint8_t> entries;
  for (Corner digits = 0; digits < weight_of(inputs); ++digits) {
    Corner point = 0;
    for (size_t i = 0; i < inputs; ++i) point = with_level(point, i, kByDigit.at(digits / weight_of(i) % 3));
    for (const Levels before : kByDigit)
      for (const Levels state : kByDigit) {
        const bool changes = before != level_at(point, changed);
        entries.push_back((changes ? next_state(rows, point, changed, before, state) : state) & kBinary);
      }
  }
  return entries;
}

std::optional<Storage> storage_of(const std::vector<TableRow>& rows, size_t inputs, Levels initial) {
  Explorer explorer(rows, inputs, initial);
  std::optional<Storage> storage = explorer.reduce(false);
  return storage ? storage : explorer.reduce(true);
}

}  // namespace verilane::lowering
