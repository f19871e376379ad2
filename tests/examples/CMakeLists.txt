# Each example compares its design with a model of its own. They run small here, on compiled kernels.
find_program(VERILANE_PYTHON3 python3)
set(examples correlator life edit_distance matrix_unit)
set(sizes 63 16 70 8)
foreach(example size IN ZIP_LISTS examples sizes)
  add_test(NAME examples.${example}
    COMMAND ${VERILANE_PYTHON3} ${PROJECT_SOURCE_DIR}/examples/${example}.py
            --size ${size} --backend portable --verilane $<TARGET_FILE:verilane>)
  set_tests_properties(examples.${example} PROPERTIES ENVIRONMENT VERILANE_CACHE=${PROJECT_BINARY_DIR}/tests/cache)
  if(NOT VERILANE_PYTHON3 OR NOT VERILANE_FRONT_END)
    set_tests_properties(examples.${example} PROPERTIES DISABLED ON)
  endif()
endforeach()

# The package test runs it, from an install. Here it gets the warnings and the lint.
add_library(fan_out OBJECT ${PROJECT_SOURCE_DIR}/examples/library/fan_out.cpp)
target_link_libraries(fan_out PRIVATE verilane_shared verilane_options)
