// The entry point of a batch kernel: a block runs a frame. `cycle` and `kStateSlots` are generated above.

VL_EXPORT void __launch_bounds__(32 * kWarps, kResidentBlocks)
    vl_run(const __grid_constant__ vl::Launch launch) {
  vl::Frame frame{&launch, 0, blockIdx.x};
  const unsigned warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
  if (!vl::is_running(frame)) return;
  vl::enter(frame, kStateSlots, warp, kWarps);
  vl::barrier();
  for (; frame.step < launch.cycles && (!kHasStop || vl::any_lane(frame[kRunningSlot])); ++frame.step) {
    const vl::Plane running = frame[kRunningSlot];
    cycle(frame, warp);
    if (vl::freeze(frame, kStateSlots, warp, kWarps, running)) vl::barrier();
  }
  vl::leave(frame, kStateSlots, warp, kWarps);
}
