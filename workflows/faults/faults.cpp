#include "workflows/faults/faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sim/formats/csv_text.h"
#include "sim/results/row_visitor.h"
#include "sim/stimulus/build_stimulus.h"
#include "sim/stimulus/random.h"
#include "support/interrupt.h"
#include "workflows/faults/bench_sites.h"
#include "workflows/faults/equivalence.h"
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
                              options.model, options.further)};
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

/// What is run for each fault: one that is equivalent, or none if it can change nothing.
using Leaders = std::vector<std::optional<BitFault>>;

Leaders leaders_of(const FaultResult& result, const Graph& netlist) {
  const FaultClasses classes(netlist, result.sites);
  Leaders leaders;
  for (const BitFault& fault : result.faults) leaders.push_back(classes.leader_of(fault));
  return leaders;
}

struct FaultLanes {
  Leaders faults;  ///< One for each lane.
  std::vector<uint32_t> of_fault;
};

FaultLanes give_lanes(const Leaders& leaders) {
  FaultLanes lanes = {leaders};
  std::ranges::sort(lanes.faults);
  lanes.faults.erase(std::unique(lanes.faults.begin(), lanes.faults.end()), lanes.faults.end());
  for (const std::optional<BitFault>& leader : leaders)
    lanes.of_fault.push_back(std::ranges::lower_bound(lanes.faults, leader) - lanes.faults.begin());
  return lanes;
}

/// Runs one fault a lane. A vector of lanes runs until its last one ends, so a fault that shows early saves
/// nothing beside one that never does. Hence short rounds come first, and only the faults that they leave
/// open start again, side by side.
class FaultRunner {
 public:
  struct End {
    FaultOutcome outcome = FaultOutcome::Masked;
    uint64_t cycles = 0;
  };

  FaultRunner(const Model& model, const FaultRig& rig, const GoldenRun& golden, const Stimulus& stimulus,
              bool has_alarms)
      : model_(model), rig_(rig), golden_(golden), stimulus_(stimulus), has_alarms_(has_alarms) {}

  std::vector<End> run(const Leaders& faults, const Setup& setup, Monitor& monitor, Effort& effort) {
    // Below these, a round's passes take longer than it saves.
    constexpr uint64_t kFewestLanes = 1024;
    constexpr uint64_t kFewestLaneCycles = uint64_t{1} << 25;
    constexpr uint64_t kGrowth = 4;
    const auto repays_round = [&](uint64_t lanes) {
      return lanes > kFewestLanes && golden_.cycles > kFewestLaneCycles / lanes;
    };
    std::optional<uint64_t> patience;
    if (repays_round(faults.size()) && (has_alarms_ || !golden_.met_until))
      patience = ceil_div(golden_.cycles, kGrowth * kGrowth);

    std::vector<End> ends(faults.size());
    std::vector<uint32_t> open(faults.size());
    std::iota(open.begin(), open.end(), 0);
    RunStats stats;
    do {
      const size_t before = open.size();
      effort = run_round(faults, patience, setup, monitor, open, ends);
      stats.append(effort.stats);
      const bool has_paid = open.size() < before - before / 8;
      if (patience) patience = has_paid && repays_round(open.size()) ? *patience * kGrowth : golden_.cycles;
    } while (!open.empty());
    effort.stats = std::move(stats);
    return ends;
  }

 private:
  /// Leaves in `open` those that gave up.
  Effort run_round(const Leaders& faults, std::optional<uint64_t> patience, const Setup& setup,
                   Monitor& monitor, std::vector<uint32_t>& open, std::vector<End>& ends) {
    const std::vector<uint32_t> running = std::exchange(open, {});
    Leaders chosen;
    for (const uint32_t number : running) chosen.push_back(faults[number]);
    Campaign campaign(rig_, golden_, stimulus_, chosen, has_alarms_, patience);
    const Model faulty = model_.with_graph(std::move(campaign.graph));
    size_t rows = 0;
    RowVisitor sink(faulty.results(), [&](const Row& row) {
      const uint32_t number = running.at(rows++);
      const std::optional<FaultOutcome> outcome = Campaign::outcome_of(row.word(0));
      if (!outcome) return open.push_back(number);
      ends[number] = {*outcome, row.cycle + 1};
    });
    if (!backend_) backend_ = settle_backend(setup, faulty, campaign.stimulus, monitor);
    Effort effort = simulate(*backend_, faulty, campaign.stimulus, setup.engine, sink, monitor);
    if (rows != running.size()) throw internal_error("a fault has no outcome");
    return effort;
  }

  const Model& model_;
  const FaultRig& rig_;
  const GoldenRun& golden_;
  const Stimulus& stimulus_;
  bool has_alarms_;
  std::optional<SettledBackend> backend_;  ///< The first round's, whose kernels the others find in the cache.
};

/// With faults on this many nets nothing folds, and a further kernel takes longer to make than it saves.
Setup for_campaign(Setup setup, const std::vector<FaultSite>& sites) {
  constexpr int64_t kManyNets = 2000;
  if (std::ranges::count_if(sites, &FaultSite::is_net) < kManyNets) return setup;
  if (setup.engine.form == KernelForm::Auto) setup.engine.form = KernelForm::Batch;
  setup.engine.specialise_from = UINT64_MAX;
  return setup;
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
  const Graph netlist = observed_netlist(model, observation, result.sites, setup.engine.cache);
  const Shard shard = setup.shard.value_or(Shard{});
  const bool is_stuck = options.model == FaultModel::Stuck;
  Leaders leaders;
  if (is_stuck) {  // Upsets can be listed only once the golden run has shown how long it is.
    list_faults(result, options, stimulus.cycles(), setup.stimulus.seed, shard);
    leaders = leaders_of(result, netlist);
  }
  std::vector<bool> struck(result.sites.size(), !is_stuck);
  for (const std::optional<BitFault>& leader : leaders)
    if (leader) struck[leader->site] = true;
  const FaultRig rig(netlist, model.clocking(), result.sites, struck, options.model, stimulus.cycles());

  const GoldenRun golden = run_golden(model, rig, stimulus, setup, monitor);
  if (!observation.until.empty() && !golden.met_until)
    throw input_error("no-golden-run", "--until", "the design does not meet it even with no fault",
                      "raise --cycles");
  for (std::optional<BitFault>& leader : leaders)
    if (leader && golden.never_activates(*leader, rig)) leader.reset();
  if (!is_stuck) {
    list_faults(result, options, golden.cycles, setup.stimulus.seed, shard);
    leaders.assign(result.faults.begin(), result.faults.end());
  }

  const FaultLanes lanes = give_lanes(leaders);
  result.simulated = lanes.faults.size();
  const std::vector<FaultRunner::End> ends =
      FaultRunner(model, rig, golden, stimulus, !observation.alarms.empty())
          .run(lanes.faults, for_campaign(setup, result.sites), monitor, result.effort);
  result.effort.stats.lane_cycles =
      0;  // A lane counts once for each of its faults, however they are sharded.
  for (const uint32_t lane : lanes.of_fault) {
    result.outcomes.push_back(ends[lane].outcome);
    result.effort.stats.lane_cycles += ends[lane].cycles;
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
