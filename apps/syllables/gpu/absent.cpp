// Stands in for gpu.cpp where the CUDA toolkit was not found. The back end is refused before it is reached.
#include "apps/syllables/gpu/gpu.h"
#include "support/diagnostic.h"

namespace verilane::syllables::gpu {
namespace {

Error absent() { return internal_error("GPU code was reached in a build without it"); }

}  // namespace

void read_word(const Word& /*word*/, uint64_t /*first*/, size_t /*count*/, uint16_t* /*symbols*/,
               cuda::Stream& /*stream*/) {
  throw absent();
}

Solution ntt(const Problem& /*problem*/, const EngineOptions& /*options*/, Transforms /*transforms*/) {
  throw absent();
}

}  // namespace verilane::syllables::gpu
