add_subdirectory(program)
add_subdirectory(solver)
add_subdirectory(interpret)

verilane_library(ir
  SOURCES vlane_file.cpp graph/builder.cpp graph/evaluate.cpp graph/graph.cpp graph/interpreter.cpp
          graph/message.cpp graph/state_layout.cpp graph/text.cpp graph/verify.cpp kernel/array.cpp
          kernel/batch.cpp kernel/gates.cpp kernel/random_shape.cpp kernel/shape.cpp kernel/target.cpp
          kernel/lockstep.cpp kernel/words.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/compiler_version.cpp
  USES verilane_program)

# Cached compiler output must not outlive the compiler that made it.
file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS ../*.cpp ../*.h ${PROJECT_SOURCE_DIR}/runtime/*)
add_custom_command(OUTPUT compiler_version.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${compiler_sources}" -DOUTPUT=compiler_version.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/compiler_version.cmake
  DEPENDS ${compiler_sources} VERBATIM)
