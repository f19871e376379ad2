verilane_library(elaborate SOURCES design_files.cpp elaborate.cpp marked_signals.cpp start_program.cpp to_netlist.cpp
  USES verilane_frontend verilane_interpret verilane_plain verilane_process verilane_ir)
