#include "codegen/emit/stream_source.h"

#include <bit>

#include "codegen/emit/steps.h"

namespace verilane {
namespace {

class StreamWriter {
 public:
  StreamWriter(Code& code, const ArrayPlan& plan, Places& places, const Target& target)
      : code_(code),
        plan_(plan),
        graph_(plan.graph),
        lanes_(plan.copies.value()),
        stream_(plan.stream.value()),
        places_(places),
        target_(target) {}

  StreamGeometry run(Code& setup) {
    write_banks(setup);
    write_lane_planes();
    write_feed();
    write_body("many_cycles", stream_.many_cycles);
    write_body("one_cycle", stream_.one_cycle);
    write_flush();
    code_.add("");
    constant("kCopies", lanes_.copies);
    constant("kFeeds", stream_.feeds.size());
    constant("kCopyPlanes", lane_planes_);
    constant("kTallies", stream_.tallies);
    constant("kTallyPlanes", stream_.tally_planes);
    constant("kUnroll", stream_.many_cycles.cycles);
    constant("kBankOffset", bank_offset_);
    StreamGeometry geometry{lanes_.copies, stream_.tallies, stream_.many_cycles.cycles,
                            (1U << stream_.tally_planes) - stream_.many_cycles.cycles};
    if (target_.isa == Isa::Cuda) {
      choose_block(geometry);
    } else {
      places_.scratch().allocate(ceil_div(stream_.feeds.size() * geometry.longest_chunk, 2));
    }
    return geometry;
  }

 private:
  void constant(std::string_view name, size_t value) {
    code_.line("static constexpr unsigned {} = {};", name, value);
  }

  [[nodiscard]] size_t plane_offset(uint32_t reg, uint32_t bit) const {
    return places_.layout().registers[reg] + bit * plane_pitch(lanes_.copies);
  }

  void write_banks(Code& setup) {
    for (const auto& [id, window] : lanes_.windows) {
      bank_starts_[id] = bank_words_;
      bank_words_ += window.alignment * window.bank_words;
    }
    code_.add("");
    code_.add("static VL_INLINE void fill_banks(u64* banks, const u64* state, const u64* fixed) {");
    for (const auto& [id, window] : lanes_.windows)
      code_.add(fmt::format("vl::fill_banks<{}, {}>(banks + {}, {}, {}, {});", window.alignment,
                            window.bank_words, bank_starts_[id], places_.words(window.word),
                            words_for(graph_[window.word].width), window.first_bit),
                graph_.locations[graph_[id].location]);
    code_.add("}");
    if (banks_on_chip()) return;
    bank_offset_ = places_.fixed().allocate(bank_words_);
    setup.line("fill_banks(fixed + {}, state, fixed);", bank_offset_);
  }

  /// Whether each block of a GPU builds the banks for itself, in shared memory.
  [[nodiscard]] bool banks_on_chip() const {
    return target_.isa == Isa::Cuda && target_.bank_alignment == 128 && bank_words_ > 0 &&
           bank_words_ * 8 <= target_.shared_bytes;
  }

  void write_lane_planes() {
    code_.add("");
    code_.add("template <class P, class Visit>");
    code_.add("static VL_INLINE void each_copy_plane(P* lane, Visit visit) {");
    for (const uint32_t reg : stream_.state_registers)
      for (uint32_t bit = 0; bit < graph_.registers[reg].width; ++bit)
        code_.add(fmt::format("visit(lane[{}], {});", lane_planes_++, plane_offset(reg, bit)),
                  graph_.registers[reg].name);
    code_.add("}");
  }

  std::string feed_value(const Feed& feed) {
    if (!lanes_.windows.contains(feed.node))
      return fmt::format("0 - u32({} >> {} & 1)", places_.value(feed.node), feed.bit);
    const BankedWindow& window = lanes_.windows.at(feed.node);
    std::string index = places_.value(window.index);
    if (window.last_index < low_mask(graph_[window.index].width))
      index = fmt::format("{0} < {1} ? {0} : {1}", index, window.last_index);
    std::string position = fmt::format("u32({}) * {}", index, window.stride);
    if (banks_on_chip()) return position;
    return fmt::format("vl::bank_offset<{}, {}>({})", window.alignment, window.bank_words, position);
  }

  void write_feed() {
    code_.add("");
    code_.add("/// One cycle of the word-level logic.");
    code_.add("template <class Inputs, class Give>");
    code_.add(
        "static VL_INLINE void feed(u64* state, u64* fixed, Registers& r, const Inputs& in, Give give) {");
    for (const Step& step : plan_.cycle) write_step(code_, step, places_, target_);
    for (size_t i = 0; i < stream_.feeds.size(); ++i)
      code_.line("give({}, {});", i, feed_value(stream_.feeds[i]));
    for (const uint32_t reg : lanes_.word_registers)
      code_.line("r.{} = {};", places_.register_member(reg), places_.value(graph_.registers[reg].next));
    code_.add("}");
  }

