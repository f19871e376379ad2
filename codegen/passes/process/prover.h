#pragma once
#include "codegen/passes/process/draft.h"

namespace verilane::process {

/// Shows that a condition never holds, with binary decision diagrams (Bryant, 1986) over a graph's bits.
/// Whatever it does not look into can have any value, so its proofs are sound, and it may find none.
class Prover {
 public:
  /// Short words older than `first_exact` count as free, which keeps the logic behind them out of a proof.
  /// It gives up for good after `steps` operations.
  Prover(Wiring& logic, size_t first_exact, int64_t steps)
      : logic_(logic), first_exact_(first_exact), steps_(steps) {}
  /// This one knows that placeholders can share bits.
  Prover(Draft& draft, size_t first_exact, int64_t steps)
      : logic_(draft), draft_(&draft), first_exact_(first_exact), steps_(steps) {}

  [[nodiscard]] bool never_holds(NodeId condition);
  [[nodiscard]] bool has_given_up() const { return steps_ <= 0; }
  /// Makes the older single bits free too, so that no logic behind a test can spoil a proof.
  void skip_older_tests() { narrowest_free_ = 1; }

 private:
  using Diagram = uint32_t;
  static constexpr Diagram kFalse = 0;
  static constexpr Diagram kTrue = 1;

  struct Choice {
    uint64_t level = UINT64_MAX;
    Diagram low = 0;
    Diagram high = 0;
    bool operator==(const Choice&) const = default;
  };
  struct ChoiceHash {
    size_t operator()(const Choice& choice) const;
  };

  Diagram make(const Choice& choice);
  Diagram choose(Diagram test, Diagram if_true, Diagram if_false);
  Diagram negate(Diagram a) { return choose(a, kFalse, kTrue); }
  Diagram differ(Diagram a, Diagram b) { return choose(a, negate(b), b); }
  Diagram free_bit(uint32_t offset);
  Diagram bit(NodeId id, uint32_t offset);
  Diagram work_out(NodeId id, uint32_t offset);
  Diagram reduce(const Node& node);
  Diagram add(NodeId id, uint32_t offset);

  Wiring& logic_;
  const Draft* draft_ = nullptr;
  size_t first_exact_;
  int64_t steps_;
  uint32_t narrowest_free_ = 2;
  std::vector<Choice> choices_{2};
  std::unordered_map<Choice, Diagram, ChoiceHash> unique_;
  std::unordered_map<Choice, Diagram, ChoiceHash> chosen_;  ///< With the test in place of a level.
  std::unordered_map<uint64_t, Diagram> bits_;
  std::map<Tap, Diagram> wire_bits_;
  std::unordered_map<NodeId, std::vector<Diagram>> carries_;
};

}  // namespace verilane::process
