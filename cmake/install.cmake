# What `cmake --install` and CPack deliver. The tree may be moved: nothing in it names its own place.
# Components: `runtime` (the programs and the front end), `development` (what find_package needs) and `documentation`.
include(CMakePackageConfigHelpers)

set_target_properties(verilane PROPERTIES EXPORT_NAME program)
install(TARGETS verilane EXPORT verilane RUNTIME COMPONENT runtime)
install(TARGETS syllables RUNTIME COMPONENT runtime)

target_include_directories(verilane_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(TARGETS verilane_shared EXPORT verilane LIBRARY COMPONENT development)
install(FILES library/verilane.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/verilane COMPONENT development)
install(FILES support/design_sources.h support/diagnostic.h
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/verilane/support COMPONENT development)

set(completion ${PROJECT_BINARY_DIR}/completions/verilane)
install(CODE "file(MAKE_DIRECTORY \"${PROJECT_BINARY_DIR}/completions\")
  execute_process(COMMAND \"$<TARGET_FILE:verilane>\" completion OUTPUT_FILE \"${completion}\"
                  COMMAND_ERROR_IS_FATAL ANY)" COMPONENT runtime)
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT runtime)

install(FILES README.md TYPE DOC COMPONENT documentation)
install(DIRECTORY docs examples rtl TYPE DOC COMPONENT documentation PATTERN __pycache__ EXCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/verilane)
install(EXPORT verilane NAMESPACE verilane:: FILE verilane-targets.cmake
  DESTINATION ${package_folder} COMPONENT development)
write_basic_package_version_file(verilane-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/verilane-config.cmake cmake/verilane-kernel.cmake
  ${PROJECT_BINARY_DIR}/verilane-config-version.cmake
  DESTINATION ${package_folder} COMPONENT development)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Bit-sliced Verilog simulator for CPUs and GPUs")
set(CPACK_PACKAGE_CONTACT "verilane <verilane@example.invalid>" CACHE STRING "The package's maintainer")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "verilane compiles Verilog to AVX2, AVX-512 and CUDA kernels that simulate\nthousands of stimuli, or of copies of a circuit, at once.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ | clang")  # Kernels are compiled at run time.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "iverilog, verilator, cmake")
include(CPack)
