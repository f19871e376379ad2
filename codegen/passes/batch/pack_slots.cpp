// Values that the same pieces store and load can share one instruction, which moves two or four words a
// thread.
#include <algorithm>
#include <bit>
#include <map>

#include "codegen/passes/batch/plan.h"

namespace verilane::batch {
namespace {

/// What is known of one value's slot before packing.
struct Usage {
  std::vector<std::pair<uint32_t, bool>> accesses;  ///< Each a piece, and whether it stores.
  bool is_alone = false;                            ///< Calls address their slots one by one.
  uint32_t first_phase = UINT32_MAX;
  uint32_t last_phase = 0;
  uint32_t group = 0;
};

/// Adjacent slots. Groups of temporary values take turns in them.
struct Room {
  uint32_t size = 1;
  uint32_t accesses = 0;
  uint32_t first_slot = 0;
};

struct Group {
  std::vector<uint32_t> members;
  uint32_t room = 0;
};

const Place* slot_of(const Instruction& instruction) {
  if (instruction.kind != Instruction::Kind::Copy) return nullptr;
  return instruction.target.is_slot ? &instruction.target : instruction.operands.data();
}

class Packer {
 public:
  Packer(Plan& plan, const Target& target) : plan_(plan), target_(target), usage_(plan.slots) {}

  void run() {
    survey();
    form_groups();
    find_rooms();
    number_rooms();
    for (Phase& phase : plan_.phases)
      for (Piece& piece : phase)
        if (auto* code = std::get_if<std::vector<Instruction>>(&piece.work)) *code = gathered(*code);
    plan_.for_each_slot([&](uint32_t& slot) {
      const Group& group = groups_[usage_[slot].group];
      slot = rooms_[group.room].first_slot + (std::ranges::find(group.members, slot) - group.members.begin());
    });
  }

 private:
  [[nodiscard]] bool is_state(uint32_t slot) const { return slot < plan_.state_slots.size(); }

  void survey() {
    uint32_t piece_number = 0;
    for (uint32_t phase = 0; phase < plan_.phases.size(); ++phase) {
      const auto note = [&](uint32_t slot, bool stores, bool by_call) {
        Usage& usage = usage_[slot];
        if (usage.accesses.empty()) order_.push_back(slot);
        usage.accesses.emplace_back(piece_number, stores);
        usage.is_alone |= by_call;
        usage.first_phase = std::min(usage.first_phase, phase);
        usage.last_phase = phase;
      };
      for (const Piece& piece : plan_.phases[phase]) {
        ++piece_number;
        if (const auto* call = std::get_if<Call<uint32_t>>(&piece.work)) {
          std::ignore = call->converted([&](uint32_t slot) { return note(slot, false, true), slot; },
                                        [&](uint32_t slot) { return note(slot, true, true), slot; });
          continue;
        }
        for (const Instruction& instruction : std::get<0>(piece.work))
          if (const Place* slot = slot_of(instruction)) note(slot->index, instruction.target.is_slot, false);
      }
    }
    for (const uint32_t slot : plan_.state_slots)
      if (usage_[slot].accesses.empty()) order_.push_back(slot);
    usage_[0].is_alone = true;  // Every warp reads it between cycles.
  }

  void form_groups() {
    std::map<std::pair<bool, std::vector<std::pair<uint32_t, bool>>>, std::vector<uint32_t>> alike;
    const auto add = [&](std::vector<uint32_t> members) {
      for (const uint32_t slot : members) usage_[slot].group = groups_.size();
      groups_.push_back({std::move(members)});
    };
    for (const uint32_t slot : order_) {
      if (usage_[slot].is_alone) {
        add({slot});
      } else {
        alike[{is_state(slot), usage_[slot].accesses}].push_back(slot);
      }
    }
    for (const auto& [signature, slots] : alike)
      for (auto at = slots.begin(), end = at; at != slots.end(); at = end)
        add({at, end = at + std::bit_floor(std::min<size_t>(slots.end() - at, 4))});
  }

