#include <fmt/core.h>

#include "cli/commands.h"
#include "workflows/explain/explain.h"

namespace verilane::cli {
namespace {

std::string lines(const Remarks& remarks, std::string_view indent) {
  std::string text;
  for (const Remark& remark : remarks) text += fmt::format("{}{:12} {}\n", indent, remark.pass, remark.text);
  return text;
}

std::string account(const Explanation& explanation) {
  std::string text = lines(explanation.design, "") + "\npasses\n";
  for (const PassLog::Entry& entry : explanation.passes)
    text += fmt::format("  {:16} {:8} word operations {:8.3f} s\n", entry.pass, entry.nodes, entry.seconds);
  for (size_t i = 0; i < explanation.kernels.size(); ++i)
    text += fmt::format("\nkernel {}: {}\n{}", i, explanation.kernels[i].title,
                        lines(explanation.kernels[i].remarks, "  "));
  return text;
}

std::string hot_spots(std::string_view by, std::span<const HotSpot> spots) {
  constexpr size_t kMostShown = 15;
  std::string text = fmt::format("operations by {} (counted, not measured)\n", by);
  double rest = 0;
  for (size_t i = 0; i < spots.size(); ++i) {
    const auto& [place, share] = spots[i];
    if (i < kMostShown) {
      text += fmt::format("  {:5.1f}%  {}\n", 100 * share,
                          place.empty() ? "(stimulus, results and copies)" : place);
    } else {
      rest += share;
    }
  }
  if (rest > 0) text += fmt::format("  {:5.1f}%  ({} more)\n", 100 * rest, spots.size() - kMostShown);
  return text + "\n";
}

std::string account(const Profile& profile, double elaborate_seconds) {
  std::string text = hot_spots("module", profile.modules) + hot_spots("line", profile.lines);
  text +=
      fmt::format("time by compile stage (measured)\n  {:16} {:8.3f} s\n", "elaborate", elaborate_seconds);
  for (const auto& [stage, seconds] : profile.stages)
    text += fmt::format("  {:16} {:8.3f} s\n", stage, seconds);
  const RunStats& run = profile.run;
  text += fmt::format("\ntime by thread (measured): {:.3f} s on {}, {:.3f} s of it in kernels\n",
                      run.elapsed_seconds, isa_name(profile.explanation.isa), run.compute_seconds);
  for (size_t i = 0; i < run.busy_seconds.size(); ++i)
    text += fmt::format("  thread {:<4} {:8.3f} s busy {:8.3f} s waiting\n", i, run.busy_seconds[i],
                        run.elapsed_seconds - run.busy_seconds[i]);
  return text;
}

}  // namespace

Status explain_command(Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (std::ranges::count(
          std::array{!arguments.graph.empty(), arguments.source.has_value(), arguments.profile}, true) > 1)
    throw input_error("conflicting-options", "", "--graph, --source and --profile exclude each other");
  call.record_as_run_does();
  call.arguments.setup.model.verdicts = true;
  const Design design = call.open_design();
  if (!arguments.graph.empty()) {
    print(graph_after(design, arguments.setup, arguments.graph));
    return Status::Success;
  }
  if (arguments.profile) {
    print(account(profile(design, arguments.setup, call.terminal), call.elaborate_seconds()));
    return Status::Success;
  }
  const Explanation explanation = explain(design, arguments.setup);
  if (arguments.source >= explanation.kernels.size())
    throw input_error("bad-option", "--source",
                      fmt::format("the last kernel is {}", explanation.kernels.size() - 1));
  print(arguments.source ? explanation.kernels[*arguments.source].source : account(explanation));
  return Status::Success;
}

}  // namespace verilane::cli
