// Sinks that stream rows to a file. Each opens its file at once, so that a bad path fails before the run.
#pragma once
#include <memory>

#include "codegen/ir/graph/clocking.h"
#include "sim/formats/wave_file.h"
#include "sim/results/trace.h"
#include "support/files.h"

namespace verilane {

/// The rows that a run gives.
struct ResultLayout {
  std::vector<Signal> signals;  ///< In the order of a row's words.
  bool by_lane = false;         ///< Whether there is a `lane` column or axis. If not, there is one lane.
  uint64_t first_lane = 0;
  uint64_t lanes = 1;
};

/// An empty path means standard output.
[[nodiscard]] std::unique_ptr<TraceSink> make_csv_writer(const fs::path& path, const ResultLayout& layout);

/// One array a signal, and `cycle`; by lane, also `lane` and `rows`. An x or z is stored as 0, and
/// a marked signal has them in `NAME__x` and `NAME__z`.
[[nodiscard]] std::unique_ptr<TraceSink> make_npz_writer(const fs::path& path, const ResultLayout& layout);

struct WaveSignal {
  Signal signal;
  bool is_input = false;  ///< An input changes half a cycle before the rising edge.
};

class WaveWriter : public TraceSink {
 public:
  /// A word of a memory takes a value at that cycle's edge. It must come before the cycle's row.
  virtual void store(uint64_t cycle, size_t memory, uint64_t address, const Bits& value) = 0;
};

struct WaveLayout {
  std::string top;
  Clocking clocking;
  std::vector<WaveSignal> signals;
  std::vector<Memory> memories;  ///< With their first contents. Each word is shown as a signal.
  uint64_t first_cycle = 0;
  std::vector<NamedScope> scopes = {{}};
};

/// The waveform of a single lane, under a scope named `top`. The driven clocks are drawn, and must not be
/// among `signals`.
[[nodiscard]] std::unique_ptr<WaveWriter> make_wave_writer(std::unique_ptr<WaveFile> file,
                                                           const WaveLayout& layout);

}  // namespace verilane
