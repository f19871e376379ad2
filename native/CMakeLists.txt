verilane_library(native
  SOURCES cpu.cpp
  USES verilane_engine)
