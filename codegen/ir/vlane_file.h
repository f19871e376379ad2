// A `.vlane` file is the line `vlane VERSION CHECKSUM`, then a design. In version 1 that is a netlist's text
// form. In version 2 it is the files and plusargs that go with a program, a line each, then the program's
// text form.
#pragma once
#include <map>
#include <variant>

#include "codegen/ir/graph/graph.h"
#include "codegen/ir/program/program.h"

namespace verilane {

/// The contents of files, by the names that a design opens them with.
using FileContents = std::map<std::string, std::string>;

struct StoredProgram {
  program::Program program;  ///< As the front end writes it.
  FileContents files;        ///< Those that it read at time 0, so that it runs where they are absent.
  std::vector<std::string> plusargs;  ///< Given when it was compiled. They follow those of a run.
};

using StoredDesign = std::variant<Graph, StoredProgram>;

[[nodiscard]] std::string vlane_text(const Graph& netlist);
[[nodiscard]] std::string vlane_text(const StoredProgram& stored);
/// The same, for a program that is already in its text form.
[[nodiscard]] std::string vlane_text(std::string_view program_text, const FileContents& files,
                                     const std::vector<std::string>& plusargs);

/// Throws the input error `wrong-reading` unless the design was compiled for that reading.
void require_reading(const StoredDesign& design, program::Reading reading, const std::string& file_name);

/// Throws an input error, such as `bad-vlane`.
[[nodiscard]] StoredDesign parse_vlane(std::string text, const std::string& file_name);

}  // namespace verilane
