#include "support/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

std::vector<std::string> environment_with(const std::vector<std::string>& settings) {
  std::vector<std::string> all = settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    if (std::ranges::none_of(settings, [&](const std::string& s) { return s.starts_with(name); }))
      all.emplace_back(text);
  }
  return all;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& s) { return s.data(); });
  return pointers;
}

}  // namespace

std::optional<std::filesystem::path> find_program(std::string_view name) {
  const auto runnable = [](const std::filesystem::path& path) {
    return access(path.c_str(), X_OK) == 0 && !is_directory(path) ? std::optional(absolute(path))
                                                                  : std::nullopt;
  };
  if (name.find('/') != std::string_view::npos) return runnable(name);
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "", ':'))
    if (auto path = runnable(std::filesystem::path(folder) / name)) return path;
  return std::nullopt;
}

ProcessResult run_process(const Command& command) {
  // Everything is allocated before the fork: another thread may hold the allocator's lock.
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = environment_with(command.environment);
  const std::vector<char*> argv = c_strings(arguments);
  const std::vector<char*> envp = c_strings(environment);
  const std::string failure = fmt::format("cannot start '{}'", arguments.front());

  std::array<int, 2> pipe{};
  const pid_t child = pipe2(pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw environment_error("tool-failed", fmt::format("{}: {}", failure, std::strerror(errno)));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(pipe[1], STDOUT_FILENO);
    dup2(pipe[1], STDERR_FILENO);
    if (command.directory.empty() || chdir(command.directory.c_str()) == 0)
      execve(argv[0], argv.data(), envp.data());
    _exit(write(STDERR_FILENO, failure.data(), failure.size()) < 0 ? 126 : 127);
  }

  close(pipe[1]);
  ProcessResult result;
  std::array<char, 1 << 16> block{};
  for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(read(pipe[0], block.data(), block.size()))) > 0;)
    result.output.append(block.data(), count);
  close(pipe[0]);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return result;
}

}  // namespace verilane
