#include "codegen/emit/kernel_source.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/emit/array/steps.h"

namespace verilane {
namespace {

/// Writes the structure `Design`, around which runtime/kernels/ has the entry points.
class DesignWriter {
 public:
  explicit DesignWriter(const ArrayPlan& plan) : plan_(plan) {}

  std::string run() {
    write_tables();
    code_.add("struct Design {");
    write_registers();
    plan_.stream ? write_stream(*plan_.stream) : write_cycle();
    code_.add("");
    code_.add("static VL_INLINE void setup(u64* state, u64* fixed) {");
    write_steps(code_, plan_.setup, plan_, names_);
    if (plan_.stream && !plan_.stream->banks_on_chip)
      code_.add("fill_banks(fixed + kBankOffset, state, fixed);");
    code_.add("}");
    code_.add("};");
    const std::string summary =
        fmt::format("{} kernel, {:.1f} vector instructions a cycle", plan_.stream ? "stream" : "cycle",
                    plan_.instructions_per_cycle());
    return fmt::format("{}{}\n{}\n{}", preamble(graph_, plan_.target, summary),
                       runtime_text("kernels/wiring.h"), code_.text(),
                       runtime_for(plan_.target, plan_.stream ? "stream" : "cycles"));
  }

 private:
  void constant(std::string_view name, size_t value) {
    code_.line("static constexpr unsigned {} = {};", name, value);
  }

  void write_tables() {
    for (size_t index = 0; const auto& [is_wide, elements] : plan_.tables)
      code_.table(fmt::format("VL_TABLE {} kTable{}[]", is_wide ? "u64" : "u32", index++), elements);
  }

  void write_registers() {
    Code visits;
    code_.add("struct Registers {");
    if (plan_.register_table) {
      code_.line("u64 words[{}];", plan_.narrow_registers.size());
      visits.line("for (unsigned i = 0; i < {}; ++i) visit(r.words[i], kTable{}[i], 0);",
                  plan_.narrow_registers.size(), *plan_.register_table);
    } else {
      for (const uint32_t reg : plan_.narrow_registers) {
        const bool is_summed = plan_.stream && std::ranges::count(plan_.counters, reg) != 0;
        code_.line("u64 {};", names_.member(reg));
        visits.line("visit(r.{}, {}, {});", names_.member(reg), plan_.layout.registers[reg],
                    literal(is_summed ? low_mask(graph_.registers[reg].width) : 0));
      }
    }
    if (!plan_.stream) write_masks();
    code_.add("};");
    code_.add("");
    code_.add("/// Visits each with its offset in the state, and its mask if it is a stream's counter.");
    code_.add("template <class Visit>");
    code_.add("static VL_INLINE void each_register(Registers& r, Visit visit) {");
    code_.append(visits);
    code_.add("}");
  }

  /// A thread that keeps a shifted array loads its masks once.
  void write_masks() {
    for (const Step& step : plan_.cycle[0]) {
      const auto* shift = std::get_if<step::Shift>(&step);
      if (shift == nullptr || plan_.home(shift->node).kind != Home::Kind::Thread) continue;
      for (const auto& [first, end, terms] : shift->ranges)
        for (const step::Shift::Term& term : terms)
          if (term.mask)
            code_.line("u32 {} = vl::own_vector(kTable{}, {}, {});", mask_name(shift->node, first, term.by),
                       *term.mask, ceil_div(end - first, 32), step.first_thread.value_or(0) + first / 32);
    }
  }

  void write_block() {
    code_.add("");
    constant("kThreads", plan_.launch.threads);
    code_.line("static constexpr bool kIsOnChip = {};", plan_.is_on_chip);
    code_.line("static constexpr unsigned kTeams[] = {{0, {}}};", fmt::join(plan_.team_ends, ", "));
    code_.line("static constexpr u64 kStateWords = {};", plan_.layout.words);
    code_.line("static constexpr u64 kFixedWords = {};", plan_.launch.fixed_bytes / 8);
  }

