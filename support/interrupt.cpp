#include "support/interrupt.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <string_view>
#include <tuple>

namespace verilane {
namespace {

/// A handler may take no lock and allocate nothing, hence a fixed table.
auto& partial_files() {
  static constinit std::array<std::atomic<const char*>, 32> table{};
  return table;
}

void replace_entry(const char* old_path, const char* new_path) {
  for (std::atomic<const char*>& entry : partial_files())
    if (const char* expected = old_path; entry.compare_exchange_strong(expected, new_path)) return;
}

void on_signal(int number) {
  for (const std::atomic<const char*>& entry : partial_files())
    if (const char* path = entry.load()) unlink(path);
  // A closed pipe only means that the reader, such as `head`, has seen enough.
  constexpr std::string_view kMessage = "\ninterrupted: unfinished results were discarded\n";
  if (number != SIGPIPE) std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void clean_up_on_interrupt() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE})
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
}

void track_partial_file(const char* path) { replace_entry(nullptr, path); }
void forget_partial_file(const char* path) { replace_entry(path, nullptr); }

}  // namespace verilane
