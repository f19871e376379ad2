#include "codegen/passes/process/names.h"

#include <fmt/core.h>

#include <algorithm>

namespace verilane::process {
namespace {

using program::Program;
using program::Shape;
using program::ShapeId;

bool is_union(const Program& program, const Shape& shape) {
  uint64_t total = 0;
  for (const Shape::Member& member : shape.members) total += program[member.shape].width;
  return total != shape.width;
}

/// The source's index of the element that has `count` others below it.
int64_t index_at(const Shape& array, int64_t count) {
  if (array.kind == Shape::Kind::UnpackedArray) return std::min(array.left, array.right) + count;
  return array.left >= array.right ? array.right + count : array.right - count;
}

/// Goes down to the leaf that holds `bit`, adds the way to any `path`, and gives the leaf's shape.
const Shape& descend(const Program& program, ShapeId id, uint32_t bit, uint32_t& first, std::string* path) {
  const Shape& shape = program[id];
  if (shape.kind == Shape::Kind::Structure && !is_union(program, shape)) {
    for (const Shape::Member& member : shape.members) {
      if (bit - first - member.offset >= program[member.shape].width) continue;
      first += member.offset;
      if (path != nullptr) *path += '.' + member.name;
      return descend(program, member.shape, bit, first, path);
    }
  }
  if (shape.element == ShapeId::None) return shape;
  const Shape& element = program[shape.element];
  if (shape.kind == Shape::Kind::PackedArray && element.kind == Shape::Kind::Bit) return shape;
  const uint32_t count = (bit - first) / element.width;
  first += count * element.width;
  if (path != nullptr) *path += fmt::format("[{}]", index_at(shape, count));
  return descend(program, shape.element, bit, first, path);
}

}  // namespace

std::string name_of(const Program& program, VariableId variable) {
  program::ScopeId root = program[variable].scope;
  while (program[root].parent != program::ScopeId::None) root = program[root].parent;
  const std::string path = path_of(program, variable);
  const bool is_top = program[root].kind == program::Scope::Kind::Instance && !program[root].name.empty();
  return is_top ? path.substr(path_of(program, root).size() + 1) : path;
}

bool is_named(const Program& program, VariableId variable) {
  const program::Variable& declared = program[variable];
  const program::Scope& scope = program[declared.scope];
  const bool is_result = scope.kind == program::Scope::Kind::Subroutine && scope.name == declared.name;
  const bool is_unnamed = scope.kind == program::Scope::Kind::Block && scope.name.empty();
  return declared.lifetime == program::Lifetime::Static && declared.type.is_bits() && !declared.is_hidden() &&
         !is_result && !is_unnamed;
}

Leaf leaf_at(const Program& program, VariableId variable, uint32_t bit) {
  if (program[variable].shape == ShapeId::None) return {0, UINT32_MAX};
  uint32_t first = 0;
  const uint32_t width = descend(program, program[variable].shape, bit, first, nullptr).width;
  return {first, first + width};
}

std::string part_name(const Program& program, VariableId variable, uint32_t first, uint32_t width) {
  std::string path;
  if (width == program[variable].type.number) return path;
  uint32_t start = 0;
  Shape leaf = {.kind = Shape::Kind::PackedArray, .width = program[variable].type.number};
  if (program[variable].shape != ShapeId::None)
    leaf = descend(program, program[variable].shape, first, start, &path);
  if (width == leaf.width) return path;
  const int64_t low = index_at(leaf, first - start);
  if (width == 1) return fmt::format("{}[{}]", path, low);
  return fmt::format("{}[{}:{}]", path, index_at(leaf, first - start + width - 1), low);
}

NodeId leftmost_highest(Draft& draft, const Program& program, ShapeId shape, NodeId value) {
  if (shape == ShapeId::None || program[shape].kind != Shape::Kind::UnpackedArray) return value;
  const Shape& array = program[shape];
  const uint32_t each = program[array.element].width;
  std::vector<NodeId> elements;
  for (uint32_t at = 0; at < array.width; at += each)
    elements.push_back(leftmost_highest(draft, program, array.element, draft.extract(value, at, each)));
  if (array.left < array.right) std::ranges::reverse(elements);
  return draft.concat(std::move(elements));
}

}  // namespace verilane::process
