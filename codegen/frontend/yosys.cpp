#include "codegen/frontend/yosys.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/frontend/scanning.h"
#include "support/diagnostic.h"
#include "support/memory.h"
#include "support/process.h"
#include "support/text.h"

namespace verilane::frontend {
namespace {

constexpr std::string_view kSlangOptions =
    "-j 1 --no-proc --single-unit --libraries-inherit-macros --ignore-timing --allow-use-before-declare "
    "--unroll-limit 1000000 --max-generate-steps 1000000 --dump-ast --show-parsed-files "
    "-Wno-error=index-oob -Wno-error=range-oob -Wno-error=range-width-oob";

// The attributes would make a `unique case` with no match undefined. Nothing may optimise, or an array's
// copies would differ and x would be exploited. slang makes its own flip-flops and latches, so the slow
// half of `proc` is left out. It also flattens the design, but for modules with inout ports.
constexpr std::string_view kAfterSlang = R"(
attrmap -remove full_case -remove parallel_case
proc_clean; proc_rmdead; proc_prune; proc_init; proc_rom; proc_mux; proc_clean
flatten -noscopeinfo
)";

constexpr std::string_view kAfterOlderReader = R"(
delete verilane_wrapper
hierarchy -auto-top
attrmap -remove full_case -remove parallel_case -remove keep_hierarchy
attrmap -modattr -remove keep_hierarchy
proc -noopt
flatten -noscopeinfo
)";

bool made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.find(c) != kNowhere;
  });
}

bool is_plain(std::string_view text) { return made_of(text, "_-./+="); }

fs::path plain_temp_folder() {
  const fs::path usual = temp_folder();
  return usual.is_absolute() && is_plain(usual.string()) && fs::is_directory(usual) ? usual : "/tmp";
}

/// One argument of a slang command file, where only single quotes stop `$NAME` from being expanded.
std::string quoted_for_slang(std::string_view text) {
  std::string out = "'";
  for (const char c : text) out += c == '\'' ? std::string(R"('"'"')") : std::string(1, c);
  return out + "'\n";
}

std::string macro_definitions(const std::vector<Setting>& defines) {
  std::string text;
  for (const Setting& define : defines) {
    if (!made_of(define.name, "_$(),"))
      throw input_error("bad-option", "", fmt::format("'{}' is not a macro name", define.name));
    text += fmt::format("`define {} ", define.name);
    for (const char c : define.value) text += c == '\n' ? std::string("\\\n") : std::string(1, c);
    text += "\n\n";  // The empty line ends a value whose last character is a backslash.
  }
  return text;
}

/// Instantiating the top gives parameters their Verilog meaning; `chparam` would drop their signs.
std::string wrapper_module(const std::string& top, const std::vector<Setting>& parameters) {
  std::string settings;
  for (const Setting& parameter : parameters)
    settings += fmt::format("{}.\\{} ({})", settings.empty() ? "" : ", ", parameter.name, parameter.value);
  return fmt::format("module verilane_wrapper; \\{} {} top(); endmodule\n", top,
                     settings.empty() ? "" : fmt::format("#({})", settings));
}

/// Moves slang's syntax tree out of the log.
Outline take_outline(std::string& log) {
  const size_t start = log.find("\n{\n");
  const size_t end = log.find("\n}\n", start);
  if (end == kNowhere) return {};
  Outline outline = parse_outline(std::string_view(log).substr(start + 1, end + 1 - start));
  log = log.substr(0, start) + log.substr(end + 2);
  return outline;
}

std::vector<fs::path> files_in_log(std::string_view log) {
  std::vector<fs::path> files;
  for (const std::string_view line : split(log, '\n')) {
    const size_t open = line.find(" file '");
    if (line.starts_with("Parsing ") && open != kNowhere && line.ends_with("'."))
      files.emplace_back(line.substr(open + 7, line.size() - open - 9));
  }
  return files;
}

