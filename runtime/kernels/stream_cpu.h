// The entry points of a stream kernel. `Design` is generated above. For a block of cycles, the word-level
// logic runs ahead and leaves its feeds in scratch memory; each vector of copies then runs the whole block.
namespace vl {

constexpr u64 kBlock = (1 << Design::kTallyPlanes) - Design::kUnroll;

/// One cycle's feeds.
struct Fed {
  const u32* first;
  VL_INLINE u32 operator[](unsigned feed) const { return first[feed * kBlock]; }
};

struct FeedReader {
  const u32* cursor;
  VL_INLINE Fed next() { return {cursor++}; }
};

VL_OUTLINE void make_feeds(u64* state, u64* fixed, u32* __restrict feeds, const void* const* columns,
                           u64 first, u64 cycles) {
  Design::Registers registers;
  load_registers<Design>(registers, state);
  for (u64 cycle = 0; cycle < cycles; ++cycle)
    Design::feed(state, fixed, registers, Inputs{columns, first + cycle},
                 [&](unsigned feed, u32 value) { feeds[feed * kBlock + cycle] = value; });
  store_registers<Design>(registers, state);
}

// GCC would sink each value to its reader, which undoes an order that was chosen to need few registers.
#ifdef __clang__
#define VL_IN_ORDER
#else
#define VL_IN_ORDER __attribute__((optimize("no-tree-ter")))
#endif

VL_IN_ORDER VL_OUTLINE void run_vector(u64* state, const u64* fixed, FeedReader feeds, u64 cycles,
                                       unsigned at) {
  Plane copy[Design::kCopyPlanes + 1];
  Plane tally[Design::kTallies * Design::kTallyPlanes + 1] = {};
  const char* banks = reinterpret_cast<const char*>(fixed + Design::kBankOffset) + at * sizeof(Plane);
  Design::each_copy_plane(copy,
                          [&](Plane& value, unsigned offset) { value = vectors<Plane>(state + offset)[at]; });
  for (u64 i = cycles / Design::kUnroll; i > 0; --i)
    Design::many_cycles(copy, tally, feeds, state, fixed, banks, at);
  for (u64 i = cycles % Design::kUnroll; i > 0; --i)
    Design::one_cycle(copy, tally, feeds, state, fixed, banks, at);
  Design::each_copy_plane(copy,
                          [&](Plane& value, unsigned offset) { vectors<Plane>(state + offset)[at] = value; });
  Design::flush(tally, state, at);
}

}  // namespace vl

VL_EXPORT void vl_setup(const vl::Launch* launch) {
  Design::setup(reinterpret_cast<u64*>(launch->state), launch->fixed);
}

VL_EXPORT void vl_run(const vl::Launch* launch) {
  u64* const state = reinterpret_cast<u64*>(launch->state);
  u64* const fixed = launch->fixed;
  u32* const feeds = launch->slots;
  const auto* const columns = static_cast<const void* const*>(launch->columns);
  const u64 cycles = launch->cycles;
  for (u64 first = 0; first < cycles; first += vl::kBlock) {
    const u64 count = cycles - first < vl::kBlock ? cycles - first : vl::kBlock;
    vl::make_feeds(state, fixed, feeds, columns, first, count);
    for (unsigned at = 0; at * VL_VECTOR_BITS < Design::kCopies; ++at)
      vl::run_vector(state, fixed, {feeds}, count, at);
  }
}
