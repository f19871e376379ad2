#include "codegen/frontend/memory_image.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "codegen/frontend/scanning.h"
#include "support/byte_order_mark.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane::frontend {
namespace {

constexpr std::string_view kSpace = " \t\r\n\f\v";

class ImageChecker {
 public:
  ImageChecker(const ImageLoad& load, const std::string& name) : load_(load), name_(name) {}

  void check(std::string_view text) {
    if (load_.has_rows)
      fail("bad-memory-file",
           fmt::format("'{}' has several dimensions, and Yosys would fill a whole row with each word",
                       load_.array),
           "give the array one unpacked dimension");
    if (without_byte_order_mark(text).size() != text.size())
      fail("bad-memory-file", "Yosys would take the byte-order mark for digits", "save the file without it");
    while (!text.empty()) {
      const std::string_view item = text.substr(0, item_size(text));
      if (item.starts_with("//")) {
        if (const size_t open = item.rfind("/*"); open != kNowhere && item.find("*/", open) == kNowhere)
          fail("bad-memory-file", "Yosys would take the '/*' in this comment to open another");
      } else if (item.starts_with('@')) {
        jump(item);
      } else if (!item.starts_with("/*") && kSpace.find(item[0]) == kNowhere) {
        check_word(item);
      }
      line_ += std::ranges::count(item, '\n');
      text.remove_prefix(item.size());
    }
  }

 private:
  /// A comment, one space, or a word. As in Yosys, `//` does not end a word.
  static size_t item_size(std::string_view text) {
    if (text.starts_with("//")) return text.find('\n');
    if (text.starts_with("/*")) return std::min(text.size(), text.find("*/", 1)) + 2;
    const std::string_view word = text.substr(0, text.find_first_of(kSpace));
    return std::max<size_t>(1, std::min(word.size(), word.find("/*")));
  }

  [[noreturn]] void fail(std::string error, std::string message, std::string help = {}) const {
    throw input_error(std::move(error), fmt::format("{}:{}", name_, line_), std::move(message),
                      std::move(help));
  }

  void check_address() const {
    const auto [low, high] = std::minmax(load_.start, load_.finish);
    if (address_ < low || address_ > high)
      fail("memory-file-too-large", fmt::format("word {} does not fit '{}', which is loaded from {} to {}",
                                                address_, load_.array, load_.start, load_.finish));
  }

  void jump(std::string_view item) {
    const auto [end, error] = std::from_chars(item.data() + 1, item.data() + item.size(), address_, 16);
    if (error != std::errc() || end != item.data() + item.size())
      fail("bad-memory-file", fmt::format("'{}' is not an address", item));
    check_address();
  }

  void check_word(std::string_view word) {
    const std::string_view digits = load_.is_hex ? "0123456789abcdef" : "01";
    const std::string lower = to_lower(word);
    uint64_t bits = 0;
    for (const char c : lower) {
      if (c == '_') continue;
      const size_t value = c == 'x' || c == 'z' ? 0 : digits.find(c);
      if (value == kNowhere)
        fail(
            "bad-memory-file",
            fmt::format("'{}' is not a {} word", word.substr(0, 80), load_.is_hex ? "hexadecimal" : "binary"),
            "write bare digits, and put a space before a comment");
      bits += bits == 0 ? std::bit_width(value) : std::bit_width(digits.size() - 1);
    }
    if (load_.word_bits && bits > *load_.word_bits)
      fail("memory-file-too-large", fmt::format("'{}' does not fit the {} bits of a word of '{}'", word,
                                                *load_.word_bits, load_.array));
    check_address();
    address_ += load_.start <= load_.finish ? 1 : -1;
  }

  const ImageLoad& load_;
  const std::string& name_;
  int64_t address_ = load_.start;
  size_t line_ = 1;
};

}  // namespace

void check_memory_image(const ImageLoad& load, std::string_view text, const std::string& name) {
  ImageChecker(load, name).check(text);
}

}  // namespace verilane::frontend
