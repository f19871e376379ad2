#include "sim/stimulus/build_stimulus.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/stimulus/input_rules.h"
#include "sim/stimulus/phase.h"
#include "sim/stimulus/random.h"
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/stimulus_files.h"
#include "support/diagnostic.h"
#include "support/marked_bits.h"

namespace verilane {
namespace {

// Finds where inputs rest. Kernels are specialised on that, and a resting input needs no transposing.

constexpr uint32_t kNarrowBits = 16;
constexpr uint64_t kLongRest = 4096;
constexpr size_t kMaxRestsPerInput = 16;
constexpr size_t kMaxCuts = 64;

/// The first row after `row` in which any lane changes, or `end`.
uint64_t rest_end(const PhaseColumn& column, uint64_t row, uint64_t end) {
  for (uint64_t lane = 0; lane < column.lanes() && end > row + 1; ++lane)
    end = column.next_change(lane, row, end);
  return end;
}

/// The first row, not before `earliest`, from which no lane changes up to and including `row`.
uint64_t rest_start(const PhaseColumn& column, uint64_t earliest, uint64_t row) {
  uint64_t start = row;
  while (earliest < start) {
    const uint64_t middle = earliest + (start - earliest) / 2;
    if (rest_end(column, middle, start + 1) == start + 1)
      start = middle;
    else
      earliest = middle + 1;
  }
  return start;
}

/// The first row and the end of each long rest; nothing for an input that has too many.
std::vector<uint64_t> rest_bounds(const PhaseColumn& column, uint64_t rows) {
  // A long rest has a probe in its first half, so a busy column costs only a few comparisons a probe.
  constexpr uint64_t kStep = kLongRest / 2;
  std::vector<uint64_t> bounds;
  for (uint64_t probe = 0; probe < rows;) {
    const uint64_t end = rest_end(column, probe, rows);
    if (end - probe > kStep) {
      const uint64_t start = rest_start(column, probe - std::min(probe, kStep), probe);
      if (end - start >= kLongRest) bounds.insert(bounds.end(), {start, end});
      if (bounds.size() > 2 * kMaxRestsPerInput) return {};
    }
    probe = std::max(end, probe + kStep);
  }
  return bounds;
}

/// The simplest drive for `count` rows: Held if all cycles and lanes agree, and frozen if no lane changes.
Drive simplest_drive(const ColumnPtr& column, uint64_t first_row, uint64_t count) {
  if (rest_end(*column, first_row, first_row + count) < first_row + count) return Rows{column, first_row};
  Bits value = column->value(0, first_row);
  for (uint64_t lane = 1; lane < column->lanes(); ++lane)
    if (column->value(lane, first_row) != value) return Rows{column, first_row, true};
  return Held{std::move(value)};
}

/// Where to cut the first `rows` rows, so that long rests of narrow inputs become segments of their own.
/// Inputs that change least are served first, and the cuts are few. Null columns are passed over.
std::vector<uint64_t> cuts_around_rests(std::span<const ColumnPtr> columns, uint64_t rows) {
  if (rows <= kLongRest) return {};
  std::vector<std::vector<uint64_t>> wishes;
  for (const ColumnPtr& column : columns)
    if (column && column->width() <= kNarrowBits) wishes.push_back(rest_bounds(*column, rows));
  std::ranges::stable_sort(wishes, {}, &std::vector<uint64_t>::size);
  std::set<uint64_t> cuts;
  for (const std::vector<uint64_t>& bounds : wishes) {
    std::set<uint64_t> more = cuts;
    more.insert(bounds.begin(), bounds.end());
    if (more.size() <= kMaxCuts) cuts = std::move(more);
  }
  return {cuts.begin(), cuts.end()};
}

bool gives_marks(const Drive& drive, uint64_t cycles) {
  if (const auto* held = std::get_if<Held>(&drive)) return has_marks(held->value);
  const auto& rows = std::get<Rows>(drive);
  const auto& column = dynamic_cast<const PhaseColumn&>(*rows.column);
  const uint64_t end = rows.first_row + (rows.frozen ? 1 : cycles);
  for (uint64_t lane = 0; lane < column.lanes(); ++lane)
    for (uint64_t row = rows.first_row; row < end; row = column.next_change(lane, row, end))
      if (has_marks(column.value(lane, row))) return true;
  return false;
}

/// The lanes of the full run. All that state a count must agree.
class LaneCount {
 public:
  void state(uint64_t lanes, const std::string& source) {
    if (lanes == 0) throw input_error("bad-option", source, "a run needs at least one lane");
    if (lanes > kMaxLanes)
      throw input_error("too-many-lanes", source, fmt::format("the limit is 2^{} lanes", kMaxLaneBits));
    if (lanes_ && lanes != *lanes_)
      throw input_error(
          "lane-count-mismatch", source,
          fmt::format("this gives a lane count of {}, but {} gives {}", lanes, source_, *lanes_));
    lanes_ = lanes;
    source_ = source;
  }

  [[nodiscard]] std::optional<uint64_t> stated() const { return lanes_; }

