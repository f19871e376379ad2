// The entry points of a stream kernel. `Design` is generated above. A thread runs one vector of copies
// through one chunk of cycles; a block is kRows chunks of kColumns vectors. Each block sums its tallies
// while they are still sliced and adds them to each copy's total, which vl_finish adds to the counters.
namespace vl {

typedef Design::Vector Vector;
constexpr unsigned kVectorCopies = sizeof(Vector) * 8;
constexpr unsigned kVectors = (Design::kCopies + kVectorCopies - 1) / kVectorCopies;

/// A thread's place in its block. Shared memory serves eight threads' 16-byte loads at once if they are
/// neighbours, so whole eights of each row come first, and the columns left over share the last threads.
struct Seat {
  static constexpr unsigned kEights = Design::kColumns / 8 * 8;
  unsigned row;
  unsigned column;

  VL_INLINE Seat() {
    const bool left_over = threadIdx.x >= Design::kRows * kEights;
    const unsigned index = left_over ? threadIdx.x - Design::kRows * kEights : threadIdx.x;
    const unsigned width = left_over ? Design::kColumns - kEights : kEights;
    row = index / width;
    column = index % width + (left_over ? kEights : 0);
  }
};

/// Inputs at a compile-time distance from an aligned cycle, so that one 16-byte load serves several cycles.
struct PackedInputs {
  Inputs first;
  unsigned later;

  template <class T>
  VL_INLINE u64 get(unsigned column, unsigned bytes_before) const {
    const T* elements = first.wide<T>(column, bytes_before, 1);
    if constexpr (sizeof(T) == 8 || Design::kUnroll % 16 != 0) {
      return elements[later];
    } else {
      const unsigned byte = later * sizeof(T);
      u32 word[4];
      asm("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
          : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])
          : "l"(reinterpret_cast<const uint4*>(elements) + byte / 16));
      // One instruction, where a shift and a mask would be two.
      constexpr u32 kZeros = 0x4444 << 4 * sizeof(T) & 0xffff;
      u32 element;
      asm("prmt.b32 %0, %1, 0, %2;"
          : "=r"(element)
          : "r"(word[byte % 16 / 4]), "r"((0x3210 >> byte % 4 * 4 & (1 << 4 * sizeof(T)) - 1) | kZeros));
      return element;
    }
  }
};

struct Fed {
  u32 values[Design::kFeeds + 1];
  VL_INLINE u32 operator[](unsigned feed) const { return values[feed]; }
};

/// Runs the word-level logic in step with the copies.
template <bool Packed>
struct FeedMaker {
  u64* state;
  u64* fixed;
  Design::Registers& registers;
  Inputs first;
  unsigned later = 0;

  VL_INLINE Fed next() {
    Fed fed;
    const auto keep = [&](unsigned feed, u32 value) { fed.values[feed] = value; };
    if constexpr (Packed) {
      Design::feed(state, fixed, registers, PackedInputs{first, later++}, keep);
    } else {
      Design::feed(state, fixed, registers, first, keep);
    }
    return fed;
  }
};

/// Sums one tally over the block's rows, and adds each copy's sum to `totals`.
VL_INLINE void sum_rows(const Vector* tally, Vector* buffer, u32* totals) {
  constexpr unsigned kPitch = (Design::kRows + 1) / 2 * Design::kColumns;
  const auto [row, column] = Seat();
  const unsigned place = row * Design::kColumns + column;
  Vector sum[Design::kSumPlanes];
#pragma unroll
  for (unsigned p = 0; p < Design::kSumPlanes; ++p)
    sum[p] = p < Design::kTallyPlanes ? tally[p] : fill<Vector>(0);
#pragma unroll 1
  for (unsigned live = Design::kRows; live > 1; live = (live + 1) / 2) {
    const unsigned half = (live + 1) / 2;
    sync();
    if (row >= half && row < live) {
#pragma unroll
      for (unsigned p = 0; p < Design::kSumPlanes; ++p)
        buffer[p * kPitch + place - half * Design::kColumns] = sum[p];
    }
    sync();
    if (row < live - half) {
      Vector carry = fill<Vector>(0);
#pragma unroll
      for (unsigned p = 0; p < Design::kSumPlanes; ++p) {
        const Vector a = sum[p];
        const Vector b = buffer[p * kPitch + place];
        sum[p] = lut3<0x96>(a, b, carry);
        carry = lut3<0xe8>(a, b, carry);
      }
    }
  }
  sync();
  if (row == 0) {
#pragma unroll
    for (unsigned p = 0; p < Design::kSumPlanes; ++p) buffer[p * kPitch + place] = sum[p];
  }
  sync();
  const unsigned first_copy = blockIdx.y * Design::kColumns * kVectorCopies;
  VL_EACH(k, min(Design::kColumns * kVectorCopies, Design::kCopies - first_copy)) {
    u32 total = 0;
#pragma unroll
    for (unsigned p = 0; p < Design::kSumPlanes; ++p)
      total |= (reinterpret_cast<const u32*>(buffer + p * kPitch)[k / 32] >> k % 32 & 1) << p;
    atomicAdd(totals + first_copy + k, total);
  }
}

}  // namespace vl

