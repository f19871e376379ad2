#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "codegen/emit/code.h"
#include "codegen/emit/kernel_source.h"

namespace verilane::words {
namespace {

/// Writes the structure `Design`, around which runtime/kernels/ has the entry point.
class WordWriter {
 public:
  WordWriter(const Plan& plan, const Graph& graph) : plan_(plan), graph_(graph) {}

  std::string run() {
    write_tables();
    code_.add("struct Design {");
    write_fields();
    write_noise();
    write_cycle();
    code_.add("};");
    const std::string summary = fmt::format("word kernel, {} state planes", plan_.planes);
    return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", preamble(graph_, plan_.target, summary),
                       sizes().text(), runtime_text("noise.h"), runtime_text("kernels/columns.h"),
                       plan_.together == 1 ? runtime_text("kernels/word_lanes_scalar.h")
                                           : runtime_for(plan_.target, "word_lanes"),
                       runtime_text("kernels/word_calls.h"), code_.text(),
                       runtime_for(plan_.target, "word_entry"));
  }

 private:
  static constexpr std::string_view kSlots = "vl::Word* VL_RESTRICT w, vl::Mask* VL_RESTRICT m";

  [[nodiscard]] Code sizes() const {
    Code code;
    const auto constant = [&](std::string_view name, uint64_t value) {
      code.line("constexpr u32 {} = {};", name, value);
    };
    constant("kFrameLanes", plan_.launch.frame_lanes);
    constant("kPlanes", plan_.planes);
    constant("kColumns", plan_.columns.size());
    constant("kLaneWords", plan_.lane_words);
    constant("kTraceWords", plan_.trace_words);
    constant("kCountedBits", plan_.counted_bits);
    constant("kWordSlots", plan_.word_slots);
    constant("kMaskSlots", plan_.mask_slots);
    constant("kVectorBytes", plan_.vector_bytes);
    constant("kNoiseWords", noise_words_.size());
    constant("kBlockCycles", plan_.block_cycles);
    code.line("constexpr bool kHasLocalSlots = {};", has_local_slots_);
    code.line("constexpr bool kHasFinish = {};",
              std::ranges::count(plan_.code, Kind::Finish, &Instruction::kind) != 0);
    return code;
  }

  void write_table(const std::string& name, const Table& table) {
    constexpr size_t kLeastElements = 16;  // A whole vector may be loaded.
    code_.table(fmt::format("VL_TABLE u{} {}[{}]", 8 * table.element_bytes, name,
                            std::max(table.elements.size(), kLeastElements)),
                table.elements);
  }

  void write_tables() {
    for (size_t i = 0; i < plan_.tables.size(); ++i) write_table(fmt::format("kTable{}", i), plan_.tables[i]);
    if (!plan_.pool.empty()) write_table("kPool", {.elements = plan_.pool});
    if (has_local_slots_) return;
    code_.line("VL_TABLE vl::Field kFields[{}] = {{", plan_.fields.size() + 1);
    for (const Field& field : plan_.fields) code_.line("{},", spell(field));
    code_.add("};");
  }

  [[nodiscard]] std::string spell(const Field& field) const {
    return fmt::format("vl::Field{{{}, {}, {}, {}, {}}}", field.slot * pitch_, field.first_plane, field.bits,
                       field.is_mask, field.changes);
  }

  void write_fields() {
    code_.add("template <class Visit>");
    code_.add("static VL_INLINE void each_field(Visit visit) {");
    if (!has_local_slots_) {
      code_.line("for (int i = 0; i < {}; ++i) visit(kFields[i]);", plan_.fields.size());
    } else {
      for (const Field& field : plan_.fields) code_.line("visit({});", spell(field));
    }
    code_.add("}");
  }

  void write_noise() {
    code_.add("");
    code_.add("static VL_INLINE void make_noise(vl::Randoms& randoms, const vl::Block& block) {");
    for (const Instruction& noise : plan_.code) {
      if (noise.kind != Kind::Noise) continue;
      code_.line("randoms.make<{}>(block, {}, {}, {});", noise.bits, noise_words_.size(), noise.n, noise.m);
      noise_words_.emplace(&noise, noise_words_.size());
    }
    code_.add("}");
  }

