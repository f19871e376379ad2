#pragma once
#include <optional>

#include "codegen/ir/graph/graph.h"
#include "codegen/ir/graph/message.h"

namespace verilane {

/// Whether the statement has something to say when it fires.
[[nodiscard]] bool has_message(const Statement& statement);

/// Spells what such a statement says. `$time` is that of the cycle's rising edge in a waveform.
class MessageFormat {
 public:
  MessageFormat(const Statement& statement, std::string where);
  [[nodiscard]] std::string text(const Bits& arguments, uint64_t cycle) const;

 private:
  std::optional<Message> message_;  ///< Empty for an OldPrint.
  std::string old_format_;
  std::string where_;
};

}  // namespace verilane
