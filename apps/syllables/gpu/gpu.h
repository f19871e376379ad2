// What the program does on a GPU by hand, as the rest of it sees that, with or without the toolkit.
#pragma once
#include "apps/syllables/problem.h"
#include "cuda/device_column.h"

namespace verilane::syllables::gpu {

/// Enqueues Word::read into device memory that is aligned to 16 bytes, and padded to a multiple of that.
void read_word(const Word& word, uint64_t first, size_t count, uint16_t* symbols, cuda::Stream& stream);

}  // namespace verilane::syllables::gpu
