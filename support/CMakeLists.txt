verilane_library(support
  SOURCES bits.cpp cache.cpp cache_space.cpp diagnostic.cpp diagnostic_table.cpp digest.cpp file_blocks.cpp
          files.cpp interrupt.cpp marked_bits.cpp memory.cpp memory_text.cpp
          process.cpp program.cpp shared_library.cpp spool.cpp text.cpp
          threads.cpp tools.cpp)

set(found CXX_PATH="${CMAKE_CXX_COMPILER}" FRONT_END_FOLDER="${front_end_folder}"
  PREFIX_FROM_LIBRARY="${prefix_from_library}")
foreach(tool IVERILOG VVP VERILATOR)
  list(APPEND found ${tool}_PATH="${VERILANE_${tool}}")
endforeach()
set_source_files_properties(tools.cpp PROPERTIES COMPILE_DEFINITIONS "${found}")
target_link_libraries(verilane_support PUBLIC ${CMAKE_DL_LIBS})
target_include_directories(verilane_support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
