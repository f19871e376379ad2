// The ways in which a lane can end.
#pragma once
#include <span>

#include "sim/backend.h"

namespace verilane {

enum class Verdict { Passed, Failed, Discarded, TimedOut };
[[nodiscard]] std::string_view verdict_name(Verdict verdict);

/// It happens in a cycle in which `unless` does not hold, and one of its statements fires or, if it has none,
/// `when` holds.
struct Ending {
  Verdict verdict = Verdict::Failed;
  std::string name;
  std::string where;               ///< "file:line"; empty for an option.
  std::vector<size_t> statements;  ///< The instances of one check or task.
  std::vector<StopTerm> when;
  std::vector<StopTerm> unless;  ///< Empty for no exception.
  bool is_finish = false;        ///< Its statements are `$finish`.
  bool stops = true;             ///< If not, it counts in the run's last cycle alone.
};

/// The conditions as the user typed them; empty for none.
struct Conditions {
  std::string until;
  std::string pass;
  std::vector<std::string> fail_on;
};

/// The design's own ways to break, in order of precedence: assumptions, assertions, and `$error` and its
/// like.
[[nodiscard]] std::vector<Ending> find_checks(const Graph& netlist);

/// In order of precedence: those checks, `--fail-on`, `--pass`, `$finish`, `--until`.
[[nodiscard]] std::vector<Ending> find_endings(const Graph& netlist, const Conditions& conditions);

/// Splits "file:line". The line is 0 if there is none.
[[nodiscard]] std::pair<std::string, uint64_t> file_and_line(std::string_view where);

}  // namespace verilane
