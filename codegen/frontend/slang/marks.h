// The points of coverage, while their marks are being put into the program.
#pragma once
#include <slang/text/SourceManager.h>

#include <deque>
#include <set>

#include "codegen/ir/program/builder.h"
#include "codegen/ir/program/points.h"

namespace verilane::lowering {

class Marks {
 public:
  /// A block learns of its lines, and of whether it counts, only after its mark has been made.
  struct Draft {
    Point point;
    std::set<uint32_t> lines;
    bool is_dropped = false;
  };

  Marks(const slang::SourceManager& sources, bool wants_lines)
      : sources_(sources), wants_lines_(wants_lines) {}

  [[nodiscard]] bool wants_lines() const { return wants_lines_; }
  /// Whether it lies after a `verilator coverage_off`, with no `coverage_on` between.
  [[nodiscard]] bool is_off(slang::SourceLocation where);
  /// The places of the `verilator coverage_block_off` comments in a range.
  [[nodiscard]] std::vector<slang::SourceLocation> block_offs_in(slang::SourceRange range);

  /// How many other places with this name have come before, in the same call of a macro or the same line.
  [[nodiscard]] uint32_t ordinal(std::string_view name, slang::SourceLocation where, bool by_line);
  /// Until `finish`, a mark has the number of its draft in place of a label.
  int64_t add(Point point, slang::SourceLocation where);
  Draft& operator[](int64_t number) { return drafts_[number]; }
  static void put(program::Builder& b, int64_t number, std::vector<program::Value> operands);
  void finish(program::Tables& tables);

 private:
  enum class Comment : uint8_t { On, Off, BlockOff };
  /// By their offsets.
  const std::map<size_t, Comment>& comments_in(slang::BufferID buffer);

  const slang::SourceManager& sources_;
  const bool wants_lines_;
  std::deque<Draft> drafts_;
  std::map<slang::BufferID, std::map<size_t, Comment>> comments_;
  std::map<std::pair<std::string, slang::SourceLocation>, std::vector<slang::SourceLocation>> neighbours_;
};

}  // namespace verilane::lowering
