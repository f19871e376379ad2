// Snapshots find their registers and memories in whatever order a design has them.
#include "tests/testing.h"
#include "workflows/session/rearrange.h"

namespace verilane::testing {
namespace {

/// Each piece holds its variable's first letter.
LaneStates lettered(std::vector<StateName> names) {
  const SnapshotLayout layout(std::move(names));
  LaneStates states = {.layout = layout.digest, .cycle = 3, .names = layout.names};
  for (const StateName& name : *layout.names)
    for (size_t i = 0; i < name.pieces(); ++i)
      states.pieces.emplace_back(std::min(name.depth, name.page()) * element_bytes(name.width),
                                 static_cast<std::byte>(name.name[0] == '$' ? 0 : name.name[0] + i));
  return states;
}

LaneStates through_a_file(const LaneStates& states) {
  const TempDir folder;
  states.save(folder / "state");
  return LaneStates::load(folder / "state");
}

TEST_CASE("a snapshot restores by name, and one of format 1 by the order that has its digest") {
  std::vector<StateName> names;
  for (char letter = 'a'; letter <= 'z'; ++letter)
    names.push_back({std::string(1, letter), letter % 2 == 0 ? 8U : 20U});
  names.push_back({"ram", 16, 128});
  const LaneStates wanted = lettered(names);
  std::rotate(names.begin() + 3, names.begin() + 9, names.begin() + 20);
  names.push_back({"$first"});

  LaneStates stored = lettered(names);
  CHECK(rearrange(through_a_file(stored), wanted).pieces == wanted.pieces);
  CHECK(rearrange(wanted, lettered(names)).pieces == stored.pieces);
  stored.names = nullptr;
  CHECK(rearrange(through_a_file(stored), wanted).pieces == wanted.pieces);
}

TEST_CASE("the table of a case statement is no part of the state") {
  LaneStates stored = lettered({{"a", 8}, {"$auto$proc_rom.cc:155:do_switch$2", 8, 16}});
  LaneStates present = lettered({{"a", 8}, {"$table0", 8, 16}});
  stored.pieces[0][0] = present.pieces[1][0] = std::byte{7};
  stored.names = nullptr;
  CHECK(rearrange(stored, present).pieces == std::vector{stored.pieces[0], present.pieces[1]});
}

TEST_CASE("a snapshot of other registers is refused, with the difference or the way to migrate") {
  LaneStates stored = lettered({{"a", 8}, {"b", 8}});
  const auto refusal = [&](std::vector<StateName> names) {
    return diagnostic_of([&] { (void)rearrange(stored, lettered(names)); });
  };
  CHECK(refusal({{"a", 8}, {"b", 7}}).message == "the snapshot has no 'b' of 7 bits");
  CHECK(refusal({{"a", 8}}).message == "the design has no 'b' of 8 bits");
  stored.names = nullptr;
  CHECK(refusal({{"a", 8}, {"c", 8}}).name == "snapshot-mismatch");
  CHECK(contains(refusal({{"a", 8}}).help, "save it again"));
}

}  // namespace
}  // namespace verilane::testing