/// The prerequisites in a make rule, where only spaces are escaped.
std::vector<fs::path> files_in_rule(std::string_view rule) {
  std::vector<fs::path> files;
  std::string name;
  for (const std::string_view part : split(trim(rule.substr(rule.find(':') + 1)), ' ')) {
    name += part;
    if (name.ends_with('\\')) {
      name.back() = ' ';
    } else if (!name.empty()) {
      files.emplace_back(std::exchange(name, ""));
    }
  }
  return files;
}

/// An endless loop or recursion would take all the machine's memory, so Yosys gets only so much.
/// WebAssembly has a bound of its own, and its runtime needs more for compiling Yosys on first use.
ProcessResult run_bounded(Command command, const Sandbox& sandbox) {
  constexpr uint64_t kUsualBytes = uint64_t{3} << 30;
  const uint64_t limit = size_setting("VERILANE_YOSYS_MEMORY", kUsualBytes);
  command.memory_limit = sandbox.is_used() ? 0 : std::min(limit, memory_allowed());
  ProcessResult result = run_process(command);
  if (ran_out_of_memory(result) && command.memory_limit == limit)
    throw input_error(
        "too-large", "",
        fmt::format("Yosys needs more than {} of memory to read the design", format_size(limit)),
        "give each loop a constant bound, and each recursion an end; if the design really is "
        "this large, raise VERILANE_YOSYS_MEMORY, as in 16G");
  // In WebAssembly a failed allocation unwinds the stack, and in a loop it trips this assertion on the way.
  const bool unwound = result.status != 0 && result.output.find("Assert `!entered' failed") != kNowhere;
  if (sandbox.is_used() && (ran_out_of_memory(result) || unwound))
    throw environment_error(
        "out-of-memory", "Yosys as WebAssembly ran out of memory",
        "it has 4 GiB, and reserves more address space than that; give each loop a constant bound, "
        "raise any 'ulimit -v', or set VERILANE_YOSYS to a native Yosys");
  check_resources("Yosys", result);
  return result;
}

/// It ends with a module's last line, or holds no module.
bool is_whole(std::string_view rtlil) {
  return rtlil.ends_with("\nend\n") || (rtlil.ends_with('\n') && rtlil.find("\nmodule ") == kNowhere);
}

}  // namespace

Yosys::Yosys(fs::path program, const DesignSources& sources)
    : program_(std::move(program)), sources_(sources), scratch_(plain_temp_folder()) {
  files_.push_back(write("command-line-macros", macro_definitions(sources.defines)));
  std::set<fs::path> seen;
  for (const fs::path& given : sources.files) {
    const fs::path file = fs::canonical(given);
    if (!seen.insert(file).second) continue;
    // The older reader looks for includes and memory files beside the name that it is given.
    const std::string folder = link(file.parent_path(), fmt::format("folder{}", files_.size()));
    const std::string name = file.filename().string();
    files_.push_back(is_plain(name) ? fmt::format("{}/{}", folder, name)
                                    : link(file, fmt::format("source{}.sv", files_.size())));
    if (!is_plain(name) && sources.reader == Reader::Verilog) include_dirs_.push_back(folder);
  }
  for (const fs::path& folder : sources.include_dirs)
    include_dirs_.push_back(link(folder, fmt::format("include{}", include_dirs_.size())));
  for (const fs::path& folder : sources.library_dirs)
    library_dirs_.push_back(link(folder, fmt::format("library{}", library_dirs_.size())));
  // As in Verilator, library folders and the working directory hold includes too.
  include_dirs_.insert(include_dirs_.end(), library_dirs_.begin(), library_dirs_.end());
  include_dirs_.push_back(link(".", "working-folder"));
}

std::string Yosys::write(const std::string& name, std::string_view text) const {
  write_file(scratch_ / name, text);
  return sandbox_.inside(scratch_ / name);
}

std::string Yosys::link(const fs::path& target, const std::string& name) const {
  if (std::error_code ignored; fs::exists(target, ignored)) {
    fs::create_symlink(fs::relative(target, scratch_.path()),
                       scratch_ / name);  // A sandbox follows no other.
  } else {
    fs::create_directory(scratch_ / name);  // A search path may name folders that do not exist.
  }
  return sandbox_.inside(scratch_ / name);
}

