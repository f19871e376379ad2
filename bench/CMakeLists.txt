add_subdirectory(yardstick)

add_executable(single_steps single_steps.cpp)
target_link_libraries(single_steps PRIVATE verilane_shared)
