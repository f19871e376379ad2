#include "apps/syllables/problem.h"

#include <fmt/core.h>

#include <cstring>

#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane::syllables {
namespace {

constexpr const char* kFormat =
    "the input is N K seed M, then M symbols below K, then K vowel flags (0 or 1)";

Error unreadable(const std::string& name) {
  return input_error("unreadable-file", "", fmt::format("cannot read '{}': {}", name, std::strerror(errno)));
}

/// What a number stands for. Spelled out only for a message, since there may be billions.
struct Field {
  const char* name;
  std::optional<uint64_t> index;

  [[nodiscard]] std::string text() const { return index ? fmt::format("{}[{}]", name, *index) : name; }
};

class NumberReader {
 public:
  NumberReader(std::FILE* file, const std::string& name) : file_(file), name_(name) {}

  uint64_t next(const Field& field, uint64_t least, uint64_t most) {
    if (!read_token())
      throw input_error("missing-number", where(), "the input ends before " + field.text(), kFormat);
    const std::optional<uint64_t> value = parse_decimal(token_);
    if (value && *value >= least && *value <= most && token_.size() < kLongestToken) return *value;
    if (token_.find_first_not_of("0123456789", token_.size() > 1 && token_[0] == '-' ? 1 : 0) !=
        std::string::npos)
      throw input_error("bad-number", where(),
                        fmt::format("{} must be a decimal number, not {}", field.text(), excerpt(token_)),
                        kFormat);
    throw input_error(
        "number-out-of-range", where(),
        fmt::format("{} must be from {} to {}, not {}", field.text(), least, most, excerpt(token_)));
  }

  void expect_end() {
    if (read_token())
      throw input_error("extra-input", where(), excerpt(token_) + " follows the last vowel flag", kFormat);
  }

 private:
  /// Reading stops here, so that a file that is no text at all is refused quickly.
  static constexpr size_t kLongestToken = 256;

  bool read_token() {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    token_.clear();
    for (int c = 0; token_.size() < kLongestToken && (c = getc_unlocked(file_)) != EOF; previous_ = c) {
      if (c != ' ' && (c < '\t' || c > '\r')) {
        token_line_ = line_;
        token_ += static_cast<char>(c);
        if (tokens_ == 0 && token_ == kByteOrderMark) token_.clear();
        continue;
      }
      if (c == '\r' || (c == '\n' && previous_ != '\r')) ++line_;
      if (token_.empty()) continue;
      previous_ = c;
      ++tokens_;
      return true;
    }
    if (std::ferror(file_) != 0) throw unreadable(name_);
    return !token_.empty();
  }

  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", name_, token_line_); }

  std::FILE* file_;
  const std::string& name_;
  std::string token_;
  uint64_t tokens_ = 0;
  uint64_t line_ = 1;
  uint64_t token_line_ = 1;
  int previous_ = 0;
};

}  // namespace

Problem read_problem(std::FILE* file, const std::string& name) {
  NumberReader reader(file, name);
  const uint64_t length = reader.next({"N"}, 0, kLongestWord);
  const auto size = static_cast<uint32_t>(reader.next({"K"}, 1, kLargestAlphabet));
  const auto word = std::make_shared<Word>(size, reader.next({"the seed"}, 0, UINT64_MAX));
  const uint64_t given = reader.next({"M"}, 0, length);
  for (uint64_t i = 0; i < given; ++i) word->give(static_cast<uint16_t>(reader.next({"A", i}, 0, size - 1)));
  Bits vowels(size);
  for (uint32_t i = 0; i < size; ++i) vowels.set_bit(i, reader.next({"V", i}, 0, 1) != 0);
  reader.expect_end();
  return {length, word, vowels};
}

Problem read_problem(const std::string& path) {
  if (path == "-") return read_problem(stdin, "<stdin>");
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw unreadable(path);
  return read_problem(file.get(), path);
}

}  // namespace verilane::syllables
