#include "codegen/frontend/yosys_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "codegen/frontend/scanning.h"
#include "support/process.h"
#include "support/text.h"

namespace verilane::frontend {
namespace {

struct Marker {
  std::string_view text;
  Severity severity;
  bool quotes_source;  ///< slang follows a message with the line and a caret.
};

constexpr std::array kMarkers = {
    Marker{"fatal error: ", Severity::Error, true}, Marker{"error: ", Severity::Error, true},
    Marker{"warning: ", Severity::Warning, true}, Marker{"ERROR: ", Severity::Error, false},
    Marker{"Warning: ", Severity::Warning, false}};

/// Messages about things that we go on to handle, or that only repeat an earlier one.
constexpr std::array<std::string_view, 9> kNoise = {
    "high-impedance state",      "limited support for tri-state",
    "with list of registers",    "Complex async reset",
    "Design elaboration failed", "Compilation failed",
    "Latch inferred for signal", "load value missing",
    "-Wunconnected-output-port",
};

struct Advice {
  std::string_view mention;
  std::string_view name;
  std::string_view help;
};

constexpr std::array kAdvice = {
    Advice{"multiple asynchronous loads", "async-set-clear", "try --frontend verilog"},
    Advice{"non-edge sensitivity", "sensitivity-list",
           "every such list is read as @*; where one is incomplete, other simulators will differ"},
    Advice{"unsupported SVA", "assertion",
           "write it with $past and no sequence operators, or drop all assertions with "
           "--frontend-arg=--ignore-assertions"},
    Advice{"unknown module", "unknown-module", "name its file, or its folder with -y"},
    Advice{"is not part of the design", "unknown-module", "name its file, or its folder with -y"},
    Advice{"not a valid top-level module", "unknown-top", ""},
    Advice{"is too large", "too-large", ""},
    Advice{"exceeds maximum", "too-large", ""},
    Advice{"is out of allowed range", "too-large", "an array's bounds must fit in 32 bits"},
    Advice{"exceeded maximum depth", "too-large", "look for a recursion that does not end"},
    Advice{"exceeded maximum", "too-large", ""},
    Advice{"maximum step limit", "too-large", "look for a loop that does not end"},
    Advice{"unroll limit", "too-large", "give the loop a constant bound"},
    Advice{"task '$onehot", "verilog-error", "compare $countones with 1"},
    Advice{"task '$rose", "verilog-error", "write it with $past"},
    Advice{"task '$fell", "verilog-error", "write it with $past"},
    Advice{"task '$stable", "verilog-error", "write it with $past"},
    Advice{"task '$isunknown", "verilog-error", "it is always 0 in two states"},
    Advice{"unsupported system task", "verilog-error",
           "put it inside `ifndef SYNTHESIS; --until replaces $finish, assert or --fail-on replaces $error "
           "and $fatal, and --vcd replaces $dumpvars"},
};

/// "FILE:LINE" or "FILE:LINE:COLUMN", with the user's name for the file; empty for any other text.
std::optional<std::string> parse_place(std::string_view text, const SourceMap& source_map) {
  size_t end = text.size();
  for (int part = 0; part < 2; ++part) {
    const size_t colon = text.substr(0, end).find_last_not_of("0123456789.-");
    if (colon == kNowhere || text[colon] != ':' || colon + 1 == end) break;
    end = colon;
  }
  if (end == text.size()) return std::nullopt;
  const fs::path file = text.substr(0, end);
  if (file.filename().string().starts_with("command-line-") || file == "<command-line>") return "";
  const std::string_view numbers = text.substr(end);
  return source_map.spelling(file) + std::string(numbers.substr(0, numbers.find('.')));
}

std::optional<Diagnostic> parse_message(std::span<const std::string_view> lines,
                                        const SourceMap& source_map) {
  const std::string_view line = lines[0];
  for (const Marker& marker : kMarkers) {
    const size_t at = line.find(marker.text);
    if (at == kNowhere) continue;
    std::optional<std::string> place = "";
    if (at > 0) place = at > 2 ? parse_place(line.substr(0, at - 2), source_map) : std::nullopt;
    if (!place) continue;
    Diagnostic diagnostic = {marker.severity,
                             marker.severity == Severity::Error ? "verilog-error" : "verilog-warning", *place,
                             std::string(line.substr(at + marker.text.size()))};
    if (marker.quotes_source && lines.size() > 2 && lines[2].find('^') != kNowhere)
      diagnostic.detail = fmt::format("{}\n{}", lines[1], lines[2]);
    return diagnostic;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Diagnostic> diagnostics_in(std::string_view log, const SourceMap& source_map) {
  std::vector<Diagnostic> found;
  const std::vector<std::string_view> lines = split(log, '\n');
  for (size_t i = 0; i < lines.size(); ++i) {
    std::optional<Diagnostic> diagnostic = parse_message(std::span(lines).subspan(i), source_map);
    if (!diagnostic) continue;
    if (!diagnostic->detail.empty()) i += 2;
    const auto mentions = [&](std::string_view text) { return diagnostic->message.find(text) != kNowhere; };
    if (std::ranges::any_of(kNoise, mentions)) continue;
    const auto* advice = std::ranges::find_if(kAdvice, mentions, &Advice::mention);
    if (advice != kAdvice.end()) {
      diagnostic->name = advice->name;
      diagnostic->help = advice->help;
    }
    found.push_back(std::move(*diagnostic));
  }
  return found;
}

Error failure_of(int status, std::string_view log, const SourceMap& source_map) {
  std::vector<Diagnostic> errors = diagnostics_in(log, source_map);
  std::erase_if(errors, [](const Diagnostic& found) { return found.severity != Severity::Error; });
  if (errors.empty()) {
    constexpr size_t kTail = 1000;
    return environment_error("tool-failed", fmt::format("Yosys ended with {}", describe_status(status)),
                             status == 128 + SIGSEGV
                                 ? "a recursion that does not end can crash it, as can an enum declared "
                                   "inside a struct or a port list, which needs a typedef"
                                 : "",
                             std::string(log.substr(log.size() - std::min(log.size(), kTail))));
  }
  Diagnostic first = errors.front();
  for (Diagnostic& other : std::span(errors).subspan(1)) {
    other.help.clear();
    first.detail += (first.detail.empty() ? "" : "\n") + to_string(other);
  }
  return {Fault::Input, std::move(first)};
}

}  // namespace verilane::frontend
