// A user's program on <verilane/verilane.h>. It runs in the folder above this one.
//   library_user tour                              every public class and method
//   library_user save|resume BACKEND FOLDER DESIGN...   the two halves of a run, with snapshots in FOLDER
//   between library_user whole BACKEND - DESIGN...         the same run unbroken, which prints what `resume`
//   must
#include <verilane/verilane.h>

#include <algorithm>
#include <iostream>

namespace {

using namespace verilane;
using Words = std::vector<std::string>;

void show(std::string_view name, const Array& array) {
  std::cout << name << ' ' << (array.is_signed() ? 'i' : 'u') << array.item_bytes() << " (";
  for (const size_t length : array.shape()) std::cout << ' ' << length;
  std::cout << " )" << std::hex;
  for (const uint64_t item : array.to_vector()) std::cout << ' ' << item;
  std::cout << std::dec << '\n';
}

void show(const Trace& trace) {
  for (const auto& [name, rows] : trace.signals) show(name, rows);
}

void show(const SignalInfo& signal) {
  std::cout << signal.name << ':' << signal.width << (signal.is_signed ? "s " : " ");
}

void show(std::vector<Failure> failures) {
  std::ranges::sort(failures, {}, &Failure::name);
  for (const Failure& failure : failures)
    show((failure.is_assumption ? "assume " : "assert ") + failure.name + " at " + failure.where,
         failure.lanes);
}

void refused(const std::function<void()>& call) {
  try {
    call();
    std::cout << "accepted\n";
  } catch (const Error& error) {
    const Diagnostic& said = error.diagnostic();
    const std::runtime_error& base = error;
    const bool is_whole = said.severity == Severity::Error && !said.message.empty() && *base.what() != 0 &&
                          to_string(said).find('[' + said.name + ']') != std::string::npos;
    std::cout << said.name << ' ' << static_cast<int>(error.fault()) << ' ' << is_whole << '\n';
  }
}

const Words kClocks = {"clk", "slow:3"}, kRandom = {"gate", "we", "address", "d", "trim"};

void tour_values() {
  const int16_t items[] = {-2, 3};
  const Array viewed = Array::view(items, Array::Shape{2});
  show("default", Array());
  show("one", Array(uint64_t{5}));
  show("vector", Array(std::vector<uint8_t>{1, 2, 3}));
  show("shaped", Array(std::vector<uint32_t>{1, 2, 3, 4}, {2, 2}));
  show("viewed", viewed);
  show("owned", Array(std::make_shared<uint16_t>(9), 2, false, {1}));
  std::cout << viewed.size() << ' ' << viewed[1] << ' ' << (viewed.data() == items) << ' '
            << !version().empty() << '\n';
  refused([] { Array(std::vector{1, 2, 3}, {2, 2}); });

  const Diagnostic mine = {.severity = Severity::Warning,
                           .name = "mine",
                           .where = "a.v:3",
                           .message = "odd",
                           .detail = "",
                           .help = "look"};
  std::cout << to_string(mine) << (mine.severity != Severity::Note) << '\n';
  refused([] { throw Error(Fault::Environment, {Severity::Error, "own", "", "text", "", ""}); });
  refused([] { throw input_error("own-input", "a.v:1", "text", "help"); });
  refused([] { throw environment_error("own-tool", "text", "help", "detail"); });
  refused([] { throw internal_error("text", "detail"); });
  [[maybe_unused]] const SourceFile file = {.path = "a.v", .digest = "", .readmem_name = ""};
}

CompiledDesign tour_designs() {
  const CompiledDesign built(DesignSources{.files = {"designs/station.sv"},
                                           .top = "station",
                                           .parameters = {Setting{.name = "STEP", .value = "3"}},
                                           .defines = {{"UNUSED", "1"}},
                                           .include_dirs = {"designs/include"},
                                           .library_dirs = {"designs/library"},
                                           .reader = Reader::Slang,
                                           .reader_arguments = {},
                                           .forcible_nets = {}});
  built.save("again.vlane");
  const CompiledDesign design = CompiledDesign::open({"again.vlane"});
  std::cout << design.top() << ": ";
  for (const SignalInfo& port : design.inputs()) show(port);
  for (const SignalInfo& port : design.outputs()) show(port);
  for (const char* name : {"count", "mixed", "bank.address"})
    for (const SignalInfo& signal : design.signals())
      if (signal.name == name) show(signal);
  std::vector<MemoryInfo> memories = design.memories();
  std::ranges::sort(memories, {}, &MemoryInfo::name);
  for (const auto& [name, width, depth, first_index] : memories)
    std::cout << '\n' << name << ' ' << width << 'x' << depth << " from " << first_index;
  const std::vector<Diagnostic> warnings = built.warnings();
  std::cout << '\n'
            << std::ranges::count(warnings, Severity::Error, &Diagnostic::severity) << ' '
            << CompiledDesign({.files = {"designs/timer.v"}, .reader = Reader::Verilog}).top() << '\n';
  refused([] { (void)CompiledDesign::open({"designs/timer.v", "--top", "absent"}); });
  return design;
}

void tour_simulators(const CompiledDesign& design) {
  Simulator first(design, SimulatorOptions{.lanes = 3,
                                           .backend = "portable",
                                           .clocks = kClocks,
                                           .sample = "after-edge",
                                           .watch = {"mixed"},
                                           .keep = "all",
                                           .seed = 7,
                                           .init = "zero",
                                           .threads = 1,
                                           .device = 0,
                                           .kernels = "batch",
                                           .checkpoint = [] {}});
  Simulator sim(std::move(first));
  show(sim.signal("level"));
  std::cout << sim.lanes() << ' ' << sim.backend() << ' ' << sim.memory("rom").first_index << '\n';
  sim.load_memory("bank.ram", "stored/ram.hex");
  sim.set_memory("bank.ram", Array(std::vector{1, 2, 3, 4, 5, 6}, {3, 2}), 1);
  sim.set("trim", -3);
  sim.set("d", std::vector{1, 2, 0xff});
  sim.set("count", 5);
  sim.set("trail", Array(std::vector<uint64_t>{1, 2, 3, 4, 5, 6}, {3, 2}));
  show("mixed", sim.get("mixed"));
  sim.step();
  sim.step(2);
  for (const char* name : {"level", "trail", "ticks", "d"}) show(name, sim.get(name));
  show("ram", sim.get_memory("bank.ram", 0, 4));
  show("rom", sim.get_memory("rom", 14));
  show(sim.failures());

  const Snapshot all = sim.snapshot(), one = sim.snapshot(1);
  const Trace trace = sim.run(RunRequest{.cycles = 4,
                                         .inputs = {{"address", std::vector{0, 1, 2, 3}}},
                                         .random = {"d"},
                                         .record = {"word", "count"},
                                         .until = "count==12"});
  show(trace);
  show("stopped", trace.stopped_after);
  sim.restore(all);
  show("until", sim.run_until("done", 25));
  sim.broadcast(2);
  show("count", sim.get("count"));
  one.save("one.snapshot");
  const Snapshot loaded = Snapshot::load("one.snapshot");
  std::cout << all.lanes() << ' ' << loaded.lanes() << ' ' << loaded.cycle() << ' ' << sim.cycle() << '\n';

  refused([&] { sim.set("d", 256); });
  refused([&] { sim.set("mixed", 0); });
  refused([&] { sim.set("d", std::vector{1, 2}); });
  refused([&] { (void)Snapshot::load("designs/rom.hex"); });
  sim = Simulator(CompiledDesign::open({"designs/timer.v"}));
  refused([&] { sim.restore(all); });
  sim = Simulator(design, {.lanes = 2,
                           .backend = "interp",
                           .clocks = kClocks,
                           .sample = "before-edge",
                           .keep = "observed",
                           .seed = 7,
                           .init = "random"});
  show(sim.run({.cycles = 2, .record = {"held", "word"}}));
}

// The first half ends between two pulses of the slow clock, with the latch shut and an assertion broken.
void first_half(Simulator& sim) {
  sim.load_memory("bank.ram", "stored/ram.hex");
  sim.run({.cycles = 12, .random = kRandom});
  sim.set("gate", 0);
  sim.set("d", std::vector{1, 2, 0xff, 4, 5});
  sim.step(2);
}

void second_half(Simulator& sim) {
  std::cout << "cycle " << sim.cycle() << '\n';
  show(sim.failures());
  show("d", sim.get("d"));
  show(sim.run({.cycles = 4,
                .random = {"address", "d"},
                .record = {"word", "held", "ticks", "level", "done", "count"}}));
  show("trail", sim.get("trail"));
  const Array ram = sim.get_memory("bank.ram");
  uint64_t sum = 0;
  for (size_t i = 0; i < ram.size(); ++i) sum = sum * 31 + ram[i];
  std::cout << "ram " << sum << '\n';
}

void halves(const std::string& mode, const std::string& backend, const std::filesystem::path& folder,
            const Words& words) {
  const CompiledDesign design = CompiledDesign::open(words);
  Simulator sim(design, {.lanes = 5, .backend = backend, .clocks = kClocks, .seed = 7});
  Simulator many(design, {.lanes = 600, .backend = backend, .clocks = kClocks});
  if (mode == "resume") {
    sim.restore(Snapshot::load(folder / "lanes.snapshot"));
    many.restore(Snapshot::load(folder / "one-lane.snapshot"));
  } else {
    first_half(sim);
    many.restore(sim.snapshot(3));
  }
  if (mode == "save") {
    sim.snapshot().save(folder / "lanes.snapshot");
    return sim.snapshot(3).save(folder / "one-lane.snapshot");
  }
  second_half(sim);
  many.step(3);
  std::cout << "lane 599 " << many.get("level")[599] << ' ' << many.get("word")[599] << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 4) {
    halves(argv[1], argv[2], argv[3], Words(argv + 4, argv + argc));
  } else {
    tour_values();
    tour_simulators(tour_designs());
  }
} catch (const verilane::Error& error) {
  std::cerr << to_string(error.diagnostic());
  return 2;
}
