// The kernel IR for batch kernels. A kernel works on a frame: an array of slots, each holding one plane of
// the frame's lanes. All is decided here, and the printers only spell it.
#pragma once
#include <variant>

#include "codegen/ir/kernel/shape.h"
#include "codegen/ir/kernel/target.h"
#include "runtime/kernel.h"

namespace verilane::batch {

/// Up to 32 bits of every word of a memory. All lanes read one image of it, until a lane writes to one of
/// its pages: then that page is copied into the frame's own rows, a row holding one address of every lane.
struct MemoryColumn {
  uint32_t memory = 0;
  uint32_t first_bit = 0;
  uint32_t bits = 0;
  uint32_t element_bytes = 0;  ///< 1, 2 or 4.
  uint32_t depth = 0;
  uint32_t page_shift = 0;    ///< There are at most 32 pages, so one word says which are the frame's own.
  uint64_t image_offset = 0;  ///< In bytes.
  uint64_t rows_offset = 0;   ///< In bytes, from the start of a frame's memories.
  bool has_rows = false;      ///< If not, all lanes share it for good.

  [[nodiscard]] uint32_t pages() const { return ceil_div(depth, uint64_t{1} << page_shift); }
};

/// A frame's memories start with a word for each column, which marks its own pages.
struct MemoryLayout {
  MemoryLayout(const Graph& graph, const std::vector<bool>& starts_by_lane, uint32_t frame_lanes);

  std::vector<MemoryColumn> columns;
  std::vector<uint32_t> first_column;  ///< For each memory.
  uint64_t image_bytes = 0;
  uint64_t frame_bytes = 0;
};

/// The work that is not gates. Operands are groups of planes, listed here in order.
enum class CallKind : uint8_t {
  Noise,        ///< Random planes of input `index`, from `first_bit` up.
  LaneNumber,   ///< The lane's number, from `first_bit` up.
  SharedInput,  ///< Word `index` of the cycle's shared inputs.
  LaneInput,    ///< Word `index` of each lane's inputs.
  Read,         ///< enable, address: a word of column `index`, or 0 in lanes not enabled.
  Multiply,     ///< a, b
  Divide,       ///< a, b
  Remainder,    ///< a, b
  Write,        ///< enable, address, data, mask. The mask is empty, or a plane a byte, or a plane a bit.
  Record,       ///< Word `index` of the trace.
  /// running, bits: counts the toggles of those from `first_bit` up. `index` has a 0 for each four constants.
  Count,
  Finish,  ///< {running, stop}, outputs: notes the lanes that end in this cycle.
};

[[nodiscard]] constexpr bool makes_stimulus(CallKind kind) { return kind < CallKind::Read; }
[[nodiscard]] constexpr bool has_effect(CallKind kind) { return kind >= CallKind::Write; }

/// `Plane` is a wire at first, then a value of the mapped logic, and at last a slot of the frame.
template <class Plane>
struct Call {
  CallKind kind = CallKind::Noise;
  uint32_t index = 0;
  uint32_t first_bit = 0;
  std::vector<std::vector<Plane>> operands;
  std::vector<Plane> results;
  Location location = 0;

  template <class Operand, class Result>
  [[nodiscard]] Call<uint32_t> converted(Operand operand, Result result) const {
    Call<uint32_t> call{kind, index, first_bit, {}, {}, location};
    for (const std::vector<Plane>& group : operands) {
      std::vector<uint32_t>& planes = call.operands.emplace_back();
      for (const Plane plane : group) planes.push_back(operand(plane));
    }
    for (const Plane plane : results) call.results.push_back(result(plane));
    return call;
  }
};

/// In instructions, roughly.
[[nodiscard]] uint32_t cost_of(const Call<uint32_t>& call);

/// A register or a slot.
struct Place {
  uint32_t index = 0;
  bool is_slot = false;
};

struct Instruction {
  enum class Kind : uint8_t {
    Copy,
    Lut,
    Barrier,
    Base,  ///< On x86: points address register `base` at the slot that is its target.
  };
  static constexpr uint8_t kNoBase = UINT8_MAX;
  static constexpr uint8_t kBases = 8;
  Kind kind = Kind::Copy;
  uint8_t size = 1;
  uint8_t table = 0;  ///< As in Lut.
  Place target;
  std::array<Place, 3> operands;
  Location location = 0;
  uint8_t base = kNoBase;  ///< On x86: the address register from which its slot is reached.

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
  Target target;
  std::vector<Phase> phases;
  uint32_t warps = 1;
  uint32_t slots = 0;
  std::vector<uint32_t> state_slots;  ///< For each state plane.

  /// On a GPU: the first slots are in shared memory. Each slot is in an aligned group of 1, 2 or 4, whose
  /// words lie side by side for each thread, and whose copies are adjacent instructions.
  uint32_t shared_slots = 0;
  std::vector<uint8_t> group_sizes;

  vl::Kernel launch;
  std::vector<MemoryColumn> columns;
  uint32_t lane_words = 0;  ///< Of the inputs that come lane by lane, in each cycle.
  uint32_t trace_words = 0;
  uint32_t counted_bits = 0;
  bool has_stop = false;
  uint32_t function_pieces = UINT32_MAX;  ///< The most that one function calls.
  bool has_constant_table = false;        ///< Whether a GPU keeps the calls' slots in constant memory.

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

/// What is wrong with a plan, if anything.
[[nodiscard]] std::optional<std::string> find_defect(const Plan& plan);

/// The text form, an instruction a line.
[[nodiscard]] std::string to_text(const Plan& plan);

}  // namespace verilane::batch
