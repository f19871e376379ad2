verilane_library(engine
  SOURCES array_run.cpp initial_state.cpp interpret.cpp kernel_store.cpp lane_writer.cpp
          costs.cpp kernel_graph.cpp share_lanes.cpp tuning.cpp
          batch/inputs.cpp batch/prepare.cpp batch/run_waves.cpp batch/start.cpp batch/wave_rows.cpp
          stepping/array_stepper.cpp stepping/bank.cpp stepping/batch_stepper.cpp stepping/interpreting_stepper.cpp
          stepping/stepper.cpp
  USES verilane_codegen verilane_sim)
