#include "support/diagnostic.h"

#include <fmt/core.h>

#include <array>

namespace verilane {

std::string to_string(const Diagnostic& diagnostic) {
  constexpr std::array kSeverities = {"note", "warning", "error"};
  std::string text = diagnostic.where.empty() ? "" : diagnostic.where + ": ";
  text += fmt::format("{}: {} [{}]", kSeverities.at(static_cast<size_t>(diagnostic.severity)),
                      diagnostic.message, diagnostic.name);
  if (!diagnostic.detail.empty())
    text += "\n" + diagnostic.detail.substr(0, diagnostic.detail.find_last_not_of('\n') + 1);
  if (!diagnostic.help.empty()) text += "\nhelp: " + diagnostic.help;
  return text;
}

Error::Error(Fault fault, Diagnostic diagnostic)
    : std::runtime_error(to_string(diagnostic)), fault_(fault), diagnostic_(std::move(diagnostic)) {}

Error input_error(std::string name, std::string where, std::string message, std::string help) {
  return {Fault::Input,
          {Severity::Error, std::move(name), std::move(where), std::move(message), {}, std::move(help)}};
}

Error environment_error(std::string name, std::string message, std::string help, std::string detail) {
  return {Fault::Environment,
          {Severity::Error, std::move(name), {}, std::move(message), std::move(detail), std::move(help)}};
}

Error internal_error(std::string message, std::string detail) {
  return environment_error("internal", std::move(message), "this is a bug in verilane; please report it",
                           std::move(detail));
}

}  // namespace verilane
