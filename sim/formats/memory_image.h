#pragma once
#include "sim/stimulus/stimulus.h"

namespace verilane {

/// What an image has for each bit: its value with 0 for x and z, whether it is neither, or whether it is z.
enum class ImageMarks : uint8_t { None, Known, Floating };

/// Reads each file as ELF if it begins like one, as raw bytes if its name ends in `.bin`, and otherwise as
/// $readmemh text. An image's pieces are in order and do not overlap. One that does not fit is refused.
[[nodiscard]] std::vector<Image> read_images(std::span<const std::string> files, const Memory& memory,
                                             ImageMarks marks = ImageMarks::None);

}  // namespace verilane
