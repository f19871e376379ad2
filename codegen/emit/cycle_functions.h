#pragma once
#include "codegen/emit/places.h"

namespace verilane {

/// Collects the statements of an array kernel's cycle, and writes them as one function or as several short
/// ones. Locals that a later function reads reach it through the array `carried`.
class CycleFunctions {
 public:
  explicit CycleFunctions(Places& places) : places_(places) {}

  /// Starts the next statement. It uses every local that `places` spells until the one after it starts.
  Code& next_statement();
  void write(Code& code);

 private:
  struct Statement {
    Code code;
    std::vector<NodeId> locals;
  };
  struct Carried {
    size_t slot = 0;
    std::optional<size_t> last_part;  ///< The latest function to declare it.
  };

  void end_statement();
  [[nodiscard]] std::map<NodeId, Carried> carried_locals() const;
  void write_parts(Code& code) const;

  Places& places_;
  std::vector<Statement> statements_;
};

}  // namespace verilane
