#include "workflows/sim/compiled.h"

#include "codegen/emit/kernel_source.h"
#include "codegen/passes/lockstep/lower.h"
#include "support/threads.h"
#include "workflows/sim/kernel_host.h"

namespace verilane {

lockstep::Plan plan_kernel(const SimPlan& plan, Isa isa, uint32_t lanes) {
  const SimOptions& options = plan.options;
  const bool is_shown = plan.is_alone() || !options.logs.empty();
  const program::Wishes wishes{
      .output = is_shown || !options.fail_texts.empty() || !options.pass_texts.empty(),
      .messages = is_shown,
      .is_alone = plan.is_alone(),
      .stop_passes = options.stop_passes,
      .has_company = lanes > 1 && !plan.is_alone(),
      .has_vectors = lanes > 1 && isa != Isa::Cuda,
      .limits = plan.limits(),
      .counters = plan.bench.counters.size != 0 ? &plan.bench.counters : nullptr,
      .witnesses = plan.has_witnesses()};
  lockstep::Plan kernel;
  on_large_stack([&] { kernel = lockstep::lower(make_sequence(plan.bench.program, wishes), isa, lanes); });
  if (const std::optional<std::string> defect = find_defect(kernel))
    throw internal_error("in a lockstep kernel, " + *defect);
  return kernel;
}

void load_kernel(const SimPlan& plan, const lockstep::Plan& kernel, Processor& processor) {
  const Kernel loaded{.source = kernel_source(kernel, plan.bench.name(), plan.bench.program.locations),
                      .launch = {.frame_lanes = kWordFrameLanes, .threads = kWordFrameLanes}};
  processor.load({&loaded, 1});
}

void run_compiled(const SimPlan& plan, const lockstep::Plan& kernel, const Processor& processor,
                  LaneRange range, const LaneTakers& takers) {
  constexpr uint32_t kMostLogged = 4096;  // Each holds up to a megabyte of text.
  lockstep::Lanes lanes{.first = range.first,
                        .count = range.count,
                        .seeds = plan.seeds(),
                        .timeout = plan.timeout().value_or(UINT64_MAX),
                        .heap_bytes = plan.limits().heap_bytes,
                        .counters = plan.bench.counters.size,
                        .most_at_once = plan.options.logs.empty() ? UINT32_MAX : kMostLogged,
                        .may_run_again = takers.console == nullptr && !plan.foreign->has_effects()};
  for (const SimTest& test : plan.tests()) lanes.test_seeds.push_back(plan.seed_of(test));
  run_lanes(kernel, processor, lanes, *make_kernel_host(plan, takers));
}

}  // namespace verilane
