verilane_library(sim SOURCES random.cpp stimulus.cpp USES verilane_ir)
