#include "codegen/passes/process/slots.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "codegen/passes/process/names.h"
#include "codegen/passes/process/prover.h"

namespace verilane::process {
namespace {

/// The departures' conditions, if each compares one and the same selector with constants.
struct Cases {
  struct Item {
    Bits value;
    Bits mask;
    size_t departure = 0;
  };
  NodeId selector = NodeId::None;
  std::vector<Item> items;

  bool add(const Draft& draft, NodeId condition, size_t departure) {
    if (draft.is(condition, Op::Or))
      return add(draft, draft.operand(condition, 0), departure) &&
             add(draft, draft.operand(condition, 1), departure);
    if (!draft.is(condition, Op::Eq) || draft.literal(draft.operand(condition, 1)) == nullptr) return false;
    NodeId tested = draft.operand(condition);
    Item item = {*draft.literal(draft.operand(condition, 1)), Bits::ones(draft.width(tested)), departure};
    if (draft.is(tested, Op::And) && draft.literal(draft.operand(tested, 1)) != nullptr) {
      item.mask = *draft.literal(draft.operand(tested, 1));
      tested = draft.operand(tested);
    }
    if (selector == NodeId::None) selector = tested;
    items.push_back(std::move(item));
    return selector == tested && items.size() < (departure + 1) * kItemsEach;
  }

  [[nodiscard]] bool has_wildcards() const {
    return !std::ranges::all_of(items, &Bits::is_ones, &Item::mask);
  }

  /// Whether no value of the selector takes two departures.
  bool are_disjoint() {
    constexpr size_t kMostPatterns = 512;  // Each is compared with each.
    if (!has_wildcards()) {
      std::ranges::sort(items, std::less{}, &Item::value);
      return std::ranges::adjacent_find(items, {}, &Item::value) == items.end();
    }
    if (items.size() > kMostPatterns) return false;
    for (const Item& a : items)
      for (const Item& b : items)
        if (a.departure < b.departure && ((a.value ^ b.value) & a.mask & b.mask).is_zero()) return false;
    return true;
  }

