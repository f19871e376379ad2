verilane_library(emit
  SOURCES array_source.cpp code.cpp cycle_functions.cpp gather.cpp places.cpp steps.cpp stream_source.cpp
          batch/kernel_source.cpp batch/pieces.cpp embedded/files.cpp embedded/names.cpp embedded/tables.cpp
  USES verilane_passes)

file(GLOB_RECURSE runtime CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/runtime/*)
verilane_embed(verilane_emit runtime_text ${PROJECT_SOURCE_DIR}/runtime ${runtime})
