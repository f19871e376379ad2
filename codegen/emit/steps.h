#pragma once
#include "codegen/emit/places.h"

namespace verilane {

/// The statements for one step. Those that write memory are shared among a GPU block's threads, and end
/// in a barrier.
void write_step(Code& code, const Step& step, Places& places, const Target& target);

/// An index or amount of any width, as a u64 below 2^32.
[[nodiscard]] std::string saturated(Places& places, NodeId id);

}  // namespace verilane
