verilane_library(syllables
  SOURCES columns.cpp designs.cpp direct.cpp problem.cpp solve.cpp word.cpp
          ntt/cpu.cpp ntt/rtl.cpp ntt/tables.cpp
  USES verilane_api)
verilane_embed(verilane_syllables syllables_rtl ${PROJECT_SOURCE_DIR}/rtl/syllables.v)
verilane_embed(verilane_syllables syllables_ntt_rtl ${PROJECT_SOURCE_DIR}/rtl/syllables_ntt.v)
set_source_files_properties(word.cpp ntt/cpu.cpp PROPERTIES COMPILE_OPTIONS -O3)  # For the vectoriser.
if(VERILANE_HAS_CUDA)
  target_sources(verilane_syllables PRIVATE gpu/generate.cu gpu/gpu.cpp gpu/ntt.cu)
  target_link_libraries(verilane_syllables PRIVATE CUDA::cudart_static)
  set_target_properties(verilane_syllables PROPERTIES CUDA_RUNTIME_LIBRARY None)
else()
  target_sources(verilane_syllables PRIVATE gpu/absent.cpp)
endif()

add_executable(syllables main.cpp)
add_executable(syllables-demo demo.cpp)
add_executable(syllables-prebuild prebuild.cpp)
foreach(program syllables syllables-demo syllables-prebuild)
  target_link_libraries(${program} PRIVATE verilane_syllables)
endforeach()
set_target_properties(syllables-prebuild PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The built-in design and its kernels, which programs find at ../lib/syllables.
set(VERILANE_FLAGSHIP "" CACHE FILEPATH "rtl/syllables.v as a .vlane file, for a machine without Yosys")
add_custom_target(syllables-kernels)
add_dependencies(syllables syllables-kernels)
add_dependencies(syllables-demo syllables-kernels)
if(VERILANE_FLAGSHIP OR VERILANE_YOSYS)
  set(design rtl/syllables.v)
  if(VERILANE_FLAGSHIP)
    set(design ${VERILANE_FLAGSHIP})
  endif()
  get_filename_component(design_path ${design} ABSOLUTE BASE_DIR ${PROJECT_SOURCE_DIR})
  set(folder ${PROJECT_BINARY_DIR}/lib/syllables)
  add_custom_command(OUTPUT ${folder}/syllables.graph
    COMMAND syllables-prebuild ${design} ${folder} ${CMAKE_CURRENT_BINARY_DIR}/cache
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS syllables-prebuild ${design_path}
    COMMENT "Generating the flagship's kernels" VERBATIM)
  target_sources(syllables-kernels PRIVATE ${folder}/syllables.graph)
else()
  message(WARNING "Neither Yosys nor VERILANE_FLAGSHIP was found: syllables will have no built-in kernels")
endif()
