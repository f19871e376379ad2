#pragma once
#include "codegen/emit/places.h"

namespace verilane {

/// The statements for a Gather node: shifts of whole vectors for neighbours, rings and grids, and a table of
/// moves for anything else.
void write_gather(Code& code, NodeId id, Places& places, const Target& target);

}  // namespace verilane
