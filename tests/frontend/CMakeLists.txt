verilane_test(frontend
  SOURCES design_arguments_test.cpp diagnostics_test.cpp elaborate_test.cpp netlist_test.cpp time_zero_test.cpp
          read_program_test.cpp workbench.cpp
  USES verilane_elaborate verilane_passes)
