verilane_library(sim_workflow SOURCES lane.cpp plan.cpp sim.cpp testbench.cpp waves.cpp
  USES verilane_api verilane_interpret verilane_plain)
