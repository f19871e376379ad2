#include "cuda/device.h"

#include <fmt/core.h>

#include "support/diagnostic.h"
#include "support/shared_library.h"

namespace verilane::cuda {
namespace {

// Two steps, so that cuda.h's renaming to versioned symbols happens first.
#define VERILANE_SPELL(name) #name
#define VERILANE_DRIVER(name) entry<decltype(name), __LINE__>(VERILANE_SPELL(name))
#define VERILANE_CALL(name, ...) check(VERILANE_DRIVER(name)(__VA_ARGS__), #name)

constexpr const char* kUseCpu = "install an NVIDIA driver and GPU, or choose a CPU back end";

const SharedLibrary& driver() {
  try {
    // Never unloaded: the driver has threads of its own.
    static const auto* library = new SharedLibrary("libcuda.so.1");
    return *library;
  } catch (const Error&) {
    throw environment_error("no-gpu", "no NVIDIA driver was found", kUseCpu);
  }
}

template <class Function, int CallSite>
Function* entry(const char* name) {
  static Function* const function = driver().function<Function>(name);
  return function;
}

std::string describe(CUresult result) {
  const char* text = "unknown error";
  VERILANE_DRIVER(cuGetErrorString)(result, &text);
  return text == nullptr ? "unknown error" : text;
}

void check(CUresult result, const char* call) {
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    throw environment_error("gpu-memory", "the GPU has too little free memory",
                            "stop other programs that use it, or choose a CPU back end");
  if (result != CUDA_SUCCESS)
    throw environment_error("gpu-failed", fmt::format("{} failed: {}", call, describe(result)),
                            "check the GPU and its driver with nvidia-smi, or choose a CPU back end");
}

GpuInfo describe_gpu(int index) {
  CUdevice device = 0;
  VERILANE_CALL(cuDeviceGet, &device, index);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    VERILANE_CALL(cuDeviceGetAttribute, &value, which, device);
    return value;
  };
  std::array<char, 256> name{};
  VERILANE_CALL(cuDeviceGetName, name.data(), name.size(), device);
  size_t memory = 0;
  VERILANE_CALL(cuDeviceTotalMem, &memory, device);
  return {name.data(),
          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          static_cast<uint32_t>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
          static_cast<uint32_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)), memory};
}

}  // namespace

std::vector<GpuInfo> find_gpus() {
  const CUresult started = VERILANE_DRIVER(cuInit)(0);
  if (started != CUDA_SUCCESS)
    throw environment_error("no-gpu", "CUDA did not start: " + describe(started), kUseCpu);
  int version = 0;
  VERILANE_CALL(cuDriverGetVersion, &version);
  if (version / 1000 < CUDA_VERSION / 1000)  // Within a major version, older drivers run newer code.
    throw environment_error("no-gpu",
                            fmt::format("the driver is for CUDA {}.{}, and this verilane needs {}.0 or later",
                                        version / 1000, version % 1000 / 10, CUDA_VERSION / 1000),
                            "update the driver, or build verilane with an older toolkit");
  int count = 0;
  VERILANE_CALL(cuDeviceGetCount, &count);
  if (count == 0) throw environment_error("no-gpu", "no GPU was found", kUseCpu);
  std::vector<GpuInfo> gpus;
  gpus.reserve(count);
  for (int i = 0; i < count; ++i) gpus.push_back(describe_gpu(i));
  return gpus;
}

void use_device(int index) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  VERILANE_CALL(cuDeviceGet, &device, index);
  // The primary context is the one CUB's runtime uses too. It is kept to the end: starting it is slow.
  VERILANE_CALL(cuDevicePrimaryCtxRetain, &context, device);
  VERILANE_CALL(cuCtxSetCurrent, context);
}

GpuInfo find_gpu(const EngineOptions& options) {
  const std::vector<GpuInfo> gpus = find_gpus();
  if (options.device < 0 || options.device >= std::ssize(gpus))
    throw environment_error(
        "no-gpu", fmt::format("there is no GPU {}; this machine has {}", options.device, gpus.size()),
        "verilane doctor lists them");
  constexpr int kOldestArchitecture = 75;
  const GpuInfo& gpu = gpus[options.device];
  if (gpu.architecture < kOldestArchitecture)
    throw environment_error("no-gpu",
                            fmt::format("GPU {} has compute capability {}.{}, and verilane needs 7.5 or more",
                                        options.device, gpu.architecture / 10, gpu.architecture % 10),
                            "choose another with --device, or a CPU back end");
  return gpu;
}

