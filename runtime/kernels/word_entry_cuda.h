// The entry point of a word kernel: a block runs a frame. `Design` is generated above.

VL_EXPORT void __launch_bounds__(kFrameLanes) vl_run(const __grid_constant__ vl::Launch launch) {
  vl::run_frame<Design>(launch, blockIdx.x,
                        reinterpret_cast<char*>(launch.slots) + u64{blockIdx.x} * kVectorBytes);
}
