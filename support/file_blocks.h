#pragma once
#include <functional>

#include "support/files.h"

namespace verilane {

/// Passes on `size` bytes of a file in blocks, all but the last of one length, so memory does not grow with
/// it. Throws the input error `unreadable-file`.
void read_blocks(const fs::path& path, uint64_t offset, uint64_t size,
                 const std::function<void(std::string_view)>& consume);

/// Of a regular file of any size. It differs from the `checksum_of` its text.
[[nodiscard]] std::string checksum_of_file(const fs::path& path);

}  // namespace verilane
