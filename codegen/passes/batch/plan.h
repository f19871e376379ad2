// All that is decided about a batch kernel; the emitters only spell it out. A kernel works on a frame: an
// array of slots, each holding one plane of the frame's lanes.
#pragma once
#include <variant>

#include "codegen/passes/batch/tasks.h"

namespace verilane::batch {

/// A register or a slot.
struct Place {
  uint32_t index = 0;
  bool is_slot = false;
};

struct Instruction {
  enum class Kind : uint8_t { Copy, Lut, Barrier };
  Kind kind = Kind::Copy;
  uint8_t size = 1;
  uint8_t table = 0;  ///< As in Lut.
  Place target;
  std::array<Place, 3> operands;
  Location location = 0;

  [[nodiscard]] static Instruction copy(Place to, Place from) { return {.target = to, .operands = {from}}; }
};

/// Straight-line code, which starts and ends with nothing in registers, or a call.
struct Piece {
  uint32_t warp = 0;
  std::variant<std::vector<Instruction>, Call<uint32_t>> work;
};

/// Each warp runs its own pieces in order, and then waits for the others. A CPU has one warp.
using Phase = std::vector<Piece>;

struct Plan {
  std::vector<Phase> phases;
  uint32_t warps = 1;
  uint32_t slots = 0;
  std::vector<uint32_t> state_slots;  ///< For each state plane.

  /// On a GPU: the first slots are in shared memory. Each slot is in an aligned group of 1, 2 or 4, whose
  /// words lie side by side for each thread, and whose copies are adjacent instructions.
  uint32_t shared_slots = 0;
  std::vector<uint8_t> group_sizes;

  /// Calls `visit` on each mention of a slot, in order.
  template <class Visit>
  void for_each_slot(Visit visit) {
    for (Phase& phase : phases) {
      for (Piece& piece : phase) {
        if (auto* call = std::get_if<Call<uint32_t>>(&piece.work)) {
          for (std::vector<uint32_t>& group : call->operands)
            for (uint32_t& slot : group) visit(slot);
          for (uint32_t& slot : call->results) visit(slot);
          continue;
        }
        for (Instruction& instruction : std::get<0>(piece.work))
          for (Place* place : {&instruction.operands[0], &instruction.operands[1], &instruction.operands[2],
                               &instruction.target})
            if (place->is_slot) visit(place->index);
      }
    }
    for (uint32_t& slot : state_slots) visit(slot);
  }
};

inline constexpr uint32_t kGpuSlotBytes = 128;

/// For a CPU: gives the ordered tasks registers, and slots in order of first use, which prefetchers follow.
[[nodiscard]] Plan allocate_registers(const TaskGraph& graph, const std::vector<uint32_t>& order,
                                      const Target& target);

/// For a GPU: shares the ordered tasks among the warps of a block. State plane i is in slot i, and every
/// value that passes between pieces has a slot of its own.
[[nodiscard]] Plan share_among_warps(const TaskGraph& graph, const std::vector<uint32_t>& order,
                                     const Target& target);

/// Then groups and reuses those slots, and chooses the ones for shared memory.
void pack_slots(Plan& plan, const Target& target);

}  // namespace verilane::batch
