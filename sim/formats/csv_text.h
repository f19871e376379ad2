// Lines, cells and quotes.
#pragma once
#include <string>
#include <string_view>
#include <vector>

namespace verilane {

/// Removes the first line from `text`, and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

/// Replaces `cells` with those of the line, without the blanks and quotes around them.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);

/// A cell's text, with each doubled quote made single.
[[nodiscard]] std::string cell_text(std::string_view cell);

/// A name as a cell, quoted if need be. One that a spreadsheet would run as a formula is spelled with a
/// backslash, as in Verilog, and so is such a part after a semicolon.
[[nodiscard]] std::string name_cell(std::string_view name);

}  // namespace verilane
