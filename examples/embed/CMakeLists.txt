# A project of its own: cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_VERILANE_IS_INSTALLED
cmake_minimum_required(VERSION 3.22)
project(embed LANGUAGES C CXX)

find_package(verilane REQUIRED)
verilane_add_kernel(crc SOURCES crc.v TARGET portable)

add_executable(checksums checksums.c)
target_link_libraries(checksums PRIVATE crc)