std::string Yosys::slang_command(bool with_user_arguments) const {
  std::string list;
  for (const std::string& folder : include_dirs_) list += fmt::format("-I {}\n", folder);
  for (const std::string& folder : library_dirs_) list += fmt::format("-y {}\n", folder);
  if (!sources_.top.empty()) list += "--top " + quoted_for_slang(sources_.top);
  for (const Setting& parameter : sources_.parameters)
    list += "-G " + quoted_for_slang(parameter.name + "=" + parameter.value);
  for (const std::string& file : files_) list += file + "\n";
  if (with_user_arguments)
    for (const std::string& argument : sources_.reader_arguments) list += quoted_for_slang(argument);
  return fmt::format("read_slang {} -f {}", kSlangOptions, write("arguments", list));
}

YosysRun Yosys::run_slang() const { return run(slang_command(true) + std::string(kAfterSlang)); }

YosysRun Yosys::outline_only() const { return run(slang_command(false) + " --ast-compilation-only\n"); }

YosysRun Yosys::run_older_reader(const std::string& top) const {
  std::string script = "verilog_defaults -add -sv -noblackbox";
  for (const std::string& folder : include_dirs_) script += " -I" + folder;
  if (sources_.reader == Reader::Verilog)
    for (const std::string& argument : sources_.reader_arguments) {
      if (!is_plain(argument))
        throw input_error("bad-option", "", fmt::format("cannot pass '{}' to the older reader", argument),
                          "its arguments may hold only letters, digits and _-./+=");
      script += " " + argument;
    }
  const std::string wrapper = write("command-line-parameters", wrapper_module(top, sources_.parameters));
  for (const std::string& file : files_) script += "\nread_verilog -defer " + file;
  script += fmt::format("\nread_verilog -defer {}\nhierarchy -check -top verilane_wrapper", wrapper);
  for (const std::string& folder : library_dirs_) script += " -libdir " + folder;
  return run(script + std::string(kAfterOlderReader));
}

YosysRun Yosys::run(const std::string& script) const {
  const fs::path netlist = scratch_ / "netlist";
  const fs::path rule = scratch_ / "dependencies";
  const std::string script_file =
      write("script.ys", fmt::format("{}write_rtlil {}\n", script, sandbox_.inside(netlist)));
  ProcessResult result =
      run_bounded({.arguments = {program_, "-Q", "-T", "-E", sandbox_.inside(rule), "-s", script_file},
                   .environment = sandbox_.environment()},
                  sandbox_);
  require_room(scratch_.path());  // Yosys would not say that its netlist was cut short.
  if (result.status != 0 && result.output.find("No such command: read_slang") != kNowhere)
    throw environment_error("yosys-too-old", fmt::format("'{}' has no read_slang", program_.string()),
                            "install Yosys 0.69 or later; ./dev build does");

  YosysRun done = {result.status, sandbox_.outside(std::move(result.output))};
  done.outline = take_outline(done.log);
  std::vector<fs::path> files = files_in_log(done.log);
  if (done.status == 0) {
    if (fs::exists(netlist)) done.rtlil = sandbox_.outside(read_file(netlist));
    if (!is_whole(done.rtlil))
      throw environment_error("tool-failed",
                              fmt::format("'{}' did not write a whole netlist", program_.string()),
                              "set VERILANE_YOSYS to a working Yosys, and TMPDIR to a folder with room");
    std::ranges::move(files_in_rule(sandbox_.outside(read_file(rule))), std::back_inserter(files));
  }
  for (const fs::path& file : files) {
    std::error_code missing;
    const fs::path real = fs::canonical(file, missing);
    if (!missing && real.parent_path() != fs::canonical(scratch_.path())) done.files.push_back(real);
  }
  return done;
}

}  // namespace verilane::frontend
