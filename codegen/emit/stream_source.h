#pragma once
#include "codegen/emit/array_source.h"
#include "codegen/emit/places.h"

namespace verilane {

/// Writes the members of `Kernel` that runtime/stream_*.h use, and adds the building of banks to `setup`.
StreamGeometry write_stream(Code& code, Code& setup, const ArrayPlan& plan, Places& places,
                            const Target& target);

}  // namespace verilane
