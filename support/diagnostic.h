#pragma once
#include <stdexcept>
#include <string>
#include <vector>

namespace verilane {

enum class Severity { Note, Warning, Error };

struct Diagnostic {
  Severity severity = Severity::Error;
  std::string name;   ///< Stable and listed in diagnostic_table.cpp, such as "comb-loop".
  std::string where;  ///< "file:line" or "file:line:column"; empty if there is no place to show.
  std::string message;
  std::string detail;  ///< Further lines, such as a tool's own output.
  std::string help;    ///< What to try.
};

/// `where: error: message [name]`, then the detail and the help on lines of their own.
[[nodiscard]] std::string to_string(const Diagnostic& diagnostic);

/// All names with their causes, as Markdown.
[[nodiscard]] std::string diagnostics_page();

/// Whose problem an error is. Each value is the exit status that reports it.
enum class Fault { Input = 2, Environment = 3 };

class Error : public std::runtime_error {
 public:
  Error(Fault fault, Diagnostic diagnostic);
  [[nodiscard]] Fault fault() const { return fault_; }
  [[nodiscard]] const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  Fault fault_;
  Diagnostic diagnostic_;
};

/// Bad usage or input, or a construct that we refuse.
[[nodiscard]] Error input_error(std::string name, std::string where, std::string message,
                                std::string help = {});
/// A missing or failing tool, device or disk.
[[nodiscard]] Error environment_error(std::string name, std::string message, std::string help = {},
                                      std::string detail = {});
/// A fault of ours.
[[nodiscard]] Error internal_error(std::string message, std::string detail = {});

}  // namespace verilane
