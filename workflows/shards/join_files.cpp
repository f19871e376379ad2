#include "workflows/shards/join_files.h"

#include <algorithm>
#include <fstream>

#include "sim/formats/npy.h"
#include "sim/formats/zip.h"
#include "support/file_blocks.h"
#include "workflows/run/lane_files.h"

namespace verilane {
namespace {

Error unlike_its_record(const fs::path& part) {
  return input_error("bad-shard", part, "the file is not what its record says");
}

/// Copies a file but for its first `lines` and its last `tail` bytes.
void copy_body(const fs::path& part, size_t lines, uint64_t tail, OutputFile& whole) {
  const uint64_t size = fs::file_size(part);
  if (size < tail) throw unlike_its_record(part);
  read_blocks(part, 0, size - tail, [&](std::string_view block) {
    while (lines > 0 && !block.empty()) {
      if (block.front() == '\n') --lines;
      block.remove_prefix(1);
    }
    whole.write(block);
  });
}

/// Where one of an archive's arrays lies.
struct StoredArray {
  std::string name;
  std::vector<uint64_t> shape;
  size_t item_bytes = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// Those of a run by lane: `lane`, `cycle`, the signals, and `rows`.
std::vector<StoredArray> list_arrays(const fs::path& part) {
  const MappedFile file(part);
  std::vector<StoredArray> arrays;
  for (const ZipMember& member : read_zip(file.bytes(), part)) {
    const NpyArray array = parse_npy(member.bytes, part);
    if (array.shape.empty() || member.inflated) throw unlike_its_record(part);
    arrays.push_back({std::string(member.name), array.shape, array.item_bytes,
                      static_cast<uint64_t>(array.data.data() - file.bytes().data()), array.data.size()});
  }
  return arrays;
}

class NpzJoiner {
 public:
  NpzJoiner(std::span<const fs::path> parts, const fs::path& whole) : parts_(parts), file_(whole) {
    for (const fs::path& part : parts) {
      const std::vector<StoredArray>& arrays = arrays_.emplace_back(list_arrays(part));
      if (!fits_first(arrays)) throw unlike_its_record(part);
      lanes_ += arrays[kLane].shape[0];
      if (arrays[kCycle].shape[0] > arrays_[longest_][kCycle].shape[0]) longest_ = arrays_.size() - 1;
    }
  }

  void write() {
    std::vector<ZipSource> members;
    for (size_t index = 0; index < arrays_[0].size(); ++index) {
      const StoredArray& model = arrays_[longest_][index];
      std::vector<uint64_t> shape = model.shape;
      if (index != kCycle) shape[0] = lanes_;
      members.push_back(npy_member(model.name, model.item_bytes, shape, joined(index)));
    }
    write_zip(std::move(members), file_);
  }

 private:
  static constexpr size_t kLane = 0;
  static constexpr size_t kCycle = 1;

  [[nodiscard]] bool fits_first(const std::vector<StoredArray>& arrays) const {
    if (arrays.size() <= kCycle || arrays.size() != arrays_[0].size()) return false;
    const uint64_t lanes = arrays[kLane].shape[0];
    for (size_t i = 0; i < arrays.size(); ++i)
      if (arrays[i].name != arrays_[0][i].name || (i != kCycle && arrays[i].shape[0] != lanes)) return false;
    return lanes > 0 && arrays[kLane].size == lanes * sizeof(uint64_t);
  }

  /// A shard pads its lanes to its own longest, so they may need more zeros.
  [[nodiscard]] Fill joined(size_t index) const {
    struct Place {
      size_t next_part = 0;
      uint64_t lanes_left = 0;
      uint64_t lane_bytes = 0;
      std::ifstream file;
    };
    const auto at = std::make_shared<Place>(Place{index == kCycle ? longest_ : 0});
    const StoredArray& model = arrays_[longest_][index];
    const uint64_t each = index == kCycle ? model.size : model.size / model.shape[0];
    const auto next_size = [this, at, index, each] {
      if (at->lanes_left == 0) {
        const size_t part = at->next_part++;
        at->lanes_left = index == kCycle ? 1 : arrays_[part][kLane].shape[0];
        at->lane_bytes = arrays_[part][index].size / at->lanes_left;
        if (at->lane_bytes > each) throw unlike_its_record(parts_[part]);
        at->file = std::ifstream(parts_[part], std::ios::binary);
        at->file.seekg(static_cast<std::streamoff>(arrays_[part][index].offset));
      }
      --at->lanes_left;
      return at->lane_bytes;
    };
    return padded(each, next_size, [this, at](std::span<char> out) {
      if (!at->file.read(out.data(), std::ssize(out))) throw unlike_its_record(parts_[at->next_part - 1]);
    });
  }

  std::span<const fs::path> parts_;
  OutputFile file_;
  std::vector<std::vector<StoredArray>> arrays_;  ///< Of each part.
  uint64_t lanes_ = 0;
  size_t longest_ = 0;  ///< The part with the most cycles.
};

}  // namespace

void join_csv(std::span<const fs::path> parts, OutputFile& whole) {
  for (size_t i = 0; i < parts.size(); ++i) copy_body(parts[i], i == 0 ? 0 : 1, 0, whole);
  whole.commit();
}

void join_junit(std::span<const fs::path> parts, const std::string& top, const Verdicts& verdicts,
                OutputFile& whole) {
  const std::string head = junit_head(top, verdicts);
  whole.write(head);
  for (const fs::path& part : parts)
    copy_body(part, std::ranges::count(head, '\n'), kJunitTail.size(), whole);
  whole.write(kJunitTail);
  whole.commit();
}

void join_npz(std::span<const fs::path> parts, const fs::path& whole) {
  if (parts.size() > 1) return NpzJoiner(parts, whole).write();
  OutputFile file(whole);  // The arrays of a job of one lane have no axis for lanes.
  for (const fs::path& part : parts) copy_body(part, 0, 0, file);
  file.commit();
}

}  // namespace verilane