  std::string read(const StreamRead& source) {
    switch (source.from) {
      case StreamRead::From::Copy: return fmt::format("lane[{}]", source.index);
      case StreamRead::From::Tally: return fmt::format("tally[{}]", source.index);
      case StreamRead::From::Fixed: return places_.plane(source.plane);
      case StreamRead::From::CounterPlane:
        return fmt::format("vl::vectors<P>(state + {})[at]", plane_offset(source.index, source.plane.bit));
      default: break;
    }
    fetch_feeds(source.cycle + 1);
    const std::string fed = fmt::format("fed{}[{}]", source.cycle, source.index);
    const auto bank = bank_starts_.find(stream_.feeds[source.index].node);
    if (bank == bank_starts_.end()) return fmt::format("vl::fill<P>({})", fed);
    if (!banks_on_chip()) return fmt::format("vl::load_window<P>(banks + {} + {})", bank->second * 8, fed);
    return fmt::format("vl::load_on_chip<P, {}>(banks + {}, {})", lanes_.windows.at(bank->first).bank_words,
                       bank->second * 8, fed);
  }

  /// Feeds come in the order of their cycles, and as late as possible: on a GPU each takes a register.
  void fetch_feeds(uint32_t cycles) {
    for (; cycles_fed_ < cycles; ++cycles_fed_) code_.line("const auto fed{} = feeds.next();", cycles_fed_);
  }

  std::vector<std::string> write(const StreamLogic& body) {
    cycles_fed_ = 0;
    return write_logic(code_, body.logic, graph_, target_.logic,
                       [&](size_t input) { return read(body.reads[input]); });
  }

  void write_body(std::string_view name, const StreamLogic& body) {
    code_.add("");
    code_.add("template <class P, class Feeds>");
    code_.line(
        "static VL_INLINE void {}(P* lane, P* tally, Feeds& feeds, const u64* state, const u64* fixed, const "
        "char* banks, unsigned at) {{",
        name);
    const std::vector<std::string> outputs = write(body);
    fetch_feeds(body.cycles);
    for (size_t i = 0; i < outputs.size(); ++i)
      code_.line("{}[{}] = {};", i < lane_planes_ ? "lane" : "tally", i < lane_planes_ ? i : i - lane_planes_,
                 outputs[i]);
    code_.add("}");
  }

  void write_flush() {
    code_.add("");
    code_.add("template <class P>");
    code_.add("static VL_INLINE void flush(const P* tally, u64* state, unsigned at) {");
    const std::vector<std::string> outputs = write(stream_.flush);
    auto output = outputs.begin();
    for (const uint32_t reg : stream_.counter_registers)
      for (uint32_t bit = 0; bit < graph_.registers[reg].width; ++bit)
        code_.add(fmt::format("vl::vectors<P>(state + {})[at] = {};", plane_offset(reg, bit), *output++),
                  fmt::format("{} bit {}", graph_.registers[reg].name, bit));
    code_.add("}");
  }

  void choose_block(StreamGeometry& geometry) {
    // The usual 512 threads leave each 128 registers: room for about 17 planes of 128 lanes, and their logic.
    // 576 load the four schedulers unevenly, and were 6% slower on an H200.
    constexpr uint32_t kMostWidePlanes = 17;
    const bool wide = lane_planes_ + stream_.tallies * stream_.tally_planes <= kMostWidePlanes;
    const uint32_t vector_bytes = wide ? 16 : 4;
    const uint64_t vectors = ceil_div(lanes_.copies, 8 * uint64_t{vector_bytes});
    geometry.tiles = ceil_div(vectors, 96);
    geometry.columns = ceil_div(vectors, geometry.tiles);
    geometry.rows = plan_.facts.memory_span ? target_.block_threads / geometry.columns : 1;
    const auto sum_planes = [&] { return stream_.tally_planes + std::bit_width(geometry.rows - 1); };
    const auto sum_bytes = [&] {
      return sum_planes() * ((geometry.rows + 1) / 2) * geometry.columns * vector_bytes;
    };
    while (sum_bytes() > target_.shared_bytes) --geometry.rows;
    geometry.shared_bytes = std::max<size_t>(sum_bytes(), banks_on_chip() ? bank_words_ * 8 : 0);

    code_.line("typedef {} Vector;", wide ? "uint4" : "u32");
    constant("kColumns", geometry.columns);
    constant("kRows", geometry.rows);
    constant("kSumPlanes", sum_planes());
    constant("kWarmUp", plan_.facts.memory_span.value_or(0));
    code_.line("static constexpr bool kBanksOnChip = {};", banks_on_chip());
  }

  Code& code_;
  const ArrayPlan& plan_;
  const Graph& graph_;
  const IndependentCopies& lanes_;
  const StreamPlan& stream_;
  Places& places_;
  const Target& target_;
  std::map<NodeId, size_t> bank_starts_;
  size_t bank_offset_ = 0;
  size_t bank_words_ = 0;
  uint32_t lane_planes_ = 0;
  uint32_t cycles_fed_ = 0;
};

}  // namespace

StreamGeometry write_stream(Code& code, Code& setup, const ArrayPlan& plan, Places& places,
                            const Target& target) {
  return StreamWriter(code, plan, places, target).run(setup);
}

}  // namespace verilane