  void write_cycle() {
    for (size_t part = 0, at = 0; part < plan_.function_ends.size(); ++part) {
      code_.add("");
      code_.line("static {}(vl::Context& c, {}) {{",
                 is_cut_ ? fmt::format("VL_OUTLINE void part{}", part) : "VL_INLINE void cycle", kSlots);
      if (!plan_.pool.empty()) code_.add("const u32* VL_RESTRICT const k = vl::hidden(kPool);");
      for (first_ = at; at < plan_.function_ends[part]; ++at) {
        open_branches(at);
        write(at);
        close_branches(at + 1);
      }
      code_.add("}");
    }
    if (!is_cut_) return;
    code_.add("");
    code_.line("static VL_INLINE void cycle(vl::Context& c, {}) {{", kSlots);
    for (size_t part = 0; part < plan_.function_ends.size(); ++part) code_.line("part{}(c, w, m);", part);
    code_.add("}");
  }

  [[nodiscard]] std::string slot(bool is_mask, uint32_t number) const {
    return fmt::format("{}[{}]", is_mask ? 'm' : 'w', number * pitch_);
  }

  [[nodiscard]] std::string name(Value value) const {
    const Instruction& source = plan_.code[value];
    if (source.kind == Kind::Const && source.m != 0) return fmt::format("vl::word(k[{}])", source.m - 1);
    if (source.kind == Kind::Const)
      return source.is_mask ? fmt::format("vl::mask({})", source.n != 0)
                            : fmt::format("vl::word({:#x})", source.n);
    if (source.kind == Kind::State) return slot(source.is_mask, plan_.fields[source.n].slot);
    if (source.is_predicate) return fmt::format("vl::mask(v{})", value);
    return value < first_ ? slot(source.is_mask, *plan_.slots[value]) : fmt::format("v{}", value);
  }

  void open_branches(Value at) {
    for (; next_branch_ < plan_.branches.size() && plan_.branches[next_branch_].first == at; ++next_branch_) {
      const Branch& branch = *open_.emplace_back(&plan_.branches[next_branch_]);
      for (const Value result : branch.results) {
        code_.line("vl::{} v{} = {{}};", plan_.code[result].is_mask ? "Mask" : "Word", result);
        is_declared_[result] = true;
      }
      code_.line("if (vl::bits_of({}({})) != 0) {{", branch.if_set ? "" : "vl::invert", name(branch.test));
    }
  }

  void close_branches(Value end) {
    for (; !open_.empty() && open_.back()->end == end; open_.pop_back()) {
      code_.add("}");
      for (const Value result : open_.back()->results) pass_on(result);
    }
  }

  void pass_on(Value value) {
    if (const std::optional<uint32_t> number = plan_.slots[value])
      code_.line("{} = v{};", slot(plan_.code[value].is_mask, *number), value);
  }

  void write(Value at) {
    const Instruction& instruction = plan_.code[at];
    if (instruction.kind <= Kind::State) return;
    const bool tests = plan_.target.isa == Isa::Cuda && is_test(instruction, plan_.code);
    std::string text = !tests                     ? expression(instruction)
                       : instruction.is_predicate ? test(instruction)
                                                  : fmt::format("vl::outcome({})", test(instruction));
    if (is_declared_[at]) {
      text = fmt::format("v{} = {}", at, text);
    } else if (!has_effect(instruction.kind)) {
      const char* type = instruction.is_predicate    ? "bool"
                         : is_wide(instruction.kind) ? "auto"
                         : instruction.is_mask       ? "vl::Mask"
                                                     : "vl::Word";
      text = fmt::format("const {} v{} = {}", type, at, text);
    }
    code_.add(text + ';', graph_.locations[instruction.location]);
    if (!is_declared_[at]) pass_on(at);
  }

