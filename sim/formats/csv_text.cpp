#include "sim/formats/csv_text.h"

#include <algorithm>

#include "support/text.h"

namespace verilane {
namespace {

const char* past_closing_quote(const char* at, const char* end) {
  while (at != end && *at == '"') {  // A doubled quote closes and opens again.
    at = std::find(at + 1, end, '"');
    if (at != end) ++at;
  }
  return at;
}

bool begins_formula(std::string_view text) {
  const size_t first = text.find_first_not_of("\" ");
  return first != std::string_view::npos && text.substr(first, 1).find_first_of("=+-@\t\r") == 0;
}

/// A spreadsheet that expects another separator than ours sees no quotes around a name, and cuts it there.
bool follows_separator(std::string_view before) {
  return !before.empty() && before.find_last_of(";\t\r\n") == before.size() - 1;
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(),
                              std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  const auto is_blank = [&](char c) { return c == ' ' || (c == '\t' && separator != '\t'); };
  cells.clear();
  if (separator == ' ') line = trim(line);
  const char* const end = line.data() + line.size();
  for (const char* at = line.data();; ++at) {
    while (at != end && is_blank(*at)) ++at;
    const char* first = at;
    at = past_closing_quote(at, end);
    while (at != end && *at != separator) ++at;
    const char* last = at;
    while (last != first && is_blank(last[-1])) --last;
    if (last - first >= 2 && *first == '"' && last[-1] == '"')
      cells.push_back(trim({first + 1, last - 1}));
    else
      cells.emplace_back(first, last);
    if (at == end) return;
  }
}

std::string cell_text(std::string_view cell) {
  std::string text;
  for (size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1)
    if (cell[i] != '\\' || !follows_separator(text) || !begins_formula(cell.substr(i + 1))) text += cell[i];
  return text;
}

std::string name_cell(std::string_view name) {
  std::string cell;
  for (size_t i = 0; i < name.size(); ++i) {
    if ((i == 0 || follows_separator(cell)) && begins_formula(name.substr(i))) cell += '\\';
    cell.append(name[i] == '"' ? 2 : 1, name[i]);
  }
  return name.find_first_of(",;\" \t\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace verilane
