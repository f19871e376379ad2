find_program(VERILANE_PYTHON3 python3 HINTS ${PROJECT_SOURCE_DIR}/.tools/python/bin)
add_test(NAME real.tops
  COMMAND ${VERILANE_PYTHON3} -B ${CMAKE_CURRENT_SOURCE_DIR}/compile_tops.py $<TARGET_FILE:verilane>
          ${PROJECT_SOURCE_DIR}/.tools/real-projects)
set_tests_properties(real.tops PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests)
if(NOT VERILANE_PYTHON3 OR NOT VERILANE_FRONT_END)
  set_tests_properties(real.tops PROPERTIES DISABLED ON)
endif()
