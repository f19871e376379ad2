// The words of a VCD file, and the declarations at its top.
#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostic.h"

namespace verilane {

class VcdScanner {
 public:
  VcdScanner(std::string_view text, std::string file) : text_(text), file_(std::move(file)) {}

  /// Empty at the end of the file.
  std::string_view next();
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

struct VcdVariable {
  std::string_view code;  ///< What value changes call it. Connected variables may share one.
  uint64_t width = 1;
};

/// Variables by name, without an escaping backslash or a range.
using VcdScope = std::map<std::string_view, VcdVariable>;

/// Reads up to the end of the definitions. Returns the scopes by their dotted paths.
[[nodiscard]] std::map<std::string, VcdScope> read_vcd_header(VcdScanner& scanner);

}  // namespace verilane
