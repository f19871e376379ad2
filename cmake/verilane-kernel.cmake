include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# verilane_add_kernel(NAME SOURCES file... [TARGET portable|avx2|avx512|cuda] [TOP module] [PREFIX prefix]
#                     [INCLUDE_DIRS folder...] [DEFINES NAME[=VALUE]...] [PARAMETERS NAME=VALUE...]
#                     [OPTIONS argument...])
# makes the static library NAME from what `verilane emit` writes, and makes it again when any file that was
# read changes. Whatever links it can include PREFIX.h. The prefix is NAME unless given.
function(verilane_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET;TOP;PREFIX" "SOURCES;INCLUDE_DIRS;DEFINES;PARAMETERS;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "verilane_add_kernel(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_SOURCES AND NOT DEFINED arg_OPTIONS)
    message(FATAL_ERROR "verilane_add_kernel(${name}) needs SOURCES")
  endif()
  if(NOT DEFINED arg_TARGET)
    set(arg_TARGET portable)
  endif()
  if(NOT DEFINED arg_PREFIX)
    string(MAKE_C_IDENTIFIER "${name}" arg_PREFIX)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kernel")
  if(arg_TARGET STREQUAL "cuda")
    set(language CUDA)
    set(source "${folder}/${arg_PREFIX}.cu")
  else()
    set(language CXX)
    set(source "${folder}/${arg_PREFIX}.cpp")
  endif()
  if(NOT CMAKE_${language}_COMPILER_LOADED)
    message(FATAL_ERROR "verilane_add_kernel(${name}) needs enable_language(${language})")
  endif()

  list(TRANSFORM arg_TOP PREPEND "--top=")
  list(TRANSFORM arg_INCLUDE_DIRS PREPEND "-I")
  list(TRANSFORM arg_DEFINES PREPEND "-D")
  list(TRANSFORM arg_PARAMETERS PREPEND "-G")
  add_custom_command(OUTPUT "${source}" "${folder}/${arg_PREFIX}.h"
    COMMAND "${CMAKE_COMMAND}" -E env "VERILANE_CACHE=${CMAKE_BINARY_DIR}/verilane-cache"
            "$<TARGET_FILE:verilane::program>" emit ${arg_SOURCES} ${arg_TOP} ${arg_INCLUDE_DIRS} ${arg_DEFINES}
            ${arg_PARAMETERS} ${arg_OPTIONS} --target "${arg_TARGET}" --prefix "${arg_PREFIX}" -o "${folder}"
            --depfile "${source}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    DEPENDS verilane::program $<TARGET_NAME_IF_EXISTS:verilane-frontend> ${arg_SOURCES}
    DEPFILE "${source}.d"
    COMMENT "Generating the kernel ${name}" VERBATIM)

  add_library(${name} STATIC "${source}" "${folder}/${arg_PREFIX}.h")
  target_include_directories(${name} SYSTEM INTERFACE "$<BUILD_INTERFACE:${folder}>")
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  if(language STREQUAL "CUDA")
    target_compile_features(${name} PRIVATE cuda_std_17)
  else()
    target_compile_features(${name} PRIVATE cxx_std_17)
    target_compile_options(${name} PRIVATE -O2 -ftree-vectorize)  # As `verilane run` does, in any build type.
  endif()
endfunction()

cmake_policy(POP)
