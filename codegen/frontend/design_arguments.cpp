#include "codegen/frontend/design_arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "codegen/frontend/exchange.h"
#include "codegen/frontend/file_list.h"
#include "codegen/frontend/other_simulators.h"
#include "support/files.h"
#include "support/text.h"

namespace verilane {
namespace {

/// Their values follow after a space or `=`.
constexpr auto kWordOptions = std::to_array<std::string_view>(
    {"-v", "-l", "-c", "--top", "--top-module", "-top", "-top-module", "--frontend", "--frontend-arg",
     "--timescale", "-timescale", "-CFLAGS", "--CFLAGS", "-LDFLAGS", "--LDFLAGS"});
/// Their values may be attached.
constexpr auto kPrefixOptions = std::to_array<std::string_view>(
    {"-pvalue+", "-G", "-P", "-D", "-U", "-I", "-y", "-Y", "-f", "-F", "-s", "+define+", "+incdir+",
     "+libext+", "+libdir+", "+parameter+", "+timescale+"});
constexpr std::array kForeignEndings = {".c", ".cc", ".cpp", ".cxx", ".o", ".a", ".so"};

/// A parameter's value in Verilog, if it is spelled `0x1f` or `0b101`, or is too large for an `int`.
std::string verilog_number(const std::string& value) {
  const std::string lower = to_lower(value);
  const size_t sign = lower.starts_with('-') ? 1 : 0;
  if (const uint64_t large = parse_decimal(lower.substr(sign)).value_or(0); large > INT32_MAX + sign)
    return sign != 0 ? fmt::format("-65'sd{}", large)
                     : fmt::format("{}'d{}", large > UINT32_MAX ? 64 : 32, large);
  const bool is_hex = lower.compare(sign, 2, "0x") == 0;
  if (!is_hex && lower.compare(sign, 2, "0b") != 0) return value;
  const std::string digits = lower.substr(sign + 2);
  if (digits.empty() || digits.find_first_not_of(is_hex ? "0123456789abcdef" : "01") != std::string::npos)
    return value;
  int32_t small = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), small, is_hex ? 16 : 2).ec == std::errc())
    return lower.substr(0, sign) + std::to_string(small);
  return fmt::format("{}{}'{}{}", lower.substr(0, sign), digits.size() * (is_hex ? 4 : 1), is_hex ? 'h' : 'b',
                     digits);
}

std::vector<std::string> split_outside_strings(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(text, separator)) {
    if (parts.empty() || std::ranges::count(parts.back(), '"') % 2 == 0)
      parts.emplace_back(part);
    else
      parts.back() += fmt::format("{}{}", separator, part);
  }
  return parts;
}

bool is_other_in_octal(std::string_view value) {
  if (value.starts_with('-')) value.remove_prefix(1);
  return value.starts_with('0') && value.find_first_not_of("01234567") == std::string_view::npos &&
         parse_decimal(value).value_or(UINT64_MAX) > 7;
}

class ArgumentParser {
 public:
  /// Relative paths start from `base`.
  void parse(std::span<const ListWord> words, const fs::path& base) {
    for (size_t i = 0; i < words.size(); ++i) {
      const ListWord& word = words[i];
      const auto take_value = [&](std::string_view option) {
        if (option.starts_with('+') || word.text != option || ++i == words.size())
          throw input_error("bad-option", word.where, fmt::format("'{}' needs a value", option));
        return words[i].text;
      };
      if (!word.text.starts_with('-') && !word.text.starts_with('+')) {
        add_file(base / word.text);
      } else if (const std::optional<bool> takes_value = idle_option(word.text, !word.where.empty())) {
        if (*takes_value) take_value(word.text);
      } else if (word.text.starts_with("-j") &&
                 word.text.find_first_not_of("0123456789", 2) ==
                     std::string::npos) {  // Verilator's jobs, whose number is optional.
        if (word.text == "-j" && i + 1 < words.size() && parse_decimal(words[i + 1].text)) ++i;
      } else if (!apply_flag(word)) {
        const auto [option, attached] = split_option(word);
        if (option.empty())
          add_plusarg(word);
        else
          apply(option, {attached.empty() ? take_value(option) : attached, word.where}, base);
      }
    }
  }

  DesignArguments result;

