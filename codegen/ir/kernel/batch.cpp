#include "codegen/ir/kernel/batch.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace verilane::batch {
namespace {

using Kind = Instruction::Kind;

class PlanVerifier {
 public:
  explicit PlanVerifier(const Plan& plan) : plan_(plan), is_read_(plan.slots), is_written_(plan.slots) {}

  std::optional<std::string> run() {
    for (const uint32_t slot : plan_.state_slots)
      if (!use(slot, is_written_)) return "a state plane lies outside the frame";
    for (size_t phase = 0; phase < plan_.phases.size(); ++phase) {
      std::vector<size_t> barriers(plan_.warps);
      for (const Piece& piece : plan_.phases[phase]) {
        if (piece.warp >= plan_.warps ||
            !std::visit([&](const auto& work) { return is_sound(work); }, piece.work))
          return fmt::format("a piece of phase {} is malformed", phase);
        if (const auto* code = std::get_if<std::vector<Instruction>>(&piece.work))
          barriers[piece.warp] += std::ranges::count(*code, Kind::Barrier, &Instruction::kind);
      }
      if (std::ranges::min(barriers) != std::ranges::max(barriers))
        return fmt::format("only some warps reach a barrier in phase {}", phase);
    }
    for (uint32_t slot = 0; slot < plan_.slots; ++slot)
      if (is_read_[slot] && !is_written_[slot]) return fmt::format("nothing writes slot {}", slot);
    return std::nullopt;
  }

 private:
  bool use(uint32_t slot, std::vector<bool>& marks) const {
    return slot < plan_.slots && (marks[slot] = true);
  }

  bool is_sound(const Call<uint32_t>& call) {
    const auto all = [&](const std::vector<uint32_t>& slots, std::vector<bool>& marks) {
      return std::ranges::all_of(slots, [&](uint32_t slot) { return use(slot, marks); });
    };
    const bool is_port = call.kind == CallKind::Read || call.kind == CallKind::Write;
    return std::ranges::all_of(call.operands, [&](const auto& group) { return all(group, is_read_); }) &&
           all(call.results, is_written_) && has_effect(call.kind) == call.results.empty() &&
           (!is_port || call.index < plan_.columns.size());
  }

  bool is_sound(const std::vector<Instruction>& code) {
    std::vector<bool> holds_value;
    std::array<bool, Instruction::kBases> is_pointed{};
    for (const Instruction& instruction : code) {
      if (instruction.kind == Kind::Barrier) continue;
      if (instruction.kind == Kind::Base) {
        is_pointed.at(instruction.base) = true;
        continue;
      }
      if (!suits_target(instruction) ||
          (instruction.base != Instruction::kNoBase && !is_pointed.at(instruction.base)))
        return false;
      for (const auto [index, is_slot] : std::span(instruction.operands).first(instruction.size))
        if (is_slot ? !use(index, is_read_) : index >= holds_value.size() || !holds_value[index])
          return false;
      const auto [index, is_slot] = instruction.target;
      if (is_slot && !use(index, is_written_)) return false;
      if (is_slot) continue;
      holds_value.resize(std::max<size_t>(holds_value.size(), index + 1));
      holds_value[index] = true;
    }
    return true;
  }

  [[nodiscard]] bool suits_target(const Instruction& instruction) const {
    const auto& [kind, size, table, target, operands, location, base] = instruction;
    if (kind == Kind::Copy) return size == 1 && !(target.is_slot && operands[0].is_slot);
    // Only x86 takes an operand from memory, and only the last.
    const size_t in_registers = plan_.target.isa == Isa::Cuda || size == 0 ? size : size - 1;
    if (size > 3 || target.is_slot ||
        std::ranges::any_of(std::span(operands).first(in_registers), &Place::is_slot))
      return false;
    return plan_.target.logic == Logic::Lut3 || size < 2 ||
           (size == 2 &&
            (table == Lut::kAnd || table == Lut::kOr || table == Lut::kXor || table == Lut::kAndNot));
  }

