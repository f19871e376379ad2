// From sources or a `.vlane` file to a netlist.
#pragma once
#include "codegen/elaborate/to_netlist.h"
#include "codegen/frontend/design_arguments.h"
#include "support/cache.h"

namespace verilane {

struct Elaboration {
  /// Flat, with clocks not yet lowered and nothing simplified. Ports are in declaration order.
  Graph netlist;
  std::vector<Diagnostic> warnings;
  std::vector<SourceFile> files_read;
  std::vector<std::string> inouts;     ///< Each is an input and, if the design drives it, two outputs.
  std::vector<std::string> uncounted;  ///< The signals for which the source turns coverage off.
  std::string vlane;  ///< The design as a `.vlane` file; empty if there is no program behind the netlist.
};

/// Elaborates a design, or takes it from the cache if nothing that it read has changed.
/// Whatever cannot be simulated faithfully is an input error with its source line.
[[nodiscard]] Elaboration elaborate(const DesignSources& sources, const Cache& cache, CoverKinds marked = {});

/// The same from the text of a `.vlane` file, with no need of the front end or of a cache that works.
[[nodiscard]] Elaboration elaborate_vlane(const std::string& text, const std::string& file_name,
                                          const NetlistOptions& options, const Cache& cache);

/// The text of a `.vlane` file for `verilane sim`. It holds the memory files that the source names outright.
[[nodiscard]] std::string compile_for_sim(const DesignArguments& arguments,
                                          std::vector<Diagnostic>& warnings);

/// The files that `$readmemh` and `$readmemb` name outright, each with the place of its call.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> named_images(const program::Program& bench);

}  // namespace verilane
