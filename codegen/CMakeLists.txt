add_subdirectory(ir)
add_subdirectory(frontend)
add_subdirectory(passes)
add_subdirectory(elaborate)
add_subdirectory(emit)

verilane_library(codegen
  SOURCES kernels.cpp pipeline.cpp embedded/files.cpp embedded/names.cpp embedded/tables.cpp
  USES verilane_emit verilane_lockstep)
