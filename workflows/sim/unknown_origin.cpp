#include "workflows/sim/unknown_origin.h"

#include <fmt/core.h>

#include "workflows/sim/lane_host.h"

namespace verilane {
namespace {

using program::UnknownOrigin;

constexpr double kMostSeconds = 60;

std::string described(const program::Program& program, const UnknownOrigin& origin) {
  std::string name = origin.variable == program::VariableId::None ? "" : path_of(program, origin.variable);
  if (!name.empty() && program[origin.variable].is_hidden())
    name = path_of(program, program[origin.variable].scope);
  switch (origin.kind) {
    case UnknownOrigin::Kind::Unassigned:
      return fmt::format("in '{}', which nothing had reset or assigned", name);
    case UnknownOrigin::Kind::Floating: return fmt::format("on the net '{}', which nothing drove", name);
    case UnknownOrigin::Kind::Contested: return fmt::format("on the net '{}', whose drivers disagreed", name);
    case UnknownOrigin::Kind::Index: return fmt::format("here, with an index outside '{}'", name);
    case UnknownOrigin::Kind::Element:
      return fmt::format("here, with an element of '{}' that is missing or was never assigned", name);
    case UnknownOrigin::Kind::Division: return "here, with a division by zero";
    case UnknownOrigin::Kind::Input: return "in the text that is read here";
    case UnknownOrigin::Kind::Literal: break;
  }
  return "here, where the source gives x or z";
}

class TracedLane final : public LaneHost {
 public:
  TracedLane(const SimPlan& plan, uint64_t lane)
      : LaneHost(plan, lane, nullptr),
        traced_(*plan.bench.four_state),
        states_(plan.bench.make_plain(traced_, {.traces_origins = true}).first),
        simulation_(traced_, plan.simulation_of(lane), *this) {}

  std::optional<Diagnostic> run() {
    if (states_.origins.empty()) return std::nullopt;
    try {
      simulation_.run();
    } catch (const Over&) {
      if (!has_failed())
        return Diagnostic{Severity::Note, "x-origin", "",
                          fmt::format("tracing the lane's x bits was given up after {} s", kMostSeconds)};
    }
    const auto note = [&](uint64_t number, const std::string& lead) {
      const UnknownOrigin& origin = states_.origins.at(number - 1);
      return Diagnostic{Severity::Note, "x-origin", traced_.locations[origin.location],
                        fmt::format("{} an x that began {}", lead, described(traced_, origin))};
    };
    if (at_failure_.value_or(0) != 0) return note(*at_failure_, "the lane failed on");
    if (at_first_text_ == 0) return std::nullopt;
    return note(at_first_text_, fmt::format("what the lane printed at {} followed a test of",
                                            plan_.bench.time_text(text_time_)));
  }

  void print(std::string_view text) override {
    LaneHost::print(text);
    look();
    if (at_first_text_ != 0) return;
    at_first_text_ = suspect();
    text_time_ = now();
  }
  void report(program::ReportKind /*kind*/, std::string_view /*message*/, program::ScopeId /*scope*/,
              program::Location /*location*/) override {
    look();
  }
  void end_step(std::span<const program::Extent> /*changed*/) override {
    if (has_failed() || watch_.seconds() > kMostSeconds) throw Over();
  }

 private:
  struct Over : std::exception {};

  [[nodiscard]] uint64_t now() const override { return simulation_.now(); }
  [[nodiscard]] const program::Outcome& outcome() const override { return simulation_.outcome(); }
  [[nodiscard]] uint64_t suspect() const { return simulation_.read(states_.suspect).low_word(); }
  void look() {
    if (has_failed() && !at_failure_) at_failure_ = suspect();
  }

  program::Program traced_;
  program::FourStates states_;
  program::Simulation simulation_;
  Stopwatch watch_;
  std::optional<uint64_t> at_failure_;
  uint64_t at_first_text_ = 0;  // A bench that counts its errors fails long after it has met the x.
  uint64_t text_time_ = 0;
};

}  // namespace

std::optional<Diagnostic> find_unknown_origin(const SimPlan& plan, uint64_t lane) {
  return TracedLane(plan, lane).run();
}

}  // namespace verilane
