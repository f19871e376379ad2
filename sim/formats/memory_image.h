#pragma once
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/stimulus_options.h"

namespace verilane {

/// What an image has for each bit: its value with 0 for x and z, whether it is neither, or whether it is z.
enum class ImageMarks : uint8_t { None, Known, Floating };

struct ImagePlace {
  const Memory* memory = nullptr;
  std::optional<uint64_t> address;  ///< Of its first byte in an ELF file, if the user states it.
};

/// Reads each file as ELF if it begins like one, as raw bytes if its name ends in `.bin`, and otherwise as
/// $readmemh text. An image's pieces are in order and do not overlap. One that does not fit is refused, but
/// for the parts of an ELF file that fit the `others`, into which the same files are loaded.
[[nodiscard]] std::vector<Image> read_images(std::span<const std::string> files, const ImagePlace& place,
                                             std::span<const ImagePlace> others, ImageMarks marks,
                                             const Warn& warn);

}  // namespace verilane
