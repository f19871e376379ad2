verilane_library(workflows
  SOURCES bench/bench.cpp check/bench_check.cpp check/check.cpp check/compare.cpp check/row_stream.cpp coverage/coverage.cpp
          coverage/coverage_files.cpp coverage/coverage_page.cpp coverage/exclusions.cpp coverage/graph_counters.cpp
          doctor/doctor.cpp emit/emit.cpp equiv/equiv.cpp explain/explain.cpp
          faults/bench_sites.cpp faults/campaign.cpp faults/faults.cpp faults/rig.cpp faults/sites.cpp model/backends.cpp
          model/design.cpp model/endings.cpp model/markup.cpp model/model.cpp model/reference_backend.cpp model/signals.cpp
          model/simulator.cpp run/dump.cpp run/judge.cpp run/lane_files.cpp run/messages.cpp run/replay.cpp
          run/run.cpp session/build.cpp session/lane_states.cpp session/rearrange.cpp session/session.cpp
          session/state_map.cpp shards/claim.cpp shards/gather.cpp shards/job_facts.cpp shards/join_files.cpp
          shards/merge.cpp shards/placement.cpp shards/record.cpp sim/backends.cpp sim/compiled.cpp
          sim/dpi_library.cpp sim/foreign.cpp sim/kernel_host.cpp sim/lane.cpp
          sim/lane_host.cpp sim/plan.cpp sim/reference.cpp sim/sim.cpp
          sim/test_list.cpp sim/testbench.cpp sim/unknown_origin.cpp sim/waves.cpp tune/tune.cpp faults/equivalence.cpp
  USES verilane_elaborate verilane_native verilane_cuda verilane_verilator_model)
verilane_runs_front_end(verilane_workflows)
set_target_properties(verilane_workflows PROPERTIES UNITY_BUILD_BATCH_SIZE 11)
