# Each example compares its design with a model of its own. They run small here, on compiled kernels.
find_program(VERILANE_PYTHON3 python3)
set(examples correlator life edit_distance matrix_unit)
set(sizes 63 16 70 8)
foreach(example size IN ZIP_LISTS examples sizes)
  add_test(NAME examples.${example}
    COMMAND ${VERILANE_PYTHON3} ${PROJECT_SOURCE_DIR}/examples/${example}.py
            --size ${size} --backend portable --verilane $<TARGET_FILE:verilane>)
  set_tests_properties(examples.${example} PROPERTIES ENVIRONMENT VERILANE_CACHE=${PROJECT_BINARY_DIR}/tests/cache)
  if(NOT VERILANE_PYTHON3 OR NOT VERILANE_YOSYS)
    set_tests_properties(examples.${example} PROPERTIES DISABLED ON)
  endif()
endforeach()
