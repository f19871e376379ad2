// A file is the line `vlsnap VERSION CHECKSUM`, the line `LAYOUT LANES CYCLE SIZE...`, then the pieces'
// bytes.
#include "api/session/lane_states.h"

#include <fmt/core.h>

#include "support/diagnostic.h"
#include "support/digest.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr uint64_t kSnapshotVersion = 1;

std::vector<std::string_view> take_fields(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return split(line, ' ');
}

}  // namespace

void LaneStates::save(const fs::path& path) const {
  std::string body = fmt::format("{} {} {}", layout, lanes, cycle);
  for (const ByteBuffer& piece : pieces) body += fmt::format(" {}", piece.size());
  body += '\n';
  for (const ByteBuffer& piece : pieces)
    body.append(reinterpret_cast<const char*>(piece.data()), piece.size());
  OutputFile file(path);
  file.write(fmt::format("vlsnap {} {}\n", kSnapshotVersion, digest_of(body)));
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
  if (parse_decimal(header[1]) != kSnapshotVersion)
    throw refuse(
        fmt::format("the file has format {}, and this verilane reads {}", header[1], kSnapshotVersion));
  const auto require = [&](bool is_sound) {
    if (!is_sound) throw refuse("the file is damaged or cut short");
  };
  require(digest_of(rest) == header[2]);
  const std::vector<std::string_view> fields = take_fields(rest);
  require(fields.size() >= 3 && parse_decimal(fields[1]) && parse_decimal(fields[2]));
  LaneStates states{std::string(fields[0]), *parse_decimal(fields[1]), *parse_decimal(fields[2])};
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
