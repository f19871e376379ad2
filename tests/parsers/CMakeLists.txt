option(VERILANE_FUZZ "Link the parsers with libFuzzer" OFF)

# Only the `fuzz` preset links and runs this. Other builds compile it, so that it keeps up with the code.
if(NOT VERILANE_FUZZ)
  add_library(parser_fuzzer OBJECT fuzzer.cpp)
  target_compile_options(parser_fuzzer PRIVATE -O0)
else()
  # Of the large libraries it takes single files, which spares minutes of instrumented compiling.
  set(borrowed
    workflows/session/lane_states.cpp workflows/sim/test_list.cpp
    workflows/coverage/coverage.cpp workflows/coverage/coverage_files.cpp workflows/coverage/coverage_page.cpp
    workflows/coverage/exclusions.cpp workflows/model/endings.cpp workflows/model/markup.cpp
    workflows/shards/join_files.cpp workflows/shards/record.cpp workflows/model/signals.cpp
    codegen/passes/word/find_clock.cpp codegen/passes/word/lower_clocks.cpp codegen/passes/word/rewrite.cpp
    codegen/passes/word/simplifier.cpp codegen/passes/word/simplifier_arithmetic.cpp codegen/passes/word/simplifier_copies.cpp)
  list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(parser_fuzzer fuzzer.cpp ${borrowed})
  target_link_options(parser_fuzzer PRIVATE -fsanitize=fuzzer)

  set(VERILANE_FUZZ_SECONDS 60 CACHE STRING "How long each parser is fuzzed")
  foreach(parser condition coverage csv exclusions format image import join list npy npz program readmem record snapshot tests vcd vlane)
    set(seeds ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${parser})
    if(NOT EXISTS ${seeds})
      set(seeds ${PROJECT_SOURCE_DIR}/tests/sim/data)
    endif()
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${parser})
    add_test(NAME parsers.${parser} COMMAND parser_fuzzer ${parser} ${seeds} -max_len=4096 -timeout=10
      -max_total_time=${VERILANE_FUZZ_SECONDS} -artifact_prefix=${parser}- -print_final_stats=1)
    set_tests_properties(parsers.${parser} PROPERTIES ENVIRONMENT VERILANE_PARSER=${parser})
  endforeach()
endif()
target_link_libraries(parser_fuzzer PRIVATE verilane_sim verilane_frontend verilane_interpret)
target_compile_definitions(parser_fuzzer PRIVATE VERILANE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
