// Straight-line code, in each target's language. All define a function `name` over the frame's slots.
#pragma once
#include <map>
#include <span>

#include "codegen/emit/code.h"
#include "codegen/ir/kernel/batch.h"

namespace verilane::batch {

/// Has the assembler tell profilers which line of Verilog each instruction comes from.
class LineTable {
 public:
  /// Without `for_profilers`, only comments say so.
  LineTable(const Graph& graph, bool for_profilers);

  /// Names the files. It must come before the first piece.
  void declare(Code& code) const;
  /// Empty for a place that has no line.
  [[nodiscard]] const std::string& directive(Location location) const { return directives_[location]; }

 private:
  std::map<std::string, size_t> files_;
  std::vector<std::string> directives_;
};

struct PieceText {
  std::string name;
  std::span<const Instruction> instructions;
  const Graph& graph;  ///< For the source lines.
};

void write_portable_piece(Code& code, const PieceText& piece);
void write_x86_piece(Code& code, const PieceText& piece, Isa isa, const LineTable& lines);
void write_ptx_piece(Code& code, const PieceText& piece, const Plan& plan);

}  // namespace verilane::batch
