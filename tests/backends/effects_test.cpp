// The effects of a graph, against values that follow from the stimulus alone.
#include <mutex>

#include "codegen/ir/graph/text.h"
#include "sim/stimulus/build_stimulus.h"
#include "tests/backends/workbench.h"

namespace verilane::testing {
namespace {

class Effects final : public TraceSink {
 public:
  void write(const RowBlock& block) override {
    if (!block.at_stop.empty()) stops[block.lane] = {block.first_cycle + block.cycles - 1, block.at_stop[0]};
  }
  void log(const RowBlock& row) override { logs.push_back({row.lane, row.first_cycle, row.words[1]}); }
  void count(const Toggles& more) override { toggles.add(more); }
  void dump(uint64_t lane, const Memory& /*memory*/, std::span<const std::byte> elements) override {
    const std::scoped_lock lock(mutex_);
    memories[lane] = {elements.begin(), elements.end()};
  }

  std::map<uint64_t, std::pair<uint64_t, uint64_t>> stops;
  std::vector<std::array<uint64_t, 3>> logs;
  Toggles toggles;
  std::map<uint64_t, ByteBuffer> memories;

 private:
  std::mutex mutex_;
};

Model model_of(std::string_view cycle_graph) {
  const Graph graph = parse_graph(cycle_graph, "test");
  return Model(Design::of({.name = "t", .inputs = graph.inputs})).with_graph(graph);
}

uint64_t input_at(const Stimulus& stimulus, uint64_t lane, uint64_t cycle, uint32_t width) {
  const Segment& segment =
      *std::prev(std::ranges::upper_bound(stimulus.segments, cycle, {}, &Segment::first_cycle));
  ByteBuffer buffer;
  return element_value(read_drive(segment, 0, width, lane, cycle - segment.first_cycle, 1, buffer), 0, width)
      .low_word();
}

BACKEND_TEST(all_effects, "one run logs, counts, stops and dumps, and each lane ends where it stops") {
  const Model model = model_of(R"(graph "t" lowered
    input "a" 8
    %0 = input 8 0
    %1 = state 8 0
    %2 = add 8 %0 %1
    %3 = extract 3 %0 0
    %4 = const 3 5
    %5 = eq 1 %3 %4
    %6 = extract 6 %0 2
    %7 = const 6 9
    %8 = eq 1 %6 %7
    %9 = const 8 ff
    register "sum" 8 next %2
    memory "m" 8x8 from 0 dumped
    write %3 %2 %9
    output "sum" 8 = %2
    log "when" 1 = %5
    log "what" 8 = %1
    at_stop "before" 8 = %1
    count "sum" 8 = %2
    stop "end" 1 = %8)");
  Stimulus stimulus = build_stimulus({.cycles = 60, .lanes = 1100, .record_from = 40, .random = true},
                                     model.stimulus_target());
  stimulus.last_rows = LastRows::Stopped;
  stimulus.finds_witnesses = true;

  Effects expected;
  expected.toggles = {std::vector<uint64_t>(8), std::vector<uint64_t>(8)};
  for (uint64_t lane = 0; lane < stimulus.lanes; ++lane) {
    ByteBuffer& memory = expected.memories[lane] = ByteBuffer(8);
    uint64_t sum = 0;
    Bits changes(16);
    for (uint64_t cycle = 0; cycle < 60 && !expected.stops.contains(lane); ++cycle) {
      const uint64_t a = input_at(stimulus, lane, cycle, 8);
      if (a % 8 == 5) expected.logs.push_back({lane, cycle, sum});
      if (a / 4 == 9) expected.stops[lane] = {cycle, sum};
      const uint64_t next = (sum + a) % 256;
      for (size_t bit = 0; bit < 8; ++bit) expected.toggles.rises[bit] += (next & ~sum) >> bit & 1;
      for (size_t bit = 0; bit < 8; ++bit)
        if (((next ^ sum) >> bit & 1) != 0) changes.set_bit(2 * bit + (sum >> bit & 1), true);
      memory[a % 8] = static_cast<std::byte>(sum = next);
    }
    for (size_t bit = 0; bit < 8; ++bit) expected.toggles.ending_high[bit] += sum >> bit & 1;
    expected.toggles.witnesses.add({{{lane, changes}}});
  }
  REQUIRE(expected.stops.size() > 500);
  REQUIRE(expected.stops.size() < 900);

  Effects found;
  make_backend(subject.kind, model, subject.options)->run(stimulus, found, {});
  CHECK((found.stops == expected.stops));
  CHECK((found.logs == expected.logs));
  CHECK((found.toggles.rises == expected.toggles.rises));
  CHECK((found.toggles.ending_high == expected.toggles.ending_high));
  CHECK((found.toggles.witnesses.lanes == expected.toggles.witnesses.lanes));
  CHECK((found.memories == expected.memories));
}

ARRAY_TEST(stop_in_a_chunk, "a lane whose cycles threads share stops at its first stop") {
  const Model model = model_of(R"(graph "t" lowered
    input "a" 18
    %0 = input 18 0
    %1 = state 18 0
    %2 = const 18 1234
    %3 = eq 1 %1 %2
    register "late" 18 next %0
    at_stop "a" 18 = %0
    stop "end" 1 = %3)");
  subject.options.threads = 4;
  for (uint64_t lane = 0; lane < 6; ++lane) {
    Stimulus stimulus = build_stimulus({.cycles = 2'000'000, .lanes = 6, .random = true, .record = false},
                                       model.stimulus_target());
    stimulus = restrict_stimulus(stimulus, lane, 1, stimulus.cycles());
    stimulus.last_rows = LastRows::Stopped;
    uint64_t cycle = 1;
    while (input_at(stimulus, lane, cycle - 1, 18) != 0x1234) ++cycle;
    Effects found;
    make_backend(subject.kind, model, subject.options)->run(stimulus, found, {});
    CHECK((found.stops[lane] == std::pair(cycle, input_at(stimulus, lane, cycle, 18))));
  }
}

}  // namespace
}  // namespace verilane::testing
