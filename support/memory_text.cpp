#include "support/memory_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace verilane {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// DOS ends a file with the last of these.
bool separates_words(char c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == '\x1a'; }

bool starts_comment(std::string_view text) {
  return text.starts_with('#') || text.starts_with("//") || text.starts_with("/*");
}

/// Of a comment, one space, an address or a word. Nowhere for a comment that is not closed.
size_t item_size(std::string_view text) {
  if (text.starts_with("/*")) return text.find("*/", 2) == kNowhere ? kNowhere : text.find("*/", 2) + 2;
  if (starts_comment(text)) return std::min(text.find_first_of("\r\n"), text.size());
  size_t size = 1;
  if (separates_words(text[0])) return size;
  while (size < text.size() && !separates_words(text[size]) && !starts_comment(text.substr(size))) ++size;
  return size;
}

bool starts_with_0x(std::string_view word) { return word.size() > 2 && to_lower(word.substr(0, 2)) == "0x"; }

std::optional<Bits> value_of(std::string_view digits, uint32_t digit_bits) {
  if (digits.find_first_not_of('_') == kNowhere) return std::nullopt;
  Bits value(digits.size() * digit_bits);
  uint64_t offset = 0;
  for (size_t i = digits.size(); i-- > 0;) {
    const char c = digits[i] >= 'A' && digits[i] <= 'Z' ? static_cast<char>(digits[i] | ' ') : digits[i];
    if (c == '_') continue;
    const size_t digit = c == 'x' || c == 'z' || c == '?' ? 0 : std::string_view("0123456789abcdef").find(c);
    if (digit >> digit_bits != 0) return std::nullopt;
    for (uint32_t bit = 0; bit < digit_bits; ++bit) value.set_bit(offset++, (digit >> bit & 1) != 0);
  }
  return value;
}

}  // namespace

MemoryText::MemoryText(std::string_view text, uint32_t digit_bits, uint32_t word_bits)
    : rest_(without_byte_order_mark(text)), digit_bits_(digit_bits), word_bits_(word_bits) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") || text.find('\0') != kNowhere)
    fault_ = {"this file is binary, or text in UTF-16",
              "save it as ASCII or UTF-8 digits; --load also takes ELF, and raw bytes named *.bin"};
  bool is_like_dump = true;  // There each word has just its number of digits.
  for (MemoryText ahead = *this; const std::optional<Item> item = ahead.next();) {
    if (item->address) continue;
    if (!starts_with_0x(item->text)) return;
    is_like_dump &= item->text.size() == ceil_div(word_bits, digit_bits);
  }
  all_have_prefixes_ = digit_bits == 4 && !is_like_dump;
}

/// To the standard, `0x` is two digits, but that cannot be meant if they would not fit.
bool MemoryText::has_prefix(std::string_view word) const {
  return starts_with_0x(word) && (all_have_prefixes_ || (word.size() - 2) * digit_bits_ >= word_bits_);
}

std::optional<MemoryText::Item> MemoryText::next() {
  while (!rest_.empty() && !fault_) {
    const size_t size = item_size(rest_);
    if (size == kNowhere) {
      fault_ = {"this comment never ends"};
      break;
    }
    const std::string_view item = rest_.substr(0, size);
    const bool is_token = !separates_words(item[0]) && !starts_comment(item);
    for (size_t i = 0; i < size && !is_token; ++i)
      if (rest_[i] == '\n' || (rest_[i] == '\r' && rest_.substr(i + 1, 1) != "\n")) ++line_;
    rest_.remove_prefix(size);
    if (is_token) return read(item);
  }
  return std::nullopt;
}

std::optional<MemoryText::Item> MemoryText::read(std::string_view token) {
  if (token[0] == '@') {
    const std::string_view digits = token.substr(starts_with_0x(token.substr(1)) ? 3 : 1);
    const std::optional<Bits> address = value_of(digits, 4);
    if (address && address->significant_bits() <= 62 && digits.find_first_of("xXzZ?") == kNowhere)
      return Item{token, static_cast<int64_t>(address->low_word())};
    fault_ = {fmt::format("{} is not an address", excerpt(token))};
  } else if (std::optional<Bits> value = value_of(token, digit_bits_)) {
    return Item{token, std::nullopt, std::move(*value), token.substr(has_prefix(token) ? 2 : 0)};
  } else {
    fault_ = {fmt::format("{} is not a {} word", excerpt(token), digit_bits_ == 4 ? "hexadecimal" : "binary"),
              token[0] == ':' ? "convert Intel HEX with objcopy -I ihex -O verilog"
                              : "write bare digits, with only spaces or line ends between words"};
  }
  return std::nullopt;
}

std::optional<Diagnostic> warning_of_bytes(std::string_view text, uint32_t word_bits,
                                           const std::string& file) {
  constexpr size_t kAddressDigits = 8;
  if (word_bits <= 8 || word_bits % 8 != 0 || !text.starts_with('@')) return std::nullopt;
  MemoryText items(text, 4, word_bits);
  bool shares_line = false;
  for (size_t line = 0; const std::optional<MemoryText::Item> item = items.next(); line = items.line()) {
    if (item->address ? item->text.size() <= kAddressDigits : item->text.size() != 2) return std::nullopt;
    shares_line |= line == items.line();
  }
  if (!shares_line) return std::nullopt;
  return Diagnostic{
      Severity::Warning,
      "memory-file-bytes",
      file,
      fmt::format("this looks like bytes from objcopy, but each fills a word of {} bits", word_bits),
      "",
      fmt::format("give objcopy --verilog-data-width={}, or --load the ELF file", word_bits / 8)};
}

}  // namespace verilane
