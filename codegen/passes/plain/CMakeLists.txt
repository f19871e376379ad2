verilane_library(plain SOURCES delays.cpp forces.cpp make_plain.cpp masks.cpp nets.cpp unknowns.cpp
  USES verilane_program)
