#include "workflows/shards/job_facts.h"

#include <fmt/format.h>

#include "codegen/ir/graph/text.h"
#include "codegen/ir/program/text.h"
#include "sim/stimulus/stimulus_files.h"
#include "support/digest.h"
#include "support/file_blocks.h"

namespace verilane {
namespace {

/// Without the scopes, so that a stored design has the digest that records of version 1 hold.
std::string digest_of_logic(Graph netlist) {
  netlist.scopes.resize(1);
  const auto flatten = [](auto& items) {
    for (auto& item : items) item.scope = 0;
  };
  flatten(netlist.nets);
  flatten(netlist.registers);
  flatten(netlist.memories);
  return checksum_of(to_text(netlist));
}

class FactList {
 public:
  FactList(std::string_view command, const std::string& digest, std::optional<BackendKind> backend) {
    add("the command", command).add("the design", digest);
    add("the simulator", backend && is_reference(*backend) ? backend_name(*backend) : "ours");
  }

  FactList(std::string_view command, const Design& design, const Setup& setup)
      : FactList(command, digest_of_logic(design.netlist()), setup.backend) {
    const StimulusOptions& stimulus = setup.stimulus;
    const ModelOptions& model = setup.model;
    add("--lanes", stimulus.lanes).add("--lane", stimulus.lane).add("--cycles", stimulus.cycles);
    add("--random", stimulus.random).add("--exhaustive", stimulus.exhaustive).add("--seed", stimulus.seed);
    add("--hold", stimulus.holds).add("--range", stimulus.ranges).add("--weight", stimulus.weights);
    add("--reset", stimulus.resets).add("--init random", stimulus.init_random);
    add("--record-from", stimulus.record_from.value_or(0));
    add("--clock", model.clocks).add("--sample before-edge", model.sample != SamplePoint::AfterEdge);
    add("--watch", model.watches).add("--until", model.until).add("--pass", model.pass);
    add("--fail-on", model.fail_on);
    add("--stimulus", contents(stimulus.phases, phase_files))
        .add("--load", contents(stimulus.loads, load_files));
    add("the spelling of --load", stimulus.loads);  // Results name the images.
    // Only if it is given, since the shards of 0.1.0 lack it.
    if (stimulus.vcd_inputs != VcdInputs::Auto)
      add("--vcd-inputs new", stimulus.vcd_inputs == VcdInputs::New);
  }

  FactList& add(std::string name, const auto& value) {
    facts.push_back({std::move(name), fmt::to_string(value)});
    return *this;
  }
  FactList& add(std::string name, const std::optional<uint64_t>& value) {
    return add(std::move(name), value ? std::to_string(*value) : "");
  }
  FactList& add(std::string name, const std::vector<std::string>& values) {
    return add(std::move(name), fmt::to_string(fmt::join(values, " ")));
  }

  FactList& add(const CoverageOptions& options, program::Reading reading) {
    // Stored shards lack these two.
    if (options.kinds || !options.lcov.empty()) add("--coverage-kinds", options.kinds_for(reading).text());
    if (!options.exclusions.empty()) add("--coverage-exclude", checksum_of_file(options.exclusions));
    return add("--coverage", options.is_wanted());
  }

  FactList& add(const FaultOptions& options) {
    if (options.further.memories) add("--memories", true);  // Stored shards lack it.
    return add("--model", options.model == FaultModel::Stuck ? "stuck" : "seu")
        .add("--sites", options.sites)
        .add("--nets", options.further.nets)
        .add("--at", options.at ? fmt::format("{}:{}", options.at->first, options.at->last) : "")
        .add("--samples", options.samples)
        .add("--observe", options.observe)
        .add("--alarm", options.alarms);
  }

  std::vector<Setting> facts;

 private:
  static std::vector<std::string> contents(const std::vector<std::string>& options, auto files_of) {
    std::vector<std::string> digests;
    for (const std::string& option : options) {
      Checksum digest;
      for (const NamedFile& file : files_of(option)) {
        if (std::error_code ignored; fs::is_other(file.path, ignored))
          throw input_error("conflicting-options", file.path, "shards cannot share a pipe or a device",
                            "save the stimulus to a file");
        digest.add(file.part).add(checksum_of_file(file.path));
      }
      digests.push_back(digest.hex());
    }
    return digests;
  }
};

FactList bench_facts(std::string_view command, const Testbench& bench, const SimOptions& options) {
  const SimPlan plan(bench, options);
  Checksum tests;
  for (const SimTest& test : plan.tests()) {
    tests.add(test.name).add(options.map.empty() ? "" : checksum_of_file(test.name));
    for (const std::string& plusarg : test.plusargs) tests.add(plusarg);
  }
  Checksum design;
  design.add(to_text(bench.program));
  for (const fs::path& file : plan.foreign->imports_c() ? bench.foreign.files : std::vector<fs::path>())
    design.add(read_file(file));
  return FactList(command, design.hex(), options.backend)
      .add("the plusargs", bench.plusargs)
      .add("the tests", tests.hex())
      .add("the name in --map", plan.mapped_name.string())
      .add("--seeds", plan.seeds())
      .add("--seed", options.seed)
      .add("--fail-text", options.fail_texts)
      .add("--pass-text", options.pass_texts)
      .add("--stop-passes", options.stop_passes)
      .add("--timeout", plan.timeout())
      .add("--lane-memory", options.limits.heap_bytes);
}

}  // namespace

std::vector<Setting> job_facts(const Design& design, const Setup& setup, const RunOptions& options) {
  return FactList("run", design, setup)
      .add("--fault", options.fault)
      .add(options.coverage, program::Reading::Run)
      .facts;
}

std::vector<Setting> job_facts(const Design& first, const Design& second, const Setup& setup,
                               const EquivOptions& options) {
  return FactList("equiv", first, setup)
      .add("the second design", digest_of_logic(second.netlist()))
      .add("--ignore", options.ignored)
      .add("--latency", options.latency)
      .facts;
}

std::vector<Setting> job_facts(const Design& design, const Setup& setup, const FaultOptions& options) {
  return FactList("faults", design, setup).add(options).facts;
}

std::vector<Setting> job_facts(const Testbench& bench, const SimOptions& options) {
  return bench_facts("sim", bench, options).add(options.coverage, program::Reading::Sim).facts;
}

std::vector<Setting> job_facts(const Testbench& bench, const SimOptions& job, const FaultOptions& options) {
  return bench_facts("faults", bench, job).add(options).facts;
}

}  // namespace verilane
