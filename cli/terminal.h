#pragma once
#include <mutex>

#include "support/stopwatch.h"
#include "workflows/model/monitor.h"

namespace verilane::cli {

/// Standard error: diagnostics and, if it is a terminal, a progress line for long runs.
class Terminal final : public Monitor {
 public:
  ~Terminal() override { Terminal::end_run(); }

  void note(const Diagnostic& diagnostic) override;
  void display(std::string_view text) override;
  Progress begin_run(std::string_view backend, double lane_cycles) override;
  void tally(uint64_t passed, uint64_t failing) override;
  void end_run() override;

 private:
  void draw(std::string_view verdicts);

  std::mutex mutex_;
  Stopwatch watch_;
  std::string backend_;
  double total_ = 0;  ///< 0 if there is no line to draw.
  double done_ = 0;
  double next_draw_ = 0;
  bool drawn_ = false;
};

/// Writes to standard output, and fails if that does.
void print(std::string_view text);

/// "1 lane" or "2 lanes".
[[nodiscard]] std::string counted(uint64_t count, std::string_view noun);

/// A failure's message, indented; or nothing.
[[nodiscard]] std::string message_lines(std::string_view message);

}  // namespace verilane::cli
