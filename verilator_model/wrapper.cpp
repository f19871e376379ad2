#include "verilator_model/wrapper.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "support/diagnostic.h"

namespace verilane {
namespace {

bool is_visible(char c) { return std::isgraph(static_cast<unsigned char>(c)) != 0; }

/// Escaping changes no name's meaning, so every name gets it. Only white space could end it early.
std::string escaped(std::string_view name) {
  if (name.empty() || !std::ranges::all_of(name, is_visible))
    throw input_error("reference-name", "", fmt::format("'{}' cannot be spelled as a Verilog name", name));
  return fmt::format("\\{} ", name);
}

bool is_escaped_in(std::string_view source_text, std::string_view name) {
  const std::string spelling = fmt::format("\\{}", name);
  for (size_t at = 0; (at = source_text.find(spelling, at)) != std::string_view::npos;) {
    at += spelling.size();
    if (at == source_text.size() || !is_visible(source_text[at])) return true;
  }
  return false;
}

/// The length of the identifier that starts a path: the longest that the source escapes, or a plain one.
size_t identifier_length(std::string_view path, std::string_view source_text) {
  const size_t plain = std::min(path.find_first_of(".["), path.size());
  for (size_t end = path.size(); end > plain && end != std::string_view::npos;
       end = path.find_last_of(".[", end - 1))
    if (is_escaped_in(source_text, path.substr(0, end))) return end;
  return plain;
}

/// Turns `core.regs[3].q` into `dut.\core .\regs [3].\q `.
std::string hierarchical_reference(std::string_view path, std::string_view source_text) {
  std::string reference = "dut";
  while (!path.empty()) {
    const size_t name_end = identifier_length(path, source_text);
    const size_t end = std::min(path.find_first_not_of("[]-0123456789", name_end), path.size());
    reference +=
        fmt::format(".{}{}", escaped(path.substr(0, name_end)), path.substr(name_end, end - name_end));
    path.remove_prefix(path.substr(end).starts_with('.') ? end + 1 : end);
  }
  return reference;
}

std::string port_declarations(const ReferenceDesign& design) {
  std::string text;
  for (size_t i = 0; i < design.clocking.clocks.size(); ++i)
    text += fmt::format("    input wire clock_{},\n", i);
  for (size_t i = 0; i < design.inputs.size(); ++i)
    text += fmt::format("    input wire [{}:0] in_{},\n", design.inputs[i].own_width() - 1, i);
  const std::vector<Signal> observed = observed_signals(design);
  for (size_t i = 0; i < observed.size(); ++i)
    text += fmt::format("    output wire [{}:0] out_{},\n", observed[i].width - 1, i);
  return text + "    input wire load,\n    input wire [31:0] job,\n    output wire stop\n";
}

bool has_inout_behind(const ReferenceDesign& design, const std::string& name, std::string_view ending) {
  return name.ends_with(ending) && design.inouts.contains(name.substr(0, name.size() - ending.size()));
}

/// The wire that has an observed signal's own bits: the wrapper's port, unless that is marked.
std::string own_wire(size_t number, const Signal& signal) {
  return fmt::format("{}_{}", signal.is_marked ? "own" : "out", number);
}

/// Joins those wires with the marked ports.
std::string marks(const ReferenceDesign& design) {
  constexpr std::string_view kMarks = R"(  wire [{1}-1:0] own_{0};
  for (genvar b = 0; b < {1}; b++)
    assign {{out_{0}[2*{1}+b], out_{0}[{1}+b], out_{0}[b]}} =
        {{own_{0}[b] === 1'bz, ^own_{0}[b] === 1'bx, own_{0}[b] === 1'b1}};
)";
  std::string text;
  const std::vector<Signal> observed = observed_signals(design);
  for (size_t i = 0; i < observed.size(); ++i)
    if (observed[i].is_marked && !is_inout_enable(design, observed[i].name))
      text += fmt::format(kMarks, i, observed[i].own_width());
  return text;
}

/// Each port of the design, with the wrapper's port that it is wired to.
std::vector<Setting> connections(const ReferenceDesign& design) {
  std::vector<Setting> wires;
  const auto connect = [&](const auto& ports, std::string_view prefix) {
    for (size_t i = 0; i < ports.size(); ++i)
      wires.push_back({ports[i].name, fmt::format("{}_{}", prefix, i)});
  };
  connect(design.clocking.clocks, "clock");
  connect(design.inputs, "in");
  for (size_t i = 0; i < design.outputs.size(); ++i) {
    const Signal& output = design.outputs[i];
    wires.push_back({output.name, own_wire(i, is_inout_enable(design, output.name) ? Signal() : output)});
  }
  return wires;
}

/// Wires each inout port to a pin of the wrapper, in place of the ports that stand for it.
std::string pins(const ReferenceDesign& design, std::vector<Setting>& wires) {
  std::string text;
  for (size_t i = 0; i < design.inputs.size(); ++i) {
    const Signal& input = design.inputs[i];
    if (!design.inouts.contains(input.name)) continue;
    text += fmt::format("  wire [{1}:0] pin_{0};\n  assign (weak0, weak1) pin_{0} = in_{0};\n", i,
                        input.own_width() - 1);
    std::ranges::find(wires, input.name, &Setting::name)->value = fmt::format("pin_{}", i);
    for (const Setting& wire : wires) {
      if (wire.name == input.name + "__out") text += fmt::format("  assign {} = pin_{};\n", wire.value, i);
      if (wire.name == input.name + "__en") text += fmt::format("  assign {} = 'x;\n", wire.value);
    }
  }
  std::erase_if(wires, [&](const Setting& wire) {
    return has_inout_behind(design, wire.name, "__out") || is_inout_enable(design, wire.name);
  });
  return text;
}

std::string named_list(const std::vector<Setting>& settings) {
  std::vector<std::string> items(settings.size());
  std::ranges::transform(settings, items.begin(), [](const Setting& setting) {
    return fmt::format("\n      .{}({})", escaped(setting.name), setting.value);
  });
  return fmt::format("({})", fmt::join(items, ","));
}

std::string instance(const DesignSources& sources, const std::vector<Setting>& wires) {
  // As on a command line, the last setting of a parameter wins.
  std::vector<Setting> parameters;
  for (const Setting& parameter : sources.parameters) {
    std::erase_if(parameters, [&](const Setting& earlier) { return earlier.name == parameter.name; });
    parameters.push_back(parameter);
  }
  return fmt::format("  {}{} dut {};\n", escaped(sources.top),
                     parameters.empty() ? "" : "#" + named_list(parameters), named_list(wires));
}

/// A rail comes after its memory.
std::string memory_loader(size_t number, const Memory& memory, const std::string& reference) {
  std::string store = fmt::format("{}[index] = word;", reference);
  if (const bool is_known = memory.name.ends_with(kKnownSuffix);
      is_known || memory.name.ends_with(kFloatingSuffix))
    store = fmt::format("for (int b = 0; b < {}; b++) if ({}word[b]) {}[index][b] = 1'b{};", memory.width,
                        is_known ? "!" : "", reference, is_known ? 'x' : 'z');
  return fmt::format(R"(    begin : load_{0}
      integer file, index;
      reg [{1}:0] word;
      file = $fopen($sformatf("verilane-%0d.image{0}", job), "r");
      while ($fscanf(file, "%d %h", index, word) == 2) {2}
      $fclose(file);
    end
)",
                     number, memory.width - 1, store);
}

}  // namespace

bool is_inout_enable(const ReferenceDesign& design, const std::string& name) {
  return has_inout_behind(design, name, "__en");
}

std::vector<Signal> observed_signals(const ReferenceDesign& design) {
  std::vector<Signal> observed = design.outputs;
  observed.insert(observed.end(), design.watched.begin(), design.watched.end());
  return observed;
}

std::string wrapper_source(const ReferenceDesign& design, std::string_view source_text) {
  const std::vector<Setting> wires = connections(design);
  const auto reference_to = [&](const std::string& name) {
    const auto port = std::ranges::find(wires, name, &Setting::name);
    return port != wires.end() ? port->value : hierarchical_reference(name, source_text);
  };

  std::string text =
      fmt::format("module verilane_wrapper (\n{});\n", port_declarations(design)) + marks(design);
  std::vector<Setting> ports = wires;
  text += pins(design, ports);
  text += instance(design.sources, ports);
  for (size_t i = 0; i < design.watched.size(); ++i)
    text += fmt::format("  assign {} = {};\n", own_wire(design.outputs.size() + i, design.watched[i]),
                        reference_to(design.watched[i].name));

  text += fmt::format("  assign stop = 1'b{:d}", !design.stop.empty());
  for (const StopTerm& term : design.stop) {
    const std::string signal = reference_to(term.signal.name);
    const uint32_t width = term.signal.own_width();
    if (!term.signal.is_marked || term.needs_known_bits()) {
      text += fmt::format(" && {} {} {}'h{}", signal, term.equal ? "==" : "!=", width, term.value.hex());
      if (term.signal.is_marked) text += fmt::format(" && ^{} !== 1'bx", signal);
      continue;
    }
    text += fmt::format(" && {} {} {}'b", signal, term.equal ? "===" : "!==", width);
    for (uint32_t bit = width; bit-- > 0;) text += marked_digit(term.value, bit);
  }
  text += ";\n";

  if (design.loaded.empty()) return text + "endmodule\n";
  text += "  always @(posedge load) begin\n";  // An initial block's order among the design's own would be
                                               // undefined.
  for (size_t i = 0; i < design.loaded.size(); ++i)
    text += memory_loader(i, design.loaded[i],
                          hierarchical_reference(owner_of_rail(design.loaded[i].name), source_text));
  return text + "  end\nendmodule\n";
}

}  // namespace verilane