  static constexpr size_t kItemsEach = 1024;  // A tree of Ors may share its branches.
};

std::optional<Cases> disjoint_cases(const Draft& draft, std::span<const Departure> departures) {
  if (departures.size() < 2) return std::nullopt;
  Cases cases;
  for (size_t k = 0; k < departures.size(); ++k)
    if (!cases.add(draft, departures[k].condition, k)) return std::nullopt;
  return cases.are_disjoint() ? std::optional(std::move(cases)) : std::nullopt;
}

/// Nested conditions for one store make one multiplexer.
NodeId choose(Draft& draft, NodeId condition, NodeId if_one, NodeId if_zero) {
  if (draft.width(if_one) == 1 || !draft.is(if_one, Op::Mux) || draft.operand(if_one, 2) != if_zero)
    return draft.mux(condition, if_one, if_zero);
  const NodeId both = draft.both(condition, draft.operand(if_one, 0));
  return draft.mux(both, draft.operand(if_one, 1), if_zero);
}

}  // namespace

SlotId Slots::add(const Slot& slot) {
  slots_.push_back({slot, {{0, {.width = slot.width, .is_complete = slot.wire == WireId::None}}}});
  return static_cast<SlotId>(slots_.size() - 1);
}

Slots::Value Slots::value_of(SlotId id, uint32_t first, const Piece& piece) {
  if (piece.node != NodeId::None)
    return {draft_.extract(piece.node, piece.offset, piece.width), piece.is_complete};
  Slot& slot = held(id).slot;
  if (slot.wire == WireId::None) return {draft_.zeros(piece.width)};
  slot.shows_wire = true;
  return {draft_.read({slot.wire, first, piece.width}), false};
}

Slots::Value Slots::read(SlotId id, uint32_t first, uint32_t width) {
  std::vector<NodeId> parts;
  bool is_complete = true;
  auto piece = std::prev(held(id).pieces.upper_bound(first));
  for (uint32_t at = first; at < first + width; ++piece) {
    const uint32_t bits = std::min(piece->first + piece->second.width, first + width) - at;
    const Value part = value_of(id, at, piece->second.part(at - piece->first, bits));
    if (bits == width) return part;
    parts.push_back(part.node);
    is_complete &= part.is_complete;
    at += bits;
  }
  return {draft_.concat(std::move(parts)), is_complete};
}

void Slots::write(SlotId id, uint32_t first, Value value) {
  put(id, first, {draft_.width(value.node), value.node, 0, value.is_complete});
}

void Slots::put(SlotId id, uint32_t first, Piece piece) {
  std::map<uint32_t, Piece>& pieces = held(id).pieces;
  const auto split_at = [&](uint32_t bit) {
    const auto above = pieces.lower_bound(bit);
    if (bit == held(id).slot.width || (above != pieces.end() && above->first == bit)) return above;
    auto& [start, whole] = *std::prev(above);
    const Piece upper = whole.part(bit - start, whole.width - (bit - start));
    whole.width = bit - start;
    return pieces.emplace_hint(above, bit, upper);
  };
  const auto begin = split_at(first);
  const auto end = split_at(first + piece.width);
  for (auto old = begin; old != end; ++old)
    if (old->second.epoch != epoch_) journal_.push_back({id, old->first, old->second});
  piece.epoch = epoch_;
  begin->second = piece;
  pieces.erase(std::next(begin), end);
}

std::vector<Slots::Stored> Slots::stored(SlotId id) {
  const std::map<uint32_t, Piece>& pieces = held(id).pieces;
  std::vector<Stored> runs;
  for (auto piece = pieces.begin(); piece != pieces.end();) {
    const uint32_t first = piece->first;
    uint32_t width = 0;
    for (; piece != pieces.end() && piece->second.node != NodeId::None; ++piece) width += piece->second.width;
    if (width > 0) {
      runs.push_back({first, read(id, first, width).node});
    } else {
      ++piece;
    }
  }
  return runs;
}

size_t Slots::mark() {
  ++epoch_;
  return journal_.size();
}

void Slots::undo_to(size_t time) {
  for (size_t i = journal_.size(); i-- > time;)
    if (const Entry entry = journal_[i]; !held(entry.slot).pieces.empty())
      put(entry.slot, entry.first, entry.old);
}

std::vector<Slots::History> Slots::histories_since(std::span<const Departure> departures) {
  std::vector<Change> changes;
  for (size_t i = departures[0].time, last = 0; i < journal_.size(); ++i) {
    while (last + 1 < departures.size() && departures[last + 1].time <= i) ++last;
    if (!held(journal_[i].slot).pieces.empty()) changes.push_back({&journal_[i], last});
  }
  const auto slot_of = [](const Change& change) { return change.entry->slot; };
  std::ranges::stable_sort(changes, {}, slot_of);
  std::vector<History> histories;
  for (auto begin = changes.begin(); begin != changes.end();) {
    const auto end = std::ranges::upper_bound(begin, changes.end(), slot_of(*begin), {}, slot_of);
    add_histories({begin, end}, departures.size(), histories);
    begin = end;
  }
  return histories;
}

/// Cuts one slot wherever a change begins or ends, and then joins the neighbours that changed at the same
/// times, so that a word gets one multiplexer even if it was stored bit by bit.
void Slots::add_histories(std::span<const Change> changes, size_t departures,
                          std::vector<History>& histories) {
  const SlotId id = changes[0].entry->slot;
  std::vector<uint32_t> cuts;
  for (const auto& [entry, last] : changes)
    cuts.insert(cuts.end(), {entry->first, entry->first + entry->old.width});
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

  std::vector<std::vector<Change>> atoms(cuts.size() - 1);
  for (const Change& change : changes) {
    const uint32_t first = change.entry->first;
    for (size_t i = std::ranges::lower_bound(cuts, first) - cuts.begin();
         cuts[i] < first + change.entry->old.width; ++i)
      if (atoms[i].empty() || atoms[i].back().last != change.last) atoms[i].push_back(change);
  }
  for (size_t begin = 0, end = 1; begin < atoms.size(); begin = end++) {
    if (atoms[begin].empty()) continue;
    const uint32_t leaf_end = leaf_at(setting_.program, held(id).slot.variable, cuts[begin]).end;
    while (end < atoms.size() && cuts[end + 1] <= leaf_end &&
           std::ranges::equal(atoms[begin], atoms[end], {}, &Change::last, &Change::last))
      ++end;
    History& history = histories.emplace_back(History{id, cuts[begin]});
    for (size_t v = 0; v < atoms[begin].size(); ++v) {
      std::vector<NodeId> parts;
      bool is_complete = true;
      for (size_t i = begin; i < end; ++i) {
        const Entry& entry = *atoms[i][v].entry;
        const Value part =
            value_of(id, cuts[i], entry.old.part(cuts[i] - entry.first, cuts[i + 1] - cuts[i]));
        parts.push_back(part.node);
        is_complete &= part.is_complete;
      }
      history.versions.push_back({atoms[begin][v].last, {draft_.concat(std::move(parts)), is_complete}});
    }
    history.versions.push_back({departures, read(id, cuts[begin], cuts[end] - cuts[begin])});
  }
}

void Slots::join(std::span<const Departure> departures, bool arrives) {
  if (departures.empty() || departures[0].time == journal_.size()) return;
  std::vector<History> histories = histories_since(departures);
  if (histories.empty()) return;
  const std::optional<Cases> cases = disjoint_cases(draft_, departures);

  // A `case` that lists every value needs no default, and must not be taken for a latch.
  const auto lacks_only_default = [&](const History& history) {
    const std::vector<Version>& versions = history.versions;
    return (cases || held(history.slot).slot.is_blocking) &&
           versions.end()[-2].last + 1 == departures.size() &&
           std::ranges::count(versions, false, [](const Version& each) { return each.value.is_complete; }) ==
               1 &&
           !versions.back().value.is_complete;
  };
  if (arrives && departures.size() > 1 && std::ranges::any_of(histories, lacks_only_default)) {
    Prover prover(draft_, SIZE_MAX, static_cast<int64_t>(10'000 + 200 * departures.size()));
    arrives = !prover.never_holds(draft_.invert(departures.back().so_far));
  }
  for (History& history : histories)
    if (!arrives && history.versions.end()[-2].last + 1 == departures.size()) history.versions.pop_back();

  if (cases && !cases->has_wildcards()) {
    std::vector<std::pair<uint64_t, size_t>> rows;
    for (const Cases::Item& item : cases->items) rows.emplace_back(item.value.saturated(), item.departure);
    if (make_table(histories, cases->selector, rows)) return;
  }
  for (const auto& [slot, first, versions] : histories) {
    Value result = versions.back().value;
    NodeId otherwise = result.node;  // What earlier departures get, if that is one value.
    for (size_t v = versions.size() - 1; v-- > 0;) {
      const auto& [last, value] = versions[v];
      if (value.node == otherwise) continue;
      const bool is_alone = last == (v == 0 ? 0 : versions[v - 1].last + 1);
      result.node = choose(draft_, is_alone ? departures[last].condition : departures[last].so_far,
                           value.node, result.node);
      result.is_complete &= value.is_complete;
      otherwise = !is_alone ? value.node : cases ? otherwise : NodeId::None;
    }
    write(slot, first, result);
  }
}

/// A long and dense `case` whose arms only pick constants becomes a memory, which kernels look up. Its
/// default may be anything, as it is in four states, where a selector with an x keeps the old value.
bool Slots::make_table(std::span<const History> histories, NodeId selector,
                       std::span<const std::pair<uint64_t, size_t>> rows) {
  constexpr size_t kFewestRows = 8;
  constexpr uint64_t kSparsest = 5;
  const uint32_t bits = std::bit_width(rows.back().first);
  if (rows.size() < kFewestRows || bits > 24 || rows.size() * kSparsest < uint64_t{1} << bits) return false;
  const uint32_t depth = uint32_t{1} << bits;
  const auto is_literal = [&](const Version& version) {
    return draft_.literal(version.value.node) != nullptr;
  };
  uint64_t width = 0;
  for (const History& history : histories) {
    const auto& versions = history.versions;
    if (!is_literal(versions[0]) || !std::all_of(versions.begin(), versions.end() - 1, is_literal))
      return false;
    width += draft_.width(versions[0].value.node);
  }
  if (width * depth > uint64_t{1} << 26) return false;

  // A history has a column of its constants. Another says which rows have one, if its default is none.
  struct Column {
    std::vector<Bits> words;
    Bits otherwise;
    [[nodiscard]] bool varies() const { return std::ranges::count(words, words[0]) != std::ssize(words); }
  };
  std::vector<Column> columns;
  for (const History& history : histories) {
    const auto& versions = history.versions;
    const auto add_column = [&](const auto& cell) {
      Column column = {std::vector(depth, cell(versions.back())), cell(versions.back())};
      for (const auto& [word, departure] : rows)
        column.words[word] = cell(
            *std::ranges::lower_bound(versions.begin(), versions.end() - 1, departure, {}, &Version::last));
      columns.push_back(std::move(column));
    };
    add_column([&](const Version& each) {
      return *draft_.literal((is_literal(each) ? each : versions[0]).value.node);
    });
    if (!is_literal(versions.back()))
      add_column([&](const Version& each) { return Bits(1, is_literal(each) ? 1 : 0); });
  }

  Memory table = {fmt::format("$table{}", setting_.tables.size()), 0, depth, 0, Bits(), Bits(depth)};
  for (const Column& column : columns) table.width += column.varies() ? column.otherwise.width() : 0;
  if (table.width == 0) return false;
  table.initial = Bits(size_t{table.width} * depth);
  const auto number = static_cast<uint32_t>(setting_.program.variables.size() + setting_.tables.size());
  const NodeId row = draft_.add({Op::MemRead, table.width, 1, number, {draft_.resize(selector, bits)}});
  table.location = draft_.graph()[row].location;
  const uint32_t beyond = draft_.width(selector) - std::min(bits, draft_.width(selector));
  uint32_t at = 0;
  const auto look_up = [&](const Column& column) {
    NodeId value = draft_.constant(column.words[0]);
    if (column.varies()) {
      for (size_t word = 0; word < depth; ++word)
        table.initial.insert(word * table.width + at, column.words[word]);
      value = draft_.extract(row, at, column.otherwise.width());
      at += column.otherwise.width();
    }
    return beyond == 0 ? value
                       : draft_.mux(draft_.equals(draft_.extract(selector, bits, beyond), 0), value,
                                    draft_.constant(column.otherwise));
  };
  for (auto column = columns.begin(); const auto& [slot, first, versions] : histories) {
    Value result = {look_up(*column++)};
    if (const Value& otherwise = versions.back().value; !is_literal(versions.back()))
      result = {choose(draft_, look_up(*column++), result.node, otherwise.node), otherwise.is_complete};
    write(slot, first, result);
  }
  setting_.tables.push_back(std::move(table));
  return true;
}

}  // namespace verilane::process
