// A file is the line `vlsnap VERSION CHECKSUM`, the line `LAYOUT LANES CYCLE SIZE...`, then the pieces'
// bytes. From version 2 on, lines of `WIDTH DEPTH NAME` come before the bytes, and end at an empty line.
#include "workflows/session/lane_states.h"

#include <fmt/format.h>

#include <bit>

#include "support/diagnostic.h"
#include "support/digest.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr uint64_t kNamelessVersion = 1;
constexpr uint64_t kSnapshotVersion = 2;

std::vector<std::string_view> take_fields(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return split(line, ' ');
}

}  // namespace

uint32_t StateName::page() const { return std::max<uint64_t>(std::bit_ceil(uint64_t{depth}) / 32, 64); }

std::string StateName::description() const { return fmt::format("{} {} {}", name, width, depth); }

SnapshotLayout::SnapshotLayout(std::vector<StateName> all)
    : names(std::make_shared<std::vector<StateName>>(std::move(all))) {
  Checksum sum;
  for (const StateName& name : *names) sum.add(name.description());
  digest = sum.hex();
}

void LaneStates::save(const fs::path& path) const {
  std::string body = fmt::format("{} {} {}", layout, lanes, cycle);
  for (const ByteBuffer& piece : pieces) body += fmt::format(" {}", piece.size());
  body += '\n';
  if (names) {
    for (const auto& [name, width, depth] : *names) body += fmt::format("{} {} {}\n", width, depth, name);
    body += '\n';
  }
  for (const ByteBuffer& piece : pieces)
    body.append(reinterpret_cast<const char*>(piece.data()), piece.size());
  OutputFile file(path);
  file.write(fmt::format("vlsnap {} {}\n", names ? kSnapshotVersion : kNamelessVersion, checksum_of(body)));
  file.write(body);
  file.commit();
}

LaneStates LaneStates::load(const fs::path& path) {
  const auto refuse = [&](const std::string& reason) {
    return input_error("bad-snapshot", path.string(), reason);
  };
  const std::string text = read_file(path);
  std::string_view rest = text;
  const std::vector<std::string_view> header = take_fields(rest);
  if (header.size() != 3 || header[0] != "vlsnap" || !parse_decimal(header[1]))
    throw refuse("this is not a snapshot");
  const uint64_t version = *parse_decimal(header[1]);
  if (version != kNamelessVersion && version != kSnapshotVersion)
    throw refuse(
        fmt::format("the file has format {}, and this verilane reads up to {}", header[1], kSnapshotVersion));
  const auto require = [&](bool is_sound) {
    if (!is_sound) throw refuse("the file is damaged or cut short");
  };
  require(checksum_of(rest) == header[2]);
  const std::vector<std::string_view> fields = take_fields(rest);
  require(fields.size() >= 3 && parse_decimal(fields[1]) && parse_decimal(fields[2]));
  LaneStates states{std::string(fields[0]), *parse_decimal(fields[1]), *parse_decimal(fields[2])};
  if (version == kSnapshotVersion) {
    std::vector<StateName> names;
    size_t pieces = 0;
    for (std::vector<std::string_view> words; (words = take_fields(rest)).size() >= 3;) {
      const uint64_t width = parse_decimal(words[0]).value_or(0);
      const uint64_t depth = parse_decimal(words[1]).value_or(0);
      require(width - 1 < UINT32_MAX && depth - 1 < UINT32_MAX);
      names.push_back({fmt::to_string(fmt::join(words.begin() + 2, words.end(), " ")),
                       static_cast<uint32_t>(width), static_cast<uint32_t>(depth)});
      pieces += names.back().pieces();
    }
    const SnapshotLayout layout(std::move(names));
    require(layout.digest == states.layout && pieces == fields.size() - 3);
    states.names = layout.names;
  }
  for (size_t i = 3; i < fields.size(); ++i) {
    const uint64_t size = parse_decimal(fields[i]).value_or(UINT64_MAX);
    require(size <= rest.size());
    const auto* bytes = reinterpret_cast<const std::byte*>(rest.data());
    states.pieces.emplace_back(bytes, bytes + size);
    rest.remove_prefix(size);
  }
  return states;
}

}  // namespace verilane
