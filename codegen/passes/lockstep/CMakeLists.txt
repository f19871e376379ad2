verilane_library(lockstep
  SOURCES aggregates.cpp homes.cpp lists.cpp lower.cpp operations.cpp places.cpp shorten_lives.cpp slots.cpp sweep.cpp
  USES verilane_sequence verilane_passes)
set_target_properties(verilane_lockstep PROPERTIES UNITY_BUILD_BATCH_SIZE 4)
