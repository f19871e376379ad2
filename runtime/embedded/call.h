// One call's arguments, and the choice of a kernel for them.
constexpr u64 kMostLanes = 1 << 30;

using vl::ceil_div;
using vl::least;
using vl::round_up;

/// One port's values in the caller's memory. Pitches are in bytes.
struct Values {
  char* first;
  u64 cycle_pitch;
  u64 lane_pitch;

  template <class T>
  VL_ANYWHERE T* at(u64 cycle, u64 lane) const {
    return reinterpret_cast<T*>(first + cycle * cycle_pitch + lane * lane_pitch);
  }
  Values from(u64 cycle, u64 lane) const { return {at<char>(cycle, lane), cycle_pitch, lane_pitch}; }
};

struct Call {
  char* arrays[kInputs + kOutputs + 1] = {};  ///< For each port; null for one that is held, or not wanted.
  char* held;
  u64 values_per_cycle;  ///< In each array: the lanes, or 0 if all cycles share one row.

  Call(const void* held_values, const void* ports, u64 row) : values_per_cycle(row) {
    static u64 zeros[kHeldBytes / 8 + 1];
    held = static_cast<char*>(held_values != nullptr ? const_cast<void*>(held_values) : zeros);
    if (ports != nullptr) memcpy(arrays, ports, sizeof arrays - sizeof *arrays);
  }

  bool wants(u32 output) const { return arrays[kInputs + output] != nullptr; }
  bool wants_outputs() const {
    for (u32 output = 0; output != kOutputs; ++output)
      if (wants(output)) return true;
    return false;
  }
  Call without_outputs() const {
    Call call = *this;
    for (u32 output = 0; output != kOutputs; ++output) call.arrays[kInputs + output] = nullptr;
    return call;
  }

  Values values(u32 port) const {
    if (arrays[port] == nullptr) return {held + kPorts[port].held_offset, 0, 0};
    return {arrays[port], values_per_cycle * kPorts[port].bytes, kPorts[port].bytes};
  }

  bool meets(const Assumption& assumption) const {
    const Port& port = kPorts[assumption.input];
    u64 word = 0;
    memcpy(&word, held + port.held_offset + 8 * assumption.word, least(port.bytes, 8));
    return arrays[assumption.input] == nullptr && (word & port.mask(assumption.word)) == assumption.value;
  }

  /// The most specialised kernel whose assumptions hold. Kernel 0 has none.
  u32 kernel() const {
    for (u32 index = kKernels - 1; index > 0; --index) {
      const Assumption* assumption = kVariants[index].assumptions;
      while (assumption->input != kEnd && meets(*assumption)) ++assumption;
      if (assumption->input == kEnd && (kVariants[index].has_outputs || !wants_outputs())) return index;
    }
    return 0;
  }
};

/// Hands out aligned parts of one block of memory.
struct Arena {
  static constexpr u64 kAlignment = 256;
  uintptr_t end;

  template <class T>
  T* take(u64 count) {
    const uintptr_t start = round_up(end, kAlignment);
    end = start + count * sizeof(T);
    return reinterpret_cast<T*>(start);
  }
};

// A *task* moves data. `for_each` calls its `run<T>` for every index, where T is its port's element type.
struct Extent {
  u64 outer;
  u64 middle;
  u64 inner;
};

/// Sets the words of the initial image that are not zero, in each of several copies.
struct WriteImage {
  Port port;
  u64* copies;

  template <class>
  VL_TASK void run(u64 copy, u64, u64 i) const {
    copies[copy * kImageWords + kInitial[i].offset] = kInitial[i].value;
  }
};

/// Some cycles of some frames, and the rows of 32-bit words through which their values pass.
struct Rows {
  u32* words;
  u32 per_cycle;
  u32 cycles;
  u64 lanes;  ///< Any more in the last frame are padding.

  VL_TASK u32& at(u64 frame, u64 cycle, u32 word, u32 lane) const {
    return words[((frame * cycles + cycle) * per_cycle + word) * kFrameLanes +
                 vl::position(lane, 32, kFrameLanes)];
  }
};

struct MoveOutput {
  Port port;
  Rows rows;
  Values to;

  template <class T>
  VL_TASK void run(u64 frame, u64 cycle, u64 lane) const {
    if (frame * kFrameLanes + lane >= rows.lanes) return;
    for (u32 i = 0; i < port.elements<T>(); ++i) {
      const u32 first = port.place + 64 * i;
      const u32 bits = least(port.width - 64 * i, 64);
      u64 value = rows.at(frame, cycle, first / 32, lane) >> first % 32;
      for (u32 have = 32 - first % 32; have < bits; have += 32)
        value |= u64{rows.at(frame, cycle, (first + have) / 32, lane)} << have;
      to.at<T>(cycle, frame * kFrameLanes + lane)[i] = static_cast<T>(value & port.mask(i));
    }
  }
};
