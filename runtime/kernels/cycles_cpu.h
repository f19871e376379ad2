// The entry points of a kernel that runs a cycle at a time. `Kernel` is generated above.

VL_EXPORT void vl_setup(u64* state, u64* fixed) { Kernel::setup(state, fixed); }

VL_EXPORT void vl_run(u64* state, u64* fixed, u64* scratch, const void* const* columns, u64* rows,
                      u64 cycles) {
  Kernel::Registers registers;
  vl::load_registers<Kernel>(registers, state);
  for (u64 cycle = 0; cycle < cycles; ++cycle)
    Kernel::cycle(state, fixed, scratch, registers, vl::Inputs{columns, cycle},
                  rows + cycle * Kernel::kRowWords);
  vl::store_registers<Kernel>(registers, state);
}
