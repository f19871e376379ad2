#include "api/design.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/frontend/design_arguments.h"
#include "codegen/ir/text.h"
#include "support/digest.h"
#include "support/text.h"

namespace verilane {
namespace {

/// A `.vlane` file is the line `vlane VERSION CHECKSUM`, then the netlist's text form.
constexpr uint64_t kFormatVersion = 1;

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

Design Design::load(const fs::path& path) {
  const auto refuse = [&](const std::string& reason) {
    return input_error("bad-vlane", path.string(), reason, "make it again with verilane compile");
  };
  const std::string text = read_file(path);
  const size_t line_end = std::min(text.find('\n'), text.size());
  const std::vector<std::string_view> header = split(std::string_view(text).substr(0, line_end), ' ');
  if (header.size() != 3 || header[0] != "vlane" || !parse_decimal(header[1]))
    throw refuse("this is not a compiled design");
  if (parse_decimal(header[1]) != kFormatVersion)
    throw refuse(
        fmt::format("the file has format {}, and this verilane reads {}", header[1], kFormatVersion));
  const std::string_view body = std::string_view(text).substr(line_end);
  if (digest_of(body) != header[2]) throw refuse("the file is damaged or cut short");
  Graph netlist = parse_graph(body, path.string());
  if (netlist.clocks_lowered) throw refuse("the file holds no netlist");
  return of(std::move(netlist));
}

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

void Design::save(const fs::path& path) const {
  const std::string body = "\n" + to_text(netlist());
  write_file(path, fmt::format("vlane {} {}{}", kFormatVersion, digest_of(body), body));
}

}  // namespace verilane