  const Plan& plan_;
  std::vector<bool> is_read_;
  std::vector<bool> is_written_;
};

std::string text_of(const std::vector<Instruction>& code) {
  const auto name = [](Place place) { return fmt::format("{}{}", place.is_slot ? 's' : 'r', place.index); };
  std::string text = "logic\n";
  for (const Instruction& instruction : code) {
    if (instruction.kind == Kind::Barrier) {
      text += "  barrier\n";
    } else if (instruction.kind == Kind::Base) {
      text += fmt::format("  b{} = address {}\n", instruction.base, name(instruction.target));
    } else {
      text += fmt::format("  {} =", name(instruction.target));
      if (instruction.kind == Kind::Lut) text += fmt::format(" lookup {:02x}", instruction.table);
      for (const Place operand : std::span(instruction.operands).first(instruction.size))
        text += ' ' + name(operand);
      text += instruction.base == Instruction::kNoBase ? "\n" : fmt::format(" by b{}\n", instruction.base);
    }
  }
  return text;
}

std::string text_of(const Call<uint32_t>& call) {
  constexpr std::array kNames = {"noise",  "lane_number", "shared_input", "lane_input", "read",  "multiply",
                                 "divide", "remainder",   "write",        "record",     "count", "finish"};
  std::string text =
      fmt::format("{} {} {}", kNames.at(static_cast<size_t>(call.kind)), call.index, call.first_bit);
  for (const std::vector<uint32_t>& group : call.operands)
    text += fmt::format(" ({})", fmt::join(group, " "));
  return text + (call.results.empty() ? "\n" : fmt::format(" -> ({})\n", fmt::join(call.results, " ")));
}

}  // namespace

MemoryLayout::MemoryLayout(const Graph& graph, const std::vector<bool>& starts_by_lane,
                           uint32_t frame_lanes) {
  constexpr uint32_t kShortestPage = 6;
  constexpr uint64_t kAlignment = 128;
  for (uint32_t i = 0; i < graph.memories.size(); ++i) {
    const Memory& memory = graph.memories[i];
    first_column.push_back(columns.size());
    const uint32_t page_shift = std::max<uint32_t>(std::bit_width((memory.depth - 1) / 32), kShortestPage);
    for (uint32_t bit = 0; bit < memory.width; bit += 32) {
      const uint32_t bits = std::min(32U, memory.width - bit);
      columns.push_back({i, bit, bits, static_cast<uint32_t>(element_bytes(bits)), memory.depth, page_shift});
    }
  }
  frame_bytes = round_up(4 * columns.size(), kAlignment);
  for (MemoryColumn& column : columns) {
    // A gather loads four bytes, whatever the element's size.
    const auto room = [&](uint64_t elements) {
      return round_up(elements * column.element_bytes + 3, kAlignment);
    };
    column.image_offset = image_bytes;
    column.rows_offset = frame_bytes;
    image_bytes += room(column.depth);
    column.has_rows = starts_by_lane[column.memory] || !graph.memories[column.memory].writes.empty();
    if (column.has_rows) frame_bytes += room(uint64_t{column.depth} * frame_lanes);
  }
}

uint32_t cost_of(const Call<uint32_t>& call) {
  switch (call.kind) {
    case CallKind::Read:
    case CallKind::Write: return 600;
    case CallKind::Multiply:
    case CallKind::Divide:
    case CallKind::Remainder: return 2000;
    case CallKind::LaneInput:
    case CallKind::Count: return 300;
    case CallKind::Record: return 20;
    default: return 100;
  }
}

std::optional<std::string> find_defect(const Plan& plan) { return PlanVerifier(plan).run(); }

std::string to_text(const Plan& plan) {
  std::string text =
      fmt::format("batch kernel for {} slots {} shared {} warps {}\nstate ({})\n", isa_name(plan.target.isa),
                  plan.slots, plan.shared_slots, plan.warps, fmt::join(plan.state_slots, " "));
  for (const MemoryColumn& column : plan.columns)
    text += fmt::format("column memory {} bits {} from {} depth {}\n", column.memory, column.bits,
                        column.first_bit, column.depth);
  for (const Phase& phase : plan.phases) {
    text += "phase\n";
    for (const Piece& piece : phase)
      text += fmt::format("warp {} {}", piece.warp,
                          std::visit([](const auto& work) { return text_of(work); }, piece.work));
  }
  return text;
}

}  // namespace verilane::batch
