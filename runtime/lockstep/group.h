// Takes a group of lanes through a launch of a lockstep kernel. The kernel's `start` and `step` follow.
namespace vl {

#ifdef __CUDACC__
typedef u32 Cell;  ///< A register for each mask would leave too few for the rest.
constexpr u32 kMasksInCell = 32;
VL_INLINE Cell all_but(Mask lanes) { return lanes ? 0 : ~0U; }
#else
typedef Mask Cell;
constexpr u32 kMasksInCell = 1;
VL_INLINE Cell all_but(Mask lanes) { return invert(lanes); }
#endif
constexpr u32 kKeptCells = (kKeptMasks + kMasksInCell - 1) / kMasksInCell;

/// The variables that are no memories. The first of each kind last from one step to the next.
struct Slots {
  Word w[kWordSlots + 1];
  Cell m[kMaskSlots / kMasksInCell + 1];
  Mask live;

#ifdef __CUDACC__
  VL_INLINE Mask get(u32 slot) const { return (m[slot / 32] & 1U << slot % 32) != 0; }
  VL_INLINE void set(u32 slot, Mask value) {
    m[slot / 32] = value ? m[slot / 32] | 1U << slot % 32 : m[slot / 32] & ~(1U << slot % 32);
  }
#endif
};

struct Context {
  const Job* job;
  u32* heap;
  u32* rows;
  Word arena;
  Mask live;
};

template <unsigned Count>
struct Results {
  Word at[Count == 0 ? 1 : Count];
};

template <Call What, unsigned Count, class... Operands>
VL_INLINE Results<Count> call_each(Context& c, Mask lanes, const Operands&... operands) {
  const Job& job = *c.job;
  u32* const heap = c.heap;
  Results<Count> results = {};
  const Mask ended = each_lane(lanes, [&](u32 lane) VL_INLINE_LAMBDA {
    const u32 in[] = {part(operands, lane)...};
    u32 out[Count + 1] = {};
    const bool has_ended = perform(What, Heap(job, heap, part(c.arena, lane)), in, out);
    for (unsigned i = 0; i < Count; ++i) part(results.at[i], lane) = out[i];
    return has_ended;
  });
  if (What >= Call::Given) c.live &= invert(ended);
  return results;
}

#ifdef __CUDACC__
/// It is given no reference, which would keep its caller's context out of registers.
template <Call What, unsigned Count, class... Operands>
static VL_OUTLINE Results<Count + 1> call_apart(Context c, Operands... operands) {
  const Results<Count> results = call_each<What, Count>(c, true, operands...);
  Results<Count + 1> all;
  for (unsigned i = 0; i < Count; ++i) all.at[i] = results.at[i];
  all.at[Count] = c.live;
  return all;
}

/// With all of them inline, NVRTC takes several times as long.
template <Call What, unsigned Count, class... Operands>
VL_INLINE auto call(Context& c, Mask lanes, Operands... operands) {
  if constexpr (What <= Call::Find || What == Call::Given) {
    return call_each<What, Count>(c, lanes, operands...);
  } else {
    Results<Count + 1> all = {};
    if (lanes) all = call_apart<What, Count>(c, operands...);
    if (lanes && What > Call::Given) c.live = all.at[Count] != 0;
    return all;
  }
}
#else
template <Call What, unsigned Count, class... Operands>
static VL_OUTLINE Results<Count> call_apart(Context& c, Mask lanes, Operands... operands) {
  return call_each<What, Count>(c, lanes, operands...);
}

template <Call What, unsigned Count, class... Operands>
VL_INLINE Results<Count> call(Context& c, Mask lanes, Operands... operands) {
  if constexpr (sizeof(Word) == 4) {
    return call_each<What, Count>(c, lanes, operands...);
  } else {
    return any(lanes) ? call_apart<What, Count>(c, lanes, operands...) : Results<Count>{};
  }
}
#endif

VL_INLINE Word row_index(Word row) { return row * kLanes + places(); }

}  // namespace vl

