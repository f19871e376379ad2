verilane_library(solver SOURCES circuit.cpp clauses.cpp diagram.cpp reading.cpp search.cpp solve.cpp USES verilane_program)