 private:
  /// No option for a plusarg.
  static std::pair<std::string_view, std::string> split_option(const ListWord& word) {
    const std::string& text = word.text;
    for (const std::string_view option : kWordOptions)
      if (text.substr(0, text.find('=')) == option)
        return {option, text.substr(std::min(text.size(), option.size() + 1))};
    for (const std::string_view option : kPrefixOptions)
      // In a list, `-sNAME` would more likely be an option that we do not know.
      if (text.starts_with(option) && (option != "-s" || text == option || word.where.empty()))
        return {option, text.substr(option.size())};
    if (text.starts_with('+')) return {};
    throw input_error("unknown-option", word.where, fmt::format("unknown option '{}'", text),
                      text.starts_with("-o") ? "leave it out: no program is written" : "");
  }

  void add_plusarg(const ListWord& word) {
    const std::string& text = sources_.plusargs.emplace_back(word.text.substr(1));
    if (text.find('+') < text.find('='))
      result.remarks.push_back(
          {Severity::Warning, "ignored-option", word.where,
           fmt::format("'{}' is no option here, so only the design sees it, as a plusarg", word.text), "",
           text.starts_with("verilator+") ? "--seed and --init random choose the random values" : ""});
  }

  void add_file(const fs::path& file) {
    if (const std::string ending = to_lower(file.extension().string()); ending == ".vhd" || ending == ".vhdl")
      throw input_error("unsupported", file, "VHDL is not supported",
                        "convert it to Verilog first, as with ghdl --synth --out=verilog");
    if (file.extension() == ".vlt")
      result.remarks.push_back(
          {Severity::Note, "file-skipped", file, "this is skipped, as settings for Verilator"});
    else if (std::ranges::count(kForeignEndings, file.extension().string()) != 0)
      result.foreign.files.push_back(file);
    else
      sources_.files.push_back(file);
  }

  bool apply_flag(const ListWord& word) {
    if (word.text == frontend::kSkipAssertions) {
      sources_.reader_arguments.push_back(word.text);
    } else if (word.text == "--no-assert" || word.text == "-gno-assertions") {
      sources_.reader_arguments.emplace_back("--ignore-assertions");
    } else if (word.text == "--no-timing") {
      result.remarks.push_back(
          {Severity::Warning, "ignored-option", word.where,
           "--no-timing has no effect: sim keeps delays, and the other commands drop them"});
    } else if (word.text == "--allow-system") {
      if (!word.where.empty())  // A list may have come with the design.
        throw input_error("bad-option", word.where, "--allow-system counts only on the command line");
      result.foreign.allows_system = true;
    } else if (word.text == "--allow-impure-dpi") {
      result.foreign.may_share_state = true;
    } else {
      return false;
    }
    return true;
  }

  void apply(std::string_view option, const ListWord& value, const fs::path& base) {
    if (option == "-G" || option == "-pvalue+") {
      set_parameter(value);
    } else if (option == "-P" || option == "+parameter+") {
      set_parameter_of_top(value);
    } else if (option == "-D") {
      set(sources_.defines, value, "1");
      std::erase(result.bare_macros, sources_.defines.back().name);
      if (value.text.find('=') == std::string::npos) result.bare_macros.push_back(value.text);
    } else if (option == "-U") {
      std::erase_if(sources_.defines, [&](const Setting& define) { return define.name == value.text; });
      std::erase(result.bare_macros, value.text);
      sources_.undefines.push_back(value.text);
    } else if (option == "-I" || option == "-y") {
      (option == "-I" ? sources_.include_dirs : sources_.library_dirs).push_back(base / value.text);
      result.folders.push_back(base / value.text);
    } else if (option == "-f" || option == "-F" || option == "-c") {
      parse_list(option, value, base);
    } else if (option == "-v" || option == "-l") {
      const fs::path file = base / value.text;
      if (std::ranges::count(sources_.files, file) != 0) return;
      sources_.files.push_back(file);
      tell_reader(frontend::kLibraryFile, file);
    } else if (option == "-Y") {
      tell_reader(frontend::kLibraryExtension, value.text);
    } else if (option.find("timescale") != std::string_view::npos) {
      tell_reader(frontend::kTimescale, value.text);
    } else if (option.starts_with('+')) {
      const char* single = option == "+define+"   ? "-D"
                           : option == "+incdir+" ? "-I"
                           : option == "+libdir+" ? "-y"
                                                  : "-Y";
      for (const std::string& part : split_outside_strings(value.text, '+'))
        if (!part.empty()) apply(single, {part, value.where}, base);
    } else if (option.ends_with("FLAGS")) {
      for (const std::string& flag : split_outside_strings(value.text, ' '))
        if (!flag.empty())
          (option.ends_with("CFLAGS") ? result.foreign.compile_flags : result.foreign.link_flags)
              .emplace_back(flag);
    } else if (option == "--frontend-arg") {
      sources_.reader_arguments.push_back(value.text);
    } else if (option == "--frontend") {
      if (value.text != "slang" && value.text != "verilog")
        throw input_error("bad-option", value.where,
                          fmt::format("--frontend is 'slang' or 'verilog', not '{}'", value.text));
      sources_.reader = value.text == "slang" ? Reader::Slang : Reader::Verilog;
    } else if (option == "-s" && !sources_.top.empty()) {
      tell_reader(frontend::kFurtherTop, value.text);
    } else {
      if (!sources_.top.empty() && sources_.top != value.text)
        tell_reader(frontend::kEarlierTop, sources_.top);
      sources_.top = value.text;
    }
  }

