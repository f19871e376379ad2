#include "codegen/frontend/other_simulators.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/file_blocks.h"
#include "support/text.h"

namespace verilane {
namespace {

// As patterns, without their dashes. None changes what a design does, but for what x becomes in two states.
constexpr std::string_view kIdleFlags =
    "cc sc exe main build binary lint-only verilate timing assert assert-case sv O0 O1 O2 O3 MMD MP Wall "
    "Wpedantic "
    "Wno-* Wwarn-* Werror-* Wfuture-* fno-* trace trace-fst trace-fst-thread trace-vcd trace-saif "
    "trace-structs "
    "trace-params trace-underscore trace-coverage trace-top coverage coverage-line coverage-toggle "
    "coverage-user "
    "coverage-expr coverage-fsm coverage-underscore coverage-per-instance public public-flat-rw "
    "public-params "
    "public-ignore private vpi savable flatten hierarchical autoflush aslr decoration emit-accessors pins64 "
    "pins-uint8 pins-sc-* pins-inout-enables prof-c prof-cfuncs prof-exec prof-pgo protect-ids quiet quiet-* "
    "relative-includes report-unoptflat runtime-debug debug debug-check skip-identical stats stats-vars "
    "std-waiver "
    "stop-fail structs-packed threads-coarsen unlimited-stack waiver-multiline x-initial-edge "
    "sched-zero-delay "
    "g1995 g2001 g2001-noconfig g2005 g2005-sv g2009 g2012 gassertions gsupported-assertions gspecify "
    "gno-specify "
    "grelative-include gno-relative-include gstrict-expr-width gxtypes gno-xtypes gio-range-error "
    "gno-io-range-error "
    "Wanachronisms Wimplicit Wimplicit-dimensions Wmacro-redefinition Wportbind Wselect-range Wtimescale "
    "Winfloop "
    "Wsensitivity-* Wfloating-nets tvvp Ttyp bbox-sys bbox-unsup";
constexpr std::string_view kIdleWithValue =
    "Mdir o N prefix mod-prefix l2-name main-top-name make MAKEFLAGS compiler compiler-include FI "
    "build-dep-bin "
    "build-jobs verilate-jobs threads threads-dpi threads-max-mtasks trace-threads trace-depth "
    "trace-max-array "
    "trace-max-width coverage-max-width coverage-expr-max output-split output-split-cfuncs "
    "output-split-ctrace "
    "output-groups comp-limit-* converge-limit error-limit expand-limit gate-stmts if-depth inline-mult "
    "inline-cfuncs localize-max-size max-num-width pins-bv public-depth reloop-limit replication-limit "
    "unroll-count "
    "unroll-limit unroll-stmts unused-regexp waiver-output decorations instr-count-dpi clk no-clk x-assign "
    "x-initial default-language language";

bool is_among(std::string_view patterns, std::string_view name) {
  return std::ranges::any_of(split(patterns, ' '),
                             [&](std::string_view each) { return matches_pattern(each, name); });
}

/// What stands between the quotes or brackets after each such directive, but for those after `//`.
std::vector<std::string_view> included_names(std::string_view text, std::string_view directive) {
  std::vector<std::string_view> names;
  for (size_t at = 0; (at = text.find(directive, at)) != std::string_view::npos; ++at) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    const size_t open = line.find_first_of("\"<") + 1;
    const std::string_view before = text.substr(0, at).substr(text.rfind('\n', at) + 1);
    if (open != 0 && before.find("//") == std::string_view::npos)
      names.push_back(line.substr(open, line.find_first_of("\">", open) - open));
  }
  return names;
}

bool expands(std::string_view text, const std::string& macro) {
  for (size_t at = 0; (at = text.find('`' + macro, at)) != std::string_view::npos; ++at) {
    const std::string_view next = text.substr(at + 1 + macro.size(), 1);
    if (next.empty() ||
        (std::isalnum(static_cast<unsigned char>(next[0])) == 0 && next != "_" && next != "$"))
      return true;
  }
  return false;
}

fs::path first_with(const std::vector<fs::path>& folders, std::string_view name) {
  std::error_code ignored;
  for (const fs::path& folder : folders)
    if (fs::is_regular_file(folder / name, ignored)) return (folder / name).lexically_normal();
  return {};
}

void compare_includes(const DesignArguments& arguments, const fs::path& file, std::string_view text,
                      std::set<std::string>& differences) {
  std::vector<fs::path> ours = {file.parent_path()};
  for (const auto* folders : {&arguments.sources.include_dirs, &arguments.sources.library_dirs})
    ours.insert(ours.end(), folders->begin(), folders->end());
  std::vector<fs::path> theirs = arguments.is_for_icarus ? arguments.sources.include_dirs : arguments.folders;
  theirs.emplace(arguments.is_for_icarus ? theirs.begin() : theirs.end(), ".");
  for (const std::string_view name : included_names(text, "`include")) {
    const fs::path taken = first_with(ours, name);
    const fs::path other = first_with(theirs, name);
    if (!taken.empty() && !other.empty() && taken != other && read_file(taken) != read_file(other))
      differences.insert(fmt::format("the include \"{}\" is '{}' here, and would be '{}' for {}", name,
                                     fs::proximate(taken).string(), other.string(),
                                     arguments.is_for_icarus ? "Icarus" : "Verilator"));
  }
}

/// For a module's file that was found by its name.
void compare_modules(const DesignArguments& arguments, const fs::path& file,
                     std::set<std::string>& differences) {
  const auto is_it = [&](const fs::path& other) {
    std::error_code ignored;
    return fs::equivalent(other, file, ignored);
  };
  const std::string name = file.filename();
  fs::path other;
  for (const fs::path& folder : arguments.folders)
    for (const fs::path& ending : {file.extension(), fs::path(".v"), fs::path(".sv")})
      if (other.empty()) other = first_with({folder}, fs::path(name).replace_extension(ending).native());
  if (std::ranges::none_of(arguments.sources.files, is_it) &&
      is_it(first_with(arguments.sources.library_dirs, name)) && !other.empty() &&
      read_file(other) != read_file(file))
    differences.insert(fmt::format("'{}' is read here, and Verilator would read '{}'",
                                   fs::proximate(file).string(), other.string()));
}

}  // namespace

