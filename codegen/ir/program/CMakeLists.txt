verilane_library(program SOURCES builder.cpp program.cpp USES verilane_support)
