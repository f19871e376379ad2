verilane_library(sim SOURCES random.cpp recording.cpp stimulus.cpp USES verilane_ir)
