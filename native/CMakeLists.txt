verilane_library(native SOURCES array_machine.cpp batch_machine.cpp cpu.cpp USES verilane_engine)
