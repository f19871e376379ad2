verilane_library(interpret
  SOURCES bytecode.cpp files.cpp instructions.cpp items.cpp executor.cpp network.cpp scheduler.cpp simulation.cpp
          state.cpp text.cpp
  USES verilane_program verilane_solver)
set_target_properties(verilane_interpret PROPERTIES UNITY_BUILD_BATCH_SIZE 5)
