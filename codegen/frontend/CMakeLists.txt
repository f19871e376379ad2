verilane_library(frontend SOURCES design_arguments.cpp exchange.cpp file_list.cpp other_simulators.cpp read_program.cpp
  USES verilane_program nlohmann_json::nlohmann_json)
if(VERILANE_FRONT_END)
  add_subdirectory(slang)
endif()
