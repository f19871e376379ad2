#pragma once
#include <string>
#include <string_view>

namespace verilane {

enum class Lines { Join, Keep };

/// Text for XML or HTML, in an element or a double-quoted attribute. XML has no way to write most control
/// characters, which become spaces, or bytes that are not UTF-8, which become U+FFFD.
[[nodiscard]] std::string escape_markup(std::string_view text, Lines lines = Lines::Join);

}  // namespace verilane
