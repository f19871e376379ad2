// What coverage counts. The front end puts a Check of the kind Mark where a point is reached, with the
// point's text as its label.
#pragma once
#include <bitset>

#include "codegen/ir/program/program.h"

namespace verilane {

struct Point {
  /// Line and Branch are divided as Verilator divides them: an arm of an `if` with two arms or of a `?:` is a
  /// Branch, and any other arm or block is a Line. An Antecedent is that of an assertion.
  enum class Kind : uint8_t { Rise, Fall, Cover, Line, Branch, Bin, Antecedent };
  Kind kind = Kind::Cover;
  /// A bit of a signal, a label, a bin, or what Verilator calls a block: `block`, `if`, `case` and so on.
  /// A label may have one on each line, which its Check's index chooses among; an empty one is no point.
  std::string name;
  std::string scope;  ///< The path of an instance or of a generate block.
  std::string module;
  std::string where;    ///< "file:line"
  uint32_t column = 0;  ///< An `else` has that of its `if`, plus 1.
  std::string lines;    ///< Of a block's own statements, as in "3-5,9".
  uint64_t goal = 1;    ///< It is covered at this count. With 0 it is shown, but is in no total.
  auto operator<=>(const Point&) const = default;

  [[nodiscard]] bool is_toggle() const { return kind <= Kind::Fall; }
  [[nodiscard]] bool is_code() const { return kind == Kind::Line || kind == Kind::Branch; }
  /// Whether it is one of several ways on.
  [[nodiscard]] bool is_arm() const { return is_code() && name != "block"; }
};

/// Which points are counted. All but the last are words of `--coverage-kinds`.
enum class CoverKind : uint8_t { Line, Branch, Toggle, Cover, Group, Vacuity };
inline constexpr std::string_view kCoverKindNames = "line,branch,toggle,cover,group";

class CoverKinds {
 public:
  CoverKinds() = default;
  CoverKinds(std::initializer_list<CoverKind> kinds) {
    for (const CoverKind kind : kinds) add(kind);
  }
  void add(CoverKind kind) { bits_.set(program::index_of(kind)); }
  [[nodiscard]] bool has(CoverKind kind) const { return bits_.test(program::index_of(kind)); }
  [[nodiscard]] bool has_code() const { return has(CoverKind::Line) || has(CoverKind::Branch); }
  [[nodiscard]] std::string text() const { return bits_.to_string(); }

 private:
  std::bitset<program::index_of(CoverKind::Vacuity) + 1> bits_;
};

[[nodiscard]] CoverKind kind_of(const Point& point);

/// Neither has the point's `where`, which its instruction or statement gives. Text that is no point's is the
/// input error `bad-program`.
[[nodiscard]] std::string point_text(const Point& point);
[[nodiscard]] Point parse_point(std::string_view text);

/// Such as "3-5,9", and back. The numbers are in order.
[[nodiscard]] std::string lines_text(std::span<const uint32_t> lines);
[[nodiscard]] std::vector<uint32_t> parse_lines(std::string_view text);

namespace program {

[[nodiscard]] inline bool is_mark(const Instruction& step) {
  return step.code == Code::Check && static_cast<CheckKind>(step.n) == CheckKind::Mark;
}

/// Gives the point the instance or generate block around that scope. A block's name goes before a label's.
void place_point(Point& point, const Program& program, ScopeId scope);
/// One for each value of a mark's index. Those with no name are no points.
[[nodiscard]] std::vector<Point> points_of(const Instruction& mark, const Program& program, ScopeId scope);

/// Names the hidden variables in which a bench counts. No process depends on what they hold.
inline constexpr std::string_view kCountsName = "$counts";

}  // namespace program
}  // namespace verilane
