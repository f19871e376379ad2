#include "codegen/ir/vlane_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "codegen/ir/graph/text.h"
#include "codegen/ir/program/text.h"
#include "support/diagnostic.h"
#include "support/digest.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr uint64_t kNetlistVersion = 1;
constexpr uint64_t kProgramVersion = 2;

std::string with_header(uint64_t version, std::string body) {
  body.insert(0, fmt::format("vlane {} {}", version, checksum_of(body)));
  return body;
}

Error bad_vlane(const std::string& file_name, const std::string& reason) {
  return input_error("bad-vlane", file_name, reason, "make it again with verilane compile");
}

/// One word of visible characters, so that no change of line ends can alter it.
std::string percent_encoded(std::string_view bytes) {
  std::string word = "'";
  for (const unsigned char c : bytes)
    if (c > ' ' && c < 0x7f && c != '%') {
      word += static_cast<char>(c);
    } else {
      word += fmt::format("%{:02x}", c);
    }
  return word + "'";
}

std::optional<std::string> percent_decoded(std::string_view word) {
  if (word.size() < 2 || word.front() != '\'' || word.back() != '\'') return std::nullopt;
  std::string bytes;
  for (size_t i = 1; i + 1 < word.size(); ++i) {
    unsigned char c = word[i];
    if (c == '%') {
      const std::string_view digits = word.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), c, 16).ptr != digits.end()) return std::nullopt;
      i += 2;
    }
    bytes += static_cast<char>(c);
  }
  return bytes;
}

StoredProgram parse_stored_program(std::string_view body, const std::string& file_name) {
  StoredProgram stored;
  for (body.remove_prefix(1); body.starts_with("file ") || body.starts_with("plusarg ");) {
    const std::string_view line = body.substr(0, body.find('\n'));
    const std::vector<std::string_view> words = split(line, ' ');
    const std::optional<std::string> first = percent_decoded(words[1]);
    std::optional<std::string> last = percent_decoded(words.back());
    if (!first || !last || words.size() != (words[0] == "file" ? 3 : 2))
      throw bad_vlane(file_name, fmt::format("a stored {} is malformed", words[0]));
    if (words[0] == "file") {
      stored.files[*first] = *std::move(last);
    } else {
      stored.plusargs.push_back(*first);
    }
    body.remove_prefix(line.size() + 1);
  }
  stored.program = program::parse_program(body, file_name);
  if (stored.program.is_plain) throw bad_vlane(file_name, "the program is not as the front end writes it");
  return stored;
}

/// A file of version 1 has its hierarchy only in its names.
void infer_scopes(Graph& netlist) {
  std::map<std::pair<uint32_t, std::string_view>, uint32_t> known;
  const auto place = [&](auto& items) {
    for (auto& item : items) {
      const std::vector<std::string_view> path = split(item.name, '.');
      if (item.scope != 0 || std::ranges::any_of(path, &std::string_view::empty)) continue;
      for (const std::string_view name : std::span(path).first(path.size() - 1)) {
        const auto [entry, is_new] = known.try_emplace({item.scope, name}, netlist.scopes.size());
        if (is_new) netlist.scopes.push_back({std::string(name), item.scope});
        item.scope = entry->second;
      }
    }
  };
  place(netlist.nets);
  place(netlist.registers);
  place(netlist.memories);
}

}  // namespace

std::string vlane_text(const Graph& netlist) { return with_header(kNetlistVersion, "\n" + to_text(netlist)); }

std::string vlane_text(const StoredProgram& stored) {
  return vlane_text(program::to_text(stored.program), stored.files, stored.plusargs);
}

std::string vlane_text(std::string_view program_text, const FileContents& files,
                       const std::vector<std::string>& plusargs) {
  std::string body = "\n";
  for (const auto& [name, contents] : files)
    body += fmt::format("file {} {}\n", percent_encoded(name), percent_encoded(contents));
  for (const std::string& plusarg : plusargs) body += fmt::format("plusarg {}\n", percent_encoded(plusarg));
  constexpr size_t kRoomForHeader = 64;
  body.reserve(body.size() + program_text.size() + kRoomForHeader);
  body += program_text;
  body.erase(body.find_last_not_of(" \n") + 1) += '\n';
  return with_header(kProgramVersion, std::move(body));
}

void require_reading(const StoredDesign& design, program::Reading reading, const std::string& file_name) {
  const auto* stored = std::get_if<StoredProgram>(&design);
  if ((stored != nullptr ? stored->program.reading : program::Reading::Run) == reading) return;
  if (reading == program::Reading::Run)
    throw input_error("wrong-reading", file_name, "this design was compiled for verilane sim",
                      "use that command, or compile the design again without --for sim");
  throw input_error("wrong-reading", file_name, "this design was compiled for verilane run",
                    "use that command, or compile the design again with --for sim");
}

StoredDesign parse_vlane(std::string text, const std::string& file_name) {
  // Version control and editors change line ends. The text forms have no carriage return of their own.
  std::erase(text, '\r');
  text.erase(text.find_last_not_of(" \n") + 1) += '\n';
  const size_t line_end = text.find('\n');
  const std::vector<std::string_view> header =
      split(without_byte_order_mark(std::string_view(text).substr(0, line_end)), ' ');
  if (header.size() != 3 || header[0] != "vlane" || !parse_decimal(header[1]))
    throw bad_vlane(file_name, "this is not a compiled design");
  const uint64_t version = *parse_decimal(header[1]);
  if (version != kNetlistVersion && version != kProgramVersion)
    throw bad_vlane(file_name, fmt::format("the file has format {}, and this verilane reads up to {}",
                                           version, kProgramVersion));
  const std::string_view body = std::string_view(text).substr(line_end);
  if (checksum_of(body) != header[2]) throw bad_vlane(file_name, "the file is damaged or cut short");
  if (version == kProgramVersion) return parse_stored_program(body, file_name);
  Graph netlist = parse_graph(body, file_name);
  if (netlist.clocks_lowered) throw bad_vlane(file_name, "the file holds no netlist");
  infer_scopes(netlist);
  return netlist;
}

}  // namespace verilane
