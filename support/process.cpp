#include "support/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <memory>
#include <tuple>

#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr int kCannotStart = 127;
constexpr int kSignalled = 128;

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

/// All that is needed after the fork, where nothing may allocate: another thread may hold the heap's lock.
struct Launch {
  explicit Launch(Command what) : command(std::move(what)) {}

  Command command;
  std::vector<std::string> environment = environment_with(command.environment);
  std::vector<char*> argv = c_strings(command.arguments);
  std::vector<char*> envp = c_strings(environment);
  std::string failure = fmt::format("cannot start '{}'", command.arguments.front());
};

bool is_signal(int number) { return number > 0 && number < SIGRTMIN; }

int status_from(int raw) { return WIFEXITED(raw) ? WEXITSTATUS(raw) : kSignalled + WTERMSIG(raw); }

int wait_for(pid_t child) {
  int raw = 0;
  return TEMP_FAILURE_RETRY(waitpid(child, &raw, 0)) == child ? status_from(raw) : kCannotStart;
}

[[noreturn]] void give_up(const Launch& launch) {
  std::ignore = write(STDERR_FILENO, launch.failure.data(), launch.failure.size());
  _exit(kCannotStart);
}

[[noreturn]] void become_program(const Launch& launch) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int number = 1; number < SIGRTMIN; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const Command& command = launch.command;
  if (rlimit limit{}; command.memory_limit != 0 && getrlimit(RLIMIT_DATA, &limit) == 0) {
    limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, command.memory_limit);
    setrlimit(RLIMIT_DATA, &limit);  // WebAssembly reserves far more address space than it uses.
  }
  if (command.directory.empty() || chdir(command.directory.c_str()) == 0)
    execve(launch.argv[0], launch.argv.data(), launch.envp.data());
  give_up(launch);
}

/// A process that stands between us and the program. The kernel can kill a child when its parent dies, but
/// not a grandchild, such as the compiler proper; the keeper hears of that death and kills their whole group.
[[noreturn]] void become_keeper(const Launch& launch, pid_t owner, int output) {
  setpgid(0, 0);  // Out of reach of a signal to the owner's group.
  prctl(PR_SET_NAME, "tool-keeper");
  prctl(PR_SET_PDEATHSIG, SIGHUP);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  const pid_t program = getppid() == owner ? fork() : -1;
  if (program < 0) give_up(launch);
  if (program == 0) become_program(launch);
  setpgid(program, program);
  closefrom(STDIN_FILENO);  // These hold the owner's locks, and other programs' pipes.

  sigset_t news;
  sigemptyset(&news);
  sigaddset(&news, SIGCHLD);
  sigaddset(&news, SIGHUP);
  for (siginfo_t ended{}; ended.si_pid == 0 && sigwaitinfo(&news, nullptr) != SIGHUP;)
    waitid(P_PID, program, &ended, WEXITED | WNOHANG | WNOWAIT);
  kill(-program, SIGKILL);
  const int status = wait_for(program);
  while (waitpid(-program, nullptr, 0) > 0) continue;
  _exit(status);
}

pid_t start_keeper(const Launch& launch, int output) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // The keeper must never run the owner's handlers.
  const pid_t owner = getpid();
  const pid_t keeper = fork();
  if (keeper == 0) become_keeper(launch, owner, output);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return keeper;
}

std::string_view last_words(const ProcessResult& result) {
  constexpr size_t kBytes = 1000;
  const std::string_view output = result.output;
  return trim(output.substr(output.size() - std::min(output.size(), kBytes)));
}

bool failed_with(const ProcessResult& result, std::initializer_list<std::string_view> phrases) {
  return result.status != 0 && std::ranges::any_of(phrases, [&](std::string_view phrase) {
           return last_words(result).find(phrase) != std::string_view::npos;
         });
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
  const Launch launch(command);
  std::array<int, 2> pipe = {-1, -1};
  const pid_t keeper = pipe2(pipe.data(), O_CLOEXEC) == 0 ? start_keeper(launch, pipe[1]) : -1;
  const int cause = errno;
  close(pipe[1]);
  const std::unique_ptr<int, void (*)(int*)> reading(pipe.data(), [](int* end) { close(*end); });
  if (keeper < 0)
    throw environment_error(cause == ENOMEM ? "out-of-memory" : "tool-failed",
                            fmt::format("{}: {}", launch.failure, std::strerror(cause)));

  ProcessResult result;
  std::array<char, 1 << 16> block{};
  try {
    for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(read(pipe[0], block.data(), block.size()))) > 0;)
      result.output.append(block.data(), count);
  } catch (const std::bad_alloc&) {
    kill(keeper, SIGHUP);
    wait_for(keeper);
    throw;
  }
  result.status = wait_for(keeper);
  return result;
}

bool crashed(const ProcessResult& result) {
  return result.status == kCannotStart || is_signal(result.status - kSignalled);
}

std::string describe_status(int status) {
  const int signal = status - kSignalled;
  return is_signal(signal) ? fmt::format("signal {} ({})", signal, strsignal(signal))
                           : fmt::format("status {}", status);
}

bool ran_out_of_memory(const ProcessResult& result) {
  return failed_with(result, {"bad_alloc", "out of memory", "memory exhausted", "Cannot allocate memory",
                              "failed to map segment"});
}

void check_resources(std::string_view program, const ProcessResult& result) {
  if (ran_out_of_memory(result))
    throw environment_error("out-of-memory", fmt::format("{} ran out of memory", program), "",
                            std::string(last_words(result)));
  if (result.status == kSignalled + SIGXFSZ ||
      failed_with(result, {"No space left on device", "Disk quota exceeded", "File size limit exceeded"}))
    throw environment_error(
        "unwritable-file", fmt::format("{} had no room for its files", program),
        "free some space, raise 'ulimit -f', or set VERILANE_CACHE and TMPDIR to folders on another disk",
        std::string(last_words(result)));
}

}  // namespace verilane
