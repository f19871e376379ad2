#include "support/program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <thread>
#include <tuple>

#include "support/interrupt.h"
#include "support/memory.h"

namespace verilane {
namespace {

Error lack_of_memory() {
  return environment_error(
      "out-of-memory",
      fmt::format("this job needs more memory than the {} that it may have", format_size(memory_allowed())),
      "use fewer --threads, or make the design's memories or the stimulus smaller");
}

/// If standard output was closed, the next file to be opened would take its place and get the results.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

/// What is resident and has no file behind it, so that the system cannot take it back.
uint64_t private_bytes(int statm) {
  std::array<char, 256> text{};
  std::ignore = pread(statm, text.data(), text.size() - 1, 0);
  char* field = text.data();
  std::array<uint64_t, 3> pages{};  // Mapped, resident, and resident from files.
  for (uint64_t& count : pages) count = std::strtoull(field, &field, 10);
  return (pages[1] - pages[2]) * sysconf(_SC_PAGESIZE);
}

/// Linux grants memory that it does not have, and later kills without a word whoever touches it.
void watch_memory(uint64_t allowed, const std::string& last_words) {
  const int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  while (private_bytes(statm) < allowed - allowed / 16)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  discard_partial_files();
  std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
  _exit(static_cast<int>(Fault::Environment));
}

}  // namespace

void prepare_program() {
  occupy_closed_streams();
  clean_up_on_interrupt();
  // Each arena reserves 64 MiB, and there would be one for each thread.
  if (const uint64_t space = address_space_allowed(); space != UINT64_MAX)
    mallopt(M_ARENA_MAX, static_cast<int>(std::min<uint64_t>(space >> 29, 1024) + 1));
  std::thread(watch_memory, memory_allowed(), to_string(lack_of_memory().diagnostic()) + '\n').detach();
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return lack_of_memory();
  } catch (const std::filesystem::filesystem_error& error) {
    return environment_error("file-system", error.what());
  } catch (const std::system_error& error) {
    return error.code() == std::errc::resource_unavailable_try_again
               ? environment_error("out-of-memory", "no more threads can be started",
                                   "raise 'ulimit -u' or 'ulimit -v'")
               : internal_error(error.what());
  } catch (const std::exception& error) {
    return internal_error(error.what());
  }
}

}  // namespace verilane
