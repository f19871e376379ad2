#include "cli/arguments.h"

#include "cli/option_kinds.h"
#include "support/memory.h"
#include "support/text.h"

namespace verilane::cli {
namespace {

constexpr uint64_t kMostThreads = 4096;

Option incidental(Option option) {
  option.is_incidental = true;
  return option;
}

OptionGroup incidental(OptionGroup group) {
  for (Option& option : group.options) option.is_incidental = true;
  return group;
}

Option init_option(StimulusOptions& options) {
  return choice("--init", "zero|random", options.init_random, "How state with no initial value starts");
}

Option four_state_option(Arguments& arguments) {
  return flag("--four-state", arguments.four_state, "Simulate x and z as IEEE 1800 defines them");
}

OptionGroup stimulus_options(StimulusOptions& options) {
  return {"Stimulus",
          {list("--stimulus", "FILE", options.phases,
                "A phase: .csv, .npz, .vcd or PORT=FILE.npy[,...]; repeatable"),
           choice("--vcd-inputs", "auto|old|new", options.vcd_inputs,
                  "What an edge takes of inputs that change with it"),
           number("--cycles", "N", options.cycles, "The total to run, reset included"),
           flag("--random", options.random, "Past the last phase, give inputs fresh random values"),
           flag("--exhaustive", options.exhaustive, "Give each lane one combination of the inputs"),
           number("--lanes", "L", options.lanes, "How many lanes to run"),
           number("--seed", "S", options.seed, "The seed of all random values (default 0)"),
           list("--hold", "PORT=VALUE", options.holds, "Pin an input"),
           list("--range", "PORT=LO:HI", options.ranges, "Bound a random input, both ends included"),
           list("--weight", "PORT=P", options.weights, "Make a random input's bits 1 with probability P"),
           list("--reset", "PORT[=LEVEL[:CYCLES]]", options.resets, "Assert an input first (default 1:4)"),
           list("--load", "MEMORY[@ADDRESS]=FILE", options.loads,
                "A hex, binary or ELF image; a pattern gives one a lane"),
           init_option(options),
           number("--lane", "I", options.lane, "Only that lane, with the values it has in the full run")}};
}

OptionGroup clock_options(ModelOptions& options) {
  return {"Clocks",
          {list("--clock", "NAME[:N]", options.clocks, "A clock to pulse in every N-th cycle; repeatable"),
           choice("--sample", "after-edge|before-edge", options.sample, "When outputs are sampled")}};
}

Option watch_option(Setup& setup) {
  return list("--watch", "PATTERN", setup.model.watches, "Also record these inputs or internal signals");
}

Option record_option(Setup& setup) {
  return incidental(number("--record-from", "CYCLE", setup.stimulus.record_from, "Leave out earlier cycles"));
}

Option until_option(Setup& setup) {
  return text("--until", "COND", setup.model.until,
              "End a lane at SIGNAL, !SIGNAL or SIGNAL==VALUE, joined by &&");
}

Option backend_option(Setup& setup) {
  std::string choices = "auto";
  for (const BackendKind kind : kBackendKinds) choices += fmt::format("|{}", backend_name(kind));
  return {"--backend",
          "NAME",
          "auto, interp, portable, avx2, avx512, cuda, icarus or verilator",
          [&setup](const std::string& name) { setup.backend = parse_backend(name); },
          false,
          false,
          choices};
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
  return incidental(OptionGroup{
      "Back end",
      {std::move(backend),
       number("--threads", "N", options.threads, "CPU threads (default: all)", 1, kMostThreads),
       choice("--kernels", kKernelFormNames, options.form, "One lane at a time, or many in planes or words"),
       number("--device", "I", options.device, "Which GPU (default: 0, or by a shard's rank)", 0, INT32_MAX),
       number("--gpu-shared-bytes", "N", options.shared_limit, "Use at most this much shared memory", 0,
              UINT32_MAX),
       number("--gpu-memory-bytes", "N", options.memory_limit, "Use at most this much device memory", 1)}});
}

Option tune_option(bool& tune) {
  return incidental(
      flag("--tune", tune, "First measure compilers and kernel shapes, and keep the fastest for later runs"));
}

Option report_option(Arguments& arguments) {
  return result("--report", "FILE", arguments.report, ResultKind::Report,
                "Write the outcome and the times as JSON");
}

Option fst_option(fs::path& path) {
  return result("--fst", "FILE", path, ResultKind::Other, "Write it in the compressed format FST");
}

/// `merge` has what was counted, and so no choice of kinds.
OptionGroup coverage_options(CoverageOptions& options, bool has_kinds = true) {
  OptionGroup group = {
      "Coverage",
      {result("--coverage", "FILE", options.files, ResultKind::Coverage,
              "Write it as .html, or in Verilator's format; repeatable"),
       result("--lcov", "FILE", options.lcov, ResultKind::Coverage,
              "Write the lines and branches for genhtml"),
       result("--rank", "FILE.csv", options.rank, ResultKind::Coverage,
              "Write a few lanes that together reach all that any did"),
       text("--coverage-exclude", "FILE", options.exclusions, "Leave out what its coverage_off lines name")}};
  const auto choose = [&options](const std::string& names) {
    if (!options.kinds) options.kinds.emplace();
    for (const std::string_view name : split(names, ',')) {
      CoverKind kind{};
      choice("--coverage-kinds", "line|branch|toggle|cover|group", kind, "").take(to_lower(trim(name)));
      options.kinds->add(kind);
    }
  };
  if (has_kinds)
    group.options.push_back({"--coverage-kinds", "A,B,...",
                             "Which of line, branch, toggle, cover and group to count", choose, true});
  return incidental(std::move(group));
}

OptionGroup shard_options(Arguments& arguments) {
  return {"Many machines",
          {incidental(text("--shard", "I/N|auto", arguments.shard,
                           "Run the I-th of N ranges of lanes; {shard} in a result's name becomes I"))}};
}

CommandSyntax run_syntax(Arguments& arguments) {
  Setup& setup = arguments.setup;
  RunOptions& run = arguments.run;
  return {"run",
          "DESIGN STIMULUS [OPTIONS]",
          "Simulate a design",
          "verilane run timer.v --reset rst --cycles 8\n"
          "verilane run fifo.sv fifo_bench.sv -DFIXED --reset rst --random --lanes 100 --cycles 40 --out "
          "rows.npz\n"
          "verilane run cpu.v -DFIXED --load 'ram=programs/*.hex' --until halted --cycles 1000 --no-rows",
          {stimulus_options(setup.stimulus),
           clock_options(setup.model),
           {"Results",
            {four_state_option(arguments),
             result("-o,--out", "FILE", run.rows, ResultKind::Rows, "Write rows to a .csv or .npz file"),
             watch_option(setup), record_option(setup),
             incidental(flag("--no-rows", arguments.no_rows, "Print only the summary")),
             incidental(list("--dump", "MEMORY=DIR", run.dumps, "Write each lane's memory as it ends")),
             report_option(arguments)}},
           coverage_options(run.coverage),
           {"Verdicts",
            {until_option(setup), text("--pass", "COND", setup.model.pass, "What must hold when a lane ends"),
             list("--fail-on", "COND", setup.model.fail_on, "Fail a lane when this holds; repeatable"),
             incidental(number("--max-failures", "N", run.max_failures,
                               "Stop after N lanes have failed or timed out", 1)),
             result("--summary", "FILE.csv", run.summary, ResultKind::Summary, "Write a row for each lane"),
             result("--junit", "FILE", run.junit, ResultKind::Junit, "Write a test case for each lane")}},
           {"Replay",
            {result("--vcd", "FILE", run.vcd, ResultKind::Other,
                    "Write one lane's waveform, with internal signals"),
             fst_option(run.fst),
             incidental(cycle_range("--vcd-window", run.vcd_window, "Only these cycles of it")),
             result("--save-stimulus", "FILE.csv", run.saved_stimulus, ResultKind::Other,
                    "Write one lane's inputs"),
             text("--fault", "FAULT", run.fault, "Plant NAME[BIT]=0, NAME[BIT]=1 or NAME[BIT]@CYCLE")}},
           engine_options(backend_option(setup), setup.engine),
           shard_options(arguments),
           {"Speed", {tune_option(run.tune)}}}};
}

Option seeds_option(SimOptions& sim) {
  return number("--seeds", "N", sim.seeds, "Run each test in N lanes, with random streams of their own", 1);
}

Option tests_option(SimOptions& sim) {
  return text("--tests", "FILE", sim.tests, "A test on each line: its name, then its plusargs");
}

Option map_option(SimOptions& sim) {
  return text("--map", "NAME=PATTERN", sim.map, "A test for each file that matches, which it gets for NAME");
}

/// What ends a lane of a bench, and then `more`.
OptionGroup bench_options(std::string title, SimOptions& sim, std::initializer_list<Option> more) {
  OptionGroup group = {
      std::move(title),
      {list("--fail-text", "TEXT", sim.fail_texts,
            "Fail a lane if a line of its output has this; repeatable"),
       list("--pass-text", "TEXT", sim.pass_texts, "Fail a lane if no line has this; repeatable"),
       flag("--stop-passes", sim.stop_passes, "$stop acts as $finish"),
       text("--timeout", "TIME", sim.timeout, "The simulated time at which a lane has timed out, as in 10ms"),
       {"--lane-memory", "SIZE", "The bound on a lane's strings, queues and calls (default 1G)",
        [&sim](const std::string& size) { sim.limits.heap_bytes = parse_size(size, "--lane-memory"); }}}};
  group.options.insert(group.options.end(), more);
  return group;
}

CommandSyntax sim_syntax(Arguments& arguments) {
  SimOptions& sim = arguments.sim;
  Option seeds = seeds_option(sim);
  seeds.names += ",--lanes";
  return {
      "sim",
      "DESIGN [+PLUSARG...] [OPTIONS]",
      "Run a test bench that makes its own clocks and time",
      "verilane sim adder.v adder_tb.sv +count=20 --vcd adder.vcd\n"
      "verilane sim adder.v adder_tb.sv --seeds 100 --timeout 1ms --pass-text PASS --junit seeds.xml",
      {{"Lanes",
        {std::move(seeds),
         number("--seed", "S", sim.seed, "The seed of all streams, and of {seed} in a plusarg (default 0)"),
         number("--lane", "I", sim.lane, "Only that lane, as it is in the full run"), tests_option(sim),
         map_option(sim), four_state_option(arguments), init_option(arguments.setup.stimulus),
         text("--fault", "FAULT", arguments.run.fault, "Plant NAME[BIT]=0, NAME[BIT]=1 or NAME[BIT]@TICKS")}},
       bench_options("Verdicts", sim,
                     {incidental(number("--max-failures", "N", sim.max_failures,
                                        "Stop after N lanes have failed or timed out", 1))}),
       {"Results",
        {result("--summary", "FILE.csv", sim.summary, ResultKind::Summary, "Write a row for each lane"),
         result("--junit", "FILE", sim.junit, ResultKind::Junit, "Write a test case for each lane"),
         report_option(arguments),
         incidental(
             text("--logs", "DIR", sim.logs, "Keep the text and the files of each lane that does not pass")),
         incidental(flag("--keep-logs", sim.keep_logs, "Keep those of every lane")),
         result("--vcd", "FILE", sim.vcd, ResultKind::Other,
                "Write one lane's waveform, with scopes and memories"),
         fst_option(sim.fst)}},
       coverage_options(sim.coverage),
       engine_options(backend_option(arguments.setup), arguments.setup.engine),
       shard_options(arguments)}};
}

CommandSyntax check_syntax(Arguments& arguments) {
  Setup& setup = arguments.setup;
  return {
      "check",
      "DESIGN [STIMULUS] [OPTIONS]",
      "Simulate on several back ends, and report the first difference",
      "verilane check adder.v --random --lanes 10 --cycles 10 --backends portable,icarus\n"
      "verilane check adder.v adder_tb.sv --seeds 10 --backends interp,portable",
      {stimulus_options(setup.stimulus),
       bench_options(kBenchGroup, arguments.sim,
                     {seeds_option(arguments.sim), tests_option(arguments.sim), map_option(arguments.sim)}),
       clock_options(setup.model),
       {"Rows", {watch_option(setup), record_option(setup), until_option(setup)}},
       {"Comparison",
        {four_state_option(arguments),
         number("--budget", "SECONDS", arguments.check.budget_seconds,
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
      "verilane explain timer.v --hold rst=0 --cycles 100000 --backend avx512\n"
      "verilane explain adder.v --graph netlist",
      {stimulus_options(setup.stimulus),
       clock_options(setup.model),
       {"Rows",
        {four_state_option(arguments), watch_option(setup), record_option(setup), until_option(setup)}},
       {"Instead of the account",
        {flag("--profile", arguments.profile, "Run the job, and print its hot spots and its times"),
         text("--graph", "PASS", arguments.graph, "Print the graph after that pass, or the 'netlist'"),
         number("--source", "KERNEL", arguments.source, "Print that kernel's source; they count from 0")}},
       engine_options(backend_option(setup), setup.engine)}};
}

CommandSyntax emit_syntax(Arguments& arguments) {
  constexpr uint64_t kLeastSharedBytes = 16 << 10;
  constexpr uint64_t kMostSharedBytes = 1 << 20;
  Setup& setup = arguments.setup;
  EmitArguments& emit = arguments.emit;
  Option target = {"--target", "portable|avx2|avx512|cuda", "What the kernel runs on",
                   [&emit](const std::string& name) {
                     choice("--target", "portable|avx2|avx512|cuda", emit.target.emplace(), "").take(name);
                   }};
  target.choices = target.value;
  return {
      "emit",
      "DESIGN [STIMULUS] --target T -o DIR [OPTIONS]",
      "Write a kernel's source and C header, for a program of your own",
      "verilane emit timer.v --target avx2 --prefix timer -o kernel",
      {{"Files",
        {std::move(target), text("-o,--out", "DIR", emit.folder, "The folder to write to"),
         text("--prefix", "P", emit.prefix, "Starts the names of files and functions (default TOP_TARGET)"),
         result("--depfile", "FILE", emit.depfile, ResultKind::Other,
                "Also write a Make rule that names every file read")}},
       {"Kernels",
        {choice("--kernels", kKernelFormNames, setup.engine.form,
                "One lane at a time, or many in planes or words"),
         watch_option(setup), record_option(setup),
         flag("--no-rows", arguments.no_rows, "No output is wanted during the stimulus"),
         number("--gpu-shared-bytes", "N", setup.engine.shared_limit,
                "The shared memory that a block may use (default 49152)", kLeastSharedBytes,
                kMostSharedBytes)}},
       stimulus_options(setup.stimulus),
       clock_options(setup.model)}};
}

CommandSyntax bench_syntax(Arguments& arguments) {
  constexpr uint64_t kMostRepeats = 10'000;
  Setup& setup = arguments.setup;
  BenchOptions& bench = arguments.bench;
  return {
      "bench",
      "DESIGN STIMULUS [OPTIONS]",
      "Time back ends side by side",
      "verilane bench adder.v --random --lanes 10 --cycles 10 --backends portable,interp",
      {stimulus_options(setup.stimulus),
       clock_options(setup.model),
       {"Rows",
        {four_state_option(arguments), watch_option(setup), record_option(setup), until_option(setup),
         incidental(flag("--no-rows", arguments.no_rows, "Record none"))}},
       {"Timing",
        {number("--repeat", "N", bench.repeats, "Runs after the first (default 5)", 1, kMostRepeats),
         number("--budget", "SECONDS", bench.budget_seconds,
                "About how long a slow back end may simulate in each (default 1)"),
         flag("--full", bench.full, "Run the whole job on the slow back ends too"), tune_option(bench.tune),
         report_option(arguments),
         text("--compare", "OLD.json", arguments.earlier_bench, "Set the times beside an earlier report's")}},
       engine_options(backends_option(bench.backends), setup.engine)}};
}

CommandSyntax equiv_syntax(Arguments& arguments) {
  constexpr uint64_t kLongestLatency = 4096;
  Setup& setup = arguments.setup;
  SecondDesign& second = arguments.against;
  Option files = list("--against", "FILE...", second.files, "Its files (default: the first's)");
  files.takes_several = true;
  return {
      "equiv",
      "DESIGN --against FILE... STIMULUS [OPTIONS]",
      "Compare two designs under the same stimulus",
      "verilane equiv adder.v --against select_adder.v --against-define FIXED --exhaustive\n"
      "verilane equiv timer.v --against-define FIXED --reset rst --cycles 100",
      {{"The second design",
        {files, text("--against-top", "NAME", second.top, "Its top module"),
         list("--against-param", "NAME=VALUE", second.parameters, "Its parameters, in place of the first's"),
         list("--against-define", "NAME[=VALUE]", second.defines, "Its macros, in place of the first's")}},
       stimulus_options(setup.stimulus),
       clock_options(setup.model),
       {"Comparison",
        {four_state_option(arguments),
         list("--ignore", "PATTERN", arguments.equiv.ignored, "Leave out these outputs"),
         number("--latency", "N", arguments.equiv.latency, "The second's outputs come N cycles later", 0,
                kLongestLatency),
         watch_option(setup), record_option(setup), report_option(arguments)}},
       shard_options(arguments),
       engine_options(backend_option(setup), setup.engine)}};
}

CommandSyntax faults_syntax(Arguments& arguments) {
  Setup& setup = arguments.setup;
  FaultOptions& faults = arguments.faults;
  return {
      "faults",
      "DESIGN [STIMULUS] [OPTIONS]",
      "Inject one fault a lane, and classify each",
      "verilane faults timer.v --reset rst --cycles 20\n"
      "verilane faults timer.v --reset rst --cycles 20 --model seu --samples 100 --summary upsets.csv\n"
      "verilane faults adder.v adder_tb.sv",
      {{"Faults",
        {choice("--model", "stuck|seu", faults.model, "Stuck bits (the default), or single-event upsets"),
         list("--sites", "PATTERN", faults.sites,
              "The registers to strike, or else the nets, or else the memories"),
         flag("--nets", faults.further.nets, "Strike the nets that match as well as the registers"),
         flag("--memories", faults.further.memories, "Strike the memories that match as well"),
         cycle_range("--at", faults.at, "The cycles, or a bench's ticks, in which upsets strike"),
         number("--samples", "N", faults.samples, "Draw this many faults at random", 1)}},
       {"Outcomes",
        {list("--observe", "PATTERN", faults.observe,
              "The signals that must be right (default: the outputs)"),
         list("--alarm", "PATTERN", faults.alarms, "The signals that rise when a fault is detected"),
         until_option(setup),
         result("--summary", "FILE.csv", faults.summary, ResultKind::Summary, "Write a row for each fault"),
         report_option(arguments)}},
       stimulus_options(setup.stimulus),
       bench_options(kBenchGroup, arguments.sim, {}),
       clock_options(setup.model),
       shard_options(arguments),
       engine_options(backend_option(setup), setup.engine)}};
}

CommandSyntax merge_syntax(Arguments& arguments) {
  RunOptions& run = arguments.run;
  return {"merge",
          "RESULT... [OPTIONS]",
          "Join the results of shards into those of one run, or add up runs' coverage",
          "verilane run adder.v --exhaustive --shard 0/2 --out part{shard}.csv\n"
          "verilane run adder.v --exhaustive --shard 1/2 --out part{shard}.csv\n"
          "verilane merge part*.csv --out all.csv --report all.json",
          {{"Results",
            {result("-o,--out", "FILE", run.rows, ResultKind::Rows,
                    "Write the rows, or else the kind of result that was named"),
             result("--summary", "FILE.csv", run.summary, ResultKind::Summary,
                    "Write a row for each lane or fault"),
             result("--junit", "FILE", run.junit, ResultKind::Junit, "Write a test case for each lane"),
             report_option(arguments)}},
           coverage_options(run.coverage, false)}};
}

CommandSyntax completion_syntax(Arguments& /*arguments*/) {
  return {"completion", "", "Print a script that completes commands and options in bash",
          "source <(verilane completion)"};
}

CommandSyntax doctor_syntax(Arguments& arguments) {
  return {"doctor",
          "",
          "List the tools, instruction sets and GPUs found",
          "verilane doctor",
          {{"Options",
            {flag("--diagnostics", arguments.lists_diagnostics, "List every error and warning instead")}}}};
}

CommandSyntax compile_syntax(Arguments& arguments) {
  return {"compile",
          "DESIGN -o FILE.vlane [--for sim]",
          "Elaborate a design into a file that runs without the front end",
          "verilane compile timer.v -DFIXED -o timer.vlane\n"
          "verilane run timer.vlane --reset rst --cycles 8",
          {{"Options",
            {text("-o,--out", "FILE.vlane", arguments.compiled, "The file to write"),
             choice("--for", "run|sim", arguments.compiled_for,
                    "Read it as hardware (the default), or as a bench for sim")}}}};
}

}  // namespace

std::vector<CommandSyntax> all_syntaxes(Arguments& arguments) {
  std::vector<CommandSyntax> syntaxes;
  for (const auto syntax :
       {run_syntax, sim_syntax, check_syntax, explain_syntax, compile_syntax, emit_syntax, bench_syntax,
        equiv_syntax, faults_syntax, merge_syntax, doctor_syntax, completion_syntax})
    syntaxes.push_back(syntax(arguments));
  return syntaxes;
}

}  // namespace verilane::cli
