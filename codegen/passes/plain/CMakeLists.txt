verilane_library(plain SOURCES bench_changes.cpp case_tables.cpp delays.cpp fold_tables.cpp forces.cpp make_plain.cpp
  masks.cpp nets.cpp unknowns.cpp
  USES verilane_program)
