// The entry points of a kernel that runs a cycle at a time. `Kernel` is generated above.

VL_EXPORT void __launch_bounds__(512) vl_setup(u64* state, u64* fixed) { Kernel::setup(state, fixed); }

/// One block runs every cycle, unless no state changes: then the blocks share the cycles out.
VL_EXPORT void __launch_bounds__(256) vl_run(u64* state, u64* fixed, u64* scratch, const char* columns,
                                             u32 column_rows, u64* rows, u32 cycles) {
  Kernel::Registers registers;
  vl::load_registers<Kernel>(registers, state);
  vl::sync();
  for (u32 cycle = blockIdx.x; cycle < cycles; cycle += gridDim.x)
    Kernel::cycle(state, fixed, scratch + blockIdx.x * Kernel::kScratchWords, registers,
                  vl::Inputs{columns, column_rows, cycle}, rows + cycle * Kernel::kRowWords);
  if (vl::leader()) vl::store_registers<Kernel>(registers, state);
}
