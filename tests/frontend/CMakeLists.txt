verilane_test(frontend
  SOURCES design_arguments_test.cpp diagnostics_test.cpp elaborate_test.cpp import_test.cpp workbench.cpp
  USES verilane_frontend)
