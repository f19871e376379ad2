#include "codegen/emit/batch/kernel_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/emit/batch/pieces.h"

namespace verilane::batch {
namespace {

class KernelWriter {
 public:
  KernelWriter(const Plan& plan, const Graph& graph, const RunShape& run, const KernelShape& shape,
               const Target& target, std::string_view embedded_name)
      : plan_(plan),
        graph_(graph),
        run_(run),
        shape_(shape),
        target_(target),
        memories_(graph, run.starts_by_lane, target.frame_lanes()),
        name_(embedded_name.empty() ? "vl" : embedded_name),
        lines_(graph, embedded_name.empty()) {
    kernel_.warps = plan.warps;
    kernel_.shared_slots = plan.shared_slots;
    kernel_.other_slots = plan.slots - kernel_.shared_slots;
  }

  Kernel run() {
    if (!gpu_ && target_.isa != Isa::Portable) lines_.declare(pieces_);
    const Code cycle = write_cycle();
    Code tables;
    // Constant memory is the fastest for a GPU to read, but holds only 64 KiB.
    write_table(tables, gpu_ && call_slots_.size() < 12'000 ? "__constant__ const" : "VL_TABLE", "kCallSlots",
                call_slots_);
    write_table(tables, "VL_TABLE", "kStateSlots", state_slots());
    const std::string summary = fmt::format("batch kernel, {} lanes a frame, {} state planes",
                                            target_.frame_lanes(), plan_.state_slots.size());
    kernel_.source = fmt::format(
        "{}",
        fmt::join(
            std::initializer_list<std::string_view>{
                preamble(graph_, target_, summary), sizes().text(), runtime_text("noise.h"),
                runtime_text("kernels/batch_launch.h"),
                gpu_ ? runtime_text("kernels/batch_frame_cuda.h") : runtime_text("kernels/batch_frame_cpu.h"),
                runtime_text("kernels/batch_calls.h"),
                gpu_ ? runtime_text("kernels/batch_memory_cuda.h")
                     : runtime_text("kernels/batch_memory_cpu.h"),
                tables.text(), pieces_.text(), cycle.text(),
                gpu_ ? runtime_text("kernels/batch_entry_cuda.h")
                     : runtime_text("kernels/batch_entry_cpu.h")},
            "\n"));
    return std::move(kernel_);
  }

 private:
  /// On a GPU, each also has the size of its group in the top bits.
  [[nodiscard]] std::vector<uint32_t> state_slots() const {
    std::vector<uint32_t> slots = plan_.state_slots;
    for (uint32_t& slot : slots) slot |= gpu_ ? uint32_t{plan_.group_sizes[slot]} << 28 : 0;
    return slots;
  }

  [[nodiscard]] Code sizes() const {
    Code code;
    const auto constant = [&](std::string_view name, uint64_t value) {
      code.line("constexpr u32 {} = {};", name, value);
    };
    constant("kFrameLanes", target_.frame_lanes());
    constant("kPlanes", plan_.state_slots.size());
    constant("kRunningSlot", plan_.state_slots[0]);
    constant("kColumns", memories_.columns.size());
    constant("kLaneWords", input_offsets(graph_, shape_, InputShape::Kind::PerLane).back());
    constant("kResultBits", result_bits(graph_, run_));
    code.line("constexpr bool kHasStop = {};", run_.has_stop);
    if (!gpu_) return code;
    constant("kSlots", plan_.slots);
    constant("kSharedSlots", kernel_.shared_slots);
    constant("kWarps", plan_.warps);
    constant("kResidentBlocks", resident_frames(kernel_, target_));
    return code;
  }

  static void write_table(Code& code, std::string_view storage, std::string_view name,
                          std::span<const uint32_t> values) {
    constexpr size_t kPerLine = 16;
    code.line("{} u32 {}[{}] = {{", storage, name, values.size() + 1);
    for (size_t i = 0; i < values.size(); i += kPerLine)
      code.line("{},", fmt::join(values.subspan(i, std::min(kPerLine, values.size() - i)), ", "));
    code.add("};");
  }

  Code write_cycle() {
    Code code;
    code.line("static VL_INLINE void cycle(const vl::Frame& frame{}) {{", gpu_ ? ", unsigned warp" : "");
    for (uint32_t warp = 0; warp < plan_.warps; ++warp) {
      if (gpu_) code.line("if (warp == {}) {{", warp);
      for (const Code& statement : bounded(statements_of(warp))) code.append(statement);
      if (gpu_) code.add("}");
    }
    code.add("}");
    return code;
  }

  std::vector<Code> statements_of(uint32_t warp) {
    std::vector<Code> statements;
    for (const Phase& phase : plan_.phases) {
      for (const Piece& piece : phase)
        if (piece.warp == warp)
          std::visit([&](const auto& work) { write_piece(statements.emplace_back(), work); }, piece.work);
      if (gpu_) statements.emplace_back().add("vl::barrier();");
    }
    return statements;
  }

  /// Moves a long list into functions, since compilers take time that grows faster than a function's length.
  std::vector<Code> bounded(std::vector<Code> statements) {
    constexpr size_t kLongest = 48;
    if (statements.size() <= kLongest) return statements;
    std::vector<Code> calls;
    for (size_t first = 0; first < statements.size(); first += kLongest) {
      const std::string name = fmt::format("part{}", piece_count_++);
      pieces_.line("static VL_OUTLINE void {}(const vl::Frame frame) {{", name);
      for (size_t i = first; i < std::min(first + kLongest, statements.size()); ++i)
        pieces_.append(statements[i]);
      pieces_.add("}");
      pieces_.add("");
      calls.emplace_back().line("{}(frame);", name);
    }
    return calls;
  }

