verilane_library(verilator_model
  SOURCES benches.cpp clock_use.cpp harness.cpp icarus.cpp job_files.cpp source_links.cpp verilator.cpp
          verilator_compile.cpp wrapper.cpp
  USES verilane_sim)
verilane_embed(verilane_verilator_model harness_text ${CMAKE_CURRENT_SOURCE_DIR} verilator_main.h)
