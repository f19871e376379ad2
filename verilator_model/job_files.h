// The files through which a harness takes one lane's stimulus and gives back its rows. HarnessJob N has:
//
//   verilane-N.stimulus  Little-endian 32-bit words; a value takes as many as it needs, low word first.
//                        For each segment: its cycles (64 bits); whether it is recorded; for each input,
//                        whether it varies, and its value if not; then, cycle by cycle, those that vary.
//   verilane-N.imageM    Text: an index and a hex word on each line, for loaded memory M.
//   verilane-N.rows      The recorded rows, in one of the RowFormats.
//   verilane-N.end       Text: the cycles run, and 1 if the lane met the stop condition; then a line
//                        for the place of each assertion that failed in the last cycle. Written last.
#pragma once
#include "support/files.h"
#include "verilator_model/reference.h"

namespace verilane {

enum class RowFormat {
  TwoState,   ///< As in RowBlock::words.
  FourState,  ///< Each 32 bits of that are followed by 32 that mark x and z, as Verilog's `%z` writes them.
};

struct JobEnd {
  uint64_t cycles = 0;
  bool stopped = false;
  std::vector<std::string> failures;
};

struct HarnessJob {
  fs::path folder;
  size_t number = 0;
  uint64_t lane = 0;

  [[nodiscard]] fs::path file(std::string_view extension) const;
};

void write_job(const HarnessJob& job, const ReferenceDesign& design, const Stimulus& stimulus);

/// Empty if the harness did not get to the end of the job.
[[nodiscard]] std::optional<JobEnd> read_job_end(const HarnessJob& job);

/// Passes on the recorded rows among the first `cycles` cycles. A row has `row_words` 64-bit words.
void read_job_rows(const HarnessJob& job, const Stimulus& stimulus, uint64_t cycles, size_t row_words,
                   RowFormat format, TraceSink& sink);

}  // namespace verilane
