#include "codegen/ir/vlane_file.h"

#include <fmt/core.h>

#include "codegen/ir/text.h"
#include "support/byte_order_mark.h"
#include "support/diagnostic.h"
#include "support/digest.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr uint64_t kVlaneVersion = 1;

}  // namespace

std::string vlane_text(const Graph& netlist) {
  const std::string body = "\n" + to_text(netlist);
  return fmt::format("vlane {} {}{}", kVlaneVersion, digest_of(body), body);
}

StoredDesign parse_vlane(std::string text, const std::string& file_name) {
  const auto refuse = [&](const std::string& reason) {
    return input_error("bad-vlane", file_name, reason, "make it again with verilane compile");
  };
  // Version control and editors change line ends. The text form has no carriage return of its own.
  std::erase(text, '\r');
  text.erase(text.find_last_not_of(" \n") + 1) += '\n';
  const size_t line_end = text.find('\n');
  const std::vector<std::string_view> header =
      split(without_byte_order_mark(std::string_view(text).substr(0, line_end)), ' ');
  if (header.size() != 3 || header[0] != "vlane" || !parse_decimal(header[1]))
    throw refuse("this is not a compiled design");
  if (parse_decimal(header[1]) != kVlaneVersion)
    throw refuse(fmt::format("the file has format {}, and this verilane reads {}", header[1], kVlaneVersion));
  const std::string_view body = std::string_view(text).substr(line_end);
  if (digest_of(body) != header[2]) throw refuse("the file is damaged or cut short");
  Graph netlist = parse_graph(body, file_name);
  if (netlist.clocks_lowered) throw refuse("the file holds no netlist");
  return netlist;
}

}  // namespace verilane
