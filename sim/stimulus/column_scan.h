// Finds where inputs rest. Kernels are specialised on that, and a resting input needs no transposing.
#pragma once
#include "sim/stimulus/phase.h"

namespace verilane {

/// The simplest drive for `count` rows: Held if all cycles and lanes agree, and frozen if no lane changes.
[[nodiscard]] Drive simplest_drive(const ColumnPtr& column, uint64_t first_row, uint64_t count);

/// Where to cut the first `rows` rows, so that long rests of narrow inputs become segments of their own.
/// Inputs that change least are served first, and the cuts are few. Null columns are passed over.
[[nodiscard]] std::vector<uint64_t> cuts_around_rests(std::span<const ColumnPtr> columns, uint64_t rows);

}  // namespace verilane
