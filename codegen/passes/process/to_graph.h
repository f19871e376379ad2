// Turns a program's processes into the word graph, by running each once on symbols.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "codegen/ir/graph/graph.h"
#include "codegen/ir/program/program.h"
#include "support/diagnostic.h"

namespace verilane::program {

/// What a static variable of Bits holds once the Initializer and Initial routines have run.
struct StartingValue {
  Bits value;
  /// The source gives it no value, so that `--init random` may. Either no width, which says that every bit is
  /// known, or the variable's.
  Bits unknown;
};

/// A Print, Report, Check or Finish in a process, with its message taken apart.
struct Saying {
  /// An operand of the message's Format.
  struct Argument {
    /// As in Code::Format. A string, `t`, comes as bits, of which the bytes that are 0 do not count.
    char letter = 'u';
    uint32_t width = 0;    ///< How many bits of Statement::arguments it takes; 0 if it is a time.
    bool is_time = false;  ///< It is computed from Now, which the graph does not have.
  };
  const Instruction* instruction = nullptr;
  ScopeId scope = ScopeId::None;  ///< Its routine's.
  uint32_t descriptor = 1;        ///< Of a Print; 0 if it is not constant.
  std::string format;             ///< As Format takes it. A message that is plain text has each `%` doubled.
  std::vector<Argument> arguments;
};

/// What the pass needs to be told.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  /// Asked at most once for each static variable of Bits that holds state, or that no process writes.
  virtual StartingValue starting_value(VariableId variable) = 0;
  /// What a static string holds after time 0.
  virtual std::string starting_text(VariableId variable) = 0;
  /// The token for $value$plusargs with this format; empty if no plusarg matches.
  virtual std::string scan_plusarg(const std::string& format) = 0;
  virtual bool has_plusarg(const std::string& prefix) = 0;
  /// The `kind` and `text` of the effect's statement, or nothing to leave it out. The pass fills in the rest.
  /// A statement fires when its instruction runs, except that a Check's fires as graph.h says.
  virtual std::optional<Statement> describe(const Saying& effect) = 0;
};

/// Needs a plain program that was read as Reading::Run. Gives a flat graph, with clocks not yet lowered,
/// nothing simplified and ports in the program's order. Its locations begin with the program's.
///
/// Initializer, Initial and Final routines are not looked at, and no port may be an Inout. Statements come in
/// the order of their routines and instructions. Each of `forcible_nets` can be forced as
/// codegen/ir/graph/forcing.h describes. Whatever cannot be hardware is an input error with its line.
/// It recurses as deep as the logic is, so it needs a large stack.
[[nodiscard]] Graph to_graph(const Program& program, Surroundings& surroundings,
                             const std::vector<std::string>& forcible_nets,
                             std::vector<Diagnostic>& warnings);

}  // namespace verilane::program
