// Where the CUDA toolkit was not found, the back end is refused before any of this is reached.
#include "apps/syllables/gpu/gpu.h"
#include "support/diagnostic.h"

namespace verilane::syllables::gpu {

void read_word(const Word& /*word*/, uint64_t /*first*/, size_t /*count*/, uint16_t* /*symbols*/,
               cuda::Stream& /*stream*/) {
  throw internal_error("GPU code was reached in a build without it");
}

}  // namespace verilane::syllables::gpu
