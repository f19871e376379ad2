#include "workflows/emit/emit.h"

#include <fmt/core.h>

#include <deque>
#include <map>

#include "codegen/embedded/names.h"
#include "codegen/ir/graph/interpreter.h"
#include "engine/initial_state.h"
#include "sim/stimulus/build_stimulus.h"
#include "support/process.h"
#include "support/shared_library.h"
#include "tests/backends/workbench.h"
#include "tests/random/campaign.h"
#include "tests/random/dice.h"
#include "tests/random/random_netlist.h"

namespace verilane::testing {
namespace {

/// What a call does with its ports.
struct Request {
  uint64_t cycles = 1;
  std::map<std::string, uint64_t> held;  ///< The other inputs are random, in every bit of their elements.
  bool outputs = true;
  enum Way { Run, Step, Split } way = Run;
};

/// An emitted kernel, built and loaded beside an interpreter for each lane.
class Embedding {
 public:
  Embedding(const Subject& subject, const Design& design, const ModelOptions& model,
            const StimulusOptions& stimulus, size_t lanes)
      : model_(design, model), lanes_(lanes) {
    Setup setup{model, stimulus, subject.kind, subject.options};
    Monitor silent;
    library_.emplace(build(emit(design, setup, {isa_of(subject.kind).value(), "dut"}, silent)));
    REQUIRE(library_->function<int(size_t)>("start")(lanes) == 0);
    setup.stimulus.cycles = 1;
    first_state_ = initial_state(graph_, build_stimulus(setup.stimulus, model_.stimulus_target()), 0);
    reset();
  }
  Embedding(const Embedding&) = delete;
  Embedding& operator=(const Embedding&) = delete;
  ~Embedding() { library_->function<void()>("stop")(); }

  void reset() {
    if (!interpreters_.empty()) REQUIRE(library_->function<int()>("reset_lanes")() == 0);
    interpreters_.clear();
    for (size_t lane = 0; lane < lanes_; ++lane) interpreters_.emplace_back(graph_, first_state_);
  }

  /// Fails the test unless the call agrees with the interpreters. Returns the kernel that it took.
  int check(const Request& request) {
    const size_t rows = request.way == Request::Step ? 1 : request.cycles;
    std::vector<Bits> held;
    held.reserve(graph_.inputs.size());  // Their words must stay in place.
    std::vector<const void*> held_words;
    arrays_.clear();
    for (const Signal& input : graph_.inputs) {
      const bool is_held = request.held.contains(input.name);
      held.push_back(is_held ? Bits(input.width, request.held.at(input.name)) : dice_.bits(input.width));
      held_words.push_back(held.back().words().data());
      arrays_.push_back(is_held ? nullptr : noise(rows, input));
    }
    for (const Signal& output : graph_.outputs)
      arrays_.push_back(request.outputs ? noise(rows, output) : nullptr);
    int kernel = 0;
    REQUIRE(library_->function<int(int, uint64_t, const void**, std::byte**, int*)>("call")(
                request.way, request.cycles, held_words.data(), arrays_.data(), &kernel) == 0);
    CHECK_EQ(first_difference(request, held), "");
    return kernel;
  }

 private:
  fs::path build(const EmittedKernel& kernel) {
    std::string ports;
    const std::vector<std::string> names = embedded::member_names(graph_, "dut");
    for (size_t i = 0; i < names.size(); ++i)
      ports += fmt::format("{}({}, {})\n", i < graph_.inputs.size() ? "INPUT" : "OUTPUT", names[i], i);
    write_file(folder_ / "ports.inc", ports);
    write_file(folder_ / kernel.header_name, kernel.header);
    write_file(folder_ / kernel.source_name, kernel.source);
    const bool gpu = kernel.source_name.ends_with(".cu");
    Command command{{gpu ? find_program("nvcc").value() : require_tool(Tool::Cxx), "-std=c++17", "-O1", "-g",
                     "-shared", "-I.", "-o", "dut.so", "-x", gpu ? "cu" : "c++", kernel.source_name,
                     source_path("tests/data/embedding/caller.inc")},
                    folder_.path()};
    for (const std::string flag : {"-fPIC", "-Wall", "-Wextra", "-Werror"})
      command.arguments.push_back(gpu ? "-Xcompiler=" + flag : flag);
    if (gpu) command.arguments.emplace_back("-arch=native");
    const ProcessResult result = run_process(command);
    REQUIRE_EQ(result.output, "");
    return folder_ / "dut.so";
  }

  std::byte* noise(size_t rows, const Signal& port) {
    const size_t bytes = rows * lanes_ * element_bytes(port.width);
    std::byte* const array = library_->function<std::byte*(size_t)>("allocate")(bytes);
    std::generate_n(array, bytes, [&] { return static_cast<std::byte>(dice_.next()); });
    return array;
  }

