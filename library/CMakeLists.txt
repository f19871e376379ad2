# The public interface. The tests and the Python module take the objects; other projects, the shared library.
add_library(verilane_interface OBJECT compiled_bench.cpp compiled_design.cpp elements.cpp simulator.cpp)
target_link_libraries(verilane_interface PUBLIC verilane_workflows)
target_compile_definitions(verilane_interface PRIVATE VERILANE_VERSION="${PROJECT_VERSION}")
target_compile_options(verilane_interface PRIVATE -ftree-vectorize)  # For the checks on users' arrays.

add_library(verilane_shared SHARED)
target_link_libraries(verilane_shared PRIVATE verilane_interface)
# In this tree too, users write <verilane/verilane.h>.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/verilane/verilane.h CONTENT "#include \"library/verilane.h\"\n")
target_include_directories(verilane_shared INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include;${PROJECT_SOURCE_DIR}>")
target_compile_features(verilane_shared INTERFACE cxx_std_20)
set_target_properties(verilane_shared PROPERTIES OUTPUT_NAME verilane EXPORT_NAME verilane
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
