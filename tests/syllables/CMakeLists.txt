verilane_test(syllables
  SOURCES direct_test.cpp ntt_test.cpp problem_test.cpp program_test.cpp stream_test.cpp workbench.cpp
  USES verilane_syllables
  SUITES portable avx2 avx512 cuda interp icarus verilator)
add_dependencies(syllables_tests syllables)
set_source_files_properties(workbench.cpp PROPERTIES COMPILE_OPTIONS -O2)  # It counts the slow way.
