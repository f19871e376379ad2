verilane_library(interpret SOURCES files.cpp text.cpp USES verilane_program)
