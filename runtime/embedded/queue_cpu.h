// Where work goes on a CPU: it is done at once.
struct Queue {
  verilane_status status() const { return VERILANE_OK; }

  void clear(void* memory, u64 bytes) { memset(memory, 0, bytes); }

  template <class Task>
  void for_each(const Extent& extent, const Task& task) {
    switch (task.port.bytes) {
      case 1: return loop<u8>(extent, task);
      case 2: return loop<u16>(extent, task);
      case 4: return loop<u32>(extent, task);
      default: return loop<u64>(extent, task);
    }
  }

  void start(void (*entry)(), const vl::Start&, const vl::Launch& launch) {
    // Kernels take a buffer's words as another type than the tasks do.
    asm volatile("" ::: "memory");
    reinterpret_cast<void (*)(const vl::Launch*)>(entry)(&launch);
    asm volatile("" ::: "memory");
  }

  /// Puts the held values where tasks can read them.
  void publish(Call&, u64*) {}

 private:
  template <class T, class Task>
  static void loop(const Extent extent, const Task task) {
    for (u64 i = 0; i < extent.outer; ++i)
      for (u64 j = 0; j < extent.middle; ++j)
        for (u64 k = 0; k < extent.inner; ++k) task.template run<T>(i, j, k);
  }
};

inline bool processor_is_fit() {
#if VL_VECTOR_BITS >= 256
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return false;
#endif
#if VL_VECTOR_BITS == 512
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw")) return false;
  if (!__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512dq")) return false;
#endif
  return true;
}
