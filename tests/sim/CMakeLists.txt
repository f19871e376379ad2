verilane_test(sim
  SOURCES build_stimulus_test.cpp phase_readers_test.cpp memory_image_test.cpp result_writers_test.cpp workbench.cpp
  USES verilane_sim)