static VL_INLINE void start(vl::Context& c, vl::Slots& VL_RESTRICT s, vl::Mask lanes);
static VL_INLINE void step(vl::Context& c, vl::Slots& VL_RESTRICT s, vl::Mask lanes);

namespace vl {

/// Gives tickets to as many of the idle places as there are tickets for, and returns those places.
VL_INLINE Mask seat(Context& c, Slots& s, Mask idle) {
  const Job& job = *c.job;
  const Mask fresh = each_lane(idle, [&](u32 lane) {
    const u32 ticket = add_at_once(&job.counters->taken, 1);
    if (ticket < job.ticket_count) Heap(job, c.heap, part(c.arena, lane)).begin(job.tickets[ticket], kRoots);
    return ticket < job.ticket_count;
  });
  if (!any(fresh)) return fresh;
  c.live |= fresh;
  for (u32 row = 0; row != kRows; ++row) write_row(c.rows, fresh, row, word(0));
  VL_UNROLL_SLOTS for (u32 i = 0; i != kKeptWords; ++i) s.w[i] = choose(fresh, word(0), s.w[i]);
  VL_UNROLL_SLOTS for (u32 i = 0; i != kKeptCells; ++i) s.m[i] &= all_but(fresh);
  start(c, s, fresh);
  return fresh;
}

VL_INLINE void run_group(const Job& job, u32 group, Slots& s) {
  const Word place = places() + group * kLanes;
  const Mask usable = below(place, word(job.places));
  const u32 seats = count_lanes(usable);
  Context c{&job, job.heap, job.rows + u64{group} * kRows * kLanes,
            choose(usable, place, word(0)) * job.arena_words + job.first_arena, s.live};
  bool is_dry = false;
  for (u32 left = job.steps; left != 0; --left) {
    // A start costs the same for one lane as for several, so a few places may stand empty.
    const Mask idle = usable & invert(c.live);
    const u32 idlers = count_lanes(idle);
    if (__builtin_expect(idlers * 8 >= seats, 0)) {
      if (is_dry && (idlers == seats || job.has_more != 0)) break;
      if (!is_dry) is_dry = count_lanes(seat(c, s, idle)) != idlers;
    }
    if (any(c.live)) step(c, s, c.live);
  }
  s.live = c.live;
}

}  // namespace vl

#ifdef __CUDACC__
VL_EXPORT void __launch_bounds__(32, kWarps) vl_run(const __grid_constant__ vl::Launch launch) {
  using vl::kKeptCells;
  const vl::Job& job = *static_cast<const vl::Job*>(launch.columns);
  u32* const kept = job.state + u64{blockIdx.x} * (kKeptWords + kKeptCells + 1) * kLanes + threadIdx.x;
  vl::Slots s = {};
  VL_UNROLL_SLOTS for (u32 i = 0; i != kKeptWords; ++i) s.w[i] = kept[i * kLanes];
  VL_UNROLL_SLOTS for (u32 i = 0; i != kKeptCells; ++i) s.m[i] = kept[(kKeptWords + i) * kLanes];
  s.live = kept[(kKeptWords + kKeptCells) * kLanes] != 0;
  vl::run_group(job, blockIdx.x, s);
  VL_UNROLL_SLOTS for (u32 i = 0; i != kKeptWords; ++i) kept[i * kLanes] = s.w[i];
  VL_UNROLL_SLOTS for (u32 i = 0; i != kKeptCells; ++i) kept[(kKeptWords + i) * kLanes] = s.m[i];
  kept[(kKeptWords + kKeptCells) * kLanes] = s.live;
}
#else
VL_EXPORT void vl_run(const vl::Launch* launch) {
  const vl::Job& job = *static_cast<const vl::Job*>(launch->columns);
  vl::run_group(job, 0, *reinterpret_cast<vl::Slots*>(job.state));
}
#endif
