// How the generated tables that follow describe the ports and the kernels.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#ifdef __CUDACC__
#define VL_ANYWHERE __host__ __device__ __forceinline__
#define VL_TASK __device__ __forceinline__
#define VL_DATA static __device__ const
#else
#define VL_ANYWHERE inline __attribute__((always_inline))
#define VL_TASK VL_ANYWHERE
#define VL_DATA static const
#endif

/// Ends a list.
constexpr u32 kEnd = ~0U;

struct Port {
  u32 width;
  u32 bytes;        ///< Of one value.
  u32 held_offset;  ///< Of an input, among the held values.
  u32 place;        ///< Of an output in a row of results: in words or, from a batch kernel, in bits.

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

/// A register to which a kernel only adds. Its planes are `pitch` words apart; 0 if it is no array.
struct Counter {
  u32 width;
  u32 pitch;
  u64 offset;
};

/// How a stream kernel's threads are laid out on a GPU. Any other kernel has no lanes here.
struct Geometry {
  u32 lanes;
  u32 unroll;
  u32 longest_chunk;
  u32 rows;
  u32 tiles;
};

struct Variant {
  const Assumption* assumptions;
  const u32* columns;  ///< The inputs that it reads, in the order in which it takes them.
  bool has_outputs;
  u32 threads;       ///< In a GPU's block.
  u32 shared_bytes;  ///< Likewise.
  void (*run)();

  // The rest is for array kernels.
  void (*setup)();
  void (*finish)();
  u32 block_cycles;  ///< How many the buffers have room for.
  u32 most_blocks;   ///< The GPU blocks that may share the cycles of a kernel that is no stream.
  u32 warm_up;       ///< kEnd if its cycles cannot be split into chunks.
  const Counter* counters;
  Geometry geometry;
};

/// Lets entry points of any type share a table.
#define VL_ENTRY(function) reinterpret_cast<void (*)()>(function)