  /// As a `bool`.
  [[nodiscard]] std::string test(const Instruction& instruction) const {
    const auto [a, b] = std::pair(instruction.operands.front(), instruction.operands.back());
    switch (instruction.kind) {
      case Kind::Not: return fmt::format("!v{}", a);
      case Kind::And: return fmt::format("v{} & v{}", a, b);
      case Kind::Or: return fmt::format("v{} | v{}", a, b);
      case Kind::Xor: return fmt::format("v{} != v{}", a, b);
      case Kind::Equal: return fmt::format("{} == {}", name(a), name(b));
      case Kind::Less: return fmt::format("{} < {}", name(a), name(b));
      default: return fmt::format("({} & {}) != 0", name(a), name(b));
    }
  }

  [[nodiscard]] std::string expression(const Instruction& instruction) const {
    const uint32_t n = instruction.n;
    std::vector<std::string> operands;
    for (const Value operand : instruction.operands) operands.push_back(name(operand));
    const std::string all = fmt::format("{}", fmt::join(operands, ", "));
    const auto port = [&](std::string_view function) {
      const batch::MemoryColumn& column = plan_.columns[n];
      return fmt::format("vl::{}<{}, {}>(c, {{{}, {}, {}, {}, {}}}, {})", function, 8 * column.element_bytes,
                         column.has_rows, n, column.depth, column.page_shift, column.image_offset,
                         column.rows_offset, all);
    };
    const auto arithmetic = [&](std::string_view operation) {
      return fmt::format("vl::arithmetic<vl::Arithmetic::{}, {}>({{{{{}}}}})", operation, instruction.bits,
                         all);
    };
    switch (instruction.kind) {
      case Kind::Noise:
        return fmt::format("c.randoms.take<{}>({}, {})", instruction.bits, noise_words_.at(&instruction),
                           instruction.m);
      case Kind::LaneNumber: return fmt::format("vl::lane_number(c, {})", n);
      case Kind::SharedInput: return fmt::format("vl::word(c.shared_inputs[{}])", n);
      case Kind::LaneInput: return fmt::format("vl::row(c.lane_inputs, {})", n);
      case Kind::Select:
        if (!plan_.code[instruction.operands[0]].is_predicate) break;
        return fmt::format("v{} ? {} : {}", instruction.operands[0], operands[1], operands[2]);
      case Kind::Lookup:
        return fmt::format("vl::look_up<{}>(kTable{}, {})", plan_.tables[n].elements.size(), n, all);
      case Kind::Read: return port("read");
      case Kind::Multiply: return arithmetic("Multiply");
      case Kind::Divide: return arithmetic("Divide");
      case Kind::Remainder: return arithmetic("Remainder");
      case Kind::Write: return port(operands.size() == 3 ? "write" : "write_bits");
      case Kind::Record: return fmt::format("if (c.trace != nullptr) vl::row(c.trace, {}) = {}", n, all);
      case Kind::Count: return fmt::format("vl::count(c, {}, {}, {})", n, instruction.bits, all);
      case Kind::Finish: return fmt::format("vl::finish(c, {})", all);
      case Kind::Keep: return fmt::format("vl::keep(c, {}, {}, {})", n, instruction.bits, all);
      case Kind::Commit: return fmt::format("{} = {}", slot(instruction.is_mask, plan_.fields[n].slot), all);
      default: break;
    }
    return spell_word_operation(instruction, plan_.code, [&](Value value) { return name(value); });
  }

  const Plan& plan_;
  const Graph& graph_;
  const bool is_cut_ = plan_.function_ends.size() > 1;
  const bool has_local_slots_ = plan_.vector_bytes == 0;
  /// From one slot to the next. In a GPU's memory, the lanes' elements lie between them.
  const uint32_t pitch_ = !has_local_slots_ && plan_.target.isa == Isa::Cuda ? plan_.launch.frame_lanes : 1;
  Code code_;
  std::map<const Instruction*, size_t> noise_words_;
  Value first_ = 0;  ///< Of the function that is being written.
  size_t next_branch_ = 0;
  std::vector<const Branch*> open_;
  std::vector<bool> is_declared_ = std::vector<bool>(plan_.code.size());  ///< Ahead of its branch.
};

}  // namespace
}  // namespace verilane::words

std::string verilane::kernel_source(const words::Plan& plan, const Graph& graph) {
  return words::WordWriter(plan, graph).run();
}
