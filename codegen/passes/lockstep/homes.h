// Where a lockstep kernel keeps each variable.
#pragma once
#include <map>

#include "codegen/passes/sequence/sequence.h"

namespace verilane::lockstep {

using program::Program;
using program::Routine;
using program::Type;
using program::VariableId;

struct Home {
  enum class Kind : uint8_t {
    Fixed,     ///< Nothing writes it, and it is no memory.
    Slots,     ///< In `fields`.
    Rows,      ///< From row `base` on.
    Paged,     ///< In pages of the arena, whose addresses are in the rows from `base` on.
    Constant,  ///< In the heap, at `base`; all zeros if that is 0.
    Handle,    ///< `base` words into the arena.
  };
  /// Up to 32 bits that are mostly stored together.
  struct Field {
    uint32_t first = 0;
    uint32_t bits = 0;
    uint32_t slot = 0;
  };
  Kind kind = Kind::Fixed;
  std::vector<Field> fields;
  uint32_t base = 0;
  uint32_t pitch = 32;  ///< In a memory, each run of this many bits begins a word.
  /// A List of Bits also keeps its header in slots, from this one on, so that most uses need no call.
  std::optional<uint32_t> header;
  bool may_share = false;  ///< Whether that List is ever copied, so that an edit may have to copy it.
  bool may_turn = false;   ///< Whether it is ever edited anywhere but at its end, which moves its head.
  bool is_read = false;
  const Bits* fixed = nullptr;  ///< Null for zeros.
};

/// Those slots. Room is the capacity, or 0 while the list is shared. Only then may the heap's header be
/// stale.
enum class Header : uint32_t { First, Size, Head, Capacity, Room };

/// Whether an Insert or Erase on a List variable is sure to act at its end.
[[nodiscard]] bool is_at_end(const Routine& routine, const program::Instruction& edit,
                             const Program& program);

/// Where an Index can put its place.
struct Positions {
  int64_t lowest_index = 0;
  int64_t highest_index = -1;
  int64_t first_bit = 0;
  int64_t stride = 0;  ///< Not negative.
  bool is_every_index = false;
  bool are_inside = false;  ///< None of them sticks out.

  /// Only those that overlap the place around it count.
  Positions(const Routine& routine, const program::Instruction& step);
  [[nodiscard]] int64_t count() const { return std::max<int64_t>(highest_index - lowest_index + 1, 0); }
};

/// How an aggregate's elements lie in the heap.
struct Elements {
  Elements(const Program& program, Type type);

  uint32_t stride = 0;
  uint32_t handles = 0;
  uint32_t length = 0;
  std::vector<uint32_t> offsets;  ///< Of each of its type's parts.
};

class Homes {
 public:
  struct Slot {
    uint32_t owner = 0;  ///< A variable, or a number past all of them.
    uint32_t bits = 0;
    bool is_kept = false;
  };

  Homes(const Program& program, Plan& plan);

  const Home& operator[](VariableId variable) const { return homes_[index_of(variable)]; }
  uint32_t new_slot(uint32_t bits);
  uint32_t new_root();
  /// The address of a handle to it.
  uint32_t place_of_text(const std::string& text);

  std::vector<Slot> slots;

 private:
  struct Use {
    bool is_written = false;
    bool is_indexed = false;
    bool may_share = false;
    bool may_turn = false;
    std::vector<uint32_t> cuts;
    int64_t pitch = 0;
  };
  void note(const Routine& routine, const program::Instruction& step, std::vector<Use>& uses);
  void give_slots(VariableId variable, std::vector<uint32_t> cuts);
  void give_header(VariableId variable);
  void give_memory(VariableId variable, const Use& use);

  const Program& program_;
  Plan& plan_;
  std::vector<Home> homes_;
  std::map<std::string, uint32_t> texts_;
};

}  // namespace verilane::lockstep
