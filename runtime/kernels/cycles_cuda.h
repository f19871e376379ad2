// The entry points of a kernel that runs a cycle at a time. `Design` is generated above.

VL_EXPORT void __launch_bounds__(512) vl_setup(const __grid_constant__ vl::Launch launch) {
  Design::setup(reinterpret_cast<u64*>(launch.state), launch.fixed);
}

namespace vl {

/// Each team drops the steps of the others, and the word-level logic that its own do not read.
template <unsigned Team = 0>
VL_INLINE void run_cycles(const Launch& launch, u64* state, u64* fixed, u64* scratch,
                          Design::Registers& registers) {
  constexpr Row kRow = Design::kRow;
  constexpr unsigned kFrom = Design::kTeams[Team], kTo = Design::kTeams[Team + 1];
  if constexpr (kTo < Design::kThreads)
    if (threadIdx.x >= kTo) return run_cycles<Team + 1>(launch, state, fixed, scratch, registers);
  for (u32 cycle = blockIdx.x; cycle < launch.cycles; cycle += gridDim.x) {
    u64* const row = launch.trace != nullptr ? reinterpret_cast<u64*>(launch.trace) + u64{cycle} * kRow.words
                                             : scratch + Design::kSpareRow;
    Design::cycle<kFrom, kTo>(
        state, fixed, scratch, registers,
        Inputs{static_cast<const char*>(launch.columns), launch.column_rows, cycle, Design::kIsOnChip}, row);
    const bool stops = kRow.stops(launch, row);
    if (Team == 0 && leader() && (stops || cycle + 1 == launch.cycles || kRow.counted_words != 0))
      kRow.note_effects(launch, row, launch.first_cycle + cycle);
    if (stops) break;
    if (kRow.has_stop || kRow.counted_words != 0) meet();  // The next cycle may overwrite the row.
  }
  if (Team == 0 && leader()) store_registers<Design>(registers, state);
}

}  // namespace vl

/// One block runs every cycle, unless no state changes: then the blocks share the cycles out.
VL_EXPORT void __launch_bounds__(Design::kThreads) vl_run(const __grid_constant__ vl::Launch launch) {
  extern __shared__ uint4 on_chip[];
  u64* const kept = reinterpret_cast<u64*>(launch.state);
  u64* const state = Design::kIsOnChip ? reinterpret_cast<u64*>(on_chip) : kept;
  u64* const fixed = Design::kIsOnChip ? state + Design::kStateWords : launch.fixed;
  u64* const scratch = Design::kIsOnChip
                           ? fixed + Design::kFixedWords
                           : reinterpret_cast<u64*>(launch.slots) + blockIdx.x * Design::kScratchWords;
  Design::Registers registers;
  vl::load_registers<Design>(registers, kept);
  if constexpr (Design::kIsOnChip) {
    VL_EACH(i, Design::kStateWords) state[i] = kept[i];
    VL_EACH(i, Design::kFixedWords) fixed[i] = launch.fixed[i];
  }
  vl::sync();
  vl::run_cycles(launch, state, fixed, scratch, registers);
  if constexpr (Design::kIsOnChip) {
    vl::sync();
    VL_EACH(i, Design::kStateWords) kept[i] = state[i];
  }
}
