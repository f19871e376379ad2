// A phase is the contents of one `--stimulus`, whatever its format.
#pragma once
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/stimulus_target.h"

namespace verilane {

/// A column that can also say where it changes.
class PhaseColumn : public Column {
 public:
  PhaseColumn(uint32_t width, uint64_t lanes) : width_(width), lanes_(lanes) {}

  [[nodiscard]] uint32_t width() const { return width_; }
  /// 1 if it feeds every lane.
  [[nodiscard]] uint64_t lanes() const { return lanes_; }
  [[nodiscard]] bool per_lane() const final { return lanes_ > 1; }
  [[nodiscard]] Bits value(uint64_t lane, uint64_t row) const;
  /// The first row after `row` with another value in this lane, or `end` if there is none before that.
  [[nodiscard]] virtual uint64_t next_change(uint64_t lane, uint64_t row, uint64_t end) const = 0;

 private:
  uint32_t width_;
  uint64_t lanes_;
};

using ColumnPtr = std::shared_ptr<const PhaseColumn>;

/// A column over `lanes * rows` elements that lie lane after lane.
[[nodiscard]] ColumnPtr make_array_column(uint32_t width, uint64_t lanes, uint64_t rows,
                                          std::shared_ptr<const std::byte> elements);
[[nodiscard]] ColumnPtr make_array_column(uint32_t width, uint64_t lanes, uint64_t rows, ByteBuffer elements);

/// The same values with zeros above.
[[nodiscard]] ColumnPtr make_wider_column(ColumnPtr column, uint32_t width);

/// What an input keeps, in each lane, until something sets it.
struct KeptValue {
  ColumnPtr column;
  uint64_t row = 0;

  [[nodiscard]] static KeptValue constant(const Bits& value);
};

struct Phase {
  uint64_t rows = 0;
  std::optional<uint64_t> lanes;   ///< Empty if it feeds every lane.
  std::vector<ColumnPtr> columns;  ///< One for each input; null for those it leaves alone.
};

/// Where in a run a phase begins.
struct PhaseStart {
  uint64_t cycle = 0;
  std::vector<KeptValue> kept;  ///< One for each input.
  std::vector<bool> pinned;     ///< Likewise: whether `--hold` or `--reset` gives it a value.
  /// The design with its images loaded and those inputs overridden. Null unless the phase begins the run.
  std::function<CycleRunner(SamplePoint)> start_design;
};

}  // namespace verilane
