#include "support/interrupt.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <string_view>
#include <tuple>

namespace verilane {
namespace {

/// A handler may take no lock and allocate nothing, hence a fixed table.
constinit std::array<std::atomic<const char*>, 256> partial_files{};
constinit std::atomic<bool> is_ending = false;
constinit std::atomic<bool> is_watched = false;
constinit std::atomic<bool> is_interrupted = false;

void replace_entry(const char* old_path, const char* new_path) {
  for (std::atomic<const char*>& entry : partial_files)
    if (const char* expected = old_path; entry.compare_exchange_strong(expected, new_path)) return;
}

[[noreturn]] void await_end() {
  for (;;) pause();
}

/// `fs::remove_all`, in calls that a handler may make.
void remove_tree(int parent, const char* name) {
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder >= 0) {
    alignas(dirent64) std::array<char, 2048> block{};
    for (ssize_t size = 0; (size = getdents64(folder, block.data(), block.size())) > 0;)
      for (ssize_t at = 0; at < size;) {
        const auto* item = reinterpret_cast<const dirent64*>(&block[at]);
        if (const std::string_view text = item->d_name; text != "." && text != "..")
          remove_tree(folder, item->d_name);
        at += item->d_reclen;
      }
    close(folder);
  }
  unlinkat(parent, name, folder >= 0 ? AT_REMOVEDIR : 0);
}

[[noreturn]] void end_by(int number) {
  discard_partial_files();
  // A closed pipe only means that the reader, such as `head`, has seen enough.
  constexpr std::string_view kMessage = "\ninterrupted: unfinished results were discarded\n";
  if (number != SIGPIPE) std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  _exit(128 + number);  // A container's first process cannot die of a signal.
}

void on_signal(int number) {
  if (number != SIGINT || !is_watched || is_interrupted.exchange(true)) end_by(number);
}

}  // namespace

InterruptWatch::InterruptWatch() { is_watched = true; }
InterruptWatch::~InterruptWatch() { is_watched = false; }
bool was_interrupted() { return is_interrupted; }
void end_if_interrupted() {
  if (was_interrupted()) end_by(SIGINT);
}

void clean_up_on_interrupt() {
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigfillset(&action.sa_mask);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction before {};
    sigaction(number, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);  // Not under nohup.
  }
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails, and is reported.
  std::signal(SIGCHLD, SIG_DFL);  // If it came to us ignored, no tool's status could be learnt.
}

void discard_partial_files() {
  if (is_ending.exchange(true)) await_end();
  for (const std::atomic<const char*>& entry : partial_files)
    if (const char* path = entry.load()) remove_tree(AT_FDCWD, path);
}

void track_partial_file(const char* path) { replace_entry(nullptr, path); }

void forget_partial_file(const char* path) {
  replace_entry(path, nullptr);
  if (is_ending) await_end();  // The handler may be reading the text.
}

}  // namespace verilane
