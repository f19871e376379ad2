#pragma once
#include <array>

#include "workflows/model/model.h"
#include "workflows/run/messages.h"

namespace verilane {

/// How one lane ended.
struct LaneEnd {
  uint64_t lane = 0;
  uint64_t cycle = 0;
  Verdict verdict = Verdict::Passed;
  std::optional<size_t> ending;  ///< Empty if it ran to the last cycle and met none.
  std::string message;           ///< Of its `$error` or `$fatal`.
};

/// The lanes that failed, or were discarded, for one reason.
struct EndGroup {
  uint64_t lanes = 0;
  LaneEnd earliest;  ///< By cycle, then lane.
};

struct Verdicts {
  static constexpr size_t kMostListed = 10000;

  std::vector<Ending> endings;
  std::array<uint64_t, 4> counts{};  ///< By Verdict.
  std::vector<EndGroup> groups;      ///< In the order of the endings; time-outs last.
  std::vector<LaneEnd> failures;     ///< The first lanes that failed or timed out.

  [[nodiscard]] uint64_t count(Verdict verdict) const { return counts.at(static_cast<size_t>(verdict)); }
  [[nodiscard]] uint64_t failing() const { return count(Verdict::Failed) + count(Verdict::TimedOut); }
  /// The ending's name, "timed out", or nothing for a lane that simply ran to the end.
  [[nodiscard]] std::string reason(const LaneEnd& end) const;
  [[nodiscard]] std::string where(const LaneEnd& end) const {
    return end.ending ? endings[*end.ending].where : "";
  }
};

/// Told of each lane in turn, with its last row.
class LaneListener {
 public:
  virtual ~LaneListener() = default;
  virtual void lane_ended(const Verdicts& verdicts, const LaneEnd& end, const RowBlock& row) = 0;
  virtual void finish(const Verdicts& verdicts) = 0;
};

/// Stands between a model with verdicts and the sink for its rows: it notes how each lane ends, and passes on
/// the recorded rows without their ending bits.
class Judge final : public TraceSink {
 public:
  Judge(const Model& model, const Stimulus& stimulus, TraceSink& rows);

  /// The signals of the rows that it passes on.
  [[nodiscard]] static std::vector<Signal> shown_signals(const Model& model);

  void listen(LaneListener& listener) { listeners_.push_back(&listener); }
  /// Must outlive this.
  void explain_by(const Messages& failures) { failures_ = &failures; }
  /// Lanes after the one that fails last are ignored.
  void limit_failures(uint64_t most) { most_failures_ = most; }
  /// What it must be sent besides the recorded rows.
  [[nodiscard]] LastRows rows_needed() const;

  void write(const RowBlock& block) override;
  /// The lane at which the limit was reached.
  [[nodiscard]] std::optional<uint64_t> last_lane() const { return last_lane_; }
  /// Those of the `lanes` that it never heard of have passed.
  [[nodiscard]] Verdicts conclude(uint64_t lanes);

 private:
  [[nodiscard]] RowBlock without_endings(const RowBlock& block);
  [[nodiscard]] std::optional<LaneEnd> end_in(const RowBlock& block) const;
  void add(const LaneEnd& end);
  /// Whether the end will be shown, so that its message is worth spelling.
  [[nodiscard]] bool is_shown(const LaneEnd& end) const;

  TraceSink& rows_;
  uint64_t first_recorded_;
  uint64_t last_cycle_;
  bool has_until_;
  size_t shown_words_;
  Verdicts verdicts_;
  std::vector<LaneListener*> listeners_;
  const Messages* failures_ = nullptr;
  uint64_t most_failures_ = UINT64_MAX;
  std::optional<uint64_t> last_lane_;
  std::vector<uint64_t> words_;
  std::vector<uint64_t> unknown_;
};

}  // namespace verilane
