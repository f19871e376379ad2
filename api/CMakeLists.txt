verilane_library(api
  SOURCES backends.cpp bench.cpp check.cpp check/compare.cpp check/row_stream.cpp check/sample.cpp
          check/undefined_reads.cpp choose_backend.cpp design.cpp doctor.cpp emit.cpp endings.cpp equiv.cpp
          explain.cpp faults.cpp faults/campaign.cpp faults/golden_run.cpp faults/rig.cpp faults/sites.cpp
          memory_shadow.cpp model.cpp reference_backend.cpp run.cpp run/coverage.cpp run/coverage_files.cpp
          run/display_format.cpp run/dump.cpp run/judge.cpp run/lane_files.cpp run/replay.cpp signals.cpp
          profile.cpp simulator.cpp tune.cpp tune/trial.cpp
          session.cpp session/build.cpp session/lane_states.cpp session/probes.cpp session/rearrange.cpp
          session/state_map.cpp
          merge.cpp shards/add_outcome.cpp shards/claim.cpp shards/gather.cpp shards/job_facts.cpp
          shards/join_files.cpp shards/placement.cpp shards/record.cpp
  USES verilane_embedded verilane_elaborate verilane_native verilane_cuda verilane_verilator_model)
verilane_runs_front_end(verilane_api)
