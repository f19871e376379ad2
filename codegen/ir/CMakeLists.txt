add_subdirectory(program)
add_subdirectory(interpret)

verilane_library(ir
  SOURCES builder.cpp evaluate.cpp gates.cpp graph.cpp interpreter.cpp message.cpp random_shape.cpp text.cpp
          verify.cpp vlane_file.cpp ${CMAKE_CURRENT_BINARY_DIR}/compiler_version.cpp
  USES verilane_program)

# Cached compiler output must not outlive the compiler that made it.
file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS ../*.cpp ../*.h)
add_custom_command(OUTPUT compiler_version.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${compiler_sources}" -DOUTPUT=compiler_version.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/compiler_version.cmake
  DEPENDS ${compiler_sources} VERBATIM)
