#pragma once
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace verilane {

struct Command {
  std::vector<std::string> arguments;    ///< The first is the program's path. No shell sees them.
  std::filesystem::path directory;       ///< Empty for the current one.
  std::vector<std::string> environment;  ///< `NAME=VALUE` settings on top of our own.
  uint64_t memory_limit = 0;             ///< In bytes; 0 for none but our own.
};

/// A setting for a compiler that runs in a scratch folder. If it is killed, its files go with that folder.
inline constexpr const char* kTemporariesHere = "TMPDIR=.";

struct ProcessResult {
  int status = 0;      ///< The exit status, or 128 plus the signal that ended it.
  std::string output;  ///< Standard output and standard error, interleaved.
};

/// The program at that path or, if the name has no slash, on PATH.
[[nodiscard]] std::optional<std::filesystem::path> find_program(std::string_view name);

/// Runs a program to its end, with no standard input. Whatever it starts is killed when it ends, and all of
/// them are if this process dies first, even by SIGKILL.
[[nodiscard]] ProcessResult run_process(const Command& command);

/// Whether a signal ended it, or it could not start.
[[nodiscard]] bool crashed(const ProcessResult& result);
/// Such as "status 1" or "signal 11 (Segmentation fault)".
[[nodiscard]] std::string describe_status(int status);
[[nodiscard]] bool ran_out_of_memory(const ProcessResult& result);
/// Throws `out-of-memory` or `unwritable-file` if the program failed for lack of memory or of disk space.
void check_resources(std::string_view program, const ProcessResult& result);

}  // namespace verilane
