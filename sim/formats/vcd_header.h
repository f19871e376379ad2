// The words of a VCD file, and the declarations at its top.
#pragma once
#include <map>

#include "support/diagnostic.h"

namespace verilane {

class VcdScanner {
 public:
  VcdScanner(std::string_view text, std::string file) : text_(text), file_(std::move(file)) {}

  /// Empty at the end of the file.
  std::string_view next() {
    const auto in_word = [&] { return static_cast<unsigned char>(text_[at_]) > ' '; };
    while (at_ < text_.size() && !in_word()) ++at_;
    if (at_ == text_.size()) return {};
    word_start_ = at_;
    while (at_ < text_.size() && in_word()) ++at_;
    return text_.substr(word_start_, at_ - word_start_);
  }
  /// The words up to the next `$end`, which is taken too.
  std::vector<std::string_view> until_end();

  [[nodiscard]] const std::string& file() const { return file_; }
  /// The file and line of the last word taken.
  [[nodiscard]] std::string where() const;
  [[nodiscard]] Error error(std::string message, std::string help = {}) const;

 private:
  std::string_view text_;
  std::string file_;
  size_t word_start_ = 0;
  size_t at_ = 0;
};

/// A `$var`: a whole signal, or some of its bits.
struct VcdPiece {
  std::string_view code;  ///< What value changes call it. Connected variables may share one.
  uint64_t width = 1;
  int64_t left = 0;
  int64_t right = 0;

  bool operator==(const VcdPiece& other) const { return code == other.code && width == other.width; }
};

struct VcdSignal {
  std::vector<VcdPiece> pieces;   ///< Highest first. Empty if there is no such signal.
  bool is_order_guessed = false;  ///< Its bits are declared from the lowest index up.
};

class VcdScope {
 public:
  /// Takes the words of `$var TYPE WIDTH CODE NAME [RANGE] $end`.
  void declare(VcdScanner& scanner);

  [[nodiscard]] bool has(const std::string& name) const { return pieces_named(name) != nullptr; }
  [[nodiscard]] VcdSignal find(const std::string& name, uint32_t width) const;

  bool is_in_lower_case = false;  ///< As GHDL writes all names.

 private:
  [[nodiscard]] const std::vector<VcdPiece>* pieces_named(const std::string& name) const;

  std::map<std::string_view, std::vector<VcdPiece>> pieces_;  ///< By name, without an escaping backslash.
};

struct VcdHeader {
  std::map<std::string, VcdScope> scopes;  ///< By their dotted paths.
  bool is_verilator = false;
};

/// Reads up to the end of the definitions.
[[nodiscard]] VcdHeader read_vcd_header(VcdScanner& scanner);

}  // namespace verilane