GpuInfo open_device(const EngineOptions& options) {
  GpuInfo gpu = find_gpu(options);
  use_device(options.device);
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  VERILANE_CALL(cuMemGetInfo, &free_bytes, &total_bytes);
  gpu.memory_bytes = std::min<uint64_t>(free_bytes, options.memory_limit.value_or(UINT64_MAX));
  gpu.shared_bytes = std::min(gpu.shared_bytes, options.shared_limit.value_or(UINT32_MAX));
  return gpu;
}

void DeviceBuffer::reserve(size_t bytes) {
  if (bytes <= bytes_) return;
  VERILANE_CALL(cuCtxSynchronize);
  memory_.reset();
  bytes_ = 0;
  CUdeviceptr memory = 0;
  VERILANE_CALL(cuMemAlloc, &memory, bytes);
  memory_.reset(reinterpret_cast<void*>(memory), [](void* old) {
    VERILANE_DRIVER(cuMemFree)(reinterpret_cast<CUdeviceptr>(old));
  });
  bytes_ = bytes;
  VERILANE_CALL(cuMemsetD8, memory, 0, bytes);
  VERILANE_CALL(cuCtxSynchronize);
}

std::byte* PinnedBuffer::reserve(size_t bytes) {
  if (bytes > bytes_) {
    void* memory = nullptr;
    VERILANE_CALL(cuMemAllocHost, &memory, bytes);
    memory_.reset(memory, VERILANE_DRIVER(cuMemFreeHost));
    bytes_ = bytes;
  }
  return static_cast<std::byte*>(memory_.get());
}

Module::Module(const fs::path& cubin) {
  CUmodule module = nullptr;
  VERILANE_CALL(cuModuleLoadData, &module, read_file(cubin).data());
  module_.reset(module, VERILANE_DRIVER(cuModuleUnload));
}

CUfunction Module::function(const char* name, uint32_t shared_bytes) const {
  CUfunction kernel = nullptr;
  VERILANE_CALL(cuModuleGetFunction, &kernel, module_.get(), name);
  VERILANE_CALL(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                static_cast<int>(shared_bytes));
  return kernel;
}

Event::Event() {
  CUevent event = nullptr;
  VERILANE_CALL(cuEventCreate, &event, CU_EVENT_DEFAULT);
  event_.reset(event, VERILANE_DRIVER(cuEventDestroy));
}

void Event::wait() const { VERILANE_CALL(cuEventSynchronize, handle()); }

Stream::Stream() { VERILANE_CALL(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING); }

Stream::~Stream() {
  VERILANE_DRIVER(cuStreamSynchronize)(stream_);
  VERILANE_DRIVER(cuStreamDestroy)(stream_);
}

void Stream::upload(CUdeviceptr to, const void* from, size_t bytes) {
  if (bytes > 0) VERILANE_CALL(cuMemcpyHtoDAsync, to, from, bytes, stream_);
}

void Stream::download(void* to, CUdeviceptr from, size_t bytes) {
  if (bytes > 0) VERILANE_CALL(cuMemcpyDtoHAsync, to, from, bytes, stream_);
}

void Stream::clear(CUdeviceptr address, size_t bytes) {
  if (bytes > 0) VERILANE_CALL(cuMemsetD8Async, address, 0, bytes, stream_);
}

void Stream::record(const Event& event) { VERILANE_CALL(cuEventRecord, event.handle(), stream_); }

void Stream::follow(const Event& event) { VERILANE_CALL(cuStreamWaitEvent, stream_, event.handle(), 0); }

void Stream::finish() { VERILANE_CALL(cuStreamSynchronize, stream_); }

void Stream::launch_with(CUfunction kernel, const Grid& grid, void** arguments) {
  VERILANE_CALL(cuLaunchKernel, kernel, grid.blocks, grid.tiles, 1, grid.threads, 1, 1, grid.shared_bytes,
                stream_, arguments, nullptr);
}

void Stream::timed(const std::function<void()>& enqueue) {
  constexpr size_t kMostIntervals = 256;
  if (open_intervals_ == kMostIntervals) timed_seconds();
  if (open_intervals_ == intervals_.size()) intervals_.emplace_back();
  const auto& [start, end] = intervals_[open_intervals_++];
  record(start);
  enqueue();
  record(end);
}

double Stream::timed_seconds() {
  finish();
  for (const auto& [start, end] : std::span(intervals_).first(open_intervals_)) {
    float milliseconds = 0;
    VERILANE_CALL(cuEventElapsedTime, &milliseconds, start.handle(), end.handle());
    seconds_ += milliseconds / 1e3;
  }
  open_intervals_ = 0;
  return seconds_;
}

}  // namespace verilane::cuda
