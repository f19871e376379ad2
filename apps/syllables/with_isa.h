#pragma once
#include "codegen/ir/kernel/target.h"

namespace verilane::syllables {

#ifdef __x86_64__
template <class Work>
[[gnu::flatten, gnu::target("avx2,bmi2")]] void with_avx2(const Work& work) {
  work();
}

template <class Work>
[[gnu::flatten, gnu::target("avx2,bmi2,avx512f,avx512bw,avx512vl,avx512dq")]] void with_avx512(
    const Work& work) {
  work();
}
#endif

/// Runs `work`, with it and all that it calls vectorised for an instruction set that this processor has.
template <class Work>
void with_isa([[maybe_unused]] Isa isa, const Work& work) {
#ifdef __x86_64__
  if (isa == Isa::Avx512) return with_avx512(work);
  if (isa == Isa::Avx2) return with_avx2(work);
#endif
  work();
}

}  // namespace verilane::syllables
