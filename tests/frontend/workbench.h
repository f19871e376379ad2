#pragma once
#include "codegen/elaborate/elaborate.h"
#include "tests/testing.h"

namespace verilane::testing {

/// A fresh working directory with a cache of its own, for as long as it lives.
class Workbench {
 public:
  Workbench();
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench();

  /// Makes the folders on the way, too.
  void write(const fs::path& name, std::string_view text) const;
  [[nodiscard]] Elaboration elaborate(const std::vector<std::string>& arguments) const;
  /// Saves `verilog` as top.sv and elaborates that.
  [[nodiscard]] Elaboration design(std::string_view verilog, std::vector<std::string> options = {}) const;
  /// The error that this gives, as "name at place".
  [[nodiscard]] std::string refusal(std::string_view verilog, std::vector<std::string> options = {}) const;

 private:
  TempDir folder_;
  fs::path outside_ = fs::current_path();
};

/// Makes another program stand in for the front end, for as long as it lives.
class FrontEndOverride {
 public:
  explicit FrontEndOverride(const fs::path& program);
  FrontEndOverride(const FrontEndOverride&) = delete;
  FrontEndOverride& operator=(const FrontEndOverride&) = delete;
  ~FrontEndOverride();

 private:
  std::optional<std::string> before_;
};

/// The values of `nodes` for these inputs, with registers and memories as they start.
[[nodiscard]] std::vector<uint64_t> probe(Graph graph, const std::vector<NodeId>& nodes,
                                          const std::vector<uint64_t>& inputs);
/// The same for the outputs.
[[nodiscard]] std::vector<uint64_t> outputs_of(const Graph& graph, const std::vector<uint64_t>& inputs = {});

/// The first output after each rising edge of `clk`, given the other inputs of each cycle.
[[nodiscard]] std::vector<uint64_t> run_cycles(const Graph& netlist,
                                               const std::vector<std::vector<uint64_t>>& rows);

/// The names of ports, nets, registers or diagnostics, separated by spaces.
[[nodiscard]] std::string names_of(const auto& items) {
  std::string names;
  for (const auto& item : items) names += (names.empty() ? "" : " ") + item.name;
  return names;
}

using Values = std::vector<uint64_t>;

}  // namespace verilane::testing