  void write_piece(Code& cycle, const std::vector<Instruction>& instructions) {
    const PieceText text{fmt::format("{}_logic{}", name_, piece_count_++), instructions, graph_};
    double count = 0;
    for (const Instruction& instruction : instructions) {
      const Place slot = instruction.target.is_slot ? instruction.target : instruction.operands[0];
      count += gpu_ && slot.is_slot ? 1.0 / plan_.group_sizes[slot.index] : 1;
    }
    kernel_.instructions += static_cast<uint32_t>(count);
    if (gpu_) {
      write_ptx_piece(pieces_, text, plan_);
    } else if (target_.isa == Isa::Portable) {
      write_portable_piece(pieces_, text);
    } else {
      write_x86_piece(pieces_, text, target_.isa, lines_);
    }
    pieces_.add("");
    cycle.line("{}({});", text.name, gpu_ ? "frame.on_chip(), frame.off_chip()" : "frame.slots");
  }

  void write_piece(Code& cycle, const Call<uint32_t>& call) {
    const std::string arguments = fmt::format("frame, kCallSlots + {}", call_slots_.size());
    for (const std::vector<uint32_t>& group : call.operands)
      call_slots_.insert(call_slots_.end(), group.begin(), group.end());
    call_slots_.insert(call_slots_.end(), call.results.begin(), call.results.end());
    kernel_.instructions += cost_of(call);
    cycle.add(fmt::format("vl::{};", spell(call, arguments)), comment(call));
  }

  [[nodiscard]] std::string spell(const Call<uint32_t>& call, const std::string& arguments) const {
    const size_t results = call.results.size();
    const auto size = [&](size_t group) { return call.operands[group].size(); };
    const auto arithmetic = [&](std::string_view name) {
      return fmt::format("arithmetic<vl::Arithmetic::{}, {}>({})", name, results, arguments);
    };
    const auto column = [&] {
      const MemoryColumn& at = memories_.columns[call.index];
      return fmt::format("{{{}, {}, {}, {}, {}}}", call.index, at.depth, at.page_shift, at.image_offset,
                         at.rows_offset);
    };
    switch (call.kind) {
      case CallKind::Noise:
        return fmt::format("noise({}, {}, {}, {})", arguments, results, call.index, call.first_bit);
      case CallKind::LaneNumber:
        return fmt::format("lane_number({}, {}, {})", arguments, results, call.first_bit);
      case CallKind::SharedInput:
        return fmt::format("shared_input({}, {}, {})", arguments, results, call.index);
      case CallKind::LaneInput: return fmt::format("lane_input<{}>({}, {})", results, arguments, call.index);
      case CallKind::Read: return fmt::format("read<{}, {}>({}, {})", size(1), results, arguments, column());
      case CallKind::Multiply: return arithmetic("Multiply");
      case CallKind::Divide: return arithmetic("Divide");
      case CallKind::Remainder: return arithmetic("Remainder");
      case CallKind::Write:
        return fmt::format("write<{}, {}, {}>({}, {})", size(1), size(2), size(3), arguments, column());
      case CallKind::Record: return fmt::format("record<{}>({}, {})", size(0), arguments, call.index);
      case CallKind::Count:
        return fmt::format("count_toggles({}, {}, {})", arguments, size(1), call.first_bit);
      default: return fmt::format("finish({}, {})", arguments, size(1));
    }
  }

  [[nodiscard]] std::string comment(const Call<uint32_t>& call) const {
    if (call.kind == CallKind::Noise) return graph_.inputs[call.index].name;
    const bool is_port = call.kind == CallKind::Read || call.kind == CallKind::Write;
    return (is_port ? graph_.memories[memories_.columns[call.index].memory].name + " " : "") +
           graph_.locations[call.location];
  }

  const Plan& plan_;
  const Graph& graph_;
  const RunShape& run_;
  const KernelShape& shape_;
  const Target& target_;
  const bool gpu_ = target_.isa == Isa::Cuda;
  const MemoryLayout memories_;
  const std::string name_;
  const LineTable lines_;
  Kernel kernel_;
  Code pieces_;
  size_t piece_count_ = 0;
  std::vector<uint32_t> call_slots_;
};

}  // namespace

uint32_t resident_frames(const Kernel& kernel, const Target& target) {
  // Memory ports need 128 registers a thread, which a multiprocessor has for 16 warps.
  constexpr uint32_t kMostWarps = 16;
  constexpr uint32_t kReservedBytes = 1024;
  const uint32_t by_memory =
      (target.shared_bytes + kReservedBytes) / (kernel.shared_slots * kGpuSlotBytes + kReservedBytes);
  return std::max(std::min(by_memory, kMostWarps / kernel.warps), 1U);
}

Kernel emit_kernel(const Plan& plan, const Graph& graph, const RunShape& run, const KernelShape& shape,
                   const Target& target, std::string_view embedded_name) {
  return KernelWriter(plan, graph, run, shape, target, embedded_name).run();
}

}  // namespace verilane::batch