  void tell_reader(std::string_view setting, const std::string& value) {
    sources_.reader_arguments.push_back(std::string(setting) + value);
  }

  void set_parameter(const ListWord& word) {
    set(sources_.parameters, word, "");
    auto& [name, value] = sources_.parameters.back();
    if (is_other_in_octal(value))
      result.remarks.push_back(
          {Severity::Warning, "verilator-differs", word.where,
           fmt::format("{}={} is decimal here, and would be octal for Verilator", name, value), "",
           "leave out the zero, or write 'o before the digits"});
    value = verilog_number(value);
  }

  /// Icarus's `TOP.NAME=VALUE`.
  void set_parameter_of_top(const ListWord& word) {
    const size_t dot = word.text.find('.');
    if (dot >= word.text.find('='))
      throw input_error("bad-option", word.where,
                        fmt::format("expected TOP.NAME=VALUE, not '{}'", word.text));
    set(sources_.parameters, {word.text.substr(dot + 1), word.where}, "");
    sources_.parameters.back().value = verilog_number(sources_.parameters.back().value);
    tell_reader(frontend::kParametersOf, word.text.substr(0, dot));
  }

  /// The last setting of a name wins.
  static void set(std::vector<Setting>& settings, const ListWord& word, std::string_view otherwise) {
    const size_t equals = word.text.find('=');
    const Setting setting = {word.text.substr(0, equals), equals == std::string::npos
                                                              ? std::string(otherwise)
                                                              : word.text.substr(equals + 1)};
    if (setting.name.empty() || (setting.value.empty() && otherwise.empty()))
      throw input_error("bad-option", word.where, fmt::format("expected NAME=VALUE, not '{}'", word.text));
    std::erase_if(settings, [&](const Setting& earlier) { return earlier.name == setting.name; });
    settings.push_back(setting);
  }

  void parse_list(std::string_view option, const ListWord& name, const fs::path& base) {
    const fs::path list = base / name.text;
    const ListDialect dialect =
        option == "-c" || list.extension() == ".scr" ? ListDialect::Icarus : ListDialect::Verilator;
    result.is_for_icarus |= dialect == ListDialect::Icarus;
    const std::vector<ListWord> words = read_file_list(read_file(list), list, dialect);
    const fs::path identity = fs::absolute(list).lexically_normal();
    if (std::ranges::count(open_lists_, identity) != 0)
      throw input_error("bad-file-list", name.where, fmt::format("'{}' includes itself", list.string()));
    result.lists.push_back(list);
    open_lists_.push_back(identity);
    parse(words, option == "-F" ? list.parent_path() : "");
    open_lists_.pop_back();
  }

  DesignSources& sources_ = result.sources;
  std::vector<fs::path> open_lists_;
};

}  // namespace

DesignArguments read_design_arguments(std::span<const std::string> arguments) {
  std::vector<ListWord> words;
  for (const std::string& argument : arguments) words.push_back({argument, ""});
  ArgumentParser parser;
  parser.parse(words, "");
  return std::move(parser.result);
}

}  // namespace verilane
