// The zip archives that .npz files are, through libzip.
#pragma once
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "support/files.h"

namespace verilane {

struct ZipMember {
  std::string name;
  std::string_view bytes;
  std::shared_ptr<const std::string>
      inflated;  ///< Holds the bytes, unless they lie in the archive as they are.
};

/// Checks every member. Throws `bad-npz` at `where`.
[[nodiscard]] std::vector<ZipMember> read_zip(std::string_view archive, const std::string& where);

/// Sets the next bytes of something that is read in order.
using Fill = std::function<void(std::span<char>)>;

struct ZipSource {
  std::string name;
  std::string head;  ///< Its first bytes.
  uint64_t rest = 0;
  Fill fill;  ///< Gives the rest.
};

/// Stores the members uncompressed, under a fixed date, so that equal results are equal files.
void write_zip(std::vector<ZipSource> members, OutputFile& file);

/// Gives pieces of `each` bytes. For each, `next_size` says how many come from `take`, and zeros follow
/// those.
[[nodiscard]] Fill padded(uint64_t each, std::function<uint64_t()> next_size, Fill take);

}  // namespace verilane
