#include "codegen/frontend/yosys.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/diagnostic.h"
#include "support/process.h"
#include "support/text.h"

namespace verilane::frontend {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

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
  std::error_code ignored;
  const fs::path usual = fs::temp_directory_path(ignored);
  return usual.is_absolute() && is_plain(usual.string()) ? usual : "/tmp";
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

}  // namespace

Yosys::Yosys(fs::path program, const DesignSources& sources)
    : program_(std::move(program)), sources_(sources), scratch_(plain_temp_folder()) {
  files_.push_back(scratch_ / "command-line-macros");
  write_file(files_.back(), macro_definitions(sources.defines));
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
  include_dirs_.emplace_back(".");
}

std::string Yosys::link(const fs::path& target, const std::string& name) const {
  if (std::error_code ignored; fs::exists(target, ignored)) {
    fs::create_symlink(fs::absolute(target), scratch_ / name);
  } else {
    fs::create_directory(scratch_ / name);  // A search path may name folders that do not exist.
  }
  return scratch_ / name;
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
  write_file(scratch_ / "arguments", list);
  return fmt::format("read_slang {} -f {}", kSlangOptions, (scratch_ / "arguments").string());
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
  const fs::path wrapper = scratch_ / "command-line-parameters";
  write_file(wrapper, wrapper_module(top, sources_.parameters));
  for (const std::string& file : files_) script += "\nread_verilog -defer " + file;
  script += fmt::format("\nread_verilog -defer {}\nhierarchy -check -top verilane_wrapper", wrapper.string());
  for (const std::string& folder : library_dirs_) script += " -libdir " + folder;
  return run(script + std::string(kAfterOlderReader));
}

YosysRun Yosys::run(const std::string& script) const {
  const fs::path netlist = scratch_ / "netlist";
  const fs::path rule = scratch_ / "dependencies";
  write_file(scratch_ / "script.ys", fmt::format("{}write_rtlil {}\n", script, netlist.string()));
  ProcessResult result = run_process({{program_, "-Q", "-T", "-E", rule, "-s", scratch_ / "script.ys"}});
  if (result.status != 0 && result.output.find("No such command: read_slang") != kNowhere)
    throw environment_error("yosys-too-old", fmt::format("'{}' has no read_slang", program_.string()),
                            "install Yosys 0.69 or later; ./dev build does");

  YosysRun done = {result.status, std::move(result.output)};
  done.outline = take_outline(done.log);
  std::vector<fs::path> files = files_in_log(done.log);
  if (done.status == 0) {
    done.rtlil = read_file(netlist);
    std::ranges::move(files_in_rule(read_file(rule)), std::back_inserter(files));
  }
  for (const fs::path& file : files) {
    std::error_code missing;
    const fs::path real = fs::canonical(file, missing);
    if (!missing && real.parent_path() != fs::canonical(scratch_.path())) done.files.push_back(real);
  }
  return done;
}

}  // namespace verilane::frontend
