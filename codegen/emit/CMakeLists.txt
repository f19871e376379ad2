verilane_library(emit
  SOURCES code.cpp array/kernel_source.cpp array/steps.cpp batch/kernel_source.cpp batch/pieces.cpp
          batch/word_source.cpp lockstep_source.cpp
  USES verilane_passes)

file(GLOB_RECURSE runtime CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/runtime/*)
verilane_embed(verilane_emit runtime_text ${PROJECT_SOURCE_DIR}/runtime ${runtime})
