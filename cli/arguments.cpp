#include "cli/arguments.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/value_text.h"
#include "support/text.h"

namespace verilane::cli {
namespace {

Option flag(std::string name, bool& target, std::string help) {
  return {std::move(name), "", std::move(help), [&target](const std::string&) { target = true; }};
}

/// For a string or a path, where empty means absent.
template <class Text>
Option text(const std::string& name, std::string value, Text& target, std::string help) {
  return {name, std::move(value), std::move(help), [&target, name](const std::string& given) {
            if (given.empty()) throw input_error("bad-option", name, "the value is empty");
            target = given;
          }};
}

Option list(std::string name, std::string value, std::vector<std::string>& target, std::string help) {
  return {std::move(name), std::move(value), std::move(help),
          [&target](const std::string& given) { target.push_back(given); }, true};
}

uint64_t parse_number(const std::string& option, std::string_view given, uint64_t least, uint64_t most) {
  std::string digits(given);
  std::erase(digits, '_');
  const std::optional<uint64_t> value =
      given.starts_with("0x") ? parse_plain_value(digits, 64) : parse_decimal(digits);
  if (value && *value >= least && *value <= most) return *value;
  throw input_error("bad-option", option,
                    fmt::format("{} is not a whole number from {} to {}", excerpt(given), least,
                                most == UINT64_MAX ? "2^64 - 1" : std::to_string(most)));
}

template <class Number>
Option number(const std::string& name, std::string value, Number& target, std::string help,
              uint64_t least = 0, uint64_t most = UINT64_MAX) {
  return {name, std::move(value), std::move(help), [=, &target](const std::string& given) {
            target = static_cast<Number>(parse_number(name, given, least, most));
          }};
}

/// `words` are joined by `|`, and in the order of the values that they stand for.
template <class Enum>
Option choice(const std::string& name, const std::string& words, Enum& target, std::string help) {
  return {name, words, std::move(help), [=, &target](const std::string& given) {
            const std::vector<std::string_view> known = split(words, '|');
            const auto found = std::ranges::find(known, given);
            if (found == known.end())
              throw input_error("bad-option", name, fmt::format("{} is none of {}", excerpt(given), words));
            target = static_cast<Enum>(found - known.begin());
          }};
}

OptionGroup stimulus_options(StimulusOptions& options) {
  return {
      "Stimulus",
      {list("--stimulus", "FILE", options.phases,
            "A phase: .csv, .npz, .vcd or PORT=FILE.npy[,...]; repeatable"),
       number("--cycles", "N", options.cycles, "The total to run, reset included"),
       flag("--random", options.random, "Past the last phase, give inputs fresh random values"),
       flag("--exhaustive", options.exhaustive, "Give each lane one combination of the inputs"),
       number("--lanes", "L", options.lanes, "How many lanes to run"),
       number("--seed", "S", options.seed, "The seed of all random values (default 0)"),
       list("--hold", "PORT=VALUE", options.holds, "Pin an input"),
       list("--range", "PORT=LO:HI", options.ranges, "Bound a random input, both ends included"),
       list("--weight", "PORT=P", options.weights, "Make a random input's bits 1 with probability P"),
       list("--reset", "PORT[=LEVEL[:CYCLES]]", options.resets, "Assert an input first (default 1:4)"),
       list("--load", "MEMORY=FILE", options.loads, "A hex, binary or ELF image; a pattern gives one a lane"),
       choice("--init", "zero|random", options.init_random, "How state with no initial value starts"),
       number("--lane", "I", options.lane, "Only that lane, with the values it has in the full run")}};
}

OptionGroup cycle_options(Setup& setup) {
  return {
      "Clocks and signals",
      {list("--clock", "NAME[:N]", setup.model.clocks, "A clock to pulse in every N-th cycle; repeatable"),
       choice("--sample", "after-edge|before-edge", setup.model.sample, "When outputs are sampled"),
       list("--watch", "PATTERN", setup.model.watches, "Also record these inputs or internal signals"),
       number("--record-from", "CYCLE", setup.stimulus.record_from, "Leave out earlier cycles"),
       text("--until", "COND", setup.model.until,
            "End a lane at SIGNAL, !SIGNAL or SIGNAL==VALUE, joined by &&")}};
}

Option backend_option(Setup& setup) {
  return {"--backend", "NAME", "auto, interp, portable, avx2, avx512, cuda, icarus or verilator",
          [&setup](const std::string& name) { setup.backend = parse_backend(name); }};
}

Option backends_option(std::vector<BackendKind>& backends) {
  return {"--backends", "A,B,...", "Which to compare (default: all that are available)",
          [&backends](const std::string& names) {
            for (const std::string_view name : split(names, ',')) {
              const std::optional<BackendKind> kind = parse_backend(name);
              if (!kind) throw input_error("bad-option", "--backends", "'auto' is no back end of its own");
              backends.push_back(*kind);
            }
          },
          true};
}

OptionGroup engine_options(Option backend, EngineOptions& options) {
  constexpr uint64_t kMostThreads = 4096;
  return {
      "Back end",
      {std::move(backend),
       number("--threads", "N", options.threads, "CPU threads (default: all)", 1, kMostThreads),
       choice("--kernels", "auto|array|batch", options.form, "One stimulus at a time, or one in each bit"),
       number("--device", "I", options.device, "Which GPU (default 0)", 0, INT32_MAX),
       number("--gpu-shared-bytes", "N", options.shared_limit, "Use at most this much shared memory", 0,
              UINT32_MAX),
       number("--gpu-memory-bytes", "N", options.memory_limit, "Use at most this much device memory", 1)}};
}

Option report_option(Arguments& arguments) {
  return text("--report", "FILE", arguments.report, "Write the outcome and the times as JSON");
}

}  // namespace

CommandSyntax run_syntax(Arguments& arguments) {
  Setup& setup = arguments.setup;
  return {"run",
          "DESIGN STIMULUS [OPTIONS]",
          "Simulate a design",
          "verilane run counter.v --reset rst --random --lanes 1000 --cycles 100 --out counts.npz",
          {stimulus_options(setup.stimulus),
           cycle_options(setup),
           {"Results",
            {text("-o,--out", "FILE", arguments.files.rows, "Write rows to a .csv or .npz file"),
             text("--vcd", "FILE", arguments.files.vcd, "Write one lane's waveform, with internal signals"),
             report_option(arguments)}},
           engine_options(backend_option(setup), setup.engine)}};
}

CommandSyntax check_syntax(Arguments& arguments) {
  Setup& setup = arguments.setup;
  return {"check",
          "DESIGN STIMULUS [OPTIONS]",
          "Simulate on several back ends, and report the first difference",
          "verilane check counter.v --reset rst --random --lanes 100 --cycles 100 --backends avx2,icarus",
          {stimulus_options(setup.stimulus),
           cycle_options(setup),
           {"Comparison",
            {number("--budget", "SECONDS", arguments.check.budget_seconds,
                    "About how long each slow back end may simulate (default 5)"),
             flag("--full", arguments.check.full, "Run the whole job on the slow back ends too"),
             report_option(arguments)}},
           engine_options(backends_option(arguments.check.backends), setup.engine)}};
}

CommandSyntax explain_syntax(Arguments& arguments) {
  Setup& setup = arguments.setup;
  return {
      "explain",
      "DESIGN [STIMULUS] [OPTIONS]",
      "Show the lanes found, the gate counts, and the optimisations made or declined",
      "verilane explain counter.v --hold en=1 --cycles 100000 --backend avx512",
      {stimulus_options(setup.stimulus),
       cycle_options(setup),
       {"Instead of the account",
        {text("--graph", "PASS", arguments.graph, "Print the graph after that pass, or the 'netlist'"),
         number("--source", "KERNEL", arguments.source, "Print that kernel's source; they count from 0")}},
       engine_options(backend_option(setup), setup.engine)}};
}

CommandSyntax doctor_syntax(Arguments& /*arguments*/) {
  return {"doctor", "", "List the tools, instruction sets and GPUs found", "verilane doctor"};
}

CommandSyntax compile_syntax(Arguments& arguments) {
  return {"compile",
          "DESIGN -o FILE.vlane",
          "Elaborate a design into a file that runs without Yosys",
          "verilane compile counter.v -G WIDTH=16 -o counter.vlane",
          {{"Options", {text("-o,--out", "FILE.vlane", arguments.compiled, "The file to write")}}}};
}

}  // namespace verilane::cli
