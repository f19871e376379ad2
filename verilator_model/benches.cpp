#include "verilator_model/benches.h"

#include <fmt/core.h>

#include "sim/formats/csv_text.h"
#include "support/diagnostic.h"
#include "support/text.h"
#include "support/tools.h"
#include "verilator_model/source_links.h"
#include "verilator_model/verilator_compile.h"

namespace verilane {
namespace {

using Kind = ReferenceOutput::Item::Kind;

/// Our own lines are this, a word and a time.
constexpr std::string_view kMark = "\001verilane ";

constexpr std::string_view kIcarusWatcher = R"(`timescale {0} / {0}
module verilane_watcher;
  reg [63:0] limit;
  initial if ($value$plusargs("verilane_timeout=%d", limit)) begin
    #(limit + 1) $display("\001verilane timeout %0d", limit);
    $finish(0);
  end
  final $display("\001verilane end %0d", $time);
endmodule
)";

constexpr std::string_view kVerilatorMain = R"(#include <cinttypes>
#include "Vbench.h"
#include "verilated_timing.cpp"
static void mark(const char* word, uint64_t time) { std::printf("\001verilane %s %" PRIu64 "\n", word, time); }
static void end(const char* word, const char* file, int line) {
  VerilatedContext& context = *Verilated::threadContextp();
  if (!context.gotFinish()) std::printf("\001verilane %s %" PRIu64 " %s:%d\n", word, context.time(), file, line);
  context.gotFinish(true);
}
void vl_finish(const char* file, int line, const char*) { end("finish", file, line); }
void vl_stop(const char* file, int line, const char*) { end("stop", file, line); }
void vl_fatal(const char* file, int line, const char*, const char* message) {
  std::printf("%s:%d: %s\n", file, line, message);
  std::exit(3);
}
int main(int argc, char** argv) {
  VerilatedContext context;
  context.commandArgs(argc, argv);
  const char* const limit = std::strchr(context.commandArgsPlusMatch("verilane_timeout="), '=');
  const uint64_t timeout = limit != nullptr ? std::strtoull(limit + 1, nullptr, 10) : UINT64_MAX;
  Vbench bench(&context, "");
  for (bench.eval(); !context.gotFinish() && bench.eventsPending(); bench.eval()) {
    if (bench.nextTimeSlot() > timeout) {
      mark("timeout", timeout);
      break;
    }
    context.time(bench.nextTimeSlot());
  }
  bench.final();
  mark("end", context.time());
}
)";

std::optional<uint64_t> number_after(std::string_view text, std::string_view start) {
  const size_t at = text.find(start);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + start.size());
  return parse_decimal(text.substr(0, text.find_first_not_of("0123456789")));
}

/// Takes "path:line: " off the front.
std::string take_place(std::string_view& text) {
  const size_t end = std::min(text.find(": "), text.size());
  const std::string place = fs::path(text.substr(0, end)).filename();
  text.remove_prefix(std::min(end + 2, text.size()));
  return place;
}

/// Both simulators print their own messages among the bench's, even in the middle of a line.
class OutputReader {
 public:
  ReferenceOutput read(std::string_view rest) {
    while (!rest.empty()) {
      const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      rest.remove_prefix(line.size());
      if (!read_mark(line) && !read_icarus(line, rest) && !read_verilator(line)) add_text(line);
    }
    return std::move(output_);
  }

  bool has_ended = false;

 private:
  void add_text(std::string_view text) {
    if (output_.items.empty() || output_.items.back().kind != Kind::Text) output_.items.emplace_back();
    output_.items.back().text += text;
  }

  /// Leaves the line from that text on.
  bool skip_to(std::string_view& line, std::string_view text) {
    const size_t at = line.find(text);
    if (at == std::string_view::npos) return false;
    add_text(line.substr(0, at));
    line = trim(line.substr(at));
    return true;
  }

  bool read_mark(std::string_view line) {
    if (!skip_to(line, kMark)) return false;
    const std::vector<std::string_view> words = split(line, ' ');
    const uint64_t time = number_after(line.substr(kMark.size()), " ").value_or(0);
    has_ended |= words[1] == "end";
    if (words[1] == "end") output_.end_time = time;
    if (words[1] != "end")
      output_.items.push_back({words[1] == "timeout" ? Kind::Timeout
                               : words[1] == "stop"  ? Kind::Stop
                                                     : Kind::Finish,
                               "", fs::path(words.back()).filename(), time});
    return true;
  }

  bool read_icarus(std::string_view line, std::string_view& rest) {
    for (const auto& [word, kind] : {std::pair("ERROR: ", Kind::Error),
                                     {"FATAL: ", Kind::Fatal},
                                     {"WARNING: ", Kind::Note},
                                     {"INFO: ", Kind::Note}}) {
      if (!skip_to(line, word + std::string(kLinkPrefix))) continue;
      line.remove_prefix(std::string_view(word).size());
      const std::string where = take_place(line);
      const bool has_time = trim(rest.substr(0, rest.find('\n'))).starts_with("Time: ");
      // With no time, it is a complaint of a task such as $readmemh.
      output_.items.push_back({has_time ? kind : Kind::Note, std::string(line), where,
                               has_time ? number_after(rest, "Time: ") : std::nullopt});
      if (has_time) std::ignore = take_line(rest);
      return true;
    }
    if (line.starts_with("VCD info: ")) return true;
    if (line.find(" called at ") == std::string_view::npos || !skip_to(line, kLinkPrefix)) return false;
    const std::string where = take_place(line);
    output_.items.push_back(
        {line.starts_with("$stop") ? Kind::Stop : Kind::Finish, "", where, number_after(line, "called at ")});
    return true;
  }

