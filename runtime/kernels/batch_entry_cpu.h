// The entry point of a batch kernel. `cycle` and `kStateSlots` are generated above.

VL_EXPORT void vl_run(const vl::Launch* launch) {
  for (u32 index = 0; index < launch->frames; ++index) {
    vl::Frame frame{launch, reinterpret_cast<vl::Plane*>(launch->slots), index, 0};
    if (!vl::is_running(frame)) continue;
    vl::enter(frame, kStateSlots, 0, 1);
    for (; frame.step < launch->cycles && (!kHasStop || vl::any_lane(frame[kRunningSlot])); ++frame.step) {
      const vl::Plane running = frame[kRunningSlot];
      cycle(frame);
      vl::freeze(frame, kStateSlots, 0, 1, running);
    }
    vl::leave(frame, kStateSlots, 0, 1);
  }
}
