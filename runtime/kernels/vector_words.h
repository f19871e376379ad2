// Words and masks on a CPU, with a lane in each element of a vector.
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wignored-attributes"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace vl {

constexpr u32 kTogether = VL_VECTOR_BITS / 32;
constexpr u32 kOwnLanes = kTogether;  ///< Those that one thread holds.
constexpr u32 kAllTogether = ~0U >> (32 - kTogether);

typedef u32 Word __attribute__((vector_size(VL_VECTOR_BITS / 8)));
typedef int SignedWord __attribute__((vector_size(VL_VECTOR_BITS / 8)));

VL_INLINE Word word(u32 value) { return Word{} + value; }
/// Keeps the compiler from seeing what is there.
VL_INLINE const u32* hidden(const u32* table) {
  asm("" : "+r"(table));
  return table;
}
VL_INLINE u32 element(Word value, unsigned lane) { return value[lane]; }
VL_INLINE void set_element(Word& to, unsigned lane, u32 value) { to[lane] = value; }

/// Each lane's number among those that run together.
VL_INLINE Word places() {
  constexpr u32 kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  Word numbers;
  __builtin_memcpy(&numbers, kNumbers, sizeof numbers);
  return numbers;
}

#if VL_VECTOR_BITS == 512
typedef u16 Mask;

VL_INLINE Mask mask_of(u32 bits) { return bits; }
VL_INLINE u32 bits_of(Mask mask) { return mask; }
VL_INLINE Mask same(Word a, Word b) {
  return __builtin_ia32_ucmpd512_mask(SignedWord(a), SignedWord(b), 0, 0xffff);
}
VL_INLINE Mask below(Word a, Word b) {
  return __builtin_ia32_ucmpd512_mask(SignedWord(a), SignedWord(b), 1, 0xffff);
}
#ifdef __clang__
VL_INLINE Mask overlap(Word a, Word b) { return ~same(a & b, Word{}); }
VL_INLINE Word choose(Mask test, Word a, Word b) {
  return Word(__builtin_ia32_selectd_512(test, SignedWord(a), SignedWord(b)));
}
#else
VL_INLINE Mask overlap(Word a, Word b) {
  return __builtin_ia32_ptestmd512(SignedWord(a), SignedWord(b), 0xffff);
}
VL_INLINE Word choose(Mask test, Word a, Word b) {
  return Word(__builtin_ia32_blendmd_512_mask(SignedWord(b), SignedWord(a), test));
}
#endif
#else
typedef Word Mask;

VL_INLINE Mask same(Word a, Word b) { return Mask(a == b); }
VL_INLINE Mask below(Word a, Word b) { return Mask(a < b); }
VL_INLINE Mask overlap(Word a, Word b) { return Mask((a & b) != 0); }
VL_INLINE Mask mask_of(u32 bits) { return overlap(word(bits), word(1) << places()); }
#if VL_VECTOR_BITS == 256
typedef float Floats __attribute__((vector_size(32)));
VL_INLINE u32 bits_of(Mask mask) { return __builtin_ia32_movmskps256(Floats(mask)); }
#else
VL_INLINE u32 bits_of(Mask mask) { return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8); }
#endif
VL_INLINE Word choose(Mask test, Word a, Word b) { return b ^ ((a ^ b) & test); }
#endif

VL_INLINE Mask mask(bool is_set) { return is_set ? Mask(~Mask{}) : Mask{}; }
VL_INLINE Mask invert(Mask a) { return ~a; }

VL_INLINE u32 union_of(Word value) {
  u32 all = 0;
  for (unsigned i = 0; i < kTogether; ++i) all |= value[i];
  return all;
}

#if VL_VECTOR_BITS > 128
// C++ leaves a shift by 32 or more undefined, where these give 0.
VL_INLINE Word shift_up(Word a, Word amount) {
  Word result;
  asm("vpsllvd %2, %1, %0" : "=v"(result) : "v"(a), "v"(amount));
  return result;
}
VL_INLINE Word shift_down(Word a, Word amount) {
  Word result;
  asm("vpsrlvd %2, %1, %0" : "=v"(result) : "v"(a), "v"(amount));
  return result;
}

VL_INLINE Word high_product(Word a, Word b) {
  typedef u64 Pairs __attribute__((vector_size(VL_VECTOR_BITS / 8)));
  Pairs even, odd;
  asm("vpmuludq %2, %1, %0" : "=v"(even) : "v"(a), "v"(b));
  asm("vpmuludq %2, %1, %0" : "=v"(odd) : "v"(Pairs(a) >> 32), "v"(Pairs(b) >> 32));
  return Word(even >> 32 | (odd & ~u64{0} << 32));
}
#else
VL_INLINE Word shift_up(Word a, Word amount) { return a << (amount & 31) & below(amount, word(32)); }
VL_INLINE Word shift_down(Word a, Word amount) { return a >> (amount & 31) & below(amount, word(32)); }

VL_INLINE Word high_product(Word a, Word b) {
  for (unsigned i = 0; i < kTogether; ++i) a[i] = u64{a[i]} * b[i] >> 32;
  return a;
}
#endif

/// Replaces the values of the chosen lanes. Above an element's own bits there may be anything.
template <class Element>
VL_INLINE Word gather(const Element* elements, Word index, Mask chosen, Word values) {
#if VL_VECTOR_BITS == 512
  asm volatile("vpgatherdd (%[base], %[index], %c[scale]), %[values]%{%[chosen]%}"
               : [values] "+&v"(values), [chosen] "+Yk"(chosen)
               : [base] "r"(elements), [index] "v"(index), [scale] "n"(sizeof(Element))
               : "memory");
#elif VL_VECTOR_BITS == 256
  asm volatile("vpgatherdd %[chosen], (%[base], %[index], %c[scale]), %[values]"
               : [values] "+&x"(values), [chosen] "+&x"(chosen)
               : [base] "r"(elements), [index] "x"(index), [scale] "n"(sizeof(Element))
               : "memory");
#else
  for (unsigned i = 0; i < kTogether; ++i)
    if (chosen[i] != 0) values[i] = elements[index[i]];
#endif
  return values;
}

template <class Element>
VL_INLINE void scatter(Element* elements, Word index, Mask chosen, Word values) {
#if VL_VECTOR_BITS == 512
  if constexpr (sizeof(Element) == 4) {
    asm volatile("vpscatterdd %[values], (%[base], %[index], 4)%{%[chosen]%}"
                 : [chosen] "+Yk"(chosen)
                 : [base] "r"(elements), [index] "v"(index), [values] "v"(values)
                 : "memory");
    return;
  }
#endif
  for (u32 rest = bits_of(chosen); rest != 0; rest &= rest - 1)
    elements[index[__builtin_ctz(rest)]] = values[__builtin_ctz(rest)];
}

template <unsigned Count>
VL_INLINE Word look_up(const u32* table, Word index) {
#if VL_VECTOR_BITS > 128
  const auto* const vectors = reinterpret_cast<const Plane*>(table);
  if constexpr (Count <= kTogether) {
    asm("vpermd %1, %0, %0" : "+v"(index) : "vm"(vectors[0]));
    return index;
  }
#endif
#if VL_VECTOR_BITS == 512
  if constexpr (Count == 32) {
    asm("vpermi2d %2, %1, %0" : "+v"(index) : "v"(vectors[0]), "vm"(vectors[1]));
    return index;
  }
  if constexpr (Count == 64)
    return choose(overlap(index, word(32)), look_up<32>(table + 32, index), look_up<32>(table, index));
#endif
  return gather(table, index, mask(true), Word{});
}

}  // namespace vl
