// The text of a memory file, as IEEE 1800 gives it in 21.4, for $readmemh, $readmemb and --load.
#pragma once
#include "support/bits.h"
#include "support/diagnostic.h"

namespace verilane {

/// Like Verilator, it takes `#` for a comment too.
class MemoryText {
 public:
  /// A word, or an `@address`.
  struct Item {
    std::string_view text;
    std::optional<int64_t> address;
    Bits value;               ///< With x and z as 0. It is as wide as the digits.
    std::string_view digits;  ///< Of a word, without any prefix.
  };
  struct Fault {
    std::string message;
    std::string help;
  };

  MemoryText(std::string_view text, uint32_t digit_bits, uint32_t word_bits);

  /// Empty at the end of the text, or at a fault.
  [[nodiscard]] std::optional<Item> next();
  [[nodiscard]] const std::optional<Fault>& fault() const { return fault_; }
  /// That of the last item, or of the fault.
  [[nodiscard]] size_t line() const { return line_; }

 private:
  [[nodiscard]] std::optional<Item> read(std::string_view token);
  [[nodiscard]] bool has_prefix(std::string_view word) const;

  std::string_view rest_;
  uint32_t digit_bits_;
  uint32_t word_bits_;
  bool all_have_prefixes_ = false;
  size_t line_ = 1;
  std::optional<Fault> fault_;
};

/// The warning `memory-file-bytes`, if the text is as `objcopy -O verilog` writes bytes and the words are
/// wider.
[[nodiscard]] std::optional<Diagnostic> warning_of_bytes(std::string_view text, uint32_t word_bits,
                                                         const std::string& file);

}  // namespace verilane
