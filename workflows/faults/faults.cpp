#include "workflows/faults/faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/formats/csv_text.h"
#include "sim/results/row_visitor.h"
#include "sim/stimulus/build_stimulus.h"
#include "sim/stimulus/random.h"
#include "support/interrupt.h"
#include "workflows/faults/bench_sites.h"
#include "workflows/model/signals.h"
#include "workflows/sim/backends.h"

namespace verilane {
namespace {

constexpr uint64_t kMostFaults = uint64_t{1} << 24;

void check_fault_options(const FaultOptions& options, std::optional<BackendKind> backend, uint64_t lanes) {
  if (lanes > 1)
    throw input_error("conflicting-options", "",
                      "a campaign takes one lane of stimulus, as its own lanes are the faults",
                      "choose one with --lane");
  if (options.at && options.model == FaultModel::Stuck)
    throw input_error("conflicting-options", "--at", "a stuck bit is stuck in every cycle",
                      "add --model seu");
  if (backend && is_reference(*backend))
    throw input_error("own-backends-only", "", fmt::format("{} cannot inject faults", backend_name(*backend)),
                      "leave out --backend");
}

FaultResult begin_result(std::vector<FaultSite> sites, const FaultOptions& options) {
  return {.model = options.model,
          .sites = find_sites(std::move(sites),
                              options.sites.empty() ? std::vector<std::string>{"*"} : options.sites,
                              options.model, options.nets)};
}

Observation observation_for(const Model& model, const FaultOptions& options) {
  const Graph& netlist = model.design().netlist();
  Observation observation{find_signals(netlist, options.observe, "--observe"),
                          find_signals(netlist, options.alarms, "--alarm"), model.stop()};
  if (options.observe.empty())
    std::ranges::copy_if(netlist.outputs, std::back_inserter(observation.observed),
                         [&](const Signal& output) {
                           return std::ranges::count(observation.alarms, output.name, &Signal::name) == 0;
                         });
  return observation;
}

/// Floyd's way to draw without replacement, in as many steps as there are draws.
std::vector<uint64_t> draw(uint64_t count, uint64_t population, uint64_t seed) {
  const uint64_t key = random_key(seed, "$faults");
  std::set<uint64_t> drawn;
  for (uint64_t top = population - count; top < population; ++top)
    if (!drawn.insert(raw_random(key, 0, drawn.size(), 64).low_word() % (top + 1)).second) drawn.insert(top);
  return {drawn.begin(), drawn.end()};
}

/// Faults are numbered by site, bit, then setting.
void list_faults(FaultResult& result, const FaultOptions& options, uint64_t golden_cycles, uint64_t seed,
                 Shard shard) {
  const CycleRange settings = options.model == FaultModel::Stuck
                                  ? CycleRange{0, 1}
                                  : options.at.value_or(CycleRange{0, golden_cycles - 1});
  if (options.at && settings.last >= golden_cycles)
    throw input_error("bad-option", "--at",
                      fmt::format("the run with no fault ends in cycle {}", golden_cycles - 1));
  const uint64_t per_bit = settings.last - settings.first + 1;
  for (const FaultSite& site : result.sites)
    result.population += std::min(per_bit, (UINT64_MAX - result.population) / site.width) * site.width;
  const uint64_t count = std::min(result.population, options.samples.value_or(UINT64_MAX));
  if (count > kMostFaults)
    throw input_error("too-many-lanes", "",
                      fmt::format("there are {} faults, and the limit is {}", count, kMostFaults),
                      "draw fewer with --samples, or narrow --sites or --at");

  const std::vector<uint64_t> drawn =
      count < result.population ? draw(count, result.population, seed) : std::vector<uint64_t>();
  uint32_t site = 0;
  const uint64_t end = shard.first_of(count) + shard.share_of(count);
  for (uint64_t i = shard.first_of(count), first_bit = 0; i < end; ++i) {
    const uint64_t number = drawn.empty() ? i : drawn[i];
    while (number / per_bit >= first_bit + result.sites[site].width) first_bit += result.sites[site++].width;
    result.faults.push_back(
        {site, static_cast<uint32_t>(number / per_bit - first_bit), settings.first + number % per_bit});
  }
}

void add_up(FaultResult& result, std::initializer_list<FaultOutcome> harms,
            const std::function<std::string(uint32_t scope)>& path_of) {
  for (size_t i = 0; i < result.faults.size(); ++i)
    ++result.by_site[result.sites[result.faults[i].site].name].at(static_cast<size_t>(result.outcomes[i]));
  const auto harmful = std::ranges::find_if(
      result.outcomes, [&](FaultOutcome outcome) { return std::ranges::count(harms, outcome) != 0; });
  if (harmful != result.outcomes.end())
    result.first_harmful = result.name_of(harmful - result.outcomes.begin());
  for (const FaultSite& site : result.sites) {
    if (!result.by_site.contains(site.name)) continue;
    const OutcomeCounts& counts = result.by_site.at(site.name);
    OutcomeCounts& module = result.by_module[path_of(site.scope)];
    for (size_t i = 0; i < counts.size(); ++i) {
      module.at(i) += counts.at(i);
      result.totals.at(i) += counts.at(i);
    }
  }
}

struct FaultLanes {
  std::vector<BitFault> faults;  ///< One for each lane.
  std::vector<uint32_t> of_fault;
};

/// Faults that are never activated all run alike, so they share a lane.
FaultLanes give_lanes(const FaultResult& result, const FaultRig& rig, const GoldenRun& golden) {
  FaultLanes lanes;
  std::optional<uint32_t> shared;
  for (const BitFault& fault : result.faults) {
    const bool is_idle = result.model == FaultModel::Stuck && golden.never_activates(fault, rig);
    if (is_idle && !shared) shared = lanes.faults.size();
    lanes.of_fault.push_back(is_idle ? *shared : lanes.faults.size());
    if (lanes.of_fault.back() == lanes.faults.size()) lanes.faults.push_back(fault);
  }
  return lanes;
}

void write_summary(const FaultResult& result, OutputFile& file) {
  file.write("fault,outcome\n");
  for (size_t i = 0; i < result.faults.size(); ++i)
    file.write(fmt::format("{},{}\n", name_cell(result.name_of(i)),
                           kFaultOutcomeNames.at(static_cast<size_t>(result.outcomes[i]))));
  file.commit();
}

}  // namespace

FaultResult inject_faults(const Design& design, const Setup& setup, const FaultOptions& options,
                          Monitor& monitor) {
  const Model model(design, setup.model);
  const Stimulus stimulus = build_stimulus(setup.stimulus, model.stimulus_target());
  check_fault_options(options, setup.backend, stimulus.lanes);
  std::optional<OutputFile> summary;
  if (!options.summary.empty()) summary.emplace(options.summary);
  FaultResult result = begin_result(all_sites(design.netlist()), options);
  const Observation observation = observation_for(model, options);
  const FaultRig rig(model, observation, result.sites, options.model, stimulus.cycles(), setup.engine.cache);

  const GoldenRun golden = run_golden(model, rig, stimulus, setup, monitor);
  if (!observation.until.empty() && !golden.met_until)
    throw input_error("no-golden-run", "--until", "the design does not meet it even with no fault",
                      "raise --cycles");
  const Shard shard = setup.shard.value_or(Shard{});
  list_faults(result, options, golden.cycles, setup.stimulus.seed, shard);

  const FaultLanes lanes = give_lanes(result, rig, golden);
  Campaign campaign(rig, golden, stimulus, lanes.faults, !observation.alarms.empty());
  const Model faulty = model.with_graph(std::move(campaign.graph));
  std::vector<std::pair<FaultOutcome, uint64_t>> ends;  // With the cycles that each lane ran.
  RowVisitor sink(faulty.results(), [&](const Row& row) {
    ends.emplace_back(Campaign::outcome_of(row.word(0)), row.cycle + 1);
  });
  result.effort = simulate(settle_backend(setup, faulty, campaign.stimulus, monitor), faulty,
                           campaign.stimulus, setup.engine, sink, monitor);
  if (ends.size() != lanes.faults.size()) throw internal_error("a fault has no outcome");
  result.effort.stats.lane_cycles =
      0;  // A lane counts once for each of its faults, however they are sharded.
  for (const uint32_t lane : lanes.of_fault) {
    result.outcomes.push_back(ends[lane].first);
    result.effort.stats.lane_cycles += ends[lane].second;
  }
  result.effort.stats.append(golden.stats);
  if (shard.index > 0) result.effort.stats.lane_cycles -= golden.stats.lane_cycles;  // It counts once.
  result.effort.lanes = result.faults.size();
  result.effort.cycles = stimulus.cycles();
  const std::vector<std::string> prefixes = scope_prefixes(design.netlist().scopes);
  add_up(result, {FaultOutcome::Corrupted, FaultOutcome::Hung}, [&](uint32_t scope) {
    const std::string path = fmt::format("{}.{}", design.netlist().name, prefixes[scope]);
    return path.substr(0, path.size() - 1);
  });
  if (summary) write_summary(result, *summary);
  return result;
}

FaultResult inject_faults(Testbench bench, SimOptions job, const FaultOptions& options, Monitor& monitor) {
  constexpr uint64_t kPatience = 4;  // Times as long as the run with no fault.
  check_fault_options(options, job.backend, 1);
  std::optional<OutputFile> summary;
  if (!options.summary.empty()) summary.emplace(options.summary);
  FaultResult result = begin_result(all_sites(bench), options);
  const Shard shard = std::exchange(job.shard, std::nullopt).value_or(Shard{});
  job.is_part = true;
  const auto run = [&](const std::function<void(const LaneResult&)>& take) {
    LaneTakers takers{nullptr, take, end_if_interrupted};
    takers.take_error = [&](uint64_t /*lane*/, const Error& error) {
      if (job.variants.empty() || (!is_runaway(error) && error.diagnostic().name != "run-time-error"))
        throw Error(error);
      result.outcomes.push_back(is_runaway(error) ? FaultOutcome::Hung : FaultOutcome::Detected);
    };
    run_bench(SimPlan(bench, job), takers, monitor, nullptr, result.effort);
  };

  SimEnd golden;
  run([&](const LaneResult& lane) { golden = lane.end; });
  if (golden.verdict != Verdict::Passed)
    throw input_error("no-golden-run", golden.where,
                      fmt::format("the bench does not pass even with no fault: {}", golden.reason),
                      "see why with verilane sim");
  list_faults(result, options, golden.time + 1, job.seed, shard);

  make_faultable(bench, result.sites, options.model);
  for (const BitFault& fault : result.faults) job.variants.push_back({"", {plusarg_of(fault)}});
  if (job.timeout.empty())
    job.timeout = bench.time_text(std::min(golden.time + 1, UINT64_MAX / kPatience) * kPatience);
  if (!result.faults.empty())
    run([&](const LaneResult& lane) {
      const Verdict verdict = lane.end.verdict;
      result.outcomes.push_back(verdict == Verdict::Passed   ? FaultOutcome::Masked
                                : verdict == Verdict::Failed ? FaultOutcome::Detected
                                                             : FaultOutcome::Hung);
    });
  result.effort.lanes = result.faults.size();
  add_up(result, {FaultOutcome::Masked},
         [&](uint32_t scope) { return path_of(bench.program, program::ScopeId{scope}); });
  if (summary) write_summary(result, *summary);
  return result;
}

}  // namespace verilane
