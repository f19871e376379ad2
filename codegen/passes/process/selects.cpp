#include "codegen/passes/process/selects.h"

#include <algorithm>
#include <bit>

namespace verilane::process {
namespace {

/// Past any position, and small enough that a stride cannot make it overflow.
constexpr int64_t kFar = (int64_t{1} << 32) - 1;

/// Inclusive. An end that is kFar or -kFar stands for anything beyond.
struct Bounds {
  int64_t low = 0;
  int64_t high = 0;
};

int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

/// What the index can be, going by its width and by zeros at its top.
Bounds bounds_of(const Draft& draft, const Step& step) {
  uint32_t bits = draft.width(step.index);
  if (draft.is(step.index, Op::Concat)) {
    const NodeId top = draft.graph()[step.index].operands.back();
    if (const Bits* value = draft.literal(top)) bits -= value->width() - value->significant_bits();
  }
  const bool has_sign = step.is_signed && bits == draft.width(step.index);
  const int64_t count = int64_t{1} << std::min(bits - (has_sign ? 1 : 0), 40U);
  return {has_sign ? std::max(-count, -kFar) : 0, std::min(count - 1, kFar)};
}

/// The values of `base + index`, or of `base - index` for a step that runs down.
Bounds moved(const Draft& draft, const Step& step, int64_t base) {
  const Bounds index = bounds_of(draft, step);
  return step.stride > 0 ? Bounds{base + index.low, base + index.high}
                         : Bounds{base - index.high, base - index.low};
}

/// That number, wide enough that a negative one comes out as at least `count`.
NodeId position(Draft& draft, const Step& step, int64_t base, uint64_t count) {
  const uint32_t have = draft.width(step.index);
  const bool has_sign = bounds_of(draft, step).low < 0;
  if (step.stride > 0 && base == 0 && (!has_sign || count <= low_mask(have - 1))) return step.index;
  if (step.stride < 0 && !has_sign && base >= 0 && std::has_single_bit(static_cast<uint64_t>(base) + 1) &&
      base > 0 && moved(draft, step, base).low >= 0 && bounds_of(draft, step).high < kFar)
    return draft.invert(draft.resize(step.index, std::bit_width(static_cast<uint64_t>(base))));
  const uint32_t width = std::max<uint32_t>(have, std::bit_width(std::abs(base) + count)) + 1;
  const NodeId index = draft.resize(step.index, width, step.is_signed);
  const NodeId distance = draft.constant(width, std::abs(base));
  if (step.stride > 0) return draft.binary(base < 0 ? Op::Sub : Op::Add, index, distance);
  return draft.binary(Op::Sub, base < 0 ? draft.binary(Op::Sub, draft.zeros(width), distance) : distance,
                      index);
}

/// A step as `start + (base ± index) * stride`, where `start` is the lowest position at which the index can
/// make it touch bit 0 or above.
struct Grid {
  int64_t start = 0;
  int64_t base = 0;
  int64_t stride = 1;
  int64_t count = 0;  ///< How many positions from there on touch the `width` bits and can be reached.
};

Grid grid_of(const Draft& draft, uint32_t width, const Step& step) {
  const int64_t stride = std::abs(step.stride);
  const int64_t base = floor_div(step.offset, stride);
  const int64_t rest = step.offset - base * stride;
  const Bounds reach = moved(draft, step, base);
  const int64_t lowest = std::max(-((step.width + rest - 1) / stride), reach.low);
  const int64_t highest = std::min(floor_div(width - 1 - rest, stride), reach.high);
  if (lowest > highest) return {};
  return {rest + lowest * stride, base - lowest, stride, highest - lowest + 1};
}

/// Moves patches up by `offset`, and cuts off what lies outside `width` bits.
void place(Draft& draft, std::vector<Patch>& placed, Patch patch, int64_t offset, uint32_t width) {
  const int64_t low = patch.first + offset;
  const int64_t first = std::max<int64_t>(low, 0);
  const int64_t end = std::min<int64_t>(low + draft.width(patch.data), width);
  if (first >= end) return;
  if (draft.width(patch.mask) > 1) patch.mask = draft.extract(patch.mask, first - low, end - first);
  placed.push_back({first, draft.extract(patch.data, first - low, end - first), patch.mask});
}

/// Shifts a patch of all the step's bits to its position, as one patch over every position.
Patch shifted(Draft& draft, const Patch& patch, const Grid& grid, NodeId at) {
  const uint32_t each = draft.width(patch.data);
  const auto width = static_cast<uint32_t>((grid.count - 1) * grid.stride + each);
  if (grid.stride > 1) {
    const uint32_t bits = draft.width(at) + std::bit_width(static_cast<uint64_t>(grid.stride));
    const NodeId wide = draft.resize(at, bits);
    at = draft.binary(Op::Mul, wide, draft.constant(bits, grid.stride));
  }
  const NodeId mask = draft.binary(Op::Shl, draft.resize(patch.mask, width), at);
  return {0,
          each == 1 ? draft.repeat(patch.data, width)
                    : draft.binary(Op::Shl, draft.resize(patch.data, width), at),
          mask};
}

}  // namespace

NodeId select(Draft& draft, NodeId value, const Step& step) {
  if (step.index == NodeId::None) return draft.slice(value, step.offset, step.width);
  const Grid grid = grid_of(draft, draft.width(value), step);
  if (grid.count == 0) return draft.zeros(step.width);
  const NodeId source = draft.slice(value, grid.start, draft.width(value) - grid.start);
  const NodeId at = position(draft, step, grid.base, ceil_div(draft.width(source), grid.stride));
  return draft.window(source, at, grid.stride, step.width);
}

NodeId misses(Draft& draft, uint32_t width, const Step& step) {
  const int64_t stride = std::abs(step.stride);
  const int64_t base = floor_div(step.offset, stride);
  const int64_t count = floor_div(int64_t{width} - step.width - (step.offset - base * stride), stride) + 1;
  if (count <= 0) return draft.bit(true);
  const Bounds reach = moved(draft, step, base);
  if (reach.low >= 0 && reach.high < count) return draft.bit(false);
  return draft.invert(draft.below(position(draft, step, base, count), count));
}

NodeId word_address(Draft& draft, const Step& step, uint32_t word, uint32_t depth) {
  const int64_t words = std::abs(step.stride) / word;
  const int64_t base = floor_div(step.offset / word, words);
  const NodeId at = position(draft, step, base, depth);
  if (words == 1) return at;
  const uint32_t bits = draft.width(at) + std::bit_width(static_cast<uint64_t>(words));
  const NodeId wide = draft.resize(at, bits);
  const NodeId scaled = draft.binary(Op::Mul, wide, draft.constant(bits, words));
  return draft.binary(Op::Add, scaled, draft.constant(bits, step.offset / word - base * words));
}

std::vector<Patch> patches_of(Draft& draft, uint32_t width, std::span<const Step> steps, NodeId data,
                              bool is_array) {
  if (steps.empty()) return {{0, data, draft.bit(true)}};
  const Step& step = steps[0];
  const std::vector<Patch> inner = patches_of(draft, step.width, steps.subspan(1), data, false);
  std::vector<Patch> patches;
  if (step.index == NodeId::None) {
    for (const Patch& patch : inner) place(draft, patches, patch, step.offset, width);
    return patches;
  }
  const Grid grid = grid_of(draft, width, step);
  if (grid.count == 0 || inner.empty()) return {};
  const NodeId at = position(draft, step, grid.base, grid.count + step.width);
  if (grid.stride < step.width || (grid.stride == 1 && !is_array)) {
    place(draft, patches, shifted(draft, as_one_patch(draft, step.width, inner), grid, at), grid.start,
          width);
    return patches;
  }
  for (int64_t k = 0; k < grid.count; ++k) {
    const NodeId is_here = draft.equals(at, k);
    for (Patch patch : inner) {
      const uint32_t bits = draft.width(patch.mask);
      patch.mask =
          bits == 1 ? draft.both(is_here, patch.mask) : draft.mux(is_here, patch.mask, draft.zeros(bits));
      place(draft, patches, patch, grid.start + k * grid.stride, width);
    }
  }
  return patches;
}

Patch as_one_patch(Draft& draft, uint32_t width, std::vector<Patch> patches) {
  std::ranges::sort(patches, {}, &Patch::first);
  std::vector<NodeId> data;
  std::vector<NodeId> mask;
  int64_t at = 0;
  const auto skip_to = [&](int64_t end) {
    if (end == at) return;
    data.push_back(draft.zeros(end - at));
    mask.push_back(data.back());
  };
  for (const Patch& patch : patches) {
    skip_to(patch.first);
    const uint32_t bits = draft.width(patch.data);
    data.push_back(patch.data);
    mask.push_back(draft.width(patch.mask) == 1 ? draft.repeat(patch.mask, bits) : patch.mask);
    at = patch.first + bits;
  }
  skip_to(width);
  return {0, draft.concat(std::move(data)), draft.concat(std::move(mask))};
}

}  // namespace verilane::process