  void write_cycle() {
    constexpr std::string_view kParameters =
        "u64* state, u64* fixed, u64* scratch, Registers& r, const vl::Inputs& in, u64* row";
    const bool gpu = plan_.target.isa == Isa::Cuda;
    if (gpu) write_block();
    const auto begin_function = [&] {
      code_.add("");
      if (gpu) code_.add("template <unsigned kFrom, unsigned kTo>");
    };
    const size_t parts = plan_.cycle.size() > 1 ? plan_.cycle.size() : 0;
    for (size_t part = 0; part < parts; ++part) {
      begin_function();
      code_.line("static VL_OUTLINE void part{}({}, u64* passed) {{", part, kParameters);
      write_steps(code_, plan_.cycle[part], plan_, names_);
      code_.add("}");
    }
    begin_function();
    code_.line("static VL_INLINE void cycle({}) {{", kParameters);
    for (size_t i = 0; i < plan_.homes.size(); ++i)
      if (plan_.homes[i].kind == Home::Kind::Thread)
        code_.line("vl::Plane t{}[{}];", i, graph_.nodes[i].width);
    parts == 0 ? write_steps(code_, plan_.cycle[0], plan_, names_)
               : code_.line("u64 passed[{}];", plan_.passed_locals + 1);
    for (size_t part = 0; part < parts; ++part)
      code_.line("part{}{}(state, fixed, scratch, r, in, row, passed);", part, gpu ? "<kFrom, kTo>" : "");
    code_.add("}");
    code_.add("");
    const auto& [words, first_counted, counted_words, has_stop] = plan_.row;
    code_.line("static constexpr vl::Row kRow = {{{}, {}, {}, {}}};", words, first_counted, counted_words,
               has_stop);
    code_.line("static constexpr u64 kSpareRow = {};", plan_.spare_row);
    code_.line("static constexpr u64 kScratchWords = {};", plan_.launch.slot_bytes / 8);
  }

  void write_stream(const StreamPlan& stream) {
    write_banks(stream);
    write_copy_planes(stream);
    write_feed(stream);
    write_body("many_cycles", stream, stream.many_cycles);
    write_body("one_cycle", stream, stream.one_cycle);
    write_flush(stream);
    code_.add("");
    constant("kCopies", plan_.launch.copies);
    constant("kFeeds", stream.feeds.size());
    constant("kCopyPlanes", copy_planes_);
    constant("kTallies", stream.tallies);
    constant("kTallyPlanes", stream.tally_planes);
    constant("kUnroll", plan_.launch.unroll);
    constant("kBankOffset", stream.bank_offset);
    if (plan_.target.isa != Isa::Cuda) return;
    code_.line("typedef {} Vector;", stream.vector_bytes == 16 ? "uint4" : "u32");
    constant("kColumns", stream.columns);
    constant("kRows", plan_.launch.rows);
    constant("kSumPlanes", stream.sum_planes);
    constant("kWarmUp", plan_.launch.warm_up == vl::kNever ? 0 : plan_.launch.warm_up);
    code_.line("static constexpr bool kBanksOnChip = {};", stream.banks_on_chip);
  }

  void write_banks(const StreamPlan& stream) {
    code_.add("");
    code_.add("static VL_INLINE void fill_banks(u64* banks, const u64* state, const u64* fixed) {");
    for (const auto& [id, window] : stream.windows)
      code_.add(fmt::format("vl::fill_banks<{}, {}>(banks + {}, {}, {}, {});", window.alignment,
                            window.bank_words, window.first_word, names_.words(window.word),
                            words_for(graph_[window.word].width), window.first_bit),
                graph_.locations[graph_[id].location]);
    code_.add("}");
  }

  void write_copy_planes(const StreamPlan& stream) {
    code_.add("");
    code_.add("template <class P, class Visit>");
    code_.add("static VL_INLINE void each_copy_plane(P* copy, Visit visit) {");
    for (const uint32_t reg : stream.state_registers)
      for (uint32_t bit = 0; bit < graph_.registers[reg].width; ++bit)
        code_.add(fmt::format("visit(copy[{}], {});", copy_planes_++,
                              plan_.layout.registers[reg] + bit * plane_pitch(plan_.launch.copies)),
                  graph_.registers[reg].name);
    code_.add("}");
  }

  [[nodiscard]] std::string feed_value(const StreamPlan& stream, const Feed& feed) const {
    if (!stream.windows.contains(feed.node))
      return fmt::format("0 - u32({} >> {} & 1)", names_.value(feed.node), feed.bit);
    const BankedWindow& window = stream.windows.at(feed.node);
    std::string index = names_.value(window.index);
    if (window.last_index < low_mask(graph_[window.index].width))
      index = fmt::format("{0} < {1} ? {0} : {1}", index, window.last_index);
    std::string position = fmt::format("u32({}) * {}", index, window.stride);
    if (stream.banks_on_chip) return position;
    return fmt::format("vl::bank_offset<{}, {}>({})", window.alignment, window.bank_words, position);
  }

