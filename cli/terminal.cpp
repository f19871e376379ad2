#include "cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "support/files.h"
#include "support/text.h"

namespace verilane::cli {
namespace {

constexpr double kQuietSeconds = 1;
constexpr double kRedrawSeconds = 0.2;
constexpr const char* kClearLine = "\r\033[K";

}  // namespace

void Terminal::note(const Diagnostic& diagnostic) { display(to_string(diagnostic) + "\n"); }

void Terminal::display(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  end_run();
  std::fwrite(text.data(), 1, text.size(), stderr);
}

Progress Terminal::begin_run(std::string_view backend, double lane_cycles) {
  if (isatty(STDERR_FILENO) == 0) return Monitor::begin_run(backend, lane_cycles);
  watch_ = {};
  backend_ = backend;
  total_ = lane_cycles;
  done_ = 0;
  next_draw_ = kQuietSeconds;
  return [this](uint64_t more) {
    const std::scoped_lock lock(mutex_);
    done_ += static_cast<double>(more);
    draw("");
  };
}

void Terminal::tally(uint64_t passed, uint64_t failing) {
  const std::scoped_lock lock(mutex_);
  if (total_ == 0 || watch_.seconds() < next_draw_) return;
  done_ = static_cast<double>(passed + failing);
  draw(fmt::format(
      "; {} passed, {} failed{}", passed, failing,
      done_ == 0 ? "" : fmt::format("; {:.0f} s left", watch_.seconds() * (total_ - done_) / done_)));
}

void Terminal::end_run() {
  if (std::exchange(drawn_, false)) std::fputs(kClearLine, stderr);
}

void Terminal::draw(std::string_view verdicts) {
  const double seconds = watch_.seconds();
  if (seconds < next_draw_) return;
  next_draw_ = seconds + kRedrawSeconds;
  drawn_ = true;
  // The cursor goes back to the margin, so that rows on the same terminal overwrite the line.
  fmt::print(stderr, "{}{}: {:.0f}% after {:.0f} s{}\r", kClearLine, backend_, 100 * done_ / total_, seconds,
             verdicts);
}

void print(std::string_view text) {
  OutputFile out;
  out.write(text);
  out.commit();
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string message_lines(std::string_view message) {
  std::string text;
  if (!message.empty())
    for (const std::string_view line : split(message, '\n')) text += fmt::format("  {}\n", line);
  return text;
}

}  // namespace verilane::cli
