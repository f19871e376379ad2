#include "workflows/session/rearrange.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "support/diagnostic.h"
#include "support/digest.h"
#include "support/threads.h"

namespace verilane {
namespace {

using Names = std::vector<StateName>;

/// Clock lowering adds it if `initial` blocks have statements. It follows from the cycle.
const StateName kFirstCycle = {"$first"};

/// A ROM that the compiler made of a `case` is no state, and each release names it in its own way.
constexpr std::string_view kTable = "$table";
constexpr std::string_view kFirstReleaseTable = "$auto$proc_rom.cc:155:do_switch$";
bool is_table(const StateName& name) {
  return name.name.starts_with(kTable) || name.name.starts_with(kFirstReleaseTable);
}

/// Finds the order of some names that has a snapshot's digest. That order is near ours, so those with few
/// jumps in ours are tried first. The sizes of the pieces rule most out.
class OrderSearch {
 public:
  OrderSearch(const LaneStates& states, Names names)
      : states_(states), names_(std::move(names)), is_placed_(names_.size()) {
    for (const StateName& name : names_) descriptions_.push_back(name.description());
  }

  std::optional<Names> run() {
    for (size_t jumps = 0; jumps <= names_.size() && steps_ < kMostSteps; ++jumps) {
      if (!extend(Checksum(), 0, 0, jumps)) continue;
      Names ordered;
      for (const size_t index : order_) ordered.push_back(names_[index]);
      return ordered;
    }
    return std::nullopt;
  }

 private:
  static constexpr uint64_t kMostSteps = 100'000'000;  // A few seconds.

  [[nodiscard]] bool fits(const StateName& name, size_t piece) const {
    const size_t bytes = std::min(name.depth, name.page()) * element_bytes(name.width);
    const size_t size = states_.pieces[piece].size();
    return size == bytes || size == bytes * states_.lanes;
  }

  /// To take the first name from `from` on that is free and fits is no jump.
  bool extend(const Checksum& so_far, size_t from, size_t piece, size_t jumps) {
    if (order_.size() == names_.size()) return so_far.hex() == states_.layout;
    bool is_jump = false;
    for (size_t i = 0; i < names_.size() && (jumps > 0 || !is_jump) && ++steps_ < kMostSteps; ++i) {
      const size_t next = (from + i) % names_.size();
      if (is_placed_[next] || !fits(names_[next], piece)) continue;
      is_placed_[next] = true;
      order_.push_back(next);
      if (extend(Checksum(so_far).add(descriptions_[next]), next + 1, piece + names_[next].pieces(),
                 jumps - (is_jump ? 1 : 0)))
        return true;
      order_.pop_back();
      is_placed_[next] = false;
      is_jump = true;
    }
    return false;
  }

  const LaneStates& states_;
  Names names_;
  std::vector<std::string> descriptions_;
  std::vector<bool> is_placed_;
  std::vector<size_t> order_;
  uint64_t steps_ = 0;
};

Names recover_names(const LaneStates& states, Names names) {
  const auto count_pieces = [&] {
    size_t count = 0;
    for (const StateName& name : names) count += name.pieces();
    return count;
  };
  if (count_pieces() != states.pieces.size() && std::erase(names, kFirstCycle) == 0)
    names.push_back(kFirstCycle);
  size_t tables = 0;
  for (StateName& name : names)
    if (name.name.starts_with(kTable)) name.name = fmt::format("{}{}", kFirstReleaseTable, 2 + 4 * tables++);
  std::optional<Names> found;
  if (count_pieces() == states.pieces.size())
    on_large_stack([&] { found = OrderSearch(states, std::move(names)).run(); });
  if (found) return *std::move(found);
  throw input_error(
      "snapshot-mismatch", "",
      "the snapshot has format 1, and its registers and memories are not found in this design",
      "use the design, the parameters and the clocks that it was taken with; if you have, restore "
      "it into the .vlane file that verilane 0.1.0 makes of the design, and save it again");
}

Error mismatch(const std::string& message) {
  return input_error("snapshot-mismatch", "", message,
                     "use the design, the parameters and the clocks that it was taken with");
}

std::string describe(const StateName& name) {
  return name.depth == 1 ? fmt::format("'{}' of {} bits", name.name, name.width)
                         : fmt::format("'{}' of {} words of {} bits", name.name, name.depth, name.width);
}

}  // namespace

LaneStates rearrange(const LaneStates& states, const LaneStates& present) {
  std::map<StateName, size_t> first_piece;
  size_t count = 0;
  for (const StateName& name : states.names ? *states.names : recover_names(states, *present.names)) {
    if (name != kFirstCycle && !is_table(name)) first_piece[name] = count;
    count += name.pieces();
  }

  LaneStates result = {present.layout, states.lanes, states.cycle, {}, present.names};
  for (const StateName& name : *present.names) {
    if (name == kFirstCycle) {
      result.pieces.emplace_back(1, states.cycle == 0 ? std::byte{1} : std::byte{0});
      continue;
    }
    if (is_table(name)) {
      for (size_t i = 0; i < name.pieces(); ++i)
        result.pieces.push_back(present.pieces[result.pieces.size()]);
      continue;
    }
    const auto found = first_piece.extract(name);
    if (found.empty()) throw mismatch(fmt::format("the snapshot has no {}", describe(name)));
    for (size_t i = 0; i < name.pieces(); ++i) result.pieces.push_back(states.pieces[found.mapped() + i]);
  }
  if (!first_piece.empty())
    throw mismatch(fmt::format("the design has no {}", describe(first_piece.begin()->first)));
  return result;
}

}  // namespace verilane
