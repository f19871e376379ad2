verilane_library(program SOURCES builder.cpp evaluate.cpp program.cpp USES verilane_support)
