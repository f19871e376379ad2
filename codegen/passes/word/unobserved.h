#pragma once

namespace verilane {

/// Whether the registers and memories that no output depends on are still wanted, as they are by a program
/// that may read any of them later.
enum class Unobserved { Drop, Keep };

}  // namespace verilane
