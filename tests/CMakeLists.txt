find_package(doctest REQUIRED)

verilane_library(testing SOURCES recording.cpp testing.cpp USES verilane_support doctest::doctest)
target_compile_definitions(verilane_testing PUBLIC VERILANE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# verilane_test(NAME SOURCES file... USES target... [SUITES suite...]) makes the program NAME_tests.
# Each doctest suite listed is a CTest test of its own, so that one can be skipped without the others.
function(verilane_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;USES;SUITES" ${ARGN})
  add_executable(${name}_tests ${arg_SOURCES})
  target_link_libraries(${name}_tests PRIVATE verilane_testing ${arg_USES})
  if(verilane_frontend IN_LIST arg_USES OR verilane_elaborate IN_LIST arg_USES)
    verilane_runs_front_end(${name}_tests)
  endif()
  target_compile_options(${name}_tests PRIVATE -O0)
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  list(JOIN arg_SUITES "," listed)
  add_test(NAME ${name} COMMAND ${name}_tests --test-suite-exclude=none,${listed})
  set(tests ${name})
  foreach(suite ${arg_SUITES})
    add_test(NAME ${name}.${suite} COMMAND ${name}_tests --test-suite=${suite})
    list(APPEND tests ${name}.${suite})
  endforeach()
  set_tests_properties(${tests} PROPERTIES
    SKIP_RETURN_CODE 77 ENVIRONMENT VERILANE_CACHE=${PROJECT_BINARY_DIR}/tests/cache)
endfunction()

# verilane_python_test(FOLDER NAME) runs test_NAME.py, which may use user_case.py and bench/.
function(verilane_python_test folder name)
  find_program(VERILANE_PYTHON3 python3 HINTS ${PROJECT_SOURCE_DIR}/.tools/python/bin)
  add_test(NAME ${folder}.${name} COMMAND ${VERILANE_PYTHON3} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set(environment VERILANE_PROGRAM=$<TARGET_FILE:verilane> VERILANE_CACHE=${PROJECT_BINARY_DIR}/tests/cache
                  VERILANE_PACKAGES=${PROJECT_SOURCE_DIR}/.tools/real-projects
                  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests:${PROJECT_SOURCE_DIR}/bench)
  set_tests_properties(${folder}.${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
  if(NOT VERILANE_PYTHON3 OR NOT VERILANE_FRONT_END)
    set_tests_properties(${folder}.${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

foreach(folder random support ir text frontend passes sim verilator_model backends cli syllables examples package fuzz
               parsers released real netlists tools)
  add_subdirectory(${folder})
endforeach()