  void find_rooms() {
    std::vector<std::vector<uint32_t>> starting(plan_.phases.size());
    for (uint32_t i = 0; i < groups_.size(); ++i) {
      const uint32_t member = groups_[i].members[0];
      starting[is_state(member) ? 0 : usage_[member].first_phase].push_back(i);
    }
    std::map<size_t, std::vector<uint32_t>> free_by_size;
    std::vector<std::vector<uint32_t>> freed(plan_.phases.size());
    for (size_t phase = 0; phase < starting.size(); ++phase) {
      for (const uint32_t index : starting[phase]) {
        Group& group = groups_[index];
        std::vector<uint32_t>& free = free_by_size[group.members.size()];
        if (free.empty()) {
          free.push_back(rooms_.size());
          rooms_.push_back({static_cast<uint32_t>(group.members.size())});
        }
        group.room = free.back();
        free.pop_back();
        const Usage& usage = usage_[group.members[0]];
        rooms_[group.room].accesses += usage.accesses.size();
        if (!is_state(group.members[0])) freed[usage.last_phase].push_back(group.room);
      }
      for (const uint32_t room : freed[phase]) free_by_size[rooms_[room].size].push_back(room);
    }
  }

  /// The busiest rooms go on the chip. On it and off it, larger ones come first, which aligns them all.
  void number_rooms() {
    std::vector<Room*> rooms;
    rooms.reserve(rooms_.size());
    for (Room& room : rooms_) rooms.push_back(&room);
    std::ranges::stable_sort(rooms, std::greater{}, &Room::accesses);
    const uint32_t limit = target_.shared_bytes / kGpuSlotBytes / 4 * 4;
    auto off_chip = rooms.begin();
    for (uint32_t used = 0; off_chip != rooms.end() && (used += (*off_chip)->size) <= limit;) ++off_chip;
    const auto number = [&](auto first, auto end) {
      std::ranges::stable_sort(first, end, std::greater{}, &Room::size);
      for (; first != end; ++first) {
        (*first)->first_slot = plan_.group_sizes.size();
        plan_.group_sizes.insert(plan_.group_sizes.end(), (*first)->size, (*first)->size);
      }
      plan_.group_sizes.resize(round_up(plan_.group_sizes.size(), 4), 1);
      return plan_.group_sizes.size();
    };
    plan_.shared_slots = number(rooms.begin(), off_chip);
    plan_.slots = number(off_chip, rooms.end());
  }

  /// Loads a group where its first member was loaded, and stores it where its last was stored.
  [[nodiscard]] std::vector<Instruction> gathered(const std::vector<Instruction>& code) const {
    std::map<std::pair<uint32_t, bool>, const Instruction*> copies;
    for (const Instruction& instruction : code)
      if (const Place* slot = slot_of(instruction))
        copies[{slot->index, instruction.target.is_slot}] = &instruction;
    std::map<std::pair<uint32_t, bool>, size_t> seen;
    std::vector<Instruction> result;
    for (const Instruction& instruction : code) {
      const Place* slot = slot_of(instruction);
      if (slot == nullptr) {
        result.push_back(instruction);
        continue;
      }
      const bool stores = instruction.target.is_slot;
      const std::vector<uint32_t>& members = groups_[usage_[slot->index].group].members;
      if (++seen[{members[0], stores}] != (stores ? members.size() : 1)) continue;
      for (const uint32_t member : members) result.push_back(*copies.at({member, stores}));
    }
    return result;
  }

  Plan& plan_;
  const Target& target_;
  std::vector<Usage> usage_;
  std::vector<uint32_t> order_;  ///< The slots, by first use.
  std::vector<Group> groups_;
  std::vector<Room> rooms_;
};

}  // namespace

void pack_slots(Plan& plan, const Target& target) { Packer(plan, target).run(); }

}  // namespace verilane::batch
