#pragma once
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace verilane {

struct Command {
  std::vector<std::string> arguments;    ///< The first is the program's path. No shell sees them.
  std::filesystem::path directory;       ///< Empty for the current one.
  std::vector<std::string> environment;  ///< `NAME=VALUE` settings on top of our own.
};

struct ProcessResult {
  int status = 0;      ///< The exit status, or 128 plus the signal that ended it.
  std::string output;  ///< Standard output and standard error, interleaved.
};

/// The program at that path or, if the name has no slash, on PATH.
[[nodiscard]] std::optional<std::filesystem::path> find_program(std::string_view name);

/// Runs a program to its end, with no standard input. It is killed if this process dies first.
[[nodiscard]] ProcessResult run_process(const Command& command);

}  // namespace verilane
