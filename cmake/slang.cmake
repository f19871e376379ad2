# slang, as conda-forge builds it. It needs a newer fmt and libstdc++ than the rest of verilane links, so only
# one program uses it, and that program has those libraries beside it.
include(GNUInstallDirs)

set(VERILANE_SLANG ${PROJECT_SOURCE_DIR}/.tools/slang CACHE PATH "Where slang is, or is to be installed")
set(slang_version 11.0)
set(slang_library ${VERILANE_SLANG}/lib/libsvlang.so.${slang_version}.0)

# Whatever runs the front end finds it by these relative paths; see support/tools.cpp.
set(front_end_folder libexec/verilane)
if(SKBUILD)
  set(prefix_from_library .)
else()
  file(RELATIVE_PATH prefix_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_PREFIX})
endif()

if(NOT EXISTS ${slang_library} AND NOT VERILANE_FLAGSHIP)
  verilane_conda_install(slang_failed ${VERILANE_SLANG} slang-verilog=${slang_version} libboost-headers)
  if(slang_failed)
    message(WARNING "slang could not be installed from conda-forge. That takes a network, and a python3 with its "
                    "venv module. This build will read only .vlane files.")
  endif()
endif()
if(EXISTS ${slang_library})
  set(VERILANE_FRONT_END ON)
else()
  set(VERILANE_FRONT_END OFF)
endif()

# verilane_front_end(SOURCES file... [USES target...]) makes the program verilane-frontend. Only its own
# sources see slang's headers and slang's fmt, whose names do not clash with those of ours.
function(verilane_front_end)
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  set(folder ${PROJECT_BINARY_DIR}/${front_end_folder})
  file(MAKE_DIRECTORY ${folder})
  foreach(name libsvlang.so.11 libfmt.so.12 libstdc++.so.6 libgcc_s.so.1)
    add_custom_command(OUTPUT ${folder}/${name}
      COMMAND ${CMAKE_STRIP} --strip-debug -o ${folder}/${name} ${VERILANE_SLANG}/lib/${name}
      DEPENDS ${VERILANE_SLANG}/lib/${name} COMMENT "Copying ${name}" VERBATIM)
    list(APPEND libraries ${folder}/${name})
    list(APPEND originals ${VERILANE_SLANG}/lib/${name})
  endforeach()
  add_custom_target(slang-libraries DEPENDS ${libraries})

  add_executable(verilane-frontend ${arg_SOURCES})
  add_dependencies(verilane-frontend slang-libraries)
  target_include_directories(verilane-frontend SYSTEM PRIVATE ${VERILANE_SLANG}/include)
  target_compile_definitions(verilane-frontend PRIVATE SLANG_USE_THREADS)
  target_link_libraries(verilane-frontend PRIVATE verilane_options ${arg_USES} ${originals})
  # An RPATH, unlike a RUNPATH, wins over an older libstdc++ in LD_LIBRARY_PATH.
  target_link_options(verilane-frontend PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(verilane-frontend PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${folder} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

  if(SKBUILD)
    set(place DESTINATION verilane/${front_end_folder} COMPONENT python)
    set_property(TARGET verilane-frontend APPEND PROPERTY INSTALL_RPATH $ORIGIN/../../lib)
  else()
    set(place DESTINATION ${front_end_folder} COMPONENT runtime)
  endif()
  install(TARGETS verilane-frontend RUNTIME ${place})
  install(FILES ${libraries} ${place})
  install(DIRECTORY ${VERILANE_SLANG}/licenses ${VERILANE_SLANG}/share/licenses ${place}
    REGEX "mimalloc|openmp|gomp" EXCLUDE)
endfunction()

# verilane_runs_front_end(TARGET...) has the front end built, if there is one, whenever these are.
function(verilane_runs_front_end)
  if(TARGET verilane-frontend)
    foreach(target ${ARGN})
      add_dependencies(${target} verilane-frontend)
    endforeach()
  endif()
endfunction()
