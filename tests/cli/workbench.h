#pragma once
#include "support/files.h"
#include "tests/testing.h"

namespace verilane::testing {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  /// The status and the name of the last diagnostic, such as "2 bad-option".
  [[nodiscard]] std::string refusal() const;
};

/// A folder in which to run the real program. It starts with `counter.v`.
class Workbench {
 public:
  Workbench();

  void write(const std::string& name, std::string_view text) const { write_file(folder_ / name, text); }
  [[nodiscard]] std::string read(const std::string& name) const { return read_file(folder_ / name); }
  [[nodiscard]] fs::path path(const std::string& name) const { return folder_ / name; }
  /// Runs a line as a user's shell would, with `verilane` on the path.
  [[nodiscard]] Outcome shell(const std::string& line) const;
  [[nodiscard]] Outcome verilane(const std::string& arguments) const {
    return shell("verilane " + arguments);
  }

 private:
  TempDir folder_;
};

/// The options for the interpreter, and for each kind of kernel on this processor.
[[nodiscard]] std::vector<std::string> own_engines();

}  // namespace verilane::testing

/// Shows the text if the part is missing.
#define CHECK_HAS(text, part)                                                           \
  do {                                                                                  \
    const std::string& whole_text = (text);                                             \
    CHECK_MESSAGE(verilane::testing::contains(whole_text, (part)), "in: ", whole_text); \
  } while (false)
