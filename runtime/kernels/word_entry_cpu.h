// The entry point of a word kernel. `Design` is generated above.

VL_EXPORT void vl_run(const vl::Launch* given) {
  const vl::Launch launch = *given;  // A copy, which no store can change.
  for (u32 frame = 0; frame < launch.frames; ++frame)
    vl::run_frame<Design>(launch, frame, reinterpret_cast<char*>(launch.slots));
}
