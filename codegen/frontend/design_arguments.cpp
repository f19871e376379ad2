#include "codegen/frontend/design_arguments.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/frontend/exchange.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/text.h"

namespace verilane {
namespace {

struct Word {
  std::string text;
  std::string where;  ///< Empty on the command line.
};

/// Splits a file list at white space, minding comments, quotes, backslashes and environment variables.
class ListReader {
 public:
  explicit ListReader(const fs::path& path)
      : name_(path.string()), text_(without_byte_order_mark(read_file(path))) {
    if (text_.find('\0') != std::string::npos)
      throw input_error("bad-file-list", where(), "this is not UTF-8 text");
    if (text_.find('\n') != std::string::npos) std::erase(text_, '\r');
    std::ranges::replace(text_, '\r', '\n');
  }

  std::vector<Word> words() {
    std::vector<Word> words;
    while (at_ < text_.size()) {
      if (next_is("//") || next_is("#")) {
        skip_past("\n");
      } else if (next_is("/*")) {
        if (!skip_past("*/")) throw input_error("bad-file-list", where(), "a comment is not closed");
      } else if (at_space() || next_is("\\\n")) {
        take();
      } else {
        const std::string place = where();
        words.push_back({word(), place});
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

  std::string word() {
    const std::string start = where();
    std::string word;
    char quote = 0;
    while (at_ < text_.size() && (quote != 0 || !at_space())) {
      const char c = take();
      if (c == quote) {
        quote = 0;
      } else if (quote == 0 && (c == '"' || (c == '\'' && word.empty()))) {  // Not the tick of 8'hff.
        quote = c;
      } else if (c == '\\' && quote != '\'' && at_ < text_.size()) {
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
  size_t at_ = 0;
  size_t line_ = 1;
};

class ArgumentParser {
 public:
  /// Relative paths start from `base`.
  void parse(std::span<const Word> words, const fs::path& base) {
    for (size_t i = 0; i < words.size(); ++i) {
      const Word& word = words[i];
      if (!word.text.starts_with('-') && !word.text.starts_with('+')) {
        sources_.files.push_back(base / word.text);
        continue;
      }
      if (word.text.starts_with('+') && !word.text.starts_with("+define+") &&
          !word.text.starts_with("+incdir+") && !word.text.starts_with("+libext+")) {
        sources_.plusargs.push_back(word.text.substr(1));
        continue;
      }
      if (word.text == frontend::kSkipAssertions) {
        sources_.reader_arguments.push_back(word.text);
        continue;
      }
      const auto [option, attached] = split_option(word);
      if (attached.empty() && (option.starts_with('+') || word.text != option || ++i == words.size()))
        throw input_error("bad-option", word.where, fmt::format("'{}' needs a value", option));
      apply(option, {attached.empty() ? words[i].text : attached, word.where}, base);
    }
  }

  [[nodiscard]] const DesignSources& sources() const { return sources_; }
  [[nodiscard]] const std::vector<fs::path>& lists() const { return lists_; }

 private:
  static std::pair<std::string_view, std::string> split_option(const Word& word) {
    const std::string& text = word.text;
    for (const std::string_view option :
         {"-v", "--top", "--top-module", "-top", "-top-module", "--frontend", "--frontend-arg"})
      if (text.substr(0, text.find('=')) == option)
        return {option, text.substr(std::min(text.size(), option.size() + 1))};
    for (const std::string_view option :
         {"-G", "-D", "-U", "-I", "-y", "-f", "-F", "+define+", "+incdir+", "+libext+"})
      if (text.starts_with(option)) return {option, text.substr(option.size())};
    throw input_error("unknown-option", word.where, fmt::format("unknown option '{}'", text));
  }

  void apply(std::string_view option, const Word& value, const fs::path& base) {
    if (option == "-G") {
      set(sources_.parameters, value, "");
    } else if (option == "-D") {
      set(sources_.defines, value, "1");
    } else if (option == "-U") {
      std::erase_if(sources_.defines, [&](const Setting& define) { return define.name == value.text; });
      sources_.undefines.push_back(value.text);
    } else if (option == "-I") {
      sources_.include_dirs.push_back(base / value.text);
    } else if (option == "-y") {
      sources_.library_dirs.push_back(base / value.text);
    } else if (option == "-f" || option == "-F") {
      const fs::path list = base / value.text;
      parse_list(list, option == "-F" ? list.parent_path() : "", value.where);
    } else if (option == "-v") {
      const fs::path file = base / value.text;
      if (std::ranges::count(sources_.files, file) != 0) return;
      sources_.files.push_back(file);
      sources_.reader_arguments.push_back(std::string(frontend::kLibraryFile) + file.string());
    } else if (option == "+libext+") {
      for (const std::string& part : split_at_plus(value.text))
        if (!part.empty())
          sources_.reader_arguments.push_back(std::string(frontend::kLibraryExtension) + part);
    } else if (option.starts_with('+')) {
      for (const std::string& part : split_at_plus(value.text))
        if (!part.empty()) apply(option == "+define+" ? "-D" : "-I", {part, value.where}, base);
    } else if (option == "--frontend-arg") {
      sources_.reader_arguments.push_back(value.text);
    } else if (option == "--frontend") {
      if (value.text != "slang" && value.text != "verilog")
        throw input_error("bad-option", value.where,
                          fmt::format("--frontend is 'slang' or 'verilog', not '{}'", value.text));
      sources_.reader = value.text == "slang" ? Reader::Slang : Reader::Verilog;
    } else {
      sources_.top = value.text;
    }
  }

  /// A plus inside a string belongs to the string.
  static std::vector<std::string> split_at_plus(std::string_view text) {
    std::vector<std::string> parts;
    for (const std::string_view part : split(text, '+')) {
      if (!parts.empty() && std::ranges::count(parts.back(), '"') % 2 != 0) {
        parts.back() += fmt::format("+{}", part);
      } else {
        parts.emplace_back(part);
      }
    }
    return parts;
  }

  /// The last setting of a name wins.
  static void set(std::vector<Setting>& settings, const Word& word, std::string_view otherwise) {
    const size_t equals = word.text.find('=');
    const Setting setting = {word.text.substr(0, equals), equals == std::string::npos
                                                              ? std::string(otherwise)
                                                              : word.text.substr(equals + 1)};
    if (setting.name.empty() || (setting.value.empty() && otherwise.empty()))
      throw input_error("bad-option", word.where, fmt::format("expected NAME=VALUE, not '{}'", word.text));
    std::erase_if(settings, [&](const Setting& earlier) { return earlier.name == setting.name; });
    settings.push_back(setting);
  }

  void parse_list(const fs::path& list, const fs::path& base, const std::string& where) {
    const std::vector<Word> words = ListReader(list).words();
    const fs::path identity = fs::absolute(list).lexically_normal();
    if (std::ranges::count(open_lists_, identity) != 0)
      throw input_error("bad-file-list", where, fmt::format("'{}' includes itself", list.string()));
    lists_.push_back(list);
    open_lists_.push_back(identity);
    parse(words, base);
    open_lists_.pop_back();
  }

  DesignSources sources_;
  std::vector<fs::path> lists_;
  std::vector<fs::path> open_lists_;
};

ArgumentParser parsed_arguments(std::span<const std::string> arguments) {
  std::vector<Word> words;
  for (const std::string& argument : arguments) words.push_back({argument, ""});
  ArgumentParser parser;
  parser.parse(words, "");
  return parser;
}

}  // namespace

DesignSources parse_design_arguments(std::span<const std::string> arguments) {
  return parsed_arguments(arguments).sources();
}

std::vector<fs::path> file_lists(std::span<const std::string> arguments) {
  return parsed_arguments(arguments).lists();
}

}  // namespace verilane
