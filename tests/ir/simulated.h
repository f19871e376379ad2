#pragma once
#include "codegen/ir/interpret/simulation.h"
#include "codegen/ir/program/text.h"

namespace verilane::testing {

/// A bench in the text form, run to its end. Its first scope is `tb`.
struct Simulated : program::Host {
  explicit Simulated(const std::string& body, const program::SimulationOptions& options = {})
      : bench(program::parse_program("program sim plain\nscope tb instance module \"tb\"\n" + body, "test")) {
    program::Simulation simulation(bench, options, *this);
    outcome = simulation.run();
    end_time = simulation.now();
  }

  void print(std::string_view printed) final { text += printed; }
  void report(program::ReportKind, std::string_view message, program::ScopeId, program::Location) final {
    text += "<" + std::string(message) + ">";
  }

  program::Program bench;
  std::string text;
  program::Outcome outcome;
  uint64_t end_time = 0;
};

}  // namespace verilane::testing
