verilane_test(cli
  SOURCES check_test.cpp diagnostics_test.cpp run_test.cpp workbench.cpp
  USES verilane_api
  SUITES references)
target_compile_definitions(cli_tests PRIVATE VERILANE_PROGRAM="$<TARGET_FILE:verilane>")
add_dependencies(cli_tests verilane)
