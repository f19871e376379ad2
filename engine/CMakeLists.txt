verilane_library(engine
  SOURCES array_run.cpp initial_state.cpp interpret.cpp kernel_store.cpp lane_writer.cpp
  USES verilane_codegen verilane_sim)