  /// With the bits above the port's width.
  [[nodiscard]] Bits element(size_t array, const Signal& port, size_t index) const {
    return element_value(arrays_[array], index, 8 * element_bytes(port.width));
  }

  std::string first_difference(const Request& request, std::vector<Bits> inputs) {
    const bool steps = request.way == Request::Step;
    for (size_t index = 0; index < request.cycles * lanes_; ++index) {
      const size_t cycle = index / lanes_;
      const size_t lane = index % lanes_;
      for (size_t i = 0; i < inputs.size(); ++i)
        if (arrays_[i] != nullptr)
          inputs[i] = element(i, graph_.inputs[i], steps ? lane : index).extract(0, graph_.inputs[i].width);
      const std::vector<Bits> expected = interpreters_[lane].step(inputs);
      for (size_t i = 0; i < expected.size() && request.outputs && (!steps || cycle + 1 == request.cycles);
           ++i)
        if (const Bits found = element(inputs.size() + i, graph_.outputs[i], steps ? lane : index);
            found.hex() != expected[i].hex())
          return fmt::format("lane {}, cycle {}: {} is 0x{}, not 0x{}", lane, cycle, graph_.outputs[i].name,
                             found.hex(), expected[i].hex());
    }
    return "";
  }

  Model model_;
  const Graph& graph_ = model_.cycle_graph();
  size_t lanes_;
  TempDir folder_;
  std::optional<SharedLibrary> library_;
  StateValues first_state_;
  std::deque<Interpreter> interpreters_;
  std::vector<std::byte*> arrays_;
  Dice dice_{0};
};

bool can_build(const Subject& subject) {
  if (subject.kind != BackendKind::Cuda) return have(Tool::Cxx);
  if (!find_program("nvcc")) skip("nvcc is not on PATH");
  return find_program("nvcc").has_value();
}

KERNEL_TEST(emitted_words, "an emitted kernel agrees with the interpreter in every lane and cycle") {
  if (!can_build(subject)) return;
  const bool batch = subject.options.form != KernelForm::Array;
  for (const uint64_t seed : campaign_seeds(1)) {
    CAPTURE(seed);
    const Flavour flavour = seed % 3 == 0   ? Flavour::Words
                            : seed % 3 == 1 ? Flavour::Clocks
                                            : Flavour::Arrays;
    const Design design = Design::of(random_netlist(flavour, seed, flavour == Flavour::Words ? 2 : 1));
    const SamplePoint sample = seed % 2 == 0 ? SamplePoint::AfterEdge : SamplePoint::BeforeEdge;
    const size_t lanes = batch ? Target::of(isa_of(subject.kind).value()).frame_lanes() + 3 : 3;
    Embedding embedding(subject, design, {.clocks = {"clk"}, .sample = sample}, {}, lanes);
    embedding.check({.cycles = 9});
    embedding.check({.cycles = 3, .way = Request::Step});
    embedding.check({.cycles = 2, .outputs = false});
    embedding.check(
        {.cycles = 2, .held = {{Model(design, {.clocks = {"clk"}}).cycle_graph().inputs[0].name, 1}}});
    embedding.reset();
    embedding.check({.cycles = 4});
  }
}

KERNEL_TEST(emitted_phases, "an emitted kernel that assumes held inputs runs only while they are") {
  const std::optional<Design> design = test_design("phased");
  if (!design || !can_build(subject)) return;
  const bool batch = subject.options.form != KernelForm::Array;
  const TempDir folder;
  write_file(folder / "gains.hex", "3 5 7 b\n");
  const StimulusOptions stimulus{.holds = {"load=0", "valid=1"},
                                 .loads = {"gains=" + (folder / "gains.hex").string()}};
  Embedding embedding(subject, *design, {}, stimulus, batch ? 5 : 1);
  const std::map<std::string, uint64_t> counting = {{"load", 0}, {"valid", 1}};
  CHECK(embedding.check({.held = {{"load", 1}}}) == 0);
  CHECK(embedding.check({.cycles = batch ? 300U : 1040U, .held = counting, .outputs = false}) == 1);
  CHECK(embedding.check({.cycles = 40, .held = counting}) == (batch ? 1 : 0));
  CHECK(embedding.check({.cycles = 40, .held = {{"load", 0}}, .outputs = false}) == 0);
  CHECK(embedding.check({.cycles = 40, .held = {{"load", 0}, {"valid", 0}}, .outputs = false}) == 0);
  embedding.check({.cycles = 200, .held = counting, .way = Request::Step});
  embedding.check({.held = {{"load", 1}}});
  if (!batch) embedding.check({.cycles = 777, .held = counting, .outputs = false, .way = Request::Split});
  embedding.check({.cycles = 20, .held = {{"load", 0}}});
}

}  // namespace
}  // namespace verilane::testing
