// What drives a design's inputs, in the form that back ends consume.
#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "codegen/ir/graph/graph.h"
#include "codegen/ir/kernel/random_shape.h"

namespace verilane {

constexpr uint32_t kMaxLaneBits = 36;
constexpr uint64_t kMaxLanes = uint64_t{1} << kMaxLaneBits;
constexpr uint64_t kMaxCycles = uint64_t{1} << 48;

struct LaneRange {
  uint64_t first = 0;
  uint64_t count = 0;
};

using ByteBuffer = std::vector<std::byte>;

/// The values of one input, a row a cycle. Bits above the port's width are zero.
class Column {
 public:
  virtual ~Column() = default;
  /// Whether lanes differ. If not, `read` ignores its lane.
  [[nodiscard]] virtual bool per_lane() const = 0;
  /// Returns `count` consecutive elements, aligned to their size (to 8 above that), either in place or in
  /// `buffer`. Any rows may be read, in any order and from several threads at once.
  virtual const std::byte* read(uint64_t lane, uint64_t first_row, size_t count,
                                ByteBuffer& buffer) const = 0;
};

/// The same value in every lane and cycle.
struct Held {
  Bits value;
};

/// A segment's cycle i takes row `first_row + i`, or row `first_row` throughout if frozen.
struct Rows {
  std::shared_ptr<const Column> column;
  uint64_t first_row = 0;
  bool frozen = false;
};

/// Fresh values in every lane and cycle; sim/stimulus/random.h defines them.
struct Random {
  uint64_t key = 0;  ///< From the seed and the port's name.
  RandomShape shape;
};

/// The bits of the lane's own number from `first_bit` up: an exhaustive run.
struct LaneBits {
  uint32_t first_bit = 0;
};

using Drive = std::variant<Held, Rows, Random, LaneBits>;

/// A stretch of cycles in which each input is driven one way, and which is recorded whole or not at all.
struct Segment {
  uint64_t first_cycle = 0;
  uint64_t cycles = 0;        ///< At least 1.
  std::vector<Drive> drives;  ///< One for each input but the driven clocks, in port order.
  bool recorded = true;
};

/// Words that replace part of a memory's initial contents.
struct ImagePiece {
  uint32_t first_word = 0;
  Bits words;  ///< Word i at bit i * the memory's width.
};
using Image = std::vector<ImagePiece>;

struct MemoryLoad {
  std::string memory;
  std::vector<Image> images;  ///< One for all lanes, or one for each lane of the full run.
  std::vector<std::string> file_names;
};

/// The lanes whose last row is recorded, even if its segment is not. A lane's last cycle is the one in which
/// it stops, or else the run's last.
enum class LastRows { None, Stopped, All };

struct Stimulus {
  uint64_t first_lane = 0;  ///< Lanes keep the numbers, and so the values, that they have in the full run.
  uint64_t lanes = 1;
  std::vector<Segment> segments;  ///< Consecutive, from cycle 0.
  std::vector<MemoryLoad> loads;
  /// If set, state with no initial value starts at `random_initial` of this seed instead of 0.
  std::optional<uint64_t> init_seed;
  LastRows last_rows = LastRows::None;
  bool finds_witnesses = false;  ///< Of the counted bits.

  [[nodiscard]] uint64_t cycles() const {
    return segments.empty() ? 0 : segments.back().first_cycle + segments.back().cycles;
  }
};

/// The elements that drive one input of one lane for `count` cycles, from `offset` cycles into the segment.
const std::byte* read_drive(const Segment& segment, size_t input, uint32_t width, uint64_t lane,
                            uint64_t offset, size_t count, ByteBuffer& buffer);

[[nodiscard]] Bits element_value(const std::byte* elements, size_t index, uint32_t width);

[[nodiscard]] std::vector<std::string> loaded_memories(const Stimulus& stimulus);

/// Some of the lanes of a run, for at most its first `cycles` cycles.
[[nodiscard]] Stimulus restrict_stimulus(const Stimulus& stimulus, uint64_t first_lane, uint64_t lanes,
                                         uint64_t cycles);

/// The first cycle that has a row, or the run's length if none has.
[[nodiscard]] uint64_t first_recorded_cycle(const Stimulus& stimulus);

/// Makes a segment begin at that cycle, if the run has it.
void split_at(Stimulus& stimulus, uint64_t cycle);

/// The same run, recorded from cycle `first` on and not before.
[[nodiscard]] Stimulus recorded_from(Stimulus stimulus, uint64_t first);

}  // namespace verilane
