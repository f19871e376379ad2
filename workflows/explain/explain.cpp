#include "workflows/explain/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "codegen/ir/graph/text.h"
#include "engine/prepare.h"
#include "engine/tuning.h"
#include "native/cpu.h"
#include "sim/stimulus/build_stimulus.h"
#include "sim/stimulus/value_text.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr size_t kMostNames = 6;

bool has_stimulus(const StimulusOptions& options) {
  return !options.phases.empty() || options.cycles || options.random || options.exhaustive;
}

std::string listed(std::vector<std::string> names) {
  if (names.size() > kMostNames) {
    names[kMostNames - 1] = fmt::format("{} more", names.size() - kMostNames + 1);
    names.resize(kMostNames);
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

void describe_netlist(const Model& model, Remarks& remarks) {
  const Graph& netlist = model.design().netlist();
  uint64_t state_bits = 0;
  for (const Register& reg : netlist.registers) state_bits += reg.width;
  remarks.push_back(
      {"design",
       fmt::format("'{}'; inputs: {}, outputs: {}, word operations: {}, register bits: {}", netlist.name,
                   netlist.inputs.size(), netlist.outputs.size(), netlist.nodes.size(), state_bits)});
  std::vector<std::string> clocks;
  for (const auto& [name, period] : model.clocking().clocks)
    clocks.push_back(period == 1 ? name : fmt::format("{} (one cycle in {})", name, period));
  remarks.push_back({"clocks", listed(clocks)});
  std::vector<std::string> memories;
  for (const Memory& memory : netlist.memories)
    memories.push_back(fmt::format("{} ({} x {} bits)", memory.name, memory.depth, memory.width));
  remarks.push_back({"memories", listed(memories)});
}

void describe_arrays(const Graph& folded, Remarks& remarks) {
  std::map<uint32_t, std::vector<std::string>, std::greater<>> registers;
  std::map<uint32_t, size_t> operations;
  for (const Node& node : folded.nodes) {
    ++operations[node.copies];
    if (node.copies > 1) registers.try_emplace(node.copies);
  }
  for (const Register& reg : folded.registers)
    if (reg.copies > 1) registers[reg.copies].push_back(reg.name);
  for (const auto& [copies, names] : registers)
    remarks.push_back({"arrays", fmt::format("{} lanes of {} word operations; registers: {}", copies,
                                             operations[copies], listed(names))});
  if (registers.empty()) remarks.push_back({"arrays", "none: no registers repeat with matching logic"});
  remarks.push_back({"shared", fmt::format("{} word operations lie outside any array", operations[1])});
}

BackendChoice choice_for(const Model& model, const Setup& setup, const Stimulus& stimulus) {
  return setup.backend ? BackendChoice{*setup.backend, "it was asked for"}
                       : choose_backend(model, stimulus, setup.engine);
}

/// The instruction set to explain. For a back end with no kernels, it is the one that a longer run would get.
Target target_of(BackendKind kind, const EngineOptions& options) {
  Target target = Target::of(isa_of(kind).value_or(native::best_isa()));
  target.shared_bytes = options.shared_limit.value_or(target.shared_bytes);
  return target;
}

/// With no stimulus, the kernels are those that a long run would get.
KernelGraph explained_graph(const Model& model, const Setup& setup, const Stimulus& stimulus,
                            const Target& target, PassLog& log) {
  if (has_stimulus(setup.stimulus))
    return to_kernel_graph(model.cycle_graph(), stimulus, target, setup.engine, log);
  return to_kernel_graph(model.cycle_graph(), loaded_memories(stimulus),
                         JobSize::endless(stimulus.lanes, setup.engine.threads), target, setup.engine.form,
                         log);
}

std::string describe(const Estimate& estimate) {
  if (std::isinf(estimate.run_seconds))
    return fmt::format("{}: the design is too large", form_name(estimate.form));
  return fmt::format("{}: {:.3g} s to compile and {:.3g} s to run", form_name(estimate.form),
                     estimate.compile_seconds, estimate.run_seconds);
}

std::vector<KernelAccount> accounts(const Stimulus& stimulus, PreparedRun run) {
  std::vector<KernelAccount> result(run.set.kernels.size());
  std::vector<std::vector<std::string>> stretches(result.size());
  for (size_t i = 0; i < stimulus.segments.size(); ++i) {
    const Segment& segment = stimulus.segments[i];
    result[run.of_segment[i]].cycles += segment.cycles;
    stretches[run.of_segment[i]].push_back(fmt::format("{} to {}{}", segment.first_cycle,
                                                       segment.first_cycle + segment.cycles - 1,
                                                       segment.recorded ? "" : " (not recorded)"));
  }
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = {std::move(run.set.kernels[i]), "cycles " + listed(stretches[i]), result[i].cycles};
  return result;
}

}  // namespace

/// Without one, a single random cycle stands in: it is too short to be specialised.
Stimulus explained_stimulus(const Model& model, StimulusOptions options) {
  if (!has_stimulus(options)) {
    options.random = true;
    options.cycles = 1;
  }
  return build_stimulus(options, model.stimulus_target());
}

Explanation explain(const Design& design, const Setup& setup) {
  return explain(design, setup, setup.engine.cache);
}

Explanation explain(const Design& design, const Setup& setup, const Cache& kernel_cache) {
  const Model model(design, setup.model);
  const Stimulus stimulus = explained_stimulus(model, setup.stimulus);
  PassLog log = model.log();
  const BackendChoice choice = choice_for(model, setup, stimulus);
  const Target target = target_of(choice.kind, setup.engine);
  const KernelGraph kernels = explained_graph(model, setup, stimulus, target, log);

  Explanation result{.passes = log.entries,
                     .isa = target.isa,
                     .engine = with_tuning(setup.engine, {design.netlist(), target.isa, kernels.form})};
  result.engine.form = kernels.form;
  result.engine.cache = kernel_cache;
  describe_netlist(model, result.design);
  if (kernels.form != KernelForm::Array) {
    result.design.push_back(
        {"batch", fmt::format("{} lane{}, one {}; arrays are not folded", stimulus.lanes,
                              stimulus.lanes == 1 ? "" : "s",
                              kernels.form == KernelForm::Planes   ? "in each bit of a vector"
                              : target.isa == Isa::Cuda            ? "in each thread"
                              : kernels.form == KernelForm::Scalar ? "at a time"
                                                                   : "in each element of a vector")});
  } else {
    describe_arrays(kernels.graph, result.design);
  }

  if (has_stimulus(setup.stimulus))
    for (const Estimate& estimate : kernels.estimates)
      result.design.push_back({"estimate", describe(estimate)});
  if (setup.backend || has_stimulus(setup.stimulus))
    result.design.push_back({"back end", fmt::format("{}: {}", backend_name(choice.kind), choice.reason)});
  result.design.push_back({"target", std::string(isa_name(target.isa))});
  result.design.push_back({"tuning", to_string(result.engine.tuning.value_or(Tuning()))});
  result.kernels = accounts(stimulus, prepare_run(kernels.graph, kernels.form, stimulus,
                                                  tuned(target, result.engine.tuning), result.engine));
  if (!has_stimulus(setup.stimulus)) result.kernels[0].title = "any cycle";
  return result;
}

std::string graph_after(const Design& design, const Setup& setup, const std::string& pass) {
  if (pass == "netlist") return to_text(design.netlist());
  const Model model(design, setup.model);
  PassLog log = model.log();
  if (pass == log.entries.back().pass) return to_text(model.cycle_graph());
  std::string text;
  log.after_each = [&](const std::string& name, const Graph& graph) {
    if (name == pass) text = to_text(graph);
  };
  const Stimulus stimulus = explained_stimulus(model, setup.stimulus);
  const Target target = target_of(choice_for(model, setup, stimulus).kind, setup.engine);
  const auto [form, graph, estimates] = explained_graph(model, setup, stimulus, target, log);
  if (pass == "kernel")
    std::ignore = compile_kernels(graph, prepare_run(graph, form, stimulus, target, setup.engine).set.shape,
                                  target, {.on_plan = [&](const std::string& plan) { text += plan; }});
  if (!text.empty()) return text;
  std::string names = "netlist";
  for (const PassLog::Entry& entry : log.entries) names += ", " + entry.pass;
  throw input_error("bad-option", "--graph", fmt::format("there is no pass {}", excerpt(pass)),
                    "choose from " + names + ", kernel");
}

namespace {

/// The netlist is flat, so a line's module is found in the text: the last that begins at or above it.
class ModuleIndex {
 public:
  explicit ModuleIndex(const Design& design) : has_source_(design.sources().has_value()) {}

  std::string module_of(const std::string& place) {
    const auto [file, line] = file_and_line(place);
    const auto [entry, is_new] = files_.try_emplace(file);
    if (is_new && has_source_ && fs::is_regular_file(file)) entry->second = find_modules(read_file(file));
    const auto next = entry->second.upper_bound(line);
    return next == entry->second.begin() ? file : std::prev(next)->second;
  }

 private:
  using ByLine = std::map<uint64_t, std::string>;

  static std::string without_comments(std::string text) {
    for (size_t at = 0; (at = text.find('/', at)) != std::string::npos; ++at) {
      if (text[at + 1] != '/' && text[at + 1] != '*') continue;
      const size_t end = std::min(text.find(text[at + 1] == '/' ? "\n" : "*/", at + 2), text.size());
      for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
      if (end < text.size() && text[end] == '*') text.replace(end, 2, "  ");
    }
    return text;
  }

  static ByLine find_modules(const std::string& source) {
    ByLine modules;
    const std::string text = without_comments(source);
    uint64_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      std::istringstream words{std::string(line)};
      for (std::string word; words >> word;) {
        if (word != "module" && word != "interface" && word != "package") continue;
        if (words >> word && (word == "automatic" || word == "static")) words >> word;
        modules[number] = word.substr(0, word.find_first_of("#(;"));
      }
    }
    return modules;
  }

  bool has_source_;
  std::map<std::string, ByLine> files_;
};

std::vector<HotSpot> hottest_first(const OperationCounts& counts) {
  double total = 0;
  for (const auto& [place, count] : counts) total += count;
  std::vector<HotSpot> spots;
  for (const auto& [place, count] : counts) spots.push_back({place, count / total});
  std::ranges::stable_sort(spots, std::greater{}, &HotSpot::share);
  return spots;
}

void count_hot_spots(const Design& design, Profile& profile) {
  OperationCounts by_line;
  for (const KernelAccount& kernel : profile.explanation.kernels)
    for (const auto& [place, count] : kernel.operations)
      by_line[place] += count * static_cast<double>(kernel.cycles);
  ModuleIndex index(design);
  OperationCounts by_module;
  for (const auto& [place, count] : by_line) by_module[place.empty() ? "" : index.module_of(place)] += count;
  profile.modules = hottest_first(by_module);
  profile.lines = hottest_first(by_line);
}

/// A stage that ran several times is listed once, with the sum.
std::vector<StageTime> stages_of(const Explanation& explanation) {
  std::vector<StageTime> stages;
  const auto add = [&](const StageTime& time) {
    const auto known = std::ranges::find(stages, time.stage, &StageTime::stage);
    if (known == stages.end()) return stages.push_back(time);
    known->seconds += time.seconds;
  };
  for (const PassLog::Entry& entry : explanation.passes) add({entry.pass, entry.seconds});
  for (const KernelAccount& kernel : explanation.kernels) std::ranges::for_each(kernel.stages, add);
  return stages;
}

}  // namespace

Profile profile(const Design& design, const Setup& setup, Monitor& monitor) {
  const TempDir empty;
  Profile result{explain(design, setup, Cache(empty.path()))};
  count_hot_spots(design, result);

  const Model model(design, setup.model);
  NoRows rows;
  result.run = simulate(backend_of(result.explanation.isa), model, explained_stimulus(model, setup.stimulus),
                        result.explanation.engine, rows, monitor)
                   .stats;
  result.stages = stages_of(result.explanation);
  result.stages.push_back({"build", result.run.compile_seconds - result.run.generate_seconds});
  return result;
}

}  // namespace verilane
