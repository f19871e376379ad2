// What both forms of batch kernel do a lane at a time: memories, and long arithmetic.
namespace vl {

/// Where a column of a memory lies. Its pages are shared, in the image, until they are the frame's own.
struct Column {
  u32 index;
  u32 depth;
  u32 page_shift;
  u64 image_offset;
  u64 rows_offset;

  template <class Frame>
  VL_INLINE const char* image(const Frame& frame) const {
    return frame.launch->images + image_offset;
  }
  template <class Frame>
  VL_INLINE char* rows(const Frame& frame) const {
    return memories(frame) + rows_offset;
  }
  template <class Frame>
  VL_INLINE u32& own_pages(const Frame& frame) const {
    return reinterpret_cast<u32*>(memories(frame))[index];
  }
  VL_INLINE u32 all_pages() const { return ~0U >> (31 - ((depth - 1) >> page_shift)); }

  template <class Frame>
  static VL_INLINE char* memories(const Frame& frame) {
    return frame.launch->memories + frame.index * frame.launch->memory_bytes;
  }
};

template <unsigned Size>
struct ElementOf {
  typedef u32 Type;
};
template <>
struct ElementOf<8> {
  typedef u8 Type;
};
template <>
struct ElementOf<16> {
  typedef u16 VL_MAY_ALIAS Type;
};

enum class Arithmetic { Multiply, Divide, Remainder };

template <Arithmetic Operation, unsigned Bits>
VL_INLINE void calculate(u64* result, const u64* a, const u64* b) {
  u64 unwanted[(Bits + 63) / 64];
  if constexpr (Operation == Arithmetic::Multiply) {
    multiply(result, a, b, Bits);
  } else if constexpr (Bits > 64) {
    divide(Operation == Arithmetic::Divide ? result : unwanted,
           Operation == Arithmetic::Divide ? unwanted : result, a, b, Bits);
  } else if constexpr (Bits > 32) {
    *result = *b == 0 ? 0 : Operation == Arithmetic::Divide ? *a / *b : *a % *b;
  } else {
    *result = *b == 0 ? 0 : Operation == Arithmetic::Divide ? u32(*a) / u32(*b) : u32(*a) % u32(*b);
  }
}

}  // namespace vl
