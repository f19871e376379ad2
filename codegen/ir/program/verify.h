#pragma once
#include <optional>
#include <string>

#include "codegen/ir/program/program.h"

namespace verilane::program {

/// The widest Bits, which is a memory's size.
inline constexpr uint32_t kMaxWidth = uint32_t{1} << 31;
/// How deeply scopes, shapes, aggregates and places may nest, so that code may recurse over them.
inline constexpr uint32_t kMaxNesting = 1024;

/// The first rule of program.h that is broken, with the routine and instruction that break it. Beyond those
/// rules, every variable and routine has a scope, and a number that a code does not use is 0.
[[nodiscard]] std::optional<std::string> find_defect(const Program& program);

/// Throws an internal error if there is a defect.
void verify(const Program& program);

}  // namespace verilane::program
