// A `.vlane` file is the line `vlane VERSION CHECKSUM`, then a design. In version 1 that is a netlist's text
// form. In version 2 it is the files that go with a program, then the program's text form.
#pragma once
#include <map>
#include <variant>

#include "codegen/ir/graph.h"
#include "codegen/ir/program/program.h"

namespace verilane {

/// The contents of files, by the names that a design opens them with.
using FileContents = std::map<std::string, std::string>;

struct StoredProgram {
  program::Program program;  ///< As the front end writes it.
  FileContents files;        ///< Those that it read at time 0, so that it runs where they are absent.
};

using StoredDesign = std::variant<Graph, StoredProgram>;

[[nodiscard]] std::string vlane_text(const Graph& netlist);
[[nodiscard]] std::string vlane_text(const StoredProgram& stored);

/// Throws an input error, such as `bad-vlane`.
[[nodiscard]] StoredDesign parse_vlane(std::string text, const std::string& file_name);

}  // namespace verilane
