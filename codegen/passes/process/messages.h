#pragma once
#include <span>

#include "codegen/passes/process/setting.h"

namespace verilane::process {

/// The strings of one process. The graph has none, so a string's node is its number in this table or a tree
/// of multiplexers over such numbers, which a statement takes apart again. Number 0 is the empty string.
class Messages {
 public:
  explicit Messages(Setting& setting) : setting_(setting), draft_(setting.draft) {}

  NodeId text(std::string text);
  /// For an instruction that takes or gives a string. An operand that is None is a time.
  NodeId lower(const program::Instruction& instruction, std::span<const NodeId> operands);
  /// Adds a statement for each message that `string` can be, or one with no message if it is None.
  void describe(const program::Saying& effect, NodeId string, NodeId fires,
                std::vector<Statement>& statements);

 private:
  struct Argument {
    char letter = 'u';
    NodeId value = NodeId::None;  ///< None for a time.
  };
  struct Message {
    std::string format;
    std::vector<Argument> arguments;
    std::optional<std::string> text;  ///< If it is plain text.
  };

  NodeId add(Message message);
  /// Null if there is a choice.
  const Message* message_of(NodeId string) const;
  std::string fixed_text(NodeId string, Location location) const;
  NodeId bits_of(NodeId string, Location location);
  void append(Message& message, NodeId string, Location location);
  NodeId format(const program::Instruction& instruction, std::span<const NodeId> operands);

  Setting& setting_;
  Draft& draft_;
  std::vector<Message> messages_;
};

}  // namespace verilane::process
