verilane_library(plain
  SOURCES bench_changes.cpp case_tables.cpp companions.cpp counters.cpp delays.cpp first_values.cpp fold_tables.cpp
          forces.cpp four_state.cpp make_plain.cpp masks.cpp nets.cpp operators.cpp origins.cpp
          reach.cpp tristate_gates.cpp unknowns.cpp
  USES verilane_interpret)
set_target_properties(verilane_plain PROPERTIES UNITY_BUILD_BATCH_SIZE 5)
