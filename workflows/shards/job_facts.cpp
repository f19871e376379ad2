#include "workflows/shards/job_facts.h"

#include <fmt/format.h>

#include "codegen/ir/graph/text.h"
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
  FactList(std::string_view command, const Design& design, const Setup& setup) {
    const StimulusOptions& stimulus = setup.stimulus;
    const ModelOptions& model = setup.model;
    add("the command", command).add("the design", digest_of_logic(design.netlist()));
    add("the simulator",
        setup.backend && is_reference(*setup.backend) ? backend_name(*setup.backend) : "ours");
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

}  // namespace

std::vector<Setting> job_facts(const Design& design, const Setup& setup, const RunOptions& options) {
  return FactList("run", design, setup)
      .add("--fault", options.fault)
      .add("--coverage", !options.coverage.empty())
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
  return FactList("faults", design, setup)
      .add("--model", options.model == FaultModel::Stuck ? "stuck" : "seu")
      .add("--sites", options.sites)
      .add("--nets", options.nets)
      .add("--at", options.at ? fmt::format("{}:{}", options.at->first, options.at->last) : "")
      .add("--samples", options.samples)
      .add("--observe", options.observe)
      .add("--alarm", options.alarms)
      .facts;
}

}  // namespace verilane
