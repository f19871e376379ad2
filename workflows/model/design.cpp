#include "workflows/model/design.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/frontend/design_arguments.h"
#include "codegen/frontend/other_simulators.h"
#include "codegen/ir/vlane_file.h"
#include "support/text.h"

namespace verilane {

bool names_compiled_design(const std::string& argument) {
  return !argument.starts_with('-') && !argument.starts_with('+') && to_lower(argument).ends_with(".vlane");
}

bool is_plusarg(const std::string& argument) {
  return argument.starts_with('+') && !parse_design_arguments({&argument, 1}).plusargs.empty();
}

Design Design::elaborate(const DesignSources& sources, const Cache& cache, CoverKinds marked) {
  Elaboration elaboration = verilane::elaborate(sources, cache, marked);
  DesignSources named = sources;
  named.top = elaboration.netlist.name;
  return {std::move(elaboration), std::move(named), marked};
}

Design Design::load(const fs::path& path, std::vector<std::string> plusargs, const Cache& cache,
                    CoverKinds marked) {
  Elaboration made =
      elaborate_vlane(read_file(path), path, {.plusargs = std::move(plusargs), .marked = marked}, cache);
  if (made.vlane.empty() && marked.has_code())
    throw input_error("no-source", path, "a design in format 1 has lost its lines and branches",
                      "make the file again with verilane compile");
  return {std::move(made), std::nullopt, marked};
}

Design Design::open(std::span<const std::string> arguments, const Cache& cache, CoverKinds marked) {
  const auto compiled = std::ranges::find_if(arguments, names_compiled_design);
  if (compiled == arguments.end()) {
    DesignArguments given = read_design_arguments(arguments);
    Elaboration elaboration = verilane::elaborate(given.sources, cache, marked);
    std::ranges::move(remarks_on(given, elaboration.files_read, false),
                      std::back_inserter(elaboration.warnings));
    given.sources.top = elaboration.netlist.name;
    return {std::move(elaboration), std::move(given.sources), marked};
  }
  std::vector<std::string> plusargs;
  for (const std::string& argument : arguments) {
    if (&argument == &*compiled) continue;
    if (!is_plusarg(argument))
      throw input_error("bad-option", "", fmt::format("'{}' cannot go with a compiled design", argument),
                        "give sources, parameters and defines to verilane compile");
    plusargs.push_back(argument.substr(1));
  }
  return load(*compiled, std::move(plusargs), cache, marked);
}

Design Design::with_forcible(std::vector<std::string> nets, const Cache& cache) const {
  if (nets.empty()) return *this;
  if (elaboration_->vlane.empty())
    throw input_error("no-source", "", "a fault on a net needs the Verilog source, not a design in format 1",
                      "make the file again with verilane compile");
  return {elaborate_vlane(elaboration_->vlane, netlist().name,
                          {.forcible_nets = std::move(nets), .marked = marked_}, cache),
          std::nullopt, marked_};
}

Design Design::in_four_states(std::vector<std::string> unknown_inputs, const Cache& cache) const {
  if (elaboration_->vlane.empty())
    throw input_error("no-source", "--four-state", "a design in format 1 has lost its x and z",
                      "make the file again with verilane compile");
  Elaboration made = elaborate_vlane(elaboration_->vlane, netlist().name,
                                     {.unknown_inputs = std::move(unknown_inputs), .marked = marked_}, cache);
  made.warnings = warnings();
  made.files_read = files_read();
  Design design(std::move(made), sources_, marked_);
  design.has_four_states_ = true;
  return design;
}

void Design::save(const fs::path& path) const {
  write_file(path, elaboration_->vlane.empty() ? vlane_text(netlist()) : elaboration_->vlane);
}

}  // namespace verilane
