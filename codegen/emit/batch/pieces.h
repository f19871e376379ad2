// Straight-line code, in each target's language. All define a function `name` over the frame's slots.
#pragma once
#include <span>

#include "codegen/emit/code.h"
#include "codegen/passes/batch/plan.h"

namespace verilane::batch {

struct PieceText {
  std::string name;
  std::span<const Instruction> instructions;
  const Graph& graph;  ///< For the source lines.
};

void write_portable_piece(Code& code, const PieceText& piece);
void write_x86_piece(Code& code, const PieceText& piece, Isa isa);
void write_ptx_piece(Code& code, const PieceText& piece, const Plan& plan);

}  // namespace verilane::batch