  bool read_verilator(std::string_view line) {
    for (const auto& [word, kind] : {std::pair("%Error: ", Kind::Error),
                                     {"%Fatal: ", Kind::Fatal},
                                     {"%Warning: ", Kind::Note},
                                     {"-Info: ", Kind::Note}}) {
      const size_t at = line.find(word);
      const size_t start = at == 0                              ? 0
                           : line.substr(0, at).ends_with("] ") ? line.rfind('[', at)
                                                                : std::string_view::npos;
      if (at == std::string_view::npos || start == std::string_view::npos) continue;
      add_text(line.substr(0, start));
      line = trim(line.substr(at + std::string_view(word).size()));
      const std::string where = take_place(line);
      if (line.starts_with("Assertion failed in ")) take_place(line);
      output_.items.push_back({at == 0 ? Kind::Note : kind, std::string(line), where});
      return true;
    }
    return false;
  }

  ReferenceOutput output_;
};

std::vector<std::string> icarus_arguments(const ReferenceBench& bench) {
  std::vector<std::string> arguments = {
      require_tool(Tool::Iverilog), "-g2012", "-gassertions", "-grelative-include",
      "-gstrict-expr-width",        "-Y.sv",  "-o../bench",   "-sverilane_watcher"};
  for (const std::string& top : bench.tops) {
    arguments.push_back("-s" + top);
    for (const auto& [name, value] : bench.sources.parameters)
      arguments.push_back(fmt::format("-P{}.{}={}", top, name, value));
  }
  return arguments;
}

std::vector<std::string> verilator_arguments(const ReferenceBench& bench) {
  std::vector<std::string> arguments = {"--cc",       "--timing",    "--assert",
                                        "-O3",        "--prefix",    "Vbench",
                                        "--Mdir",     ".",           "--relative-includes",
                                        "-Wno-fatal", "-Wno-lint",   "-Wno-style",
                                        "--x-assign", "0",           "--x-initial",
                                        "0",          "--timescale", "1s/1s"};
  if (bench.tops.size() == 1) arguments.insert(arguments.end(), {"--top-module", bench.tops[0]});
  for (const auto& [name, value] : bench.sources.parameters)
    arguments.push_back(fmt::format("-G{}={}", name, value));
  return arguments;
}

}  // namespace

ReferenceProgram::ReferenceProgram(const ReferenceBench& bench, const Cache& cache)
    : is_icarus_(bench.simulator == ReferenceBench::Simulator::Icarus) {
  DesignSources sources = bench.sources;
  sources.undefines.emplace_back("SYNTHESIS");
  const std::vector<std::string> arguments =
      is_icarus_ ? icarus_arguments(bench) : verilator_arguments(bench);
  const std::string own = is_icarus_ ? fmt::format(kIcarusWatcher, bench.tick) : std::string(kVerilatorMain);
  Digest key = source_digest(sources, read_source_text(sources, bench.files_read)).add(own);
  for (const std::string& argument : arguments) key.add(argument);
  is_icarus_ ? void(key.add_program(arguments[0])) : add_toolchain(key);
  const auto build = [&](const fs::path& folder) {
    const fs::path scratch = folder / "scratch";
    fs::create_directory(scratch);
    if (!is_icarus_) {
      translate("Verilator", sources, verilator_command(arguments, scratch));
      return compile_model(scratch, own, folder / "bench", cache);
    }
    // It comes last, so that its time scale reaches no other file.
    write_file(sources.files.emplace_back(folder / "watcher.sv"), own);
    translate("Icarus", sources, {arguments, scratch, {"TMP=.", "TEMP=."}});
  };
  program_ = cache.obtain(is_icarus_ ? "icarus" : "verilator", key.hex(), build) / "bench";
}

ReferenceOutput ReferenceProgram::run(std::vector<std::string> plusargs, uint32_t seed,
                                      std::optional<uint64_t> timeout, const fs::path& directory) const {
  Command command{{program_}, directory};
  if (is_icarus_) command.arguments = {require_tool(Tool::Vvp), "-n", program_, "-none"};
  if (!is_icarus_) plusargs.push_back(fmt::format("verilator+seed+{}", seed % INT32_MAX + 1));
  if (timeout) plusargs.push_back(fmt::format("verilane_timeout={}", *timeout));
  for (const std::string& plusarg : plusargs) command.arguments.push_back('+' + plusarg);
  const ProcessResult result = run_process(command);
  const std::string name = is_icarus_ ? "Icarus" : "Verilator";
  check_survived(name, result, directory);
  OutputReader reader;
  ReferenceOutput output = reader.read(result.output);
  if (!reader.has_ended)
    throw environment_error("reference-stopped",
                            fmt::format("{} ended before the bench did, with status {}", name, result.status),
                            "choose another back end", last_of(result.output));
  return output;
}

}  // namespace verilane
