cmake_minimum_required(VERSION 3.22)
project(verilane VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 14)  # Parsing the standard headers is most of a small file's time.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(VERILANE_WERROR "Treat compiler warnings as errors" OFF)
option(VERILANE_TESTS "Build the tests" ON)
option(VERILANE_PYTHON "Build the Python module, which needs nanobind" OFF)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

include(cmake/tools.cmake)
include(cmake/targets.cmake)
include(cmake/cuda.cmake)
include(cmake/verilane-kernel.cmake)

foreach(folder support codegen sim engine native cuda verilator_model api library cli)
  add_subdirectory(${folder})
endforeach()
if(VERILANE_PYTHON)
  add_subdirectory(python)
endif()
if(SKBUILD)  # A wheel holds only the module and the command.
  return()
endif()

add_subdirectory(apps/syllables)
add_subdirectory(bench)
include(cmake/install.cmake)

if(VERILANE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
