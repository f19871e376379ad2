verilane_library(test_designs SOURCES test_designs.cpp USES verilane_workflows)
target_compile_options(verilane_test_designs PRIVATE -O0)

add_executable(save_test_designs save_test_designs.cpp)
target_link_libraries(save_test_designs PRIVATE verilane_test_designs)
set_target_properties(save_test_designs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

verilane_library(bench_comparison SOURCES bench_comparison.cpp lockstep_runner.cpp USES verilane_workflows)
add_executable(compare_lanes compare_lanes.cpp)
target_link_libraries(compare_lanes PRIVATE verilane_bench_comparison)
set_target_properties(compare_lanes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

verilane_test(backends
  SOURCES bench_arrays_test.cpp benches_test.cpp costs_test.cpp designs_test.cpp effects_test.cpp emit_test.cpp folding_test.cpp
          random_graphs_test.cpp simulator_test.cpp snapshot_test.cpp stimulus_test.cpp waves_test.cpp workbench.cpp
  USES verilane_bench_comparison verilane_test_designs verilane_random_graphs verilane_interface
  SUITES interp portable avx2 avx512 cuda nvrtc icarus)
