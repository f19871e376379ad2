#include "api/design.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/frontend/design_arguments.h"
#include "codegen/ir/vlane_file.h"
#include "support/text.h"

namespace verilane {
namespace {

bool names_compiled_design(const std::string& argument) {
  return !argument.starts_with('-') && to_lower(argument).ends_with(".vlane");
}

}  // namespace

Design Design::elaborate(const DesignSources& sources, const Cache& cache) {
  Elaboration elaboration = verilane::elaborate(sources, cache);
  DesignSources named = sources;
  named.top = elaboration.netlist.name;
  return {std::move(elaboration), std::move(named)};
}

Design Design::load(const fs::path& path) { return of(std::get<Graph>(parse_vlane(read_file(path), path))); }

Design Design::open(std::span<const std::string> arguments, const Cache& cache) {
  const auto compiled = std::ranges::find_if(arguments, names_compiled_design);
  if (compiled == arguments.end()) return elaborate(parse_design_arguments(arguments), cache);
  if (arguments.size() > 1)
    throw input_error("bad-option", "",
                      fmt::format("'{}' cannot go with a compiled design",
                                  arguments[compiled == arguments.begin() ? 1 : 0]),
                      "give sources, parameters and defines to verilane compile");
  return load(*compiled);
}

Design Design::with_forcible(std::vector<std::string> nets, const Cache& cache) const {
  if (nets.empty()) return *this;
  if (!sources_)
    throw input_error("no-source", "", "a fault on a net needs the Verilog source, not a compiled design");
  DesignSources sources = *sources_;
  sources.forcible_nets = std::move(nets);
  try {
    return elaborate(sources, cache);
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.message = "a net cannot be forced: " + diagnostic.message;
    diagnostic.help = "leave out nets that pass through an inout port";
    throw diagnostic.name == "conflicting-drivers" ? Error(error.fault(), diagnostic) : error;
  }
}

void Design::save(const fs::path& path) const { write_file(path, vlane_text(netlist())); }

}  // namespace verilane
