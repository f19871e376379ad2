// What the kernels of a run may assume, and where they keep what the host reads and writes.
#pragma once
#include "codegen/ir/kernel/random_shape.h"
#include "codegen/ir/kernel/target.h"

namespace verilane {

/// Which kernels run a job. Auto and Batch only ask for a choice, and are settled before any is made.
enum class KernelForm {
  Auto,
  Array,   ///< One lane at a time, with the copies of an array in the bits of a vector.
  Batch,   ///< Many lanes at a time, in any of the next three forms.
  Planes,  ///< A lane in each bit of a vector.
  Words,   ///< A lane in each element of a vector, or each thread of a GPU.
  Scalar,  ///< The same words, a lane at a time, with branches around what it does not need.
};
inline constexpr const char* kKernelFormNames = "auto|array|batch|planes|words|scalar";
[[nodiscard]] std::string_view form_name(KernelForm form);
[[nodiscard]] constexpr bool has_words(KernelForm form) { return form >= KernelForm::Words; }

inline constexpr uint32_t kWordFrameLanes = 32;
/// A gather's index is a signed 32-bit number.
inline constexpr uint32_t kDeepestWordMemory = (uint32_t{1} << 31) / kWordFrameLanes;
[[nodiscard]] uint32_t frame_lanes(KernelForm form, const Target& target);
/// The lanes of a word kernel's frame that run together. On a GPU, both its forms are the same.
[[nodiscard]] uint32_t lanes_together(KernelForm form, const Target& target);

/// An array kernel takes each input that is not constant from the host, as a column.
struct InputShape {
  enum class Kind : uint8_t {
    Constant,  ///< `value` throughout.
    Shared,    ///< From the host, the same in every lane.
    PerLane,   ///< From the host.
    Random,    ///< Made in the kernel, as `random` says.
    LaneBits,  ///< The lane's number, from `first_bit` up.
  };
  Kind kind = Kind::PerLane;
  Bits value;
  RandomShape random;
  uint32_t first_bit = 0;

  [[nodiscard]] static InputShape constant(Bits value) { return {Kind::Constant, std::move(value)}; }
  [[nodiscard]] bool is_constant() const { return kind == Kind::Constant; }
  bool operator==(const InputShape&) const = default;
};

struct KernelShape {
  std::vector<InputShape> inputs;
  bool has_results = true;  ///< If not, it computes only the effects.

  /// One that assumes nothing.
  [[nodiscard]] static KernelShape general(const Graph& graph) {
    return {std::vector<InputShape>(graph.inputs.size())};
  }
  bool operator==(const KernelShape&) const = default;
};

/// The kernels of one run, which share their state. Array kernels assume nothing of the flags.
struct RunShape {
  KernelForm form = KernelForm::Planes;
  std::vector<KernelShape> kernels;
  bool keeps_last_rows = false;      ///< The outputs of a lane's last cycle are kept.
  bool random_start = false;         ///< Undefined bits of registers start differently in each lane.
  bool keeps_all_state = false;      ///< The host may read or change any register between launches.
  std::vector<bool> starts_by_lane;  ///< For each memory.
};

/// Equal exactly for equal shapes.
[[nodiscard]] std::string to_text(const RunShape& shape);

/// The host passes values as 32-bit words, and each input takes whole ones.
[[nodiscard]] constexpr uint32_t words32(uint64_t bits) { return ceil_div(bits, 32); }

/// Where each input of one kind starts among the words of that kind; then their total.
[[nodiscard]] std::vector<uint32_t> input_offsets(const Graph& graph, const KernelShape& shape,
                                                  InputShape::Kind kind);

/// Where a kernel puts the outputs of a cycle. In a batch kernel they lie bit after bit, and in an array
/// kernel each takes whole 64-bit words.
struct RowLayout {
  struct Field {
    uint32_t first_bit = 0;
    uint32_t width = 0;
  };

  RowLayout() = default;
  RowLayout(const Graph& graph, KernelForm form, bool has_results);

  std::vector<Field> results;
  std::vector<Field> logged;
  std::vector<Field> at_stop;
  Field counted;
  bool has_stop = false;
  uint32_t traced_bits = 0;  ///< How many of the first bits a trace holds.
  uint32_t kept_bits = 0;    ///< Likewise for a lane's last row.
};

struct RegisterBit {
  uint32_t reg = 0;
  uint32_t bit = 0;
};

/// The state that batch kernels keep. Plane 0 marks the lanes still running, and plane i + 1 is `bits[i]`.
/// Any other bit of a register is taken to keep its initial value.
struct StatePlanes {
  std::vector<RegisterBit> bits;

  [[nodiscard]] uint32_t count() const { return bits.size() + 1; }
  [[nodiscard]] static StatePlanes all_of(const Graph& graph);
};

}  // namespace verilane
