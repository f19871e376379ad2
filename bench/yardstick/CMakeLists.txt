# Nothing here is built by default: `cmake --build build --target compare-yardsticks` builds and runs it all.
add_custom_target(yardsticks)
add_dependencies(yardsticks syllables)

function(verilane_yardstick name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_compile_options(${name} PRIVATE -O3 ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  add_dependencies(yardsticks ${name})
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  verilane_yardstick(yardstick-avx2 syllables_cpu.cpp -mavx2)
  verilane_yardstick(yardstick-avx512 syllables_cpu.cpp -march=x86-64-v4)
endif()
if(VERILANE_HAS_CUDA)
  verilane_yardstick(yardstick-cuda syllables_gpu.cu)
endif()
verilane_yardstick(warm-gpu warm_gpu.cpp)
target_link_libraries(warm-gpu PRIVATE verilane_syllables)

add_custom_target(compare-yardsticks
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/compare.py --build ${PROJECT_BINARY_DIR}
  USES_TERMINAL VERBATIM)
add_dependencies(compare-yardsticks yardsticks verilane)
