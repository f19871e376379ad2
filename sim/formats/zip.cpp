// Records and fields are named as in PKWARE's APPNOTE.TXT.
#include "sim/formats/zip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <climits>

#include "sim/formats/byte_order.h"
#include "support/diagnostic.h"

namespace verilane {
namespace {

constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDataDescriptor = "PK\7\10";
constexpr std::string_view kCentralHeader = "PK\1\2";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr size_t kLocatorBytes = 20;
constexpr uint64_t kZip64Extra = 1;
constexpr uint64_t kSeeZip64 = 0xffffffff;  // In place of a number that is in a zip64 field.
constexpr uint64_t kStored = 0;
constexpr uint64_t kDeflated = 8;

Error damaged(const std::string& where) {
  return input_error("bad-npz", where, "the archive is damaged or cut short");
}

uint32_t crc_of(std::string_view bytes, uint32_t before = 0) {
  return bytes.empty() ? before : crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// Takes fields in order, and refuses to go past the end.
class Fields {
 public:
  Fields(std::string_view bytes, const std::string& where) : rest_(bytes), where_(where) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  std::string_view bytes(uint64_t count) {
    if (count > rest_.size()) throw damaged(where_);
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  uint64_t number(size_t size) { return load_integer(bytes(size)); }
  Fields& skip(uint64_t count) {
    bytes(count);
    return *this;
  }
  Fields& expect(std::string_view signature) {
    if (bytes(signature.size()) != signature) throw damaged(where_);
    return *this;
  }

 private:
  std::string_view rest_;
  const std::string& where_;
};

struct Directory {
  uint64_t members = 0;
  uint64_t offset = 0;
};

Directory find_directory(std::string_view archive, const std::string& where) {
  if (!archive.starts_with("PK"))
    throw input_error("bad-npz", where, "this is not a NumPy archive", "write it with numpy.savez");
  const size_t end = archive.rfind(kEnd);
  if (end == std::string_view::npos) throw damaged(where);
  Fields record(archive, where);
  if (end < kLocatorBytes || !archive.substr(end - kLocatorBytes).starts_with(kEnd64Locator))
    return {record.skip(end + 10).number(2), record.skip(4).number(4)};
  const uint64_t end64 = Fields(archive, where).skip(end - kLocatorBytes + 8).number(8);
  return {record.skip(end64).expect(kEnd64).skip(28).number(8), record.skip(8).number(8)};
}

ZipMember read_member(Fields& directory, std::string_view archive, const std::string& where) {
  const bool encrypted = (directory.expect(kCentralHeader).skip(4).number(2) & 1) != 0;
  const uint64_t method = directory.number(2);
  if (encrypted || (method != kStored && method != kDeflated))
    throw input_error("bad-npz", where, "the archive is encrypted, or compressed otherwise than by deflate",
                      "write it with numpy.savez or numpy.savez_compressed");
  ZipMember member{.deflated = method == kDeflated};
  member.checksum = directory.skip(4).number(4);
  uint64_t stored_size = directory.number(4);
  member.size = directory.number(4);
  const uint64_t name_size = directory.number(2);
  const uint64_t extra_size = directory.number(2);
  const uint64_t comment_size = directory.number(2);
  uint64_t offset = directory.skip(8).number(4);
  member.name = directory.bytes(name_size);
  for (Fields extras(directory.bytes(extra_size), where); !extras.empty();) {
    const uint64_t id = extras.number(2);
    Fields extra(extras.bytes(extras.number(2)), where);
    for (uint64_t* number : {&member.size, &stored_size, &offset})
      if (id == kZip64Extra && *number == kSeeZip64) *number = extra.number(8);
  }
  directory.skip(comment_size);

  Fields local(archive, where);
  const uint64_t local_name_size = local.skip(offset).expect(kLocalHeader).skip(22).number(2);
  const uint64_t local_extra_size = local.number(2);
  member.stored = local.skip(local_name_size + local_extra_size).bytes(stored_size);
  return member;
}

struct Field {
  uint64_t value;
  size_t size;
};

std::string packed(std::string_view prefix, std::initializer_list<Field> fields) {
  std::string bytes(prefix);
  for (const Field& field : fields) append_little_endian(bytes, field.value, field.size);
  return bytes;
}

constexpr Field kVersion = {45, 2};  // 4.5, the first with zip64.

/// The fields that a member's two headers share. The date is fixed, so that equal results are equal files.
std::string member_fields(uint32_t checksum, size_t name_size, size_t extra_size) {
  constexpr Field kDescriptorAndUtf8 = {0x0808, 2};
  constexpr Field kMidnight = {0, 2};
  constexpr Field kFirstDayOf1980 = {0x21, 2};
  return packed("", {kVersion, kDescriptorAndUtf8, {kStored, 2}, kMidnight, kFirstDayOf1980, {checksum, 4}}) +
         packed("", {{kSeeZip64, 4}, {kSeeZip64, 4}, {name_size, 2}, {extra_size, 2}});
}

}  // namespace

std::vector<ZipMember> list_zip(std::string_view archive, const std::string& where) {
  const auto [count, offset] = find_directory(archive, where);
  Fields directory(archive, where);
  directory.skip(offset);
  std::vector<ZipMember> members;
  while (members.size() < count) members.push_back(read_member(directory, archive, where));
  return members;
}

std::string inflate_member(const ZipMember& member, const std::string& where) {
  constexpr uint64_t kBestRatio = 1032;  // Deflate can do no better, so a larger size is false.
  if (member.size / kBestRatio > member.stored.size()) throw damaged(where);
  std::string contents(member.size, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(member.stored.data());
  stream.next_out = reinterpret_cast<Bytef*>(contents.data());
  int status = inflateInit2(&stream, -MAX_WBITS);
  while (status == Z_OK) {
    stream.avail_in = std::min<uint64_t>(member.stored.size() - stream.total_in, UINT_MAX);
    stream.avail_out = std::min<uint64_t>(contents.size() - stream.total_out, UINT_MAX);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  if (status != Z_STREAM_END) throw damaged(where);
  check_member(member, contents, where);
  return contents;
}

void check_member(const ZipMember& member, std::string_view contents, const std::string& where) {
  if (contents.size() != member.size || crc_of(contents) != member.checksum) throw damaged(where);
}

void ZipWriter::begin_member(std::string name) {
  end_member();
  const std::string extra = packed("", {{kZip64Extra, 2}, {16, 2}, {0, 8}, {0, 8}});
  const std::string header = std::string(kLocalHeader) + member_fields(0, name.size(), extra.size()) + name;
  entries_.push_back({std::move(name), offset_});
  put(header + extra);
}

void ZipWriter::write(std::string_view bytes) {
  constexpr size_t kEnough = size_t{1} << 16;
  pending_ += bytes;
  if (pending_.size() >= kEnough) flush();
}

void ZipWriter::write_zeros(uint64_t count) {
  static const std::string zeros(size_t{1} << 16, '\0');
  for (uint64_t done = 0; done < count; done += zeros.size())
    write(std::string_view(zeros).substr(0, count - done));
}

void ZipWriter::commit() {
  end_member();
  const uint64_t directory = offset_;
  for (const auto& [name, offset, size, checksum] : entries_) {
    const std::string extra = packed("", {{kZip64Extra, 2}, {24, 2}, {size, 8}, {size, 8}, {offset, 8}});
    put(packed(kCentralHeader, {kVersion}));
    put(member_fields(checksum, name.size(), extra.size()));
    put(packed("", {{0, 6}, {0, 4}, {kSeeZip64, 4}}));  // No comment, disk number or attributes.
    put(name + extra);
  }
  const uint64_t end64 = offset_;
  const Field count = {entries_.size(), 8};
  put(packed(kEnd64,
             {{44, 8}, kVersion, kVersion, {0, 8}, count, count, {end64 - directory, 8}, {directory, 8}}));
  put(packed(kEnd64Locator, {{0, 4}, {end64, 8}, {1, 4}}));
  put(packed(kEnd, {{0, 4}, {kSeeZip64, 2}, {kSeeZip64, 2}, {kSeeZip64, 4}, {kSeeZip64, 4}, {0, 2}}));
  file_.commit();
}

void ZipWriter::end_member() {
  if (entries_.empty()) return;
  flush();
  const Entry& entry = entries_.back();
  put(packed(kDataDescriptor, {{entry.checksum, 4}, {entry.size, 8}, {entry.size, 8}}));
}

void ZipWriter::flush() {
  Entry& entry = entries_.back();
  entry.checksum = crc_of(pending_, entry.checksum);
  entry.size += pending_.size();
  put(pending_);
  pending_.clear();
}

void ZipWriter::put(std::string_view bytes) {
  file_.write(bytes);
  offset_ += bytes.size();
}

}  // namespace verilane