 private:
  std::optional<uint64_t> lanes_;
  std::string source_;
};

class StimulusBuilder {
 public:
  StimulusBuilder(const StimulusOptions& options, const StimulusTarget& target)
      : options_(options), target_(target), rules_(read_input_rules(options, target)) {
    for (size_t i = 0; i < rules_.size(); ++i) {
      const bool starts_high = rules_[i].reset && !rules_[i].reset->level;
      end_.kept.push_back(KeptValue::constant(Bits(target.inputs[i].width, starts_high ? 1 : 0)));
      end_.pinned.push_back(rules_[i].pinned());
    }
  }

  Stimulus build() {
    if (options_.lanes) lanes_.state(*options_.lanes, fmt::format("--lanes {}", *options_.lanes));
    const std::vector<std::optional<Drive>> generated = generated_drives();
    for (const std::string& option : options_.loads) add_load(option);
    if (target_.start_design) end_.start_design = [this](SamplePoint sample) { return start_design(sample); };
    for (const std::string& option : options_.phases) add_phase(option);
    choose_lanes();
    if (options_.init_random) stimulus_.init_seed = options_.seed;

    cycles_ = total_cycles();
    for (const auto& [start, phase] : phases_)
      add_segments(start.cycle, start.cycle + phase.rows, phase.columns, kept_drives(start.kept));
    std::vector<Drive> after = kept_drives(end_.kept);
    for (size_t i = 0; i < after.size(); ++i) after[i] = generated[i].value_or(after[i]);
    add_segments(end_.cycle, cycles_, std::vector<ColumnPtr>(rules_.size()), after);
    return std::move(stimulus_);
  }

 private:
  /// What `--random` or `--exhaustive` does to each input past the last phase.
  std::vector<std::optional<Drive>> generated_drives() {
    if (options_.random && options_.exhaustive)
      throw input_error("conflicting-options", "", "--random and --exhaustive exclude each other");
    std::vector<std::optional<Drive>> drives(rules_.size());
    uint64_t lane_bits = 0;
    for (size_t i = 0; i < rules_.size(); ++i) {
      if (rules_[i].pinned()) continue;
      const Signal& input = target_.inputs[i];
      if (options_.random) drives[i] = random_drive(input, rules_[i].shape);
      if (options_.exhaustive && input.is_marked)
        throw input_error("conflicting-options", "--exhaustive",
                          fmt::format("'{}' is also given x or z", input.name));
      if (options_.exhaustive) drives[i] = LaneBits{static_cast<uint32_t>(lane_bits)};
      lane_bits += input.width;
    }
    if (!options_.exhaustive) return drives;
    if (lane_bits > kMaxLaneBits)
      throw input_error(
          "too-many-lanes", "--exhaustive",
          fmt::format("the inputs have {} free bits, and the limit is {}", lane_bits, kMaxLaneBits),
          "pin some with --hold, or use --random");
    lanes_.state(uint64_t{1} << lane_bits, "--exhaustive");
    return drives;
  }

  [[nodiscard]] Drive random_drive(const Signal& input, const std::optional<RandomShape>& shape) const {
    if (shape && shape->span.is_zero()) return Held{shape->low};
    const RandomShape uniform = {Bits(input.width), Bits::ones(input.own_width()).resized(input.width)};
    return Random{random_key(options_.seed, input.name), shape.value_or(uniform)};
  }

  [[nodiscard]] CycleRunner start_design(SamplePoint sample) const {
    return [this, run_cycle = target_.start_design(sample, stimulus_),
            cycle = uint64_t{0}](std::vector<Bits> inputs) mutable {
      for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = pinned_value(i, cycle).value_or(inputs[i]);
      ++cycle;
      return run_cycle(inputs);
    };
  }

  void add_phase(const std::string& option) {
    Phase phase = read_phase(option, target_, end_, options_);
    if (phase.lanes) lanes_.state(*phase.lanes, option);
    if (phase.rows == 0) return;
    for (size_t i = 0; i < rules_.size(); ++i)
      if (rules_[i].hold) phase.columns[i] = nullptr;
    phases_.emplace_back(end_, phase);
    end_.cycle += phase.rows;
    end_.start_design = nullptr;
    if (end_.cycle > kMaxCycles) throw too_many_cycles(option);
    for (size_t i = 0; i < rules_.size(); ++i)
      if (phase.columns[i] && !in_reset(i, end_.cycle - 1)) end_.kept[i] = {phase.columns[i], phase.rows - 1};
  }

  void add_load(const std::string& option) {
    LoadedFiles files = read_load(option, target_, options_);
    const std::string where = "--load " + option;
    const MemoryLoad& load = files.loads[0];
    if (files.per_lane) lanes_.state(load.images.size(), where);
    if (std::ranges::count(stimulus_.loads, load.memory, &MemoryLoad::memory) > 0)
      throw input_error("conflicting-options", where, fmt::format("'{}' is loaded twice", load.memory));
    std::ranges::move(files.loads, std::back_inserter(stimulus_.loads));
  }

