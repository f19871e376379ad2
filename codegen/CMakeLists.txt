add_subdirectory(ir)
add_subdirectory(frontend)
add_subdirectory(passes)
add_subdirectory(elaborate)
add_subdirectory(emit)

verilane_library(codegen SOURCES batch_pipeline.cpp kernel_profile.cpp pipeline.cpp USES verilane_emit)