std::optional<bool> idle_option(std::string_view word, bool is_in_list) {
  if (!word.starts_with('-')) return std::nullopt;
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  if (!is_in_list && is_among("o coverage threads clk", word))
    return std::nullopt;  // They would be taken for ours.
  if (is_among(kIdleWithValue, word)) return true;
  const bool is_negated = word.starts_with("no-") && word != "no-timing" && !word.starts_with("no-assert");
  return is_among(kIdleFlags, word.substr(is_negated ? 3 : 0)) ? std::optional(false) : std::nullopt;
}

bool is_harness(const fs::path& file) {
  if (!file.extension().string().starts_with(".c")) return false;
  const std::string text = read_file(file);
  return std::ranges::any_of(included_names(text, "#include"), [&](std::string_view name) {
    return name.starts_with("verilated") ||
           (name.starts_with('V') &&
            (text.find(" main(") != std::string::npos || text.find("\nmain(") != std::string::npos));
  });
}

std::vector<Diagnostic> remarks_on(const DesignArguments& arguments, std::span<const SourceFile> files_read,
                                   bool imports_c) {
  std::vector<Diagnostic> remarks = arguments.remarks;
  for (const fs::path& file : arguments.foreign.files)
    if (!imports_c || is_harness(file))
      remarks.push_back({Severity::Note, "file-skipped", file,
                         imports_c ? "this is skipped, as a harness for Verilator"
                                   : "this is skipped: C is used only for the DPI imports that sim calls"});
  std::set<std::string> differences;
  for (const SourceFile& file : files_read) {
    if (!file.readmem_name.empty()) continue;
    const MappedFile source(file.path);
    compare_includes(arguments, file.path, source.bytes(), differences);
    if (!arguments.is_for_icarus) compare_modules(arguments, file.path, differences);
    for (const std::string& macro : arguments.bare_macros)
      if (!arguments.is_for_icarus && expands(source.bytes(), macro))
        differences.insert(fmt::format(
            "the macro {0} is 1 here, and would be empty for Verilator; write {0}=1 or {0}=", macro));
  }
  for (const std::string& difference : differences)
    remarks.push_back({Severity::Warning, arguments.is_for_icarus ? "icarus-differs" : "verilator-differs",
                       "", difference});
  return remarks;
}

}  // namespace verilane
