#include "codegen/emit/kernel_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/emit/batch/pieces.h"

namespace verilane::batch {
namespace {

class KernelWriter {
 public:
  KernelWriter(const Plan& plan, const Graph& graph, std::string_view embedded_name)
      : plan_(plan),
        graph_(graph),
        name_(embedded_name.empty() ? "vl" : embedded_name),
        lines_(graph, embedded_name.empty()) {}

  std::string run() {
    if (!gpu_ && target_.isa != Isa::Portable) lines_.declare(pieces_);
    const Code cycle = write_cycle();
    Code tables;
    write_table(tables, plan_.has_constant_table ? "__constant__ const" : "VL_TABLE", "kCallSlots",
                call_slots_);
    write_table(tables, "VL_TABLE", "kStateSlots", state_slots());
    const std::string summary = fmt::format("batch kernel, {} lanes a frame, {} state planes",
                                            target_.frame_lanes(), plan_.state_slots.size());
    return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", preamble(graph_, target_, summary),
                       sizes().text(), runtime_text("noise.h"), runtime_text("kernels/columns.h"),
                       runtime_for(target_, "batch_frame"), runtime_text("kernels/batch_calls.h"),
                       runtime_for(target_, "batch_memory"), tables.text(), pieces_.text(), cycle.text(),
                       runtime_for(target_, "batch_entry"));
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
    constant("kColumns", plan_.columns.size());
    constant("kLaneWords", plan_.lane_words);
    constant("kTraceWords", plan_.trace_words);
    constant("kCountedBits", plan_.counted_bits);
    code.line("constexpr bool kHasStop = {};", plan_.has_stop);
    if (!gpu_) return code;
    constant("kSlots", plan_.slots);
    constant("kSharedSlots", plan_.shared_slots);
    constant("kWarps", plan_.warps);
    constant("kResidentBlocks", plan_.launch.resident_blocks);
    return code;
  }

  static void write_table(Code& code, std::string_view storage, std::string_view name,
                          const std::vector<uint32_t>& values) {
    code.table(fmt::format("{} u32 {}[{}]", storage, name, values.size() + 1), values);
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

  /// Moves a long list into functions.
  std::vector<Code> bounded(std::vector<Code> statements) {
    const size_t longest = plan_.function_pieces;
    if (statements.size() <= longest) return statements;
    std::vector<Code> calls;
    for (size_t first = 0; first < statements.size(); first += longest) {
      const std::string name = fmt::format("part{}", piece_count_++);
      pieces_.line("static VL_OUTLINE void {}(const vl::Frame frame) {{", name);
      for (size_t i = first; i < std::min(first + longest, statements.size()); ++i)
        pieces_.append(statements[i]);
      pieces_.add("}");
      pieces_.add("");
      calls.emplace_back().line("{}(frame);", name);
    }
    return calls;
  }

  void write_piece(Code& cycle, const std::vector<Instruction>& instructions) {
    const PieceText text{fmt::format("{}_logic{}", name_, piece_count_++), instructions, graph_};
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
    cycle.add(fmt::format("vl::{};", spell(call, arguments)), comment(call));
  }

  [[nodiscard]] std::string spell(const Call<uint32_t>& call, const std::string& arguments) const {
    const size_t results = call.results.size();
    const auto size = [&](size_t group) { return call.operands[group].size(); };
    const auto arithmetic = [&](std::string_view name) {
      return fmt::format("arithmetic<vl::Arithmetic::{}, {}>({})", name, results, arguments);
    };
    const auto column = [&] {
      const MemoryColumn& at = plan_.columns[call.index];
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
        return fmt::format("count_toggles({}, {}, {}, {})", arguments, size(1), call.first_bit, call.index);
      default: return fmt::format("finish({}, {})", arguments, size(1));
    }
  }

  [[nodiscard]] std::string comment(const Call<uint32_t>& call) const {
    if (call.kind == CallKind::Noise) return graph_.inputs[call.index].name;
    const bool is_port = call.kind == CallKind::Read || call.kind == CallKind::Write;
    return (is_port ? graph_.memories[plan_.columns[call.index].memory].name + " " : "") +
           graph_.locations[call.location];
  }

  const Plan& plan_;
  const Graph& graph_;
  const Target& target_ = plan_.target;
  const bool gpu_ = target_.isa == Isa::Cuda;
  const std::string name_;
  const LineTable lines_;
  Code pieces_;
  size_t piece_count_ = 0;
  std::vector<uint32_t> call_slots_;
};

}  // namespace
}  // namespace verilane::batch

std::string verilane::kernel_source(const batch::Plan& plan, const Graph& graph,
                                    std::string_view embedded_name) {
  return batch::KernelWriter(plan, graph, embedded_name).run();
}