VL_EXPORT void __launch_bounds__(512) vl_setup(const __grid_constant__ vl::Launch launch) {
  Design::setup(reinterpret_cast<u64*>(launch.state), launch.fixed);
}

/// Leaves `state` alone, since every chunk reads it. The last chunk's state, and the sums of word-level
/// counters, go to `after`. `totals` is indexed by tally and copy.
VL_EXPORT void __launch_bounds__(Design::kRows* Design::kColumns, 1)
    vl_run(const __grid_constant__ vl::Launch launch) {
  using vl::Vector;
  u64* const state = reinterpret_cast<u64*>(launch.state);
  u64* const fixed = launch.fixed;
  u64* const after = launch.after;
  const char* const columns = static_cast<const char*>(launch.columns);
  const u32 column_rows = launch.column_rows, cycles = launch.cycles, chunk = launch.chunk;
  extern __shared__ uint4 on_chip[];
  const uint4* banks = reinterpret_cast<const uint4*>(fixed + Design::kBankOffset);
  if constexpr (Design::kBanksOnChip) {
    Design::fill_banks(reinterpret_cast<u64*>(on_chip), state, fixed);
    vl::sync();
    banks = on_chip;
  }
  const vl::Seat seat;
  const unsigned column = blockIdx.y * Design::kColumns + seat.column;
  const unsigned at = min(column, vl::kVectors - 1);
  const char* window = reinterpret_cast<const char*>(banks) + at * sizeof(Vector);
  const u64 start = (u64{blockIdx.x} * Design::kRows + seat.row) * chunk;

  Vector tally[Design::kTallies * Design::kTallyPlanes + 1] = {};
  if (start < cycles) {
    Vector copy[Design::kCopyPlanes + 1];
    Design::Registers registers;
    vl::load_registers<Design>(registers, state);
    Design::each_copy_plane(
        copy, [&](Vector& value, unsigned offset) { value = vl::vectors<Vector>(state + offset)[at]; });
    const u32 end = min(start + chunk, u64{cycles});
    u32 cycle = start == 0 ? 0 : start - Design::kWarmUp;
    for (; cycle < start; ++cycle) {
      Vector discarded[Design::kTallies * Design::kTallyPlanes + 1] = {};
      vl::FeedMaker<false> feeds{state, fixed, registers, {columns, column_rows, cycle}};
      Design::one_cycle(copy, discarded, feeds, state, fixed, window, at);
    }
    Design::each_register(registers, [](u64& value, unsigned, u64 counter_mask) { value &= ~counter_mask; });
    for (; cycle + Design::kUnroll <= end; cycle += Design::kUnroll) {
      vl::FeedMaker<true> feeds{state, fixed, registers, {columns, column_rows, cycle}};
      Design::many_cycles(copy, tally, feeds, state, fixed, window, at);
    }
#pragma unroll 1
    for (; cycle < end; ++cycle) {
      vl::FeedMaker<false> feeds{state, fixed, registers, {columns, column_rows, cycle}};
      Design::one_cycle(copy, tally, feeds, state, fixed, window, at);
    }

    if (end == cycles && at == column)
      Design::each_copy_plane(
          copy, [&](Vector& value, unsigned offset) { vl::vectors<Vector>(after + offset)[at] = value; });
    if (column == 0)
      Design::each_register(registers, [&](u64& value, unsigned offset, u64 counter_mask) {
        if (counter_mask != 0) atomicAdd(after + offset, value);
        if (counter_mask == 0 && end == cycles) after[offset] = value;
      });
  }
#pragma unroll
  for (int i = 0; i < int{Design::kTallies}; ++i)
    vl::sum_rows(tally + i * Design::kTallyPlanes, reinterpret_cast<Vector*>(on_chip),
                 launch.totals + Design::kCopies * i);
}

/// A block is one warp, which slices 32 copies' totals by voting. Leaves the totals at zero again.
VL_EXPORT void __launch_bounds__(32) vl_finish(const __grid_constant__ vl::Launch launch) {
  u64* const state = reinterpret_cast<u64*>(launch.state);
  u64* const after = launch.after;
  u32* const totals = launch.totals;
  const unsigned at = blockIdx.x;
  const unsigned k = at * 32 + threadIdx.x;
  u32 tally[Design::kTallies * 32 + 1];
#pragma unroll
  for (int i = 0; i < int{Design::kTallies}; ++i) {
    const u32 total = k < Design::kCopies ? totals[i * Design::kCopies + k] : 0;
    if (total != 0) totals[i * Design::kCopies + k] = 0;
#pragma unroll
    for (unsigned p = 0; p < 32; ++p) tally[i * 32 + p] = __ballot_sync(~0U, total >> p & 1);
  }
  if (!vl::leader()) return;
  Design::flush(tally, state, at);
  u32 copy[Design::kCopyPlanes + 1];
  Design::each_copy_plane(copy, [&](u32&, unsigned offset) {
    vl::vectors<u32>(state + offset)[at] = vl::vectors<u32>(after + offset)[at];
  });
  Design::Registers registers;
  if (at == 0)
    Design::each_register(registers, [&](u64&, unsigned offset, u64 counter_mask) {
      state[offset] = counter_mask != 0 ? (state[offset] + after[offset]) & counter_mask : after[offset];
      after[offset] = 0;
    });
}