  void choose_lanes() {
    if (!options_.lane) {
      stimulus_.lanes = lanes_.stated().value_or(1);
      return;
    }
    // Random values do not depend on the lane count, so one lane can be run again without stating it.
    const uint64_t lanes = lanes_.stated().value_or(options_.random || options_.init_random ? kMaxLanes : 1);
    if (*options_.lane >= lanes)
      throw input_error("bad-option", fmt::format("--lane {}", *options_.lane),
                        fmt::format("the run's last lane is {}", lanes - 1), "lanes count from 0");
    stimulus_.first_lane = *options_.lane;
  }

  static Error too_many_cycles(const std::string& where) {
    return input_error("too-many-cycles", where, fmt::format("the limit is {} cycles", kMaxCycles));
  }

  [[nodiscard]] uint64_t total_cycles() const {
    if (options_.random && !options_.cycles)
      throw input_error("no-cycles", "--random", "a random run has no end of its own", "add --cycles N");
    uint64_t cycles = end_.cycle;
    if (options_.exhaustive) {
      for (const InputRule& rule : rules_)
        if (rule.reset) cycles = std::max(cycles, std::min(rule.reset->cycles, kMaxCycles));
      ++cycles;
    }
    cycles = options_.cycles.value_or(cycles);
    if (cycles == 0)
      throw input_error("no-cycles", "", "there are no cycles to run",
                        "give a --stimulus file with at least one row, or --cycles N with N above 0");
    if (cycles > kMaxCycles) throw too_many_cycles("--cycles");
    if (options_.record_from >= cycles)
      throw input_error("bad-option", fmt::format("--record-from {}", *options_.record_from),
                        fmt::format("the run's last cycle is {}", cycles - 1), "cycles count from 0");
    return cycles;
  }

  [[nodiscard]] bool in_reset(size_t input, uint64_t cycle) const {
    const std::optional<Reset>& reset = rules_[input].reset;
    return reset && cycle < reset->cycles;
  }

  [[nodiscard]] std::optional<Bits> pinned_value(size_t input, uint64_t cycle) const {
    const InputRule& rule = rules_[input];
    return in_reset(input, cycle) ? Bits(target_.inputs[input].width, rule.reset->level ? 1 : 0) : rule.hold;
  }

  static std::vector<Drive> kept_drives(const std::vector<KeptValue>& kept) {
    std::vector<Drive> drives;
    drives.reserve(kept.size());
    for (const auto& [column, row] : kept) drives.push_back(simplest_drive(column, row, 1));
    return drives;
  }

  /// Lays out the cycles from `first` to `end`, in which an input follows its column or, with none, `others`.
  void add_segments(uint64_t first, uint64_t end, const std::vector<ColumnPtr>& columns,
                    const std::vector<Drive>& others) {
    end = std::min(end, cycles_);
    if (first >= end) return;
    const uint64_t record_from = options_.record ? options_.record_from.value_or(0) : cycles_;
    std::set<uint64_t> cuts = {record_from, end};
    for (const InputRule& rule : rules_)
      if (rule.reset) cuts.insert(rule.reset->cycles);
    for (const uint64_t row : cuts_around_rests(columns, end - first)) cuts.insert(first + row);

    for (uint64_t cycle = first; cycle < end; cycle = stimulus_.cycles()) {
      Segment segment{cycle, *cuts.upper_bound(cycle) - cycle, others, cycle >= record_from};
      for (size_t i = 0; i < rules_.size(); ++i) {
        if (const std::optional<Bits> pinned = pinned_value(i, cycle))
          segment.drives[i] = Held{*pinned};
        else if (columns[i])
          segment.drives[i] = simplest_drive(columns[i], cycle - first, segment.cycles);
      }
      stimulus_.segments.push_back(std::move(segment));
    }
  }

  const StimulusOptions& options_;
  const StimulusTarget& target_;
  std::vector<InputRule> rules_;
  LaneCount lanes_;
  std::vector<std::pair<PhaseStart, Phase>> phases_;
  PhaseStart end_;  ///< Just past the phases read so far.
  uint64_t cycles_ = 0;
  Stimulus stimulus_;
};

}  // namespace

std::vector<std::string> unknown_inputs(const StimulusOptions& options, StimulusTarget target) {
  for (Signal& input : target.inputs) {
    input.width *= 3;
    input.is_marked = true;
  }
  StimulusOptions given = {
      .phases = options.phases, .holds = options.holds, .resets = options.resets, .cycles = kMaxCycles};
  // Only Verilator's files leave the choice open, and they have no x.
  given.vcd_inputs = options.vcd_inputs == VcdInputs::New ? VcdInputs::New : VcdInputs::Old;
  std::set<std::string> names;
  for (const Segment& segment : build_stimulus(given, target).segments)
    for (size_t i = 0; i < target.inputs.size(); ++i)
      if (gives_marks(segment.drives[i], segment.cycles)) names.insert(target.inputs[i].name);
  return {names.begin(), names.end()};
}

Stimulus build_stimulus(const StimulusOptions& options, const StimulusTarget& target) {
  return StimulusBuilder(options, target).build();
}

}  // namespace verilane
