#pragma once
#include "codegen/frontend/outline.h"

namespace verilane::frontend {

/// Refuses a `$readmem` file that Yosys would silently cut short or misread. `name` is for the error.
void check_memory_image(const ImageLoad& load, std::string_view text, const std::string& name);

}  // namespace verilane::frontend
