// Runs the 2300-lane design on every back end, side by side, and checks that they agree.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "apps/syllables/failure.h"
#include "apps/syllables/solve.h"
#include "native/cpu.h"

namespace verilane::syllables {
namespace {

struct Entrant {
  Plan plan;
  uint64_t longest = UINT64_MAX;  ///< A slow one runs only this much of the word, and the rest is projected.
  unsigned threads = 1;

  [[nodiscard]] std::string name() const {
    return fmt::format("{}{}{}", plan.method == Method::Ntt ? "NTT, " : "", backend_name(plan.backend),
                       threads > 1 ? fmt::format(", {} threads", threads) : "");
  }
};

/// The most trusted come first, since the first to run a length sets the answers for it.
std::vector<Entrant> entrants() {
  std::vector<Entrant> all = {{{Method::Direct, BackendKind::Icarus}, 1000},
                              {{Method::Direct, BackendKind::Verilator}, 200'000}};
  for (const BackendKind kind : {BackendKind::Portable, BackendKind::Avx2, BackendKind::Avx512})
    all.push_back({{Method::Direct, kind}});
  const BackendKind best = backend_of(native::best_isa());
  if (available_threads() > 1) all.push_back({{Method::Direct, best}, UINT64_MAX, available_threads()});
  all.push_back({{Method::Direct, BackendKind::Cuda}});
  all.push_back({{Method::Ntt, best}});
  all.push_back({{Method::Ntt, BackendKind::Cuda}});
  return all;
}

Problem full_size_problem() {
  const Word coins(2, 1);
  std::vector<uint16_t> flips(kLargestAlphabet);
  coins.read(1, flips);
  Bits vowels(kLargestAlphabet);
  for (size_t i = 0; i < flips.size(); ++i) vowels.set_bit(i, flips[i] != 0);
  return {7'000'000, std::make_shared<Word>(kLargestAlphabet, 2026), vowels};
}

std::string duration(double seconds) {
  if (seconds >= 600) return fmt::format("{:.0f} min", seconds / 60);
  return seconds >= 1 ? fmt::format("{:.1f} s", seconds) : fmt::format("{:.3g} ms", seconds * 1e3);
}

class Demo {
 public:
  explicit Demo(Problem problem) : problem_(std::move(problem)) {}

  /// Whether all agreed.
  bool run() {
    fmt::print("Caeser Syllables: N = {}, K = {}. Times are compute alone, on one thread unless stated.\n\n",
               problem_.length, problem_.alphabet_size());
    const std::vector<Entrant> all = entrants();
    for (const Entrant& entrant : all) first_answers_.try_emplace(std::min(entrant.longest, problem_.length));
    std::vector<Row> rows;
    rows.reserve(all.size());
    for (const Entrant& entrant : all) rows.push_back(measure(entrant));

    const auto verilator = std::ranges::find(rows, "verilator", &Row::name);
    fmt::print("{:<20} {:>11} {:>14}   {}\n", "back end", "time ", "vs Verilator", "answers");
    for (const Row& row : rows) {
      const double ratio = row.seconds > 0 ? verilator->seconds / row.seconds : 0;
      fmt::print("{:<20} {:>10}{} {:>14}   {}\n", row.name, row.seconds > 0 ? duration(row.seconds) : "-",
                 row.projected ? '*' : ' ',
                 ratio > 0 ? fmt::format("{:.{}f}x", ratio, ratio < 10 ? 3 : 0) : "-", row.verdict);
    }
    if (std::ranges::any_of(rows, &Row::projected))
      fmt::print("\n* projected from a run on the start of the word, and so are the ratios to it\n");
    return all_agree_;
  }

 private:
  struct Row {
    std::string name;
    double seconds = 0;
    bool projected = false;
    std::string verdict;
  };

  struct FirstAnswers {
    std::string by;
    std::vector<uint32_t> answers;
  };

  Row measure(const Entrant& entrant) {
    Row row{entrant.name()};
    if (const std::optional<Diagnostic> reason = why_unavailable(entrant.plan.backend)) {
      row.verdict = "not run: " + reason->message;
      return row;
    }
    fmt::print(stderr, "running {}{}\n", row.name,
               isa_of(entrant.plan.backend) ? "" : " (its first build may take a minute)");
    // The empty word gives the time of loading and reading out, which must not be projected.
    const double fixed_seconds = solve_start(entrant, 0).stats.compute_seconds;
    for (auto& [length, first] : first_answers_) {
      if (length > entrant.longest) break;
      const Solution solution = solve_start(entrant, length);
      row.seconds = solution.stats.compute_seconds;
      row.projected = length < problem_.length;
      if (row.projected)
        row.seconds = fixed_seconds + (row.seconds - fixed_seconds) * static_cast<double>(problem_.length) /
                                          static_cast<double>(length);
      compare(row, length, solution.answers, first);
    }
    return row;
  }

  [[nodiscard]] Solution solve_start(const Entrant& entrant, uint64_t length) const {
    return solve({length, problem_.word, problem_.vowels}, entrant.plan,
                 {.cache = Cache(), .threads = entrant.threads});
  }

  void compare(Row& row, uint64_t length, const std::vector<uint32_t>& answers, FirstAnswers& first) {
    if (first.by.empty()) {
      first = {row.name, answers};
      row.verdict += fmt::format("{}the reference at N = {}", row.verdict.empty() ? "" : "; ", length);
    } else if (answers != first.answers) {
      all_agree_ = false;
      row.verdict += fmt::format("{}DIFFER from {}", row.verdict.empty() ? "" : "; ", first.by);
    } else {
      row.verdict += (row.verdict.empty() ? "agree with " : all_agree_ ? ", " : "; agree with ") + first.by;
    }
  }

  Problem problem_;
  std::map<uint64_t, FirstAnswers> first_answers_;  ///< By length.
  bool all_agree_ = true;
};

}  // namespace
}  // namespace verilane::syllables

int main(int argc, char** argv) try {
  using namespace verilane::syllables;
  if (argc > 2 || (argc == 2 && std::string_view(argv[1]).starts_with("--")))
    throw verilane::input_error("bad-option", "", "usage: syllables-demo [INPUT]");
  return Demo(argc == 2 ? read_problem(argv[1]) : full_size_problem()).run() ? 0 : 1;
} catch (...) {
  return verilane::syllables::report_failure();
}
