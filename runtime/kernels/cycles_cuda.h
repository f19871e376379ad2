// The entry points of a kernel that runs a cycle at a time. `Design` is generated above.

VL_EXPORT void __launch_bounds__(512) vl_setup(const __grid_constant__ vl::Launch launch) {
  Design::setup(reinterpret_cast<u64*>(launch.state), launch.fixed);
}

/// One block runs every cycle, unless no state changes: then the blocks share the cycles out.
VL_EXPORT void __launch_bounds__(256) vl_run(const __grid_constant__ vl::Launch launch) {
  constexpr vl::Row kRow = Design::kRow;
  u64* const state = reinterpret_cast<u64*>(launch.state);
  u64* const scratch = reinterpret_cast<u64*>(launch.slots) + blockIdx.x * Design::kScratchWords;
  Design::Registers registers;
  vl::load_registers<Design>(registers, state);
  vl::sync();
  for (u32 cycle = blockIdx.x; cycle < launch.cycles; cycle += gridDim.x) {
    u64* const row = launch.trace != nullptr ? reinterpret_cast<u64*>(launch.trace) + u64{cycle} * kRow.words
                                             : scratch + Design::kSpareRow;
    Design::cycle(state, launch.fixed, scratch, registers,
                  vl::Inputs{static_cast<const char*>(launch.columns), launch.column_rows, cycle}, row);
    const bool stops = kRow.stops(launch, row);
    if (vl::leader() && (stops || cycle + 1 == launch.cycles || kRow.counted_words != 0))
      kRow.note_effects(launch, row, launch.first_cycle + cycle);
    if (stops) break;
    if (kRow.has_stop || kRow.counted_words != 0) vl::sync();  // The next cycle may overwrite the row.
  }
  if (vl::leader()) vl::store_registers<Design>(registers, state);
}
