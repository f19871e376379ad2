#pragma once
#include "codegen/ir/kernel/gates.h"
#include "codegen/ir/kernel/target.h"
#include "codegen/passes/batch/memory_layout.h"
#include "codegen/passes/batch/shape.h"

namespace verilane::batch {

/// The work that is not gates. Operands are groups of planes, listed here in order.
enum class CallKind : uint8_t {
  Noise,        ///< Random planes of input `index`, from `first_bit` up.
  LaneNumber,   ///< The lane's number, from `first_bit` up.
  SharedInput,  ///< Word `index` of the cycle's shared inputs.
  LaneInput,    ///< Word `index` of each lane's inputs.
  Read,         ///< enable, address: a word of column `index`, or 0 in lanes not enabled.
  Multiply,     ///< a, b
  Divide,       ///< a, b
  Remainder,    ///< a, b
  Write,        ///< enable, address, data, mask. The mask is empty, or a plane a byte, or a plane a bit.
  Record,       ///< Word `index` of the results.
  Count,        ///< running, results: counts the toggles of those from `first_bit` up.
  Finish,       ///< {running, stop}, results: notes the lanes that end in this cycle.
};

[[nodiscard]] constexpr bool makes_stimulus(CallKind kind) { return kind < CallKind::Read; }
[[nodiscard]] constexpr bool has_effect(CallKind kind) { return kind >= CallKind::Write; }

/// `Plane` is a wire at first, then a value of the mapped logic, and at last a slot of the frame.
template <class Plane>
struct Call {
  CallKind kind = CallKind::Noise;
  uint32_t index = 0;
  uint32_t first_bit = 0;
  std::vector<std::vector<Plane>> operands;
  std::vector<Plane> results;
  Location location = 0;

  template <class Operand, class Result>
  [[nodiscard]] Call<uint32_t> converted(Operand operand, Result result) const {
    Call<uint32_t> call{kind, index, first_bit, {}, {}, location};
    for (const std::vector<Plane>& group : operands) {
      std::vector<uint32_t>& planes = call.operands.emplace_back();
      for (const Plane plane : group) planes.push_back(operand(plane));
    }
    for (const Plane plane : results) call.results.push_back(result(plane));
    return call;
  }
};

struct RegisterBit {
  uint32_t reg = 0;
  uint32_t bit = 0;
};

/// The state that kernels keep. Plane 0 marks the lanes still running, and plane i + 1 is `bits[i]`. Any
/// other bit of a register is taken to keep its initial value.
struct StatePlanes {
  std::vector<RegisterBit> bits;

  [[nodiscard]] uint32_t count() const { return bits.size() + 1; }
  [[nodiscard]] static StatePlanes all_of(const Graph& graph);
};

/// One cycle, bit by bit. The first inputs of the gates are the state planes; the rest are calls' results.
struct Circuit {
  Gates gates;
  Wires next;                     ///< For each state plane.
  std::vector<Call<Wire>> calls;  ///< Each after those that it depends on. Reads come before writes.
};

/// Needs a graph with single copies. Call it on a large stack.
[[nodiscard]] Circuit slice_circuit(const Graph& graph, const RunShape& run, const KernelShape& kernel,
                                    const StatePlanes& state, const Target& target);

}  // namespace verilane::batch
