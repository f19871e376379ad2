# cmake -B build -DCMAKE_PREFIX_PATH=WHERE_VERILANE_IS_INSTALLED && cmake --build build && build/fan_out ../../rtl/tutorial
cmake_minimum_required(VERSION 3.22)
project(fan_out LANGUAGES CXX)

find_package(verilane REQUIRED)
add_executable(fan_out fan_out.cpp)
target_link_libraries(fan_out PRIVATE verilane::verilane)
