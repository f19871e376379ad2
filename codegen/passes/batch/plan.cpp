#include "codegen/passes/batch/plan.h"

#include <algorithm>
#include <unordered_map>

namespace verilane::batch {
namespace {

/// Lets x86 name slots by one-byte displacements where it can. Instructions stream from the second-level
/// cache, so their length is what limits a large kernel.
class BaseChooser {
 public:
  explicit BaseChooser(Isa isa) : reach_(isa == Isa::Avx512 ? 256 : 8) { windows_.fill(kNoWindow); }

  std::vector<Instruction> run(const std::vector<Instruction>& code) {
    for (size_t i = code.size(); i-- > 0;)
      if (const Place* slot = slot_of(code[i])) uses_[slot->index / reach_].push_back(i);
    for (Instruction instruction : code) {
      if (const Place* slot = slot_of(instruction)) instruction.base = base_for(slot->index / reach_);
      result_.push_back(instruction);
    }
    return std::move(result_);
  }

 private:
  static constexpr uint32_t kNoWindow = UINT32_MAX;

  static const Place* slot_of(const Instruction& instruction) {
    if (instruction.target.is_slot) return &instruction.target;
    const Place* last = &instruction.operands[std::max<size_t>(instruction.size, 1) - 1];
    return instruction.size > 0 && last->is_slot ? last : nullptr;
  }

  /// May first add an instruction that moves a base.
  uint8_t base_for(uint32_t window) {
    // Moving a base takes 7 bytes and an issue slot; each use then saves 3.
    constexpr size_t kFewestUses = 5;
    std::vector<uint32_t>& uses = uses_[window];
    auto base = std::ranges::find(windows_, window);
    if (base == windows_.end()) {
      const auto idlest =
          std::ranges::max_element(windows_, {}, [&](uint32_t held) { return next_use(held); });
      if (uses.size() >= kFewestUses && uses[uses.size() - kFewestUses] < next_use(*idlest)) {
        base = idlest;
        *base = window;
        result_.push_back({.kind = Instruction::Kind::Base,
                           .size = 0,
                           .target = {window * reach_ + reach_ / 2, true},
                           .base = static_cast<uint8_t>(base - windows_.begin())});
      }
    }
    uses.pop_back();
    return base == windows_.end() ? Instruction::kNoBase : base - windows_.begin();
  }

  uint32_t next_use(uint32_t window) { return uses_[window].empty() ? UINT32_MAX : uses_[window].back(); }

  uint32_t reach_;                                            ///< The slots that one base covers.
  std::unordered_map<uint32_t, std::vector<uint32_t>> uses_;  ///< For each window, the next last.
  std::array<uint32_t, Instruction::kBases> windows_{};       ///< That of each base.
  std::vector<Instruction> result_;
};

/// A GPU moves a group of slots in one instruction.
uint64_t instructions_in(const std::vector<Instruction>& code, const Plan& plan) {
  double count = 0;
  for (const Instruction& instruction : code) {
    const Place slot = instruction.target.is_slot ? instruction.target : instruction.operands[0];
    count += plan.target.isa == Isa::Cuda && slot.is_slot ? 1.0 / plan.group_sizes[slot.index] : 1;
  }
  return static_cast<uint64_t>(count);
}

void choose_block(Plan& plan, size_t call_slots) {
  // Memory ports need 128 registers a thread, which a multiprocessor has for 16 warps.
  constexpr uint64_t kMostWarps = 16;
  constexpr uint64_t kReservedBytes = 1024;
  plan.launch.threads = 32 * plan.warps;
  plan.launch.shared_bytes = plan.shared_slots * kGpuSlotBytes;
  const uint64_t by_memory =
      (plan.target.shared_bytes + kReservedBytes) / (plan.launch.shared_bytes + kReservedBytes);
  plan.launch.resident_blocks = std::max<uint64_t>(std::min(by_memory, kMostWarps / plan.warps), 1);
  // Constant memory is the fastest for a GPU to read, but holds only 64 KiB.
  plan.has_constant_table = call_slots < 12'000;
}

}  // namespace

Plan plan_kernel(const TaskGraph& tasks, const Graph& graph, const RunShape& run, const KernelShape& shape,
                 const Target& target) {
  const bool gpu = target.isa == Isa::Cuda;
  Plan plan = gpu ? share_among_warps(tasks, order_tasks(tasks, Commits::ByRegister), target)
                  : allocate_registers(tasks, order_tasks(tasks, Commits::AfterReaders), target);
  if (gpu) pack_slots(plan, target);

  const RowLayout rows(graph, KernelForm::Planes, shape.has_results);
  plan.target = target;
  plan.columns = MemoryLayout(graph, run.starts_by_lane, target.frame_lanes()).columns;
  plan.lane_words = input_offsets(graph, shape, InputShape::Kind::PerLane).back();
  plan.trace_words = words32(rows.traced_bits);
  plan.counted_bits = rows.counted.width;
  plan.has_stop = rows.has_stop;
  plan.function_pieces = 48;  // Compilers take time that grows faster than a function's length.
  plan.launch.frame_lanes = target.frame_lanes();
  plan.launch.slot_bytes = uint64_t{plan.slots - plan.shared_slots} * target.frame_lanes() / 8;

  size_t call_slots = 0;
  for (Phase& phase : plan.phases) {
    for (Piece& piece : phase) {
      if (auto* code = std::get_if<std::vector<Instruction>>(&piece.work)) {
        plan.launch.instructions += instructions_in(*code, plan);
        if (target.isa == Isa::Avx2 || target.isa == Isa::Avx512) *code = BaseChooser(target.isa).run(*code);
        continue;
      }
      const auto& call = std::get<Call<uint32_t>>(piece.work);
      plan.launch.instructions += cost_of(call);
      call_slots += call.results.size();
      for (const std::vector<uint32_t>& group : call.operands) call_slots += group.size();
    }
  }
  if (gpu) choose_block(plan, call_slots);
  return plan;
}

}  // namespace verilane::batch
