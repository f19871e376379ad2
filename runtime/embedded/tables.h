// How the generated tables that follow describe the ports and the kernels.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#ifdef __CUDACC__
#define VL_TASK __device__ __forceinline__
#define VL_DATA static __device__ const
constexpr bool kOnGpu = true;
#else
#define VL_TASK VL_ANYWHERE
#define VL_DATA static const
constexpr bool kOnGpu = false;
#endif

/// Ends a list.
constexpr u32 kEnd = ~0U;

struct Port {
  u32 width;
  u32 bytes;        ///< Of one value.
  u32 held_offset;  ///< Of an input, among the held values.
  u32 place;        ///< Of an output in a row of results, in bits.

  /// The elements of one value, when they have type T.
  template <class T>
  VL_ANYWHERE u32 elements() const {
    return sizeof(T) < 8 ? 1 : bytes / 8;
  }
  /// The bits of an element that belong to the value.
  VL_ANYWHERE u64 mask(u32 element) const { return element < width / 64 ? ~0ULL : (1ULL << width % 64) - 1; }
};

/// A kernel is right only while this 64-bit word of an input has this value.
struct Assumption {
  u32 input;
  u32 word;
  u64 value;
};

/// A word of the initial image. All others are zero.
struct InitialWord {
  u64 offset;
  u64 value;
};

struct Variant {
  const Assumption* assumptions;
  const u32* columns;  ///< The inputs that it reads, in the order in which it takes them.
  const vl::Counter* counters;
  bool has_outputs;
  u32 block_cycles;  ///< How many the buffers of an array kernel have room for.
  void (*entries[vl::kEntries])();
  vl::Kernel kernel;
};

/// Lets entry points of any type share a table.
#define VL_ENTRY(function) reinterpret_cast<void (*)()>(function)
