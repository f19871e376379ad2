#include "sim/formats/memory_image.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/formats/elf_program.h"
#include "support/diagnostic.h"
#include "support/file_blocks.h"
#include "support/marked_bits.h"
#include "support/memory_text.h"
#include "support/text.h"

namespace verilane {
namespace {

/// The byte addresses that a memory holds.
struct Window {
  uint64_t base = 0;
  uint64_t size = 0;

  [[nodiscard]] bool holds(uint64_t address) const { return address - base < size; }
};

/// The first of these addresses that no window holds.
std::optional<uint64_t> first_outside(std::span<const Window> windows, uint64_t address, uint64_t count) {
  while (count > 0) {
    const auto found = std::ranges::find_if(windows, [&](const Window& each) { return each.holds(address); });
    if (found == windows.end()) return address;
    const uint64_t held = std::min(count, found->size - (address - found->base));
    address += held;
    count -= held;
  }
  return std::nullopt;
}

/// One for each place. Where a memory's indices start at 0, the design must be decoding the low address bits
/// alone, so it gets the lowest part of the program that no other has.
std::vector<Window> windows_of(std::span<const ImagePlace> places, const ElfProgram& program) {
  std::vector<Window> windows;
  std::vector<Window> fixed;
  const auto is_fixed = [](const ImagePlace& place) {
    return place.address || place.memory->first_index != 0;
  };
  for (const ImagePlace& place : places) {
    const uint64_t word_bytes = place.memory->width / 8;
    windows.push_back(
        {place.address.value_or(place.memory->first_index * word_bytes), word_bytes * place.memory->depth});
    if (is_fixed(place)) fixed.push_back(windows.back());
  }
  uint64_t lowest = UINT64_MAX;
  for (const ElfSegment& segment : program.segments)
    lowest =
        std::min(lowest, first_outside(fixed, segment.load_address, segment.bytes.size()).value_or(lowest));
  for (size_t i = 0; i < places.size(); ++i)
    if (!is_fixed(places[i]) && lowest != UINT64_MAX)
      windows[i].base = lowest - lowest % std::bit_ceil(windows[i].size);
  return windows;
}

/// A blank copy of the memory that notes which words are written. One serves all the files of a pattern,
/// so that a small image costs little however deep the memory is.
class Canvas {
 public:
  explicit Canvas(const Memory& memory) : width_(memory.width), bits_(width_ * memory.depth) {}

  void put(uint64_t first_bit, const Bits& bits) {
    if (bits.width() == 0) return;
    bits_.insert(first_bit, bits);
    note({first_bit / width_, ceil_div(first_bit + bits.width(), width_)});
  }

  /// The words written so far. Leaves the canvas blank.
  Image take() {
    std::ranges::sort(runs_);
    for (const Run& run : std::exchange(runs_, {})) note(run);
    Image image;
    for (const auto& [first, end] : std::exchange(runs_, {})) {
      image.push_back({static_cast<uint32_t>(first), bits_.extract(first * width_, (end - first) * width_)});
      bits_.insert(first * width_, Bits((end - first) * width_));
    }
    return image;
  }

 private:
  using Run = std::pair<uint64_t, uint64_t>;

  void note(const Run& run) {
    if (!runs_.empty() && run.first >= runs_.back().first && run.first <= runs_.back().second)
      runs_.back().second = std::max(runs_.back().second, run.second);
    else
      runs_.push_back(run);
  }

  uint64_t width_;
  Bits bits_;
  std::vector<Run> runs_;
};

class ImageReader {
 public:
  /// The first of the places is the one to fill.
  ImageReader(const std::string& file, std::span<const ImagePlace> places, ImageMarks marks, Canvas& canvas,
              const Warn& warn)
      : file_(file), places_(places), marks_(marks), canvas_(canvas), warn_(warn) {}

  void read() {
    const MappedFile file(file_);
    if (is_elf(file.bytes()))
      read_elf(parse_elf(file.bytes(), file_));
    else if (places_[0].address)
      throw input_error("bad-image", file_, "only an ELF file is loaded by a memory's address");
    else if (to_lower(file_).ends_with(".bin"))
      read_raw(file.bytes());
    else
      read_hex(file.bytes());
  }

 private:
  [[nodiscard]] Error does_not_fit(std::string where, const std::string& what, std::string help = {}) const {
    return input_error(
        "image-does-not-fit", std::move(where),
        fmt::format("{} does not fit '{}', which has the {}-bit words {} to {}", what, memory_.name,
                    memory_.width, memory_.first_index, memory_.first_index + memory_.depth - 1),
        std::move(help));
  }

  void read_hex(std::string_view text) {
    if (const std::optional<Diagnostic> warning = warning_of_bytes(text, memory_.width, file_))
      warn_(*warning);
    MemoryText items(text, 4, memory_.width);
    const auto where = [&] { return fmt::format("{}:{}", file_, items.line()); };
    uint64_t word = 0;
    while (const std::optional<MemoryText::Item> item = items.next()) {
      if (item->address) {
        word = *item->address - memory_.first_index;
        if (word > memory_.depth) throw does_not_fit(where(), "the address " + excerpt(item->text));
        continue;
      }
      if (item->value.significant_bits() > memory_.width)
        throw does_not_fit(where(), "the word " + excerpt(item->text));
      if (word >= memory_.depth)
        throw does_not_fit(where(), fmt::format("word {}", memory_.first_index + static_cast<int64_t>(word)));
      canvas_.put(word++ * memory_.width,
                  marks_ == ImageMarks::None
                      ? item->value.resized(memory_.width)
                      : unknown_digits(item->digits, 4, memory_.width, marks_ == ImageMarks::Floating));
    }
    if (const std::optional<MemoryText::Fault>& fault = items.fault())
      throw input_error("bad-image", where(), fault->message, fault->help);
  }

