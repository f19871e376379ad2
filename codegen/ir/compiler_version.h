#pragma once
#include <string_view>

namespace verilane {

/// A digest of the compiler's own sources, for the keys of whatever it caches.
[[nodiscard]] std::string_view compiler_version();

}  // namespace verilane
