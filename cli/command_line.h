// Command lines that are made from another one. The table of options says what each word is.
#pragma once
#include <span>
#include <string>
#include <vector>

namespace verilane::cli {

/// A `verilane run` or `verilane sim` line to paste into a shell: the design and the stimulus of the command
/// that `words` were, then `more`.
[[nodiscard]] std::string replay_command(std::span<const std::string> words,
                                         const std::vector<std::string>& more);

/// The command that `words` were, as a line to paste, with `--shard` changed.
[[nodiscard]] std::string shard_command(std::span<const std::string> words, const std::string& shard);

[[nodiscard]] bool has_option(std::span<const std::string> words, std::string_view name);

/// The words of a `run` of the job that the `bench` command `words` times.
[[nodiscard]] std::vector<std::string> benched_run(std::span<const std::string> words);

[[nodiscard]] bool has_stimulus(std::span<const std::string> words);

/// For the commands that take either a stimulus or a bench. Throws if an option belongs to the other.
void require_fitting_options(std::span<const std::string> words, bool is_bench);

}  // namespace verilane::cli
