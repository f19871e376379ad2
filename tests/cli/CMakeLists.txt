verilane_test(cli
  SOURCES check_test.cpp compile_test.cpp diagnostics_test.cpp effects_test.cpp emit_test.cpp equiv_test.cpp faults_test.cpp
          measure_test.cpp mishaps_test.cpp real_files_test.cpp run_test.cpp shard_test.cpp tasks_test.cpp
          tutorial_test.cpp verdicts_test.cpp workbench.cpp
  USES verilane_workflows
  SUITES clang mpirun nvrtc references tutorials)
target_compile_definitions(cli_tests PRIVATE VERILANE_PROGRAM="$<TARGET_FILE:verilane>")
add_dependencies(cli_tests verilane)

verilane_test(benches SOURCES coverage_test.cpp four_state_test.cpp many_seeds_test.cpp sim_test.cpp workbench.cpp USES verilane_workflows)
target_compile_definitions(benches_tests PRIVATE VERILANE_PROGRAM="$<TARGET_FILE:verilane>")
add_dependencies(benches_tests verilane)
