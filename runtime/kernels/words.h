// Values wider than 64 bits, and arrays. A wide value is `n` words, low first, with zeros above its width.
// An array is one plane after another, each `pitch` words, with anything at all in its padding lanes.
namespace vl {

/// Lets a narrow value stand where words are wanted, for the length of one expression.
VL_INLINE const u64* words(const u64& value) { return &value; }

VL_INLINE u64 shift_left(u64 a, u64 amount) { return amount < 64 ? a << amount : 0; }
VL_INLINE u64 shift_right(u64 a, u64 amount) { return amount < 64 ? a >> amount : 0; }

/// Clears the bits of word i that lie above `width`.
VL_INLINE u64 clip(u64 word, unsigned i, unsigned width) {
  return i < width / 64 ? word : word & ((u64{1} << width % 64) - 1);
}

/// The 64 bits from `offset` up, which may hang over either end.
VL_INLINE u64 field(const u64* a, unsigned n, long long offset) {
  const u64 at = static_cast<u64>(offset >> 6);
  const unsigned shift = offset & 63;
  const u64 low = at < n ? a[at] : 0;
  const u64 high = at + 1 < n ? a[at + 1] : 0;
  return low >> shift | high << 1 << (63 - shift);
}

VL_INLINE u64 any(const u64* a, unsigned n) {
  u64 all = 0;
  for (unsigned i = 0; i < n; ++i) all |= a[i];
  return all != 0;
}

VL_INLINE u64 parity(const u64* a, unsigned n) {
  u64 all = 0;
  for (unsigned i = 0; i < n; ++i) all ^= a[i];
  return parity(all);
}

/// An index or amount, held below 2^32 so that scaling it cannot wrap. Nothing is that long.
VL_INLINE u64 saturate(const u64* a, unsigned n) {
  return a[0] >> 32 != 0 || any(a + 1, n - 1) ? 0xffffffff : a[0];
}

VL_INLINE u64 less(const u64* a, const u64* b, unsigned n) {
  while (n-- > 0)
    if (a[n] != b[n]) return a[n] < b[n];
  return 0;
}

VL_INLINE u64 equal(const u64* a, const u64* b, unsigned n) {
  u64 all = 0;
  for (unsigned i = 0; i < n; ++i) all |= a[i] ^ b[i];
  return all == 0;
}

VL_INLINE void clear(u64* a, unsigned n) {
  for (unsigned i = 0; i < n; ++i) a[i] = 0;
}

/// ORs `part`, of `width` bits, into `a`.
VL_INLINE void deposit(u64* a, unsigned offset, const u64* part, unsigned width) {
  for (unsigned i = offset / 64; i <= (offset + width - 1) / 64; ++i)
    a[i] |= field(part, (width + 63) / 64, 64LL * i - offset);
}

/// a + b, or a - b if `negate` is all ones.
VL_INLINE void add(u64* sum, const u64* a, const u64* b, unsigned width, u64 negate) {
  u64 carry = negate & 1;
  for (unsigned i = 0; i < (width + 63) / 64; ++i) {
    const u64 partial = a[i] + carry;
    const u64 total = partial + (b[i] ^ negate);
    carry = (partial < carry) | (total < partial);
    sum[i] = clip(total, i, width);
  }
}

VL_INLINE void multiply(u64* product, const u64* a, const u64* b, unsigned width) {
  const unsigned n = (width + 63) / 64;
  clear(product, n);
  for (unsigned i = 0; i < n; ++i) {
    u64 carry = 0;
    for (unsigned j = 0; i + j < n; ++j) {
      const u64 low = a[i] * b[j] + carry;
      product[i + j] += low;
      carry = multiply_high(a[i], b[j]) + (low < carry) + (product[i + j] < low);
    }
  }
  product[n - 1] = clip(product[n - 1], n - 1, width);
}

VL_INLINE void divide(u64* quotient, u64* rest, const u64* a, const u64* b, unsigned width) {
  const unsigned n = (width + 63) / 64;
  clear(quotient, n);
  clear(rest, n);
  for (unsigned bit = any(b, n) ? width : 0; bit-- > 0;) {
    add(rest, rest, rest, width, 0);
    rest[0] |= a[bit / 64] >> bit % 64 & 1;
    if (less(rest, b, n)) continue;
    add(rest, rest, b, width, ~u64{0});
    quotient[bit / 64] |= u64{1} << bit % 64;
  }
}

/// The lowest bit of `word`, in every lane.
template <class P>
VL_INLINE P splat(u64 word) {
  return fill<P>(0 - static_cast<u32>(word & 1));
}

/// Bank s holds `word`, of `n` words, from bit `first + s` up.
template <u32 Alignment, u32 BankWords>
VL_INLINE void fill_banks(u64* banks, const u64* word, unsigned n, u32 first) {
  constexpr u32 kRun = Alignment < 32 ? Alignment : 32;  // Banks that share one read of the word.
  VL_EACH(i, Alignment / kRun * BankWords) {
    const u32 bank = i / BankWords * kRun;
    const u32 at = i % BankWords;
    const u64 low = field(word, n, first + bank + at * 64LL);
    const u64 high = field(word, n, first + bank + at * 64LL + 64);
    for (u32 s = 0; s < kRun; ++s) banks[(bank + s) * BankWords + at] = low >> s | high << 1 << (63 - s);
  }
}

/// Where the window from bit `position` starts, in bytes from the first bank.
template <u32 Alignment, u32 BankWords>
VL_INLINE u32 bank_offset(u32 position) {
  // Bank position % Alignment, and position / Alignment steps into it, with the remainder multiplied out.
  return position * (BankWords * 8) - position / Alignment * (Alignment * BankWords * 8 - Alignment / 8);
}

template <class Design>
VL_INLINE void load_registers(typename Design::Registers& registers, const u64* state) {
  Design::each_register(registers, [&](u64& value, unsigned offset, u64) { value = state[offset]; });
}

template <class Design>
VL_INLINE void store_registers(typename Design::Registers& registers, u64* state) {
  Design::each_register(registers, [&](u64& value, unsigned offset, u64) { state[offset] = value; });
}

}  // namespace vl
