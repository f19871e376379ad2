#pragma once
#include <string>
#include <vector>

namespace verilane {

struct ListWord {
  std::string text;
  std::string where;  ///< "file:line"; empty on the command line.
};

/// Verilator's lists have a shell's quotes and backslashes. In Icarus's those are plain text, and a file's
/// name runs to the end of its line.
enum class ListDialect : uint8_t { Verilator, Icarus };

/// Splits a list into words, minding comments and environment variables. Throws the input error
/// `bad-file-list`.
[[nodiscard]] std::vector<ListWord> read_file_list(std::string_view text, const std::string& name,
                                                   ListDialect dialect);

}  // namespace verilane
