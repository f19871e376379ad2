# The external programs found now are the ones the built programs try first. All are optional.
if(NOT SKBUILD)  # A wheel is for other machines.
  set(tool_hints ${PROJECT_SOURCE_DIR}/.tools/eda/bin)
  find_program(VERILANE_IVERILOG iverilog HINTS ${tool_hints})
  find_program(VERILANE_VVP vvp HINTS ${tool_hints})
  find_program(VERILANE_VERILATOR verilator HINTS ${tool_hints})
endif()

find_program(VERILANE_CCACHE ccache)
if(VERILANE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${VERILANE_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${VERILANE_CCACHE})
endif()
