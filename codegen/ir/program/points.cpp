#include "codegen/ir/program/points.h"

#include <fmt/core.h>

#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {

CoverKind kind_of(const Point& point) {
  using enum CoverKind;
  return std::array{Toggle, Toggle, Cover, Line, Branch, Group, Vacuity}.at(program::index_of(point.kind));
}

std::string point_text(const Point& point) {
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}", program::index_of(point.kind), point.scope, point.module,
                     point.column, point.lines, point.goal, point.name);
}

Point parse_point(std::string_view text) {
  const std::vector<std::string_view> fields = split(text, '\t');
  const uint64_t kind = parse_decimal(fields[0]).value_or(UINT64_MAX);
  if (fields.size() != 7 || kind > program::index_of(Point::Kind::Antecedent))
    throw input_error("bad-program", "", "a coverage point is damaged");
  return {.kind = static_cast<Point::Kind>(kind),
          .name = std::string(fields[6]),
          .scope = std::string(fields[1]),
          .module = std::string(fields[2]),
          .column = static_cast<uint32_t>(parse_decimal(fields[3]).value_or(0)),
          .lines = std::string(fields[4]),
          .goal = parse_decimal(fields[5]).value_or(1)};
}

std::string lines_text(std::span<const uint32_t> lines) {
  std::string text;
  for (size_t first = 0, last = 0; first < lines.size(); first = ++last) {
    while (last + 1 < lines.size() && lines[last + 1] == lines[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", lines[first]);
    if (last != first) text += fmt::format("-{}", lines[last]);
  }
  return text;
}

std::vector<uint32_t> parse_lines(std::string_view text) {
  constexpr size_t kMostLines = 1 << 20;
  std::vector<uint32_t> lines;
  for (const std::string_view range : split(text, ',')) {
    const std::vector<std::string_view> ends = split(range, '-');
    const uint64_t last = parse_decimal(ends.back()).value_or(0);
    const uint64_t first = parse_decimal(ends.front()).value_or(1);
    if (first <= last && (last > UINT32_MAX || last - first >= kMostLines - lines.size()))
      throw input_error(
          "too-large", "",
          fmt::format("a coverage point on the lines {} is past the limit of {} lines", range, kMostLines));
    for (uint64_t line = first; line <= last; ++line) lines.push_back(line);
  }
  return lines;
}

void program::place_point(Point& point, const Program& program, ScopeId scope) {
  for (; program[scope].kind > Scope::Kind::Generate && program[scope].parent != ScopeId::None;
       scope = program[scope].parent) {
    const std::string& block = program[scope].name;
    const bool is_label = point.kind == Point::Kind::Cover || point.kind == Point::Kind::Antecedent;
    if (is_label && !block.empty() && block != point.name) point.name = block + '.' + point.name;
  }
  point.scope = path_of(program, scope);
  while (program[scope].kind == Scope::Kind::Generate && program[scope].parent != ScopeId::None)
    scope = program[scope].parent;
  point.module = program[scope].module.empty() ? program[scope].name : program[scope].module;
}

std::vector<Point> program::points_of(const Instruction& mark, const Program& program, ScopeId scope) {
  Point point = parse_point(program.texts[mark.m]);
  place_point(point, program, scope);
  const std::string names = std::move(point.name);
  std::vector<Point> points;
  for (const std::string_view name : split(names, '\n')) {
    point.name = name;
    points.push_back(point);
  }
  return points;
}

}  // namespace verilane
