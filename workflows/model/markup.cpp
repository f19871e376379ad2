#include "workflows/model/markup.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace verilane {

std::string escape_markup(std::string_view text, Lines lines) {
  using Json = nlohmann::json;
  std::string escaped;
  for (const char c : text) {
    const bool is_control =
        static_cast<unsigned char>(c) < ' ' && c != '\t' && (c != '\n' || lines == Lines::Join);
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += is_control ? ' ' : c;
    }
  }
  if (std::ranges::all_of(escaped, [](unsigned char c) { return c < 0x80; })) return escaped;
  escaped =
      Json::parse(Json(escaped).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
  for (const char* unwritable : {"\uFFFE", "\uFFFF"})
    for (size_t at = 0; (at = escaped.find(unwritable, at)) != std::string::npos;)
      escaped.replace(at, 3, "\uFFFD");
  return escaped;
}

}  // namespace verilane
