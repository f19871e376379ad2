#include "sim/formats/memory_image.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/formats/byte_order.h"
#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/file_blocks.h"
#include "support/marked_bits.h"
#include "support/text.h"

namespace verilane {
namespace {

struct ElfSegment {
  uint64_t load_address = 0;  ///< Physical: where `bytes` are stored before the program starts.
  std::string_view bytes;
  uint64_t zeros_address = 0;  ///< Of the part that the file leaves out, such as .bss.
  uint64_t zeros = 0;
};

struct ElfProgram {
  bool big_endian = false;
  std::vector<ElfSegment> segments;
};

template <class FileHeader, class ProgramHeader>
ElfProgram parse_class(std::string_view bytes, const std::string& where) {
  const auto slice = [&](uint64_t offset, uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset)
      throw input_error("bad-image", where, "the ELF file is damaged or cut short");
    return bytes.substr(offset, size);
  };
  FileHeader file{};
  std::memcpy(&file, slice(0, sizeof file).data(), sizeof file);
  ElfProgram program{.big_endian = file.e_ident[EI_DATA] == ELFDATA2MSB};
  const auto number = [&](const auto& field) {
    return load_integer({reinterpret_cast<const char*>(&field), sizeof field}, program.big_endian);
  };
  for (uint64_t i = 0; i < number(file.e_phnum); ++i) {
    ProgramHeader header{};
    const uint64_t offset = number(file.e_phoff) + i * number(file.e_phentsize);
    std::memcpy(&header, slice(offset, sizeof header).data(), sizeof header);
    if (number(header.p_type) != PT_LOAD) continue;
    const uint64_t stored = number(header.p_filesz);
    program.segments.push_back(
        {number(header.p_paddr), stored > 0 ? slice(number(header.p_offset), stored) : "",
         number(header.p_vaddr) + stored, std::max(number(header.p_memsz), stored) - stored});
  }
  return program;
}

bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

/// The loadable segments of a 32- or 64-bit file. Throws `bad-image` at `where`.
ElfProgram parse_elf(std::string_view bytes, const std::string& where) {
  return bytes.size() > EI_CLASS && bytes[EI_CLASS] == ELFCLASS64
             ? parse_class<Elf64_Ehdr, Elf64_Phdr>(bytes, where)
             : parse_class<Elf32_Ehdr, Elf32_Phdr>(bytes, where);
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
  ImageReader(const std::string& file, const Memory& memory, ImageMarks marks, Canvas& canvas)
      : file_(file), memory_(memory), marks_(marks), canvas_(canvas), word_bytes_(memory.width / 8) {}

  void read() {
    const MappedFile file(file_);
    if (is_elf(file.bytes()))
      read_elf(parse_elf(file.bytes(), file_));
    else if (to_lower(file_).ends_with(".bin"))
      read_raw(file.bytes());
    else
      read_hex(without_byte_order_mark(file.bytes()));
  }

 private:
  [[nodiscard]] Error does_not_fit(std::string where, const std::string& what) const {
    return input_error(
        "image-does-not-fit", std::move(where),
        fmt::format("{} does not fit '{}', which has the {}-bit words {} to {}", what, memory_.name,
                    memory_.width, memory_.first_index, memory_.first_index + memory_.depth - 1));
  }

  void read_hex(std::string_view text) {
    const auto where = [&](size_t at) {
      return fmt::format("{}:{}", file_, std::ranges::count(text.substr(0, at), '\n') + 1);
    };
    const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
    uint64_t word = 0;
    for (size_t at = 0, end = 0; at < text.size(); at = end) {
      end = at + 1;
      if (is_space(text[at])) continue;
      if (text.substr(at).starts_with("//")) {
        end = text.find_first_of("\r\n", at);
      } else if (text.substr(at).starts_with("/*")) {
        end = text.find("*/", at + 2);
        if (end == std::string_view::npos)
          throw input_error("bad-image", where(at), "the comment never ends");
        end += 2;
      } else {
        while (end < text.size() && !is_space(text[end]) && text[end] != '/') ++end;
        word = read_token(text.substr(at, end - at), word, [&] { return where(at); });
      }
    }
  }

  /// Takes a word or an `@address`, and returns the place of the next word.
  template <class Where>
  uint64_t read_token(std::string_view token, uint64_t word, const Where& where) {
    const bool is_address = token.starts_with('@');
    std::string digits(token.substr(is_address ? 1 : 0));
    std::erase(digits, '_');
    for (char& c : digits)
      if (!is_address && std::string_view("xXzZ").find(c) != std::string_view::npos) c = '0';
    const std::optional<Bits> value = Bits::from_hex(4 * digits.size(), digits);
    if (!value || token.starts_with("0x"))  // To $readmemh, that x would be a digit.
      throw input_error("bad-image", where(), fmt::format("{} is not a hex word", excerpt(token)),
                        token.starts_with(':')
                            ? "Intel HEX is not read: load the ELF file or a .bin instead"
                            : "images are $readmemh text in UTF-8, ELF, or raw bytes named *.bin");
    if (is_address) {
      const uint64_t place = value->low_word() - memory_.first_index;
      if (value->significant_bits() >= 64 || place > memory_.depth)
        throw does_not_fit(where(), fmt::format("the address {}", excerpt(token)));
      return place;
    }
    if (value->significant_bits() > memory_.width) throw does_not_fit(where(), "the word " + excerpt(token));
    if (word >= memory_.depth)
      throw does_not_fit(where(), fmt::format("word {}", memory_.first_index + static_cast<int64_t>(word)));
    canvas_.put(word * memory_.width,
                marks_ == ImageMarks::None
                    ? value->resized(memory_.width)
                    : unknown_digits(token, 4, memory_.width, marks_ == ImageMarks::Floating));
    return word + 1;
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

  /// The byte address of the memory's first word. Where the source's own indices do not reach the program,
  /// the design must be decoding the low address bits alone.
  [[nodiscard]] uint64_t base_address(const ElfProgram& program) const {
    uint64_t lowest = UINT64_MAX;
    for (const ElfSegment& segment : program.segments)
      if (!segment.bytes.empty()) lowest = std::min(lowest, segment.load_address);
    if (lowest == UINT64_MAX)
      throw input_error("bad-image", file_, "the ELF file has nothing to load",
                        "link it into a program first");
    const uint64_t own = memory_.first_index * word_bytes_;
    return lowest - own < capacity() || own != 0 ? own : lowest - lowest % std::bit_ceil(capacity());
  }

  void read_elf(const ElfProgram& program) {
    const uint64_t size = capacity();
    const uint64_t base = base_address(program);
    const auto offset_of = [&](uint64_t address, uint64_t count) {
      if (address - base > size || count > size - (address - base))
        throw does_not_fit(file_, fmt::format("with the memory at {:#x}, the segment of {} bytes at {:#x}",
                                              base, count, address));
      return address - base;
    };
    for (const ElfSegment& segment : program.segments) {
      if (segment.zeros_address - base >= size) continue;  // Those of another memory.
      const uint64_t offset = offset_of(segment.zeros_address, segment.zeros);
      put_bytes(offset, std::string(segment.zeros, '\0'), program.big_endian);
    }
    for (const ElfSegment& segment : program.segments)
      if (!segment.bytes.empty())
        put_bytes(offset_of(segment.load_address, segment.bytes.size()), segment.bytes, program.big_endian);
  }

  const std::string& file_;
  const Memory& memory_;
  ImageMarks marks_;
  Canvas& canvas_;
  uint64_t word_bytes_;
};

}  // namespace

std::vector<Image> read_images(std::span<const std::string> files, const Memory& memory, ImageMarks marks) {
  Canvas canvas(memory);
  std::vector<Image> images;
  for (const std::string& file : files) {
    ImageReader(file, memory, marks, canvas).read();
    for (ImagePiece& piece : images.emplace_back(canvas.take()))
      if (marks == ImageMarks::Known) piece.words = ~piece.words;
  }
  return images;
}

}  // namespace verilane