  /// The memory's size in bytes.
  [[nodiscard]] uint64_t capacity() const {
    if (memory_.width % 8 != 0)
      throw input_error(
          "bad-image", file_,
          fmt::format("bytes cannot fill the {}-bit words of '{}'", memory_.width, memory_.name),
          "use a hex image");
    return word_bytes_ * memory_.depth;
  }

  void put_bytes(uint64_t offset, std::string_view bytes, bool big_endian) {
    if (marks_ != ImageMarks::None) return canvas_.put(8 * offset, Bits(8 * bytes.size()));
    if (big_endian) {
      for (const char byte : bytes) {
        const uint64_t mirrored = offset / word_bytes_ * word_bytes_ + word_bytes_ - 1 - offset % word_bytes_;
        canvas_.put(8 * mirrored, Bits(8, static_cast<unsigned char>(byte)));
        ++offset;
      }
    } else {
      std::vector<uint64_t> words(words_for(8 * bytes.size()));
      std::ranges::copy(bytes, reinterpret_cast<char*>(words.data()));
      canvas_.put(8 * offset, Bits::from_words(8 * bytes.size(), words));
    }
  }

  void read_raw(std::string_view bytes) {
    if (bytes.size() > capacity()) throw does_not_fit(file_, fmt::format("a file of {} bytes", bytes.size()));
    put_bytes(0, bytes, false);
  }

  void read_elf(const ElfProgram& program) {
    if (std::ranges::all_of(program.segments,
                            [](const ElfSegment& segment) { return segment.bytes.empty(); }))
      throw input_error("bad-image", file_, "the ELF file has nothing to load",
                        "link it into a program first");
    const uint64_t size = capacity();
    const std::vector<Window> windows = windows_of(places_, program);
    const uint64_t base = windows[0].base;
    const auto overlaps = [&](const Window& other) {
      return other.holds(base) || windows[0].holds(other.base);
    };
    // Memories for code and for data often each get all of a program.
    const ElfSegment& first = program.segments[0];
    const bool gets_all = program.segments.size() == 1 &&
                          !first_outside(std::span(windows).first(1), first.load_address, first.bytes.size());
    if (!gets_all && std::ranges::count_if(windows, overlaps) > 1)
      warn_({Severity::Warning, "image-shared", file_,
             fmt::format("'{}' and another memory both get the part at {:#x}", memory_.name, base), "",
             "if they are to get different parts, write --load MEMORY@ADDRESS=FILE"});
    // How many of the bytes come before this memory, and how many lie in it.
    const auto clip = [&](uint64_t address, uint64_t count) {
      if (first_outside(windows, address, count))
        throw does_not_fit(
            file_,
            fmt::format("with the memory at {:#x}, the segment of {} bytes at {:#x}", base, count, address),
            "if it is for another memory, load the file there too, as in --load MEMORY@ADDRESS=FILE");
      const uint64_t before = windows[0].holds(address) ? 0 : std::min(base - address, count);
      return std::pair(before,
                       before == count ? 0 : std::min(count - before, size - (address + before - base)));
    };
    for (const ElfSegment& segment : program.segments) {
      if (!windows[0].holds(segment.zeros_address) &&
          first_outside(windows, segment.zeros_address, segment.zeros))
        continue;  // Those of a memory that is not loaded.
      const auto [before, count] = clip(segment.zeros_address, segment.zeros);
      put_bytes(segment.zeros_address + before - base, std::string(count, '\0'), program.big_endian);
    }
    for (const ElfSegment& segment : program.segments) {
      const auto [before, count] = clip(segment.load_address, segment.bytes.size());
      put_bytes(segment.load_address + before - base, segment.bytes.substr(before, count),
                program.big_endian);
    }
  }

  const std::string& file_;
  std::span<const ImagePlace> places_;
  const Memory& memory_ = *places_[0].memory;
  const uint64_t word_bytes_ = memory_.width / 8;
  ImageMarks marks_;
  Canvas& canvas_;
  const Warn& warn_;
};

}  // namespace

std::vector<Image> read_images(std::span<const std::string> files, const ImagePlace& place,
                               std::span<const ImagePlace> others, ImageMarks marks, const Warn& warn) {
  std::vector<ImagePlace> places = {place};
  places.insert(places.end(), others.begin(), others.end());
  Canvas canvas(*place.memory);
  std::vector<Image> images;
  for (const std::string& file : files) {
    ImageReader(file, places, marks, canvas, warn).read();
    for (ImagePiece& piece : images.emplace_back(canvas.take()))
      if (marks == ImageMarks::Known) piece.words = ~piece.words;
    if (images.back().empty())
      warn({Severity::Warning, "memory-file-short", file,
            fmt::format("this has no words for '{}'", place.memory->name)});
  }
  return images;
}

}  // namespace verilane
