// Owners for what the CUDA driver hands out. Every failure is an environment error.
#pragma once
#include <cuda.h>

#include <array>
#include <memory>

#include "cuda/gpu.h"

namespace verilane::cuda {

/// A GPU, made current on the calling thread, within the limits that the options set.
[[nodiscard]] GpuInfo open_device(const EngineOptions& options);

class DeviceBuffer {
 public:
  /// Leaves room for `bytes`. A buffer that must grow loses its contents and starts as zeros.
  void reserve(size_t bytes);
  [[nodiscard]] CUdeviceptr address() const { return reinterpret_cast<CUdeviceptr>(memory_.get()); }
  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  std::shared_ptr<void> memory_;
  size_t bytes_ = 0;
};

/// Page-locked host memory, which the GPU copies while the host goes on.
class PinnedBuffer {
 public:
  /// Leaves room for `bytes`; a buffer that must grow loses its contents.
  std::byte* reserve(size_t bytes);

 private:
  std::shared_ptr<void> memory_;
  size_t bytes_ = 0;
};

class Module {
 public:
  explicit Module(const fs::path& cubin);
  /// A kernel that may be launched with up to `shared_bytes` of dynamic shared memory.
  [[nodiscard]] CUfunction function(const char* name, uint32_t shared_bytes = 0) const;

 private:
  std::shared_ptr<CUmod_st> module_;
};

class Event {
 public:
  Event();
  [[nodiscard]] CUevent handle() const { return event_.get(); }
  /// Returns at once if the event was never recorded.
  void wait() const;

 private:
  std::shared_ptr<CUevent_st> event_;
};

struct Grid {
  uint32_t blocks = 1;
  uint32_t tiles = 1;  ///< The second dimension.
  uint32_t threads = 1;
  uint32_t shared_bytes = 0;
};

/// Work that the GPU does in order.
class Stream {
 public:
  Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  [[nodiscard]] CUstream handle() const { return stream_; }
  void upload(CUdeviceptr to, const void* from, size_t bytes);
  void download(void* to, CUdeviceptr from, size_t bytes);
  void clear(CUdeviceptr address, size_t bytes);
  void record(const Event& event);
  /// Later work on this stream starts only after the event.
  void follow(const Event& event);
  void finish();

  /// Each argument must have the type that the kernel declares.
  template <class... Arguments>
  void launch(CUfunction kernel, const Grid& grid, Arguments... arguments) {
    std::array<void*, sizeof...(arguments)> pointers = {&arguments...};
    launch_with(kernel, grid, pointers.data());
  }

  /// Counts the GPU's time on whatever `enqueue` adds.
  void timed(const std::function<void()>& enqueue);
  /// The total so far. Waits for the stream.
  double timed_seconds();

 private:
  void launch_with(CUfunction kernel, const Grid& grid, void** arguments);

  CUstream stream_ = nullptr;
  std::vector<std::pair<Event, Event>> intervals_;
  size_t open_intervals_ = 0;
  double seconds_ = 0;
};

}  // namespace verilane::cuda
