// Every diagnostic, by name. docs/diagnostics.md is made from this table.
#include <fmt/format.h>

#include "support/diagnostic.h"

namespace verilane {
namespace {

struct Entry {
  std::string_view name;  ///< Empty for the title of the entries that follow.
  std::string_view text;
};

constexpr std::string_view kIntroduction = R"(# Diagnostics

A diagnostic gives a place, a cause and a stable name, and often what to try:

```text
arbiter.v:14: error: combinational loop through 'grant' [comb-loop]
help: put a register on one of these signals
```

Diagnostics go to standard error. The tables group errors by the exit status that they give. This page is
what `verilane doctor --diagnostics` prints.
)";

// clang-format off
constexpr Entry kEntries[] = {
    {"", "The design (status 2)"},
    {"ambiguous-top", "Several modules could be the top. Name one with `--top`."},
    {"assertion", "An assertion has a form that cannot be simulated, such as several clocks."},
    {"bad-file-list", "A `-f` list is not UTF-8, has an open quote or comment, or includes itself."},
    {"bad-graph", "The text form of a graph is malformed."},
    {"bad-memory-file", "A `$readmem` file has a bad digit, address or comment."},
    {"bad-program", "The text form of a program is malformed, or breaks a rule of the program IR."},
    {"bad-vlane", "A `.vlane` file is damaged, or has another format version."},
    {"black-box", "A module has no body."},
    {"call-depth", "Calls are nested more than 100,000 deep, as in a recursion that never ends."},
    {"clock-feedback", "A clock, latch or asynchronous reset depends on itself."},
    {"comb-loop", "Logic feeds itself with no register between."},
    {"conflicting-drivers", "A net has several drivers that do not float."},
    {"dpi-build", "The C files of the DPI imports do not compile or link."},
    {"dpi-missing", "Nothing defines the C function of a DPI import."},
    {"dpi-shared", "Several lanes would call a DPI import that is not `pure`. `--allow-impure-dpi` allows it."},
    {"lane-memory", "A lane's strings, queues, arrays, calls and pending events outgrow its heap."},
    {"memory-file-too-large", "A `$readmem` file does not fit its memory."},
    {"no-design", "No Verilog file was given."},
    {"not-hardware", "A process of a design does what only `verilane sim` can, such as arithmetic on reals that are not constant."},
    {"run-time-error", "As it ran, the design did something that cannot be simulated, such as scanning with a bad format."},
    {"several-clocks", "Several inputs clock registers. Name those to drive with `--clock`."},
    {"timing-control", "A process waits for an event or a delay anywhere but at the head of an `always`."},
    {"too-large", "A signal, a memory, a loop, a kernel or the design is past a [limit](limits.md)."},
    {"undecided-constraint", "`randomize()` could neither meet a constraint nor show that it has no solution, within [the solver's bounds](classes.md#the-solver)."},
    {"unknown-module", "An instance's module has no source."},
    {"unknown-parameter", "`-G` names no parameter of the top module."},
    {"unknown-top", "There is no top module, or none of the name given."},
    {"unsupported", "The source uses a construct that is [refused](verilog.md#what-is-refused). The message names it."},
    {"unsupported-force", "A variable that is forced is also passed by `ref`; or, under a stimulus, one that a combinational block assigns is released elsewhere."},
    {"unsupported-net", "An `inout` port is joined to something that is no net, or a net on a `tran` is forced."},
    {"verilog-error", "The front end rejects the source. The message is its own."},
    {"wrong-reading", "A `.vlane` file that was compiled for `run` was given to `sim`, or the other way round."},

    {"", "Options and stimulus (status 2)"},
    {"bad-condition", "A condition is not `SIGNAL`, `!SIGNAL` or `SIGNAL==VALUE`, joined by `&&`."},
    {"bad-csv", "A CSV file has no header, or a row that does not match it."},
    {"bad-dtype", "An array holds something other than the integers that its port needs."},
    {"bad-image", "A `--load` image is damaged, or cannot be cut into the memory's words."},
    {"bad-npy", "An `.npy` file is damaged."},
    {"bad-npz", "An `.npz` file is damaged."},
    {"bad-option", "An option's value is malformed or out of range."},
    {"bad-shape", "An array's shape does not suit its port or its phase."},
    {"bad-test-list", "A line of `--tests` is not a new name followed by plusargs, or the file has no test."},
    {"bad-usage", "The command is missing or unknown, or an option is missing, repeated or has no value."},
    {"bad-value", "Text that should be a [value](stimulus.md#values) is none."},
    {"bad-vcd", "A VCD file is malformed, has a gap, or lacks a port."},
    {"conflicting-options", "Two options exclude each other, or a result would replace a source, a stimulus file, an image or another result."},
    {"driven-clock", "Stimulus tries to set a clock that verilane drives."},
    {"duplicate-port", "A file sets an input twice."},
    {"image-does-not-fit", "A `--load` image reaches outside its memory."},
    {"lane-count-mismatch", "Options or files state different numbers of lanes."},
    {"missing-lane", "A CSV file has no row for one of its lanes."},
    {"no-cycles", "Nothing says how long to run."},
    {"not-an-input", "Stimulus names an output."},
    {"too-many-cycles", "The run is past the [limit](limits.md)."},
    {"too-many-lanes", "Likewise for lanes, or for the input bits of `--exhaustive`."},
    {"unknown-backend", "There is no back end of that name."},
    {"unknown-memory", "The design has no memory of that name."},
    {"unknown-option", "The command has no such option."},
    {"unknown-port", "The design has no port of that name."},
    {"unknown-signal", "A name or pattern matches no signal."},
    {"unreadable-file", "A file is missing or cannot be read, or a pattern matches none."},
    {"value-too-wide", "A value does not fit its signal."},
    {"vcd-scope", "The design's scope in a VCD file is missing or ambiguous."},

    {"", "Back ends and comparisons (status 2)"},
    {"bad-report", "The file given to `bench --compare` is no report of `bench`, or has another version."},
    {"no-golden-run", "In `faults`, the design does not meet `--until` even with no fault."},
    {"no-source", "A `.vlane` file was given to Icarus, Verilator or `compile --for sim`, or one of format 1 for a fault on a net."},
    {"not-embeddable", "`emit` was given lanes that start differently, or a path that a Make rule cannot name."},
    {"nothing-compared", "A comparison had fewer than two back ends, no outputs, or no known bit."},
    {"own-backends-only", "Icarus or Verilator was given a job that changes the design's logic."},
    {"port-mismatch", "The two designs of `equiv` have different ports."},
    {"reference-name", "A signal's name cannot be spelled in a test bench for Icarus or Verilator."},
    {"reference-random-init", "Icarus or Verilator was given `--init random`."},
    {"reference-rejected", "Icarus or Verilator does not accept the source. Its own messages follow."},

    {"", "The C++ and Python interfaces (`InputError`)"},
    {"bad-shape", "An array's shape does not suit the lanes, the cycles, the signal's width or the memory's depth."},
    {"bad-snapshot", "A snapshot file is damaged, or has another format version."},
    {"not-settable", "A signal is neither an input nor a register."},
    {"simulator-busy", "Two threads, or a signal handler, used one simulator at once."},
    {"snapshot-mismatch", "A snapshot is of another design, or has another number of lanes that differ."},

    {"", "[Shards](clusters.md) (status 2)"},
    {"bad-coverage", "A coverage file that is given to `merge` is damaged."},
    {"bad-exclusion", "A line of the file of `--coverage-exclude` cannot be read."},
    {"bad-shard", "A shard's result or record is damaged or absent, or the record has another format version."},
    {"mismatched-shard", "The results given to `merge` are not all of one job."},
    {"missing-shard", "`merge` lacks a shard, or the kind of result that it was asked for."},
    {"no-launcher", "`--shard auto` finds no launcher, or cannot tell the number of shards."},
    {"repeated-shard", "`merge` was given a shard's result twice."},
    {"shard-collision", "Two shards have one name for their results."},

    {"", "The `syllables` program (status 2)"},
    {"bad-number", "The input holds something other than a decimal number."},
    {"extra-input", "Something follows the last vowel flag."},
    {"missing-number", "The input ends early."},
    {"number-out-of-range", "A number is outside its [range](syllables.md#input)."},
    {"word-too-long", "N is past what the NTT method's modulus makes exact."},

    {"", "The machine (status 3)"},
    {"bench-run-failed", "A run that `bench` started ended in an error. Its own message follows."},
    {"cache-unsafe", "Another user can write to the [cache](limits.md#the-cache), so code from it is not run."},
    {"cache-unwritable", "The cache folder cannot be written. Set `VERILANE_CACHE`."},
    {"cannot-load", "A compiled kernel or a system library cannot be loaded."},
    {"compiler-failed", "The C++ compiler or NVRTC failed on a kernel."},
    {"interpreter-instead", "A note: `auto` would have compiled the bench, but cannot."},
    {"not-folded", "A note: the kernel of a bench spells out each copy of an array, and so compiles slowly."},
    {"cpu-instead", "A note: `auto` would have used the GPU, but it is absent or failed."},
    {"file-system", "The system refused an operation on a file or folder."},
    {"gpu-failed", "The CUDA driver reported an error."},
    {"gpu-memory", "The GPU has too little free memory."},
    {"internal", "A bug in verilane."},
    {"missing-tool", "A program was not found. `verilane doctor` lists them."},
    {"no-gpu", "There is no such GPU, no driver, or no CUDA toolkit."},
    {"no-instruction-set", "This processor cannot run the back end that was named."},
    {"out-of-memory", "The job or a tool needs more memory than it [may have](limits.md#memory)."},
    {"reference-stopped", "Icarus or Verilator ended before the stimulus did, or ended a lane in code that verilane skips."},
    {"tool-failed", "The front end, Icarus, Verilator or a compiler crashed or could not start."},
    {"unwritable-file", "A file cannot be written. The status is 2 if its path is at fault."},

    {"", "Warnings and notes"},
    {"all-discarded", "Every lane broke an assumption."},
    {"assertions-hidden", "`SYNTHESIS` or `translate_off` hides assertions. `-USYNTHESIS` shows them."},
    {"assertion-skipped", "`--skip-unsupported-assertions` left this assertion out."},
    {"backend-skipped", "`check` or `bench` left out a reference that cannot run the job."},
    {"cells-merged", "In a [large netlist](limits.md#large-netlists), the nets inside cells cannot be watched, covered or struck by faults."},
    {"comb-latch", "An `always_comb` block makes a latch."},
    {"display-ignored", "`$display` prints nothing in a run of several lanes, or on Icarus or Verilator."},
    {"file-skipped", "A C++ harness, a `.vlt` file, or a C file that no DPI import needs is left out."},
    {"icarus-differs", "Icarus would take [another include](other-tools.md#where-verilator-differs) for the same list."},
    {"ignored-option", "`--frontend`, a `--frontend-arg`, `--no-timing` or another tool's `+word+` has no effect."},
    {"ignored-task", "`$dumplimit`, or a task that records waveforms or activity for another tool, has no effect."},
    {"image-shared", "Two memories that are loaded from one ELF file get the same part of it."},
    {"lanes-alike", "`sim` runs several seeds of a bench that uses none."},
    {"log-cut-short", "A lane printed more than its log in `--logs` may hold."},
    {"map-unused", "A lane never opened the file that `--map` replaces."},
    {"memory-file-bytes", "A memory file looks like the bytes of `objcopy -O verilog`, but the memory has wider words."},
    {"memory-file-short", "A memory file or `--load` image has no words, or too few for the range that the call gives."},
    {"memory-not-shown", "A waveform leaves out the deepest memories."},
    {"no-assertions", "The source has assertions, but macros or options have removed them all."},
    {"no-srun", "`--shard auto` is in a Slurm job of several tasks, but `srun` did not start it."},
    {"not-mergeable", "A shard's rows go to a pipe, a terminal or a log, where no record can lie beside them."},
    {"one-lane-shown", "`--vcd`, `--fst` or `--save-stimulus` chose one of several lanes."},
    {"other-random-numbers", "A reference draws other random numbers than our back ends, so its lanes are other lanes."},
    {"other-job", "The report given to `bench --compare` is of a job of another size."},
    {"out-of-events", "A bench ended with no `$finish`."},
    {"queue-reference", "A task's `ref` argument is an element of a queue. It keeps to that index if elements before it come or go."},
    {"sensitivity-list", "A sensitivity list without edges is read as `@*`."},
    {"shard-replaced", "A result replaces that of another shard of the same job."},
    {"shared-static", "A static subroutine can read what an earlier call left, and several processes or nested calls use it. They do not all share that value."},
    {"coverage-ignored", "Part of a covergroup is not in the coverage, such as a default sequence or a value that is out of range."},
    {"sim-only", "Under a stimulus, a `final` block, `$dumpvars`, a write to a file or a later print of an `initial` block is left out."},
    {"specify-ignored", "Path delays, timing checks and `$sdf_annotate` have no effect."},
    {"statements-dropped", "`emit` left out assertions, assumptions, cover points or `$display`."},
    {"strength-ignored", "`%v`, or a MOS switch on a net, takes a weaker value for a strong one."},
    {"tuned", "What `--tune` kept, or why it tried nothing."},
    {"tuning-rejected", "`--tune` dropped a candidate that failed or gave other results."},
    {"two-state", "A bench tests for x or z, or keeps z in a variable, and runs without `--four-state`."},
    {"undefined-read", "Before a mismatch, the lane read out of range or divided by zero."},
    {"uninitialised-read", "A mismatch depends on state that has no initial value."},
    {"vcd-bit-order", "A VCD file has a vector as single bits, in an order that could mean two things."},
    {"vcd-same-edge", "In a VCD file, inputs change [as the clock rises](stimulus.md#vcd), and may have come before the edge."},
    {"verilator-differs", "Verilator would read the same command line [otherwise](other-tools.md#where-verilator-differs)."},
    {"verilog-warning", "The front end warns of the source. The message is its own."},
    {"waves-incomplete", "A waveform lacks a large memory, or the variables of a late `$dumpvars`."},
    {"x-origin", "A lane failed after it had tested an x or z. This names where that began."},
    {"zero-delay", "A delay is too short for its module's time precision, and rounds to 0."},
};
// clang-format on

}  // namespace

std::string diagnostics_page() {
  std::string page(kIntroduction);
  for (const auto& [name, text] : kEntries)
    page += name.empty() ? fmt::format("\n## {}\n\n| Name | Cause |\n| --- | --- |\n", text)
                         : fmt::format("| `{}` | {} |\n", name, text);
  return page;
}

}  // namespace verilane
