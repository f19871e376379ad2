// What a design says under a stimulus: what it prints, and the messages of its failures.
#pragma once
#include "codegen/ir/graph/message.h"
#include "sim/results/trace.h"
#include "workflows/model/endings.h"

namespace verilane {

/// Whether the statement has something to say when it fires.
[[nodiscard]] bool has_message(const Statement& statement);

/// Some statements of a netlist, and the outputs that tell which fired, and with what. `$time` is that of the
/// cycle's rising edge in a waveform.
class Messages {
 public:
  /// All that print, in the order in which they do.
  [[nodiscard]] static Messages prints(const Graph& netlist);
  /// Each `$error` and `$fatal`, and those that an assertion calls.
  [[nodiscard]] static Messages failures(const Graph& netlist);

  [[nodiscard]] bool empty() const { return items_.empty(); }
  /// A probe, which adds those outputs.
  void attach(Graph& graph, Effect effect);

  /// The lines of a cycle, from the outputs' words.
  [[nodiscard]] std::string printed(std::span<const uint64_t> words, uint64_t cycle) const;
  /// The first message of that ending. With no words, it is known only if it is the one and has no arguments.
  [[nodiscard]] std::string of(const Ending& ending, std::span<const uint64_t> words, uint64_t cycle) const;

 private:
  struct Item {
    size_t statement = 0;
    size_t check = 0;                ///< The statement that fails the lane: this one, or its assertion.
    std::optional<Message> message;  ///< Empty for an OldPrint.
    Bits arguments;                  ///< If they are constant; otherwise it has their width.
    std::optional<uint64_t> first_bit;
  };

  explicit Messages(const Graph& netlist) : netlist_(netlist) {}
  void add(size_t statement, size_t check);
  [[nodiscard]] std::string text(const Item& item, std::span<const uint64_t> words, uint64_t cycle) const;

  const Graph& netlist_;
  std::vector<Item> items_;
};

}  // namespace verilane
