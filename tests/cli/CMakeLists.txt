verilane_test(cli
  SOURCES check_test.cpp diagnostics_test.cpp equiv_test.cpp faults_test.cpp measure_test.cpp run_test.cpp
          tutorial_test.cpp verdicts_test.cpp workbench.cpp
  USES verilane_api
  SUITES clang references tutorials)
target_compile_definitions(cli_tests PRIVATE VERILANE_PROGRAM="$<TARGET_FILE:verilane>")
add_dependencies(cli_tests verilane)
