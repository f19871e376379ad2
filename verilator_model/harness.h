// What the two references share: building through the cache, and running lanes as jobs.
#pragma once
#include "support/digest.h"
#include "support/process.h"
#include "verilator_model/job_files.h"
#include "verilator_model/reference.h"

namespace verilane {

class HarnessBackend : public Backend {
 public:
  HarnessBackend(std::string name, RowFormat format, ReferenceDesign design, Cache cache);
  RunStats run(const Stimulus& stimulus, TraceSink& sink, const Progress& progress) final;

 protected:
  /// Returns the harness program, building it unless it is in the cache.
  [[nodiscard]] virtual fs::path obtain_program() const = 0;
  /// Runs the jobs, which share a folder and are numbered from 0. Returns the seconds spent on their cycles.
  [[nodiscard]] virtual double simulate(const fs::path& program, std::span<const HarnessJob> jobs) const = 0;

  [[nodiscard]] const ReferenceDesign& design() const { return design_; }
  [[nodiscard]] const Cache& cache() const { return cache_; }
  void translate(Command command) const;
  /// Runs a harness with the design's plusargs, checks that it got to the end of the job `last`, and returns
  /// what it printed.
  std::string run_harness(std::vector<std::string> arguments, const HarnessJob& last) const;

 private:
  std::string name_;
  RowFormat format_;
  ReferenceDesign design_;
  Cache cache_;
  fs::path program_;
};

}  // namespace verilane
