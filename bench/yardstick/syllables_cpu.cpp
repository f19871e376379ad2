// Hand-tuned "Caeser Syllables" on one CPU core: the speed that generated kernels are measured against.
//
//   g++ -std=c++20 -O3 -mavx2 syllables_cpu.cpp -o avx2        (or -march=native for AVX-512)
//   ./avx2 < input.txt        answers on stdout, the kernel's best time of five on stderr
#include <immintrin.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>

#include "syllables_input.h"

#ifdef __AVX512F__
using Word = __m512i;
static inline void add3(Word& carry, Word& sum, Word a, Word b) {
  carry = _mm512_ternarylogic_epi64(sum, a, b, 0xE8);
  sum = _mm512_ternarylogic_epi64(sum, a, b, 0x96);
}
#else
using Word = __m256i;
static inline void add3(Word& carry, Word& sum, Word a, Word b) {
  const Word half = a ^ b;
  carry = (a & b) | (half & sum);
  sum ^= half;
}
#endif

constexpr int kLanes = sizeof(Word) * 8;
constexpr int kPlanes = 32;
constexpr int kTreeDepth = 6;    // two levels of trees: 8192 cycles share one ripple
constexpr int kBankBytes = 640;  // the ring twice over

// Bank s holds the vowel ring shifted by s bits, so every window is an aligned load.
alignas(64) static uint8_t banks[kLanes * kBankBytes];

struct Counter {
  Word plane[kPlanes];
  Word previous;
};

static inline Word rise(const uint8_t* base, unsigned offset, Word& previous) {
  Word now;
  std::memcpy(&now, base + offset, sizeof now);
  const Word rose = now & ~previous;
  previous = now;
  return rose;
}

// A lane cannot rise in two cycles running, so two cycles make one term.
static inline Word two_cycles(const uint8_t* base, const uint32_t* offsets, Word& previous) {
  const Word first = rise(base, offsets[0], previous);
  return first | rise(base, offsets[1], previous);
}

// Adds 2^Depth one-bit terms into the planes and returns the carry out of them.
template <int Depth, class Term>
[[gnu::always_inline]] static inline Word tree(Term term, int first, Word* plane) {
  if constexpr (Depth == 0) {
    return term(first);
  } else {
    const Word a = tree<Depth - 1>(term, first, plane);
    const Word b = tree<Depth - 1>(term, first + (1 << (Depth - 1)), plane);
    Word carry;
    add3(carry, plane[Depth - 1], a, b);
    return carry;
  }
}

static inline void ripple(Word* plane, int from, Word carry) {
  for (int p = from; p < kPlanes; ++p) {
    const Word next = plane[p] & carry;
    plane[p] ^= carry;
    carry = next;
  }
}

static std::vector<uint32_t> count(const Input& in) {
  std::memset(banks, 0, 8 * kBankBytes);
  for (int s = 0; s < 8; ++s)
    for (int bit = 0; bit < kBankBytes * 8; ++bit)
      banks[s * kBankBytes + bit / 8] |= in.vowel[(bit + s) % in.k] << (bit % 8);
  for (int s = 8; s < kLanes; ++s)
    std::memcpy(banks + s * kBankBytes, banks + s % 8 * kBankBytes + s / 8, kBankBytes - s / 8);

  const int words = (in.k + kLanes - 1) / kLanes;
  std::vector<Counter> counters(words, Counter{});
  constexpr size_t kBlock = 1 << kTreeDepth, kChunk = 2 * kBlock * kBlock;
  uint32_t offsets[kChunk];
  for (size_t start = 0; start < in.symbols.size(); start += kChunk) {
    const size_t n = std::min(kChunk, in.symbols.size() - start);
    const uint16_t* symbols = in.symbols.data() + start;
    for (size_t i = 0; i < n; ++i)
      offsets[i] = symbols[i] % kLanes * kBankBytes + symbols[i] / kLanes * sizeof(Word);
    for (int w = 0; w < words; ++w) {
      Counter& c = counters[w];
      const uint8_t* base = banks + w * sizeof(Word);
      Word low[kTreeDepth], previous = c.previous;
      std::copy_n(c.plane, kTreeDepth, low);
      size_t i = 0;
      if (n == kChunk) {
        Word carries[kBlock];
        const auto pair = [&](int j) { return two_cycles(base, offsets + i + 2 * j, previous); };
        for (; i < n; i += 2 * kBlock) carries[i / (2 * kBlock)] = tree<kTreeDepth>(pair, 0, low);
        const Word carry = tree<kTreeDepth>([&](int j) { return carries[j]; }, 0, c.plane + kTreeDepth);
        ripple(c.plane, 2 * kTreeDepth, carry);
      }
      std::copy_n(low, kTreeDepth, c.plane);
      for (; i < n; ++i) ripple(c.plane, 0, rise(base, offsets[i], previous));
      c.previous = previous;
    }
  }

  std::vector<uint32_t> answer(in.k);
  for (int k = 0; k < in.k; ++k)
    for (int p = 0; p < kPlanes; ++p) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(&counters[k / kLanes].plane[p]);
      answer[k] |= uint32_t{bytes[k % kLanes / 8] >> (k % 8) & 1u} << p;
    }
  return answer;
}

int main() {
  const Input in = read_input();
  std::vector<uint32_t> answer;
  double best = 1e30;
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    answer = count(in);
    best = std::min(
        best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  for (uint32_t a : answer) std::printf("%u\n", a);
  std::fprintf(stderr, "kernel_ms %.3f\n", best);
}
