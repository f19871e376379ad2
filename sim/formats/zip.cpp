#include "sim/formats/zip.h"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "support/diagnostic.h"
#include "support/file_blocks.h"
#include "support/text.h"

namespace verilane {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

/// Takes over the source, even if it fails.
Archive open_archive(zip_source_t* source, int flags) {
  Archive archive(source != nullptr ? zip_open_from_source(source, flags, nullptr) : nullptr, zip_discard);
  if (!archive) zip_source_free(source);
  return archive;
}

/// A source that libzip calls back. An exception cannot cross libzip, so it waits here.
struct Callback {
  std::function<zip_int64_t(void* data, zip_uint64_t size, zip_source_cmd_t command)> serve;
  std::exception_ptr* failure;

  zip_source_t* source() { return zip_source_function_create(call, this, nullptr); }

  static zip_int64_t call(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    const Callback& callback = *static_cast<Callback*>(self);
    if (command == ZIP_SOURCE_ERROR) {
      zip_error_t error;  // Opening takes it to mean that the archive is new.
      zip_error_init(&error);
      zip_error_set(&error, ZIP_ER_READ, ENOENT);
      return zip_error_to_data(&error, data, size);
    }
    try {
      return callback.serve(data, size, command);
    } catch (...) {
      *callback.failure = std::current_exception();
      return -1;
    }
  }
};

zip_int64_t serve_member(ZipSource& member, void* data, zip_uint64_t size, zip_source_cmd_t command,
                         uint64_t whole) {
  if (command == ZIP_SOURCE_SUPPORTS) return ZIP_SOURCE_SUPPORTS_READABLE;
  if (command == ZIP_SOURCE_STAT) {
    auto* stat = static_cast<zip_stat_t*>(data);
    stat->size = whole;
    stat->valid |= ZIP_STAT_SIZE;
  }
  if (command != ZIP_SOURCE_READ) return 0;
  if (const size_t count = member.head.copy(static_cast<char*>(data), size); count > 0) {
    member.head.erase(0, count);
    return static_cast<zip_int64_t>(count);
  }
  const uint64_t count = std::min(size, member.rest);
  member.fill({static_cast<char*>(data), count});
  member.rest -= count;
  return static_cast<zip_int64_t>(count);
}

zip_int64_t serve_file(OutputFile& file, void* data, zip_uint64_t size, zip_source_cmd_t command) {
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: return -1;
    case ZIP_SOURCE_WRITE:
      file.write({static_cast<char*>(data), size});
      return static_cast<zip_int64_t>(size);
    case ZIP_SOURCE_TELL_WRITE: return file.seek(0, SEEK_CUR);
    case ZIP_SOURCE_SEEK_WRITE: {
      const auto* to = static_cast<zip_source_args_seek_t*>(data);
      return std::min<zip_int64_t>(file.seek(to->offset, to->whence), 0);
    }
    default: return 0;
  }
}

}  // namespace

std::vector<ZipMember> read_zip(std::string_view bytes, const std::string& where) {
  if (!bytes.starts_with("PK"))
    throw input_error("bad-npz", where, "this is not a NumPy archive", "write it with numpy.savez");
  std::string place = where;
  const auto require = [&](bool is_sound) {
    if (!is_sound) throw input_error("bad-npz", place, "the archive is damaged or cut short");
  };
  zip_source_t* const source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  const Archive archive = open_archive(source, ZIP_RDONLY);
  require(archive != nullptr);

  std::vector<ZipMember> members;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t stat;
    require(zip_stat_index(archive.get(), index, ZIP_FL_ENC_RAW, &stat) == 0);
    const std::string_view name = stat.name;
    place = fmt::format("{}[{}]", where, excerpt(name.substr(0, name.rfind(".npy"))));
    if (stat.encryption_method != ZIP_EM_NONE ||
        (stat.comp_method != ZIP_CM_STORE && stat.comp_method != ZIP_CM_DEFLATE))
      throw input_error("bad-npz", where, "the archive is encrypted, or compressed otherwise than by deflate",
                        "write it with numpy.savez or numpy.savez_compressed");
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive.get(), index, 0),
                                                                  zip_fclose);
    require(file != nullptr);

    // Reading to the end checks it. A stored member, which may be larger than memory, is then used in place.
    const auto inflated = stat.comp_method == ZIP_CM_STORE ? nullptr : std::make_shared<std::string>();
    std::array<char, 1 << 16> block;
    uint64_t size = 0;
    for (zip_int64_t count = 0; (count = zip_fread(file.get(), block.data(), block.size())) != 0;
         size += count) {
      require(count > 0 && size + count <= stat.size);
      if (inflated) inflated->append(block.data(), count);
    }
    const auto end = static_cast<uint64_t>(zip_source_tell(source));
    require(size == stat.size && (inflated || (size <= end && end <= bytes.size())));
    members.push_back({stat.name, inflated ? *inflated : bytes.substr(end - size, size), inflated});
  }
  return members;
}

void write_zip(std::vector<ZipSource> members, OutputFile& file) {
  if (file.seek(0, SEEK_CUR) < 0) {  // libzip goes back to each member's header, which a pipe does not allow.
    const TempDir folder;
    OutputFile whole(folder / "archive");
    write_zip(std::move(members), whole);
    read_blocks(folder / "archive", 0, fs::file_size(folder / "archive"),
                [&](std::string_view block) { file.write(block); });
    return file.commit();
  }
  constexpr zip_uint16_t kFirstDayOf1980 = 0x21;
  std::exception_ptr failure;
  Callback output{std::bind_front(serve_file, std::ref(file)), &failure};
  std::vector<Callback> inputs(members.size());
  Archive archive = open_archive(output.source(), ZIP_CREATE);
  bool is_sound = archive != nullptr;
  for (size_t i = 0; i < members.size() && is_sound; ++i) {
    inputs[i] = {[&member = members[i], whole = members[i].head.size() + members[i].rest](auto... call) {
                   return serve_member(member, call..., whole);
                 },
                 &failure};
    is_sound =
        zip_file_add(archive.get(), members[i].name.c_str(), inputs[i].source(), ZIP_FL_ENC_UTF_8) >= 0 &&
        zip_set_file_compression(archive.get(), i, ZIP_CM_STORE, 0) == 0 &&
        zip_file_set_dostime(archive.get(), i, 0, kFirstDayOf1980, 0) == 0;
  }
  if (is_sound && zip_close(archive.get()) == 0) {
    std::ignore = archive.release();
    return file.commit();
  }
  if (failure) std::rethrow_exception(failure);
  throw environment_error("unwritable-file", std::string("cannot make the archive: ") +
                                                 (archive ? zip_strerror(archive.get()) : "out of memory"));
}

Fill padded(uint64_t each, std::function<uint64_t()> next_size, Fill take) {
  return [each, next_size = std::move(next_size), take = std::move(take), at = each,
          size = uint64_t{0}](std::span<char> out) mutable {
    while (!out.empty()) {
      if (at == each) std::tie(at, size) = std::pair(0, next_size());
      const std::span<char> piece = out.first(std::min<uint64_t>(out.size(), (at < size ? size : each) - at));
      at < size ? take(piece) : void(std::memset(piece.data(), 0, piece.size()));
      at += piece.size();
      out = out.subspan(piece.size());
    }
  };
}

}  // namespace verilane
