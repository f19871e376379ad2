// The entry points of a kernel that runs a cycle at a time. `Design` is generated above.

VL_EXPORT void vl_setup(const vl::Launch* launch) {
  Design::setup(reinterpret_cast<u64*>(launch->state), launch->fixed);
}

VL_EXPORT void vl_run(const vl::Launch* given) {
  const vl::Launch launch = *given;  // A copy, which no store can change.
  constexpr vl::Row kRow = Design::kRow;
  u64* const state = reinterpret_cast<u64*>(launch.state);
  u64* const scratch = reinterpret_cast<u64*>(launch.slots);
  u64* row = launch.trace != nullptr ? reinterpret_cast<u64*>(launch.trace) : scratch + Design::kSpareRow;
  const u64 pitch = launch.trace != nullptr ? kRow.words : 0;
  const auto* const columns = static_cast<const void* const*>(launch.columns);
  Design::Registers registers;
  vl::load_registers<Design>(registers, state);
  for (u64 cycle = 0; cycle < launch.cycles; ++cycle, row += pitch) {
    Design::cycle(state, launch.fixed, scratch, registers, vl::Inputs{columns, cycle}, row);
    const bool stops = kRow.stops(launch, row);
    if (__builtin_expect(stops || cycle + 1 == launch.cycles, 0) || kRow.counted_words != 0)
      kRow.note_effects(*given, row, launch.first_cycle + cycle);
    if (stops) break;
  }
  vl::store_registers<Design>(registers, state);
}
