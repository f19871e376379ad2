find_program(VERILANE_PYTHON3 python3)
add_test(NAME released COMMAND ${VERILANE_PYTHON3} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_released.py)
set_tests_properties(released PROPERTIES ENVIRONMENT VERILANE_BUILD=${PROJECT_BINARY_DIR})
# The users' programs are built with no sanitizer.
if(NOT VERILANE_PYTHON3 OR NOT VERILANE_FRONT_END OR CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set_tests_properties(released PROPERTIES DISABLED ON)
endif()

# The test builds it against an install. Here it gets the lint.
add_library(released_library_user OBJECT programs/library_user.cpp)
target_link_libraries(released_library_user PRIVATE verilane_shared verilane_options)
