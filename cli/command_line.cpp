#include "cli/command_line.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace verilane::cli {
namespace {

/// The options that say how a job runs or where its results go, and not what it is. Each takes a value.
constexpr auto kLeftOut = std::to_array<std::string_view>({"--alarm",
                                                           "--at",
                                                           "--backend",
                                                           "--coverage",
                                                           "--device",
                                                           "--dump",
                                                           "--gpu-memory-bytes",
                                                           "--gpu-shared-bytes",
                                                           "--junit",
                                                           "--kernels",
                                                           "--logs",
                                                           "--max-failures",
                                                           "--model",
                                                           "--observe",
                                                           "--out",
                                                           "--record-from",
                                                           "--report",
                                                           "--samples",
                                                           "--save-stimulus",
                                                           "--shard",
                                                           "--sites",
                                                           "--summary",
                                                           "--threads",
                                                           "--vcd",
                                                           "--vcd-window",
                                                           "-o"});

std::string quoted(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=:,./@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + "'";
}

}  // namespace

std::string replay_command(std::span<const std::string> words, const std::vector<std::string>& more) {
  std::string line = words[0] == "sim" ? "verilane sim" : "verilane run";
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string name = word.starts_with("--") ? word.substr(0, word.find('=')) : word.substr(0, 2);
    if (name == "--keep-logs" || name == "--nets" || name == "--no-rows" || name == "--tune") continue;
    if (std::ranges::count(kLeftOut, name) == 0 &&
        !(name.starts_with("--") && std::ranges::count(more, name) != 0)) {
      line += ' ' + quoted(word);
    } else if (word == name) {
      ++i;
    }
  }
  for (const std::string& word : more) line += ' ' + quoted(word);
  return line;
}

std::string shard_command(const std::vector<std::string>& words, const std::string& shard) {
  std::string line = "verilane";
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--shard") {
      ++i;
    } else if (!words[i].starts_with("--shard=")) {
      line += ' ' + quoted(words[i]);
    }
  }
  return line + " --shard " + shard;
}

bool has_option(std::span<const std::string> words, std::string_view name) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return word.substr(0, word.find('=')) == name; });
}

std::vector<std::string> benched_run(std::span<const std::string> words) {
  constexpr auto kTakeValues =
      std::to_array<std::string_view>({"--backends", "--budget", "--compare", "--repeat", "--report"});
  std::vector<std::string> run = {"run"};
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    if (std::ranges::count(kTakeValues, name) != 0) {
      if (words[i] == name) ++i;
    } else if (name != "--full" && name != "--tune") {
      run.push_back(words[i]);
    }
  }
  return run;
}

}  // namespace verilane::cli
