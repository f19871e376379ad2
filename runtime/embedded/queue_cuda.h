// Where work goes on a GPU: into the caller's stream. Nothing here waits for it, or allocates.

template <class Task>
__global__ void run_task(const Extent extent, const Task task) {
  const u64 count = extent.outer * extent.middle * extent.inner;
  for (u64 at = u64{blockIdx.x} * blockDim.x + threadIdx.x; at < count; at += u64{gridDim.x} * blockDim.x) {
    const u64 row = at / extent.inner;
    const u64 i = row / extent.middle, j = row % extent.middle, k = at % extent.inner;
    switch (task.port.bytes) {
      case 1: task.template run<u8>(i, j, k); break;
      case 2: task.template run<u16>(i, j, k); break;
      case 4: task.template run<u32>(i, j, k); break;
      default: task.template run<u64>(i, j, k);
    }
  }
}

/// Carries held values as a kernel's arguments. Unlike a copy from the host, that never waits.
struct Carry {
  static constexpr u64 kMostWords = 256;
  Port port;
  u64* to;
  u64 words[kMostWords];

  template <class>
  VL_TASK void run(u64, u64, u64 i) const {
    to[i] = words[i];
  }
};

struct Queue {
  cudaStream_t stream;
  cudaError_t error = cudaSuccess;  ///< The first. After it, nothing more is enqueued.

  verilane_status status() const { return error == cudaSuccess ? VERILANE_OK : VERILANE_CUDA_ERROR; }

  void clear(void* memory, u64 bytes) {
    if (error == cudaSuccess) error = cudaMemsetAsync(memory, 0, bytes, stream);
  }

  /// Each argument must have the type that the kernel declares.
  template <class... Arguments>
  void launch(void (*entry)(), dim3 blocks, u32 threads, u32 shared_bytes, Arguments... arguments) {
    void* pointers[] = {&arguments...};
    if (error == cudaSuccess)
      error = cudaLaunchKernel(reinterpret_cast<const void*>(entry), blocks, threads, pointers, shared_bytes,
                               stream);
  }

  void start(void (*entry)(), const vl::Start& grid, const vl::Launch& arguments) {
    launch(entry, dim3(grid.blocks, grid.tiles), grid.threads, grid.shared_bytes, arguments);
  }

  template <class Task>
  void for_each(const Extent& extent, const Task& task) {
    const u32 blocks = least(ceil_div(extent.outer * extent.middle * extent.inner, 256), 1 << 16);
    if (blocks > 0) launch(VL_ENTRY(&run_task<Task>), blocks, 256, 0, extent, task);
  }

  /// Puts the held values where tasks can read them.
  void publish(Call& call, u64* room) {
    if (call.held == reinterpret_cast<char*>(room)) return;
    for (u64 first = 0; first < kHeldBytes; first += sizeof(Carry::words)) {
      Carry carry{{}, room + first / 8, {}};
      const u64 bytes = least(kHeldBytes - first, sizeof carry.words);
      memcpy(carry.words, call.held + first, bytes);
      for_each({1, 1, ceil_div(bytes, 8)}, carry);
    }
    call.held = reinterpret_cast<char*>(room);
  }
};

/// Loads every kernel onto the current device, so that no run has to, and checks that they fit it.
template <class... Tasks>
verilane_status load_kernels(int& multiprocessors) {
  int device = 0;
  cudaError_t error = cudaGetDevice(&device);
  if (error == cudaSuccess)
    error = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  const auto load = [&](void (*entry)(), int shared_bytes) {
    if (entry != nullptr && error == cudaSuccess)
      error = cudaFuncSetAttribute(reinterpret_cast<const void*>(entry),
                                   cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  };
  void (*const tasks[])() = {VL_ENTRY(&run_task<Carry>), VL_ENTRY(&run_task<WriteImage>),
                             VL_ENTRY(&run_task<Tasks>)...};
  for (const auto task : tasks) load(task, 0);
  for (const Variant& variant : kVariants)
    for (u32 entry = 0; entry < vl::kEntries; ++entry)
      load(variant.entries[entry], entry == vl::Run ? variant.kernel.shared_bytes : 0);
  if (error == cudaErrorInvalidValue || error == cudaErrorNoKernelImageForDevice) return VERILANE_UNSUPPORTED;
  return error == cudaSuccess ? VERILANE_OK : VERILANE_CUDA_ERROR;
}