  void write_feed(const StreamPlan& stream) {
    code_.add("");
    code_.add("/// One cycle of the word-level logic.");
    code_.add("template <class Inputs, class Give>");
    code_.add(
        "static VL_INLINE void feed(u64* state, u64* fixed, Registers& r, const Inputs& in, Give give) {");
    write_steps(code_, plan_.cycle[0], plan_, names_);
    for (size_t i = 0; i < stream.feeds.size(); ++i)
      code_.line("give({}, {});", i, feed_value(stream, stream.feeds[i]));
    code_.add("}");
  }

  std::string read(const StreamPlan& stream, const StreamRead& source) {
    switch (source.from) {
      case StreamRead::From::Copy: return fmt::format("copy[{}]", source.index);
      case StreamRead::From::Tally: return fmt::format("tally[{}]", source.index);
      case StreamRead::From::Fixed: return names_.plane(source.plane);
      case StreamRead::From::CounterPlane: return names_.state_plane(source.index, source.plane.bit);
      default: break;
    }
    fetch_feeds(source.cycle + 1);
    const std::string fed = fmt::format("fed{}[{}]", source.cycle, source.index);
    const auto banked = stream.windows.find(stream.feeds[source.index].node);
    if (banked == stream.windows.end()) return fmt::format("vl::fill<P>({})", fed);
    const BankedWindow& window = banked->second;
    if (!stream.banks_on_chip)
      return fmt::format("vl::load_window<P>(banks + {} + {})", window.first_word * 8, fed);
    return fmt::format("vl::load_on_chip<P, {}>(banks + {}, {})", window.bank_words, window.first_word * 8,
                       fed);
  }

  /// Feeds come in the order of their cycles, and as late as possible: on a GPU each takes a register.
  void fetch_feeds(uint32_t cycles) {
    for (; cycles_fed_ < cycles; ++cycles_fed_) code_.line("const auto fed{} = feeds.next();", cycles_fed_);
  }

  std::vector<std::string> write(const StreamPlan& stream, const StreamLogic& body) {
    cycles_fed_ = 0;
    return write_logic(code_, body.logic, graph_, plan_.target.logic,
                       [&](size_t input) { return read(stream, body.reads[input]); });
  }

  void write_body(std::string_view name, const StreamPlan& stream, const StreamLogic& body) {
    code_.add("");
    code_.add("template <class P, class Feeds>");
    code_.line(
        "static VL_INLINE void {}(P* copy, P* tally, Feeds& feeds, const u64* state, const u64* fixed, const "
        "char* banks, unsigned at) {{",
        name);
    const std::vector<std::string> outputs = write(stream, body);
    fetch_feeds(body.cycles);
    for (size_t i = 0; i < outputs.size(); ++i)
      code_.line("{}[{}] = {};", i < copy_planes_ ? "copy" : "tally", i < copy_planes_ ? i : i - copy_planes_,
                 outputs[i]);
    code_.add("}");
  }

  void write_flush(const StreamPlan& stream) {
    code_.add("");
    code_.add("template <class P>");
    code_.add("static VL_INLINE void flush(const P* tally, u64* state, unsigned at) {");
    const std::vector<std::string> outputs = write(stream, stream.flush);
    auto output = outputs.begin();
    for (const uint32_t reg : stream.counter_registers)
      for (uint32_t bit = 0; bit < graph_.registers[reg].width; ++bit)
        code_.add(fmt::format("{} = {};", names_.state_plane(reg, bit), *output++),
                  fmt::format("{} bit {}", graph_.registers[reg].name, bit));
    code_.add("}");
  }

  const ArrayPlan& plan_;
  const Graph& graph_ = plan_.graph;
  const ValueNames names_{plan_};
  Code code_;
  uint32_t copy_planes_ = 0;
  uint32_t cycles_fed_ = 0;
};

}  // namespace

std::string kernel_source(const ArrayPlan& plan) { return DesignWriter(plan).run(); }

}  // namespace verilane
