find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS bindings.cpp)
target_link_libraries(_native PRIVATE verilane_interface)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)  # Other modules may carry a CUDA runtime too.

set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS _native RUNTIME_DEPENDENCY_SET linked LIBRARY DESTINATION verilane COMPONENT python)
verilane_carry_libraries(linked)
if(SKBUILD)
  set_target_properties(verilane PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
endif()
install(TARGETS verilane RUNTIME DESTINATION verilane/bin COMPONENT python)

# Edalize is a namespace package, and finds a tool by the name of its module.
install(FILES edalize_back_end/legacy_tool.py DESTINATION edalize RENAME verilane.py COMPONENT python)
install(FILES edalize_back_end/flow_tool.py DESTINATION edalize/tools RENAME verilane.py COMPONENT python)
