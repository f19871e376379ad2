#include "apps/syllables/gpu/gpu.h"

#include <algorithm>

#include "apps/syllables/gpu/kernels.h"
#include "cuda/device.h"
#include "support/diagnostic.h"

namespace verilane::syllables::gpu {
namespace {

void check_launches() {
  if (const char* failure = launch_failure())
    throw environment_error("gpu-failed", std::string("a kernel did not start: ") + failure,
                            "build again with this GPU in CMAKE_CUDA_ARCHITECTURES");
}

}  // namespace

void read_word(const Word& word, uint64_t first, size_t count, uint16_t* symbols, cuda::Stream& stream) {
  // The host sends the given symbols, and enough others for the GPU's to start on a 16-byte boundary.
  std::vector<uint16_t> head(std::min<uint64_t>(count, round_up(std::max(word.given(), first) - first, 8)));
  word.read(first, head);
  stream.upload(reinterpret_cast<CUdeviceptr>(symbols), head.data(), head.size() * sizeof(uint16_t));
  if (head.size() == count) return;
  launch_generate(word.state_at(first + head.size()), word.alphabet(), symbols + head.size(),
                  static_cast<uint32_t>(count - head.size()), stream.handle());
  check_launches();
}

}  // namespace verilane::syllables::gpu
