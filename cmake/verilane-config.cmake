# What find_package(verilane) reads.
include("${CMAKE_CURRENT_LIST_DIR}/verilane-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/verilane-kernel.cmake")
