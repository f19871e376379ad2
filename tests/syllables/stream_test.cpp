// rtl/syllables.v under stimulus that the program never gives it, against the interpreter.
#include <algorithm>
#include <random>

#include "apps/syllables/columns.h"
#include "sim/stimulus/phase.h"
#include "tests/syllables/workbench.h"

namespace verilane::syllables::testing {
namespace {

constexpr uint32_t kLanes = 33;

class Script {
 public:
  explicit Script(const Model& model) : model_(model), inputs_(model.cycle_graph().inputs) {}

  /// Values from 0 up to `end`, for an input of up to 16 bits.
  Rows below(uint32_t width, uint32_t end, uint64_t rows) {
    return column(width, rows, [&] { return random_() % end; });
  }
  /// A bit that is 1 once in `period` cycles, on average.
  Rows seldom(uint32_t period, uint64_t rows) {
    return column(1, rows, [&] { return random_() % period == 0 ? 1 : 0; });
  }
  Rows any_vowels() { return frozen_rows(Bits(kLanes, random_())); }

  void run(uint64_t cycles, const std::vector<std::pair<std::string_view, Drive>>& drives) {
    add_segment(stimulus_, inputs_, cycles, false, drives);
  }
  void load() { run(1, {{"load", on}, {"vowels", any_vowels()}}); }
  void stream(uint64_t cycles, uint32_t symbols = kLanes) {
    run(cycles, {{"valid", on}, {"symbol", below(12, symbols, cycles)}});
  }
  void read_out() {
    add_segment(stimulus_, inputs_, kLanes + 2, true, {{"shift", counting_rows(kLanes + 2)}});
  }

  void check_against_interpreter(BackendKind backend) const {
    const Answers expected = answers(BackendKind::Interp);
    CHECK(std::ranges::max(expected) > 0);
    CHECK(answers(backend) == expected);
  }

  const Held on{Bits(1, 1)};

 private:
  template <class Next>
  Rows column(uint32_t width, uint64_t rows, Next next) {
    ByteBuffer bytes;
    for (uint64_t row = 0; row < rows; ++row)
      for (uint64_t i = 0, value = next(); i < element_bytes(width); ++i)
        bytes.push_back(static_cast<std::byte>(value >> 8 * i));
    return {make_array_column(width, 1, rows, bytes)};
  }

  [[nodiscard]] Answers answers(BackendKind backend) const {
    RowCollector rows;
    make_backend(backend, model_, {.cache = Cache(), .threads = 2})->run(stimulus_, rows, {});
    return rows.words;
  }

  const Model& model_;
  std::span<const Signal> inputs_;
  Stimulus stimulus_;
  std::mt19937_64 random_{1};
};

void check_script(BackendKind backend, const std::function<void(Script&)>& write, uint32_t count_bits = 32) {
  const std::optional<Model> model =
      rtl_model("syllables", {{"K", std::to_string(kLanes)}, {"COUNT_BITS", std::to_string(count_bits)}});
  if (!model) return;
  Script script(*model);
  script.load();
  write(script);
  script.read_out();
  script.check_against_interpreter(backend);
}

void toggling_valid(BackendKind backend) {
  check_script(backend, [](Script& script) {
    script.run(9001, {{"valid", script.below(1, 2, 9001)}, {"symbol", script.below(12, kLanes, 9001)}});
    script.stream(1025);
  });
}
ON_EVERY_KERNEL("lanes skip the cycles in which valid is low", toggling_valid)

void reloading(BackendKind backend) {
  check_script(backend, [](Script& script) {
    script.stream(2001);
    script.read_out();
    script.load();
    script.stream(2002);
    script.read_out();
    script.stream(2003);
    script.read_out();
    script.run(3000, {{"valid", script.on},
                      {"symbol", script.below(12, kLanes, 3000)},
                      {"load", script.seldom(700, 3000)},
                      {"vowels", script.any_vowels()}});
    script.stream(2004);
  });
}
ON_EVERY_KERNEL("a reload in mid-stream clears the lanes and changes the ring", reloading)

void wrapping(BackendKind backend) {
  for (const uint32_t count_bits : {3, 13})
    check_script(
        backend, [](Script& script) { script.stream(40001); }, count_bits);
}
ON_EVERY_KERNEL("narrow counters wrap", wrapping)

void large_symbols(BackendKind backend) {
  check_script(backend, [](Script& script) {
    script.stream(3000, 2 * kLanes + 2);
    script.stream(6000, 4096);
  });
}
ON_EVERY_KERNEL("symbols of K and above read past the ring as the interpreter does", large_symbols)

}  // namespace
}  // namespace verilane::syllables::testing
