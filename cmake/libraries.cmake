# The libraries that verilane links. pip cannot install a system's packages, so a wheel's build takes those that are
# missing from conda-forge, and the wheel carries the shared ones that Python does not need itself.

# verilane_conda_install(FAILED PREFIX SPEC...)
function(verilane_conda_install failed prefix)
  find_program(python NAMES ${Python_EXECUTABLE} python3 NO_CACHE)
  list(JOIN ARGN " " specs)
  message(NOTICE "Installing ${specs} into ${prefix}")
  execute_process(COMMAND ${python} ${PROJECT_SOURCE_DIR}/cmake/conda_install.py ${prefix} ${ARGN}
                  RESULT_VARIABLE status)
  if(status AND SKBUILD)
    message(FATAL_ERROR "These could not be installed from conda-forge: ${specs}")
  endif()
  set(${failed} ${status} PARENT_SCOPE)
endfunction()

function(verilane_fetch_missing_libraries prefix)
  set(headers CLI/CLI.hpp fmt/core.h nlohmann/json.hpp zlib.h zip.h xxhash.h)
  set(packages cli11=2.3 fmt=9.1 nlohmann_json=3.11 zlib=1 libzip=1 xxhash=0.8)
  foreach(header package IN ZIP_LISTS headers packages)
    unset(folder)
    find_path(folder ${header} NO_CACHE)
    if(NOT folder)
      list(APPEND missing ${package})
    endif()
  endforeach()
  if(missing)
    verilane_conda_install(failed ${prefix} ${missing})
    set(CMAKE_PREFIX_PATH ${CMAKE_PREFIX_PATH} ${prefix} PARENT_SCOPE)
  endif()
endfunction()

set(fetched_libraries ${PROJECT_BINARY_DIR}/libraries)
if(SKBUILD)
  verilane_fetch_missing_libraries(${fetched_libraries})
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# verilane_carry_libraries(SET) puts those of a runtime dependency set in the wheel's verilane/lib, with their licences.
function(verilane_carry_libraries set)
  install(RUNTIME_DEPENDENCY_SET ${set} DESTINATION verilane/lib COMPONENT python
    PRE_INCLUDE_REGEXES "^lib(fmt|zip)\\." PRE_EXCLUDE_REGEXES "." DIRECTORIES ${fetched_libraries}/lib)
  foreach(name fmt zip)
    file(GLOB licences ${fetched_libraries}/licenses/*${name}/* /usr/share/doc/lib${name}-dev/copyright
      /usr/share/licenses/*${name}/LICENSE*)
    install(FILES ${licences} DESTINATION verilane/lib/licenses/${name} COMPONENT python)
  endforeach()
endfunction()
