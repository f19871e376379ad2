// A lockstep kernel's values where a thread has one lane: on a GPU, and on a CPU for very few lanes.
namespace vl {

typedef u32 Word;
typedef bool Mask;

VL_INLINE Word word(u32 value) { return value; }
VL_INLINE Mask mask(bool is_set) { return is_set; }
VL_INLINE Mask invert(Mask a) { return !a; }
VL_INLINE Mask same(Word a, Word b) { return a == b; }
VL_INLINE Mask below(Word a, Word b) { return a < b; }
VL_INLINE Mask overlap(Word a, Word b) { return (a & b) != 0; }
VL_INLINE Word high_product(Word a, Word b) { return u64{a} * b >> 32; }
VL_INLINE bool any(Mask lanes) { return lanes; }

#ifdef __CUDACC__
VL_INLINE Word choose(Mask test, Word a, Word b) { return test ? a : b; }
VL_INLINE Word shift_up(Word a, Word amount) { return __funnelshift_lc(0, a, amount); }
VL_INLINE Word shift_down(Word a, Word amount) { return __funnelshift_rc(a, 0, amount); }
VL_INLINE Word places() { return threadIdx.x; }
VL_INLINE Mask vote(Mask lanes) { return __any_sync(__activemask(), lanes); }
/// The whole group must call it.
VL_INLINE u32 count_lanes(Mask lanes) { return __popc(__ballot_sync(~0U, lanes)); }
#else
/// A branch here would often be mispredicted.
VL_INLINE Word choose(Mask test, Word a, Word b) {
  return __builtin_expect_with_probability(test, 1, 0.5) ? a : b;
}
VL_INLINE Word shift_up(Word a, Word amount) { return amount < 32 ? a << amount : 0; }
VL_INLINE Word shift_down(Word a, Word amount) { return amount < 32 ? a >> amount : 0; }
VL_INLINE Word places() { return 0; }
VL_INLINE Mask vote(Mask lanes) { return lanes; }
VL_INLINE u32 count_lanes(Mask lanes) { return lanes; }
#endif

VL_INLINE Word read(const u32* words, Word index, Mask lanes) { return lanes ? words[index] : 0; }
VL_INLINE void write(u32* words, Mask lanes, Word index, Word value) {
  if (lanes) words[index] = value;
}
VL_INLINE Word read_row(const u32* rows, u32 row) { return rows[row * kLanes + places()]; }
VL_INLINE void write_row(u32* rows, Mask lanes, u32 row, Word value) {
  write(rows, lanes, row * kLanes + places(), value);
}

VL_INLINE u32& part(const Word& value, u32) { return const_cast<Word&>(value); }

/// Calls `visit` with each lane's number among those of this thread. Returns those for which it is true.
template <class Visit>
VL_INLINE Mask each_lane(Mask lanes, Visit visit) {
  return lanes && visit(0);
}

}  // namespace vl
