#pragma once
#include <map>

#include "codegen/ir/interpret/simulation.h"
#include "sim/formats/wave_file.h"
#include "workflows/sim/testbench.h"

namespace verilane {

/// A waveform of one lane. Variables are chosen until the first time step ends.
class Waves {
 public:
  /// A viewer takes each word for a signal, so a larger memory is left out.
  static constexpr uint64_t kMostWords = 1 << 16;

  /// All four must outlive it.
  Waves(const program::Program& program, const program::FourStates& states, program::Simulation& simulation,
        WaveFile& file);

  /// All that lie under `root`, or all if that is None, in `depth` levels of instances, or all if that is 0.
  void add_scope(program::ScopeId root, uint64_t depth, bool with_memories);
  void add_variable(program::VariableId id);
  [[nodiscard]] bool has_begun() const { return has_begun_; }
  /// The memories that were asked for and are too large.
  [[nodiscard]] const std::vector<program::VariableId>& left_out() const { return left_out_; }

  void act(program::DumpAction action);
  void end_step(std::span<const program::Extent> changed);
  /// Shows the last values, and the time at which the lane ended, and finishes the file.
  void finish();

 private:
  /// A variable, or a word of a memory.
  struct Trace {
    program::Extent extent;
    program::Shape::Kind kind = program::Shape::Kind::Bit;
    size_t id = 0;
    program::Constant shown;
  };

  void begin();
  void declare(program::VariableId id, program::ShapeId shape, const std::string& name, uint32_t first);
  [[nodiscard]] program::Constant read(const program::Extent& extent) const;
  void put_time();
  void put_value(const Trace& trace);
  void put_change(Trace& trace);
  void put_all(std::string_view keyword);

  const program::Program& program_;
  const program::FourStates& states_;
  std::map<program::VariableId, program::VariableId> owners_;  ///< Of the rails that are watched.
  program::Simulation& simulation_;
  WaveFile& file_;
  std::map<program::VariableId, std::vector<Trace>> traces_;  ///< Each variable's, lowest bits first.
  std::vector<program::VariableId> left_out_;
  size_t declared_ = 0;
  std::string digits_;
  std::optional<uint64_t> shown_time_;
  bool has_begun_ = false;
  bool is_on_ = true;
  bool was_on_ = true;  ///< As the last step ended.
  bool wants_all_ = false;
};

}  // namespace verilane
