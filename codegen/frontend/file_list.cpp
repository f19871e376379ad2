#include "codegen/frontend/file_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

class ListReader {
 public:
  ListReader(std::string_view text, std::string name, ListDialect dialect)
      : name_(std::move(name)), text_(without_byte_order_mark(text)), dialect_(dialect) {
    if (text_.find('\0') != std::string::npos)
      throw input_error("bad-file-list", where(), "this is not UTF-8 text");
    if (text_.find('\n') != std::string::npos) std::erase(text_, '\r');
    std::ranges::replace(text_, '\r', '\n');
  }

  std::vector<ListWord> words() {
    std::vector<ListWord> words;
    while (at_ < text_.size()) {
      if (next_is("//") || next_is("#")) {
        skip_past("\n");
      } else if (next_is("/*")) {
        if (!skip_past("*/")) throw input_error("bad-file-list", where(), "a comment is not closed");
      } else if (at_space() || next_is("\\\n")) {
        take();
      } else {
        const std::string place = where();
        const bool is_literal = dialect_ == ListDialect::Icarus || next_is("+parameter+");
        words.push_back({is_literal ? literal_word() : word(), place});
      }
    }
    return words;
  }

 private:
  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", name_, line_); }
  [[nodiscard]] bool next_is(std::string_view text) const {
    return text_.compare(at_, text.size(), text) == 0;
  }
  [[nodiscard]] bool at_space() const { return std::isspace(static_cast<unsigned char>(text_[at_])) != 0; }

  char take() {
    if (text_[at_] == '\n') ++line_;
    return text_[at_++];
  }

  bool skip_past(std::string_view mark) {
    const size_t found = text_.find(mark, at_ + 1);
    while (at_ < (found == std::string::npos ? text_.size() : found + mark.size())) take();
    return found != std::string::npos;
  }

  std::string literal_word() {
    const bool is_option = next_is("+") || next_is("-");
    std::string word;
    for (bool is_in_string = false; at_ < text_.size() && !next_is("\n");) {
      if (is_option ? at_space() && !is_in_string : next_is("//")) break;
      const char c = take();
      is_in_string = is_in_string != (c == '"');
      word += c == '$' ? variable() : std::string(1, c);
    }
    return std::string(trim(word));
  }

  std::string word() {
    const std::string start = where();
    std::string word;
    char quote = 0;
    bool is_in_string = false;  // FuseSoC writes one as \"text\", whatever spaces it has.
    while (at_ < text_.size() && (quote != 0 || !at_space() || (is_in_string && !next_is("\n")))) {
      const char c = take();
      if (c == quote) {
        quote = 0;
      } else if (quote == 0 &&
                 (c == '"' || (c == '\'' && (word.empty() || next_is("\""))))) {  // Not the tick of 8'hff.
        quote = c;
      } else if (c == '\\' && quote != '\'' && at_ < text_.size()) {
        if (quote == 0 && next_is("\"")) is_in_string = !is_in_string && word.ends_with('=');
        word += take();
      } else if (c == '$' && quote != '\'') {
        word += variable();
      } else {
        word += c;
      }
    }
    if (quote != 0) throw input_error("bad-file-list", start, "a quote is not closed");
    return word;
  }

  /// `$NAME`, `${NAME}` or `$(NAME)`. One that is not set stays as it is, so `$clog2` survives.
  std::string variable() {
    const size_t brackets = next_is("{") || next_is("(") ? 1 : 0;
    size_t end = at_ + brackets;
    while (std::isalnum(static_cast<unsigned char>(text_[end])) != 0 || text_[end] == '_') ++end;
    const char* value = std::getenv(text_.substr(at_ + brackets, end - at_ - brackets).c_str());
    if (value == nullptr || (brackets != 0 && text_[end] != '}' && text_[end] != ')')) return "$";
    at_ = end + brackets;
    return value;
  }

  std::string name_;
  std::string text_;
  ListDialect dialect_;
  size_t at_ = 0;
  size_t line_ = 1;
};

}  // namespace

std::vector<ListWord> read_file_list(std::string_view text, const std::string& name, ListDialect dialect) {
  return ListReader(text, name, dialect).words();
}

}  // namespace verilane
