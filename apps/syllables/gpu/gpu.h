// What the program does on a GPU by hand, as the rest of it sees that, with or without the toolkit.
#pragma once
#include "apps/syllables/problem.h"
#include "apps/syllables/solution.h"
#include "cuda/device_column.h"
#include "engine/job.h"

namespace verilane::syllables::gpu {

/// Enqueues Word::read into device memory that is aligned to 16 bytes, and padded to a multiple of that.
void read_word(const Word& word, uint64_t first, size_t count, uint16_t* symbols, cuda::Stream& stream);

enum class Transforms {
  Fused,  ///< One block takes a row all the way, in shared memory.
  Staged  ///< One kernel a stage: the baseline that fusing is measured against.
};

/// The NTT method, with the word and its histogram made on the device.
[[nodiscard]] Solution ntt(const Problem& problem, const EngineOptions& options,
                           Transforms transforms = Transforms::Fused);

}  // namespace verilane::syllables::gpu
