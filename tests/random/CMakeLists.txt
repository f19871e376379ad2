verilane_library(random_graphs
  SOURCES arrays.cpp random_logic.cpp random_netlist.cpp streams.cpp words.cpp
  USES verilane_ir)
target_compile_options(verilane_random_graphs PRIVATE -O0)
