# A few fixed designs of each family. docs/testing.md tells how to run a campaign.
find_program(VERILANE_PYTHON3 python3)

function(verilane_fuzz_test name)
  add_test(NAME fuzz.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${VERILANE_PYTHON3} -B -m tests.fuzz --verilane $<TARGET_FILE:verilane> run ${ARGN})
  set_tests_properties(fuzz.${name} PROPERTIES ENVIRONMENT VERILANE_VERILATOR=${VERILANE_VERILATOR})
  if(NOT VERILANE_PYTHON3 OR NOT VERILANE_FRONT_END OR NOT VERILANE_IVERILOG OR NOT VERILANE_VERILATOR)
    set_tests_properties(fuzz.${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

# Older references reject much of what the generator writes, and get some of the rest wrong.
function(verilane_fuzz_needs program version)
  execute_process(COMMAND "${program}" -V OUTPUT_VARIABLE said ERROR_QUIET)
  if(said MATCHES "([0-9]+\\.[0-9]+)" AND CMAKE_MATCH_1 VERSION_LESS version)
    set_tests_properties(${ARGN} PROPERTIES DISABLED ON)
  endif()
endfunction()

verilane_fuzz_test(icarus --families expressions,processes,procedures,memories,clockings --seeds 0:50
                   --on icarus,sim)
verilane_fuzz_test(verilator --families systemverilog,aggregates --seeds 0:12 --on verilator,sim)
verilane_fuzz_test(kernels --families memories --seeds 0:8 --on portable:array,portable:planes,portable:words)
verilane_fuzz_test(arrays --families arrays,streams --seeds 2:2 --on icarus,portable:array)
verilane_fuzz_needs("${VERILANE_IVERILOG}" 13 fuzz.icarus fuzz.arrays)
verilane_fuzz_needs("${VERILANE_VERILATOR}" 5.052 fuzz.verilator)

function(verilane_fuzz_benches name on seeds)
  add_test(NAME fuzz.benches.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${VERILANE_PYTHON3} -B -m tests.fuzz.benches --verilane $<TARGET_FILE:verilane>
            --compare-lanes $<TARGET_FILE:compare_lanes> --on ${on} --seeds ${seeds} ${ARGN})
  if(NOT VERILANE_PYTHON3 OR NOT VERILANE_FRONT_END)
    set_tests_properties(fuzz.benches.${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

verilane_fuzz_benches(plan plan 0:100)
verilane_fuzz_benches(coverage plan 100:20 --coverage)
verilane_fuzz_benches(arrays plan 1:6 --arrays)
verilane_fuzz_benches(portable portable 100:2)
verilane_fuzz_benches(icarus icarus 0:40)
verilane_fuzz_benches(four_state.plan plan 0:30 --four-state)
verilane_fuzz_benches(four_state.icarus icarus 0:20 --four-state)
verilane_fuzz_needs("${VERILANE_IVERILOG}" 13 fuzz.benches.icarus fuzz.benches.four_state.icarus)

add_test(NAME fuzz.properties WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND ${VERILANE_PYTHON3} -B -m tests.fuzz.properties --verilane $<TARGET_FILE:verilane> --seeds 402:5)
add_test(NAME fuzz.constraints WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND ${VERILANE_PYTHON3} -B -m tests.fuzz.constraints --verilane $<TARGET_FILE:verilane> --seeds 0:30)
if(NOT VERILANE_PYTHON3 OR NOT VERILANE_FRONT_END)
  set_tests_properties(fuzz.properties fuzz.constraints PROPERTIES DISABLED ON)
endif()
