verilane_library(engine
  SOURCES array_bank.cpp costs.cpp feed.cpp initial_state.cpp kernel_store.cpp lockstep.cpp machine.cpp plane_bank.cpp
          plane_start.cpp prepare.cpp results.cpp run.cpp runner.cpp stepper.cpp tuning.cpp
  USES verilane_codegen verilane_sim)
