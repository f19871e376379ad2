#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "codegen/embedded/names.h"
#include "codegen/embedded/tables.h"
#include "codegen/emit/code.h"
#include "codegen/ir/graph/graph.h"
#include "support/text.h"

namespace verilane::embedded {
namespace {

/// Fills in a template. `@name@` is a value, and a line that starts with `@name? ` is kept if that is true.
struct Blanks {
  std::map<std::string_view, std::string> values;
  std::map<std::string_view, bool> conditions;

  [[nodiscard]] std::string fill(std::string_view pattern) const {
    std::string text;
    for (std::string_view line : split(pattern.substr(0, pattern.size() - 1), '\n')) {
      if (const size_t mark = line.find_first_of("@?", 1); line.starts_with('@') && line[mark] == '?') {
        if (!conditions.at(line.substr(1, mark - 1))) continue;
        line.remove_prefix(std::min(mark + 2, line.size()));
      }
      const std::vector<std::string_view> parts = split(line, '@');
      for (size_t i = 0; i < parts.size(); ++i) text += i % 2 == 0 ? parts[i] : values.at(parts[i]);
      text += '\n';
    }
    return text;
  }
};

/// A user's text, made safe for a comment in C's style too.
std::string as_c_comment(std::string_view text) {
  std::string safe = as_comment(text);
  std::ranges::replace(safe, '*', '_');
  return safe;
}

Blanks common_blanks(const Package& package) {
  const Isa isa = package.target.isa;
  const bool gpu = isa == Isa::Cuda;
  return {{{"prefix", package.prefix},
           {"module", as_c_comment(package.graph.name)},
           {"target", std::string(isa_name(isa))},
           {"stream", gpu ? ", struct CUstream_st* stream" : ""}},
          {{"cuda", gpu},
           {"cpu", !gpu},
           {"x86", isa == Isa::Avx2 || isa == Isa::Avx512},
           {"forks", !gpu && package.has_arrays()}}};
}

std::string describe_cycle(const Clocking& clocking) {
  if (clocking.clocks.empty())
    return "the inputs are applied, and the outputs are sampled; there is no clock";
  std::vector<std::string> clocks;
  for (const auto& [name, period] : clocking.clocks)
    clocks.push_back(as_c_comment(period == 1 ? name : fmt::format("{} (one cycle in {})", name, period)));
  return fmt::format("the inputs are applied, {} is pulsed, and the outputs are sampled just {} it rises",
                     fmt::join(clocks, " with "),
                     clocking.sample == SamplePoint::AfterEdge ? "after" : "before");
}

std::string describe_kernels(const Package& package, std::span<const std::string> names) {
  std::vector<std::string> lines;
  for (const Kernel& kernel : package.set.kernels) {
    const KernelShape& shape = kernel.shape;
    const size_t index = lines.size();
    std::vector<std::string> assumed;
    for (size_t i = 0; i < shape.inputs.size(); ++i)
      if (const Bits& value = shape.inputs[i].value; shape.inputs[i].is_constant())
        assumed.push_back(
            fmt::format("{} is held at {}{}", names[i], value.width() > 3 ? "0x" : "", value.hex()));
    if (!shape.has_results) assumed.emplace_back("no output is wanted");
    if (assumed.empty()) assumed.emplace_back("nothing is assumed");
    const bool splits = kernel.launch.warm_up != vl::kNever;
    const bool streams = kernel.launch.copies != 0;
    lines.push_back(fmt::format(" *   {}: {}.{}{}", index, fmt::join(assumed, ", "),
                                streams ? " A stream kernel." : "",
                                splits ? " Its cycles can be split." : ""));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string member(const Signal& port, std::string_view name, bool is_pointer, std::string_view qualifier) {
  const size_t words = words_for(port.width);
  std::string note =
      fmt::format("{} bit{}{}", port.width, port.width == 1 ? "" : "s", port.is_signed ? ", signed" : "");
  if (is_pointer && words > 1) note += fmt::format(", {} words a value", words);
  if (name != port.name) note += "; in Verilog, " + as_c_comment(port.name);
  return fmt::format("  {}uint{}_t{} {}{}; /* {} */", qualifier,
                     8 * std::min<size_t>(element_bytes(port.width), 8), is_pointer ? "*" : "", name,
                     words > 1 && !is_pointer ? fmt::format("[{}]", words) : "", note);
}

std::string structure_body(const std::vector<std::string>& members) {
  return members.empty() ? "  char none; /* C has no empty structures. */"
                         : fmt::format("{}", fmt::join(members, "\n"));
}

std::string width_constants(const Package& package, std::span<const std::string> names) {
  std::string text;
  auto name = names.begin();
  for (const auto* ports : {&package.graph.inputs, &package.graph.outputs})
    for (const Signal& port : *ports)
      text += fmt::format("enum {{ {}_{}_bits = {} }};\n", package.prefix, *name++, port.width);
  return text;
}

/// Each kernel is the text that `verilane run` would compile, in a namespace of its own.
std::string kernels_text(const Package& package) {
  std::string text;
  for (size_t i = 0; const Kernel& kernel : package.set.kernels)
    text += fmt::format(
        "\nnamespace kernel{0} {{\n#undef VL_NOISE_H\nnamespace vl {{\nusing namespace "
        "{1}_detail::vl;\n}}\n{2}}}  // namespace kernel{0}\n",
        i++, package.prefix, kernel.source);
  return text;
}

std::string driver_text(const Package& package) {
  return fmt::format(
      "{}\n{}\n{}\n{}\n{}\n{}\n{}", runtime_text("runner.h"), runtime_text("embedded/tables.h"),
      tables_text(package), runtime_text("embedded/call.h"),
      runtime_text(package.target.isa == Isa::Cuda ? "embedded/queue_cuda.h" : "embedded/queue_cpu.h"),
      runtime_text("embedded/lanes.h"),
      runtime_text(package.has_arrays() ? "embedded/array.h" : "embedded/batch.h"));
}

}  // namespace

std::string header_text(const Package& package) {
  const Graph& graph = package.graph;
  const std::vector<std::string> names = member_names(graph, package.prefix);
  std::vector<std::string> inputs;
  std::vector<std::string> ports;
  for (const Signal& input : graph.inputs) {
    inputs.push_back(member(input, names[ports.size()], false, ""));
    ports.push_back(member(input, names[ports.size()], true, "const "));
  }
  for (const Signal& output : graph.outputs) ports.push_back(member(output, names[ports.size()], true, ""));

  Blanks blanks = common_blanks(package);
  blanks.values.insert(
      {{"form", package.has_arrays() ? "array kernels: they run one lane after another"
                                     : fmt::format("batch kernels: they run {} lanes at a time",
                                                   package.set.kernels[0].launch.frame_lanes)},
       {"cycle", describe_cycle(package.clocking)},
       {"kernels", describe_kernels(package, names)},
       {"inputs", structure_body(inputs)},
       {"ports", structure_body(ports)},
       {"widths", width_constants(package, names)},
       {"warm_up", std::to_string(longest_warm_up(package))}});
  return blanks.fill(runtime_text("embedded/interface.h.in"));
}

std::string source_text(const Package& package) {
  const bool gpu = package.target.isa == Isa::Cuda;
  Blanks blanks = common_blanks(package);
  std::string undefine;
  for (const std::string& name : member_names(package.graph, package.prefix))
    undefine += fmt::format("#undef {}\n", name);
  blanks.values.insert(
      {{"undefine", undefine},
       {"held_bytes", std::to_string(held_offsets(package.graph).back())},
       {"features", package.target.isa == Isa::Avx512 ? "avx2,bmi2,popcnt,avx512f,avx512bw,avx512vl,avx512dq"
                                                      : "avx2,bmi2,popcnt"},
       {"shared", std::string(runtime_text("kernel.h"))},
       {"kernels", kernels_text(package)},
       {"driver", driver_text(package)},
       {"queue", gpu ? "stream" : ""},
       {"and_queue", gpu ? ", stream" : ""}});
  return blanks.fill(runtime_text("embedded/source.cpp.in"));
}

}  // namespace verilane::embedded
