verilane_library(verilator_model
  SOURCES clock_use.cpp harness.cpp icarus.cpp job_files.cpp source_links.cpp verilator.cpp
          verilator_compile.cpp wrapper.cpp
  USES verilane_sim)
verilane_embed(verilane_verilator_model verilator_main_source verilator_main.h)
