// What batch kernels, which run one stimulus in each bit of a vector, may assume of a run.
#pragma once
#include "codegen/ir/kernel/random_shape.h"

namespace verilane::batch {

struct InputShape {
  enum class Kind : uint8_t {
    Constant,  ///< `value` throughout.
    Shared,    ///< From the host, the same in every lane.
    PerLane,   ///< From the host.
    Random,    ///< Made in the kernel, as `random` says.
    LaneBits,  ///< The lane's number, from `first_bit` up.
  };
  Kind kind = Kind::Shared;
  Bits value;
  RandomShape random;
  uint32_t first_bit = 0;
};

struct KernelShape {
  std::vector<InputShape> inputs;
  bool has_results = true;  ///< If not, only the stop condition is computed.
};

/// The kernels of one run, which share their state.
struct RunShape {
  std::vector<KernelShape> kernels;
  bool has_stop = false;             ///< The graph's last output ends a lane.
  bool keeps_last_rows = false;      ///< The results of a lane's last cycle are kept.
  bool counts_toggles = false;       ///< The results are not recorded, but their toggles are counted.
  bool random_start = false;         ///< Undefined bits of registers start differently in each lane.
  bool keeps_all_state = false;      ///< The host may read or change any register between launches.
  std::vector<bool> starts_by_lane;  ///< For each memory.
};

/// Equal exactly for equal shapes.
[[nodiscard]] std::string to_text(const KernelShape& shape);
[[nodiscard]] std::string to_text(const RunShape& shape);

/// The host passes values as 32-bit words, and each input takes whole ones.
[[nodiscard]] constexpr uint32_t words32(uint64_t bits) { return ceil_div(bits, 32); }

/// The width of all results side by side, which is how kernels record them.
[[nodiscard]] uint64_t result_bits(const Graph& graph, const RunShape& run);

/// Where each input of one kind starts among the words of that kind; then their total.
[[nodiscard]] std::vector<uint32_t> input_offsets(const Graph& graph, const KernelShape& shape,
                                                  InputShape::Kind kind);

}  // namespace verilane::batch
