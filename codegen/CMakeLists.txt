add_subdirectory(ir)
add_subdirectory(frontend)
add_subdirectory(passes)
add_subdirectory(emit)

verilane_library(codegen SOURCES pipeline.cpp USES verilane_emit)
